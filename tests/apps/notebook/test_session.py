"""Which tables %ask takes, and when its conversation goes on."""

import re
from pathlib import Path

import pytest
from configs import write_config
from scripted import block

from codeact import Answer, InputError
from codeact.core.events import Finished
from codeact.records import Transcript


@pytest.fixture
def said(run, capsys):
    def said(code):
        capsys.readouterr()
        run(code)
        return capsys.readouterr().err.strip()

    return said


@pytest.fixture
def unanswered(monkeypatch):
    """For tests of the tables alone."""
    answer = Answer(Transcript([Finished("answered", "")]))
    monkeypatch.setattr("codeact.apps.api.analyst.Analyst.ask", lambda self, question: answer)


def test_follow_ups_share_a_kernel_until_a_frame_changes(run, shell, model, capsys):
    model.says(block("total = df['paid'].sum()\nfinal_answer(total)"))
    assert run("%ask What was paid?").value == 13.25
    assert "Tables: sales (4 rows, as df)." in capsys.readouterr().err

    model.says(block("final_answer(total - tables['costs']['cost'].sum())"))
    run("costs = pd.DataFrame({'cost': [1.0, 2.0]})\nmargin = %ask Less the costs?")
    assert shell.user_ns["margin"].value == 10.25
    assert "Added costs (2 rows)." in capsys.readouterr().err
    assert "What was paid?" in model.requests[-1]["messages"][1]["content"]

    run("%ask --export talk.py --save talk.jsonl")
    assert "total - tables" in Path("talk.py").read_text()

    model.says(block("final_answer(df['paid'].sum())"))
    assert run("sales.loc[0, 'paid'] = 103.5\n%ask And now?").value == 113.25
    notes = capsys.readouterr().err
    assert "sales has changed, so this is a new conversation" in notes
    assert "talk.jsonl ends here" in notes and "costs (2 rows)" in notes
    assert re.search(r"(?s)What was paid\?\nLess the costs\?.*And now\?", model.heard())
    assert "13.25" not in str(model.requests[-1])


@pytest.mark.parametrize(
    "change",
    [
        "sales.iloc[3, 2] = 2.0000001",
        "sales['tip'] = 0",
        "sales.columns = list('abcde')",
        "sales = sales.sort_values('paid', ignore_index=True)",
        "sales.index = list('abcd')",
        "sales['paid'] = sales['paid'].astype('Float64')",
        "sales.loc[1, 'card'] = 'A-3'",
        "sales['tags'][0].append('more')",
    ],
)
def test_every_change_to_a_frame_is_seen(said, unanswered, change):
    said("sales['tags'] = [['a'], [], ['b'], []]\n%ask Why?")
    assert said("sales = sales.copy()\n%ask Why?") == ""
    assert said(f"{change}\n%ask Why?").startswith("sales has changed")


def test_a_table_that_is_not_named_again_is_still_watched(said, unanswered, sales):
    assert said("%ask sales.csv sales: Why?") == "Tables: sales.csv (as df), sales (4 rows)."
    assert said("sales['paid'] *= 2\n%ask sales.csv: Why?").startswith("sales has changed")
    assert said("sales['paid'] *= 2\n%ask Why?") == ""  # no cell had used it, so it was let go
    said("%ask sales.csv sales: Why?")
    sales.write_text(sales.read_text().replace("3.5", "9.5"))
    assert said("%ask Why?").startswith("sales.csv has changed")
    assert said("del sales\n%ask Why?").endswith("Tables: sales.csv (as df).")


def test_the_notebooks_df_is_the_models_df(said, unanswered):
    notes = said("_old = sales.head(1)\nalias = sales\ndf = sales.head(2)\n%ask Why?")
    assert notes == "Tables: df (2 rows), sales (4 rows)."


def test_inside_a_function_its_own_frame_is_meant(said, unanswered):
    assert (
        said("def f(sales):\n    %ask Why?\nf(sales.head(2))") == "Tables: sales (2 rows, as df)."
    )
    assert said("%ask Why?").endswith("Tables: sales (4 rows, as df).")


def test_frames_that_were_left_out_join_when_they_are_spoken_of(said, unanswered, sales):
    assert said("costs = sales.head(2)\n%ask costs: Why?") == "Tables: costs (2 rows, as df)."
    assert said("%ask And why not?") == ""
    assert said("%ask Join it to sales.") == "Added sales (4 rows)."
    assert said('%ask Is it as in "sales.csv"? Write new.xlsx') == "Added sales.csv."
    assert said("%ask sales: Why?").startswith("df is now sales")


def test_a_mistake_leaves_the_conversation_and_its_options(said, run, unanswered, tmp_path):
    said("%ask --max-steps 3 Why?")
    (tmp_path / "empty.csv").write_text("")
    for line in ("--plan-format yaml", "--plan-format yaml Why?", "empty.csv: Why?"):
        with pytest.raises(InputError):
            run(f"%ask {line}")
    assert (
        said("%ask") == "1 question so far. Tables: sales (4 rows, as df).\nOptions: max_steps=3."
    )
    assert said("%ask --private Why?").startswith("The options have changed, so this is a new")


def test_a_function_or_the_settings_that_change_are_followed(said, run, unanswered):
    define = "def rate() -> float:\n    'The rate.'\n    return 0.5\n"
    said(define + "%ask --tool rate Why?")
    assert said("%ask Why?") == ""
    assert said(define + "%ask Why?").startswith("The options have changed")
    assert said("del rate\n%ask --tool '' Why?").startswith("The options have changed")
    write_config("private = true")
    assert said("%ask Why?").startswith("The settings file has changed")


def test_with_no_table_it_says_what_to_do(run, capsys):
    with pytest.raises(InputError):
        run("del sales\n%ask How many?")
    shown = capsys.readouterr().out
    assert shown.startswith("InputError: The notebook has no DataFrame.") and shown.count("\n") == 1


def test_a_changed_table_is_reset(run, model):
    total = block("final_answer(df.paid.sum())")
    model.says(block("df = df.head(1)\nkeep_table('df', df)\nfinal_answer(len(df))"), total)
    run("%ask Keep only the first.")
    assert run("%ask In all?").value == 3.5
    run("%ask --reset")
    assert run("%ask In all?").value == 13.25
