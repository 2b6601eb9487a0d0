"""The strategies that improve an answer in rounds."""

import json
import re

import pytest
from plans import step, written
from roles import text_of
from scripted import block

import codeact

MEAN = block('final_answer(df["paid"].mean())')
TOTAL = block('final_answer(df["paid"].sum())')
APPROVED = {"critique": "Right.", "approved": True}
NOTHING = {"missing": [], "superfluous": [], "queries": []}


def test_reflect_changes_the_draft_for_the_critique_and_stops_on_approval(cast):
    sloppy = block('x = df["paid"].mean()\nif x == None: x = 0\nfinal_answer(x)')

    def analyst(request):
        return TOTAL if "Use the sum." in text_of(request) else sloppy

    critic = [{"critique": "Use the sum.", "approved": False}, APPROVED]
    answer = cast("reflect", {"analyst": analyst, "critic": critic})
    assert (answer.value, answer.warnings) == (13.25, [])
    assert cast.order == ["analyst", "critic", "analyst", "critic"]
    _, draft, critique, second = cast.requests("critic")[1]["messages"]
    assert (draft["role"], critique["role"], second["role"]) == ("user", "assistant", "user")
    assert "3.3125" in draft["content"] and "cell 1, line 2: E711" in draft["content"]
    assert critique["content"] == "Use the sum." and "13.25" in second["content"]


def test_reflect_says_when_no_draft_was_approved(cast):
    answer = cast("reflect", {"analyst": TOTAL, "critic": {"critique": "No.", "approved": False}})
    assert answer.value == 13.25 and "approved no draft" in answer.warnings[0]
    assert cast.order == ["analyst", "critic", "analyst"]


def test_a_worse_draft_does_not_take_the_place_of_a_grounded_one(cast, any_sandbox):
    replies = {
        "analyst": [TOTAL, block("df = df.head(1)\nfinal_answer(99.5)")],
        "critic": [{"critique": "No.", "approved": False}, APPROVED],
    }
    answer = cast(codeact.Strategy("reflect", rounds=2), replies, save="run.jsonl")
    assert (answer.value, answer.abandoned) == (13.25, [2, 3, 4])
    again = codeact.replay("run.jsonl", sandbox=any_sandbox, progress=False)
    assert (again.value, again.verified, len(again.cells)) == (13.25, True, 1)


def test_an_unfinished_draft_does_not_change_the_files_of_the_answer(cast):
    write = 'open("out/total.txt", "w").write(str(df["paid"].sum()))'
    drafts = [f'{write}\nfinal_answer(df["paid"].sum())', f"df = df.head(1)\n{write}"]
    replies = {"analyst": [*map(block, drafts)], "critic": {"critique": "No.", "approved": False}}
    answer = cast("reflect", replies, max_steps=3)
    assert (answer.value, answer.files[0].read_text(), answer.abandoned) == (13.25, "13.25", [2])


def test_revise_runs_the_queries_and_sends_back_a_citation_of_nothing(cast, any_sandbox):
    def rewritten(cell):
        return block(f'final_answer(df["paid"].sum(), note="Lattes gave 7.25 [cell {cell}].")')

    critique = {"missing": ["lattes"], "superfluous": [], "queries": ["What did lattes bring?"]}
    replies = {
        "analyst": [TOTAL, critique],
        "researcher": block('final_answer(df[df["drink"] == "Latte"]["paid"].sum())'),
        "reviser": [rewritten(9), rewritten(2), NOTHING],
    }
    answer = cast("revise", replies, save="run.jsonl")
    assert "What did lattes bring?" in cast.heard("researcher")
    assert "Cell 2:" in cast.heard("reviser", 0) and "7.25" in cast.heard("reviser", 0)
    assert "cites [cell 9], which did not run" in cast.heard("reviser", 1)
    assert (answer.status, answer.text) == ("answered", "13.25\nLattes gave 7.25 [cell 2].")
    assert {(c.figure, c.cell) for c in answer.citations} >= {("13.25", 4), ("7.25", 2)}
    again = codeact.replay("run.jsonl", sandbox=any_sandbox, progress=False)
    assert (again.status, again.value) == ("answered", 13.25) and "[cell" not in again.text


def test_revise_cites_only_sources_that_replied(cast, any_sandbox):
    def rate(currency: str) -> float:
        """Euros for one unit."""
        return 1.17

    replies = {
        "analyst": [TOTAL, NOTHING | {"queries": ["What is the rate?"]}],
        "researcher": block('final_answer(rate("GBP"))'),
        "reviser": [
            "It was 13.25 [cell 1], at a rate of 1.17 [source: the bank].",
            "It was 13.25 [cell 1], at a rate of 1.17 [source: rate].",
            NOTHING,
        ],
    }
    answer = cast("revise", replies, tools=[rate], save="run.jsonl")
    assert answer.status == "answered" and answer.text.endswith("[source: rate].")
    assert "cites [source: the bank]" in cast.heard("reviser", 1)
    again = codeact.replay("run.jsonl", sandbox=any_sandbox, progress=False)
    assert again.text.split() == ["13.25", "1.17"]


