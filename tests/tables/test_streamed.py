"""A file that is read in parts gives what it gives when read whole, or an error that says why."""

import csv
import gzip
import io
from datetime import date, timedelta
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from files import tables, write
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from codeact.core.errors import InputError
from codeact.core.settings.read_options import checked_reading
from codeact.core.table.facts import facts_of
from codeact.tables import Store, read_tables, store
from codeact.tables.engines.duckdb import for_sql
from codeact.tables.layout import structure
from codeact.tables.parts import read_parquet_part
from codeact.tables.streamed import agreement, delimited, joining, parquet, slices, writer

ROWS = 120


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr(store, "SMALLEST_KEPT", 0)
    monkeypatch.setattr(slices, "SLICE_BYTES", 600)
    monkeypatch.setattr(slices, "_LAST_BYTES", 200)
    monkeypatch.setattr(delimited, "START_BYTES", 300)
    monkeypatch.setattr(parquet, "PART_BYTES", 600)


def streamed(name, **options):
    """The table, and all of its rows."""
    reader = Store(memory=3)
    table, *_ = read_tables([name], {}, checked_reading(options), store=reader)
    assert table.engine.name == "duckdb" and len(table.parts) > 2
    return table, pa.concat_tables(map(read_parquet_part, table.parts))


def same_as_whole(name, **options):
    table, rows = streamed(name, **options)
    whole = tables(name, **options)[0]
    expected = pa.table([*map(for_sql, whole.data.columns)], whole.data.column_names)
    assert rows.schema == expected.schema and rows.to_pylist() == expected.to_pylist()
    assert (table.rows, table.units) == (len(expected), whole.units)
    for column in expected.column_names:
        ours, theirs = table.facts(column), facts_of(expected[column])
        assert (ours.missing, ours.ends, ours.distinct) == (
            theirs.missing,
            theirs.ends,
            theirs.distinct,
        )
    return table, whole


def records(**columns):
    columns = {"n": str, "drink": lambda n: ["Tea", "Latte"][n % 2], **columns}
    return [[*columns], *([cell(n) for cell in columns.values()] for n in range(1, ROWS + 1))]


def text(rows, **dialect):
    made = io.StringIO()
    csv.writer(made, **dialect).writerows(rows)
    return made.getvalue()


def day(n, form):
    return f"{date(2025, 1, 1) + timedelta(n // 8):{form}}"


def late(usual, other, at=100):
    return lambda n: other if n == at else usual


@pytest.mark.parametrize(
    "cell",
    [
        lambda n: day(n, "%Y-%m-%d"),
        lambda n: day(n, "%d/%m/%Y"),  # only the last parts show the order
        lambda n: day(n, "%m/%d/%Y"),
        lambda n: day(n, "%d-%m-%y") if n < 110 else "31-01-99",
        lambda n: "01/01/2025" if n < 90 else "13/01/2025",
        lambda n: day(n, "%d %b %Y"),
        lambda n: f"2025-03-{n // 5 + 1:02}T10:00+02:00",
        lambda n: f"2025-03-01T10:00+0{1 + n // 60}:00",
        lambda n: f"${n * 1000.5:,.2f}",
        lambda n: f"{n},{n:03}" if n < 110 else "1,5",
        lambda n: f"{n}.{n:03}" if n < 110 else "1.234,5",
        late("7", "7.5"),
        late("7", ""),
        late("7.5", "N/A"),
        late("927", "927E"),
        late("7.5", ":"),
        late("7.5", "4.1 p", at=2),
        late("", "4"),
        late("NA", "4"),
        late("NA", "Kenya"),
        late("", "Kenya"),
        late("", "2025-03-01"),
        late("", ""),
        lambda n: "true" if n % 3 else "",
        lambda n: "007" if n < 20 else str(n),
        lambda n: "" if n < 50 else "007" if n < 55 else str(n),
        lambda n: "north" if n < 40 else "North " if n % 2 else "North",
        lambda n: f'line\nbreak, "{n}"',
        late("cafe", "café"),
    ],
)
def test_a_column_is_read_as_in_a_small_file(cell):
    table, whole = same_as_whole(write(text(records(value=cell))))
    assert bool(table.warnings) == bool(whole.warnings)


def test_an_order_that_nothing_shows_is_doubted():
    table, _ = same_as_whole(write(text(records(day=lambda n: f"0{1 + n // 20}/02/2025"))))
    assert "nothing shows the order of day and month" in table.warnings[0]


def test_another_column_shows_the_order():
    rows = records(due=lambda n: "03/02/2025", paid=late("03/02/2025", "25/02/2025"))
    table, _ = same_as_whole(write(text(rows)))
    assert table.last_dates["due"] == date(2025, 2, 3)


