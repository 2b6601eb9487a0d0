"""rewoo and compiler: a whole plan at once."""

import threading
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from plans import FORMATS, TOOL_FORMATS, step, written
from roles import events_in
from scripted import Stream, block

import codeact
from codeact.agent.formats.actions import Code
from codeact.agent.formats.toolbox import Toolbox
from codeact.agent.strategies.tasks import tasks_in, with_results_named, with_steps_named

TOOLBOX = Toolbox("extended", [], ["sales"])
TOTAL = block('final_answer(df["paid"].sum())')


def test_rewoo_plans_once_and_solves_once_with_typed_results(cast, any_sandbox):
    def twice(amounts: list[float]) -> list[float]:
        """Doubles them."""
        return [2 * amount for amount in amounts]

    plan = [
        '#E1 = df["paid"].sum()',
        *(f"#E{n} = len(df) + {n}" for n in range(2, 10)),
        '#E10 = df["date"].max()',
        "#E11 = twice([#E1, #E2])",
        '#E12 = llm("Which weekday is #E10?")',
    ]
    solver = block("final_answer([E1, E10, E11])")
    replies = {"planner": block("\n".join(plan)), "worker": {"value": "Sunday"}, "solver": solver}
    answer = cast("rewoo", replies, tools=[twice], save="run.jsonl")
    assert cast.order == ["planner", "worker", "solver"]
    total, day, doubled = answer.value
    assert (total, day.day_name(), doubled) == (13.25, "Sunday", [26.5, 12])
    assert "2025-03-23" in cast.heard("worker") and "13.25" not in cast.heard("worker")
    assert "E12 = 'Sunday'" in cast.heard("solver")
    assert codeact.replay("run.jsonl", sandbox=any_sandbox, progress=False).verified


@pytest.mark.parametrize("plan_format", TOOL_FORMATS)
def test_rewoo_tells_the_first_result_from_the_tenth_in_a_plan_of_tools(cast, plan_format):
    steps = [
        step("sum_rows", table="df", column="paid"),
        *[step("count_rows", table="df")] * 8,
        step("get_column_max", table="df", column="paid"),
        step("calculate", left="$1", op="-", right="$10"),
        step("llm", question="Is that much?", inputs="$11"),
    ]
    replies = {
        "planner": written(plan_format, *steps).replace("$", "#E"),
        "worker": {"value": False},
        "solver": written(plan_format, step("final_answer", value="$11"), first=13),
    }
    assert cast("rewoo", replies, plan_format=plan_format).value == 9.25
    assert cast.order == ["planner", "worker", "solver"] and "9.25" in cast.heard("worker")


def test_a_figure_from_a_model_call_is_not_grounded(cast):
    replies = {
        "planner": block('E1 = llm("What is the total?")'),
        "worker": {"value": 481.5},
        "solver": block("final_answer(E1)"),
    }
    answer = cast("rewoo", replies)
    assert (answer.status, answer.text) == ("ungrounded", "481.5 [unsupported]")
    assert "481.5" in answer.warnings[0]


def test_a_model_is_asked_about_all_of_a_result_or_not_at_all(cast):
    plan = "E1 = [*range(len(df) * 10)]\nE2 = llm('?', E1)\nE3 = E1 * 9\nE4 = llm('?', E3)"
    cast("rewoo", {"planner": block(plan), "worker": {"value": "x"}, "solver": TOTAL})
    assert cast.order.count("worker") == 1 and "38, 39" in cast.heard("worker")
    assert "E3 is too large for llm" in cast.heard("solver")


def test_evidence_keeps_its_labels_and_llm_sees_long_texts_whole(cast):
    plan = [
        'E1 = df.groupby("drink")[["paid"]].sum()',
        'E2 = df.groupby("drink")["drink"].count()',
        'E3 = (df["drink"] * 30 + "!").head(1)',
        'E4 = llm("?", E3, df["paid"].to_numpy())',
    ]
    cast("rewoo", {"planner": block("\n".join(plan)), "worker": {"value": "x"}, "solver": TOTAL})
    told = " ".join(cast.heard("solver").split())
    assert "Latte 7.25" in told and "Latte 2" in told and "<error>" not in told
    assert "Latte" * 30 + "!" in cast.heard("worker") and "3.75, 2" in cast.heard("worker")


