import pytest
from files import cells, read, report, tables, write

from codeact.core.errors import InputError

CLEAN = {"shop": ["Quay", "Mill"], "cups": [10, 20]}


@pytest.mark.parametrize(
    "content",
    [
        "shop,cups\nQuay,10\nMill,20",
        "shop,cups\nQuay,10\nMill,20\n\x1a\r\n",
        "shop,cups\nQuay,10\nMill,20\nInternal use only,\n",
        "shop,cups\nQuay,10\nMill,20\n1,Cups that were given away are not counted.\n",
        "\ufeffshop;cups\r\nQuay;10\r\nMill;20\r\n",
        "shop\tcups\rQuay\t10\rMill\t20\r",
        "shop,cups\r\r\nQuay,10\r\r\nMill,20\r\r\n",
        "shop~cups\nQuay~10\nMill~20\n",
        "\ufeffsep=;\nshop;cups\nQuay\xa0;10\nMill;20\n",
        "sep=|\nshop|cups\nQuay|10\nMill|20\n",
        "shop,cups\nQuay,10\nMill,20\n".encode("utf-16"),
        "shop,cups\nQuay,10\nMill,20\n".encode("utf-16-le"),
        '"shop", "cups"\n"Quay", 10\n"Mill" ,20\n',
        "'shop','cups'\n'Quay',10\n'Mill',20\n",
        " shop , cups \nQuay , 10 \n Mill,20\n",
        "| shop | cups |\n|---|---:|\n| Quay | 10 |\n| Mill | 20 |\n",
        "Sales, as exported;\n\nshop;cups\nQuay;10\n;\nMill;20\n\n",
        "Sales,\nshop,cups\nQuay,10\nMill,20\n",
        "# made by till 3, v2\n# for May\nshop,cups\nQuay,10\nMill,20\n",
        "Account:,Main\nPrinted:,2025-05-02\n\nshop,cups\nQuay,10\nMill,20\n",
        "Report,Sales\n\nshop,cups\nQuay,10\nMill,20\n",
        "shop,cups,\nQuay,10,\nMill,20,\n",
        "shop,cups\nQuay,10,\nMill,20,\n",
        "shop,cups,\nQuay,10\nMill,20\n",
        ",,\n,,\n,shop,cups\n,Quay,10\n,Mill,20\n",
        "shop,,cups\nQuay,,10\nMill,,20\n",
        "shop,cups\nQuay,10\nshop,cups\nMill,20\n",
        "\ufeffshop,cups\nQuay,10\n\ufeffshop,cups\nMill,20\n",
        "Sales\nshop,cups\nQuay,10\n\nSales\nshop,cups\nMill,20\n",
        "shop,cups\nQuay,10\nMill,20\n\nSource: our till\n",
        "shop,cups\nQuay,10\nMill,20\n(2 rows affected)\n",
        "shop,cups\nQuay,10\nMill,20\nTotal,30\n\n* May only, before refunds\n",
        "Sales, by shop\nshop,cups\nQuay,10\nMill,20\n",
        "Printed:,2024-05-01\nshop,cups\nQuay,10\nMill,20\n",
        "shop,cups\nQuay,10\nMill,20\nPrices include VAT.,\n",
        "shop,cups\nQuay,10\nMill,20\nConfidential - do not distribute,\n",
        "shop,cups\nQuay,10\nMill,20\nRecord count,2\n",
        "shop,cups\nQuay,10\nMill,20\nE : use with caution\n1. Both shops were shut in May\n",
        "-----------\n|shop|cups|\n-----------\n|Quay|  10|\n|Mill|  20|\n-----------\n",
        "```csv\nshop,cups\nQuay,１０\nMill,20\n```\n",
    ],
)
def test_layouts_give_the_clean_table(content):
    table = read(content)
    assert (cells(table), table.warnings) == (CLEAN, [])


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("shop,2024,2025\nQuay,1,2\n", {"shop": ["Quay"], "2024": [1], "2025": [2]}),
        ("s,2024,2025\nQuay,2010,1990\n", {"s": ["Quay"], "2024": [2010], "2025": [1990]}),
        ("shop,2024-01-01\nQuay,1\n", {"shop": ["Quay"], "2024-01-01": [1]}),
        (",cups\nQuay,10\n", {"column_1": ["Quay"], "cups": [10]}),
        ('"a","b"\n"1",5,6\n"2",7,8\n', {"column_1": [1, 2], "a": [5, 7], "b": [6, 8]}),
        (",0\n0,5\n1,0\n2,7\n", {"column_1": [0, 1, 2], "0": [5, 0, 7]}),
        ("q,1,2,3,4\nTaste,9,5,7,8\n", {"q": ["Taste"], "1": [9], "2": [5], "3": [7], "4": [8]}),
        ('n\n1\n""\n\n3\n', {"n": [1, None, 3]}),
        (
            "t,by\nEmma,Jane\n12 Rules for Our Life,Al\n",
            {"t": ["Emma", "12 Rules for Our Life"], "by": ["Jane", "Al"]},
        ),
        (
            "t,by\nEmma,Jane\nExported 5 files,Al\n",
            {"t": ["Emma", "Exported 5 files"], "by": ["Jane", "Al"]},
        ),
        ('a\tb\nred\t1\n"\t2\n"\t3\n', {"a": ["red", '"', '"'], "b": [1, 2, 3]}),
        ('a,b\n"say \\"hi\\"",C:\\temp\n', {"a": ['say "hi"'], "b": ["C:\\temp"]}),
        ("Report:,Staff\n\nname,city\nAl,Rome\n", {"name": ["Al"], "city": ["Rome"]}),
        (
            "name,city\nAl,Rome\nName,City\nBo,Oslo\n",
            {"name": ["Al", "Bo"], "city": ["Rome", "Oslo"]},
        ),
        (
            "n,sku\n1,A1\n,B2\n2,C3\n\n,D4\n",
            {"n": [1, None, 2, None], "sku": ["A1", "B2", "C3", "D4"]},
        ),
        ("name, city\nAl,Rome\nBo,Oslo\n", {"name": ["Al", "Bo"], "city": ["Rome", "Oslo"]}),
        ("#,shop\n1,Quay\n2,Mill\n", {"#": [1, 2], "shop": ["Quay", "Mill"]}),
        ("price\n1,5\n2,75\n", {"price": [1.5, 2.75]}),
        ("name\nLee, Al\nKay, Bo\n", {"name": ["Lee, Al", "Kay, Bo"]}),
        ("full name\nAl Lee\nBo Kay\n", {"full name": ["Al Lee", "Bo Kay"]}),
        ("at\n10:30\n11:45\n", {"at": ["10:30", "11:45"]}),
        ("a,b\nNA,NA\n1,2\n3,4\n", {"a": [None, 1, 3], "b": [None, 2, 4]}),
        ("city,n\nOslo,1\nNew York,\n", {"city": ["Oslo", "New York"], "n": [1, None]}),
        ("city,n\nOslo,\nRome,2\n", {"city": ["Oslo", "Rome"], "n": [None, 2]}),
        ('a,b\n"say \\"hi\\", ok",1\n', {"a": ['say "hi", ok'], "b": [1]}),
        ('a,b\n"C:\\",1\n"D:\\",2\n', {"a": ["C:\\", "D:\\"], "b": [1, 2]}),
        ('a,b\n5" nail,1\n7" nail,2\n', {"a": ['5" nail', '7" nail'], "b": [1, 2]}),
        ("a,b\n'Tis so,1\nthe Kays',2\n", {"a": ["'Tis so", "the Kays'"], "b": [1, 2]}),
        ('a,b\n"x\ny",1\n', {"a": ["x\ny"], "b": [1]}),
        ("tags,n\na;b,1\nc;d,2\n", {"tags": ["a;b", "c;d"], "n": [1, 2]}),
        ('"unit\nprice",n\n1,2\n', {"unit price": [1], "n": [2]}),
    ],
)
def test_what_only_looks_untidy(content, expected):
    table = read(content)
    assert (cells(table), table.warnings) == (expected, [])


