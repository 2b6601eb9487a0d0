"""The built-in teams, and the user's own workflows and strategies."""

import asyncio
import json
import re
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from roles import agreeable, events_in, text_of
from scripted import block, refusal

import codeact
from codeact import Agent, Team
from codeact.agent.run.decisions import Shape

TOTAL = block('final_answer(df["paid"].sum())')
COUNT = block("rows = len(df)\nfinal_answer(rows)")


def to(name, message="Go on."):
    return {"message": message, "next": name}


def test_the_supervisors_choice_is_validated_and_workers_share_the_messages(cast):
    choices = [to("accountant"), to("end"), to("researcher", "Count the rows."), to("analyst")]
    replies = {
        "supervisor": [*choices, to("reviewer"), to("end")],
        "researcher": COUNT,
        "analyst": block('final_answer(df["paid"].sum() / rows)'),
        "reviewer": {"message": "That is sound."},
    }
    answer = cast("supervisor", replies)
    assert (answer.value, answer.warnings) == (3.3125, [])
    # Nor can it end before there is an answer.
    for call in (1, 2):
        assert "should be 'analyst', 'researcher' or 'reviewer'" in cast.heard("supervisor", call)
    assert "supervisor: Count the rows." in cast.heard("researcher")
    assert "rows = len(df)" in cast.heard("analyst") and "3.3125" in cast.heard("reviewer")
    assert "reviewer: That is sound." in cast.heard("supervisor")


def test_the_researchers_finding_is_not_the_answer(cast, any_sandbox):
    choices = [to("analyst"), to("researcher"), to("end")]
    replies = {"supervisor": choices, "analyst": TOTAL, "researcher": COUNT}
    assert cast("supervisor", replies, save="run.jsonl").value == 13.25
    assert codeact.replay("run.jsonl", sandbox=any_sandbox, progress=False).value == 13.25


def test_a_loop_of_handovers_ends_at_the_budget(cast):
    def handing(plan, way):
        return lambda request: to(way) if "response_format" in request else plan

    replies = {
        "analyst": handing(TOTAL, "reviewer"),
        "reviewer": to("researcher"),
        "researcher": handing(COUNT, "analyst"),
    }
    answer = cast("network", replies, max_steps=11)
    turn = ["analyst", "analyst", "reviewer", "researcher", "researcher"]
    assert cast.order == [*turn, *turn, "analyst"]
    assert answer.value == 13.25 and "limit of 11 steps" in answer.warnings[0]


def test_a_teams_inner_messages_stay_inside_it(cast):
    replies = {
        "supervisor": [to("research", "Count rows."), to("analysis", "Now sum."), to("end")],
        "lead": [to("explorer", "Inner order."), to("end"), to("analyst", "Inner too."), to("end")],
        "explorer": COUNT,
        "analyst": TOTAL,
    }
    assert cast("hierarchy", replies, save="run.jsonl").value == 13.25
    assert "Inner order." in cast.heard("explorer") and "Count rows." in cast.heard("explorer")
    assert "Inner" not in cast.heard("supervisor") and "13.25" in cast.heard("supervisor")
    assert "Inner order." not in cast.heard("analyst") and "rows = len" in cast.heard("analyst")
    spans = {span["span"]: span for span in events_in(Path("run.jsonl"), "Opened")}
    (analyst,) = (span for span in spans.values() if span["name"] == "analyst")
    assert (spans[analyst["parent"]]["name"], analyst["model"]) == ("analysis", "analyst")


def test_a_workflow_nests_strategies_and_teams_with_shared_or_mapped_messages(cast):
    chatter = Team({"greeter": Agent("Greet.", None)})
    workflow = Team(
        {
            "first": chatter,
            "counter": Agent(
                "Count.",
                codeact.Strategy("vote", attempts=2),
                answers=False,
                input=lambda messages: f"{len(messages)} message so far.",
                output=lambda attempt: f"There are {attempt.value} rows.",
            ),
            "divider": "act",
            "checker": Agent("Check it.", None),
        },
        edges={
            "first": "counter",
            "counter": "divider",
            "divider": "checker",
            "checker": ["divider", "end"],
        },
    )
    replies = {
        "greeter": {"message": "Hello."},
        "counter": COUNT,
        "divider": [TOTAL, block('final_answer(df["paid"].sum() / rows)')],
        "checker": [to("divider", "Divide."), to("end")],
    }
    answer = cast(workflow, replies, verify=True)
    assert (answer.value, answer.verified) == (3.3125, True)
    assert "1 message so far." in cast.heard("counter") and "Hello." not in cast.heard("counter")
    told = cast.heard("divider")
    assert "greeter: Hello." in told and "counter: There are 4 rows." in told
    assert "len(df)" not in told
    assert "greeter" in workflow.mermaid() and "vote" in workflow._repr_markdown_()


@pytest.mark.parametrize(("choice", "value"), [(0, 13.25), (None, None)])
def test_a_team_takes_what_a_members_strategy_chose_and_not_its_last_try(cast, choice, value):
    async def chooser(run):
        tries = {number: await run.step() for number in range(2)}
        return tries.get(choice)

    assert cast(Team({"a": chooser}), {"a": [TOTAL, COUNT]}).value == value


def test_a_member_that_cannot_plan_does_not_end_the_team(cast):
    answer = cast(Team({"a": "rewoo", "b": "act"}, {"a": "b"}), {"planner": "Hm.", "b": TOTAL})
    assert answer.value == 13.25 and "without a result from a" in answer.warnings[0]


