"""A change to a table outlives its question only when it is asked for, in every kind of rerun."""

import shutil
import subprocess
import sys

import pandas as pd
import pytest
from scripted import block, refusal

import codeact
from codeact.core.threads import blocking

TOTAL = block("final_answer(df.paid.sum())")
DROP_TEA = "df = df[df.drink != 'Tea']\nkeep_table('sales', df)"
CRASH = block("import os\nos._exit(1)")
# A thread rules out running all cells again.
THREAD = "import threading, time\nthreading.Thread(target=time.sleep, args=[99]).start()"


def own_cell(analyst, code):
    return blocking(analyst._conversation.run(code)).end


def test_no_kind_of_change_reaches_the_next_question(start, model):
    n, m = (pd.DataFrame({"cost": [1, last], "name": ["a", "b"]}) for last in (2, 3))
    changes = [
        "t = tables['n']; t['cost'] *= 100",
        "df.loc[0, 'cost'] = 50",
        "df.cost.array[0] = 50",
        "df = df.head(1)",
        "df = tables['m']",
        "df['new'] = 1",
        "df.drop(0, inplace=True)",
        "df.columns = ['name', 'cost']",
        "held = [tables['m']]; held[0].iloc[0, 0] = 9",
        "tables['m'] = tables['m'].head(1)",
        "del tables['n']",
        "tables = {}",
    ]
    look = "final_answer([df is tables['n'], *(x.to_dict() for x in (t, *tables.values()))])"
    with start(tables={"n": n, "m": m}) as analyst:
        for change in changes:
            model.says(block(f"rows = len(df)\n{change}\nfinal_answer(rows)"), block(look))
            analyst.ask("Look.")
            answer = analyst.ask("And now?")
            assert answer.value == [True, n.to_dict(), n.to_dict(), m.to_dict()], change
            assert answer.warnings == [] and "have been undone" in model.heard()
        analyst.ask("Again?")
        assert "have been undone" not in model.heard()


def test_a_kept_change_is_shown_and_can_be_taken_back(start, model, sales):
    menu = pd.DataFrame({"price": [1, 2]})
    with start(sales, tables={"menu": menu}) as analyst:
        model.says(block(f"{DROP_TEA}\ndf['paid'] *= 100\nfinal_answer(len(df))"), TOTAL)
        assert analyst.ask("Drop the tea.").warnings == []
        answer = analyst.ask("In all?")
        assert answer.value == 11.25
        (warning,) = answer.warnings
        assert '"sales" as question 1 changed it, with 3 rows where 4 were read' in warning
        assert 'df and tables["sales"] changed' in model.heard() and "3 rows" in model.heard()

        model.says(block("paid = df.paid\nfinal_answer(len(tables['menu']))"))
        analyst.ask("Keep the payments.")
        model.says(block("final_answer(tables['menu'].price.sum())"))
        assert analyst.ask("The menu?").warnings == []
        model.says(block("final_answer(paid.sum())"))
        assert analyst.ask("Those payments?").warnings == [warning]

        back = "df = table_as_read('df')\nkeep_table('df', df)\nfinal_answer(len(df))"
        for take_back in (lambda: analyst.ask("Undo that."), analyst.reset_tables):
            model.says(block(back))
            take_back()
            model.says(TOTAL)
            answer = analyst.ask("In all?")
            assert (answer.value, answer.warnings) == (13.25, [])
            assert "as they were first read" in model.heard()
            own_cell(analyst, "df = df.head(1)")
            assert analyst.ask("In all?").value == 3.5
        with pytest.raises(codeact.InputError, match="salse"):
            analyst.reset_tables("salse")


def test_a_frame_cannot_be_kept_while_the_old_table_is_still_in_its_place(ask, model):
    model.says(block("keep_table('sales', df.head(1))\nfinal_answer(len(df))"), TOTAL)
    assert ask().value == 13.25 and "first assign the frame to df" in model.heard()


@pytest.mark.parametrize("place", ["df", "tables['sales']"])
def test_a_kept_frame_is_at_once_the_table_under_both_names(start, model, sales, place):
    keep = f"{place} = df.head(1)\nkeep_table('sales', {place})"
    model.says(block(f"{keep}\nfinal_answer([len(df), len(tables['sales'])])"))
    with start(sales) as analyst:
        assert analyst.ask("Keep one.").value == [1, 1]
        analyst.export("one.py")
    script = subprocess.run([sys.executable, "one.py"], capture_output=True, text=True)
    assert script.stdout == "[1, 1]\n", script.stderr


@pytest.mark.parametrize("place", ["df", "tables['sales']"])
def test_a_typed_frame_does_not_become_data_by_being_kept(start, model, sales, place):
    keep = f"n = len(df)\n{place} = pd.DataFrame({{'paid': [70, 80]}})\nkeep_table('df', {place})"
    with start(sales) as analyst:
        model.says(block(f"{keep}\nfinal_answer(n)"))
        assert analyst.ask("Replace it.").status == "answered"
        for table in ("df", "tables['sales']"):
            model.says(block(f"final_answer({table}.paid.sum())"))
            assert analyst.ask("Total?").status == "ungrounded"


def test_a_question_or_cell_that_fails_changes_no_table(start, model, sales):
    def total():
        model.says(TOTAL)
        return analyst.ask("In all?").value

    def stop_the_second(code):
        return None if code == "print(2)" else code

    with start(sales, confirm=stop_the_second) as analyst:
        model.says(block(DROP_TEA), refusal(401, "No such key"))
        with pytest.raises(codeact.ModelError):
            analyst.ask("Drop the tea.")
        assert total() == 13.25 and "have been undone" in model.heard()
        for replies, status in [
            ([block(DROP_TEA), block("print(2)")], "limit"),
            ([block(DROP_TEA), "It came to 77."], "ungrounded"),
            ([block(f"{DROP_TEA}\n1 / 0"), TOTAL], "answered"),
        ]:
            model.says(*replies)
            assert analyst.ask("Drop the tea.").status == status
            assert total() == 13.25
        assert own_cell(analyst, "df['paid'] *= 2\n1 / 0").status == "error"
        assert total() == 13.25


