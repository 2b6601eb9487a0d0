"""Guidance from end to end, with a scripted model and a real kernel."""

import json
import subprocess
import sys

import pandas as pd
import pytest
from roles import agreeable
from scripted import block

from codeact.core.errors import InputError

TOTAL = "What is the total paid for lattes?"
LATTES = "SELECT SUM(paid) FROM df WHERE drink = 'Latte'"
ALL = "SELECT SUM(paid) FROM df"


def query(text):
    return f"```sql\n{text}\n```"


def test_a_mended_query_takes_one_call_opens_to_its_rows_and_runs_again(
    ask, model, cli, tmp_path, any_sandbox
):
    model.says(query("SELECT SUM(Paid) FROM orders WHERE drink = 'latte';"))
    answer = ask(TOTAL, guide=True, save=tmp_path / "run.jsonl", verify=True)
    assert (answer.value, answer.warnings, answer.usage.calls) == (7.25, [], 1)
    assert model.heard() == f"{TOTAL}\n(\"drink\" has 'Latte')\nUse SUM."
    options = ("--json", "--sandbox", any_sandbox)
    replayed = json.loads(cli("replay", tmp_path / "run.jsonl", *options).stdout)
    assert replayed["value"] == 7.25 and replayed["citations"][0]["rows"][0]["lines"] == [2, 4]
    assert cli("export", tmp_path / "run.jsonl", tmp_path / "again.py").returncode == 0
    assert "7.25" in subprocess.check_output([sys.executable, tmp_path / "again.py"], text=True)


@pytest.mark.parametrize(
    ("question", "written", "value", "lines"),
    [
        (
            "Which drink is dearest?",
            "SELECT drink FROM df ORDER BY paid DESC LIMIT 1",
            "Mocha",
            [3],
        ),
        ("List the 2 lowest prices", "SELECT paid FROM df ORDER BY 1 LIMIT 2", [2, 3.5], [5]),
        (
            "What was the last drink?",
            "SELECT drink FROM df ORDER BY rowid DESC LIMIT 1",
            "Tea",
            [5],
        ),
        ("Wie viele Verkäufe gibt es?", "SELECT COUNT(*)", 4, [2, 3, 4, 5]),
    ],
)
def test_a_result_is_a_plain_value_with_its_rows(
    cli, ready, sales, model, question, written, value, lines
):
    model.says(query(written))
    result = json.loads(cli("ask", question, sales, "--guide", "--json").stdout)
    assert (result["status"], result["value"], result["warnings"]) == ("answered", value, [])
    assert result["citations"][0]["rows"][0]["lines"] == lines


def test_an_endpoint_is_not_guided_unless_asked(ask, model):
    model.says(block('final_answer(df["paid"].sum())'))
    assert ask(TOTAL).warnings == [] and model.heard() == TOTAL


def test_a_value_that_is_passed_over_is_pointed_out(ask, model):
    model.says(query(ALL), query(LATTES))
    answer = ask(TOTAL, guide=True)
    assert (answer.value, answer.usage.calls) == (7.25, 2) and "set aside" in answer.warnings[0]
    assert model.heard().endswith(
        f'{ALL}\nThe query makes no use of "Latte", which the question names.'
    )


def test_a_doubt_that_stays_is_a_warning(ask, model):
    model.says(query(ALL))
    answer = ask(TOTAL, guide=True)
    assert (answer.value, answer.usage.calls) == (13.25, 2)
    assert answer.warnings == ['The query makes no use of "Latte", which the question names.']


@pytest.mark.parametrize("strategy", ["act", "vote"])
@pytest.mark.parametrize(
    ("question", "written", "said"),
    [
        ("Is any drink dearer than 3?", "SELECT COUNT(*) FROM df WHERE paid > 3", "a yes or a no"),
        ("Which drink is dearest?", "SELECT MAX(paid) FROM df", "only its figure"),
        ("How many cards are there?", "SELECT card FROM df", "several rows"),
        ("What date was dearest?", "SELECT MAX(paid) FROM df", "only its figure"),
        ("Is tea or mocha dearer?", "SELECT drink FROM df", "several rows"),
        ("Takings, and their count", f"{ALL}; SELECT COUNT(*) FROM df", "several queries"),
        ("Sum what cost over 9", f"{ALL} WHERE paid > 9", "finds nothing"),
    ],
)
def test_an_answer_of_the_wrong_kind_is_no_answer(ask, model, question, written, said, strategy):
    model.says(query(written))
    answer = ask(question, guide=True, strategy=strategy, max_steps=3)
    assert (answer.status, answer.value) == ("limit", None) and said in answer.text


def test_an_error_goes_back_in_few_words_and_ends_after_three_attempts(ask, model):
    model.says(query("SELECT SUM(payd) FROM df"), query("SELECT ("), query("SELECT )"))
    answer = ask("How much was taken?", guide=True)
    assert model.heard(1).endswith('There is no column "payd". Use "paid"?')
    assert (answer.status, answer.usage.calls) == ("limit", 3) and "No attempt" in answer.text


