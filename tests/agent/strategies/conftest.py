import pytest
from roles import Cast


@pytest.fixture
def cast(model, ask):
    return Cast(model, ask)