def test_a_citation_that_stays_wrong_is_marked(model, ask):
    model.says(block("1/0"), block('print(df["paid"].sum())'), "It was 13.25 [cells 1, 2].")
    answer = ask()
    assert (answer.status, answer.text) == (
        "ungrounded",
        "It was 13.25 [cells 1, 2] [unsupported].",
    )


def test_reflexion_tries_again_in_a_clean_kernel_with_the_lessons(cast):
    first = block('spoilt = True\ndf = df.head(2)\nfinal_answer(df["paid"].sum())')
    second = block('assert "spoilt" not in globals()\nfinal_answer(df["paid"].sum())')
    replies = {
        "analyst": [first, second],
        "evaluator": [
            {"reason": "Rows are lost.", "passed": False},
            {"reason": "", "passed": True},
        ],
        "reflector": {"lesson": "Keep all the rows."},
    }
    answer = cast("reflexion", replies)
    assert (answer.value, answer.abandoned, answer.warnings) == (13.25, [1], [])
    assert "Rows are lost." in cast.heard("reflector") and "7.5" in cast.heard("reflector")
    later = cast.heard("analyst", 1)
    assert "Keep all the rows." in later and "spoilt" not in later and "7.5" not in later


def test_reflexion_never_sees_the_right_answer_of_a_comparison(model, cli, ready, sales):
    def reply(request):
        said = {"reason": "No.", "passed": False, "lesson": "Try harder."}
        return json.dumps(said) if "response_format" in request else MEAN

    model.says(reply)
    options = ("--answer", "13.25", "--plan-format", "code", "--strategy", "reflexion", "--json")
    (result,) = json.loads(cli("compare", "How much?", sales, *options).stdout)["results"]
    assert (result["accuracy"], result["calls"]) == (0, 8)
    assert "13.25" not in json.dumps(model.requests)


def test_a_failed_step_changes_the_plan(cast):
    def executor(request):
        step = text_of(request).split("final_answer: ")[1]
        if step.startswith("Sum the column price"):
            return block('final_answer(df["price"].sum())')
        return block('total = df["paid"].sum()\nfinal_answer(total)')

    replies = {
        "planner": {"steps": ["Sum the column price.", "Round it."]},
        "executor": executor,
        "replanner": [
            {"steps": ["Sum the column paid."]},
            {"steps": []},
            block("final_answer(total)"),
        ],
    }
    answer = cast("plan-execute", replies)
    assert (answer.value, answer.warnings) == (13.25, [])
    told = cast.heard("replanner", 0)
    assert "which FAILED: Sum the column price." in told and "KeyError" in told
    assert not any("Round it." in text_of(request) for request in cast.requests("executor"))


def test_in_a_plan_of_tools_an_executor_does_not_replace_an_earlier_ones_result(cast):
    work = iter([step("sum_rows", table="df", column="paid"), step("count_rows", table="df")])

    def executor(request):
        first = int((re.findall(r"your steps from (\d+)", text_of(request)) or [1])[0])
        return written("text", next(work), step("final_answer", value=f"${first}"), first=first)

    both = written("text", step("final_answer", value=["$1", "$2"]), first=3)
    replies = {
        "planner": {"steps": ["Sum.", "Count."]},
        "executor": executor,
        "replanner": [{"steps": ["Count."]}, {"steps": []}, both],
    }
    assert cast("plan-execute", replies, plan_format="text").value == [13.25, 4]


def test_a_steps_result_is_never_taken_for_the_answer(cast):
    replies = {"planner": {"steps": ["Average it."]}, "executor": MEAN, "replanner": block("1/0")}
    answer = cast("plan-execute", replies, max_steps=4)
    assert (answer.status, answer.value) == ("limit", None)


def test_an_endless_plan_leaves_calls_for_the_answer(cast):
    def replanner(request):
        is_a_plan = "response_format" in request
        return {"steps": [f"Look again, {len(text_of(request))}."]} if is_a_plan else TOTAL

    replies = {"planner": {"steps": ["Look."]}, "executor": MEAN, "replanner": replanner}
    answer = cast("plan-execute", replies, max_steps=7)
    assert answer.value == 13.25 and "cut short by --max-steps" in answer.warnings[0]


@pytest.mark.parametrize(
    ("strategy", "replies", "max_steps"),
    [
        ("reflect", {"critic": {"critique": "Refunds count.", "approved": False}}, 2),
        ("reflect", {"critic": {"critique": "Refunds count.", "approved": False}}, 9),
        ("reflexion", {"evaluator": {"reason": "Refunds count.", "passed": False}}, 2),
        (
            codeact.Strategy("reflexion", trials=1),
            {"evaluator": {"reason": "Refunds count.", "passed": False}},
            9,
        ),
        (
            codeact.Team(
                {"analyst": "act", "auditor": codeact.Agent("Check it.", None)},
                {"analyst": "auditor", "auditor": ["end", "analyst"]},
            ),
            {"auditor": {"message": "Refunds count.", "next": "analyst"}},
            2,
        ),
    ],
)
def test_an_answer_that_was_rejected_comes_with_the_objection(cast, strategy, replies, max_steps):
    answer = cast(strategy, {"analyst": TOTAL, **replies}, max_steps=max_steps)
    assert answer.value == 13.25
    assert "Refunds count." in answer.warnings[-1]
