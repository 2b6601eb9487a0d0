"""Questions to the user within a turn: the model's, and the loader's."""

import json
from dataclasses import replace

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scripted import block

import codeact
from codeact.agent.run.clarifying import MAX_CHOICES, Clarification, query_in
from codeact.core.threads import blocking

BEST = "Best by which measure?\n- Revenue\n- Number of cups\n- Sales above 3.6"
TOP = block("final_answer(df.groupby('drink').paid.sum().idxmax())")
MONTH = block("final_answer(df.since.dt.month.max())")


class Person:
    """Gives the choices with these positions, or these words, in turn."""

    def __init__(self, *replies):
        self.replies, self.asked = [*replies], []

    def __call__(self, question, choices):
        self.asked.append((question, choices))
        reply = self.replies.pop(0)
        return choices[reply] if isinstance(reply, int) else reply


@pytest.fixture
def costs(tmp_path):
    """Its months are 1, 3 and 4 if they come first, and otherwise 2."""
    path = tmp_path / "costs.csv"
    path.write_text("drink,since,cost\nLatte,01/02/2025,1\nMocha,03/02/2025,2\nTea,04/02/2025,5\n")
    return path


@pytest.mark.parametrize(
    ("reply", "query"),
    [
        ("**Which?**\n\n1. Net\n2) Gross\n\nTell me.", Clarification("Which?", ("Net", "Gross"))),
        ("By revenue, or by cups?", Clarification("By revenue, or by cups?")),
        ("Which?\n- a\n- b\n- c\n- d\n- e", Clarification("Which?", ("a", "b", "c", "d"))),
        ("You could ask:\n- Which drink?\n- Which day?", None),
        ("Why? Because it is the sum.", None),
    ],
)
def test_what_counts_as_a_question(reply, query):
    assert query_in(reply) == query


@given(st.lists(st.sampled_from(["Which?", "- a", "- b", "2. c", "-", "", "**", "x" * 400])))
def test_any_question_is_short(lines):
    if query := query_in("\n".join(lines)):
        assert len(query.question) <= 300 and len(query.choices) in (0, *range(2, MAX_CHOICES + 1))


def test_the_reply_resumes_the_turn_and_is_saved(start, model, sales, any_sandbox):
    person = Person(2)
    code = "final_answer(df[df.paid > 3.6].paid.max(), note='Of the sales above 3.6.')"
    model.says(BEST, "Gross or net?\n- Gross\n- Net", block(code))
    with start(sales, clarify=person, save="run.jsonl") as analyst:
        answer = analyst.ask("The best sale?")
        page = analyst.export("run.md").read_text()
    assert (answer.value, answer.warnings, len(person.asked)) == (4, [], 1)
    assert person.asked[0][1] == ("Revenue", "Number of cups", "Sales above 3.6")
    assert "2 to 4 choices" in model.requests[0]["messages"][0]["content"]
    assert "Sales above 3.6" in model.heard(1) and "Reply: Sales above 3.6" in page
    again = codeact.replay("run.jsonl", sandbox=any_sandbox)
    assert (again.text, again.verified) == (answer.text, True)
    with start(resume="run.jsonl", clarify=person) as analyst:
        analyst.ask("Again?")
    assert "The best sale?\\nSales above 3.6" in json.dumps(model.requests[-1])


@pytest.mark.parametrize("options", [{}, {"private": True}, {"strategy": "vote"}])
def test_with_nobody_there_the_answer_states_its_reading(ask, model, any_sandbox, options):
    model.says(lambda request: TOP if "Nobody can reply" in json.dumps(request) else BEST)
    answer = ask("Which is best?", **options)
    assert answer.text == 'Latte\nReading taken, for "Best by which measure?": Revenue'
    assert (answer.status, answer.value, answer.warnings) == ("answered", "Latte", [])
    assert "2 to 4 choices" not in json.dumps(model.requests)
    assert codeact.replay("last", sandbox=any_sandbox).text == answer.text


@pytest.mark.parametrize("plan_format", ["json", "xml", "text"])
def test_a_plan_of_tools_may_ask_too(ask, model, plan_format):
    model.says(BEST)
    ask(plan_format=plan_format, clarify=(person := Person(0)), max_steps=2)
    assert len(person.asked) == 1


@pytest.mark.parametrize("reply", ["Latte, with 7.25. Shall I chart it?", "Who?\n- 7.25\n- 4.0"])
def test_an_answer_with_a_question_mark_is_an_answer(ask, model, reply):
    model.says(block("df.groupby('drink').paid.sum()"), reply)
    assert ask(clarify=Person()).text == reply


def test_the_loader_asks_once_an_answer_rests_on_its_guess(start, model, costs, any_sandbox):
    person, extra = Person(1), {"extra": pd.DataFrame({"n": [7]})}
    with start(costs, tables=extra, clarify=person, save="run.jsonl") as analyst:
        model.says(block("total = df.cost.sum()\nfinal_answer(total)"))
        assert (analyst.ask("The total?").warnings, person.asked) == ([], [])
        model.says(MONTH)
        answer = analyst.ask("Which month is greatest?")
        assert (answer.value, answer.warnings, answer.abandoned) == (2, [], [1])
        assert "order of day and month" in person.asked[0][0]
        model.says(block("final_answer(total + tables['extra'].n[0] + df.since.dt.month.min())"))
        assert (analyst.ask("And?").value, len(person.asked)) == (17, 1)
        script = analyst.export("run.py").read_text()
    assert "date_order='dmy'" in script
    with start(resume="run.jsonl", tables=extra) as analyst:
        model.says(MONTH)
        assert analyst.ask("Which month is greatest?").value == 2


@pytest.mark.parametrize(("reply", "value", "calls"), [(0, 4, 1), (1, 2, 2), (None, 4, 1)])
def test_a_replay_keeps_the_choice(ask, model, costs, any_sandbox, reply, value, calls):
    model.says(MONTH)
    answer = ask("Which month is greatest?", costs, clarify=Person(reply))
    assert (answer.value, answer.usage.calls) == (value, calls)
    assert bool(answer.warnings) == (reply is None)
    again = codeact.replay("last", sandbox=any_sandbox)
    assert (again.value, again.verified, again.warnings) == (value, True, answer.warnings)
    (april := costs.with_name("april.csv")).write_text(costs.read_text().replace("04/", "05/"))
    assert codeact.replay("last", april, sandbox=any_sandbox).value == (2 if reply else 5)


def test_a_correction_is_all_or_nothing(start, model, costs, any_sandbox):
    with start(costs, save="run.jsonl") as analyst:
        conversation = analyst._conversation
        reading = conversation.state.settings.reading
        model.says(MONTH)
        assert analyst.ask("Which month is greatest?").value == 4
        with pytest.raises(codeact.InputError, match="cell 1 of question 1"):
            blocking(conversation.reread(replace(reading, types={"since": "text"})))
        assert analyst.ask("Which month is greatest?").value == 4
        blocking(conversation.reread(reading.corrected("costs.csv", {"date_order": "dmy"})))
        answer = analyst.ask("Which month is greatest?")
        assert answer.value == 2 and "earlier answers may no longer hold" in answer.warnings[0]
    again = codeact.replay("run.jsonl", sandbox=any_sandbox)
    assert [(one.value, one.status) for one in again.answers] == [(2, "answered")] * 3
