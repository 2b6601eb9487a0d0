"""The shipped month-end example runs as its page says, and gives the true figures."""

import runpy
import shlex
import shutil
from pathlib import Path

import pytest
from manual import blocks_in
from scripted import block

import codeact
from codeact.core.values import to_json
from codeact.records import read_run

CHART = """
by_month = df.groupby(df.date.dt.month).amount.sum()
by_month.plot.bar()
final_answer(by_month)"""
AGAINST_BUDGET = """
month = df.date.max().month
sold = df[df.date.dt.month == month].groupby('region').amount.sum()
plan = tables['budget'].query('month == @month').set_index('region').budget
final_answer((sold - plan).round(2), note='Amounts are net of VAT. The North did best.')"""


def test_the_five_commands(cli, ready, model, root):
    folder = root / "examples/month_end"
    (example,) = blocks_in((folder / "README.md").read_text())
    generate, inspect, chat, move, replay = (
        shlex.split(line, comments=True) for line in example.code.splitlines()
    )
    year = runpy.run_path(folder / generate[1], run_name="__main__")["orders"]()

    shown = cli(*inspect[1:]).stdout
    assert len(shown.splitlines()) < 55 and "rows of 11 files" in shown
    assert 'it is called "total"' in shown and "40 rows of sales_2025-10.csv" in shown
    assert cli(*inspect[1:], "--table", "sales_2025-04").stdout.startswith(
        "sales_2025-04  440 rows"
    )

    model.says(block("final_answer(df.amount.sum())"), block(CHART), block(AGAINST_BUDGET))
    assert cli(*chat[1:-2], typed=Path(chat[-1]).read_text()).returncode == 0
    first = read_run("pack.jsonl").questions[0].finished
    assert first.value == pytest.approx(year[year.date.dt.month < 12].amount.sum())

    for path in Path().glob(move[1]):
        shutil.move(path, move[2])
    calls, done = len(model.requests), cli(*replay[1:])
    assert (done.returncode, len(model.requests)) == (0, calls), done.stderr
    assert "Since the saved run" in done.stderr and "Warning" not in done.stderr
    total, monthly, against = (question.finished for question in read_run("last").questions)
    december = year[year.date.dt.month == 12].groupby("region").amount.sum() - 15_600
    assert total.value == pytest.approx(year.amount.sum()) and len(monthly.files) == 1
    assert to_json(against.value) == pytest.approx(december.to_dict())
    assert against.text.endswith("Amounts are net of VAT.")
    page = Path("december.html").read_text()
    assert all(question in page for question in Path(chat[-1]).read_text().splitlines())
    assert page.count("<img") == 1 and "groupby" not in page
    assert f"{year.amount.sum():,.2f}" in page and "definitions: exports/codeact.md" in done.stderr

    # An analyst who keeps the pack and its workbook among the exports gets no tables from them.
    shutil.copy("pack.jsonl", "exports")
    shutil.copy("december.xlsx", "exports")
    assert len(codeact.load_all("exports")) == 13
