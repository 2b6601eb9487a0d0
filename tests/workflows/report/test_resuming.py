import json
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from processes import eventually, launched
from reports import ACCEPT, BY_DRINK, CODE, DRAFT, PAGE, ROLE_FLAGS, TOPIC, one_page, refusing
from roles import events_in, text_of
from scripted import block, refusal

import codeact

RUN = Path("run.jsonl")
DOWN = refusal(401, "No such key.")
STAGES = ["planner", "researcher", "writer", "reviewer", "editor"]


def test_after_a_kill_no_finished_work_is_repeated(staff, ready, sales, cli):
    cards, release = "How many rows have a card?", threading.Event()

    def analyst(request):
        if cards in text_of(request):
            release.wait(60)
            return block("final_answer(df['card'].count())")
        return block(CODE)

    staff.say(researcher={"data": [BY_DRINK, cards]}, analyst=analyst)
    with launched("-m", "codeact", "report", TOPIC, sales, *ROLE_FLAGS) as first:
        kept = Path("state/codeact/runs")
        assert eventually(lambda: sum(p.read_text().count('"Found"') for p in kept.glob("*")) == 2)
        first.kill()
    release.set()

    staff.say(analyst=analyst, writer=DRAFT + "\nA card paid for 3 [cell 3].")
    done = cli("report", "--resume", "last", "--out", "r.html", "--json", *ROLE_FLAGS)
    report = json.loads(done.stdout)
    assert staff.order == ["analyst", "writer", "reviewer", "editor"]
    assert (done.returncode, report["accepted"], report["warnings"]) == (0, True, [])
    assert [cell["number"] for cell in report["cells"]] == [1, 2, 3]
    assert "cell 2" not in done.stderr.partition("▸ writer")[0]
    assert "data:image/png" in Path("r.html").read_text()
    replayed = codeact.replay("last", progress=False)
    assert (replayed.verified, replayed.value[cards]) == (True, 3)


@pytest.mark.parametrize("role", STAGES[1:])
def test_it_goes_on_at_the_stage_that_failed(staff, role):
    queries = []

    def search(query):
        queries.append(query)
        return [PAGE]

    with pytest.raises(codeact.ModelError):
        staff.from_the_web(search, {"save": RUN}, **{role: DOWN})
    assert staff.from_the_web(search, {"resume": RUN}).accepted
    assert (staff.order, queries) == (STAGES[STAGES.index(role) :], ["cup prices"])
    assert len(events_in(RUN, "Decided")) == 1


def test_a_finished_report_calls_no_model_and_a_refused_one_can_have_more_rounds(staff):
    staff.from_the_web(options={"save": RUN, "max_revisions": 0}, editor=refusing("Thin."))
    again = staff.from_the_web(options={"resume": RUN, "topic": None})
    assert (staff.order, again.objections) == ([], ["Thin."])
    better = staff.from_the_web(options={"resume": RUN, "max_revisions": 1})
    assert (staff.order, better.accepted, better.revisions) == (STAGES[1:], True, 1)


def test_a_search_that_failed_is_tried_again(staff):
    assert staff.from_the_web(lambda query: 1 / 0, {"save": RUN}).status == "limit"
    report = staff.from_the_web(options={"resume": RUN})
    assert (staff.order, report.accepted, report.warnings) == (STAGES[2:], True, [])


def test_a_spent_budget_leaves_the_writers_turn_open(staff):
    assert "bare findings" in staff.from_the_web(options={"save": RUN, "max_steps": 2}).text
    assert staff.from_the_web(options={"resume": RUN}).accepted


def test_what_would_not_fit_together_is_refused(staff, sales, ask, model):
    staff.say(writer=DOWN)
    with pytest.raises(codeact.ModelError):
        staff.report(sales, save=RUN)
    before = RUN.read_bytes()
    with pytest.raises(codeact.InputError, match="is about"):
        staff.report(topic="Another?", resume=RUN)
    with pytest.raises(codeact.InputError, match="began without --private"):
        staff.report(resume=RUN, private=True)
    with pytest.raises(codeact.InputError, match="is a report"):
        codeact.Analyst(resume=RUN)
    with pytest.raises(codeact.InputError, match="no draft yet"):
        codeact.export(RUN, "r.md")
    sales.write_text(sales.read_text().replace("3.5", "9.5"))
    with pytest.raises(codeact.InputError, match="has changed"):
        staff.report(resume=RUN)
    assert RUN.read_bytes() == before
    model.says(block("final_answer(len(df))"))
    ask(save="question.jsonl")
    with pytest.raises(codeact.InputError, match="is no report"):
        staff.report(resume="question.jsonl")


def test_every_draft_and_review_can_be_read(staff):
    drafts = [f"# T\n\nThe {word} cup cost 4.85 [source 1]." for word in ("early", "late")]
    reviews = [{"objections": ["Which cup?"]}, {"objections": []}]
    replies = {"writer": drafts, "reviewer": reviews, "editor": [refusing("Say which."), ACCEPT]}
    staff.from_the_web(one_page, {"save": RUN}, **replies)
    for name in ("work.html", "work.md"):
        work = codeact.export(RUN, name, work=True).read_text()
        places = [work.index(t) for t in ("early cup", "Which cup?", "Say which.", "late cup")]
        assert places == sorted(places)
    assert "early" not in codeact.export(RUN, "report.md").read_text()


def test_the_findings_run_again_each_on_fresh_tables(staff, sales):
    lattes = "df.drop(df.index[df['drink'] != 'Latte'], inplace=True)\nfinal_answer(len(df))"
    staff.say(
        researcher=[{"data": ["Lattes?"]}, {"data": ["All?"]}],
        analyst=[block(lattes), block("df['nothing']"), block("final_answer(df['paid'].sum())")],
        writer="# T\n\nAll: 13.25 [cell 1].",
        editor=[refusing("More."), ACCEPT],
    )
    staff.report(sales, save=RUN)
    script = codeact.export(RUN, "all.py")
    ran = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True)
    assert ran.stdout.splitlines()[-2:] == ["2", "13.25"]
    Path("april.csv").write_text(sales.read_text().replace("3.5", "9.5"))
    again = codeact.replay(RUN, "april.csv", progress=False)
    assert (again.status, again.value["Lattes?"], again.value["All?"]) == ("answered", 2, 19.25)


def test_a_stored_report_opens_whole(staff, root, sales):
    shutil.copy(root / "tests/fixtures/run-v1-report.jsonl", RUN)
    text = codeact.export(RUN, "r.md").read_text()
    for part in ("Not accepted", "Add the cards.", "7.25", "4.85", "image/png", PAGE["url"], CODE):
        assert part in text
    assert "Cards are missing." in codeact.export(RUN, "work.md", work=True).read_text()
    assert codeact.replay(RUN, sales, progress=False).verified
    report = staff.report(sales, resume=RUN, max_revisions=1)
    assert (report.accepted, report.revisions) == (True, 1)
