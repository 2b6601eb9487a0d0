"""The rows in the terminal, in a chat, in a notebook, on a page and in a workbook."""

import re

import openpyxl
import pytest
from scripted import block

import codeact

CODE = """\
df['tip'] = df.paid * 0.1
lattes = df[df.drink == 'Latte']
final_answer({
    'share': round(lattes.paid.sum() / df.paid.sum() * 100, 1),
    'tips': lattes.tip.sum(),
    'daily': df.groupby('drink').paid.sum().mean(),
    'cards': df.card.nunique(),
    'trend': df.paid.interpolate().iloc[-1] + 0.5812,
})"""


def text_of(html):
    return " ".join(re.sub(r"(?s)<style>.*?</style>|<[^>]+>", " ", html).split())


def test_a_chat_shows_the_steps_and_opens_a_figure(cli, ready, model, sales):
    model.says(block(CODE))
    typed = "/rows\nLattes?\n/rows\n/rows 0.7250\n/rows 99\n/rows 2.5812\n"
    done = cli("chat", sales, typed=typed)
    assert "There is no answer yet" in done.stderr and "has no figure 99" in done.stderr
    assert (
        "Rows of 54.7: (sales.csv, 4 rows → drink is Latte: 2 rows → sum of paid) ÷" in done.stderr
    )
    numerator = "\n\nsales.csv, 4 rows → drink is Latte: 2 rows → sum of paid:\n\nline"
    assert numerator in done.stdout and "\n\nsales.csv, 4 rows → sum of paid:\n" in done.stdout
    assert "type /rows and one of 54.7, 0.725, 4.4167, 2 and 2.5812" in done.stdout
    assert (
        "0.725: sales.csv, 4 rows → drink is Latte: 2 rows → sum of (paid × 0.1)\n\n"
        "line  drink  paid  date        card\n"
        "   2  Latte   3.5  2025-03-01  A-1\n"
        "   4  Latte  3.75  2025-03-18  A-2\n"
        "sales: 2 rows. Used: drink and paid."
    ) in done.stdout
    assert "2.5812: rows not traced.\n\nIt is from cell 1:\n\ndf['tip']" in done.stdout


def test_a_chat_opens_a_repeated_cell_and_a_bar(cli, ready, model, sales):
    chart = "df.groupby('drink').paid.sum().plot.bar()\nfinal_answer('See the chart.')"
    model.says(block("final_answer(df.drink.value_counts())"), block(chart))
    shown = cli("chat", sales, typed="Cups?\n/rows 1\nA chart?\n/rows latte\n").stdout
    assert "1 (Mocha, count): sales.csv, 4 rows → drink is Mocha: 1 row" in shown
    assert "1 (Tea, count): sales.csv, 4 rows → drink is Tea: 1 row" in shown
    assert "7.25 (Latte): sales.csv, 4 rows → drink is Latte: 2 rows → sum of paid" in shown


def test_cells_that_hold_the_same_figure_each_have_their_own_rows(ask, ready, model):
    model.says(block("final_answer(df.drink.value_counts())"))
    answer = ask(save="run.jsonl")
    assert [cited.rows for cited in answer.citations if cited.figure == "1"] == [None]
    for shown in (answer._repr_html_(), codeact.export("run.jsonl", "page.html").read_text()):
        fold = text_of(shown).partition("1: stands in 2 cells")[2]
        assert re.search("Mocha, count: sales.csv.* 3 Mocha .* Tea, count: .* 5 Tea ", fold)
    book = openpyxl.load_workbook(codeact.export("run.jsonl", "check.xlsx"))
    sheets = {sheet["B2"].value: sheet["A8"].value for sheet in book.worksheets[-2:]}
    assert sheets == {"1 (Mocha, count)": 3, "1 (Tea, count)": 5}


def test_a_card_a_page_and_a_workbook_hold_the_rows(ask, ready, model, sales, tmp_path):
    sales.write_text(sales.read_text().replace("Mocha", "=1+1"))
    model.says(block(CODE))
    answer = ask(save="run.jsonl")
    fold = "0.725: 2 rows of sales sales.csv, 4 rows → drink is Latte: 2 rows → sum of (paid × 0.1)"
    rows = " line drink paid date card 2 Latte 3.5 2025-03-01 A-1 4 Latte 3.75"
    page = text_of(codeact.export("run.jsonl", "page.html").read_text())
    for shown in (text_of(answer._repr_html_()), page):
        assert fold + rows in shown and "2.5812: rows not traced It is from cell 1:" in shown

    for _ in range(2):  # An untouched workbook may be replaced.
        book = openpyxl.load_workbook(codeact.export("run.jsonl", "check.xlsx"))
    index, share, tips, daily, cards = book.worksheets[-5:]
    assert [cell.value for cell in index[2]][1:4] == ["54.7", "='1. 54.7'!$B$3", "4 rows"]
    assert index["D6"].value == "rows not traced"
    assert share["B3"].value == "=ROUND(((SUM($D$8:$D$9)/SUM($D$13:$D$16))*100),1)"
    assert [row[0].value for row in share["A13:A16"]] == [2, 3, 4, 5]
    assert (share["C14"].value, share["C14"].data_type) == ("=1+1", "s")
    assert (tips["B3"].value, tips["F9"].value) == ("=SUM($F$8:$F$9)", "=(D9*0.1)")
    assert (daily["B3"].value, daily["A8"].value) == ("=AVERAGE($A$8:$A$10)", "=SUM($D$13)")
    assert cards["B3"].value.startswith("=SUMPRODUCT(")

    sales.write_text(sales.read_text().replace("3.75", "9.75"))
    page = text_of(codeact.export("run.jsonl", "later.html").read_text())
    assert fold in page and "9.75" not in page and rows not in page
    with pytest.raises(codeact.InputError, match="data has changed"):
        codeact.export("run.jsonl", "later.xlsx")
    codeact.replay("run.jsonl", out="later.xlsx", progress=False)
    later = openpyxl.load_workbook("later.xlsx", data_only=True)
    assert later["Figures"]["C3"].value == pytest.approx(1.325)
