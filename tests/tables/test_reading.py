import csv
import io
from datetime import date, datetime
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from codeact.errors import InputError
from codeact.tables import read_tables


def read(content):
    Path("t.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    return read_tables(["t.csv"], {})[0]


def column(*cells, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([("n", "x"), *enumerate(cells)])
    table = read(text.getvalue())
    return table.data["x"].to_pylist(), table.warnings


@pytest.mark.parametrize(
    "content",
    [
        "shop,cups\nQuay,10\nMill,20",
        "\ufeffshop;cups\r\nQuay;10\r\nMill;20\r\n",
        "shop\tcups\rQuay\t10\rMill\t20\r",
        "sep=|\nshop|cups\nQuay|10\nMill|20\n",
        "shop,cups\nQuay,10\nMill,20\n".encode("utf-16"),
        '"shop", "cups"\n"Quay", 10\n"Mill" ,20\n'.replace('" ,', '",'),
        " shop , cups \nQuay , 10 \n Mill,20\n",
        "Sales, as exported;\n\nshop;cups\nQuay;10\n;\nMill;20\n\n",
        "shop,cups,\nQuay,10,\nMill,20,\n",
        "shop,cups\nQuay,10,\nMill,20,\n",
        ",shop,cups\n,Quay,10\n,Mill,20\n",
        "shop,cups\nQuay,10\nshop,cups\nMill,20\n",
        "shop,cups\nQuay,10\nMill,20\nTotal,30\n",
        "shop,cups\nQuay,10\nMill,20\nTotal sales,30\n",
        "```csv\nshop,cups\nQuay,１０\nMill,20\n```\n",
    ],
)
def test_layouts_give_the_clean_table(content):
    table = read(content)
    assert table.data.to_pydict() == {"shop": ["Quay", "Mill"], "cups": [10, 20]}
    assert table.warnings == []


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", "", "N/A"], [1, None, None]),
        (["1,234.50", "7"], [1234.5, 7]),
        (["1.234,50", "0,5"], [1234.5, 0.5]),
        (["1 234", "12'345"], [1234, 12345]),
        (["$5.00", "($2.50)", "-$1", "$(3)", "4-"], [5, -2.5, -1, -3, -4]),
        (["12.5%", "3%"], [12.5, 3]),
        (["30 ml", "120ml"], [30, 120]),
        (["3504.", "1e5", "3.5"], [3504, 100_000, 3.5]),
        (["192.168.100.101"], ["192.168.100.101"]),
        (["1.5e-3", "2"], [0.0015, 2]),
        (["00501", "90210"], ["00501", "90210"]),
        (["9007199254740993", ""], ["9007199254740993", None]),
        (["1E5", "2E7"], ["1E5", "2E7"]),
        (["DE", "NA", "None"], ["DE", "NA", "None"]),
        (["Cafe\u0301"], ["Caf\xe9"]),
        (["Tea\0"] + ["Mocha"] * 30, ["Tea"] + ["Mocha"] * 30),
        (["TRUE", "false"], [True, False]),
        (["Tea", "TEA ", "Tea", " tea"], ["Tea"] * 4),
        (["aB1", "Ab1", "aB1", "m", "M"], ["aB1", "Ab1", "aB1", "m", "M"]),
        (["1.2.10", "1.3.11"], ["1.2.10", "1.3.11"]),
        (["2024/3/1 9:05", "2024-03-02"], [datetime(2024, 3, 1, 9, 5), datetime(2024, 3, 2)]),
        (["03/04/2025", "13/04/2025"], [datetime(2025, 4, 3), datetime(2025, 4, 13)]),
        (["4/3/25 12:30 AM", "4/13/25"], [datetime(2025, 4, 3, 0, 30), datetime(2025, 4, 13)]),
        (["1-Mar-24", "March 2, 2024"], [datetime(2024, 3, 1), datetime(2024, 3, 2)]),
        (["2024-03-01T23:30:00+02:00"], [datetime(2024, 3, 1, 23, 30)]),
    ],
)
def test_columns(cells, values):
    assert column(*cells) == (values, [])


@pytest.mark.parametrize(
    ("cells", "delimiter", "values", "warning"),
    [
        (["03/04/2025"], ",", [datetime(2025, 3, 4)], "04 March 2025"),
        (["03.04.2025"], ",", [datetime(2025, 4, 3)], "03 April 2025"),
        (["13/01/2025", "01/13/2025"], ",", ["13/01/2025", "01/13/2025"], "kept as text"),
        (["1,234"], ",", [1234], "decimal mark"),
        (["1,2", "5"], ",", [1.2, 5], "decimal mark"),
        (["24-03-15"], ",", [datetime(2015, 3, 24)], "two-digit years"),
        (["15/03/68"], ",", [datetime(2068, 3, 15)], "15 March 2068"),
        (["1.234"], ";", [1234], "decimal mark"),
        (["1", "2", "three"], ",", ["1", "2", "three"], 'line 4 has "three"'),
        (["$1", "€2"], ",", ["$1", "€2"], "mixes $ and €"),
    ],
)
def test_doubtful_columns_are_named(cells, delimiter, values, warning):
    read_values, (said,) = column(*cells, delimiter=delimiter)
    assert read_values == values and warning in said and 't.csv: Column "x"' in said


