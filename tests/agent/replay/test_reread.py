"""Runs that the first release saved, on files that it read wrongly."""

import shutil
from pathlib import Path

import pytest

import codeact


@pytest.fixture(autouse=True)
def released(root, tmp_path, any_sandbox, monkeypatch):
    monkeypatch.setenv("CODEACT_SANDBOX", any_sandbox)
    shutil.copytree(root / "tests/fixtures/release-v1-reread", tmp_path, dirs_exist_ok=True)
    for path in tmp_path.glob("*.jsonl"):
        path.write_text(path.read_text().replace("/data/", f"{tmp_path}/"))


def test_a_sum_that_counted_a_total_is_called_wrong_beside_the_right_one():
    again = codeact.replay("sum.jsonl", progress=False)
    (warning,) = again.warnings
    assert (again.status, again.value) == ("ungrounded", 7950)
    assert "read places.csv (it had 4 rows, and has 3) wrongly" in warning
    assert "the value is 7950, and was 15900" in warning.replace(",9", "9")


@pytest.mark.parametrize(("name", "value"), [("named", 7950), ("header", 13)])
def test_code_that_names_a_total_or_an_old_column_keeps_its_value(name, value):
    again = codeact.replay(f"{name}.jsonl", progress=False)
    assert (again.status, again.value, again.verified) == ("answered", value, True)


def test_the_total_is_found_in_newer_data_too():
    rows = "Canada,7950,8123\nQuebec,3317,3401\nOntario,2410,2519\nYukon,2223,2203\n"
    Path("newer.csv").write_text(f"place,2023,2024\n{rows}")
    assert codeact.replay("named.jsonl", "newer.csv", progress=False).value == 8123
