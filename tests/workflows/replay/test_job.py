"""A replay is a whole run on current data, or it fails."""

import json
import runpy
import time
from pathlib import Path

import pytest
from files import workbook
from scripted import block

import codeact
from codeact.records import read_run

TOTAL = block("final_answer(df.amount.sum())")


def write(path, *amounts, month=1, head="date,item,amount"):
    Path(path).parent.mkdir(exist_ok=True)
    rows = (f"2025-{month:02}-{day:02},Tea,{one}" for day, one in enumerate(amounts, 1))
    Path(path).write_text("\n".join([head, *rows]))
    return path


@pytest.fixture
def replay(any_sandbox):
    return lambda *files, run="run.jsonl", **options: codeact.replay(
        run, *files, sandbox=any_sandbox, progress=False, **options
    )


@pytest.fixture
def asked(ask, model):
    def asked(code, *files, question="How much?", **options):
        model.says(code)
        return ask(question, *files, save="run.jsonl", **options)

    return asked


def test_a_replay_is_kept_saved_and_exported(cli, ready, model):
    model.says(block("final_answer(df.amount.sum(), note='March was slow.')"))
    cli("ask", "How much?", write("march.csv", 311, 400), "--save", "run.jsonl")
    write("april.csv", 522, 400)
    assert cli("replay", "last", "april.csv", "--out", "a.pdf").returncode == 2
    done = cli("replay", "last", "april.csv", "--save", "b.jsonl", "--out", "a.md", "--out", "a.py")
    assert (done.returncode, done.stdout) == (0, "922\n") and "711 → 922 (+29.7%)" in done.stderr
    cli("export", "last", "b.md")
    page = Path("b.md").read_text()
    assert "\n922\n" in page and "711" not in page and "from april.csv" in page
    assert Path("a.md").read_text() == page and runpy.run_path("a.py")["answers"] == [922]
    again = json.loads(cli("replay", "b.jsonl", "--json").stdout)
    assert (again["answer"], again["verified"]) == ("922", True)


def test_every_answer_is_given_and_one_stale_answer_fails_the_whole(cli, ready, model):
    write("in/s_1.csv", 1, 2), write("in/s_2.csv", 3, 4, month=2)
    model.says(
        block("final_answer(df[df.date.dt.month == 2].amount.sum())"),
        block(
            "df.to_csv('out/all.csv')\nfinal_answer(len(df), note='Refunds are excluded. It rose.')"
        ),
        TOTAL,
    )
    cli("chat", "in", typed="The latest month?\nSave the rows.\nIn all?\n")
    write("in/s_3.csv", 50, 60, month=3)
    done = cli("replay", "last", "--json")
    whole = json.loads(done.stdout)
    stale, rows, total = whole["answers"]
    assert (done.returncode, whole["status"], whole["value"]) == (1, "answered", 120)
    assert stale["status"] == "ungrounded" and "latest month of the old" in stale["warnings"][-1]
    assert (rows["question"], rows["answer"]) == ("Save the rows.", "6\nRefunds are excluded.")
    assert (len(rows["files"]), total["files"]) == (1, [])
    assert total["changes"] == [{"label": "", "before": 10, "now": 120}]
    assert cli("replay", "last").returncode == 1  # The replay of a replay forgets nothing.


def test_a_failed_replay_still_holds_the_analysis(asked, replay):
    asked(block("final_answer(df.amount.iloc[2])"), write("a.csv", 1, 2, 3))
    assert replay(write("b.csv", 4, 5)).status == "error"
    assert replay(write("c.csv", 4, 5, 6), run="last").value == 6


@pytest.mark.parametrize("stack", [True, False])
def test_old_data_never_fills_in(asked, replay, stack):
    write("2024/jan.csv", 4, 6), write("2024/feb.csv", 20, month=2)
    code = block("final_answer(sum(t.amount.sum() for t in tables.values()))")
    assert asked(code, "2024", stack=stack).value == 30
    write("2025/jan.csv", 400, 600)
    assert (replay("2025").value, replay("2025/jan.csv").value) == (1000, 1000)


def test_a_new_file_joins_the_stack_and_the_budget_keeps_its_place(asked, replay):
    write("in/s_1.csv", 1, 2), write("in/s_2.csv", 3, 4, month=2)
    workbook("in/budget.xlsx", budget=[["item", "budget"], ["Tea", 5], ["Cake", 6]])
    code = "final_answer([tables['in'].amount.sum(), tables['budget'].budget.sum()])"
    assert asked(block(code), "in").value == [10, 11]
    write("in/s_3.csv", 2, 3, month=3, head="Date,Item,Total")
    again = replay(out="run.py")
    assert (again.value, again.warnings) == ([15, 11], [])
    assert runpy.run_path("run.py")["answers"] == [[15, 11]]
    plan = workbook("plan.xlsx", budget=[["item", "budget"], ["Tea", 7], ["Cake", 6]])
    assert replay(plan).value == [15, 13]
    assert replay(write("next/s_4.csv", 7, 1, month=4)).value == [8, 11]
    with pytest.raises(codeact.InputError, match=r"nothing for budget\.xlsx"):
        replay("next")


