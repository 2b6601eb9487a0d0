"""A comparison that a release stored, with a run of steps and a call of the user's own tool."""

import json
import shutil
from pathlib import Path

import codeact

RATES = '''
def convert(amount: float) -> float:
    """An amount of euros in pounds."""
    return amount * 2
'''
QUESTION = ("What is the total in pounds?", "sales.csv", "--answer", "26.5")
OPTIONS = ("--plan-format", "code,json", "--tool", "rates:convert", "--out", "kept", "--json")


def test_version_1_is_taken_up_with_no_model_call(model, ready, cli, root, sales, any_sandbox):
    shutil.copytree(root / "tests/fixtures/comparison-v1", "kept")
    stored = json.loads(Path("kept/comparison.json").read_text())
    Path("rates.py").write_text(RATES)
    again = json.loads(cli("compare", *QUESTION, *OPTIONS).stdout)
    assert model.requests == []
    for part in ("results", "differences", "trials"):
        pairs = zip(stored[part], again[part], strict=True)
        assert all(old.items() <= new.items() for old, new in pairs)
    replayed = codeact.replay(Path("kept", stored["trials"][1]["run"]), sales, sandbox=any_sandbox)
    assert (replayed.value, replayed.verified) == (26.5, True)
