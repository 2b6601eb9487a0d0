"""Figures are opened to their rows through a real kernel."""

import json

import pandas as pd
import pytest
from scripted import block

import codeact
from codeact.agent.conversation import Conversation
from codeact.core.threads import blocking
from codeact.core.trails import CellAt, FigureAt, MarksOf
from codeact.tables.store import Store


def runs(model, *codes):
    model.says(*map(block, codes))


def lines_of(answer):
    return {c.figure: c.rows and c.rows[0]["lines"] for c in answer.citations}


@pytest.fixture
def untidy(tmp_path):
    """Its rows are on lines 4, 5, 7 and 8."""
    path = tmp_path / "march.csv"
    path.write_text(
        "Sales in March\n\ndrink,paid,note\n"
        'Latte,3.5,\nMocha,4.0,"two\nlines"\nLatte,3.75,\nTea,2.25,\nTotal,13.5,\n'
    )
    return path


@pytest.fixture
def analyst(model, untidy, any_sandbox):
    options = {"base_url": model.url, "sandbox": any_sandbox, "progress": False}
    with codeact.Analyst(untidy, save="run.jsonl", **options) as analyst:
        yield analyst


def test_a_conversation_opens_each_kind_of_figure(analyst, model, tmp_path):
    runs(model, "lattes = df[df.drink == 'Latte']\nfinal_answer(lattes.paid.sum())")
    answer = analyst.ask("What did lattes bring in?")
    (cited,) = answer.citations
    assert cited.rows == [{"table": "march", "count": 2, "lines": [4, 7]}]
    assert cited.steps == "march.csv, 4 rows → drink is Latte: 2 rows → sum of paid"
    assert cited.to_frame().paid.to_dict() == {4: 3.5, 7: 3.75}
    assert json.loads(json.dumps(answer.to_dict()))["citations"][0]["rows"] == cited.rows

    # Words that quote an output, which builds on the last question's variable.
    code = "print(df.groupby('drink').paid.max())\nprint(lattes.paid.mean())"
    model.says(block(code), "A Mocha was 4.0 at most, and a Latte 3.625 on average.")
    found = lines_of(analyst.ask("And the others?"))
    assert (found["4.0"], found["3.625"], found["Mocha"]) == ([5], [4, 7], [5])

    # A kept table is traced through the question that changed it.
    runs(model, "df = df[df.paid > 3]\nkeep_table('march', df)\nfinal_answer(len(df))")
    assert lines_of(analyst.ask("Leave out the cheap ones")) == {"3": [4, 5, 7]}
    runs(model, "df['paid'] = 0\nprint(df.nope)", "final_answer(df.paid.tail(2).sum())")
    assert lines_of(analyst.ask("The last two?")) == {"7.75": [5, 7]}

    runs(model, "final_answer(df.paid.interpolate().iloc[-1])")
    (lost,) = analyst.ask("The trend?").citations
    assert (lost.rows, lost.steps) == (None, None)
    with pytest.raises(codeact.InputError, match="not traced"):
        lost.to_frame()
    saved = [line for line in (tmp_path / "run.jsonl").open() if '"RowsNamed"' in line]
    assert len(saved) == 5 and "3.75" not in "".join(saved)


def test_a_figure_that_two_cells_show_for_different_rows_is_not_traced(analyst, model):
    cells = "print(len(df[df.drink == 'Latte']))", "print((df.paid > 3.6).sum())"
    model.says(*map(block, cells), "It was bought 2 times.")
    assert lines_of(analyst.ask("How often?")) == {"2": None}
    model.says(block("print(df.paid.sum())"), block("print(sum(df.paid))"), "They came to 13.5.")
    assert lines_of(analyst.ask("The total?")) == {"13.5": [4, 5, 7, 8]}


