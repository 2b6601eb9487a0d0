import json

import pandas as pd
import pydantic
import pytest

from codeact.core import paths
from codeact.core.events import Finished
from codeact.core.settings.read_options import ReadOptions
from codeact.core.values import Value, to_text
from codeact.tables import read_tables
from codeact.workflows.compare import summary
from codeact.workflows.compare.questions import EvalQuestion, read_questions
from codeact.workflows.compare.scoring import Scorer

DRINKS = ["Latte", "Iced Latte", "Mocha", "Tea", "Americano", "Americano with Milk"]
FRAME = pd.DataFrame({"drink": DRINKS, "store": ["Store 2", "Store 3"] * 3, "paid": range(6)})
SCORER = Scorer(read_tables([], {"sales": FRAME}, ReadOptions()))
ASKED = "In 2025, among the top 3 stores, which is it?"


def ended(given):
    if isinstance(given, str):
        return Finished("answered", given, basis="words")
    encoded = paths.sandbox_module("results").encode_answer(given, ())
    value = pydantic.TypeAdapter(Value).validate_python(encoded)
    return Finished("answered", to_text(value), value, basis="computed")


def asked(answer, match=None, question=ASKED, **more):
    return EvalQuestion(id="1", files=["f"], question=question, answer=answer, match=match, **more)