@pytest.mark.parametrize(
    ("content", "expected", "warning"),
    [
        ("Quay,10\nMill,20\n", {"column_1": ["Quay", "Mill"], "column_2": [10, 20]}, "row 1"),
        ("3\n1\n", {"column_1": [3, 1]}, "no header"),
        ("Al,a@x.org\nBo,b@x.org\n", {"column_1": ["Al", "Bo"]}, "no header"),
        ("size,1,2,3\nS,9,4,7\n", {"size": ["S"], "3": [7]}, "--header-row none"),
        ("Al,NA\nBo,25\nCy,31\n", {"column_1": ["Al", "Bo", "Cy"]}, "no header"),
        ("08:00,Al\n09:00,Bo\n10:00,Cy\n", {"column_2": ["Al", "Bo", "Cy"]}, "no header"),
        ("Rent,2000\nFood,450\n", {"Rent": ["Food"]}, "may be data"),
        ("FR,France\nDE,Germany\nIT,Italy\n", {"FR": ["DE", "IT"]}, "may be data"),
        ("Staff,May\n\nname,city\nAl,Rome\nBo,Oslo\n", {}, "--header-row 3"),
        (
            "name,\nAl,\nBo,\nCy,ill\nDi,\nEd,ok\n",
            {"name": ["Al", "Bo", "Cy", "Di", "Ed"]},
            "column_2",
        ),
        ("name,city,\nAl,Rome,vip\nBo,Oslo,\nCy,Bern,\n", {"name": ["Al", "Bo", "Cy"]}, "column_3"),
        ("who,n,n\nAl,ill,71\nBo,4,50\nCy,5,60\n", {"n_2": [71, 50, 60]}, '"ill" on line 2'),
        ("a,b\nx,y\nb,a\nz,w\n", {"a": ["x", "b", "z"]}, "another order: line 3"),
        ("s,n,note\na,1,200,\nb,300,\nc,400,\n", {}, "Too many fields on line 2"),
        ("mpg\tcyl\nMazda\t21.5\t6\nFiat\t22.8\t4\n", {"cyl": [6, 4]}, "one name short"),
        (
            "id,Likes,,\n,Tea,Milk,Soda\n7,Tea,,\n9,,,Soda\n",
            {"Likes Soda": [None, "Soda"]},
            "one header",
        ),
        ("shop,cups\nQuay,10\nMill,20\nSource: ONS, 2024\n", CLEAN, "below the table"),
        ("shop,cups\nQuay,10\nMill,20\n\nAppendix,\n", CLEAN, "below the table"),
        ("shop,cups\nQuay,10\nMill,20\n\nRecord count,2\n", CLEAN, "below the table"),
        (
            "who,to,to\n,mail,city\nAl,x,Rome\nBo,y,Oslo\n",
            {"to city": ["Rome", "Oslo"]},
            "one header",
        ),
        ("a,a\nAl,x\nBo,y\n", {"a": ["Al", "Bo"]}, '"a_2"'),
        ("a,a\n1,2\n", {"a": [1], "a_2": [2]}, '"a_2"'),
        ("id,name,,\n1,a,2,3\n2,b,2,3\n", {"column_3": [2, 2]}, '"column_3"'),
        ("shop,size\n,ml\nQuay,30\n", {"shop": ["Quay"], "size": [30]}, '"size" "ml"'),
        ("shop,cups\n,-\nQuay,10\nMill,20\n", CLEAN, "a row of dashes"),
        ("shop,cups\n-,-\nQuay,10\nMill,20\n", CLEAN, "a row of dashes"),
        ("a,b,c\nx,1,2\ny,2\n", {"c": [2, None]}, "Too few fields on line 3"),
        ("a,b\nx,2\ny,4,5\nz,7\n", {"column_3": [None, 5, None]}, "Too many fields on line 3"),
        ('a,b\nx,1\n"Best" tea,2\n', {"a": ["x", '"Best" tea']}, "out of place on line 3"),
        ('a,b\n"say "hi" now",2\n', {"a": ['say "hi" now']}, "out of place on line 2"),
        ("shop  cups\nQuay    10\nMill    20\n", CLEAN, "--delimiter"),
        ("a,b\nx,1\ny,2\n\nsee Al\n", {"b": [1, 2]}, "Line 5, below the table"),
        ('"shop,cups"\n"Quay,10"\n"Mill,20"\n', CLEAN, "split again"),
        ("a,b\n", {"a": [], "b": []}, "no rows"),
        ("r,s,n\nN,a,1\n,b,2\nS,c,3\n,d,4\n", {"r": ["N", None, "S", None]}, "fill it down"),
        ("a;b\nCafé crème très sucré;3\n".encode("cp1252"), {"b": [3]}, "--encoding"),
    ],
)
def test_doubtful_layouts_are_named(content, expected, warning):
    table = read(content)
    assert expected.items() <= cells(table).items() and warning in "".join(table.warnings)


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("s,2024,,2025,\n,in,out,in,out", ["s", "2024 in", "2024 out", "2025 in", "2025 out"]),
        (",a,,b,\ns,2024,2025,2024,2025", ["s", "a 2024", "a 2025", "b 2024", "b 2025"]),
        (",a,a,b,b\n,x,y,x,y\ns,,,,", ["s", "a x", "a y", "b x", "b y"]),
        (",a,,b,\n,,,,\ns,2024,2025,2024,2025", ["s", "a 2024", "a 2025", "b 2024", "b 2025"]),
        ("s,a,,b,\n,,,,\n,,,,\n,x,y,x,y\n,,,,", ["s", "a x", "a y", "b x", "b y"]),
        (",a,,b,\n,,,,\ns,,,,\n,x,y,x,y", ["s", "a x", "a y", "b x", "b y"]),
        ("Stock,,,,\ns,in,,,\n,w,x,y,z", ["s", "in w", "in x", "in y", "in z"]),
        ("s,1990.0,1995.0,1998.0,1999.0", ["s", "1990.0", "1995.0", "1998.0", "1999.0"]),
        ("s,w,x,y,z\nUnit,(tonnes),,,", ["s", "w", "x", "y", "z"]),
        ("s,w,x,y,z\ns,Cups sold,Age,Size,Price", ["s", "w", "x", "y", "z"]),
    ],
)
def test_names_over_numbers_need_no_warning(content, names):
    table = read(f"{content}\nQ,1,7,3,9\nR,5,2,8,4\n")
    assert (table.data.column_names, len(table.data), table.warnings) == (names, 2, [])


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("shop,cups\nQuay,10\nMill,20\n\nfirm,bills\nAcorn,4\nElm,5\n", ["shop", "firm"]),
        ("Shop,Cups\nQuay,10\nMill,20\n\nFirm,Bills\nAcorn,4\nElm,5\n", ["Shop", "Firm"]),
        ("room,key\nHall,Red\nLoft,Blue\n\nfirm,trade\nAcorn,Wood\nElm,Fruit\n", ["room", "firm"]),
        ("room,lock\nHall,Red\nLoft,Blue\n\nfirm,bills\nAcorn,4\nElm,5\n", ["room", "firm"]),
        ("A,H,x,y\nA,D,1,2\nA,D,5,4\nB,H,u,v,w\nB,D,3,8,1\nB,D,7,2,6\n", ["A", "B"]),
        (
            "who,team\nAnn,red\nBob,blue\nCy,red\n\nCar,depot\nVan,north\nBus,south\n",
            ["who", "Car"],
        ),
        ("Ware,Menge\nTee,10\nBrot,25\n\nHelfer,Stunden\nAnna,38\n", ["Ware", "Helfer"]),
        ("Room,Keeper\nHall,Ann\nLoft,Bob\n\nItem,Qty\nTea,4\nCake,5\n", ["Room", "Item"]),
        ("Report,Sales\nAuthor,Ann\nRegion,North\n\nItem,Qty\nTea,4\nCake,5\n", ["Item"]),
        ("who,team\nAnn,Red\nBob,Red\n\nCy,Blue\nDi,Blue\nEd,Blue\n", ["who"]),
        ("plant,bed\nRose,North\n\nIris,North\nLily,South\nFlag,East\n", ["plant"]),
    ],
)
def test_a_second_table_of_the_same_width(content, names):
    assert [table.data.column_names[0] for table in tables(write(content))] == names