@pytest.mark.parametrize(
    ("usual", "odd", "held"),
    [
        ("7", "seven", "numbers"),
        ("7", "007", "numbers"),
        ("7.25", "7,25", "numbers with a decimal point"),
        ("$7", "€7", "numbers in $"),
        ("7", "7%", "numbers"),
        ("2025-03-01", "soon", "dates"),
        ("2025-03-01", "2025-02-30", "dates"),
        ("25/03/2025", "03/25/2025", "dates with the day first"),
        ("true", "maybe", "true or false"),
    ],
)
def test_a_cell_that_does_not_fit_is_named(usual, odd, held):
    name = write(text(records(value=late(usual, odd))))
    with pytest.raises(InputError) as refusal:
        streamed(name)
    said = f'line 101: "{odd}" does not fit the column "value", which holds {held} above it'
    assert said in str(refusal.value) and "--type value=text" in str(refusal.value)
    same_as_whole(name, types={"value": "text"})


def test_so_is_one_in_the_first_part():
    name = write(text(records(value=late("7", "seven", at=9))))
    with pytest.raises(InputError, match='mostly numbers, but has "seven" on line 10'):
        streamed(name)
    table, _ = same_as_whole(name, types={"value": "number"})
    assert '"seven" on line 10' in table.warnings[0]


PAID = records(paid=lambda n: "2.50")


@pytest.mark.parametrize(
    "content",
    [
        "Sales of 2025\n\n" + text(PAID) + "\nSource: the till\n",
        text([*PAID, ["Total", "", "300.00"]]),
        text([*PAID, ["", "Total", "300.00"], [], ["Exported on 1 May 2025"]]),
        text([*PAID[:70], PAID[0], [], *PAID[70:]]),
        text(PAID[1:]),
        text(PAID, delimiter=";", quoting=csv.QUOTE_ALL).replace(".", ","),
        text(PAID, lineterminator="\r"),
        text(PAID, lineterminator=",\n"),
        text([PAID[0][1:], *PAID[1:]]),
        "sep=|\n" + text(PAID, delimiter="|"),
        text(PAID).replace("40,Tea", '40,5" Tea'),
        text(PAID).replace("90,Tea,2.50", "90,Tea"),
        text(PAID).encode("utf-16"),
        text(PAID).encode("utf-8-sig"),
        text(PAID).replace("100,Tea", "100,Café").encode("cp1252"),
        gzip.compress(text(PAID).encode()),
    ],
    ids=range(16),
)
def test_a_layout_is_read_as_in_a_small_file(content):
    table, whole = same_as_whole(write(content))
    assert bool(table.warnings) == bool(whole.warnings)


@pytest.mark.parametrize(
    ("rows", "doubt"),
    [
        ([*PAID, ["", "Total", "999.00"]], '"Total" is not the sum'),
        ([*PAID[:61], ["", "Subtotal", "170.00"], *PAID[61:]], "so it stays: line 62"),
    ],
)
def test_what_may_be_a_total_stays_with_a_warning(rows, doubt):
    table, _ = streamed(write(text(rows)))
    assert table.rows == ROWS + 1 and doubt in table.warnings[0]


def grouped_sales(heading, subtotal):
    rows = [["day", "drink", "paid"]]
    for group in range(4):
        paid = [(group * 31 + n) ** 2 % 997 + 0.5 for n in range(30)]
        rows += [[f"Shop {group}:", "", ""]] if heading else []
        rows += [[day(n, "%Y-%m-%d"), ["Tea", "Latte"][n % 2], one] for n, one in enumerate(paid)]
        rows.append([subtotal, "", sum(paid)])
    return rows


@pytest.mark.parametrize("short_rows", [2000, 20])
@pytest.mark.parametrize(
    "rows",
    [
        [*PAID, ["", "Everything", "300.00"]],
        [PAID[0], ["Total", "", "300.00"], *PAID[1:]],
        [*PAID[:61], ["", "Subtotal", "150.00"], *PAID[61:]],
        [*PAID, ["Total", "", "300.00"], ["Average", "", "2.50"]],
        grouped_sales(False, "Yhteenveto"),
        grouped_sales(True, "Subtotal"),
    ],
    ids=["other word", "first", "inner", "mean below", "groups", "headings"],
)
def test_totals_are_set_aside_as_in_a_file_read_whole(rows, short_rows, monkeypatch):
    monkeypatch.setattr(structure, "SHORT_ROWS", short_rows)
    monkeypatch.setattr(writer, "SHORT_ROWS", short_rows)
    table, whole = same_as_whole(name := write(text(rows)))
    assert table.rows == ROWS and table.warnings == []
    assert table.origin.lines.all().tolist() == whole.origin.lines.all().tolist()
    totals = read_tables([name], {}, checked_reading({}), store=Store(memory=3))[1]
    assert totals.data.to_pylist() == tables(name)[1].data.to_pylist()


