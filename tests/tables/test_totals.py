import pytest
from files import cells, read, report, tables, write


@pytest.mark.parametrize(
    "label",
    [
        *("Total", "TOTAL:", "Grand Total", "Total sales", "Sub-total", "Summe", "Gesamt"),
        *("Total général", "Totale", "Totaal", "Razem", "Итого", "合计", "合計", "합계", "المجموع"),
    ],
)
def test_a_total_that_adds_up_is_set_aside(label):
    table = read(f"shop,cups\nQuay,10\nMill,20\n{label},30\n")
    assert cells(table)["cups"] == [10, 20] and table.warnings == [] and "line 4" in report(table)


@pytest.mark.parametrize(
    "content",
    [
        "day,n\n2025-01-01,10\n2025-01-02,20\nTotal,30\n",
        "s,n\nTotal,30\na,10\nb,20\n",
        "s,t,n\na,x,10\nb,y,20\n,Total,30\n",
        "s,n,share\na,10,33%\nb,20,67%\nTotal,30,100%\n",
        "s,n,price\na,10,2.5\nb,20,3.5\nTotal,30,3.17\n",
        "s,n,paid\na,10,0.33\nb,20,0.33\nTotal,30,0.67\n",
        "s,n\na,$10.00\nb,$20.00\n\nTotal,$30.00\n",
    ],
)
def test_totals_in_other_forms(content):
    table = read(content)
    assert cells(table)["n"] == [10, 20] and table.warnings == []


def test_the_labels_column_gets_its_type_back():
    assert cells(read("year,n\n2024,10\n2025,20\nTotal,30\n"))["year"] == [2024, 2025]


def test_subtotals_and_their_headings():
    text = (
        "item,n\nHot,\ntea,1\nmocha,5\nSubtotal,6\nCold,\nsoda,4\nSubtotal,4\n"
        "Food,\nbun,7\ncake,2\nSubtotal,9\nTotal,19\n"
    )
    table, totals = tables(write(text))
    assert cells(table)["n"] == [1, 5, 4, 7, 2] and '"Hot", "Cold" and "Food"' in report(table)
    assert cells(table)["section"] == ["Hot", "Hot", "Cold", "Food", "Food"]
    assert (totals.name, cells(totals)["n"]) == ("t totals", [6, 4, 9, 19])


@pytest.mark.parametrize(
    ("content", "kept"),
    [
        ("s,n\na,1\nb,2\nTotal,3\n", [1, 2]),
        ("r,s,n\nN,a,50\nN Total,,50\nS,b,20\nS Total,,20\n", [50, 20]),
        ("s,n\na,10\nb,20\nTotal,30\nprovisional,\n", [10, 20]),
        ("s,n\na,120\nTotal,120\nb,341\nTotal,341\n", [120, 341]),
        (
            "s,y,n\nf,2020,10\nf,2021,11\nm,2020,12\nm,2021,13\nTotal,2020,22\nTotal,2021,24\n",
            [10, 11, 12, 13],
        ),
        ("s,n,share\na,5,33.3%\nb,5,33.3%\nc,5,33.3%\nTotal,15,100%\n", [5, 5, 5]),
    ],
)
def test_totals_that_are_easy_to_miss(content, kept):
    table = read(content)
    assert (cells(table)["n"], table.warnings) == (kept, [])


def test_a_record_that_lacks_its_number_is_no_heading():
    text = "s,n\nN,\nN,4\nN,5\nSubtotal,9\nS,\nS,1\nS,6\nSubtotal,7\n"
    assert cells(read(text)) == {"s": [*"NNNSSS"], "n": [None, 4, 5, None, 1, 6]}


def test_a_chosen_type_does_not_hide_a_total():
    table = read("no,n\n007,1\n008,5\nTotal,6\n", types={"no": "integer"})
    assert (cells(table), table.warnings) == ({"no": [7, 8], "n": [1, 5]}, [])


def test_thousands_of_subtotals():
    groups = (f"g{n},a,{n}\ng{n},b,5\ng{n} Total,,{n + 5}\n" for n in range(3000))
    assert len(read("group,item,n\n" + "".join(groups)).data) == 6000


@pytest.mark.parametrize(
    "content",
    [
        "firm,pumps\nShell,40\nEsso,25\nTotal,31\n",
        "id,firm,price\n1,Shell,1.5\n2,BP,1.6\n3,Total,1.55\n4,Esso,1.8\n",
        "day,dish,n\nMon,Cola,4\nMon,Tea,2\nMon,Dim Sum,6\n",
        "film,oscars\nAlien,1\nHeat,0\nTotal Recall,1\n",
        "rating,n\nGood,10\nPoor,3\nAverage,9\n",
        "firm,n\nShell,5\nTotal,5\nBP,3\n",
        "rank,film,gross\n1,Up,90\n2,Jaws,80\n3,Total Recall,70\n",
        "year,firm,n\n2024,Shell,4\n2024,BP,3\n2024,Total,2\n2025,Shell,5\n2025,Total,1\n",
    ],
)
def test_a_company_named_total_stays(content):
    table = read(content)
    assert len(table.data) == content.count("\n") - 1 and table.warnings == []


def test_a_company_named_total_beside_a_real_total():
    assert cells(read("firm,n\nShell,40\nTotal,31\nEsso,25\nTotal,96\n"))["n"] == [40, 31, 25]


@pytest.mark.parametrize(
    ("content", "rows", "warning"),
    [
        ("s,n\na,10\nb,20\nTotal,31\n", 3, "not the sum"),
        ("s,n,m\na,10,1\nb,20,5\nTotal,30,9\n", 2, "do not add up"),
        ("s,n\na,10\nb,20\nc,5\n,35\n", 4, "not labelled"),
        ("s,n,m\na,10,4\nb,20,1\nc,5,2\nAll,35,7\n", 4, "not labelled"),
        ("firm,city,n\nBP,Rome,10\nEni,Oslo,20\nTotal,Paris,30\nQ8,Rome,7\n", 4, "as a record"),
        ("s,n\na,10\nb,20\nTotal,30\nCount,2\n", 3, '"Count 2"'),
        ("s,n\na,10\nb,20\nMin,10\nMax,20\n", 4, "may sum up"),
        ("s,n\nAll shops,30\na,10\nb,20\n", 3, "not labelled"),
        ("s,n\na,10\nb,20\n,30\nc,5\nd,6\n,11\n", 6, "lines 4 and 7"),
        ("s,n\na,10\nb,20\nAverage,15\n", 3, "may sum up"),
        ("y,s,n\n1,f,4\n1,m,3\n1,Total,7\n2,f,5\n2,m,5\n2,Total,11\n", 6, "not the sum"),
    ],
)
def test_doubtful_totals_are_named(content, rows, warning):
    table = read(content)
    assert len(table.data) == rows and warning in table.warnings[0]