def test_words_with_and_without_a_header():
    table = read("task,owner,\nPaint hall,Crew A,urgent\nFix roof,Crew B,later\n")
    assert cells(table)["task"] == ["Paint hall", "Fix roof"]
    roads = "".join(f"{road} Road,Team {road}\n" for road in ("Mill", "Quay", "Kiln", "Park"))
    assert len(read(roads).data) == 4


def test_a_clean_file_has_nothing_to_report(sales):
    assert tables(sales)[0].notes == ()


def test_titles_and_footnotes_are_quoted():
    table = read("Sales\nin thousands\n\nshop,cups\nQuay,10\nMill,20\nNote: May only\n")
    assert '"Sales / in thousands"' in report(table) and '"Note: May only"' in report(table)


def test_tables_below_one_another_are_read_apart():
    first, second = tables(write("shop,cups\nQuay,10\nMill,20\n\nCosts\nitem,cost\nmilk,2.5\n"))
    assert cells(first) == CLEAN and cells(second) == {"item": ["milk"], "cost": [2.5]}
    assert second.name == "t_2" and "2 tables" in report(first)


def test_tables_side_by_side_are_read_apart():
    first, second, _ = tables(
        write("shop,cups,,item,cost\nQuay,10,,milk,2\nMill,20,,tea,3\n,,,Total,5\n")
    )
    assert cells(first) == CLEAN and cells(second)["cost"] == [2, 3] and "2 tables" in report(first)


