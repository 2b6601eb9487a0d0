import json
import re

import pandas as pd
import pytest
from files import workbook
from scripted import block

import codeact

APRIL = "date,drink,paid,card\n2025-04-02,Latte,5,A-1\n2025-04-29,Tea,1,\n2025-04-30,Latte,6,A-3\n"
TOTAL = block("final_answer(df.paid.sum(), note='March was slow.')")


@pytest.fixture
def april(tmp_path):
    (tmp_path / "april.csv").write_text(APRIL)
    return tmp_path / "april.csv"


@pytest.fixture
def replay(any_sandbox):
    """Replays the last question. These replays are not kept, so that it stays the last."""
    options = {"sandbox": any_sandbox, "keep": False}
    return lambda *files, **more: codeact.replay("last", *files, **options, **more)


def test_the_same_file_confirms_and_a_new_one_gives_the_new_value(
    cli, ready, model, sales, april, sandbox
):
    model.says(
        block("nope"),
        block("final_answer(99.5)"),
        block("paid = pd.read_csv('data/sales.csv').paid.sum() + tables['sales'].paid.sum()"),
        block("final_answer(paid / 2, note='March was slow.')"),
    )
    assert cli("ask", "?", sales, "--save", "run.jsonl").returncode == 0
    calls = len(model.requests)
    same = cli("replay", "run.jsonl", "--sandbox", sandbox)
    assert (same.returncode, same.stdout) == (0, "13.25\nMarch was slow.\n")
    assert "Confirmed" in same.stderr
    new = json.loads(cli("replay", "last", april, "--json").stdout)
    assert (new["value"], new["answer"], new["verified"], new["warnings"]) == (12, "12", None, [])
    assert (len(new["cells"]), new["usage"]["calls"], len(model.requests)) == (2, 0, calls)


@pytest.mark.parametrize("ending", [block("x = 13.25\nfinal_answer(x)"), "It was 13.25."])
def test_a_copied_answer_never_replays_to_the_old_figure(ask, model, replay, april, ending):
    model.says(block("df.paid.sum()"), ending)
    assert ask().status == "answered"
    again = replay(april)
    assert (again.value, again.text) == (None, "12") and "no value to replay" in again.warnings[0]
    assert "13.25" not in json.dumps(again.to_dict() | {"seconds": 0})


def test_a_printed_copy_is_no_fresh_output(ask, model, replay, april):
    model.says(block("df.paid.sum()"), block("print(f'13.25 from {len(df)}')"), "It was 13.25.")
    ask()
    assert replay(april).text == "12\n\n[left out: it uses a figure from the old data]"


def test_changed_columns_are_named_before_anything_runs(cli, ready, model, sales, april, replay):
    model.says(TOTAL)
    cli("ask", "?", sales)
    april.write_text(re.sub(",[^,]*\n", "\n", APRIL.replace(",5,", ",five,")))
    done = cli("replay", "last", april, "--json")
    assert (done.returncode, json.loads(done.stdout)["cells"]) == (2, [])
    assert 'lacks the column "card"' in done.stderr
    assert '"paid" is now text, and was number' in done.stderr
    april.write_text(APRIL.replace(",5,", ",five,"))
    assert replay(april, types={"paid": "number"}).value == 7
    sales.unlink()
    with pytest.raises(codeact.InputError, match=r"sales\.csv is gone"):
        replay()


def test_chance_shows_in_verify_and_in_replay(ask, model, replay):
    model.says(block("final_answer(df.paid.sum() * np.random.rand())"))
    verified = ask(verify=True)
    assert (verified.status, verified.verified) == ("ungrounded", False)
    assert "differs: the value is" in verified.warnings[0]
    again = replay()
    assert (again.status, again.verified) == ("ungrounded", False)
    model.says(block("df.paid.sample(frac=1)"), block("df.paid.sum()"), "It is 13.25.")
    assert ask(verify=True).verified


def test_hidden_state_from_a_failed_cell_shows(ask, model, replay, april):
    model.says(block("total = df.paid.sum()\nother = 1\nnope"), block("final_answer(total)"))
    assert "cell 1, which failed" in ask(verify=True).warnings[0]
    again = replay(april)
    assert (again.value, again.cells[0].code) == (12, "total = df.paid.sum()")
    model.says(block("for total in df.paid:\n    nope"), block("final_answer(total)"))
    left_over, differs = ask(verify=True).warnings
    assert "may fail" in left_over and "a cell fails (NameError" in differs


