"""Questions about a file that is too large for pandas. All but one shrink the limit to show it."""

import json
import runpy
from pathlib import Path

import duckdb
import pandas as pd
import pytest
from scripted import block

import codeact
from codeact.core import paths
from codeact.records import read_run
from codeact.tables import store

SALES, MENU = (paths.shipped("datasets") / f"coffee_{name}.csv" for name in ("sales", "menu"))
TOTAL = """final_answer(sql("SELECT sum(money) AS paid FROM coffee_sales")["paid"][0])"""
QUERIES = [
    "SELECT drink, count(*) AS cups, sum(cents) AS paid FROM big GROUP BY 1 ORDER BY 1",
    "SELECT kind, sum(cents) AS paid FROM big JOIN kinds USING (drink) GROUP BY 1 ORDER BY 1",
    "SELECT id, cents FROM big ORDER BY cents DESC, id LIMIT 5",
]


@pytest.fixture
def tight(monkeypatch):
    """The sales do not fit, and the menu does."""
    monkeypatch.setattr(store, "SMALLEST_KEPT", 10_000)
    monkeypatch.setattr(store, "SHARE", 2**32 // 50_000)


@pytest.fixture
def paid():
    return pytest.approx(pd.read_csv(SALES)["money"].sum())


def test_a_file_larger_than_the_memory_is_queried_whole(sandbox, model, cli, tmp_path):
    own = duckdb.connect()
    own.execute("""CREATE VIEW big AS SELECT n AS id, 'drink ' || n % 7 AS drink,
        (hash(n) % 99999)::BIGINT AS cents, repeat('words ', 50) || n AS remark
        FROM range(1700000) AS rows(n)""")
    own.execute(
        "CREATE VIEW kinds AS SELECT 'drink ' || n AS drink, n % 2 AS kind FROM range(7) t(n)"
    )
    own.execute("COPY big TO 'big.csv'; COPY kinds TO 'kinds.csv'")
    assert Path("big.csv").stat().st_size > 512 * 2**20
    model.says(block("sql('SELECT * FROM big')"), block(f"final_answer([*map(sql, {QUERIES})])"))
    options = ["--memory", "512m", "--sandbox", sandbox, "--no-cache", "--json"]
    try:
        done = cli("ask", "What?", "big.csv", "kinds.csv", *options, OPENAI_BASE_URL=model.url)
    finally:
        Path("big.csv").unlink()
    result = json.loads(done.stdout)
    assert (result["status"], result["warnings"]) == ("answered", [])
    assert result["value"] == [own.sql(text).df().to_dict("records") for text in QUERIES]
    assert "aggregate, or filter" in result["cells"][0]["error"]
    told = model.requests[0]["messages"][0]["content"]
    assert "1700000 rows" in told and "more than 10" in told and 'a DuckDB relation: "big".' in told


def test_the_profile_is_that_of_the_whole_table(tight, ask, model, paid):
    model.says(block(TOTAL), block("final_answer(len(df))"))
    assert ask("What?", SALES).value == paid
    ask("What?", SALES, memory="1000g")
    as_relation, in_memory = (request["messages"][0]["content"] for request in model.requests)
    columns = [line for line in in_memory.splitlines() if line.startswith("- ")]
    assert columns and all(line in as_relation for line in columns)
    assert "sql(" in as_relation and "sql(" not in in_memory


def test_pandas_habits_and_typed_figures_are_sent_back(tight, ask, model, paid):
    typed = """final_answer(sql("SELECT 1234.5 AS paid")["paid"][0])"""
    model.says(block("df.groupby('card')"), block(typed), block(TOTAL))
    answer = ask("What?", SALES)
    assert "use sql(query)" in answer.cells[0].error
    assert (answer.status, answer.value, len(answer.cells)) == ("answered", paid, 3)


def query(text):
    return f"final_answer(sql({text!r}).iat[0, 0])"


def test_a_filter_that_matches_nothing_is_pointed_out(tight, ask, model):
    lattes = "SELECT count(*)\nFROM coffee_sales s\nWHERE s.coffee_name {}"
    for wrong in ("= 'latte'", "IN ('Mocha', 'latte')"):
        model.says(block(query(lattes.format(wrong))))
        assert 'nearest values are "Latte" and' in ask("How many?", SALES).warnings[0]
    model.says(block(query(lattes.format("= 'Latte' OR lower(coffee_name) = 'mocha'"))))
    assert not ask("How many?", SALES).warnings


@pytest.mark.parametrize(
    "code",
    [
        "coffee_sales = 0\n" + query("SELECT count(*) FROM coffee_sales"),
        query("WITH coffee_sales AS (FROM coffee_sales) SELECT count(*) FROM coffee_sales"),
        "one = pd.DataFrame({'k': ['a']})\n" + query("SELECT count(*) FROM one, coffee_sales"),
    ],
)
def test_a_table_is_data_however_the_query_names_it(tight, ask, model, code):
    model.says(block(code))
    answer = ask("How many?", SALES)
    assert (answer.status, answer.value) == ("answered", 3666)


@pytest.mark.parametrize("look", ["sql('SELECT * FROM coffee_sales LIMIT 5')", "df.limit(5)"])
def test_the_first_rows_prove_no_average(tight, ask, model, look):
    first = pd.read_csv(SALES)["money"][0]
    model.says(block(f"print({look})"), f"The average is {first}.")
    answer = ask("What is the average price?", SALES)
    assert str(first) in answer.cells[0].output
    assert (answer.status, answer.text) == ("ungrounded", f"The average is {first} [unsupported].")


def test_a_query_never_reads_another_frame_than_the_name_holds(tight, ask, model):
    count = "sql('SELECT count(*) FROM {}')"
    model.says(
        block("coffee_sales = df.limit(9).df()\n" + count.format("coffee_sales")),
        block("top = df.limit(3).df()\n" + count.format("top")),
        block("top = top['money']\n" + count.format("top")),
        block("del coffee_sales\n" + TOTAL),
    )
    errors = [cell.error for cell in ask("What?", SALES).cells]
    assert "both a table and a variable" in errors[0] and "top does not exist" in errors[2]
    assert errors[1] is errors[3] is None


def test_rows_in_no_order_may_come_again_in_another(tight, ask, model):
    model.says(
        block(
            "final_answer(sql('FROM (SELECT DISTINCT money FROM coffee_sales) ORDER BY random()'))"
        )
    )
    assert ask("Which prices?", SALES, verify=True).verified


def test_an_export_reads_the_file_as_its_run_did(tight, ask, model):
    Path("parts.csv").write_text(
        "side,n\n" + "".join(f"{s},1\n" * 8000 + f"{s} Total,8000\n" for s in "ab")
    )
    model.says(block(query("SELECT sum(n) FROM parts")))
    assert ask("What?", "parts.csv", memory="8g").value == 16_000  # read whole, and then too large
    assert runpy.run_path(codeact.export("last", "run.py"))["answers"] == [16_000]


def test_a_plain_report_says_why_it_has_nothing(tight, ready):
    with pytest.raises(codeact.InputError, match="Raise --memory"):
        codeact.report("How did it go?", SALES, plain=True, progress=False)


def test_it_replays_and_exports_however_the_table_is_held(tight, ask, model, any_sandbox, paid):
    model.says(block(TOTAL))
    assert ask("What?", SALES, MENU, save="run.jsonl", verify=True).verified
    assert [table.held for table in read_run("run.jsonl").loaded.tables] == ["duckdb", "pandas"]
    pd.read_csv(SALES).head(2).to_csv("few.csv", index=False)
    few = codeact.replay("run.jsonl", "few.csv", sandbox=any_sandbox)
    assert few.value == pytest.approx(pd.read_csv("few.csv")["money"].sum())
    assert runpy.run_path(codeact.export("run.jsonl", "run.py"))["answers"] == [paid]

    model.says(block("final_answer(df['money'].sum())"))
    ask("What?", "few.csv", save="small.jsonl")
    with pytest.raises(codeact.InputError, match="--memory"):
        codeact.replay("small.jsonl", SALES, sandbox=any_sandbox)


def test_one_can_join_a_conversation_and_survive_a_restart(tight, ready, model, paid):
    model.says(block("final_answer(len(df))"), block("import os; os._exit(1)"), block(TOTAL))
    with codeact.Analyst(MENU, progress=False, save="run.jsonl") as analyst:
        analyst.ask("How many?")
        analyst.add(SALES)
        assert analyst.ask("What?").value == paid
    assert 'a DuckDB relation: "coffee_sales".' in model.requests[-1]["messages"][0]["content"]
    with codeact.Analyst(resume="run.jsonl", progress=False) as resumed:
        assert resumed.ask("Again?").value == paid


def test_tables_that_fit_alone_but_not_together(tight, ready, model):
    frames = {name: pd.DataFrame({"n": range(rows)}) for name, rows in (("a", 3000), ("b", 4000))}
    joined = """final_answer(len(df) + sql("SELECT count(*) FROM a JOIN b USING (n)").iat[0, 0])"""
    model.says(block(joined))
    with codeact.Analyst(tables=frames, progress=False) as analyst:
        assert analyst.ask("What?").value == 6000
        for _ in range(2):
            analyst.export("run.py")
    assert runpy.run_path("run.py")["answers"] == [6000]
    assert 'a DuckDB relation: "b".' in model.requests[0]["messages"][0]["content"]


def test_tool_plans_are_refused(tight, ask):
    with pytest.raises(codeact.InputError, match="Leave out --plan-format, or raise --memory"):
        ask("What?", SALES, plan_format="json")


def test_the_loader_alone_gives_a_relation(tight):
    rows = codeact.load_relation(SALES, types={"money": "text"}).df()
    pd.testing.assert_frame_equal(rows, codeact.load(SALES, types={"money": "text"}))
