"""Guidance from end to end, with a scripted model and a real kernel."""

import json

import pytest
from roles import agreeable
from scripted import block

import codeact
from codeact.core.errors import InputError

LATTES = 'rows = df[df["drink"] == "Latte"]\n'
TOTAL = "What is the total paid for lattes?"
ODD = "What is the usual sort of thing paid, roughly speaking?"


def answering(expression, before=LATTES):
    return block(f"{before}final_answer({expression})")


def copy(request):
    return request["messages"][-2]["content"]


def test_an_answer_that_is_the_example_takes_one_call_and_replays(
    ask, model, cli, tmp_path, any_sandbox
):
    model.says(block('rows = df[df["Drink"] == "latte"]\nrows["paid"].sum()'))
    answer = ask(TOTAL, guide=True, save=tmp_path / "run.jsonl", verify=True)
    assert (answer.value, answer.warnings, answer.usage.calls) == (7.25, [], 1)
    roles = [message["role"] for message in model.requests[0]["messages"]]
    assert roles == ["system", "user", "assistant", "user"] and model.heard() == TOTAL
    assert copy(model.requests[0]) == answering('rows["paid"].sum()')
    replayed = cli("replay", tmp_path / "run.jsonl", "--json", "--sandbox", any_sandbox)
    assert json.loads(replayed.stdout)["value"] == 7.25


def test_an_endpoint_is_not_guided_unless_asked(ask, model):
    model.says(answering('df["paid"].sum()', ""))
    assert ask(TOTAL).warnings == [] and len(model.requests[0]["messages"]) == 2


def test_after_a_slip_the_question_is_put_afresh_on_untouched_tables(ask, model):
    model.says(answering('df["paid"].sum()', 'df["paid"] = df["paid"] * 2\n'), copy)
    answer = ask(TOTAL, guide=True)
    assert (answer.value, answer.warnings, answer.usage.calls) == (7.25, [], 2)
    assert model.heard() == f"{TOTAL}\n\nThat is: What is the total paid for lattes?"


def test_a_slip_that_stays_is_a_warning(ask, model):
    model.says(answering('df["paid"].sum()', ""))
    answer = ask(TOTAL, guide=True, max_steps=1)
    assert answer.value == 13.25
    assert answer.warnings == ['The code leaves out "lattes", which means df["drink"] == "Latte".']


def test_two_attempts_that_agree_stand(ask, model):
    model.says(answering('df["paid"].median()', ""), answering('df["paid"].quantile(0.5)', ""))
    answer = ask(ODD, guide=True)
    assert (answer.value, answer.usage.calls) == (3.625, 2)
    assert answer.warnings == [answer.warnings[0]] and "unlike the worked" in answer.warnings[0]


@pytest.mark.parametrize("strategy", ["act", "vote"])
def test_attempts_that_all_differ_give_no_answer(ask, model, strategy):
    model.says(*(answering(f'df["paid"].{how}()', "") for how in ("median", "mean", "max")))
    answer = ask(ODD, guide=True, strategy=strategy)
    assert (answer.status, answer.value) == ("limit", None)
    assert answer.text.startswith("The 3 attempts disagree") and "3.3125" in answer.text


def test_code_that_always_fails_ends_after_three_attempts(ask, model):
    model.says(answering("df.nothing"))
    answer = ask(TOTAL, guide=True)
    assert (answer.status, answer.usage.calls) == ("limit", 3) and "No attempt" in answer.text


def test_a_file_is_written_once_and_is_no_slip(ask, model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model.says(answering('"out/lattes.csv"', f'{LATTES}rows.to_csv("out/lattes.csv")\n'))
    answer = ask("Save the lattes to a file", guide=True)
    assert (answer.warnings, answer.usage.calls, len(answer.files)) == ([], 1, 1)


def test_a_model_that_looks_first_goes_on(ask, model):
    model.says(block("print(df.head())"), answering('rows["paid"].sum()'))
    assert ask(TOTAL, guide=True).value == 7.25 and "Mocha" in model.heard()


def test_the_model_is_asked_which_column_a_word_means(ask, model):
    model.says('"drink"', copy)
    answer = ask("Which beverage is the most common?", guide=True)
    assert model.heard(0).endswith("Wanted: beverage")
    assert answer.value == "Latte"
    assert answer.warnings == ['"beverage" is taken as the column "drink".']


@pytest.mark.parametrize("tried", ['df["age"].mean()', 'df["paid"].mean() * 9.5'])
def test_a_word_that_means_no_column_is_declined(ask, model, tried):
    model.says('"none"', answering(tried, ""), copy)
    answer = ask("What is the average age?", guide=True)
    assert answer.status == "unanswerable" and "No column seems to hold the age" in answer.text


@pytest.mark.parametrize("strategy", ["reflect", "plan-execute", "lats"])
def test_other_strategies_run_with_it(ask, model, strategy):
    model.says(
        lambda r: agreeable(r) if "response_format" in r else answering('rows["paid"].sum()')
    )
    answer = ask(TOTAL, guide=True, strategy=strategy)
    assert (answer.status, answer.value, answer.warnings) == ("answered", 7.25, [])


def test_examples_are_not_kept_for_a_follow_up(model, sales, any_sandbox):
    model.says(copy)
    options = {"base_url": model.url, "sandbox": any_sandbox, "progress": False, "guide": True}
    with codeact.Analyst(sales, **options) as analyst:
        analyst.ask("How many lattes were there?")
        assert analyst.ask("And tea?").value == 1
    asked = [m["content"] for m in model.requests[1]["messages"] if m["role"] == "user"]
    assert asked[0] == "How many lattes were there?" and len(asked) == 3


def test_only_code_can_be_guided(ask, cli, ready, sales, model, tmp_path):
    with pytest.raises(InputError, match="helps code alone"):
        ask(TOTAL, guide=True, plan_format="json")
    refused = cli("compare", TOTAL, sales, "--guide", "--out", tmp_path / "out")
    assert refused.returncode == 2 and "--plan-format code" in refused.stderr
    assert not model.requests


def test_compare_counts_the_wrong_answers_that_carry_no_warning(cli, ready, sales, model, tmp_path):
    model.says(answering('df["paid"].sum()', ""))
    options = ("--answer", 7.25, "--plan-format", "code", "--max-steps", 1, "--json")
    counts = []
    for flag in ("--no-guide", "--guide"):
        done = cli("compare", TOTAL, sales, *options, flag, "--out", tmp_path / "out")
        counts.append(json.loads(done.stdout)["results"][0]["wrong_unwarned"])
    assert counts == [1, 0]
