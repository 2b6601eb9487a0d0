"""What the model is told of a question's dates and of the kernel's variables."""

import pandas as pd
from scripted import block

import codeact
from codeact.core.threads import blocking


def test_a_new_column_is_listed_though_an_old_name_begins_with_it(model, any_sandbox):
    table = pd.DataFrame({"datetime": [1], "x" * 60: [2]})
    options = {"base_url": model.url, "sandbox": any_sandbox, "progress": False}
    with codeact.Analyst(tables={"t": table}, **options) as analyst:
        blocking(analyst._conversation.run('df["date"] = 3'))
        model.says(block("final_answer(len(df))"))
        analyst.ask("How many?")
    assert 'it has 1 rows, with the new columns "date".' in model.heard()


def test_the_model_chooses_between_date_columns_that_disagree(ask, model, sales, tmp_path):
    customers = tmp_path / "customers.csv"
    customers.write_text("name,birth_date\nAda,2004-05-05\nBo,1999-01-02\n")
    code = "final_answer(tables['sales'].date.between('2025-03-17', '2025-03-23').sum())"
    model.says(block(code))
    answer = ask("How many were sold last week?", customers, sales)
    assert 'about sales.date, then "last week" means the rows where tables[' in model.heard()
    assert 'between("2004-04-29", "2004-05-05")' in model.heard()
    assert (answer.value, answer.warnings) == (2, [])
    assert 'Dates used for "last week": 2025-03-17 to 2025-03-23' in answer.text


def test_a_computed_period_is_confirmed_by_the_rows_that_it_keeps(model, any_sandbox):
    days = pd.DataFrame({"day": pd.date_range("2025-01-01 09:00", "2025-03-23 09:00")})
    end, back = "df.day.max()", "df.day.max() - pd.Timedelta(days={})".format
    options = {"base_url": model.url, "sandbox": any_sandbox, "progress": False}
    with codeact.Analyst(tables={"days": days}, **options) as analyst:
        for phrase, mask, is_right in (
            ("week", f"df.day.between({back(6)}, {end})", True),
            ("week", f"df.day > {back(7)}", True),
            ("week", f"df.day.dt.date >= ({back(6)}).date()", True),
            ("week", f"df.day >= {back(7)}", False),
            ("week", f"df.day.between({back(6)}, {back(1)})", False),
            ("month", f"df.day.dt.to_period('M') == {end}.to_period('M') - 1", True),
            ("month", f"df.day.dt.to_period('M') >= {end}.to_period('M') - 1", False),
        ):
            model.says(block(f"final_answer(len(df[{mask}]))"))
            answer = analyst.ask(f"How many were there last {phrase}?")
            assert ("Dates used" in answer.text, not answer.warnings) == (is_right, is_right), mask
