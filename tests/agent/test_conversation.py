"""An Analyst over many questions: what it remembers, what is added, and how it is stored."""

import shutil
import subprocess
import sys
from pathlib import Path

import nbclient
import nbformat
import pandas as pd
import pytest
from scripted import block, refusal, size

import codeact


@pytest.fixture
def costs(tmp_path):
    """Read with no option, its days and months could be swapped."""
    path = tmp_path / "costs.csv"
    path.write_text("drink;since;cost\nLatte;01/02/2025;1\nMocha;03/02/2025;2\nTea;04/02/2025;0\n")
    return path


def test_fifty_questions_in_the_prompt_is_bounded_and_names_the_variables(start, model, sales):
    with start(sales) as analyst:
        doubling = "df['double'] = df.paid * 2\nkeep_table('df', df)"
        model.says(block(f"{doubling}\ncard = df.dropna()\nfinal_answer(len(card))"))
        analyst.ask("How many by card?")
        for number in range(50):
            model.says(block(f"v{number} = df.groupby('drink').paid.sum()\nfinal_answer(len(df))"))
            assert analyst.ask(f"Question {number}?").status == "answered"
        model.says(block("final_answer(card.double.sum())"))
        assert analyst.ask("And for those?").value == 18.5
    sizes, last = [*map(size, model.requests)], str(model.requests[-1])
    assert max(sizes[30:]) < 1.3 * max(sizes[:20])
    assert all(f"v{number}" in last for number in range(50))
    assert "v0, card.)" in last
    assert 'Series 3: "paid", by "drink"' in last and 'new columns "double"' in last


def test_tables_added_on_the_way_come_at_the_same_point_in_every_rerun(
    start, model, sales, costs, any_sandbox
):
    frame = pd.DataFrame({"drink": pd.Categorical(["Latte", "Tea"]), "stars": [5, 3]})
    with start(sales) as analyst:
        model.says(block("before = len(tables)\nfinal_answer(before)"))
        assert analyst.ask("How many tables?").value == 1
        with pytest.raises(codeact.InputError, match=r"missing\.csv"):
            analyst.add(costs, "missing.csv")
        assert analyst.add(costs, date_order="dmy") == ["costs"]
        assert analyst.add(costs, date_order="dmy") == ["costs"]
        assert analyst.add(tables={"sales": frame}) == ["sales_2"]
        analyst.save("talk.jsonl")

        model.says(refusal(401, "No such key"))
        with pytest.raises(codeact.ModelError):
            analyst.ask("Lost?")
        result = "[before, tables['costs'].since.max().month, int(tables['sales_2'].stars.sum())]"
        model.says(block("import os\nos._exit(1)"), block(f"final_answer({result})"))
        assert analyst.ask("And now?").value == [1, 2, 8]
        assert 'added tables["costs"], tables["sales_2"]' in (model.heard(-2))
        assert '"since" (datetime64)' in model.requests[-1]["messages"][0]["content"]
        analyst.export("talk.ipynb")
        analyst.export("talk.py")

    book = nbformat.read("talk.ipynb", 4)
    nbclient.NotebookClient(book, kernel_name="python3").execute()
    shown = [out.data["text/plain"] for cell in book.cells for out in cell.get("outputs", [])]
    assert shown == ["1", "[1, 2, 8]"]
    script = subprocess.run([sys.executable, "talk.py"], capture_output=True, text=True)
    assert script.stdout == "1\n[1, 2, 8]\n"

    Path("newer.csv").write_text(costs.read_text().replace("/02/", "/05/"))
    frame.to_csv("stars.csv", index=False)
    newer = codeact.replay("talk.jsonl", "newer.csv", "stars.csv", sandbox=any_sandbox)
    assert newer.value == [1, 5, 8]


def test_a_saved_conversation_goes_on_after_a_restart(start, model, sales, any_sandbox):
    with start(sales, save="talk.jsonl") as analyst:
        model.says(
            block("card = df.dropna()\n1 / 0"),
            block("print(card.paid.sum())"),
            "Card payments came to 9.25.",
        )
        analyst.ask("How much by card?")
    with Path("talk.jsonl").open("a") as file:
        file.write('{"event": "Started", "quest')  # as a crash leaves it

    with start(resume="talk.jsonl", verify=True) as analyst:
        model.says("As I said, it was 9.25.")
        (citation,) = analyst.ask("How much was that?").citations
        assert (citation.question, citation.cell) == (1, 2)
        heard = str(model.requests[-1])
        assert "How much by card?" in heard and "Card payments came to 9.25." in heard
        model.says(block("mean = card.paid.mean()\n1 / 0"), block("final_answer(mean)"))
        assert analyst.ask("And on average?").verified

    sales.write_text(sales.read_text() + "2025-03-24,Tea,2.75,A-3\n")
    with start(resume="talk.jsonl", save="next.jsonl") as analyst:
        model.says(block("final_answer(mean)"))
        answer = analyst.ask("Once more?")
        assert answer.value == 3 and "The data has changed" in answer.warnings[0]
        assert "9.25" not in str(model.requests[-1])
    runs = (Path(name).read_text() for name in ("talk.jsonl", "next.jsonl"))
    assert [run.count('"event": "Started"') for run in runs] == [3, 4]
    assert codeact.replay("next.jsonl", sandbox=any_sandbox, progress=False).verified

    with start(resume="next.jsonl", save="tools.jsonl", plan_format="text") as analyst:
        model.says("1. count_rows: table = df\n2. final_answer: value = $1")
        assert analyst.ask("Of how many?").value == 5
        assert "Once more?" in (told := str(model.requests[-1])) and "<output>\\n3\\n" in told
        assert "9.25" not in told

    sales.write_text("other,columns\n1,2\n")
    with pytest.raises(codeact.InputError, match="lacks the columns"):
        start(resume="talk.jsonl")