# The right answer and its match; what gives it; and what does not.
CASES = [
    (
        (1234.5, "number"),
        [
            *(1234.504, [1234.5], {"total": 1234.5}, pd.Series({"Latte": 1234.5}), "1,234.50"),
            pd.DataFrame({"drink": ["Latte"], "cups": [310], "paid": [1234.5]}),
            "In 2025, Store 2 took **$1,234.50**, from 310 sales.",
        ],
        [
            *(1234.52, -1234.5, [1234.5, 7], True, None, [], "It is 1,234.", "It is -1,234.50."),
            pd.Series([1234.5, 11, 12, 13], DRINKS[:4]),
            *(
                "It is 1234.5 or 1300.",
                "It is 1300, not 1234.5.",
                "Tea 1234.5, Mocha 8, Latte 9, Americano 10",
            ),
        ],
    ),
    ((0.004, "number"), [0.004, 0.00423, "It is 0.4%."], [0, 0.012, 0.005, "It is 0.01."]),
    (("0.350", "number"), [0.35, 0.3524], [0.36, 0.345]),
    ((0.4567, "number"), [0.46, "About 45.7%."], [0.45]),
    ((2.5e-7, "number"), [2.51e-7], [0, 3e-7]),
    (([0.001, 0.008], "list"), [[0.00104, 0.008]], [[0.008, 0.001]]),
    ((2.45, "number"), ["About 2.45% were."], [0.0245, "It is 245."]),
    ((-12, "number"), ["It fell by 12%.", "The change is −12."], [12, "It rose by 12%."]),
    ((10, "number"), [{10: 349}, "At 10:00, with 349 sales.", "Ten."], ["At 10:30."]),
    ((3, "number"), ["There are 3.", "All three."], ["Among the top 3 stores, it is 14."]),
    ((2, "number"), ["2"], ["Store 2 has 14."]),
    (
        ("Latte", "text"),
        [
            *(" LATTE ", ["Latte"], ("Latte", 782), pd.Series({"Latte": 782})),
            *("Lattes sold most (782), ahead of Mocha.", "At Store 2 it is Latte."),
        ],
        [
            *("Iced Latte", "The best is Iced Latte.", ["Latte", "Tea"], "Latte and Tea tie."),
            *("Mocha sold more than Latte.", pd.Series({"Latte": 782, "Tea": 3}), 782),
        ],
    ),
    (("Americano", "text"), ["It is the Americano."], ["It is Americano with Milk."]),
    (("O’Neil – Jr", "text"), ["o'neil - jr", "It was O'Neil - Jr."], ["O'Neil"]),
    (
        ("October 2024", "text"),
        [pd.Period("2024-10"), "It was 2024-10, with 412.", "Oct 2024", {"2024-10": 412}],
        [pd.Timestamp("2024-10-17"), "October 2023", "October", 10],
    ),
    (
        ("2024-06-03", "text"),
        [pd.Timestamp("2024-06-03 14:31"), "On 3 June 2024.", [pd.Timestamp("2024-06-03")]],
        ["On 2024-06-04.", "June 2024", "2024-06-03 or 2024-06-04"],
    ),
    (("Tuesday", "text"), ["Tuesdays are busiest.", "Tue"], ["Monday, then Tuesday."]),
    (
        (False, "boolean"),
        [False, "No", "No, weekends are lower.", "The answer is false.", {"higher": False}],
        [True, "Yes, no doubt.", 0, "Nobody knows."],
    ),
    (
        (["Tea", "Latte", "Mocha"], "list"),
        [
            *(["tea", "Latte", "Mocha"], pd.Series([9, 8, 7], ["Tea", "Latte", "Mocha"])),
            *(
                "1. Tea (9)\n2. Latte (8)\n3. Mocha (7)",
                "Tea leads, then Latte, and Mocha is third.",
            ),
            [("Tea", 9), ("Latte", 8), ("Mocha", 7)],
        ],
        [
            *(["Latte", "Tea", "Mocha"], "They are Latte, Tea and Mocha.", "Tea and Latte"),
            *("Tea, Latte, Mocha and Americano", "Tea, Latte, Mocha, Cocoa"),
        ],
    ),
    (
        ([3.5, 3.5, 40], "set"),
        [
            *([40, 3.5, 3.501], "They were $40.00, $3.50 and $3.50.", "[3.5, 40.0, 3.5]"),
            pd.DataFrame({"drink": DRINKS[:3], "paid": [3.5, 40, 3.5]}),
            "- 2025-03-01 10:15: 3.50\n- 2025-03-02 08:10: 40\n- 2025-03-03 09:45: 3.50",
        ],
        [[3.5, 40], [3.5, 40, 40], "They were 40 and 3.5.", "40, 3.5, 3.5 and 7"],
    ),
    ((["Tea"], "set"), ["Tea", "It bought only Tea.", ["Tea"]], ["Tea and Mocha"]),
    (
        ({"mean_paid": "2.50", "kind": "no", "gaps": ""}, "named"),
        [
            "@mean_paid[2.5] @kind[No] @gaps[]",
            {"mean_paid": 2.499, "kind": False, "gaps": []},
            "Mean paid: 2.5\nkind: no\ngaps: none",
        ],
        ["@mean_paid[2.5] @kind[no]", "@mean_paid[2.6] @kind[no] @gaps[]", 2.5],
    ),
    (({"names": "a, b"}, "named"), ["@names[a,b]", ["a", "b"]], ["@names[a]"]),
    (
        ({"drink": "Latte", "cups": 34}, "named"),
        [
            *(("Latte", 34), pd.Series({"Latte": 34}), [("cups", 34), ("drink", "Latte")]),
            *("Latte, 34 cups", "The drink is Latte and the cups are 34."),
        ],
        [(34, "Latte"), "@drink[no Latte] @cups[34]", "cups: 1 and drink: Latte, with 34"],
    ),
    (
        (None, "text"),
        ["The table has no costs, so I cannot tell.", "I can’t tell.", "2023 has no sales data."],
        [
            0,
            "Latte",
            "No.",
            "Latte, with no missing data.",
            "It is 31, but there is no age column.",
        ],
    ),
    # Several rows are no one answer, but a ranking has a leader.
    (
        ("Latte", "text"),
        ["Latte (782), followed by Mocha (600).", "Between Tea and Latte, Latte sold more."],
        [
            pd.DataFrame({"drink": ["Latte", "Tea"], "cups": [3, 9]}),
            *("Latte sold 3, Tea sold 9.", "Latte is not the best; Mocha is."),
        ],
    ),
    (
        (12, "number"),
        [
            "Tea 5 and Mocha 7, which make 12.",
            "12, 40% of all.",
            "36 / 3 = 12",
            "Twelve days of 30.",
        ],
        [{"Tea": 12, "Mocha": 7}, "Tea: 12, Mocha: 7", pd.DataFrame({"a": [12, 7]}), "It is -12."],
    ),
    ((-12, "number"), ["12% lower"], ["Without downloads, it is 12."]),
    ((0, "number"), ["There were no sales."], ["There is no such column.", False]),
    ((5340, "number", "How many, in thousands?"), ["5,340 thousand"], ["5.34 thousand"]),
    ((False, "boolean"), ["No it is not.", "No (3 to 4)", "It is not true."], ["No idea."]),
    (
        ("October 2024", "text"),
        [(2024, 10), {"year": 2024, "month": "October"}, pd.Timestamp("2024-10-31"), "10/2024"],
        [(2023, 10), pd.Timestamp("2024-11-01")],
    ),
    (("October", "text"), [10, "It is october."], [11]),
    (('"Let It Be"', "text"), ["Let It Be", "It is Let It Be."], ["Let It"]),
    (("12345678901234567", "text"), [12345678901234567], ["12345678901234568"]),
    (([40, 50], "list"), ["Week 1: 40; week 2: 50"], ["Week 1: 50; week 2: 40"]),
    ((["Tea", "Latte"], "set"), ["Tea and Latte, 4.00 each."], [["Tea", "Latte", "Tea"]]),
    (([], "set"), [[], "There are none."], ["Tea, but no Latte"]),
]


