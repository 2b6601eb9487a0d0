"""Pages of a table hold the rows that plain Python would sort and filter into them."""

from datetime import datetime

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from codeact.core.errors import InputError
from codeact.core.table.origin import Origin
from codeact.core.table.record import Table
from codeact.tables import browse
from codeact.tables.browse import Arrangement, Browser, Filter
from codeact.tables.engines.duckdb import as_relation

ROWS = st.lists(
    st.tuples(st.none() | st.integers(-3, 30), st.sampled_from(["Tea", "latte", "LATTE x", None])),
    max_size=120,
)


def table_of(data):
    return Table("t", data, Origin("t", "frame"))


@given(
    ROWS,
    st.sampled_from([None, 0, 1]),
    st.booleans(),
    st.booleans(),
    st.booleans(),
    st.integers(0, 120),
)
def test_a_page_is_a_slice_of_the_sorted_and_filtered_rows(
    rows, by, descending, filters, within, start
):
    schema = pa.schema({"n": pa.int64(), "drink": pa.large_string()})
    whole = pa.Table.from_pylist(
        [dict(zip(schema.names, row, strict=True)) for row in rows], schema
    )
    data = pa.concat_tables([whole.slice(at, 7) for at in range(0, len(rows) + 1, 7)])
    expected = [*range(0, len(rows), 2 if within else 1)]
    kept = np.array(expected, int) if within else None
    if filters:
        expected = [at for at in expected if "att" in (rows[at][1] or "").lower()]
        expected = [at for at in expected if rows[at][0] is not None and rows[at][0] >= 0.5]
    if by is not None:
        known = [at for at in expected if rows[at][by] is not None]
        known.sort(key=lambda at: rows[at][by], reverse=descending)
        expected = known + [at for at in expected if rows[at][by] is None]

    tests = (Filter("drink", contains="ATT"), Filter("n", least="0.5")) if filters else ()
    how = Arrangement(tests, None if by is None else schema.names[by], descending)
    with pytest.MonkeyPatch.context() as patch:  # Small tables then take the short cut too.
        patch.setattr(browse, "_SAMPLE_ROWS", 50)
        browser = Browser(table_of(data), how, kept)
        positions, page = browser.page(start, start + 5)
    assert (browser.count, positions.tolist()) == (len(expected), expected[start : start + 5])
    assert [tuple(row.values()) for row in page.to_pylist()] == [rows[at] for at in positions]


@pytest.mark.parametrize("descending", [False, True])
@pytest.mark.parametrize("distinct", [1, 3, 10**6])
def test_every_page_of_a_large_table_is_in_order(monkeypatch, distinct, descending):
    monkeypatch.setattr(browse, "_SAMPLE_ROWS", 400)
    numbers = np.random.default_rng(1).integers(distinct, size=3000).astype(float)
    numbers[::7] = np.nan
    keys = pa.array(numbers, mask=np.arange(3000) % 11 == 0)
    browser = Browser(table_of(pa.table({"n": keys})), Arrangement((), "n", descending))
    pages = [browser.page(at, at + 250)[0] for at in range(0, 3250, 250)]
    order = pa.compute.array_sort_indices(keys, order="descending" if descending else "ascending")
    assert np.concatenate(pages).tolist() == order.to_pylist()


def test_a_last_day_holds_all_its_hours_also_in_a_table_on_disk(tmp_path):
    times = [datetime(2025, 3, day, 18) for day in (3, 1, 2)]
    table = as_relation(table_of(pa.table({"at": times})), tmp_path)
    how = Arrangement((Filter("at", most="2025-03-02"),), "at", descending=True)
    assert Browser(table, how).page(0, 5)[0].tolist() == [2, 1]


@pytest.mark.parametrize(
    "how",
    [Arrangement(sort="no"), Arrangement(sort="list"), Arrangement((Filter("n", least="x"),))],
)
def test_what_does_not_fit_a_column_is_refused(how):
    with pytest.raises(InputError, match="column"):
        Browser(table_of(pa.table({"n": [1, 2], "list": [[1], [2]]})), how).page(0, 5)
