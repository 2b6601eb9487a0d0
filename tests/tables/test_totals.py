import pytest
from files import cells, read, report, tables, write
from hypothesis import given, settings
from hypothesis import strategies as st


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
        ("s,n\na,10\nb,20\nc,5\n,35\n", [10, 20, 5]),
        ("s,n,m\na,110,43\nb,20,17\nc,5,21\nAll,135,81\n", [110, 20, 5]),
        ("s,n\na,10\nb,20\nTotal,30\nCount,2\n", [10, 20]),
        ("s,n\na,10\nb,20\nMin,10\nMax,20\nAverage,15\n", [10, 20]),
        ("s,n\na,10\nb,20\n,30\nc,5\nd,6\n,11\n", [10, 20, 5, 6]),
        ("s,n\nNorth,30\na,10\nb,20\nSouth,42\nc,35\nd,7\nGrand Total,72\n", [10, 20, 35, 7]),
        ("r,s,n\nP,a,11\nP,b,22\nP kokku,,33\nL,c,35\nL,d,7\nL kokku,,42\n", [11, 22, 35, 7]),
        ("d,s,n\n2025-03-14,Rent,-50\n2025-03-15,Pay,150\n,Closing balance,290\n", [-50, 150]),
        (
            "d,s,n\n2025-03-14,a,110\n2025-03-15,b,225\n,c/f,335\n,b/f,335\n2025-03-16,c,52\n",
            [110, 225, 52],
        ),
        (
            "s,n,m,k\nQ1,978,1400,1216\nH1,2174,2807,2309\nJan,315,390,404\nFeb,365,480,375\n"
            "Mar,298,530,437\nApr,411,461,340\nMay,378,487,330\nJun,407,459,423\n",
            [315, 365, 298, 411, 378, 407],
        ),
        ("s,n,share\na,5,33.3%\nb,5,33.3%\nc,5,33.3%\nTotal,15,100%\n", [5, 5, 5]),
        ("s,p,n\na,5,10\nb,4,20\nc,7,35\n,Subtotal,65\n,Tax,13\n,Total,78\n", [10, 20, 35]),
        ("s,t,n\na,x,12\nb,y,20\nc,x,31\nd,y,16\n\nBy kind,,\n,x,43\n,y,36\n", [12, 20, 31, 16]),
        ("s,n\na,12\nb,3\n*,15\nc,4\nd,1\n*,5\n**,20\n", [12, 3, 4, 1]),
        (
            "d,n\n2025-03-14,1107\n2025-03-15,2251\n2025-03-16,524\nŁącznie,3882\n",
            [1107, 2251, 524],
        ),
        ("s,n\na,10\nb,20\nc,37\nLines:,3\n", [10, 20, 37]),
        ("s,n\na,11\nb,22\nCarried forward,33\nBrought forward,33\nc,52\n", [11, 22, 52]),
        (
            "d,s,n\n2025-03-01,Opening balance,200\n2025-03-14,Rent,-50\n2025-03-15,Pay,150\n"
            "2025-03-31,Closing balance,300\n",
            [-50, 150],
        ),
        (
            "d,s,n\n,Stan początkowy,2000\n2025-03-14,a,-510\n2025-03-15,b,1535\n"
            ",Stan końcowy,3025\n",
            [-510, 1535],
        ),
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
        "shop,n\nQuay,10\nMill,20\nPark,30\n",
        "shop,n\nQuay,10\nMill,20\nPark,35\nDock,3\n",
        "year,film,by\n1990,a,x\n1990,b,\n1992,c,y\n1992,d,\n",
        "day,s,n\n2025-03-01,Ink,-120.55\n2025-03-02,Tea,-31.17\n2025-03-03,Refund,-151.72\n",
        "firm,n\nShell,5\nTotal,5\nBP,3\n",
        "day,s,n\n2025-03-01,Ink,-20\n2025-03-02,Pay,310\n2025-03-03,New Balance,-120\n",
        "s,t,n\na,x,12\nb,y,20\nc,x,31\nd,,16\ne,,9\n",
        "s,n\nTea,27.89\nCake,5.12\nTea,1.09\nTea,34.10\n",
        "s,n\nLeeds,1001\nYork,2000\nHull,3000\n",
        "s,n,m\na,0,28.97\nb,1,0\nc,0,28.97\n",
        "s,n,m\na,2568451,306346.27\nb,974248,1.2\nc,445,0.72\nd,4624,599\na,2568451,306346.27\n",
        "s,n\nBooks,12\nToys,5\nGames,31\nOther items,5\n",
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
        ("firm,city,n\nBP,Rome,10\nEni,Oslo,20\nTotal,Paris,30\nQ8,Rome,7\n", 4, "as a record"),
        ("s,n\na,10\nb,20\nc,35\nŁącznie,65\n", 3, "small numbers"),
        ("s,n\na,10\nb,20\nc,30\nd,60\n", 4, "as a record"),
        ("y,s,n\n1,f,4\n1,m,3\n1,Total,7\n2,f,5\n2,m,5\n2,Total,11\n", 5, "not the sum"),
        ("s,n,m\nTotal,950,700\na,310,120\nb,205,260\nc,111,99\n", 3, "do not add up"),
        (
            "r,s,n\nN,a,10\nN,b,20\nN Total,,30\nS,c,35\nS,d,7\nS Total,,42\nTotal,,144\n",
            5,
            "not the sum",
        ),
        (
            "r,s,n\nN,a,\nN,b,20\nN Total,,30\nS,c,35\nS,d,7\nS Total,,42\nTotal,,72\n",
            5,
            "not the sum",
        ),
        ("s,n\nFruit,900\n  Figs,310\n  Limes,120\nNuts,70\n", 4, "seems to include"),
        ("day,s,n\n2025-03-14,Rent,-500\n2025-03-15,Pay,1500\n,Stand,2920\n", 3, "no date"),
    ],
)
def test_doubtful_totals_are_named(content, rows, warning):
    table = read(content)
    assert len(table.data) == rows and warning in table.warnings[0]


