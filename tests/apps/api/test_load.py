import pandas as pd
import pytest
from files import workbook, write
from scripted import block

import codeact


def test_a_clean_file_gives_a_plain_frame_and_no_warning(sales, recwarn):
    frame = codeact.load(sales)
    pd.testing.assert_frame_equal(frame, pd.read_csv(sales, parse_dates=["date"]))
    frame.loc[0, "paid"] = 9  # it is the user's to change
    assert not recwarn and frame.attrs == {"notes": [], "warnings": [], "units": {}}


def test_a_doubt_is_a_warning_at_the_callers_line():
    name = write("day,paid\n03/04/2025,$5\n")
    with pytest.warns(codeact.ReadingWarning, match='"day"') as caught:
        frame = codeact.load(name)
        codeact.load_all(name)
    assert {warning.filename for warning in caught} == {__file__}
    assert frame.attrs["units"] == {"paid": "$"} and len(frame.attrs["notes"]) == 2


def test_several_tables(sales):
    book = workbook(menu=[["a"], [1]], costs=[["b"], [2]])
    with pytest.warns(codeact.ReadingWarning, match='"menu" is loaded, but not "costs"'):
        assert list(codeact.load(book)) == ["a"]
    assert list(codeact.load(book, table="costs")) == list(codeact.load(book, sheet=2)) == ["b"]
    frame = pd.DataFrame({"c": [3]})
    assert list(codeact.load_all(book, sales, frame)) == ["menu", "costs", "sales", "frame"]
    with pytest.raises(codeact.InputError, match='Choose from "menu" and "costs"'):
        codeact.load(book, table="cost")


def test_a_keyword_of_pandas_is_not_ignored(sales):
    with pytest.raises(TypeError, match="'sep'"):
        codeact.load(sales, sep=";")


def test_a_question_sees_what_load_sees(ask, model):
    book = workbook(a=[["id", "day"], [10**12, "03/04/2025"], [None, "01/02/2025"]], b=[["n"], [2]])
    notes = write("day: when it was sold {{ marker }}", "notes.md")
    code = "import os\n"
    code += "final_answer([list(tables), os.listdir('data'), df.id.dtype.name, df.day[0].month])"
    model.says(block(code))
    answer = ask("When?", book, date_order="dmy", describe=notes)
    assert (answer.value, answer.warnings) == ([["a", "b"], ["book.xlsx"], "Int64", 4], [])
    assert "when it was sold {{ marker }}" in model.requests[0]["messages"][0]["content"]


def test_a_wide_tables_columns_come_with_the_question(ask, model):
    frame = pd.DataFrame([range(500)], columns=[f"m{n}" for n in range(500)])
    model.says(block("final_answer(1)"))
    ask("What is m321?", write(frame.to_csv(index=False)))
    assert '"m321" (int): 321 to 321' in model.requests[0]["messages"][1]["content"]


def test_private_sends_no_row_that_may_be_data(ask, model):
    with pytest.raises(codeact.InputError, match="--header-row"):
        ask("How much?", write("Alice,2000\nBob,450\n"), private=True)
    assert model.requests == []


def test_a_question_needs_some_rows(ask):
    with pytest.raises(codeact.InputError, match="no rows"):
        ask("How many?", write("a,b\n"))
