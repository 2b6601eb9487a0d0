"""The likest example, run as it stands, shows how a question's words were read."""

import ast
import re
from datetime import date

import matplotlib
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lessons import PLANTS, guide_for, lesson_for, likest, result_of

from codeact.agent.guidance import LessonGuide
from codeact.agent.guidance.cues import intent_of
from codeact.agent.guidance.examples import examples_for, templates
from codeact.agent.guidance.slots import Slots

READ = {
    # values
    "How many ferns are there?": 3,
    "how many jobs in the north yard": 3,
    "Total fee for red roses?": 15,
    "How many jobs are not Oak?": 4,
    "Total fee excluding oak and fern": 15,
    "What is the total fee for Bo and Cy?": 30,
    "How many ferns did Bo do in the South Yard?": 1,
    "Total fee for neither oak nor fern": 15,
    "Total fee for everything but oak": 45,
    # yes and no, and gaps
    "How many oaks were potted?": 1,
    "Total fee of the jobs that weren't potted": 110,
    "How many unpotted ferns?": 2,
    "How many jobs have no height?": 1,
    # figures
    "How many jobs had a fee over 12?": 3,
    "How many jobs had a fee of at least 12?": 4,
    "How many jobs had a fee of 12 or less?": 3,
    "How many jobs had a fee between 10 and 15?": 3,
    "How many jobs cost more than €100?": 1,
    "How many are taller than 1.5?": 2,
    "How many jobs do not have a fee above 10?": 2,
    "How many jobs have a fee above the average?": 2,
    "How many jobs had a fee not between 10 and 15?": 3,
    # the calendar
    "Total fee excluding March": 218,
    "Total fee not in 2024": 120,
    "Total fee excluding 2021": 255,
    "How many jobs between November and January?": 3,
    "Total fee by January 2024": 218,
    "Total fee in November 2023 and January 2024": 218,
    "Total fee on 6 January 2024 or 5 March 2024": 30,
    "How many jobs in the evening?": 1,
    "Total fee in 2024": 135,
    "Total fee in January 2024": 98,
    "total fee on 5 March 2024": 22,
    "Total fee on March 5th, 2024?": 22,
    "How many jobs on 2024-01-08?": 1,
    "How many jobs before 2024?": 1,
    "How many jobs after January 2024?": 3,
    "How many jobs since 8 January 2024?": 4,
    "How many jobs between January and March 2024?": 5,
    "How many jobs in Q1 2024?": 5,
    "How many jobs on Mondays?": 3,
    "How many jobs at weekends?": 1,
    "How many jobs before 11am?": 2,
    # what is to be done
    "What is the average fee for ferns?": 10,
    "median fee": 13.5,
    "What is the lowest fee?": 8,
    "What is the range of the fee?": 112,
    "How many different species are there?": 3,
    "How many gardeners appear more than once?": 2,
    "Which species is the most common?": "Fern",
    "Which gardener has the lowest average height?": "Bo",
    "Which species is the most expensive?": "Oak",
    "Which yard has the highest total fee?": "North Yard",
    "Which gardener has the second highest total fee?": "Bo",
    "Top 2 species by total fee": ["Oak", "Fern"],
    "List the 3 lowest fees.": [8, 10, 12],
    "Which month of 2024 had the most jobs?": "March",
    "Which month had the highest total fee?": pd.Period("2023-11"),
    "Which day of the week has the most jobs?": "Monday",
    "When was the last oak job?": date(2024, 1, 8),
    "Total fee by yard": {"North Yard": 138, "South Yard": 117},
    "What is the average daily fee?": 51,
    "What percentage of ferns were potted?": 100 / 3,
    "What percentage of the total fee came from oaks?": 100 * 210 / 255,
    "By what percentage did the fee grow from 2023 to 2024?": 12.5,
    "What percentage of jobs were oak or fern?": 500 / 6,
    "What percentage of potted jobs were in the North Yard?": 200 / 3,
    "How many fewer oaks than ferns?": 1,
    "Did the fee fall from January 2024 to March 2024?": True,
    "Did the fee increase from January 2024 to March 2024?": False,
    "Is there any fee above 100?": True,
    "Are all fees above 10?": False,
    "Is the average fee higher than 40?": True,
    "Are there more ferns than oaks?": True,
    "Is Oak the most common species?": False,
}


@pytest.mark.parametrize(("question", "expected"), READ.items())
def test_a_question_is_read(question, expected):
    lesson = lesson_for(question)
    found = result_of(likest(lesson))
    assert found == (pytest.approx(expected) if isinstance(expected, float) else expected)
    assert not lesson.guesses(likest(lesson))


@pytest.mark.parametrize(
    "question",
    [
        "How many gardeners never planted oak?",
        "How many gardeners did both oak and fern?",
        "Are there no potted oaks?",
        "How many duplicate jobs?",
        "Total fee in winter",
        "What is the refunded fee in total?",
        "min and max fee",
        "What is the weighted average fee?",
        "Which month had the biggest increase in fee?",
        "Total fee for oak in the North Yard or fern in the South Yard",
        "Total fee of the top 10% of jobs",
        "How many jobs had a fee over 1.5m?",
    ],
)
def test_what_no_example_accounts_for_is_never_passed_over_in_silence(question):
    lesson = lesson_for(question)
    assert not lesson.is_plain and lesson.guesses(likest(lesson))


def test_a_percentage_is_a_fraction_in_a_column_of_fractions():
    cuts = pd.DataFrame({"discount": [0.05, 0.2, 0.3]})
    code = likest(lesson_for("How many have a discount above 10%?", cuts=cuts))
    assert result_of(code, cuts=cuts) == 2