@pytest.mark.parametrize(
    ("content", "rows", "warning"),
    [
        ("firm,pumps\nShell,5\nBP,7\nTotal,9\n", 3, 'Line 4 is labelled "Total"'),
        ("a,b\nx,1\ny,2\n\nSource: our till\n", 2, "Line 5, below the table"),
        ("a,b,c\nx,1,2\ny,2\n", 2, "Too few fields on line 3"),
        ("Quay,10\nMill,20\n", 1, "looks like data"),
        ("id,firm,price\n1,Shell,1.5\n2,BP,1.6\n3,Total,1.7\n4,Esso,1.8\n", 4, "it stays"),
        ("id,name,,,\n1,a,2,3,4\n2,b,2,3,4\n", 2, '"column_3"'),
        ("a,a\n1,2\n", 1, '"a_2"'),
        ("price,city\n€5,São Paulo\n".encode("cp1252"), 1, "Read as Windows-1252"),
    ],
)
def test_doubtful_layouts_are_named(content, rows, warning):
    table = read(content)
    assert len(table.data) == rows and warning in table.warnings[0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (" \n\n", "is empty"),
        ("a,b\n", "no rows"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "line 3: 3 fields"),
        ('a,b\n1,"open\n2,x\n', "line 2: a quoted field"),
        ("a,b\n" + "x,y\n" * 9 + "x,good, fast, cheap\nx,y\n", "line 11: 4 fields"),
        ("a\n" + "x\n" * 9 + "x,y\nx\n", "line 11: 2 fields"),
        ('[{"a": 1}]', "JSON"),
        (b"PK\x03\x04" + bytes(200), "binary"),
        (",".join("c" * 5001), "limit of 5000 columns"),
    ],
    ids=range(9),
)
def test_refusals(content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("content", "columns", "warning"),
    [
        ("shop,size\n,ml\nQuay,30\n", {"shop": ["Quay"], "size": [30]}, "taken as units"),
        (
            "shop,2024,,2025,\n,in,out,in,out\nQuay,1,2,3,4\n",
            {"shop": ["Quay"], "2024 in": [1], "2024 out": [2], "2025 in": [3], "2025 out": [4]},
            "one header",
        ),
        (
            "order_date,updates\n45669.5,45669\n",
            {"order_date": [datetime(2025, 1, 12, 12)], "updates": [45669]},
            "day numbers",
        ),
    ],
)
def test_what_spreadsheets_leave_behind(content, columns, warning):
    table = read(content)
    assert table.data.to_pydict() == columns and warning in table.warnings[0]


@pytest.mark.parametrize("name", ["BMI", "MZ", "ID3"])
def test_a_header_is_no_magic_number(name):
    assert read(f"{name},age\n" + "21.5,30\n" * 50).data.column_names == [name, "age"]


def test_a_first_row_of_gaps_is_a_row():
    assert read("a,b\nNA,NA\n1,2\n3,4\n").data["a"].to_pylist() == [None, 1, 3]
    assert read("name,,score\nAl,x,NA\nBo,y,4\n").data["name"].to_pylist() == ["Al", "Bo"]


def test_tables_with_one_name_are_kept_apart(sales):
    frame = pd.DataFrame({"mixed": [1, "a"], 2: [1.5, None]})
    tables = read_tables([sales, sales], {"sales": frame})
    assert [table.name for table in tables] == ["sales_2", "sales_3", "sales"]
    assert tables[2].data.to_pydict() == {"mixed": ["1", "a"], "2": [1.5, None]}
    assert "mixes types" in tables[2].warnings[0]


WORDS = st.text('xyzé字 ,;"\n|', max_size=8).map(lambda text: f"w{text}w")
ROWS = st.tuples(
    WORDS,
    st.integers(-(10**14), 10**14),
    st.integers(-(10**8), 10**8).map(lambda cents: cents / 100),
    st.dates(date(1900, 1, 1), date(2100, 1, 1)).map(lambda d: datetime(d.year, d.month, d.day)),
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    rows=st.lists(ROWS, min_size=1, max_size=8),
    delimiter=st.sampled_from(",;\t|"),
    mark=st.sampled_from(".,"),
    ending=st.sampled_from(["\n", "\r\n"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_any_dialect_reads_back(rows, delimiter, mark, ending, quoting, encoding):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator=ending, quoting=quoting)
    writer.writerow(["word", "count", "price", "day"])
    writer.writerows((w, n, f"{p:.2f}".replace(".", mark), d.date()) for w, n, p, d in rows)
    table = read(text.getvalue().encode(encoding))
    assert [tuple(row.values()) for row in table.data.to_pylist()] == rows