def test_a_count_of_nothing_is_warned_of_and_not_bent(ask, model):
    model.says(query("SELECT COUNT(*) FROM df WHERE paid > 90"))
    answer = ask("How many cost over 90?", guide=True)
    assert (answer.value, answer.usage.calls) == (0, 1)
    assert answer.warnings == ['A filter keeps no rows: "WHERE paid > 90".']


def test_a_ranking_of_chance_rows_is_warned_of_and_a_1_is_a_yes(ask, model):
    ranked = query("SELECT DISTINCT drink FROM df ORDER BY paid LIMIT 2")
    model.says(ranked, ranked, query("SELECT CASE WHEN MAX(paid) > 3 THEN 1 ELSE 0 END FROM df"))
    assert "after DISTINCT" in ask("List the cheap drinks", guide=True).warnings[0]
    assert ask("Is any drink dearer than 3?", guide=True).value is True


def test_a_choice_by_single_rows_is_sent_back(ask, model):
    both = "SELECT drink FROM df WHERE drink IN ('Latte', 'Mocha')"
    ranked = f"{both} GROUP BY drink ORDER BY SUM(paid) DESC"
    model.says(query(f"{both} ORDER BY paid DESC LIMIT 1"), query(ranked))
    assert ask("Which took more, latte or mocha?", guide=True).value == "Latte"
    assert "compares single rows" in model.heard()


def test_a_share_that_must_be_the_whole_is_sent_back(ask, model):
    share = "SELECT AVG(CASE WHEN {} THEN 1 ELSE 0 END) FROM df WHERE drink = 'Latte'"
    model.says(query(share.format("drink = 'Latte'")), query(share.format("paid > 3.6")))
    assert ask("What share of lattes cost over 3.6?", guide=True).value == 0.5
    assert "only repeats its WHERE" in model.heard()


def test_numbers_in_text_are_ranked_as_numbers_and_open_to_their_rows(cli, ready, model, tmp_path):
    (tmp_path / "trips.csv").write_text("town,trip\nAsh,9 km\nElm,10 km (est.)\nOak,8 km [1]\n")
    model.says(query("SELECT town FROM df WHERE trip = (SELECT MAX(trip) FROM df)"))
    result = json.loads(cli("ask", "Which is farthest?", "trips.csv", "--guide", "--json").stdout)
    assert result["value"] == "Elm" and result["citations"][0]["rows"][0]["lines"] == [3]


@pytest.mark.parametrize(
    ("question", "written", "said"),
    [
        ("What is the average age?", "SELECT AVG(age) FROM df", 'No column is named like "age"'),
        ("Sales in 2019?", f"{ALL} WHERE year(date) = 2019", "runs from 2025-03-01 to 2025-03-23"),
    ],
)
def test_a_column_or_a_year_that_is_not_there_is_declined(ask, model, question, written, said):
    model.says(query(written))
    answer = ask(question, guide=True)
    assert (answer.status, answer.warnings, answer.usage.calls) == ("unanswerable", [], 1)
    assert said in answer.text


@pytest.mark.parametrize(
    ("question", "written", "name"),
    [
        ("Save the lattes to a file", "SELECT * FROM df WHERE drink = 'Latte'", "result.csv"),
        ("Export it all to Excel", "SELECT * FROM df", "result.xlsx"),
        ("Plot the takings by drink", "SELECT drink, SUM(paid) FROM df GROUP BY 1", "figure-1.png"),
    ],
)
def test_a_file_or_a_chart_is_made_once(ask, model, tmp_path, monkeypatch, question, written, name):
    monkeypatch.chdir(tmp_path)
    model.says(query(written))
    answer = ask(question, guide=True)
    assert (answer.status, answer.warnings, answer.usage.calls) == ("answered", [], 1)
    assert [file.name for file in answer.files] == [name]


