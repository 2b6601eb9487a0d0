"""A result can be sent as it is: its numbers, its clean copy and its workbooks."""

import io
import json
from pathlib import Path

import docx
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reports import Staff
from scripted import block

import codeact
from codeact.core.paths import sandbox_module
from codeact.core.values import to_text
from codeact.core.values.formats import formatted
from codeact.kernel.formulas import LiveFormulas
from codeact.kernel.spreadsheets import defuse

BY_YEAR = """
t = df.groupby('year', as_index=False).agg(revenue=('amount', 'sum'), units=('units', 'sum'))
t['change'] = t.revenue.pct_change()
"""


@pytest.fixture
def orders():
    frame = {
        "order_id": [100001, 100002, 100003],
        "year": [2024, 2025, 2025],
        "note": ["=SUM(B2:B3)", "ok", "=1+1"],
        "units": [12000, 500, 700],
        "amount": [2479675.5, 1205000.0, 122.37],
    }
    pd.DataFrame(frame).to_csv("orders.csv", index=False)
    return "orders.csv"


@pytest.mark.parametrize(
    ("code", "name", "numbers", "question", "kind"),
    [
        ("final_answer(s / s.sum())", "amount", [0.4, 0.6], "Split?", "share"),
        ("final_answer(b / a - 1)", "", [1.7], "And now?", "share"),
        ("final_answer(((b - a) / a).round(3))", "amount", [-0.514], "Versus plan?", "share"),
        ("final_answer((df.x > 3).mean())", "", [0.25], "How often?", "share"),
        ("final_answer(won / len(df))", "", [0.25], "What share was won?", "share"),
        ("t['margin'] = t.profit / t.sales", "margin", [0.31], "", "share"),
        ("t = sql('select a, sum(x) / sum(y) as growth from t')", "growth", [0.1], "", "share"),
        ("t['gap'] = t.a - t['b']\nt['rel'] = t.gap / t.b", "rel", [1.4], "", "share"),
        ("whole = s.sum()\nfinal_answer(s / whole)", "", [0.4], "Split?", "share"),
        ("t = df[['share']]", "share", [0.2, 0.8], "", "share"),
        ("t['growth'] = 100 * s.pct_change()", "growth", [0.5, -0.3], "", None),
        ("x = a / b\nx *= 100\nfinal_answer(x)", "", [0.5], "What share?", None),
        ("t = sql('select 100.0 * x / y as share from t')", "share", [0.5], "", None),
        ("final_answer(df.rate.mean())", "", [0.25], "The mean interest rate?", None),
        ("final_answer(df.growth_pct)", "growth_pct", [0.5], "Growth?", None),
        ("final_answer(usd / eur)", "", [0.92], "The exchange rate?", "amount"),
        ("t['margin'] = t.sales - t.cost", "margin", [0.31], "", None),
        ("final_answer(df.a.corr(df.b))", "", [0.8], "Growth and price?", None),
        (
            "t = s.pct_change().to_frame()\nt['cost'] = c\nfinal_answer(t)",
            "cost",
            [9.5],
            "",
            "money",
        ),
        ("final_answer(df.paid.mean())", "paid", [3.3125], "Mean?", "money"),
        ("final_answer(sql('select sum(x) from t').iloc[0, 0])", "", [80350], "All?", "amount"),
        ("final_answer(sql('select y, sum(x) from t').iloc[0, 0])", "", [2025], "Best?", None),
        ("final_answer(len(df))", "", [2025], "Rows?", "amount"),
        (
            "final_answer(s.sum().idxmax())",
            "",
            [2025],
            "Which year had the most total sales?",
            None,
        ),
        ("final_answer(df.order_id.max())", "", [100003], "The last order?", None),
    ],
)
def test_a_number_is_a_share_only_on_evidence(code, name, numbers, question, kind):
    assert sandbox_module("number_kinds").NumberKinds([code]).of(name, numbers, question) == kind