PLACES = """place,2023,2024,growth
World,"10,245",11030,7.7
Europe,5285,5535,4.7
  North,1385,1585,14.4
  South,3901,3950,1.3
Africa,435,805,85.1
Asia,4525,4690,3.6
  East,1250,1095,-12.4
  West,3275,3595,9.8
"""


def test_nested_totals_become_parents_and_stay_reachable():
    table, totals = tables(write(PLACES))
    assert cells(table)["place"] == ["North", "South", "Africa", "East", "West"]
    assert cells(table)["parent"] == ["Europe", "Europe", None, "Asia", "Asia"]
    assert cells(totals)["2024"] == [11030, 5535, 4690] and table.warnings == []
    assert table.origin.lines.all().tolist() == [4, 5, 6, 8, 9]
    assert totals.origin.lines.all().tolist() == [2, 3, 7]


def test_indentation_is_kept_where_nothing_adds_up():
    table = read("job,hours\nTrade,31.5\n  Shops,26.6\n  Depots,35.1\nMining,41.1\n")
    assert cells(table)["parent"] == [None, "Trade", "Trade", None] and table.warnings == []


def test_an_outline_of_small_numbers():
    table = read(
        "s,n\n2024,16\n  North,7\n    Tea,3\n    Bun,4\n  South,9\n    Tea,9\n"
        "2025,6\n  North,6\n    Tea,1\n    Bun,5\nGrand Total,22\n"
    )
    assert cells(table)["n"] == [3, 4, 9, 1, 5]
    assert cells(table)["parent"] == [2024, 2024, 2024, 2025, 2025]


def test_an_outline_in_columns_fills_them():
    table = read("area,shop,n\nN,,30\n,Quay,10\n,Mill,20\nS,,42\n,Park,35\n,Dock,7\nTotal,,72\n")
    assert cells(table)["area"] == [*"NNSS"] and "parent" not in cells(table)


def test_stray_spaces_are_no_indentation():
    assert "parent" not in cells(read("drink,n\n" + "Tea,3\nMocha,5\n  Tea,4\n  Mocha,3\n" * 3))


def test_totals_among_the_rows_of_one_year():
    table = read(
        "area,year,n\nLand,2023,7412\nLand,2024,7950\nNorth,2023,3101\nNorth,2024,3317\n"
        "South,2023,2207\nSouth,2024,2410\nWest,2023,2104\nWest,2024,2223\n"
    )
    assert "Land" not in cells(table)["area"] and len(table.data) == 6


def test_a_total_that_leaves_out_a_row():
    table = read(
        "s,n,m\nTotal,74120,79503\na,31011,33172\nof which x,1207,988\nb,22073,24101\n"
        "c,21036,22230\n"
    )
    assert "Total" not in cells(table)["s"]


def test_each_breakdown_of_one_total_is_a_table():
    by_age = "who,n,m\nAdults,41760,42697\nChildren,11561,11110\nTotal,53321,53807\n"
    by_mode = "Bus,26111,25289\nRail,27210,28518\nTotal,53321,53807\n"
    first, second, totals = tables(write(by_age + by_mode))
    assert (cells(first)["who"], cells(second)["who"]) == (["Adults", "Children"], ["Bus", "Rail"])
    assert len(totals.data) == 2 and first.warnings == []
    again = "Rent,41760,42697\nPower,11561,11110\nTotal,53321,53807\n"
    assert len(read(by_age + again).data) == 4


