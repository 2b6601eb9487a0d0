import pytest
from reports import Staff


@pytest.fixture
def staff(model, any_sandbox, monkeypatch):
    monkeypatch.setenv("CODEACT_SANDBOX", any_sandbox)
    staff = Staff(model)
    staff.say()
    return staff
