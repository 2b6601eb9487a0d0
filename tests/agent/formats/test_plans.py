"""Tool plans, run in a real sandbox."""

import subprocess
import sys

import pytest
from plans import FORMATS, TOOL_FORMATS, expert, samples, step, written

import codeact
from codeact.agent.conversation import Conversation
from codeact.agent.state import Setup
from codeact.agent.strategies import Strategy
from codeact.agent.workspace import Sources
from codeact.core.events import Finished
from codeact.core.settings.options import Settings
from codeact.core.settings.read_options import ReadOptions
from codeact.core.threads import blocking
from codeact.tables import read_tables
from codeact.workflows.compare.questions import read_questions
from codeact.workflows.compare.scoring import Scorer

LATTES = step("filter_rows", table="df", column="drink", op="==", value="Latte")
MEAN = step("get_column_mean", table="$1", column="paid")


def answer(value):
    return step("final_answer", value=value)


@pytest.fixture
def analyst(model, sales, any_sandbox):
    options = {"base_url": model.url, "sandbox": any_sandbox, "progress": False}
    with codeact.Analyst(sales, plan_format="json", **options) as analyst:
        yield analyst


@pytest.mark.parametrize(
    ("plan_format", "tools"), [*((name, "extended") for name in FORMATS), ("json", "basic")]
)
def test_each_samples_tag_is_proved_by_a_plan(model, root, any_sandbox, plan_format, tools):
    files = [root / "datasets" / name for name in ("coffee_sales.csv", "coffee_menu.csv")]
    questions = read_questions(root / "datasets/questions.jsonl")
    asked = [q for q in questions if plan_format == "code" or q.is_within(tools)]
    assert len(asked) >= {"basic": 20, "extended": 60 if plan_format == "code" else 50}[tools]
    scorer, events = Scorer(read_tables(files, {}, ReadOptions())), []
    settings = Settings(None, model.url, plan_format, tools, sandbox=any_sandbox, keep=False)
    setup = Setup(settings, Strategy("act"))
    talk = blocking(Conversation.open(Sources(files), setup, [events.append]))
    known = expert(root)
    try:
        for question in asked:
            model.says(lambda request, q=question: known(request, q.question))
            blocking(talk.ask(question.question))
            assert isinstance(events[-1], Finished) and scorer.is_right(question, events[-1])
    finally:
        blocking(talk.close())


def test_the_best_month_takes_two_dozen_basic_steps(model, ask, root):
    (sample,) = (s for s in samples(root) if "month did Hot Chocolate" in s["question"])
    plan = [step("filter_rows", table="df", column="coffee_name", op="==", value="Hot Chocolate")]
    for month in range(1, 13):
        plan += [
            step("filter_rows", table="$1", column="date", op="==", value=f"2025-{month:02}"),
            step("sum_rows", table=f"${2 * month}", column="money"),
        ]
    model.says(written("text", *plan), f"It was {sample['answer']}.")
    sales = root / "datasets/coffee_sales.csv"
    result = ask(sample["question"], sales, plan_format="text", tools="basic", max_steps=2)
    totals = [float(cell.output) for cell in result.cells[2::2]]
    assert len(result.cells) == 25
    assert f"2025-{totals.index(max(totals)) + 1:02}" in sample["accept"]
    assert result.status == "answered"


@pytest.mark.parametrize("name", TOOL_FORMATS)
def test_faults_go_back_and_results_stay(model, ask, name):
    model.says(
        written(name, LATTES, step("mean_of", table="$1", column="paid")),
        written(name, LATTES, step("get_column_mean", table="$1", column="Paid"), answer("$2")),
        written(name, MEAN, first=2),
        written(name, answer("$2")),
    )
    result = ask(plan_format=name)
    assert 'Step 2: there is no tool "mean_of"' in model.heard(1)
    assert "$1 = a table of 2 rows" in model.heard(2)
    assert "Step 2: UnknownColumn: the table has no column 'Paid'" in model.heard(2)
    assert "$2 = 3.625" in model.heard(3)
    assert (result.status, result.value, result.citations[0].cell) == ("answered", 3.625, 4)
    assert [bool(cell.error) for cell in result.cells] == [False, True, False, False]