def test_a_file_that_passes_over_a_value_is_warned_of(ask, model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model.says(query("SELECT * FROM df"))
    assert 'no use of "Latte"' in ask("Save the lattes to a file", guide=True).warnings[0]


def test_none_may_be_the_answer_and_a_retry_that_bends_it_is_warned_of(ask, model):
    question, dear = "Which drinks cost over 9?", "SELECT drink FROM df WHERE paid > 9"
    model.says(query(dear), query(dear), query(dear), query("SELECT drink FROM df LIMIT 1"))
    kept, bent = ask(question, guide=True), ask(question, guide=True)
    assert kept.status == "answered" and not len(kept.value) and kept.warnings
    assert bent.value == "Latte" and "finds nothing" in bent.warnings[0]


@pytest.mark.parametrize(("verdict", "is_warned"), [("Yes.", False), ("No.", True)])
@pytest.mark.parametrize(
    ("question", "written", "asked"),
    [
        ("What is the average tip?", "SELECT AVG(paid) FROM df", "hold the tip?"),
        ("What did milky coffees bring in?", LATTES, 'about drink "Latte"?'),
    ],
)
def test_the_model_is_asked_about_its_guess(
    ask, model, question, written, asked, verdict, is_warned
):
    model.says(lambda r: verdict if "yes or no" in r["messages"][0]["content"] else query(written))
    answer = ask(question, guide=True)
    assert model.heard().endswith(asked) and answer.usage.calls == 2
    assert (answer.status, bool(answer.warnings)) == ("answered", is_warned)


def test_a_changed_table_is_not_mended_back_and_sql_outlives_a_variable(start, model, sales):
    change = 'sql = "x"\ndf["Paid_"] = df.paid * 2\nkeep_table("sales", df)\nfinal_answer(len(df))'
    model.says(block(change), query("SELECT SUM(Paid_) FROM df"))
    with start(sales, guide=True) as analyst:
        analyst.ask("Double the prices from now on")
        assert analyst.ask("And their sum?").value == 26.5


@pytest.mark.parametrize("private", [False, True])
def test_a_resumed_conversation_shows_its_queries(start, model, sales, tmp_path, private):
    model.says(query(LATTES))
    with start(sales, guide=True, private=private, save=tmp_path / "run.jsonl") as analyst:
        analyst.ask(TOTAL)
    with start(guide=True, private=private, resume=tmp_path / "run.jsonl") as analyst:
        analyst.ask("And again?")
    assert LATTES in model.requests[-1]["messages"][2]["content"]


def test_python_still_runs_and_may_look_first(ask, model):
    model.says(block("print(df.head())"), block('final_answer(df[df.drink == "Latte"].paid.sum())'))
    assert ask(TOTAL, guide=True).value == 7.25 and "Mocha" in model.heard()


def test_a_relative_date_is_given_in_sql_and_tables_are_joined_by_name(ask, model, sales):
    days = "CAST(\"date\" AS DATE) BETWEEN '2025-03-17' AND '2025-03-23'"
    model.says(query(f'SELECT SUM(ml) FROM df JOIN "cup sizes" USING (drink) WHERE {days}'))
    sizes = sales.with_name("cup sizes.csv")
    pd.DataFrame({"drink": ["Latte", "Mocha", "Tea"], "ml": [300, 250, 200]}).to_csv(
        sizes, index=False
    )
    answer = ask("How much was poured in the last 7 days?", sales, sizes, guide=True)
    assert days in model.heard() and 'Table "cup' in model.requests[0]["messages"][0]["content"]
    assert (answer.value, answer.warnings) == (500, [])


def test_under_private_no_value_is_sent(ask, model):
    model.says(
        query("SELECT SUM(CAST(drink AS INT)) FROM df"), query(f"{ALL} WHERE drink LIKE 'latte'")
    )
    assert ask(TOTAL, guide=True, private=True).value == 7.25
    assert "Latte" not in json.dumps(model.requests) and "2025" not in json.dumps(model.requests)


@pytest.mark.parametrize("strategy", ["reflect", "plan-execute", "lats"])
def test_other_strategies_run_with_it(ask, model, strategy):
    model.says(lambda r: agreeable(r) if "response_format" in r else query(LATTES))
    answer = ask(TOTAL, guide=True, strategy=strategy)
    assert (answer.status, answer.value, answer.warnings) == ("answered", 7.25, [])


def test_a_follow_up_sees_only_the_query_that_stood_and_earlier_frames(start, model, sales):
    kept = block("dear = df[df.paid > 3.6]\nfinal_answer(dear)")
    model.says(query(ALL), query(LATTES), kept, query("SELECT COUNT(*) FROM dear"))
    with start(sales, guide=True) as analyst:
        analyst.ask(TOTAL)
        analyst.ask("Show what cost over 3.6")
        assert analyst.ask("How many rows has dear?").value == 2
    said = [m["content"] for m in model.requests[-1]["messages"] if m["role"] == "assistant"]
    assert said == [query(LATTES), kept]


def test_only_code_can_be_guided(ask, cli, ready, sales, model, tmp_path):
    with pytest.raises(InputError, match="helps code alone"):
        ask(TOTAL, guide=True, plan_format="json")
    refused = cli("compare", TOTAL, sales, "--guide", "--out", tmp_path / "out")
    assert refused.returncode == 2 and "--plan-format code" in refused.stderr
    assert not model.requests


def test_compare_counts_the_wrong_answers_that_carry_no_warning(cli, ready, sales, model, tmp_path):
    model.says(block(f"final_answer(sql({ALL!r}).squeeze())"))
    options = ("--answer", 7.25, "--plan-format", "code", "--max-steps", 1, "--json")
    counts = []
    for flag in ("--no-guide", "--guide"):
        done = cli("compare", TOTAL, sales, *options, flag, "--out", tmp_path / "out")
        counts.append(json.loads(done.stdout)["results"][0]["wrong_unwarned"])
    assert counts == [1, 0]
