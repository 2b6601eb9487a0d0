"""A history that outgrows the model's context, or the token limit."""

import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scripted import Stream, block, refusal, size

import codeact
from codeact.agent.prompting.history import History
from codeact.review.grounding import ledger

FULL = refusal(400, "Too long", code="context_length_exceeded")
LONG = "print(*(df.paid.sum() + n for n in range(400)))"


def strict(limit, *replies):
    """A server with a context of `limit` characters, whose template wants alternating roles."""
    replies = iter(replies)

    def reply(request):
        roles = [message["role"] for message in request["messages"]]
        if roles != ["system", *["user", "assistant"] * (len(roles) // 2 - 1), "user"]:
            return refusal(400, "The roles are wrong")
        return FULL if size(request) > limit else next(replies)

    return reply


@pytest.fixture
def analyst(model, sales, any_sandbox):
    with codeact.Analyst(sales, base_url=model.url, sandbox=any_sandbox, max_steps=12) as analyst:
        yield analyst


def test_old_outputs_go_first_and_the_run_goes_on(analyst, model, capsys):
    end = block("final_answer(len(df))")
    model.says(strict(9000, block(LONG), end, *[block(LONG)] * 8, end))
    analyst.ask("First?")
    assert analyst.ask("Second?").value == 4
    last = str(model.requests[-1])
    assert "First?" in last and "Second?" in last and last.count(LONG) == 9
    assert "[left out to save room]" in last and "412.25" in model.heard()
    assert model.requests[-1]["messages"][0] == model.requests[0]["messages"][0]
    assert sum(size(request) > 9000 for request in model.requests) <= 3  # the size is remembered
    assert "goes on without old outputs" in capsys.readouterr().err


def test_a_long_preface_gives_way_and_so_do_outputs_when_a_reply_has_no_room(ask, model):
    end = block("final_answer(len(df))")
    model.says(strict(2500, "Let me think. " * 300 + block("len(df)"), end))
    assert ask().value == 4
    model.says(block(LONG), block(LONG), Stream("<execute_python>", "length"), end)
    assert ask().value == 4
    assert size(model.requests[-1]) < size(model.requests[-2])


def test_a_question_that_cannot_fit_is_a_limit_and_loses_nothing(analyst, model):
    model.says(strict(3000, *[block("final_answer(len(df))")] * 2))
    analyst.ask("First?")
    answer = analyst.ask("Long? " * 1000)
    assert answer.status == "limit" and "fill the model's context" in answer.text
    assert analyst.ask("Third?").value == 4
    assert "First?" in str(model.requests[-1]) and "Long?" not in str(model.requests[-1])


def test_a_long_conversation_stays_within_the_token_limit(model, sales, any_sandbox):
    model.says(block(f"# {'a long plan ' * 40}\nfinal_answer(len(df))"))
    options = {"base_url": model.url, "sandbox": any_sandbox, "max_tokens": 4000}
    with codeact.Analyst(sales, **options) as analyst:
        assert {analyst.ask(f"Question {n}?").status for n in range(40)} == {"answered"}
    last = str(model.requests[-1])
    assert "Question 38?" in last and "The user had asked:\\nQuestion 0?" in last


def test_grounding_forgets_old_outputs_and_not_where_variables_came_from(
    analyst, model, monkeypatch
):
    monkeypatch.setattr(ledger, "RECALLED_QUESTIONS", 2)
    model.says(block("total = df.paid.sum()\nfinal_answer(total)"), "It was 13.25.")
    statuses = [analyst.ask("How much?").status for _ in range(3)]
    assert statuses == ["answered", "answered", "ungrounded"]
    model.says(block("final_answer(total)"))
    assert analyst.ask("How much?").status == "answered"


def test_a_server_that_drops_part_of_the_prompt_in_silence(analyst, model):
    end = block("final_answer(len(df))")
    model.says(end, Stream(end, prompt_tokens=2500))
    assert analyst.ask("Short?").warnings == []
    (warning,) = analyst.ask("A long question? " * 1200).warnings
    assert "counted 2,500 tokens" in warning and "OLLAMA_CONTEXT_LENGTH" in warning


def test_a_count_that_falls_as_the_prompt_grows_sets_a_limit():
    history = History("system " * 500)
    history.begin("Question", "Words", 10**6)
    for counted in (3000, 4000, 3900):
        history.add("assistant", "code")
        history.add("user", "1 2 " * 500, "1 2 " * 500)
        assert history.fit() is None
        assert bool(history.expected_tokens(counted)) == (counted == 3900)
    assert history.fit() == "old outputs"


def test_a_count_that_falls_after_trimming_is_no_alarm():
    history = History("system " * 500)
    history.begin("First", "Words", 10**6)
    history.add("assistant", "code")
    history.add("user", "1 2 " * 500, "1 2 " * 500)
    assert not history.expected_tokens(3000)
    assert history.begin("wordy " * 400, "Words", 100) == "old outputs"
    assert not history.expected_tokens(1400)


@given(st.lists(st.lists(st.integers(0, 900), max_size=5), min_size=1, max_size=5))
def test_trimming_ends_in_order_and_spares_the_question_and_the_profile(questions):
    history = History("The profile")
    for number, outputs in enumerate(questions):
        history.begin(f"Question {number}", "Words", 10**6)
        for length in outputs:
            history.add("assistant", "code")
            history.add("user", f"<output>{'1 ' * length}</output>", "1 " * length)
    steps = []
    while left_out := history.make_room():
        steps.append(left_out)
        system, *rest = history.messages()
        assert system.content == "The profile" and f"Question {number}" in str(rest)
        assert [m.role for m in rest] == [*["user", "assistant"] * (len(rest) // 2), "user"]
    order = ["old outputs", "earlier questions", "this question's first steps"]
    order += ["part of the last step", "the words of earlier questions"]
    assert [step for step, _ in itertools.groupby(steps)] == [s for s in order if s in steps]
    assert len(steps) < 25


@pytest.mark.parametrize(
    ("question", "task", "reminder"),
    [
        ("Who won?", "", "Who won?)"),
        ("Who won?", "Count the votes.", "Who won?\nCount the votes.)"),
        ("Who won? " + "Really. " * 500, "", "Who won? " + "Really. " * 123 + "…)"),
    ],
    ids=["plain", "task", "long"],
)
def test_the_reminder_repeats_the_question_and_not_what_came_with_it(question, task, reminder):
    history = History("system")
    history.begin(f"Some columns of df: ...\n\n{question}", question, 0)
    history.restart(task)
    assert history.with_question_last(history.messages()) == history.messages()
    history.add("assistant", "code")
    history.add("user", "output")
    last = history.with_question_last(history.messages())[-1]
    assert last.content == f"(You are working on this: {reminder}\n\noutput"