@given(
    st.lists(st.floats(-1e12, 1e12), min_size=1, max_size=5), st.sampled_from(["share", "money"])
)
def test_a_format_keeps_each_number_and_makes_no_zero(numbers, kind):
    for number, text in zip(numbers, formatted(numbers, {"": kind}), strict=True):
        read = float(to_text(text).replace(",", "").rstrip("%")) / (100 if kind == "share" else 1)
        assert read == pytest.approx(number, abs=0.0051) and (read or abs(number) < 1e-6)


def test_a_clean_report_has_no_code_and_no_marks_of_cells(model, sales, any_sandbox):
    staff = Staff(model)
    staff.say()
    report = staff.report(sales, sandbox=any_sandbox, out="a.md", clean=True)
    codeact.export("last", "a.xlsx", clean=True)
    for text in (report.text, Path("a.md").read_text()):
        assert "Latte brought in 7.25. Tea" in text and "cell" not in text and "groupby" not in text
    assert any(sheet.auto_filter.ref == "A1:B4" for sheet in openpyxl.load_workbook("a.xlsx"))


def test_people_get_formats_and_a_clean_copy_and_programs_exact_values(cli, ready, model, orders):
    model.says(
        block(f"{BY_YEAR}t.plot(x='year')\nfinal_answer(t)"),
        block("print(df.amount.sum())"),
        "In all it came to 3,684,797.87 [cell 1].",
    )
    done = cli("chat", orders, typed="By year?\n/rows -51.4%\n/py secret = 1\nIn all?")
    assert "2025  1,205,122.37   1,200     -51.4%" in done.stdout and done.returncode == 0
    for name in ("a.html", "a.md", "a.docx", "a.xlsx"):
        assert cli("export", "last", name, "--clean").returncode == 0
    word = docx.Document("a.docx").element.xml
    for text in (Path("a.html").read_text(), Path("a.md").read_text(), word):
        assert all(one in text for one in ("1,205,122.37", "51.4%", "3,684,797.87"))
        assert not any(one in text for one in ("groupby", "cell 1", "secret", "100002", "2,025"))
    book = openpyxl.load_workbook("a.xlsx")
    sheet = book["Q1 By year"]
    assert [c.number_format for c in sheet[3]] == ["General", "#,##0.00", "#,##0", "0.0%"]
    assert (sheet.auto_filter.ref, sheet["B3"].value) == ("A1:D3", 1205122.37)
    assert book["Answers"].row_dimensions[3].height >= 15
    assert book["Answers"]["B3"].value == "In all it came to 3,684,797.87."
    assert "must end in" in cli("export", "last", "a.py", "--clean").stderr

    Path(orders).write_text(Path(orders).read_text() + "100004,2025,ok,1,1000000\n")
    done = cli("replay", "last", "--json", "--out", "b.md", "--clean")
    assert json.loads(done.stdout)["answers"][0]["value"][1]["revenue"] == 2205122.37
    assert "-51.4% → -11.1% (+40.3 points)" in done.stderr
    assert "2,205,122.37" in Path("b.md").read_text() and "```" not in Path("b.md").read_text()


WORKBOOK = f"""{BY_YEAR}
t['each'] = [f'=B{{row}}/C{{row}}' for row in range(2, len(t) + 2)]
t.loc[len(t)] = ['Total', f'=SUM(B2:B{{len(t) + 1}})', '=SUM(C2:C' + str(len(t) + 1) + ')', None,
    '=HYPERLINK("x")']
with pd.ExcelWriter('out/pack.xlsx') as book:
    t.to_excel(book, sheet_name='years', index=False)
    df.to_excel(book, sheet_name='orders', index=False)
final_answer('pack.xlsx')"""


