"""Comparisons that the first release stored. Only the paths of their tables were changed since."""

import json
import shutil
from pathlib import Path

import pytest
from scripted import block

import codeact

RATES = '''
def convert(amount: float) -> float:
    """An amount of euros in pounds."""
    return amount * 2
'''
QUESTION = ("What is the total in pounds?", "sales.csv", "--answer", "26.5")
OPTIONS = ("--plan-format", "code,json", "--tool", "rates:convert", "--out", "kept", "--json")
FILES = {
    "config.toml": '[models.work]\nmodel = "large"\nbase-url = "URL"\n'
    '[models.judge]\nmodel = "judge"\nbase-url = "URL"\n',
    "meanings.txt": "paid is in euros.\n",
    "mine.py": "async def once(run):\n    return await run.step()\n\n\n"
    "def find(query):\n    return []\n",
}
TOTAL = ("What is the total?", "sales.csv", "--answer", "13.25", "--out", "kept", "--json")
VARIED = [
    "--plan-format code --model work --strategy reflect --role critic=judge --max-steps 5",
    "--plan-format code --strategy mine:once --search mine:find --private --timeout 20",
    "--plan-format code --guide --describe meanings.txt --memory 2g --max-tokens 50000",
    "--plan-format json --tools basic --delimiter , --decimal . --date-order dmy --type card=text",
]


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


@pytest.mark.parametrize("options", VARIED)
def test_version_1_is_taken_up_whatever_its_options(model, ready, cli, root, sales, options):
    shutil.copytree(root / "tests/fixtures/comparison-v1-options", "kept")
    for name, text in FILES.items():
        Path(name).write_text(text.replace("URL", model.url))
    done = cli("compare", *TOTAL, *options.split(), CODEACT_CONFIG="config.toml")
    (trial,) = json.loads(done.stdout)["trials"]
    assert (done.returncode, trial["right"], model.requests) == (0, True, [])


def test_an_edited_tool_or_another_endpoint_is_asked_anew(model, ready, cli, root, sales):
    def compare(rates, url=model.url):
        Path("rates.py").write_text(rates)
        options = [*OPTIONS[2:], "--plan-format", "code", "--base-url", url]
        done = cli("compare", *QUESTION, *options, PYTHONDONTWRITEBYTECODE="1")
        summary = json.loads(done.stdout)
        (trial,), (result,) = summary["trials"], summary["results"]
        is_said = "another version of codeact" in Path("kept/comparison.html").read_text()
        assert is_said == bool(result["from_other_version"])
        return trial["value"], result["from_other_version"], len(model.requests)

    shutil.copytree(root / "tests/fixtures/comparison-v1", "kept")
    model.says(block("final_answer(convert(df.paid.sum()))"))
    tripled = RATES.replace("* 2", "* 3")
    assert compare(RATES) == (26.5, 1, 0)
    assert compare(tripled) == (39.75, 0, 1)
    assert compare(RATES) == (26.5, 1, 1)
    assert compare(tripled) == (39.75, 0, 1)
    assert compare(RATES, model.url.replace("/v1", "/other/v1")) == (26.5, 0, 2)
