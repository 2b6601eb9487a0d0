"""What reaches the model: no value under --private, and no hidden sheet unless it is named."""

import csv
import io
import json
import runpy
import zipfile

import openpyxl
import pandas as pd
import pytest
import xlwt
from files import workbook, write
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scripted import block

import codeact
from codeact.core.errors import InputError
from codeact.core.settings.options import Settings
from codeact.core.settings.read_options import checked_reading
from codeact.records import read_run
from codeact.tables.open import Loader

MARK = "zq"
"""It is in every value that the tests plant, and in no prompt of codeact's own."""
COUNT = block("final_answer(len(df))")


def opened(*files, frames=None, private=True, **options):
    return Loader(Settings(private=private)).read(files, frames or {}, checked_reading(options))


def as_csv(rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return write(text.getvalue())


def planted(pattern):
    return st.text("bcdfg", min_size=3, max_size=5).map(lambda letters: pattern.format(letters))


FULL_NAMES = planted("Zq{0} Mc{0}")
MAIL = planted("zq{}@example.org")
VALUES = FULL_NAMES | MAIL | planted("Zq{}") | planted("zq{}") | planted("ZQ{}-17")
SENTENCES = planted("The figures for Zq{} were collected at the clinic in the spring.")


@st.composite
def grids(draw):
    """The rows of a sheet, with a marker wherever a file can have a value."""

    def value():
        return draw(VALUES)

    def people(count):
        return draw(st.lists(FULL_NAMES | MAIL, min_size=count, max_size=count, unique=True))

    names, size = ["customer", "city", "amount"], draw(st.integers(2, 5))
    records = [[value(), value(), 10 + 7 * n] for n in range(size)]
    total = ["Total", None, sum(record[2] for record in records)]
    tables = [
        [names, *records],
        records,
        [[draw(FULL_NAMES), "unknown"], *([draw(FULL_NAMES), n] for n in range(size))],
        [names[:2], *(record[:2] for record in records)],
        [record[:2] for record in records],
        [names, [None, None, value()], *records],
        [names, [value()], *records, total, [value()], *records, total],
        [names, *records, [], [value(), value()], [value(), 1], [value(), 2]],
        [["month", *people(2)], ["Jan", 1, 5], ["Feb", 2, 7]],
        [[None, value(), value()], *([value(), 1 + n, 9 * n] for n in range(size))],
        [[None, value(), None], ["city", "price", "cost"], [value(), 1, 5], [value(), 3, 4]],
        [["Patient", value()], ["Age", 34], ["Weight", 70], ["Height", 181]],
        [[draw(SENTENCES)] for _ in range(size)],
    ]
    table = draw(st.sampled_from(tables))
    above = [[], [[value()]], [["Patient", draw(FULL_NAMES)]]]
    if table[0][0] == names[0]:  # Over bare records, these lines would be a header like any other.
        above += [[["Patient", value()]], [["Patient", value(), "Ward"]]]
    below = [[], [[], [f"Source: {value()}"]], [[draw(SENTENCES)]]]
    gap = draw(st.sampled_from([[], [], [[]]]))
    return [
        *draw(st.sampled_from(above)),
        *gap,
        *table,
        *draw(st.sampled_from(below)),
    ]


@st.composite
def documents(draw):
    one, two, three = draw(st.lists(VALUES, min_size=3, max_size=3, unique=True))
    record = {"city": one, "amount": 3}
    return draw(
        st.sampled_from(
            [
                [record, record | {"tags": [{two: 1}]}],
                [{"id": 1, "scores": {one: 1}}, {"id": 2, "scores": {two: 1, three: 4}}],
                [{one: 1}, {two: 2}, {three: 3}],
                {one: 1, two: 2},
                {"users": {one: {"age": 30}, two: {"age": 41}}},
                {one: record, two: record},
                {one: [record, record], two: [record]},
                {"about": one, two: "x", "rows": [record, record]},
            ]
        )
    )


@st.composite
def writers(draw):
    """A function that writes a file and returns its name."""
    rows, document = draw(grids()), draw(documents())
    sheets = {"Sheet1": rows, "notes": [[draw(SENTENCES)], [draw(SENTENCES)]]}
    sheets[draw(VALUES)] = [["day", "dose"], [1, 5], [2, 7]]
    return draw(
        st.sampled_from(
            [
                lambda: as_csv(rows),
                lambda: workbook(**sheets),
                lambda: write(json.dumps(document), "t.json"),
            ]
        )
    )


@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(make=writers())
def test_no_planted_value_is_sent(ask, model, make):
    model.requests.clear()
    model.says(block("print(tables)\ndf"), COUNT)
    try:
        ask("How many?", make(), private=True)
    except InputError as refusal:
        assert "--header-row" in str(refusal)
        assert model.requests == []
    else:
        assert model.requests
        assert MARK not in json.dumps(model.requests).lower()


@settings(max_examples=250, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(make=writers())
def test_no_planted_value_is_a_name(make):
    try:
        found = opened(make())
    except InputError as refusal:
        assert "--header-row" in str(refusal)
    else:
        assert MARK not in str([(t.name, t.data.schema, t.units) for t in found]).lower()


@pytest.mark.parametrize(
    "text",
    [
        "drink,cups\nTea,3\nMocha,4\n",
        "Planet,Albedo\nMars,0.25\nVenus,0.76\n",
        "Region,Units Sold,Net Revenue\nNorth,1,2.5\nSouth,3,4.5\n",
        "Country,2023,2024,2025\nPeru,1,2,4\nChad,5,7,9\n",
        "Till seven\n\nshop,mpg,cyl\nQuay,1,4\nMill,2,6\n",
        "Name,City,Favourite Drink\nAnn,Oslo,Tea\nBob,Rome,Mocha\n",
        "species,habitat\nLion,Savanna\nSeal,Coast\n",
        '{"id": 1, "at": {"lat": 1.5}, "nick": "a"}\n{"id": 2, "at": {"lat": 2.5}}\n',
    ],
)
def test_an_evident_header_needs_no_option(text):
    (table,) = opened(write(text))
    assert table.data.column_names == [*codeact.load("t.csv")]


def test_the_option_settles_a_doubt():
    name = write("Patient,Alice Smith\ndrug,dose\nAspirin,5\nInsulin,7\n")
    with pytest.raises(InputError, match=r'"Alice Smith" in t\.csv.*--header-row'):
        opened(name)
    assert opened(name, header_row=2)[0].data.column_names == ["drug", "dose"]
    assert opened(name, header_row="none")[0].data.column_names == ["column_1", "column_2"]
    assert "Alice Smith" in opened(name, header_row=1)[0].data.column_names


def test_the_option_does_not_vouch_for_another_sheets_record():
    book = workbook(
        doses=[["Ward 7"], ["drug", "dose"], ["Aspirin", 5]],
        people=[["name", "age"], ["Alice", 34], ["Bob", 41]],
    )
    with pytest.raises(InputError, match="one file or --sheet at a time"):
        opened(book, header_row=2)


def test_sheets_that_are_named_after_values_get_neutral_names():
    doses, pulses = [["day", "dose"], [1, 5], [2, 7]], [["hour", "pulse"], [1, 60], [2, 72]]
    book = workbook(Alice=doses, Bob=pulses, Menu=[["drink", "cost"], ["Tea", 1]])
    found = opened(book)
    assert [table.name for table in found] == ["table_1", "table_2", "Menu"]
    assert '"Alice" is table_1' in found[0].warnings[0]
    assert [table.name for table in opened(book, sheet=["Alice", "Bob"])] == ["Alice", "Bob"]


def test_the_names_of_stacked_sheets_are_not_sent(ask, model):
    rows = [["day", "dose", "ward", "pulse"], [1, 5, 3, 60], [2, 7, 3, 64]]
    wider = [[*rows[0], "cost"], [1, 6, 4, 71, 9], [2, 8, 4, 75, 9]]
    book = workbook(Zqann=rows, Zqbob=wider)
    assert len(opened(book)) == 1
    model.says(COUNT)
    assert ask("How many?", book, private=True).value == 4
    assert MARK not in json.dumps(model.requests).lower()


def test_a_pivoted_frame_is_refused_and_a_dicts_keys_are_not_sent(ask, model):
    long = pd.DataFrame({"day": [1, 2], "who": ["zqa", "zqb"], "n": [3, 4]})
    with pytest.raises(InputError, match="--header-row 1"):
        opened(frames={"wide": long.pivot(index="day", columns="who", values="n")})
    model.says(COUNT)
    ask(tables={"maps": pd.DataFrame({"scores": [{"zqa": 1}, {"zqb": 2}]})}, private=True)
    assert MARK not in json.dumps(model.requests)


def hiding(kind):
    """A workbook whose first sheet is hidden."""
    sheets = {"Zq pay": [["zqname", "pay"], ["Zqann", 9]], "sales": [["cups"], [3], [4]]}
    if kind in ("hidden", "veryHidden"):
        book = openpyxl.load_workbook(workbook(**sheets))
        book["Zq pay"].sheet_state, book.active = kind, 1
        book.save("book.xlsx")
        return "book.xlsx"
    if kind in (1, 2):
        book = xlwt.Workbook()
        for name, rows in sheets.items():
            sheet = book.add_sheet(name)
            for at, row in enumerate(rows):
                for column, cell in enumerate(row):
                    sheet.write(at, column, cell)
        book.get_sheet(0).visibility = kind
        book.save("book.xls")
        return "book.xls"
    xml = '<s:style s:name="Zq pay"><s:table-properties t:display="false"/></s:style>'
    for name, rows in sheets.items():
        lines = ("".join(f"<t:table-cell><x:p>{c}</x:p></t:table-cell>" for c in r) for r in rows)
        body = "".join(f"<t:table-row>{line}</t:table-row>" for line in lines)
        xml += f'<t:table t:name="{name}" t:style-name="{name}">{body}</t:table>'
    spaces = " ".join(
        f'xmlns:{short}="urn:oasis:names:tc:opendocument:xmlns:{space}:1.0"'
        for short, space in (("s", "style"), ("t", "table"), ("x", "text"))
    )
    with zipfile.ZipFile("book.ods", "w") as book:
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr("content.xml", f"<document {spaces}>{xml}</document>")
    return "book.ods"


@pytest.mark.parametrize("kind", ["hidden", "veryHidden", 1, 2, "ods"])
def test_a_question_leaves_out_a_hidden_sheet_unless_it_is_named(kind):
    (table,) = opened(book := hiding(kind), private=False)
    assert (table.name, table.origin.shares_file) == ("sales", False)
    assert 'To use "Zq pay"' in table.warnings[0]
    assert not opened(book, private=False, sheet="sales")[0].origin.shares_file
    (table,) = opened(book, private=False, sheet="zq pay")
    assert (table.name, table.origin.shares_file) == ("Zq pay", True)
    with pytest.raises(InputError, match="Hidden sheets are left out"):
        opened(book, private=False, sheet=1)
    assert [*codeact.load_all(book)] == ["sales", "Zq pay"]


def test_a_hidden_sheet_reaches_the_endpoint_by_no_road(ask, model, any_sandbox):
    look = "import glob\nprint([pd.read_excel(p, sheet_name=None) for p in glob.glob('data/*')])"
    model.says(block(f"{look}\nprint(tables)"), block("final_answer(df.cups.sum())"))
    answer = ask("How many?", hiding("veryHidden"), save="run.jsonl")
    assert MARK not in json.dumps(model.requests).lower()
    assert answer.value == 7
    assert ["Hidden sheets are left out" in warning for warning in answer.warnings] == [True]
    assert codeact.replay("run.jsonl", sandbox=any_sandbox, progress=False).verified


def test_a_run_that_used_a_sheet_replays_once_it_is_hidden(ask, model, any_sandbox):
    book = workbook(**{"sales": [["cups"], [3], [4]], "Zq pay": [["zqname", "pay"], ["Zqann", 9]]})
    model.says(block("final_answer(tables['Zq pay'].pay.sum())"))
    ask("How much?", book, save="run.jsonl")
    hiding("hidden")
    assert codeact.replay("run.jsonl", sandbox=any_sandbox, progress=False).value == 9


def test_an_export_finds_its_table_though_a_hidden_sheet_was_left_out(ask, model):
    book = openpyxl.load_workbook(hiding("hidden"))
    book.create_sheet("about").append(["These figures were collected from our tills last spring."])
    book.save("book.xlsx")
    model.says(block("final_answer(len(tables['about'].columns[0]))"))
    answer = ask("How much?", "book.xlsx", save="run.jsonl")
    assert [table.position for table in read_run("run.jsonl").loaded.tables] == [0, 2]
    codeact.export("run.jsonl", "again.py")
    with pytest.warns(codeact.ReadingWarning):
        assert runpy.run_path("again.py")["answers"] == [answer.value]


def test_a_map_is_refused_although_every_record_has_the_same_keys():
    def records(*keys):
        rows = [{"id": n, "score": dict.fromkeys(keys, n)} for n in range(6)]
        return write(json.dumps(rows), "games.json")

    with pytest.raises(InputError, match="--header-row 1"):
        opened(records("zelda", "bob"))
    for fields in (("home", "away"), ("lat", "lng"), ("x", "y")):
        assert opened(records(*fields))