def test_a_large_table_is_traced_only_on_request(analyst, ask, model, monkeypatch):
    monkeypatch.setattr("codeact.agent.rows.tracer.MAX_ROWS", 3)
    runs(model, "final_answer(df[df.drink == 'Latte'].paid.sum())")
    answer = analyst.ask("Lattes?")
    assert lines_of(answer) == {"7.25": None}
    assert lines_of(analyst.trace(answer)) == {"7.25": [4, 7]}
    with pytest.raises(codeact.InputError, match="not from this Analyst"):
        analyst.trace(ask())


def test_tracing_leaves_no_mark_on_later_cells(analyst, model):
    runs(
        model,
        "import os\nseen = []\nseen.append(1)\n"
        "with open(os.path.abspath('out/log.txt'), 'a') as log: log.write('x')\n"
        "final_answer(df.paid.sum())",
    )
    assert lines_of(analyst.ask("The total?")) == {"13.5": [4, 5, 7, 8]}
    code = "print(seen, open('out/log.txt').read(), os.listdir('out'))"
    assert blocking(analyst._conversation.run(code)).cells[0].output == "[1] x ['log.txt']"


def test_a_tables_cell_and_a_charts_bar_open_after_a_resume(analyst, model, untidy, any_sandbox):
    runs(
        model,
        "both = df.groupby('drink').paid.agg(['size', 'max'])\nboth['max'].plot.bar()\n"
        "final_answer(both)",
    )
    answer = analyst.ask("By drink?")
    assert lines_of(answer)["1"] is None  # Two drinks sold once, so the figure names neither.
    analyst.close()
    options = {"base_url": model.url, "sandbox": any_sandbox, "progress": False}
    with codeact.Analyst(untidy, resume="run.jsonl", **options) as resumed:
        conversation: Conversation = resumed._conversation
        transcript = conversation.state.saved.questions[0].transcript

        def opened(place):
            trails = blocking(conversation.trace(transcript, place))
            return [(trail.labels, trail.to_json()[0]["lines"]) for trail in trails]

        assert opened(CellAt(2, 1)) == [((), [8])]
        assert opened(CellAt(9, 1)) == opened(FigureAt(99)) == []
        assert opened(MarksOf(1)) == [(("Latte",), [4, 7]), (("Mocha",), [5]), (("Tea",), [8])]


def test_stacked_files_are_named_each_in_the_real_sandbox(ask, model, tmp_path, sandbox):
    for month, paid in (("01", 2), ("02", 30)):
        rows = f"date,drink,paid\n2025-{month}-01,Tea,1\n2025-{month}-02,Latte,{paid}\n"
        (tmp_path / f"sales-2025-{month}.csv").write_text(rows)
    runs(model, "final_answer(df[df.drink == 'Latte'].paid.sum())")
    files = sorted(tmp_path.glob("sales-2025-*.csv"))
    (cited,) = ask("Lattes?", *files, sandbox=sandbox, private=True).citations
    assert cited.rows == [{"table": file.name, "count": 1, "lines": [3]} for file in files]
    assert cited.to_frame().paid.to_dict() == {(files[0].name, 3): 2, (files[1].name, 3): 30}
    assert len(model.requests) == 1


@pytest.mark.real_sandbox
def test_a_large_file_is_traced_though_duckdb_has_threads(model, any_sandbox, monkeypatch):
    monkeypatch.setattr("codeact.tables.open.Store", lambda _, *rest: Store(3, *rest))
    pd.DataFrame({"n": range(1_200_000)}).to_parquet("t.parquet", row_group_size=100_000)
    query = "SELECT n % 2 AS k, SUM(n) AS s FROM t WHERE n % 400000 = 2 GROUP BY 1"
    runs(model, f"final_answer(sql({query!r}).s[0])")
    options = {"base_url": model.url, "sandbox": any_sandbox, "progress": False, "timeout": 20}
    with codeact.Analyst("t.parquet", **options) as analyst:
        answer = analyst.trace(analyst.ask("The sum?"))
    assert [*lines_of(answer).values()] == [[3, 400_003, 800_003]]