def test_grounding_and_the_checks_see_steps(model, analyst):
    def asked(question, *plans):
        model.says(*(written("json", *plan) for plan in plans))
        return analyst.ask(question)

    def refused(question, *plans):
        result = asked(question, *plans)
        assert result.status == "ungrounded"
        return result.text

    grouped = step("group_rows", table="df", by="drink", aggregate="count")
    # Written before the model had seen the step's result, the right label is still a guess.
    assert (
        asked(
            "Which sold most?", [step("get_column_max", table="df", column="card"), answer("Mocha")]
        ).status
        == "ungrounded"
    )
    model.says(written("json", grouped, answer("Tea")), written("json", answer("Tea")))
    assert analyst.ask("Which is last?").usage.calls == 2
    assert refused("How much?", [answer(41.5)]) == "41.5 [unsupported]"
    typed = step("calculate", left=41, op="*", right=17)
    assert refused("How much?", [typed, answer("$1")]) == "697 [unsupported]"
    invented = step("calculate", left=4210.5, op="/", right="$1")
    counted = step("count_rows", table="df")
    assert refused("How much?", [counted, invented, answer("$2")]) == "1052.625 [unsupported]"

    wrong_case = step("filter_rows", table="df", column="drink", op="==", value="latte")
    total = step("sum_rows", table="$1", column="paid")
    (warning,) = asked("How much for lattes?", [wrong_case, total, answer("$2")]).warnings
    assert '"latte" matches nothing in "drink". The nearest value is "Latte"' in warning
    ranked = [
        step("sort_rows", table="$1", column="count"),
        step("first_rows", table="$2", count=1),
        step("get_column", table="$3", column="drink"),
    ]
    (warning,) = asked("Which sold least?", [grouped, *ranked, answer("$4")]).warnings
    assert 'tie for first place, at 1, between "Mocha" and "Tea"' in warning


def test_a_plan_that_never_parses_ends_at_the_limit(model, ask):
    model.says('{"plan": [{"tool" "sum_rows"}]}')
    result = ask(plan_format="json", max_steps=2)
    assert (result.status, result.cells) == ("limit", [])
    assert "a colon is missing" in result.text and "a colon is missing" in model.heard()


def test_private_sends_no_result(model, ask):
    bad = step("filter_rows", table="df", column="paid", op=">", value="$2")
    top = step("get_column_max", table="df", column="drink")
    model.says(*(written("xml", *p) for p in ([LATTES, top], [bad], [answer("$2")])))
    assert ask(plan_format="xml", private=True).value == "Tea"
    assert "Step 1: WrongType" in model.heard()
    assert not any(word in str(model.requests) for word in ("Tea", "Mocha", "3.75"))


def test_a_run_of_steps_replays_and_exports(model, ask, sales, any_sandbox, tmp_path):
    week = ["2025-03-17", "2025-03-23"]
    recent = step("filter_rows", table="df", column="date", op="between", value=week)
    model.says(written("text", recent, step("sum_rows", table="$1", column="paid"), answer("$2")))
    result = ask("How much last week?", plan_format="text", verify=True)
    assert 'is between ["2025-03-17", "2025-03-23"]' in model.heard()
    assert (result.value, result.verified, result.warnings) == (5.75, True, [])
    newer = tmp_path / "newer.csv"
    newer.write_text(sales.read_text() + "2025-03-29,Tea,9.0,\n")
    again = codeact.replay("last", newer, sandbox=any_sandbox, progress=False)
    assert (again.value, again.warnings) == (11.0, [])
    script = codeact.export("last", "steps.py")
    assert subprocess.check_output([sys.executable, script], text=True).split()[-1] == "11.0"


@pytest.mark.parametrize("values", [["Latte", "Tea"], ["Latte", "Tea", None]])
def test_a_filter_by_several_values_that_keeps_rows_raises_no_doubt(model, ask, values):
    kept = step("filter_rows", table="df", column="drink", op="in", value=values)
    ending = [step("count_rows", table="$1"), step("final_answer", value="$2")]
    model.says(written("json", kept, *ending))
    result = ask(plan_format="json")
    assert (result.value, result.warnings, result.usage.calls) == (3, [], 1)


@pytest.mark.parametrize(
    ("first", "said"),
    [
        (step("group_rows", table="df", by="card", aggregate="sum", column="paid"), '"card"'),
        (step("join_tables", left="df", right="df", on="drink"), "Latte"),
    ],
)
def test_the_checks_see_the_groups_and_joins_of_a_plan(analyst, model, first, said):
    model.says(written("json", first, answer("$1")))
    (warning,) = analyst.ask("What was paid?").warnings
    assert said in warning