@pytest.mark.parametrize(
    ("right", "given", "verdict"),
    [
        (right, one, not at)
        for right, *both in CASES
        for at, some in enumerate(both)
        for one in some
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_value_and_a_sentence_are_scored_alike(right, given, verdict):
    assert SCORER.is_right(asked(*right), ended(given)) is verdict


def test_only_a_trusted_answer_is_right():
    for status in ("ungrounded", "limit", "unanswerable"):
        assert not SCORER.is_right(asked(7), Finished(status, "7", 7, basis="copied"))
    assert SCORER.is_right(asked(None), Finished("unanswerable", "No costs."))
    assert SCORER.is_right(asked(["Tea", "Mocha"], accept=["Tea"]), ended("Tea"))


@pytest.mark.parametrize("name", ["coffee", "dabench", "databench", "wtq", "workbooks"])
def test_each_public_answer_is_right_as_a_value_and_in_words(shared, name):
    for question in read_questions(shared / name / "questions.jsonl"):
        if (right := question.answer) is None:
            continue
        if isinstance(right, dict):
            words = " ".join(f"@{key}[{value}]" for key, value in right.items())
        else:
            words = (
                f"The answer is {', '.join(map(str, right)) if isinstance(right, list) else right}."
            )
        assert SCORER.is_right(question, ended(right)), json.dumps(right)
        assert SCORER.is_right(question, ended(words)), words
        assert not SCORER.is_right(question, ended("The answer is 98765.4."))


def test_the_statistics_have_their_textbook_values():
    assert summary.interval([1] * 8 + [0] * 2) == pytest.approx((0.4902, 0.9433), abs=1e-4)
    assert summary.interval([0] * 10) == pytest.approx((0, 0.2775), abs=1e-4)
    differences = [1] * 9 + [-1] + [0] * 10
    assert summary.sign_test(differences) == pytest.approx(22 / 1024)
    # (b - c) / N, give or take z * sqrt(b + c - (b - c)^2 / N) / N, with 9.5, 1.5 and 22.
    assert summary.paired_interval(differences) == pytest.approx((0.1102, 0.6170), abs=1e-4)
    assert summary.sign_test([0, 0]) == 1