def test_a_field_with_no_column_is_refused():
    with pytest.raises(InputError, match='line 91: "50" stands in field 4'):
        streamed(write(text(PAID).replace("90,Tea,2.50", "90,Tea,2,50")))


def test_a_file_that_is_cut_short_is_refused():
    with pytest.raises(InputError, match="cannot be unpacked"):
        streamed(write(gzip.compress(text(PAID).encode())[:-20]))


def test_too_many_values_are_not_counted(monkeypatch):
    for module in (agreement, joining):
        monkeypatch.setattr(module, "MAX_COUNTED", 50)
    facts = streamed(write(text(records(card=lambda n: f"card {n}"))))[0].facts("card")
    assert (facts.rough, facts.distinct) == ("more than", 50)


def test_names_that_sql_would_confuse_are_kept_apart():
    table, rows = streamed(write(text(records(Drink=lambda n: "x"))))
    assert rows.column_names == ["n", "drink", "Drink_2"] and table.facts("Drink_2").distinct == 1


def test_parquet_is_read_in_parts():
    columns = {
        "n": [*range(ROWS - 1), None],
        "small": pa.array(range(ROWS), pa.int16()),
        "drink": pa.array(["Tea", "Latte"] * (ROWS // 2)).dictionary_encode(),
        "day": [date(2025, 1, 1) + timedelta(n) for n in range(ROWS)],
        "typed": [day(n, "%d/%m/%Y") for n in range(ROWS)],
    }
    pq.write_table(pa.table(columns), Path("sales.parquet"))
    same_as_whole("sales.parquet")


@pytest.mark.parametrize(
    ("row", "is_told"),
    [
        (["North Total", "", 400], True),
        (["Total sales", "x", 9000], True),
        (["Total Care", "x", 40], False),
    ],
)
def test_each_label_for_a_total_is_judged_by_itself(row, is_told):
    rows = [[["Tea", "Colgate Total"][n % 2], "x", 50 + n % 4 // 2] for n in range(400)]
    rows[200] = row
    table, _ = streamed(write(text([["item", "coupon", "amount"], *rows])))
    assert [row[0] in warning for warning in table.warnings] == [True] * is_told


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (
            "drink,kind,n\n"
            + "Tea,hot,1\n" * 200
            + "\nBy drink,,\ndrink,sort,2024\nTea,all,200\nOat,all,5\n",
            "line 203: another table starts",
        ),
        ('"drink,note,n"\n' + '"Tea,hot,1"\n' * 200, "one quoted cell"),
    ],
    ids=["second table", "quoted lines"],
)
def test_a_layout_that_needs_the_whole_file_is_refused(content, said):
    with pytest.raises(InputError, match=said):
        streamed(write(content))


def test_numbers_below_a_run_of_words_are_not_text_in_silence():
    table, _ = streamed(write(text(records(paid=lambda n: "pending" if n < 50 else n))))
    assert "starts with words" in table.warnings[0]


def test_titles_that_come_again_are_told():
    part = "name,n\n" + "Tea,1\n" * 200
    table, _ = streamed(write(f"May\n{part}June\n{part}"))
    assert any("titles above the repeated header" in warning for warning in table.warnings)


def test_degrees_and_a_repeated_header_with_a_year_are_read_as_whole():
    part = "name;2023;price;lat\n" + "".join(f"Tea;{n};{n},5;2.{n:03}\n" for n in range(1, 99))
    same_as_whole(write(part * 2))


ODD = ["", " ", "NA", "7", "-7.5", "7,5", "1,234", "007", "$7", "x", "Total", "a\nb", '"', "tea"]
ODD += ["2025-03-01", "13/01/2025", "01/13/2025", "1e5", "true"]


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    changes=st.lists(
        st.tuples(st.integers(1, ROWS), st.integers(1, 4), st.sampled_from(ODD)), max_size=3
    ),
    delimiter=st.sampled_from(",;\t"),
)
def test_any_change_is_read_alike_or_refused(changes, delimiter):
    rows = records(
        price=lambda n: f"{n / 4}", cups=lambda n: str(n % 5), day=lambda n: day(n, "%d/%m/%Y")
    )
    for row, at, cell in changes:
        rows[row][at] = cell
    name = write(text(rows, delimiter=delimiter))
    try:
        same_as_whole(name)
    except InputError as error:
        # A line break moves the lines, and an early date sets the order that later ones break.
        assert "--type" in str(error) and any(
            f"{row + 1}" in str(error) or c in ("a\nb", "01/13/2025") for row, _, c in changes
        )