def test_which_of_two_dates_is_meant_is_a_guess_unless_it_is_named():
    days = {"hire_date": ["2020-01-01"], "birth_date": ["1975-01-01"]}
    staff = pd.DataFrame(days).astype("datetime64[us]")
    assert (
        result_of(likest(lesson_for("How many were born in 1975?", staff=staff)), staff=staff) == 1
    )
    lesson = lesson_for("How many in 1975?", staff=staff)
    assert '"1975" is taken as df["hire_date"]' in " ".join(lesson.guesses(likest(lesson)))


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("How many orders are from Oslo?", 2),
        ("How many customers are in Oslo?", 3),
        ("What is the average age of customers?", 30),
        ("Total amount by city", {"Oslo": 3, "Rome": 4}),
    ],
)
def test_the_rows_are_those_of_the_table_that_is_asked_about(question, expected):
    orders = {"order_id": [1, 2, 3], "customer_id": [1, 1, 4], "amount": [1, 2, 4]}
    people = {"customer_id": [1, 2, 3, 4], "city": [*["Oslo"] * 3, "Rome"], "age": [20, 30, 30, 40]}
    frames = {"orders": pd.DataFrame(orders), "customers": pd.DataFrame(people)}
    assert result_of(likest(lesson_for(question, **frames)), **frames) == expected


def test_every_template_runs():
    matplotlib.use("Agg")
    questions = (
        "Which species has the fee closest to 0.75, and what height?",
        "Which species did Ada or Bo do more than twice?",
        "What is the fee of the Red Rose?",
        "Which species has the highest fee and height m?",
    )
    ran = set()
    for links in (lesson_for(question).links for question in questions):
        slots = Slots(links, intent_of(links), {"jobs": "df"})
        for template in templates():
            if example := template.filled(slots, 0):
                try:
                    result_of(example.code)
                except (
                    ValueError,
                    IndexError,
                    AttributeError,
                ):  # these filters leave no row, or several
                    continue
                ran.add(template.kind)
    matplotlib.pyplot.close("all")
    assert ran == {template.kind for template in templates()}


def test_a_question_that_spans_two_tables_gets_a_join():
    frames = {"jobs": PLANTS, "kinds": pd.DataFrame({"species": ["Oak", "Fern", "Red Rose"]})}
    frames["kinds"]["family"] = ["tree", "herb", "herb"]
    code = likest(lesson_for("Total fee by family", **frames))
    assert result_of(code, **frames) == {"herb": 45, "tree": 210}
    assert "merge" not in likest(lesson_for("How many different families are there?", **frames))


def test_revenue_is_a_price_times_a_quantity_where_the_table_has_no_total():
    lines = pd.DataFrame({"item": ["a", "b"], "UnitPrice": [2.0, 5.0], "Qty": [3, 2]})
    assert result_of(likest(lesson_for("Total revenue?", lines=lines)), lines=lines) == 16


def test_a_follow_up_keeps_the_question_and_changes_a_filter():
    guide = guide_for()
    guide.lesson("What is the total fee for ferns in 2024?", [], True)
    assert result_of(likest(guide.lesson("And for oaks?", [], False))) == 90
    assert result_of(likest(guide.lesson("Now only the North Yard, in 2023.", [], False))) == 120


def test_a_time_outside_the_data_gets_an_example_that_declines():
    said = result_of(likest(lesson_for("Total fee in 2021?")))
    assert said == "The data runs from 2023-11-06 to 2024-03-05, so it has nothing for 2021."
    guides = [LessonGuide(lesson_for(f"Total fee in {year}?")) for year in (2021, 2024)]
    openings = [guide.opening(guide.examples()) for guide in guides]
    assert openings == ["<execute_python>\ncannot_answer", "<execute_python>\n"]


@pytest.mark.parametrize("question", ["Total fee for ferns in 2021?", "Which plant is tallest?"])
def test_private_lessons_hold_no_value(question):
    lesson = lesson_for(question, private=True)
    further = [message for turns, _ in lesson.further(False, []) for message in turns]
    said = [message.content for message in (*lesson.shown(), *further)]
    said += [pick.question for pick in filter(None, [lesson.pick()])]
    assert not re.search("Fern|Oak|North|Ada|2023|2024", " ".join(said))


TEXTS = st.lists(
    st.sampled_from("ab Z1\"'\\{}\n<é€)#\0") | st.just(" == "), min_size=1, max_size=8
).map("".join)
WORDS = re.findall(r"\S+", " ".join(READ))


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(TEXTS, min_size=3, max_size=3, unique_by=str.strip).filter(
        lambda n: all(map(str.strip, n))
    ),
    st.lists(TEXTS, min_size=2, max_size=2),
    st.lists(st.sampled_from(WORDS), max_size=10),
    st.randoms(),
)
def test_names_and_values_stay_text_in_any_example(names, values, words, random):
    columns = [values, [1.5, None], pd.to_datetime(["2024-01-01", "2024-03-05"])]
    words = [*words, *names, *values]
    random.shuffle(words)
    links = lesson_for(
        " ".join(words), odd=pd.DataFrame(dict(zip(names, columns, strict=True)))
    ).links
    intent = intent_of(links)
    for example in examples_for(intent.cues, Slots(links, intent, {"odd": "df"}), 100):
        used = {node.id for node in ast.walk(ast.parse(example.code)) if isinstance(node, ast.Name)}
        assert used <= {"df", "rows", "shown", "a", "b", "n", "len", "str", "final_answer"}