def test_a_model_sees_the_value_of_an_input_that_is_no_result(cast):
    plan = 'E1 = llm(f"Of {len(df) * 111}?", inputs=[df["paid"].sum()])\nE2 = llm("?", df["no"])'
    cast("rewoo", {"planner": block(plan), "worker": {"value": "x"}, "solver": TOTAL})
    assert "Of 444?" in cast.heard("worker") and "13.25" in cast.heard("worker")
    assert cast.order.count("worker") == 1 and "KeyError" in cast.heard("solver")


def test_under_private_a_model_is_not_asked_to_guess_at_a_result(cast):
    plan = block('E1 = df["drink"].tolist()\nE2 = llm("Which have coffee?", E1)')
    cast("rewoo", {"planner": plan, "worker": {"value": "x"}, "solver": TOTAL}, private=True)
    assert cast.order == ["planner", "solver"] and "llm cannot see E1" in cast.heard("solver")


@pytest.mark.parametrize("plan_format", FORMATS)
def test_independent_calls_of_models_and_tools_overlap(cast, plan_format):
    barrier, calls = threading.Barrier(4, timeout=60), []

    def rate(amount: float) -> float:
        """In euros."""
        calls.append(amount)
        barrier.wait()
        return amount * 2

    def worker(request):
        barrier.wait()
        return {"value": "yes"}

    steps = [
        step("sum_rows", table="df", column="paid"),
        step("rate", amount="$1"),
        step("get_column_max", table="df", column="paid"),
        step("rate", amount="$3"),
        step("llm", question="Is tea hot?"),
        step("llm", question="Is mocha hot?"),
        step("calculate", left="$2", op="+", right="$4"),
    ]
    replies = {
        "planner": written(plan_format, *steps),
        "worker": worker,
        "joiner": written(plan_format, step("final_answer", value="$7"), first=8),
    }
    options = {"plan_format": plan_format, "tools": [rate], "verify": True, "save": "run.jsonl"}
    answer = cast("compiler", replies, **options)
    assert (answer.value, answer.verified, barrier.broken) == (34.5, True, False)
    assert sorted(calls) == [4, 13.25]
    tasks = {
        e["name"][-1]: e for e in events_in(Path("run.jsonl"), "Opened") if e["kind"] == "task"
    }
    assert tasks["7"]["after"] == [tasks["2"]["span"], tasks["4"]["span"]]


@pytest.mark.parametrize("plan_format", FORMATS)
def test_a_task_starts_while_the_planner_is_still_writing(cast, plan_format):
    called, waited = threading.Event(), []

    def rate() -> float:
        """Today's."""
        called.set()
        return 1.5

    steps = [step("rate"), *[step("count_rows", table="df")] * 2, step("final_answer", value="$1")]
    plan = written(plan_format, *steps)
    cut = plan.rindex("count_rows")

    def rest():
        waited.append(called.wait(60))
        yield {"choices": [{"delta": {"content": plan[cut:]}}]}

    joiner = written(plan_format, step("final_answer", value="$1"), first=5)
    replies = {"planner": Stream(plan[:cut], extra=rest()), "joiner": joiner}
    assert cast("compiler", replies, plan_format=plan_format, tools=[rate]).value == 1.5
    assert waited == [True]


def test_a_failed_task_a_cycle_and_a_silent_tool_end_in_a_new_plan(cast):
    released = threading.Event()

    def silent() -> int:
        """Never replies."""
        return released.wait(60)

    first = 'E1 = E2 + 1\nE2 = E1 + 1\nE3 = df["price"]\nE4 = E3.sum()\nE5 = silent()\nE6 = len(df)'
    replies = {
        "planner": [block(first), block('E7 = df["paid"].sum() / E6')],
        "joiner": ["Replan: use the column paid.", block("final_answer(E7)")],
    }
    answer = cast("compiler", replies, tools=[silent], timeout=2)
    released.set()
    assert answer.value == 3.3125 and "use the column paid." in cast.heard("planner")
    told = cast.heard("joiner", 0)
    for said in ("E2 is the result of no earlier task", "Skipped, as E1", "Skipped, as E3"):
        assert said in told
    assert "silent gave no reply in 2 s" in told


