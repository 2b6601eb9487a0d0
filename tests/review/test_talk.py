"""Replies in words with no cell, and doubts that an answer explains."""

import pytest
from scripted import block

import codeact
from codeact.review.grounding.talk import is_talk


@pytest.mark.parametrize(
    "question",
    [
        "Why did you rank them that way?",
        "What is in this file, and what could I ask?",
        "what’s in the data",
        "Thanks! How was that calculated?",
        "Why did you rank by revenue, not by orders?",
        "Did you include refunds?",
        "Which columns did you use?",
        "Can you explain your code?",
        "What does cash_type mean?",
        "What kinds of questions can I ask?",
    ],
)
def test_a_question_about_the_work_or_the_file(question):
    assert is_talk(question)


@pytest.mark.parametrize(
    "question",
    [
        "Why did sales fall?",
        "Can you tell me the total?",
        "Did you find any outliers?",
        "Thanks. Which drink sold most?",
        "What is in this file, and which drink sold most?",
        "What is in the March orders?",
        "Explain the drop in March",
        "Which columns have gaps?",
        "?",
    ],
)
def test_a_question_about_the_data(question):
    assert not is_talk(question)


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        (
            "It has coffee sales, of drinks such as Latte. Try: which 3 drinks sold most?",
            "answered",
        ),
        ("Each row is a sale, in 6 columns. You could ask about revenue by month.", "answered"),
        ("It has coffee sales, worth 91,234 in all.", "ungrounded"),
        ("It has coffee sales, and Latte sells best.", "ungrounded"),
    ],
)
def test_words_may_hold_no_new_result(judge, reply, status):
    assert judge(reply, question="What is in this file, and what could I ask?").status == status


@pytest.mark.parametrize("private", [False, True])
def test_the_work_is_explained_with_one_call(model, sales, any_sandbox, private):
    model.says(block("final_answer(df.groupby('drink').paid.sum())"), "I summed paid by drink.")
    options = {"base_url": model.url, "sandbox": any_sandbox, "private": private}
    with codeact.Analyst(sales, save="run.jsonl", **options) as analyst:
        analyst.ask("Rank the drinks")
        answer = analyst.ask("Why did you rank them that way?")
        assert (answer.status, answer.warnings, answer.usage.calls) == ("answered", [], 1)
        assert analyst.ask("Is Tea growing?").status != "answered"
    again = codeact.replay("run.jsonl", sandbox=any_sandbox).answers[1]
    assert (again.status, again.warnings) == ("answered", [])


@pytest.mark.parametrize(
    ("notes", "is_warned"),
    [
        (["", "Sales with no card are cash sales."], False),
        (["", "Verkäufe ohne card zählen nicht."], False),
        (["Rows with a missing card are left out."], False),
        (["", "The answer is right."], True),
        (["Grouped by card.", ""], True),
    ],
)
def test_an_explained_doubt_is_no_warning(ask, model, any_sandbox, notes, is_warned):
    model.says(*(block(f"final_answer(len(df.groupby('card')), note={n!r})") for n in notes))
    answer = ask()
    assert (answer.usage.calls, bool(answer.warnings)) == (len(notes), is_warned)
    assert codeact.replay("last", sandbox=any_sandbox).warnings == answer.warnings


def test_no_note_explains_a_misspelt_filter(ask, model):
    model.says(block("final_answer(sum(df.drink == 'latte'), note='There is no latte.')"))
    assert "matches nothing" in ask("How many lattes?").warnings[0]


def test_and_stands_for_an_ampersand(ask, model, tmp_path):
    (tmp_path / "t.csv").write_text("kind,paid\nBars & Restaurants,5\nRent,9\nFuel,2\n")
    model.says(block("final_answer(df[df.kind == 'Bars & Restaurants'].paid.sum())"))
    answer = ask("How much went on bars and restaurants?", tmp_path / "t.csv")
    assert (answer.warnings, answer.usage.calls) == ([], 1)


def test_a_group_may_be_spelled_out(ask, model, tmp_path):
    path = tmp_path / "sales.csv"
    path.write_text("country,paid\nNorway,1\nSweden,2\nDenmark,4\nSpain,8\nItaly,16\n")
    nordic = "df.country.isin(['Norway', 'Sweden', 'Denmark'])"
    model.says(block(f"final_answer(df[{nordic}].paid.sum())"))
    answer = ask("How much did we sell in Scandinavia?", path)
    assert (answer.value, answer.warnings, answer.usage.calls) == (7, [], 1)