def test_a_workbook_is_dressed_and_has_the_formulas_that_were_asked_for(ready, model, orders):
    Path(orders).write_text(Path(orders).read_text().replace("B2:B3", "C2:C9"))
    model.says(block(WORKBOOK))
    with codeact.Analyst(orders, progress=False) as analyst:
        books = [analyst.ask(q).files[0] for q in ("A workbook", "A workbook, with formulas")]
    unasked, asked = map(openpyxl.load_workbook, books)

    def live(book):
        return [c.value for sheet in book for row in sheet for c in row if c.data_type == "f"]

    assert live(unasked) == []
    assert live(asked) == ["=B2/C2", "=B3/C3", "=SUM(B2:B3)", "=SUM(C2:C3)"]
    stored = openpyxl.load_workbook(books[1], data_only=True)["years"]
    assert (stored["B4"].value, stored["C4"].value) == (pytest.approx(3684797.87), 13200)
    years, rows = asked
    assert years["E2"].number_format == "#,##0.00"
    assert (years.freeze_panes, years.auto_filter.ref, years["A1"].font.b) == ("A2", "A1:E3", True)
    assert [c.number_format for c in years[3]][:4] == ["General", "#,##0.00", "#,##0", "0.0%"]
    assert rows["A2"].number_format == "General" and rows.column_dimensions["E"].width > 12


@pytest.mark.parametrize(
    ("formula", "is_live"),
    [
        ("IF('Q 1'!$B2>0,ROUND(B2/C2,2),\"n/a\")", True),
        ("SUMIF(orders!B:B,A2,orders!E:E)", True),
        ('WEBSERVICE("x")', False),
        ("SUM([1]a!A1)", False),
        ("a|b!A1", False),
        ("SUM(named)", False),
    ],
)
def test_a_live_formula_only_calculates(formula, is_live):
    book = openpyxl.Workbook()
    book.active["A1"] = f"={formula}"
    book.save(saved := io.BytesIO())
    test = LiveFormulas("With formulas", ["x = f'={y}'"], [])
    assert defuse("a.xlsx", saved.getvalue(), io.BytesIO(), test) == (not is_live)


@pytest.mark.parametrize(
    ("formula", "result"),
    [
        ("-B1^2+B2*(B3-1)/4", 9.625),
        ("SUM(B:B,'the plan'!$A$1,1)", 114.5),
        ("ROUND(B2,0)+ROUND(1.005,2)+AVERAGE(A1:B2)", 6.26),
        ('IF(A1="NORTH",IFERROR(B1/B9,"n/a"),0)', "n/a"),
        ('SUMIF(A1:A3,"north",B1:B3)+COUNTIFS(A:A,"<>South",B:B,">2")', 13),
        ('SUMIF(A1:A3,"N*",B1:B3)', None),
        ("B1/B9", None),
        ("B1+A1", None),
        ("B1%", None),
        ("NPV(0.1,B1:B3)", None),
        ("'the plan'!B1", None),
    ],
)
def test_a_formula_gets_its_value_or_none(formula, result):
    book = openpyxl.Workbook()
    for row in (["North", 2], ["South", 2.5], ["North", 10]):
        book.active.append(row)
    book.create_sheet("the plan").append([99, "=Sheet!D1"])
    cell = book.active.cell(1, 4, f"={formula}")
    found = sandbox_module("calculator").Calculator(book).result(cell)
    assert found == (pytest.approx(result) if isinstance(result, float) else result)


def test_a_workbook_has_each_table_of_an_answer_with_all_its_rows(ready, model):
    pd.DataFrame({name: range(13_000) for name in "abcd"}).to_csv("long.csv", index=False)
    model.says(block("final_answer({'all': df * 2, 'few': df.tail(2), 'most': df.a.max()})"))
    codeact.ask("Doubled?", "long.csv", progress=False)
    codeact.export("last", "a.xlsx", clean=True)
    book = openpyxl.load_workbook("a.xlsx", read_only=True)
    assert book.sheetnames == ["Answers", "Q1 all", "Q1 few"]
    rows = [*book["Q1 all"].values]
    assert (len(rows), rows[-1]) == (13_001, (25_998,) * 4)
    assert book["Answers"]["B2"].value.replace(",", "").endswith("few: 2 rows\nmost: 12999")
    page = codeact.export("last", "a.md", clean=True).read_text()
    assert "**few**" in page and page.count("| a | b | c | d |") == 2 and "```" not in page

    Path("long.csv").write_text("a,b,c,d\n1,2,3,4\n")
    with pytest.raises(codeact.InputError, match="data has changed"):
        codeact.export("last", "b.xlsx", clean=True)
