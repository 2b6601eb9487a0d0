import re

import pandas as pd
import pytest
from files import read, tables

from codeact.agent.prompting.profile import Profile
from codeact.agent.prompting.profile.naming import folded, tokens


def profile(frame, **options):
    return Profile(tables(frames={"t": frame}), **{"private": False, **options})


def test_the_profile(sales):
    described = Profile(tables(sales), private=False)
    assert described.details("What was paid?") == "" and described.text.splitlines() == [
        'df = tables["sales"]: 4 rows',
        '- "date" (datetime64): 2025-03-01 to 2025-03-23',
        '- "drink" (str): "Latte", "Mocha", "Tea"',
        '- "paid" (float): 2 to 4',
        '- "card" (str): 1 missing; "A-1", "A-2"',
        "A sample, not the whole table:",
        '2025-03-01, "Latte", 3.5, "A-1"',
        '2025-03-10, "Mocha", 4, NaN',
        '2025-03-18, "Latte", 3.75, "A-2"',
    ]


def test_units_and_changes_reach_the_model():
    table = read("Till seven\nshop,paid\nQuay,€5\nMill,€6\nTotal,€11\n")
    text = Profile([table], private=False).text
    assert '"paid" (int, in €): 5 to 6' in text and "Till seven" in text and '"Total"' in text
    assert "Till" not in Profile([table], private=True).text


def test_a_wide_table_names_every_column_and_describes_those_in_question():
    frame = pd.DataFrame({f"metric_{n}": ["long text " * 50, "other"] for n in range(497)})
    frame = frame.assign(unitPrice=[1.5, 9], q17=[1, 5], home=["Namibia", "Peru"])
    described = profile(frame, meanings="- `q17`: how satisfied the customer is")
    assert set(frame) <= set(re.findall(r"\w+", described.text))
    for question, line in (
        ("Highest unit prices?", '"unitPrice" (float): 1.5 to 9'),
        ("Who is most satisfied?", '"q17" (int): 1 to 5'),
        ("How many in namibia?", '"home" (str): "Namibia", "Peru"'),
        ("Commonest metric_42?", '"metric_42" (str)'),
    ):
        details = described.details(question)
        assert line in details.splitlines()[1] and tokens(described.text + details) < 4000
    assert "Namibia" not in profile(frame, private=True).details("Which home?")


def test_advice_for_the_user_stays_out():
    text = Profile([read("day\n03/04/2025\n")], private=False).text
    assert "4 March 2025" in text and "--date-order" not in text


def test_long_names_are_folded():
    names = [f"customer_satisfaction_survey_{n}_weighted_score" for n in range(500)]
    described = profile(pd.DataFrame([range(500)], columns=names))
    assert "customer_satisfaction_survey_{0..499}_weighted_score" in described.text
    assert names[7] in described.details("Mean score in survey 7?").splitlines()[1]


@pytest.mark.parametrize(
    ("names", "text"),
    [
        (["sales north", "sales south", "sales west", "id"], "id, sales {north, south, west}"),
        ([f"q{n:02}" for n in (*range(1, 12), 20)], "q{01..11, 20}"),
        (["a1", "a02", "a3", *(f"b{n}" for n in range(30))], "a{1, 02, 3}, b{0..29}"),
        (["meanHigh", "meanLow", "meanOpen"], "mean{High, Low, Open}"),
        (
            [f"Sales {a} {b}" for a in ("east", "west") for b in ("cost", "net", "tax")],
            "Sales {east, west} {cost, net, tax}",
        ),
        (["a, b", "c"], '"a, b", c'),
    ],
)
def test_folding(names, text):
    assert folded(names) == text


def test_many_tables_share_the_budget():
    frame = pd.DataFrame({f"column {n}": ["some words", "others"] for n in range(30)})
    described = Profile(tables(frames={f"week{n}": frame for n in range(100)}), private=False)
    assert 'tables["week99"]: 2 rows, with the columns of df' in described.text
    assert tokens(described.text) < 4000


def test_a_frame_with_unusual_types():
    frame = pd.DataFrame(
        {
            "list": [[1], [2]],
            "kind": pd.Categorical(["a", "b"]),
            "month": pd.period_range("2024-01", periods=2, freq="M"),
            "wait": pd.to_timedelta([1, 2], unit="D"),
            "none": [None, None],
        }
    )
    text = profile(frame).text
    assert '"kind" (category): "a", "b"' in text and '"none" (null): 2 missing' in text


def test_a_regular_header_is_one_short_list_and_like_doubts_are_one():
    kinds = [f"Coverage of all kindergartners with {n} vaccine" for n in "ABCDEFGHIJKL"]
    years = [f"20{n}-{n + 1}" for n in range(12, 19)]

    def dated(year):
        return [f"{year} {end}" for end in ("notes", "survey", "population", "target")]

    names = [f"{k} {n}" for k in kinds for year in years for n in (year, *dated(year))]
    rows = [
        [
            ("NReq" if row == at % 7 else "9.5") if at % 5 == 0 else "x1"[at % 3 > 0]
            for at in range(420)
        ]
        for row in range(30)
    ]
    text = Profile([read("\n".join(map(",".join, [names, *rows])))], private=False).text
    assert text.startswith("In the lists below") and len(text) < 2000
    assert "2018-19} {notes, population, survey, target}" in text
    assert text.count("NReq") == 1 and "Likewise in" in text and "_2" not in text


def test_a_question_gets_no_details_of_a_twin_that_it_does_not_name():
    frame = pd.DataFrame({f"column {n}": ["some words", "others"] for n in range(30)})
    names = [*(f"week{n}" for n in range(99)), "spare"]
    described = Profile(tables(frames=dict.fromkeys(names, frame)), private=False)
    assert described.details("What is in column 700?") == ""
    assert 'tables["spare"]' in described.details("What is in column 7 of spare?")


def test_a_run_of_years_shares_a_line_and_leaves_room_for_a_sample():
    years = {str(year): [year - 1900.5, None] for year in range(1985, 2018)}
    frame = pd.DataFrame({"mode": ["Bus", "Tram"], **years})
    _, _, line, title, first, _ = profile(frame).text.splitlines()
    assert re.findall(r'"(\d+)"', line) == [*years]
    assert line.endswith("(float): 33 missing in all; 84.5 to 116.5")
    assert "first 6 columns" in title and first.startswith('"Bus", 84.5, 85.5')
    assert "84.5" not in profile(frame, private=True).text