def test_last_week_moves_with_the_data_and_other_dates_warn(ask, model, replay, april):
    model.says(block("final_answer(df.paid[df.date.between('2025-03-17', '2025-03-23')].sum())"))
    ask("What was paid last week?")
    again = replay(april)
    assert (again.value, again.warnings) == (7, []) and "2025-04-24 to 2025-04-30" in again.text
    ask("What was paid lately?")
    assert 'spells out "2025-03-17" and "2025-03-23"' in replay(april).warnings[-1]


def test_an_ambiguous_file_is_read_as_the_old_one_was(ask, model, replay, tmp_path):
    (tmp_path / "a.csv").write_text("day,n\n25/03/2025,1\n02/03/2025,2\n")
    (tmp_path / "b.csv").write_text("day,n\n05/04/2025,1\n03/05/2025,2\n")
    model.says(block("final_answer(df.day.max())"))
    ask("?", "a.csv")
    assert replay("b.csv").value == pd.Timestamp("2025-05-03")


def test_files_and_sheets_find_their_places(ask, model, replay, sales, april, tmp_path):
    old = workbook("old.xlsx", March=[["drink", "cost"], ["Latte", 1], ["Tea", 2]])
    new = workbook("new.xlsx", April=[["drink", "cost"], ["Latte", 3], ["Tea", 4]])
    model.says(block("final_answer([df.paid.sum(), tables['March'].cost.sum()])"))
    ask("?", sales, old)
    assert replay(new, april).value == [12, 7]
    assert replay(new).value == [13.25, 7]
    with pytest.raises(codeact.InputError, match="3 files are given"):
        replay(new, april, sales)


def test_like_tables_go_by_their_names_and_warn(ask, model, replay, tmp_path):
    for name, amount in {"in_mar": 9, "out_mar": 2, "in_apr": 50, "out_apr": 10}.items():
        (tmp_path / f"{name}.csv").write_text(f"item,amount\na,{amount}\nb,0\n")
    model.says(block("final_answer(df.iloc[:, 1].sum() - tables['out_mar'].amount.sum())"))
    ask("?", "in_mar.csv", "out_mar.csv")
    again = replay("out_apr.csv", "in_apr.csv")
    assert again.value == 40 and 'in_apr.csv takes the place of "in_mar"' in again.warnings[0]
    (tmp_path / "in_mar.csv").write_text("item,id,amount\na,7,1\nb,8,0\n")
    with pytest.raises(codeact.InputError, match="by position"):
        replay()


def test_a_folder_is_read_anew_and_a_copied_count_is_stale(ask, model, replay, sales, tmp_path):
    (tmp_path / "all").mkdir()
    sales.rename("all/march.csv")
    model.says(block("len(df)"), block("final_answer(pd.concat(tables.values()).paid.sum() / 4)"))
    ask("?", "all")
    (tmp_path / "all/april.csv").write_text(APRIL)
    again = replay()
    assert (again.value, again.verified) == (25.25 / 4, None)
    assert again.status == "ungrounded" and "4, the old number of rows" in again.warnings[0]


def test_a_conversation_on_a_frame_replays_on_a_file(model, sales, april, any_sandbox, replay):
    model.says(
        block("l = df[df.drink == 'Latte']\nfinal_answer(len(l))"),
        block("final_answer(l.paid.sum())"),
    )
    options = {"base_url": model.url, "sandbox": any_sandbox, "verify": True}
    with codeact.Analyst(tables={"mine": codeact.load(sales)}, **options) as analyst:
        analyst.ask("How many?")
        assert analyst.ask("Their total?").verified
    with pytest.raises(codeact.InputError, match="came from no file"):
        replay()
    assert replay(april).value == 11


def test_a_run_cannot_choose_the_host_or_a_path(root, sales, tmp_path, any_sandbox):
    text = (root / "tests/fixtures/run-v1.jsonl").read_text()
    text = text.replace('"bubblewrap"', '"none"').replace('"sales.csv"', '"../../../../sales2.csv"')
    (tmp_path / "run").write_text(text)
    assert codeact.replay("run", sales).sandbox != "none"
    assert not list(tmp_path.rglob("sales2.csv"))
