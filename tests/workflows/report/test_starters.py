import pandas as pd

from codeact.core.settings.read_options import ReadOptions
from codeact.tables import read_tables
from codeact.workflows.report.starters import OVERVIEW, starter_questions


def starters_for(**columns):
    return starter_questions(read_tables([], {"t": pd.DataFrame(columns)}, ReadOptions()))


def test_starters_name_the_tables_own_columns():
    shops = ["North", "South", "East"] * 2
    assert starters_for(shop=shops, revenue=[1.5, 2, 3, 4, 5, 6]) == [
        "What is the total revenue?",
        "Show the total revenue by shop.",
    ]
    by_year = starters_for(shop=shops, **{"2024": [1.5, 2, 3, 4, 5, 6]})
    assert by_year == ["Which shop was highest in 2024?", OVERVIEW]
    assert starters_for(remark=["a"]) == [OVERVIEW]