def test_a_total_over_an_unsettled_column_is_no_answer(asked, replay, model):
    write("in/s_1.csv", 1, 2), write("in/s_2.csv", 3, 4, month=2)
    asked(TOTAL, "in")
    write("in/s_3.csv", 500, 600, month=3, head="date,item,net")
    with pytest.raises(codeact.InputError, match="--match net=amount"):
        replay()
    assert replay(matches={"net": "amount"}).value == replay(run="last").value == 1110
    calls, answer = len(model.requests), asked(TOTAL, "in")
    assert (answer.status, len(model.requests)) == ("ungrounded", calls + 1)
    assert "--match net=amount" in answer.warnings[-1]
    assert asked(block("final_answer(len(df))"), "in").status == "answered"


def test_units_and_scale_are_resolved_or_refused(asked, replay):
    asked(
        block("final_answer(f'{df.amount.sum():g} kg')"),
        write("a.csv", *(f"{n} kg" for n in range(1, 6))),
    )
    assert replay(write("b.csv", "5000 g", "6000 g"), out="b.py").text == "11 kg"
    assert runpy.run_path("b.py")["answers"] == ["11 kg"]
    for cells, cause in (
        (("$5", "$6"), r"it is in \$"),
        ((5000, 6000), "as if the unit had changed"),
    ):
        with pytest.raises(codeact.InputError, match=cause):
            replay(write("b.csv", *cells))


def test_percent_is_the_same_in_text_and_in_a_sheet(asked, replay):
    Path("a.csv").write_text("item,amount\na,50%\nb,70%\n")
    before = asked(TOTAL, "a.csv").value
    book = workbook(
        formats={"B2": "0%", "B3": "0%"}, a=[["item", "amount"], ["a", 0.5], ["b", 0.7]]
    )
    assert replay(book).value == before


def test_a_report_is_written_anew(root, any_sandbox, replay, tmp_path):
    old = root / "tests/fixtures/release-v1"
    Path("run.jsonl").write_text((old / "report.jsonl").read_text().replace("/data/", f"{old}/"))
    assert replay(out="same.md").verified and "Latte brought in 7.25" in Path("same.md").read_text()
    Path("new.csv").write_text((old / "sales.csv").read_text().replace("3.5", "13.5"))
    assert replay("new.csv", out="new.md").is_whole and read_run("last").is_report
    page = Path("new.md").read_text()
    assert "17.25" in page and "brought in" not in page and "from new.csv" in page
    assert replay(run="last").verified


def test_a_files_own_options_go_to_the_file_that_takes_its_place(cli, ready, model):
    model.says(block("final_answer(df.cups.sum())"))
    for name, cups in (("march.csv", 311), ("april.csv", 522)):
        Path(name).write_text(f"shop,cups\nQuay,{cups}\nMill,400\nTarget,9000\n")
    Path("staff.csv").write_text("name,hours\nA,1\nB,5\nC,9\n")
    own = ("--for", "march.csv:range=A1:B3")
    assert cli("ask", "How many?", "march.csv", "staff.csv", *own).stdout == "711\n"
    assert "data/" in json.dumps(model.requests[0], default=str)
    done = cli("replay", "last", "april.csv", "--out", "a.py")
    assert (done.stdout, runpy.run_path("a.py")["answers"]) == ("922\n", [922]), done.stderr


def test_an_open_rename_stays_open_on_resuming_until_it_is_matched(cli, ready, model):
    Path("in").mkdir()
    for at, name in enumerate(("jan", "feb")):
        Path(f"in/{name}.csv").write_text(f"id,drink,paid\n{at}1,Tea,2.5\n{at}2,Mocha,4\n")
    Path("in/mar.csv").write_text("id,drink,net sum,gross\n31,Tea,3.5,4.2\n32,Mocha,5,6\n")
    model.says(block("final_answer(len(df))"), block("final_answer(df.paid.sum())"))
    assert cli("chat", "in", typed="How many?").returncode == 0
    again = ("chat", "--resume", "last", "--no-keep")
    done = cli(*again, typed="Paid in all?")
    assert done.returncode == 1 and "--match 'net sum=paid'" in done.stderr
    done = cli(*again, "--match", "net sum=paid", typed="Paid in all?")
    assert (done.returncode, done.stdout) == (0, "21.50\n"), done.stderr


def test_a_refused_replay_keeps_the_inputs_until_its_sandbox_has_started(
    asked, replay, forking_launcher, monkeypatch
):
    if not forking_launcher:
        pytest.skip("needs bubblewrap")
    asked(TOTAL, write("a.csv", 1))
    Path("a.csv").unlink()
    launch, found = forking_launcher.launch, []

    def launch_late(inputs, memory):
        time.sleep(0.5)
        found.append(inputs.exists())
        return launch(inputs, memory)

    monkeypatch.setattr(forking_launcher, "launch", launch_late)
    with pytest.raises(codeact.InputError, match=r"a\.csv"):
        replay()
    assert found == [True]
