"""What holds for all of them."""

import itertools
import json
from pathlib import Path

import pytest
from plans import FORMATS
from roles import agreeable, events_in, text_of
from scripted import Stream, block

import codeact
from codeact.core.settings.strategies import STRATEGIES
from codeact.models.reply import CHARS_PER_TOKEN

OTHERS = [name for name in STRATEGIES if name != "act"]
TOTAL = block('final_answer(df["paid"].sum())')


# The formats take turns: only rewoo and compiler read plans, and their own tests have every format.
@pytest.mark.parametrize(
    ("strategy", "plan_format"), [*zip(OTHERS, itertools.cycle(FORMATS), strict=False)]
)
def test_it_ends_in_a_grounded_answer(model, ask, strategy, plan_format):
    model.says(agreeable)
    answer = ask(strategy=strategy, plan_format=plan_format, verify=plan_format == "code")
    assert (answer.status, answer.value, answer.warnings) == ("answered", 13.25, [])
    (citation,) = answer.citations
    assert citation.cell not in answer.abandoned
    assert "final_answer" in answer.cells[citation.cell - 1].code
    assert answer.verified is (True if plan_format == "code" else None)
    for request in model.requests:
        roles = [message["role"] for message in request["messages"]]
        assert roles == ["system", *["user", "assistant"] * (len(roles) // 2 - 1), "user"]


@pytest.mark.parametrize("strategy", ["lats", "compiler", "hierarchy"])
def test_the_budget_ends_work_that_finds_nothing(model, ask, strategy):
    model.says(lambda request: agreeable(request) if "response_format" in request else block("1/0"))
    answer = ask(strategy=strategy, max_steps=4)
    assert (answer.status, answer.value) == ("limit", None)
    assert len(model.requests) == answer.usage.calls <= 4


@pytest.mark.parametrize("strategy", ["reflect", "plan-execute", "hierarchy"])
def test_a_model_that_can_only_write_plans_still_gets_its_answer_through(model, ask, strategy):
    model.says(TOTAL)
    answer = ask(strategy=strategy)
    assert (answer.status, answer.value) == ("answered", 13.25)


@pytest.mark.parametrize("strategy", OTHERS)
def test_no_role_can_pass_off_a_typed_figure_or_overdraw_the_calls(model, ask, strategy):
    typed = block("final_answer(777.5)")
    model.says(lambda request: agreeable(request) if "response_format" in request else typed)
    answer = ask(strategy=strategy, max_steps=4)
    assert len(model.requests) == answer.usage.calls <= 4
    assert answer.status == "ungrounded" and "777.5 [unsupported]" in answer.text


@pytest.mark.parametrize("strategy", OTHERS)
def test_under_private_no_role_sees_a_value(model, ask, strategy):
    def reply(request):
        if "response_format" in request:
            said = json.loads(agreeable(request))
            return json.dumps(said | {"approved": False, "passed": False, "queries": ["More?"]})
        return block('top = df["drink"].max()\nprint(top, df["paid"].sum())\nfinal_answer(top)')

    model.says(reply)
    assert ask(strategy=strategy, private=True, max_steps=8).value == "Tea"
    sent = json.dumps(model.requests)
    assert "Tea" not in sent and "13.25" not in sent


@pytest.mark.parametrize("strategy", ["reflect", "plan-execute", "supervisor"])
def test_verify_runs_the_cells_of_a_role_again(model, ask, strategy):
    by_chance = block('final_answer(df["paid"].sum() * np.random.rand())')
    model.says(lambda request: agreeable(request) if "response_format" in request else by_chance)
    answer = ask(strategy=strategy, verify=True)
    assert (answer.status, answer.verified) == ("ungrounded", False)
    assert "A clean run on the same data differs" in answer.warnings[-1]


def test_calls_that_overlap_cannot_overdraw_the_tokens(model, ask):
    model.says(TOTAL)
    answer = ask(strategy=codeact.Strategy("vote", attempts=4), max_tokens=800)
    assert answer.value == 13.25 and len(model.requests) < 4
    assert any("--max-tokens" in warning for warning in answer.warnings)


def test_nor_can_replies_that_overlap(model, ask):
    model.says(Stream("Well", endless=True))
    assert ask(strategy="vote", max_tokens=3000, save="run.jsonl").status == "limit"
    written = sum(len(reply["text"]) for reply in events_in(Path("run.jsonl"), "Replied"))
    assert 0 < written // CHARS_PER_TOKEN < 3000


@pytest.mark.parametrize("strategy", ["vote", "rewoo", "supervisor"])
def test_a_follow_up_has_the_answer_and_its_variables(model, sales, any_sandbox, strategy):
    def reply(request):
        if "response_format" in request:
            return agreeable(request)
        if "And twice that?" in text_of(request):
            return block("final_answer(total * 2)")
        return block('total = df["paid"].sum()\nfinal_answer(total)')

    model.says(reply)
    options = {
        "base_url": model.url,
        "sandbox": any_sandbox,
        "progress": False,
        "save": "run.jsonl",
    }
    with codeact.Analyst(sales, strategy=strategy, **options) as analyst:
        assert analyst.ask("How much was paid?").value == 13.25
        first = len(model.requests)
        assert analyst.ask("And twice that?").value == 26.5
    assert "13.25" in text_of(model.requests[first])
    assert codeact.replay("run.jsonl", sandbox=any_sandbox, progress=False).value == 26.5


def test_compare_scores_each(model, cli, ready, sales):
    model.says(agreeable)
    options = ("--answer", "13.25", "--plan-format", "code", "--strategy", "all", "--json")
    done = cli("compare", "How much was paid?", sales, *options)
    results = {result["strategy"]: result for result in json.loads(done.stdout)["results"]}
    assert [*results] == [*STRATEGIES] and {r["accuracy"] for r in results.values()} == {1}
    assert [results[name]["calls"] for name in ("act", "rewoo", "vote")] == [1, 2, 3]


def test_the_command_line_lists_them_and_draws_one(cli):
    assert [line.split()[0] for line in cli("strategies").stdout.splitlines()[1:]] == [*STRATEGIES]
    drawn = cli("strategies", "hierarchy").stdout
    assert drawn.startswith("flowchart") and drawn.count("subgraph") == 2
    assert cli("strategies", "guess").returncode == 2


@pytest.mark.parametrize("name", STRATEGIES)
def test_a_flow_is_drawn_from_the_question_to_the_answer(name):
    strategy = codeact.Strategy(name)
    graph, reached = strategy.graph(), set()
    edge = [graph.nodes[0].id]
    while edge:
        reached.update(edge)
        edge = [e.target for e in graph.edges if e.source in reached and e.target not in reached]
    assert reached == {node.id for node in graph.nodes}
    assert strategy._repr_markdown_().startswith("```mermaid") and "answer" in strategy.mermaid()


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"strategy": "reflect", "roles": {"critik": "x"}}, "Choose from: analyst, critic"),
        ({"roles": {"critic": "x"}}, "act has no roles"),
        ({"strategy": "reflect", "roles": {"critic": ""}}, "a model for each role"),
        ({"strategy": lambda run: None}, "async def"),
        ({"strategy": "nowhere:mine"}, "Cannot import nowhere for --strategy"),
    ],
)
def test_bad_choices_are_refused_before_any_call(model, ask, options, said):
    with pytest.raises(codeact.InputError, match=said):
        ask(**options)
    assert not model.requests


@pytest.mark.parametrize("options", [{"attempt": 3}, {"attempts": 0}, {"attempts": 2.5}])
def test_bad_options_are_refused(options):
    with pytest.raises(codeact.InputError, match="attempts"):
        codeact.Strategy("vote", **options)