def test_a_change_to_a_table_waits_for_the_tasks_that_read_it_before(cast):
    def slow(rows: int) -> int:
        """Takes a while."""
        threading.Event().wait(0.5)
        return rows

    plan = 'E1 = slow(len(df))\nE2 = df["paid"].sum() / E1\ndf["paid"] *= 2\nE3 = df["paid"].sum()'
    replies = {"planner": block(plan), "joiner": block("final_answer([E2, E3])")}
    assert cast("compiler", replies, tools=[slow]).value == [3.3125, 26.5]


@pytest.mark.parametrize("opening", ["<think>", "Perhaps:"])
def test_a_draft_in_the_planners_reasoning_starts_no_task(cast, opening):
    draft = block("df = df.head(1)\nE1 = 1\nE2 = 2")
    planner = f"{opening}\n{draft}\n{'No. ' * 300}</think>\n" + block('E1 = df["paid"].sum()')
    answer = cast("compiler", {"planner": planner, "joiner": block("final_answer(E1)")})
    assert (answer.value, len(answer.cells)) == (13.25, 2)


def test_a_plan_whose_stream_broke_off_is_not_mixed_with_its_second_try(cast):
    first = "<execute_python>\nE1 = len(df)\nE2 = 1 / 0\ndf = df.head(1)\nE3 = 3\n"
    second = block('preview = 1\nE1 = df["paid"].sum()\nE2 = E1')
    replies = {"planner": [Stream(first, finish=None), second], "joiner": block("final_answer(E2)")}
    answer = cast("compiler", replies)
    assert answer.value == 13.25 and "len(df)" in answer.code and "head" not in answer.code


def test_no_tool_is_called_before_the_user_has_agreed(cast):
    calls = []

    def rate() -> float:
        """Today's."""
        calls.append(1)
        return 1.5

    replies = {"planner": block("E1 = rate()\nE2 = rate()"), "joiner": TOTAL}
    answer = cast("compiler", replies, tools=[rate], confirm=lambda code: None)
    assert (answer.status, calls) == ("limit", [])


@pytest.mark.parametrize(
    ("code", "named"),
    [
        ("#E1 = f(#E10, x=#E2)[#E3]", "E1 = f(E10, x=E2)[E3]"),
        ('#E2 = {"a": #E1}  #E1 is a total', 'E2 = {"a": E1}  #E1 is a total'),
        ("#E1: the total, for #E2\nx = 1", "#E1: the total, for #E2\nx = 1"),
        ('x = "#E1" + f"{#E1}"', 'x = "#E1" + f"{E1}"'),
        ("x = f(\n    #E1,\n    #E2\n)", "x = f(\n    E1,\n    E2\n)"),
        ("# it's so\n#E1 = 'a'", "# it's so\nE1 = 'a'"),
    ],
)
def test_a_result_is_told_from_a_comment_and_a_text(code, named):
    assert with_results_named(code) == named


def test_a_colour_in_the_data_is_no_result():
    assert with_steps_named("#E1 #E12 #E10600", known="red: #E12") == "$1 #E12 #E10600"


_STATEMENTS = [
    "E1 = df['a'].sum()",
    "# a comment\nE2 = f(\n  E1,\n)",
    "if E1:\n    x = 1\nelse:\n    x = 2",
    "@wrap\ndef f():\n    return '''\nE3 = 1\n'''",
    "a = 1; b = 2",
    "print(E2)",
]


@given(st.lists(st.sampled_from(_STATEMENTS), max_size=6))
def test_the_tasks_of_an_unfinished_plan_are_the_first_of_the_whole(statements):
    lines = "\n".join(statements).split("\n")
    whole = tasks_in(Code("\n".join(lines)), TOOLBOX, (), is_whole=True)
    for end in range(len(lines)):
        so_far = tasks_in(Code("\n".join(lines[:end])), TOOLBOX, (), is_whole=False)
        assert so_far == whole[: len(so_far)]


@given(st.text(alphabet="#E1=\"'f{}( \n\\", max_size=40))
def test_naming_results_takes_away_nothing_but_marks(code):
    assert with_results_named(code).replace("#", "") == code.replace("#", "")
