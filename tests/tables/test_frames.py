"""A notebook's DataFrame arrives as it is, or with a note of what changed."""

import datetime
import subprocess
import sys

import pandas as pd
import pytest
from files import cells, report, tables
from frames import COLUMNS, MOMENTS, assert_equal

from codeact.agent.prompting.profile import Profile

SALES = pd.DataFrame({"shop": ["Quay", "Quay", "Mill"], "year": [2024, 2025, 2025], "n": [1, 2, 4]})


def read(frame):
    return tables(frames={"f": frame})[0]


def test_each_type_is_kept_or_its_change_is_told():
    table = read(pd.DataFrame(COLUMNS))
    found, told = table.to_frame(), {name for note in table.notes for name in note.columns}
    kept = {*COLUMNS} - told - {"text objects"}  # which is `str`, as anywhere in pandas
    assert kept >= {"ordered", "unordered", "a zone", "periods of Q-MAR", "UInt8", "Float32"}
    for name in kept:
        assert_equal(found[name], COLUMNS[name].rename(name))
    assert found["cut"].cat.categories.tolist() == ["(0, 2]", "(2, 9]", "(9, 20]"]
    assert found["cut"].cat.ordered
    assert found["coded periods"].equals(COLUMNS["periods of M"])
    assert found["coded zones"].tolist() == MOMENTS.tolist()
    assert found["Arrow lists"].tolist() == [[1, None], None, [], [3]]


@pytest.mark.parametrize(
    ("given", "arrives", "said"),
    [
        ([datetime.date(2025, 1, 1), datetime.datetime(2025, 1, 1, 5)], "05:00:00", "datetime64"),
        ([datetime.datetime(2025, 1, 1), MOMENTS[0]], "23:30:00+00:00", "mixes types"),
        ([2.5, True], "true", "mixes types"),
        ([(1, 2), (3, 4)], "[3, 4]", "are lists"),
        ([{"a": 1}, {"b": 2}], "{'a': None, 'b': 2}", "keys of all"),
        (["1.5", "1.10"], "1.1", "is read as float64"),
        (["a", ""], "nan", "blank text"),
    ],
)
def test_objects(given, arrives, said):
    table = read(pd.DataFrame({"x": pd.Series(given, dtype=object)}))
    assert str(table.to_frame().x[1]).endswith(arrives) and said in report(table)


def test_labels_of_rows_and_columns():
    table = read(SALES.pivot_table(["n"], "shop", "year", "sum", fill_value=0))
    assert cells(table) == {"shop": ["Mill", "Quay"], "n 2024": [0, 1], "n 2025": [4, 2]}
    assert all(part in report(table) for part in ('is "n 2024"', 'by "year"', "from the index"))
    assert cells(read(SALES.groupby("year").n.sum())) == {"year": [2024, 2025], "n": [1, 6]}
    assert cells(read(pd.Series([5, 6], [8, 9]))) == {"index": [8, 9], "value": [5, 6]}
    assert cells(read(SALES[["n"]].set_axis([2023, 2024, 2025])))["index"] == [2023, 2024, 2025]
    assert cells(read(SALES.set_index("shop", drop=False))) == SALES.to_dict("list")
    assert "numbered anew" in report(read(SALES[SALES.n > 1]))
    assert "name is tidied" in report(read(SALES.add_suffix(" ")))
    assert not read(SALES).notes


def test_the_model_is_shown_periods_as_periods():
    text = Profile([read(COLUMNS["periods of M"].to_frame("month"))], private=False).text
    assert '"month" (period[M])' in text and '"2025-03"' in text


def test_periods_in_parquet_are_no_counts():
    COLUMNS["periods of M"].to_frame("month").to_parquet("t.parquet")
    assert tables("t.parquet")[0].to_frame().month.equals(COLUMNS["periods of M"])
    # Here, pandas has not yet told Arrow of the type.
    command = [sys.executable, "-m", "codeact", "inspect", "t.parquet", "--csv"]
    assert subprocess.check_output(command, text=True).split()[:2] == ["month", "2025-03"]