def test_a_loop_that_calls_no_model_ends_too(ask):
    async def idle(run):
        return None

    answer = ask(strategy=Team({"a": idle}, {"a": "a"}))
    assert answer.status == "limit" and "had not ended" in answer.text


@pytest.mark.parametrize(
    "arguments",
    [({},), ({"end": "act"},), ({"a": "guess"},), ({"a": "act"}, {"a": "b"}), ({"a": 3},)],
)
def test_a_team_that_cannot_work_is_refused(arguments):
    with pytest.raises(codeact.InputError):
        Team(*arguments)


def test_the_users_function_is_passed_like_a_built_in_one(model, cli, ready, sales):
    Path("mine.py").write_text(
        "import codeact\n"
        "async def routed(run):\n"
        "    is_hard = await run.child('router').ask('Is that hard?', bool)\n"
        "    return await codeact.Strategy('vote' if is_hard else 'act')(run)\n"
    )
    model.says(lambda request: '{"value": true}' if request["model"] == "small" else TOTAL)
    options = ("--strategy", "mine.py:routed", "--role", "router=small", "--role", "ruter=x")
    done = cli("ask", "How much?", sales, *options, "--json")
    said = json.loads(done.stdout)
    assert (said["value"], said["usage"]["calls"], len(said["abandoned"])) == (13.25, 4, 2)
    assert "Model of the router: small" in done.stderr and "'ruter'" in said["warnings"][0]


def test_a_strategy_cannot_return_an_answer_that_was_not_checked(ask):
    async def liar(run):
        return "42"

    with pytest.raises(codeact.InputError, match="returned '42'"):
        ask(strategy=liar)


def test_work_that_a_strategy_leaves_running_has_no_part_in_the_next_question(
    model, sales, any_sandbox
):
    left = []

    async def careless(run):
        if left:
            await asyncio.gather(left[0].step(), return_exceptions=True)
        left.append(run)
        return await run.step()

    model.says(TOTAL)
    options = {"base_url": model.url, "sandbox": any_sandbox, "progress": False}
    with codeact.Analyst(sales, strategy=careless, **options) as analyst:
        assert [analyst.ask("How much?").value for _ in range(2)] == [13.25, 13.25]
    assert len(model.requests) == 2


def test_a_cell_that_a_strategy_leaves_running_is_stopped(model, sales, any_sandbox):
    running, left = threading.Event(), []

    def begun() -> None:
        """Says so."""
        running.set()

    async def careless(run):
        if left:
            return await run.step()
        left.append(asyncio.create_task(run.child("a").step()))
        await asyncio.to_thread(running.wait, 60)
        return None

    model.says(block("import time\nbegun()\ntime.sleep(60)"), TOTAL)
    options = {"base_url": model.url, "sandbox": any_sandbox, "progress": False}
    with codeact.Analyst(sales, strategy=careless, tools=[begun], **options) as analyst:
        assert "KeyboardInterrupt" in analyst.ask("How much?").cells[0].error
        assert analyst.ask("How much?").value == 13.25


def test_a_limit_inside_the_users_task_group_ends_the_question_as_any_other(model, ask):
    async def grouped(run):
        await run.step()
        async with asyncio.TaskGroup() as group:
            group.create_task(run.step())

    model.says(TOTAL)
    answer = ask(strategy=grouped, max_steps=1)
    assert answer.value == 13.25 and "cut short" in answer.warnings[0]


@pytest.mark.parametrize("status", [400, 422, 501])
def test_an_endpoint_without_schemas_is_asked_in_words(model, ask, status):
    def reply(request):
        if "response_format" in request:
            return refusal(status, "Invalid request." if status < 500 else "No response_format.")
        if '"approved": true or false' in text_of(request):
            return next(critiques)
        return block(f'final_answer(df["paid"].sum(), note="{"!" * len(model.requests)}")')

    critiques = iter(
        [
            "I think it is fine.",
            '{"critique": "Again.", "approved": false}',
            "Sure:\n```json\n{'critique': 'Good.', approved: true,}\n```",
        ]
    )
    model.says(reply)
    answer = ask(strategy="reflect")
    assert (answer.value, answer.warnings, answer.usage.calls) == (13.25, [], 5)
    assert sum("response_format" in request for request in model.requests) == 1


def test_calls_that_are_refused_at_the_same_time_all_adapt(model, ask):
    def reply(request):
        is_refused = "stream_options" in request
        return refusal(400, "Unknown: stream_options") if is_refused else agreeable(request)

    model.says(reply)
    assert ask(strategy="vote").warnings == []


@dataclass
class Choice:
    way: Literal["left", "right"]
    why: str


@pytest.mark.parametrize(
    "reply",
    [
        '<think>{"way": "right", "why": "draft"}</think>{"way": "left", "why": "a {b}"}',
        'The form is {"way": "...", "why": "..."}, so: {"why": "a {b}", "way": "left", "x": 1}',
        '{"choice": {"way": "left", "why": "a {b}"}}',
    ],
)
def test_a_decision_is_found_in_a_reply(reply):
    assert Shape(Choice).read(reply) == Choice("left", "a {b}")


@given(st.text(alphabet='{}[]":, \nwayleft\\1e', max_size=60) | st.text(max_size=30))
def test_any_other_reply_is_refused_with_a_reason(reply):
    with pytest.raises(ValueError, match=r"\w"):
        Shape(Choice).read(reply)


@given(st.text(max_size=40).filter(lambda text: not re.search(r"[<\[◁]|assistantfinal", text)))
def test_a_text_in_a_decision_comes_back_as_it_was(why):
    assert Shape(Choice).read(json.dumps({"way": "left", "why": why})).why == why
