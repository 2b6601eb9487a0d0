"""What code makes of a question and of a query, with DuckDB and no model."""

import duckdb
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from codeact.agent.formats.actions import Code, Query
from codeact.agent.formats.query import QueryFormat, call_of, query_run_by
from codeact.agent.guidance.coach import Coach
from codeact.agent.guidance.kinds import kind_of
from codeact.agent.guidance.mentions import ValueIndex
from codeact.core.events import Usage
from codeact.core.settings.read_options import ReadOptions
from codeact.models.reply import Reply, Turning
from codeact.tables import read_tables

JOBS = pd.DataFrame(
    [
        ("2023-11-06 09:30", "Oak", "São Bento", "A-", 120.0, 1, 2023),
        ("2024-01-06 14:00", "Fern", "São Bento", "B+", 8.0, 0, 2024),
        ("2024-01-31 10:15", "Oak", "Elm Park", "A-", 90.0, 0, 2024),
        ("2024-03-04 18:45", "Red Rose", "Elm Park", "B+", 15.0, 1, 2024),
        ("2024-03-05 11:00", "Fern", "São Bento", "B+", 10.0, 1, 2024),
        ("2024-03-05 16:20", "Fern", "Elm Park", "A-", 12.0, 1, 2024),
    ],
    columns=["Date", "species", "Yard name", "grade", "Fee (EUR)", "Placing", "season"],
).astype({"Date": "datetime64[us]"})
JOBS["trip"] = ["9 km", "10 km (est.)", "driver's own", "1,200 km", "8.5 km", "40 km"]
JOBS["load"] = ["9 kg", "300 g", "2 kg", "40 g", "1 kg", "5 kg"]
TABLES = read_tables([], {"jobs": JOBS}, ReadOptions())
FEE = '"Fee (EUR)"'
SPECIES = "SELECT species FROM df"
BY_SPECIES = f"{SPECIES} GROUP BY species"


def coach(question, shows_values=True):
    return Coach(question, TABLES, ValueIndex(TABLES, shows_values), [])


def cell(question, written):
    return coach(question).repair(Query("", query=written))[0].code


def rows(question, written):
    with duckdb.connect() as connection:
        connection.register("df", JOBS)
        connection.register("numbered", JOBS.assign(rowid=JOBS.index))
        return connection.sql(query_run_by(cell(question, written))).fetchall()


def truth(condition, rest=""):
    return f"SELECT CASE WHEN {condition} THEN TRUE ELSE FALSE END FROM df {rest}".strip()


@pytest.mark.parametrize(
    ("kind", "questions"),
    [
        ("yes or no", ["Is any fee over 9?", "In 2024, did we plant oak?", "Gibt es Eichen?"]),
        ("number", ["How many oaks?", "For ferns, how much was paid?", "¿Cuántos robles hay?"]),
        ("name", ["Which yard is busiest?", "who came last", "In which year was that?"]),
        ("list", ["List the species", "What are the 3 top fees?", "Top 2 yards by fee"]),
        ("chart", ["Plot the fees", "Can you draw fees by yard?", "A pie chart of species"]),
        ("file", ["Save the oaks as a CSV file", "Sort it and export it to Excel"]),
        ("program", ["Run a regression of fee on season"]),
        (None, ["Was ist der Umsatz?", "Can I see fees by yard?", "Do a breakdown by yard"]),
        ("choice", ["Is oak or fern dearer?", "Which came first, oak or fern?"]),
        ("choice", ["Were more jobs done in 2023 or 2024?", "Is oak more or less than fern?"]),
        ("name", ["Which jobs for oak or fern cost 9 or more?", "Who got more oak or fern?"]),
        (None, ["Did oak or fern come last year?", "Is oak or fern the dearest?"]),
        ("name", ["Which yard took the most oak or fern?", "Who paid 9 or more?"]),
        ("yes or no", ["Is there an oak or a fern?", "Did any yard take more oak or fern?"]),
        (None, ["How many in 2023 vs 2024?", "How many per yard?", "What are the total fees?"]),
        (None, ["What revenue did we make?", "When it is oak, what is the fee?", "費用はいくら"]),
        (None, ["Plot size average?", "What is the download count per file?"]),
    ],
)
def test_the_kind_of_answer_is_told_only_where_it_is_plain(kind, questions):
    assert [*map(kind_of, questions)] == [kind] * len(questions)


