"""What makes a question quick, shown without a clock."""

import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from scripted import block

import codeact
from codeact.core import paths
from codeact.tables import store

SALES = paths.shipped("datasets") / "coffee_sales.csv"
IMPORTS = """
import atexit, sys, codeact.apps.cli
atexit.register(lambda: print(*sys.modules, file=sys.stderr))
codeact.apps.cli.main()
"""


def asked(*arguments):
    """The result, and the modules that the host imported."""
    command = [sys.executable, "-c", IMPORTS, "ask", "What?", *map(str, arguments), "--json"]
    done = subprocess.run(command, capture_output=True, text=True)
    return json.loads(done.stdout), {*done.stderr.splitlines()[-1].split()}


def test_a_small_question_loads_no_unused_library_and_a_frame_arrives(ready, model, sales):
    model.says(block("final_answer(df['paid'].sum())"), block("final_answer(df[['date']][:1])"))
    result, imported = asked(sales)
    assert result["value"] == 13.25 and "pyarrow" in imported
    assert imported.isdisjoint({"duckdb", "matplotlib", "sqlglot", "prompt_toolkit"})
    assert "codeact.agent.guidance.coach" not in imported
    assert asked(sales)[0]["value"] == [{"date": "2025-03-01"}]


def test_times_in_nanoseconds_are_profiled(ready, model):
    times = pd.to_datetime(["2025-03-01 10:00:00.000000001", "2025-03-02 11:00:00.000000002"])
    pd.DataFrame({"at": times, "took": times - times[0]}).to_parquet("times.parquet")
    model.says(block("final_answer(df['at'].dt.nanosecond.sum())"))
    assert asked("times.parquet")[0]["value"] == 3


def test_a_mistake_in_the_input_is_told_and_the_early_sandbox_goes(sandbox, model, cli):
    done = cli("ask", "What?", "absent.csv", "--sandbox", sandbox, OPENAI_BASE_URL=model.url)
    assert done.returncode == 2 and "absent.csv" in done.stderr
    assert not any(paths.cache("scratch").iterdir())


def test_prompts_are_short_and_start_alike(ready, model):
    model.says(block("final_answer(df['money'].sum())"))
    with codeact.Analyst(SALES, progress=False) as analyst:
        analyst.ask("How much came in?")
        analyst.ask("And in all?")
    codeact.ask("What was paid last month?", SALES, progress=False)
    first, follow_up, other = (request["messages"] for request in model.requests)
    assert follow_up[: len(first)] == first and other[0] == first[0]
    assert sum(len(message["content"]) for message in first) < 2100


@pytest.fixture
def large(monkeypatch):
    monkeypatch.setattr(store, "SMALLEST_KEPT", 0)
    monkeypatch.setattr(store, "SMALLEST_UNCOPIED", 0)


def copies():
    return [*paths.cache("scratch").glob("*/inputs/data/*")]


def test_a_large_file_is_copied_once_a_cell_looks_for_it(large, sandbox, model, sales):
    model.says(block("final_answer(len(df))"), block("final_answer(open('data/sales.csv').read())"))
    with codeact.Analyst(sales, base_url=model.url, sandbox=sandbox, progress=False) as analyst:
        assert analyst.ask("How many?").value == 4 and not copies()
        assert analyst.ask("Show it.").value == sales.read_text() and copies()


def test_one_that_has_changed_since_it_was_read_stays_out(large, ready, model, sales):
    model.says(block("open('data/sales.csv').read()"), block("final_answer(len(df))"))
    with codeact.Analyst(sales, progress=False) as analyst:
        Path(sales).write_text("other\n1\n")
        answer = analyst.ask("How many?")
    assert "FileNotFoundError" in answer.cells[0].error and answer.value == 4