def test_spare_delimiters_on_one_line_add_no_columns():
    assert read("a,b\n" + "x,1\n" * 30_000 + "," * 19_000 + "\n").data.shape == (30_000, 2)


def test_a_stray_word_after_a_gap_starts_no_table():
    (table,) = tables(write("shop,cups\nQuay,10\n\nDock,shut\nMill,20\nPark,5\n"))
    assert len(table.data) == 4 and '"shut" on line 4' in table.warnings[0]


@pytest.mark.parametrize("row", ["A-3,Soda,1827,", "A-3,Soda,2024,ok", "A-3,Tea,unpaid,"])
def test_a_record_after_a_gap_starts_no_table(row):
    text = (
        f"ref,drink,paid,note\nA-1,Tea,5108,ok\nA-2,Cola,730,ok\n\n{row}\nA-4,Tea,61,\nA-5,Ale,9,\n"
    )
    assert [len(table.data) for table in tables(write(text))] == [5]


def test_parts_under_one_header_keep_their_titles():
    table = read("May\nshop,cups\nQuay,10\n\nJune\nshop,cups\nMill,20\n")
    assert cells(table) == CLEAN | {"section": ["May", "June"]}


@pytest.mark.parametrize("name", ["BMI", "MZ", "ID3", "PAR1", "PK"])
def test_a_header_is_no_magic_number(name):
    assert read(f"{name},age\n" + "21.5,30\n" * 50).data.column_names == [name, "age"]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_come_late(encoding):
    text = "drink,n\n" + "Tea,1\n" * 300_000 + "Café crème pour le thé de la matinée,2\n" * 200
    table = read(text.encode(encoding))
    assert table.data["drink"][-1].as_py().startswith("Café")
    assert bool(table.warnings) == (encoding == "cp1252")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\ufeff", "is empty"),
        (" \n\n", "is empty"),
        (",,\n,,\n", "is empty"),
        ('a,b\n1,"open\n2,x\n', "line 2: a quoted field"),
        ('a,b\n1,"5 inch\n2,x\n3,"7 inch\n', "line 2: a quoted field"),
        ("<html><table>", "HTML"),
        (b"\x89PNG\r\n\x1a\n" + bytes(200), "binary"),
    ],
)
def test_refusals(content, message):
    with pytest.raises(InputError, match=message):
        read(content)
