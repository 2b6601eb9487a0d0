"""Constants that new data contradicts. No kernel is needed to find them."""

import calendar
from pathlib import Path

import pytest

from codeact.agent.replay.stale import stale_constants
from codeact.agent.workspace import Sources, Workspace
from codeact.core.settings.options import Settings
from codeact.core.threads import blocking

ROWS = ["2025-01-01,1,Jan,Tea,1", "2025-02-10,2,Feb,Cake,2", "2025-03-31,3,Mar,Tea,3"]
APRIL = ["2025-04-01,4,Apr,Soup,4", "2025-04-30,4,Apr,Tea,4"]


def loaded(rows):
    async def read():
        async with Workspace.open(Sources(["t.csv"]), Settings()) as workspace:
            return workspace.record()

    Path("t.csv").write_text("\n".join(["date,month,label,product,paid", *rows]))
    return blocking(read())


def stale(code, question="How much?", rows=ROWS + APRIL):
    return stale_constants([code], [question], loaded(ROWS), loaded(rows), ())


@pytest.mark.parametrize(
    "code",
    [
        "df[df.date.dt.month == 3]",
        "df[df['month'] == 3]",
        "latest = 3\ndf[df.date.dt.month.eq(latest)]",
        "df.query('month == 3')",
        "df.groupby('month').paid.sum()[3]",
        "df[df.date >= '2025-03-01']",
        "df[df.date >= pd.Timestamp(2025, 3, 1)]",
        "df[df.date.dt.to_period('M') == '2025-03']",
        "df[df.date.dt.month_name() == 'March']",
        "df[df.date.dt.quarter == 1]",
        "df[df.label == 'Mar']",
        "df[df.month.isin([1, 2, 3])]",
        "[df[df.month == m] for m in range(1, 4)]",
        "df[df['product'].isin(['Tea', 'Cake'])]",
        "df[df.date.dt.strftime('%b %Y') == 'Mar 2025']",
        "m = df.groupby(df.date.dt.month).paid.sum()\nm[3] / m[2]",
        "m = df.groupby(df.date.dt.to_period('M')).paid.sum()\nm.iloc[2]",
        "plan[plan.month <= 3]",
        "plan[plan.month < 4]",
        "final_answer(f'Sales in March were {df.paid.sum()}')",
        "df.paid.plot(title='January to March 2025')",
        "df.paid.sum() / 3",
        "months = 3\ndf.paid.sum() / months",
        "df.paid.sum() / 90",
        "sql('SELECT sum(paid) FROM t WHERE month(date) = 3')",
        "sql(\"SELECT sum(paid) FROM t WHERE product IN ('Tea', 'Cake')\")",
        "filter_rows(df, column='month', op='==', value=3)",
    ],
)
def test_what_was_typed_from_the_profile(code):
    assert stale(code)
    assert not stale(code, rows=[row[:-1] + "7" for row in ROWS])


@pytest.mark.parametrize(
    ("code", "question"),
    [
        ("df[df.date.dt.month == 3]", "How much in March?"),
        ("df[df.month.isin([1, 2, 3])]", "How much in Q1?"),
        ("df[df.date.between('2025-01-01', '2025-03-31')]", "In the first quarter?"),
        ("df[(df.date >= '2025-03-01') & (df.date < '2025-04-01')]", "Umsatz im März?"),
        ("df[df['product'].isin(['Tea', 'Cake'])]", "Tea and cake together?"),
        ("df[df['product'] != 'Cake']", "Drinks?"),
        ("df.paid.sum() / 3", "Split it among 3 partners."),
        ("df.nlargest(3, 'paid').round(3).date", "The top ones?"),
        ("df[df.paid >= 3].date", "The large ones?"),
        ("df[df.date.dt.month == df.date.max().month].paid.sum() / 100", "The latest month?"),
        ("df[df.date.dt.year == 2025]", "This year?"),
        (f"df.date.dt.month_name().map({[*calendar.month_name][1:]}.index)", "By month?"),
        ("final_answer(df.paid.sum(), note='Up to March.')", "In all?"),
        ("df.paid.plot(title='Margin by market')", "Chart it"),
        ("plan[plan.month <= 3]", "The plan for Q1?"),
    ],
)
def test_what_the_user_asked_for_or_still_holds(code, question):
    assert stale(code, question) == []


@pytest.mark.parametrize(
    "code", ["df[df.date.dt.month == 2]", "df[df.date.between('2025-02-01', '2025-02-28')]"]
)
def test_a_period_that_the_new_data_lacks(code):
    assert stale(code, "How much in February?", APRIL)