@pytest.mark.parametrize(
    "change", ["card['paid'] *= 100", "card = card.assign(paid=card.paid * 100)"]
)
def test_a_corrected_cell_does_not_change_an_earlier_frame_twice(ask, model, change):
    model.says(
        block("card = df.dropna()\npaid = same = df.paid.copy()"),
        block(f"{change}\npaid.iloc[0] += 1\ncard.nope"),
        block(f"{change}\npaid.iloc[0] += 1\nfinal_answer([card.paid.sum(), same.sum()])"),
    )
    answer = ask(verify=True)
    assert (answer.value, answer.verified, answer.warnings) == ([925, 14.25], True, [])


def test_every_kind_of_rerun_finds_the_same_tables(start, model, sales, any_sandbox):
    scaled = block("t = df\nt['paid'] *= 100\nfinal_answer(t.paid.max())")
    both = block("final_answer([df.paid.sum(), t.paid.sum()])")
    with start(sales, save="talk.jsonl", verify=True) as analyst:
        model.says(scaled, block(f"{DROP_TEA}\nfinal_answer(len(df))"))
        values = [analyst.ask(question).value for question in ("Cents?", "Drop the tea.")]
        model.says(block("df = df.head(1)\nkeep_table('df', df)"), refusal(401, "No such key"))
        with pytest.raises(codeact.ModelError):
            analyst.ask("Keep one.")
        own_cell(analyst, "df['paid'] += 1")
        model.says(block("import os\nos._exit(1)"), both)
        answer = analyst.ask("In all?")
        assert [*values, answer.value, answer.verified] == [400, 3, [14.25, 13.25], True]
        analyst.export("talk.py")

    script = subprocess.run([sys.executable, "talk.py"], capture_output=True, text=True)
    assert script.stdout == "400.0\n3\n[np.float64(14.25), np.float64(13.25)]\n", script.stderr
    replayed = codeact.replay("talk.jsonl", sandbox=any_sandbox, progress=False)
    assert (replayed.value, replayed.verified) == (answer.value, True)
    assert replayed.warnings == answer.warnings != []

    async def in_a_fork(run):
        async with run.fork("other") as fork:
            return await fork.step()

    with start(resume="talk.jsonl", strategy=in_a_fork) as analyst:
        model.says(both)
        resumed = analyst.ask("Once more?")
        assert (resumed.value, resumed.warnings) == (answer.value, answer.warnings)


def test_a_restart_that_loses_the_variables_keeps_the_lasting_changes(start, model, sales):
    with start(sales) as analyst:
        own_cell(analyst, f"df = df.head(1)\nstale = 1\n{THREAD}")
        for _ in range(2):
            look = block("final_answer([df.paid.sum(), 'stale' in globals()])")
            model.says(block(f"stale = 2\ndf['paid'] *= 100\n{THREAD}"), CRASH, look)
            answer = analyst.ask("In all?")
            assert answer.value == [3.5, False] and "their lasting changes" in model.heard()
            assert any("as question 1 changed it" in warning for warning in answer.warnings)


def test_a_change_survives_a_sandbox_that_ends_right_after_its_question(start, model, sales):
    with start(sales) as analyst:
        model.says(block(f"{THREAD}\n{DROP_TEA}\nfinal_answer(len(df))"), TOTAL)
        analyst.ask("Drop the tea.")
        blocking(analyst._conversation.state.branch.kernel.stop_sandbox())
        assert analyst.ask("In all?").value == 11.25


def test_a_restart_keeps_the_same_random_sample(start, model):
    with start(tables={"n": pd.DataFrame({"n": range(1000)})}) as analyst:
        own_cell(analyst, "df = df.sample(5)")
        look = block("final_answer(df.n.tolist())")
        model.says(look, CRASH, look)
        assert analyst.ask("Which?").value == analyst.ask("And now?").value


def test_the_user_is_told_of_changes_that_a_restart_cannot_make_again(start, model, sales):
    with start(sales) as analyst:
        own_cell(analyst, f"{THREAD}\ndf['paid'] = time.time()")
        model.says(CRASH, TOTAL)
        answer = analyst.ask("In all?")
    assert answer.value == 13.25
    assert 'The changes to "sales" were lost' in answer.warnings[-1]
    assert not any("changed it" in warning for warning in answer.warnings)


def test_a_conversation_of_the_first_release_keeps_every_change(
    root, start, model, sales, any_sandbox
):
    run = shutil.copy(root / "tests/fixtures/run-v1-changed-table.jsonl", "talk.jsonl")
    replayed = codeact.replay(run, sales, sandbox=any_sandbox, progress=False)
    assert (replayed.value, replayed.verified, replayed.warnings) == (925, True, [])
    assert "KeptTables" not in codeact.export(run, "talk.py").read_text()
    with start(sales, resume=run) as analyst:
        model.says(block("df['paid'] *= 2\nfinal_answer(df.paid.sum())"), TOTAL)
        assert [analyst.ask(question).value for question in ("Twice?", "In all?")] == [1850, 925]


def test_the_way_back_in_a_chat(cli, ready, model, sales):
    model.says(TOTAL)
    done = cli("chat", sales, typed="/py df = df.head(1)\nIn all?\n/reset\nIn all?\n")
    assert (done.returncode, done.stdout.split()) == (0, ["3.5", "13.25"])
    assert done.stderr.count("as question 1 changed it") == 1
