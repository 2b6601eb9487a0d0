import contextlib
import csv
import io
from datetime import date, datetime

import pytest
from files import cells, read, tables, workbook, write
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from codeact.core.errors import InputError
from codeact.tables import bulk, files
from codeact.tables.readers import delimited

many = settings(max_examples=200, suppress_health_check=[HealthCheck.function_scoped_fixture])

NAMES = ["word", "code", "count", "price", "day"]
ROWS = st.lists(
    st.tuples(
        st.text("xyzé字 ,;\"'\n|\t", max_size=8).map(lambda text: f"w{text}w"),
        st.integers(0, 9999).map(lambda number: f"{number:05}"),
        st.integers(-(10**14), 10**14),
        st.integers(-(10**10), 10**10).map(lambda cents: cents / 100),
        st.dates(date(1900, 1, 1), date(2100, 1, 1)).map(
            lambda d: datetime(d.year, d.month, d.day)
        ),
    ),
    min_size=1,
    max_size=8,
)
DIALECTS = st.fixed_dictionaries(
    {
        "delimiter": st.sampled_from(",;\t|"),
        "lineterminator": st.sampled_from(["\n", "\r\n"]),
        "quoting": st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    }
)


def written(rows, dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def rows_of(table):
    return [tuple(row.values()) for row in table.data.to_pylist()]


@many
@given(
    rows=ROWS,
    dialect=DIALECTS,
    marks=st.sampled_from([("", "."), (",", "."), ("", ","), (".", ","), (" ", ","), ("'", ".")]),
    money=st.sampled_from(["{}", "${}", "{} €"]),
    days=st.sampled_from(["%Y-%m-%d", "%d %b %Y", "%B %d, %Y", "%d.%m.%Y", "%m/%d/%Y"]),
    title=st.sampled_from(["", "Sales report\n\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_any_dialect_reads_back(rows, dialect, marks, money, days, title, encoding):
    separators = str.maketrans({",": marks[0], ".": marks[1]})
    body = [
        (word, code, count, money.format(f"{price:,.2f}".translate(separators)), f"{day:{days}}")
        for word, code, count, price, day in rows
    ]
    order = {"%d.%m.%Y": "dmy", "%m/%d/%Y": "mdy"}.get(days)
    content = (title + written([NAMES, *body], dialect)).encode(encoding)
    # A drawn row may really be the sum of the others, and would then rightly be set aside.
    table = read(content, date_order=order, keep_totals=True)
    assert table.data.column_names == NAMES and rows_of(table) == rows


@settings(many, max_examples=25)
@given(rows=ROWS, left=st.integers(0, 3), top=st.integers(0, 3))
def test_a_sheet_reads_back(rows, left, top):
    rows = [(*row[:4], max(row[4], datetime(1900, 3, 1))) for row in rows]
    sheet = [[]] * top + [[None] * left + list(row) for row in [NAMES, *rows]]
    assert rows_of(tables(workbook(s=sheet))[0]) == rows


CELLS = st.sampled_from(
    [
        *(
            "",
            " ",
            "a",
            "Total",
            "NA",
            "1",
            "2",
            "3",
            "007",
            "1.5",
            "1,5",
            "1,234",
            "$4",
            "(5)",
            "5%",
        ),
        *("1E5", "2024", "2025-03-04", "03/04/25", "31/02/2025", "0000-00-00", "2025-03-04 10:00Z"),
        *("-007", "-0", "1e1000", "1.10", "id"),
        *("true", "#REF!", '"', "x\ny", "9" * 30, "é", "Note: a b", "# c", "1e999", "１"),
    ]
)


@many
@given(rows=st.lists(st.lists(CELLS, max_size=4), max_size=8), dialect=DIALECTS, raw=st.booleans())
def test_any_grid_gives_tables_or_a_plain_error(rows, dialect, raw):
    with contextlib.suppress(InputError):
        for table in tables(write(written(rows, dialect)), raw=raw):
            assert table.to_frame().columns.is_unique and len(table.data) <= len(rows)


def outcome(name, **options):
    try:
        return [(cells(table), table.data.schema, table.notes) for table in tables(name, **options)]
    except InputError as error:
        return str(error)


@many
@given(body=st.text('ab,,"" \r\n\n', max_size=60))
def test_arrow_and_python_split_alike(body):
    name = write("h,i\n" + "x,1\n" * 3 + body)
    by_python = outcome(name, raw=True, delimiter=",")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "SMALLEST_STRETCH", 8)
        assert outcome(name, raw=True, delimiter=",") == by_python


def in_bulk(name):
    """The outcome, and whether the short cut was taken."""
    taken = []

    def spy(*arguments):
        taken.append(bulk.read_in_bulk(*arguments))
        return taken[-1]

    with pytest.MonkeyPatch.context() as patch:
        for module, constant, size in (
            (bulk, "SMALLEST_FILE", 0),
            (bulk, "START_BYTES", 200),
            (bulk, "SLICE_BYTES", 100),
            (delimited, "SMALLEST_STRETCH", 200),
        ):
            patch.setattr(module, constant, size)
        patch.setattr(files, "read_in_bulk", spy)
        return outcome(name), any(taken)


REGULAR = [["id", "n", "price", "day", "drink"]]
REGULAR += [[n, n % 7, n / 4, f"2025-03-{n:02}", "Tea"] for n in range(1, 29)]


@pytest.mark.parametrize(("start", "first"), [("Sales\n\n", 0), ("\ufeff", 1), ("sep=,\n", 0)])
def test_a_regular_file_is_read_in_bulk(start, first):
    name = write(start + written(REGULAR[first:], {}) + "\n")
    assert in_bulk(name) == (outcome(name), True)


@many
@given(
    changes=st.lists(st.tuples(st.integers(1, 28), st.integers(0, 4), CELLS), max_size=2),
    extra=st.lists(st.tuples(st.integers(1, 29), st.lists(CELLS, max_size=6)), max_size=1),
    dialect=DIALECTS,
)
def test_the_short_cut_changes_nothing(changes, extra, dialect):
    rows = [list(row) for row in REGULAR]
    for row, at, text in changes:
        rows[row][at] = text
    for row, texts in extra:
        rows.insert(row, texts)
    name = write(written(rows, dialect))
    assert in_bulk(name)[0] == outcome(name)