@pytest.mark.parametrize(
    ("question", "said"),
    [
        ("Fees for oaks in sao bento", "(\"Yard name\" has 'São Bento'; \"species\" has 'Oak')"),
        ("fees of a red rose", "(\"species\" has 'Red Rose')"),
        ("fees at bento", "(\"Yard name\" has 'São Bento')"),
        ("fees in a year", ""),
    ],
)
def test_values_are_found_however_they_are_typed(question, said):
    assert coach(question).hint == said and not coach(question, shows_values=False).hint


@pytest.mark.parametrize(
    ("question", "written", "result"),
    [
        ("?", "SELECT MAX(Fee (EUR)) FROM jobs_table WHERE `species` = 'oak'", 120),
        ("?", 'SELECT COUNT(*) FROM df WHERE yard_name = "sao bento" AND Placing = 1', 2),
        ("?", "SELECT COUNT(*) FROM df WHERE species LIKE '%rose%'", 1),
        ("?", "SELECT COUNT(*) FROM df WHERE Date BETWEEN '2024-01-01' AND '2024-01-31'", 2),
        ("?", "SELECT COUNT(*) FROM df WHERE Date = DATE '2024-03-05'", 2),
        ("?", "SELECT monthname(month(Date)) FROM df WHERE year(season) = 2023", "November"),
        ("?", f"SELECT species FROM df WHERE {FEE} = MIN({FEE}) AND grade = 'A-'", "Fern"),
        ("?", "SELECT species FROM df ORDER BY COUNT(*) DESC LIMIT 1", "Fern"),
        ("?", f"SELECT MIN({FEE}) FROM df ORDER BY {FEE}", 8),
        ("?", "SELECT COUNT(DISTINCT species) FROM df WHERE species = 'Fern'", 3),
        ("Which?", "SELECT COUNT(*) FROM df GROUP BY species ORDER BY 1 DESC LIMIT 1", "Fern"),
        ("Which yard has the highest fee?", f"SELECT grade FROM df ORDER BY {FEE} DESC", "A-"),
        ("What share of jobs in Elm Park was placed?", "SELECT 3 * AVG(Placing) FROM df", 2),
        ("What share of oaks was placed?", "SELECT AVG(Placing) FROM df", 0.5),
        ("?", "SELECT MAX(Fee(EUR)) FROM df; -- the top fee", 120),
        ("?", "SELECT COUNT(*) FROM df WHERE Date >= '2024-01-01' AND Date < '2024-01-31'", 2),
        ("?", "SELECT COUNT(CASE WHEN species = 'Oak' THEN 1 ELSE 0 END) FROM df", 2),
        ("?", "SELECT COUNT(DISTINCT species = 'Fern') FROM df", 3),
        ("What is the most common species?", f"{BY_SPECIES} ORDER BY COUNT(*) DESC", "Fern"),
        ("Is oak or fern dearer?", f"{BY_SPECIES} ORDER BY AVG({FEE}) DESC", "Oak"),
        ("Which came after the red rose?", f"{SPECIES} WHERE species > 'Red Rose'", "Fern"),
        ("What came before the red rose?", f"{SPECIES} WHERE species = 'Red Rose' OFFSET 1", "Oak"),
        ("?", f"{BY_SPECIES} ORDER BY MAX(trip) DESC LIMIT 1", "Red Rose"),
        ("?", f"{SPECIES} WHERE trip = MIN(trip)", "Fern"),
        ("Which is farthest?", f"{SPECIES} ORDER BY trip DESC LIMIT 1", "Red Rose"),
        ("?", "SELECT MAX(trip) FROM df", "1,200 km"),
        ("?", "SELECT COUNT(*) FROM df WHERE trip > '9'", 3),
        ("?", "SELECT COUNT(*) FROM df WHERE trip <> 'driver's own' AND trip < 10", 2),
        ("Is any fee over 100?", truth(f"{FEE} > 100"), True),
        ("Is there a fee over 900?", truth(f"{FEE} > 900", f"WHERE {FEE} > 900"), False),
        ("Are all fees over 9?", truth(f"{FEE} > 9"), False),
        ("Was oak planted at all?", truth("species = 'Oak'"), True),
        ("Does any species come 3 times?", truth("COUNT(*) = 3", "GROUP BY species"), True),
    ],
)
def test_a_slip_with_one_meaning_is_mended(question, written, result):
    ((first, *_),) = rows(question, written)
    assert first == result


