"""What earlier versions stored still opens. The files in tests/fixtures are never edited."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from scripted import block

import codeact
from codeact.records import read_run


@pytest.fixture
def released(root, tmp_path, any_sandbox, monkeypatch):
    """The working folder holds what the first release wrote in /data, and its paths lead here."""
    monkeypatch.setenv("CODEACT_SANDBOX", any_sandbox)
    shutil.copytree(root / "tests/fixtures/release-v1", tmp_path, dirs_exist_ok=True)
    for path in (*tmp_path.glob("*.jsonl"), tmp_path / "script.py.txt"):
        path.write_text(path.read_text().replace("/data/", f"{tmp_path}/"))


def printed_by(script):
    return subprocess.check_output([sys.executable, script], text=True).split()


@pytest.mark.parametrize(
    ("name", "value"), [("chat", 575), ("strategy", 13.25), ("plan", 7.25), ("folder", 725)]
)
def test_a_run_replays_to_its_value_and_exports(released, name, value):
    again = codeact.replay(f"{name}.jsonl", progress=False)
    assert (again.status, again.value, again.verified) == ("answered", value, True)
    assert float(printed_by(codeact.export(f"{name}.jsonl", "run.py"))[-1]) == value
    page = codeact.export(f"{name}.jsonl", "run.md").read_text()
    assert f"\n\n{value}\n\n" in page
    assert all(cell.code in page for q in read_run(f"{name}.jsonl").questions for cell in q.cells)


def test_a_chat_resumes_on_the_table_as_its_first_question_changed_it(released, model):
    with codeact.Analyst(resume="chat.jsonl", base_url=model.url, progress=False) as analyst:
        model.says(block("final_answer([df.paid.sum(), len(by_card), len(tables['costs'])])"))
        assert analyst.ask("What is there now?").value == [1325, 3, 3]
    again = codeact.replay("chat.jsonl", progress=False)
    assert (again.value, again.verified) == ([1325, 3, 3], True)
    assert printed_by(codeact.export("chat.jsonl", "run.py"))[:3] == ["400.0", "1325.0", "575.0"]


def test_a_report_exports_replays_and_resumes(released, model):
    assert "Latte brought in 7.25" in codeact.export("report.jsonl", "r.html").read_text()
    again = codeact.replay("report.jsonl", progress=False)
    assert again.verified and again.value["What was paid for each drink?"]["Latte"] == 7.25
    report = codeact.report(resume="report.jsonl", base_url=model.url, progress=False)
    assert (report.accepted, model.requests) == (True, [])


def test_an_exported_script_still_runs(released):
    assert printed_by("script.py.txt") == ["400.0", "1325.0", "575.0"]


def test_an_exported_page_is_known_as_untouched_and_survives_the_next_export(released):
    before = Path("page.md.txt").rename("page.md").read_text()
    with pytest.warns(UserWarning, match="The earlier page.md is kept as"):
        codeact.export("plan.jsonl", "page.md")
    assert [path.read_text() for path in Path().glob("page.*.md")] == [before]


def test_a_chat_of_version_2_keeps_only_the_change_that_was_asked_for(released, root, tmp_path):
    text = (root / "tests/fixtures/run-v2-conversation.jsonl").read_text()
    Path("v2.jsonl").write_text(text.replace("/data/", f"{tmp_path}/"))
    again = codeact.replay("v2.jsonl", progress=False)
    assert (again.value, again.verified) == ([11.25, 3, 3], True)
    assert printed_by(codeact.export("v2.jsonl", "run.py"))[:2] == ["400.0", "3"]


def test_a_search_with_abandoned_cells_opens_whole(root, sales, any_sandbox):
    fixture = root / "tests/fixtures/run-v1-branches.jsonl"
    again = codeact.replay(fixture, sales, sandbox=any_sandbox, progress=False)
    assert (again.value, again.verified, len(again.cells)) == (13.25, True, 2)
    page = codeact.export(fixture, "run.html").read_text()
    abandoned = read_run(fixture).questions[0].finished.abandoned
    assert page.count("(abandoned)</p>") == len(abandoned) > 0