def test_sections_that_each_break_down_the_first_row():
    first, *others, _ = tables(
        write(
            "who,n,m,k\nPeople,53321,53807,54990\nSex:,,,\nMen,25760,26697,27001\n"
            "Women,27561,27110,27989\nLanguage:,,,\nFrench,31002,30778,31530\n"
            "Dutch,28417,29931,30114\nAge:,,,\nYoung,11111,12289,12001\nOld,42210,41518,42989\n"
        )
    )
    assert cells(first)["who"] == ["Men", "Women"]
    assert sorted(cells(table)["section"][0] for table in others) == ["Age", "Language"]


def test_a_total_past_rows_of_rates_and_of_some_parts():
    rows = [("Land", 74120, 79503), ("a", 31011, 33172), ("b", 22073, 24101), ("c", 21036, 22230)]
    for between in ("Per cent,{},3.5", "  some {},17,29"):
        lines = (f"{s},{n},{m}\n{between.format(n % 97)}\n" for s, n, m in rows)
        assert "Land" not in cells(read("s,n,m\n" + "".join(lines)))["s"]


def test_percentages_have_the_totals_of_their_counts():
    table = read(
        "s,n,m\nOne,26712,22305\nMen,11201,9213\nWomen,15511,13092\nTwo,34760,30118\n"
        "Three,17233,13870\nOne,26,25\nMen,11,10\nWomen,15,15\nTwo,33,34\nThree,16,17\n"
    )
    assert cells(table)["s"] == ["Men", "Women", "Two", "Three"] * 2


def test_a_margin_is_no_record():
    table = read(
        "s,n,m\nSales,1761737,1888917\nGrants,9033,12390\nWages,1491448,1520422\n"
        "Interest,42522,36500\nMargin,270289,368495\n"
    )
    assert cells(table)["s"] == ["Sales", "Grants", "Wages", "Interest"]


def test_words_over_the_numbers_head_a_section():
    table = read("s,n,m\na,17,4\nb,29,9\nc,8,31\n,Per cent,\na,2.5,1.5\nb,4.5,7.5\n")
    assert cells(table)["section"] == [None] * 3 + ["Per cent"] * 2 and table.warnings == []


def test_the_first_heading_is_no_part_of_the_header():
    rows = "".join(f"d{n},{n * n + 3},{n + 7}\n" for n in range(30))
    table = read(f",Votes,\n,yes,no\nEast:,,\n{rows}West:,,\n{rows}")
    assert cells(table)["section"] == ["East"] * 30 + ["West"] * 30


def test_a_total_in_the_middle_of_a_long_table():
    paid = [n * n % 997 + 0.25 for n in range(5000)]
    rows = [f"s{n % 7},{one}\n" for n, one in enumerate(paid)]
    rows.insert(3000, f"So far,{sum(paid[:3000])}\n")
    assert cells(read("shop,paid\n" + "".join(rows)))["paid"] == paid


@settings(max_examples=25, derandomize=True)
@given(random=st.randoms(use_true_random=True), is_above=st.booleans())
def test_any_tree_of_rounded_sums_gives_its_leaves(random, is_above):
    leaves = []

    def branch(name, depth):
        if not depth:
            leaves.append(name)
            numbers = [random.uniform(100, 9000) for _ in range(3)]
            return numbers, [(name, numbers)]
        count = random.randint(2, 4)
        parts = [branch(name + "abcd"[n], random.randrange(depth)) for n in range(count)]
        sums = [sum(column) for column in zip(*(numbers for numbers, _ in parts), strict=True)]
        rows = [row for _, some in parts for row in some]
        return sums, [(name, sums), *rows] if is_above else [*rows, (name, sums)]

    lines = (f"{name},{a:.1f},{b:.1f},{c:.1f}\n" for name, (a, b, c) in branch("r", 4)[1])
    assert cells(read("s,x,y,z\n" + "".join(lines)))["s"] == leaves


@pytest.mark.parametrize("times", [3, 2000])
def test_a_day_without_its_numbers_is_no_heading(times):
    days = "2025-03-01,1,2.5\n2025-03-02,,\n2025-03-03,7,1.2\n2025-03-04,3,9\n"
    found = cells(read("day,n,m\n" + days * times))
    assert [*found] == ["day", "n", "m"] and found["n"] == [1, None, 7, 3] * times


def test_a_long_table_with_many_rows_that_lack_numbers_keeps_them_all():
    found = cells(read("s,n,m\n" + "a,1,2.5\nb,,\nc,7,1.2\nd,3,9\n" * 2000))
    assert [*found] == ["s", "n", "m"] and found["n"] == [1, None, 7, 3] * 2000


@pytest.mark.parametrize("last", [70805, 70860])
def test_a_near_repeat_of_one_large_record_among_small_ones_is_a_record(last):
    table = read(f"shop,n\nQuay,2\nMill,1\nPark,70838\nHill,1\nDock,{last}\n")
    assert cells(table)["n"] == [2, 1, 70838, 1, last]