@pytest.mark.parametrize(
    ("question", "written"),
    [
        ("?", "SELECT monthname(Date) || ' ' || year(Date) FROM df"),
        ("?", "SELECT COUNT(*) FROM df WHERE grade = 'A+'"),
        ("?", 'SELECT "Fee (USD)" FROM df'),
        ("?", "SELECT 1 FROM df WHERE Date BETWEEN '2024-03-05 12:00' AND '2024-03-06'"),
        ("?", "SELECT COUNT(*) FROM df WHERE Date >= Date '2024-01-01'"),
        ("?", "SELECT COUNT(*) FROM information_schema.columns"),
        ("How many gardeners?", "SELECT COUNT(*) FROM gardeners"),
        ("?", f"SELECT species FROM df WHERE grade = 'A-' AND {FEE} > AVG({FEE})"),
        ("Which start with a lower-case o?", "SELECT species FROM df WHERE species LIKE 'o%'"),
        ("Did every yard ever get an oak?", truth("species = 'Oak'")),
        ("The share of oaks placed, among all jobs?", "SELECT AVG(Placing2) FROM df"),
        ("Fees in 2019 or later?", f"SELECT SUM({FEE}) FROM df WHERE year(Date) >= 2019"),
        ("Fees but for 2019?", f"SELECT SUM({FEE}) FROM df WHERE year(Date) <> 2019"),
        ("Revenue?", "WITH t(revenue) AS (SELECT season FROM df) SELECT revenue FROM t"),
        ("?", "SELECT season FROM df UNION SELECT 1"),
        ("?", "DESCRIBE df"),
        ("?", f"{SPECIES} ORDER BY load"),
        ("?", "SELECT COUNT(DISTINCT CASE WHEN Placing2 = 1 THEN species END) FROM df"),
        ("Jobs before 31 January?", "SELECT COUNT(*) FROM df WHERE Date < '2024-01-31'"),
        ("Which jobs came after the red rose?", f"{SPECIES} WHERE species > 'Red Rose'"),
        ("What is the mean fee after oak?", f"SELECT AVG({FEE}) FROM df WHERE species = 'Oak'"),
        ("What came after the oak?", f"{SPECIES} WHERE species = 'Oak'"),
        ("Jobs on 2024-01-30?", "SELECT COUNT(*) FROM df WHERE Date < '2024-01-31'"),
        ("Which yard has interest?", f"{SPECIES} ORDER BY species"),
        ("?", "SELECT length(trip) AS trip FROM df ORDER BY trip"),
        ("Rank them by fee", f"{SPECIES} ORDER BY {FEE} DESC"),
    ],
)
def test_any_other_query_is_left_as_it_is(question, written):
    assert query_run_by(cell(question, written)).strip() == written


@pytest.mark.parametrize(
    ("question", "said"),
    [
        ("What came after the red rose?", "rowid = (SELECT MIN(rowid) + 1 FROM df WHERE"),
        ("Who has the same grade as oak?", "AND \"species\" <> 'Oak'"),
        ("Is oak or fern planted more?", "IN ('Fern', 'Oak'), with GROUP BY"),
        ("Which cost more, rose or oak?", "IN ('Oak', 'Red Rose')"),
        ("What is the highest fee after the red rose?", None),
        ("Which is cheaper, oak, fern or red rose?", "IN ('Fern', 'Oak', 'Red Rose')"),
        ("Who was paid after the red rose?", None),
        ("Who has the same grade and season as oak?", None),
        ("Fees for oak or fern", None),
    ],
)
def test_a_hard_kind_of_question_gets_its_filter_worked_out(question, said):
    hint = coach(question).hint
    assert said in hint if said else "WHERE" not in hint