@pytest.mark.parametrize("was_private", [True, False])
def test_no_value_is_sent_once_a_conversation_is_private(start, model, sales, was_private):
    with start(sales, private=was_private) as analyst:
        code = "df.groupby('drink').paid.sum()" if was_private else "df[df.drink == 'Mocha'].paid"
        model.says(block(f"wide = {code}.to_frame().T\nfinal_answer(wide)"))
        analyst.ask("By drink?")
    with start(resume="last", private=not was_private) as analyst:
        model.says(block("final_answer(wide.sum(axis=1).iloc[0])"))
        assert analyst.ask("In all?").value == (13.25 if was_private else 4)
    heard = str(model.requests[-1])
    assert "By drink?" in heard and "Mocha" not in heard and "7.25" not in heard
    assert "wide" in heard


def test_tool_plans_and_frames_resume_too(start, model):
    frames = {"sales": pd.DataFrame({"drink": ["Tea", "Tea", "Latte"], "paid": [2, 3, 4]})}
    first = "1. filter_rows: table = df, column = drink, op = ==, value = Tea"
    with start(tables=frames, plan_format="text", save="talk.jsonl") as analyst:
        model.says(f"{first}\n2. count_rows: table = $1\n3. final_answer: value = $2")
        analyst.ask("How many teas?")
    with pytest.raises(codeact.InputError, match="came from no file"):
        start(resume="talk.jsonl")
    with start(tables=frames, plan_format="text", resume="talk.jsonl") as analyst:
        model.says("4. get_column_max: table = $1, column = paid\n5. final_answer: value = $4")
        answer = analyst.ask("The dearest of them?")
        assert (answer.value, answer.warnings) == (3, []) and first in str(model.requests[-1])

        with Path("talk.jsonl").open("a") as other:  # a second conversation on the same file
            other.write("\n")
        with pytest.raises(codeact.InputError, match="something else has changed it"):
            analyst.ask("Again?")
        analyst.save("mine.jsonl")
        assert analyst.ask("Again?").value == 3


def test_the_fixture_of_a_conversation_opens_whole(root, start, model, sales, costs):
    fixture = shutil.copy(root / "tests/fixtures/run-v1-conversation.jsonl", "talk.jsonl")
    page = codeact.export(fixture, "talk.html").read_text()
    assert 'alt="Bar chart: paid and drink.' in page and "Since when has the best" in page
    with start(sales, costs, resume=fixture) as analyst:
        model.says(block("final_answer([best, tables['costs'].since.max().month])"))
        answer = analyst.ask("Which was that?")
    assert (answer.value, answer.warnings) == (["Latte", 2], [])
    assert "2025-02-01" in str(model.requests[-1])


def test_a_figure_that_only_a_chart_showed_is_still_evidence_after_resuming(start, model, sales):
    with start(sales, save="talk.jsonl") as analyst:
        model.says(block("df.groupby('drink').paid.sum().plot.bar();"), "Here is the chart.")
        analyst.ask("Draw the revenue by drink.")
    with start(resume="talk.jsonl") as analyst:
        model.says("Latte came to 7.25.")
        answer = analyst.ask("How much was Latte?")
    assert (answer.status, answer.files) == ("answered", [])


def test_a_table_that_is_refused_leaves_no_trace(start, model, sales, costs, monkeypatch):
    def sql(query: str) -> int:
        """A tool of the user's, whose name a table past memory needs."""
        return 1

    with start(sales, tools=sql) as analyst:
        model.says(block("final_answer(len(tables))"))
        analyst.ask("How many tables?")
        with monkeypatch.context() as patch:
            patch.setattr("codeact.tables.store.SMALLEST_KEPT", 0)
            patch.setattr(analyst._conversation.state.workspace._loader.store, "_room", 0)
            with pytest.raises(codeact.InputError, match="Rename your tool"):
                analyst.add(costs)
        assert analyst.ask("And now?").value == 1
        assert analyst.add(costs) == ["costs"]
        assert analyst.ask("And now?").value == 2


def test_a_standing_instruction_lasts_or_the_user_is_told(start, model, sales):
    model.says(block("final_answer(len(df))"))
    with start(sales) as analyst:
        analyst.ask("From now on, only card payments.")
        for number in range(45):
            answer = analyst.ask(f"Question {number}: {'and what about the rest? ' * 10}")
            if "From now on" not in str(model.requests[-1]):
                break
            assert answer.warnings == []
    assert number > 30 and '"From now on, only card payments."' in answer.warnings[0]