def test_a_choice_is_begun_for_the_model_and_a_hint_names_the_dates():
    assert coach("Is oak or fern dearer?").opening.endswith("""IN ('Fern', 'Oak')""")
    assert coach("Was 2023 or 2024 busier?").opening.endswith("CASE WHEN")
    assert coach("Jobs on a Monday").hint == 'dayname("Date") names a weekday.'


def test_a_list_is_cut_to_its_length_and_like_rows_leave_out_the_named_one():
    top = rows("List the two highest fees", f"SELECT {FEE} FROM df ORDER BY 1 DESC")
    like = rows("Who has the same season as red rose?", f"{SPECIES} WHERE species = 'Red Rose'")
    assert top == [(120,), (90,)] and {*like} == {("Oak",), ("Fern",)}


def test_only_turnings_that_change_the_meaning_are_followed():
    text = '```sql\nSELECT MAX("season") AS top FROM df\n```'
    marks = [(" MAX", " MIN"), ('"season', "season"), (" top", " last"), (" FROM", "\n")]
    turnings = [Turning(text[: text.index(at)], other, 0.3) for at, other in marks]
    reply = Reply(text, "stop", Usage(), 0, 0, turnings)
    assert [turning.token for turning in coach("?").turnings(reply)] == [" MIN"]


@pytest.mark.parametrize(
    ("reply", "query"),
    [
        ("```sql\nSELECT 1;\n```\nThat counts.", "SELECT 1"),
        ("Here:\n```SQL\nSELECT 1\n``", "SELECT 1"),
        ("<think>```sql\nSELECT 2\n```</think>```sql\nSELECT 1\n```", "SELECT 1"),
        ("select 1 from df", "select 1 from df"),
        ('<execute_python>\nx = "```sql\\nSELECT 1```"\n</execute_python>', None),
    ],
)
def test_the_first_query_outside_reasoning_and_python_is_the_plan(reply, query):
    plan = QueryFormat().parse(reply, False)
    assert isinstance(plan, Code) and getattr(plan, "query", None) == query


def test_a_query_that_is_cut_off_does_not_run():
    assert not isinstance(QueryFormat().parse("```sql\nSELECT 1 FROM df WHERE", True), Code)


@given(st.text(st.sampled_from("\"'\\\n\r\t\0 a)#é\u2028")))
def test_any_query_stays_one_string(text):
    assert query_run_by(call_of(text)) in (text, f"\n{text}\n")


_PIECES = (
    "SELECT|FROM df|WHERE|GROUP BY|ORDER BY|LIMIT 1|FETCH FIRST 1 ROWS ONLY|HAVING|UNION SELECT|AND"
    "|(|)|,|*|=|>|1|'Oak'|'2024-01-01'|species|Date|rowid|COUNT(*)|COUNT(DISTINCT)|MAX(season)|ALL"
    "|year()|CASE WHEN|THEN TRUE ELSE FALSE END|OVER ()|AS x|IN|BETWEEN|LIKE|JOIN df|SUM()"
    "|trip|<|;|(SELECT MAX(trip) FROM df)|species = 'Oak'|COUNT(|DISTINCT"
)
_QUESTIONS = ("Which is any?", "Is there any in 2019?", "Plot it", "What total tip is there?")
_QUESTIONS += ("Which came after the oak?", "Is oak or fern dearer?", "List the top 2")


@given(st.sampled_from(_QUESTIONS), st.lists(st.sampled_from(_PIECES.split("|")), max_size=9))
def test_any_query_becomes_a_cell(question, pieces):
    written = " ".join(["SELECT", *pieces])
    compile(cell(question, written), "cell", "exec")
    coach(question).filter_guess(written, "")
