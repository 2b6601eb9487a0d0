import io
import random
from pathlib import Path

import pandas as pd
import pytest
from files import cells, report, workbook
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import codeact
from codeact.core.settings.options import Settings
from codeact.tables.open import Loader
from codeact.tables.stacking.naming import naming

HEAD = "order_id,date,region,amount"


def month(number, head=HEAD, rows=8, scale=1, first=None):
    chance, first = random.Random(number), number * 100 if first is None else first
    lines = (
        f"{first + row},2025-{number:02}-{row + 1:02},{'NS'[row % 2]}x,"
        f"{round(chance.uniform(80, 120), 1) * scale:g}"
        for row in range(rows)
    )
    return "\n".join([head, *lines]) + "\n"


def folder(name="exports", **files):
    Path(name).mkdir()
    for stem, text in files.items():
        Path(name, f"{stem}.csv").write_text(text)
    return name


def opened(*sources, **options):
    chosen = Settings(cache=False, **options)
    return Loader(chosen).read(sources, {}, chosen.reading)


def stack_of(matches=None, **files):
    (table,) = opened(folder(**files), matches=matches or {})
    return table


def unsettled(table):
    return [str(note) for note in table.notes if note.is_unsettled]


def test_like_files_are_one_table_in_the_order_of_their_dates():
    budget = "month,region,budget\n1,Nx,5\n2,Sx,6\n"
    source = folder(jan=month(1), feb=month(2), mar=month(3), plan=budget)
    stack, plan = opened(source)
    assert (stack.name, stack.rows, plan.name, stack.warnings) == ("exports", 24, "plan", [])
    assert cells(stack)["source_file"][::8] == ["jan.csv", "feb.csv", "mar.csv"]
    assert [table.name for table in opened(source, stack=False)] == ["feb", "jan", "mar", "plan"]
    assert [*codeact.load_all(source)] == ["feb", "jan", "mar", "plan"]
    assert codeact.load_stack(source).equals(stack.to_frame())


def test_like_sheets_are_stacked_without_the_sheet_that_adds_them_up():
    def sheet(*amounts):
        return [["item", "amount"], *zip(("Tea", "Cake"), amounts, strict=True)]

    book = workbook(Jan=sheet(1, 2), Feb=sheet(3, 5), Year=sheet(4, 7), Budget=sheet(9, 9))
    stack, budget, totals = opened(book)
    assert cells(stack)["source_sheet"] == ["Jan", "Jan", "Feb", "Feb"]
    assert (budget.name, totals.totals_of, cells(totals)["amount (total)"]) == (
        "Budget",
        "book",
        [4, 7],
    )


@pytest.mark.parametrize(
    ("names", "sizes"),
    [
        ("north south", [2]),
        ("sales_april sales_in_march", [2]),
        ("actual budget", [1, 1]),
        ("refunds_01 refunds_02 sales_01 sales_02", [2, 2]),
        ("april sales_feb sales_jan", [3]),
        ("budget_2025 sales_01 sales_02", [2, 1]),
    ],
)
def test_names_tell_kinds_apart(names, sizes):
    files = {name: month(at) for at, name in enumerate(names.split(), 1)}
    assert [len(table.origins) for table in opened(folder(**files))] == sizes


def test_tables_that_only_share_keys_stay_apart():
    files = {"items": "id,name,price\n1,a,2\n2,b,3\n", "people": "id,name,city\n1,a,X\n2,b,Y\n"}
    assert len(opened(folder(**files))) == 2


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("area,votes\nEast,7311\nWest,4208\n", "area,votes\nA,7000\nB,311\nC,4208\n"),
        ("area,2023,2024\nEast,5,6\nWest,7,9\n", "area,2023,2024\nEast,1,3\nWest,2,8\n"),
    ],
)
def test_breakdowns_of_one_total_and_unnamed_measures_stay_apart(first, second):
    assert len(opened(folder(wheat=first, barley=second))) == 2


def test_columns_match_across_case_spacing_and_order_and_extras_are_kept():
    second = (
        "Amount ,ORDER ID,Region,Date,channel\n90,7,NX,2025-02-01,web\n95,8,Sx,2025-02-02,shop\n"
    )
    stack = stack_of(m1=month(1), m2=second)
    assert [*cells(stack)] == [*HEAD.split(","), "channel", "source_file"]
    assert cells(stack)["amount"][-2:] == [90, 95] and not unsettled(stack)
    assert cells(stack)["channel"][-3:] == [None, "web", "shop"]


@pytest.mark.parametrize(
    "head",
    ["order_id,date,region,total", "order_no,day,area,Amount (EUR)", "Nr,Datum,Gebiet,Betrag"],
)
def test_a_rename_that_the_values_settle(head):
    stack = stack_of(s_01=month(1), s_02=month(2, head), s_03=month(3))
    assert [*cells(stack)] == [*HEAD.split(","), "source_file"]
    assert not stack.warnings and stack.data["amount"].null_count == 0


@pytest.mark.parametrize(
    ("odd", "way_out"),
    [
        (month(2, "order_id,date,region,cost"), {"cost": "amount"}),
        (month(2, "order_id,date,region,total", scale=9), {"total": "amount"}),
        (f"{HEAD[:-6]}net,gross\n1,2025-02-01,Nx,90,108\n", {"net": "amount"}),
        ("order_id,date,region\n1,2025-02-01,Nx\n", {"amount": "amount"}),
        (month(2, scale=100), {"amount": "amount"}),
    ],
)
def test_what_the_values_do_not_settle_says_how_to(odd, way_out):
    source = folder(s_01=month(1), s_02=odd, s_03=month(3))
    (message,) = unsettled(opened(source)[0])
    ((new, old),) = way_out.items()
    assert "s_02.csv" in message and f"--match {new}={old}" in message
    assert not unsettled(opened(source, matches=way_out)[0])


def in_april(change, rows=30):
    """Return the stack of March, April and May, where `change` has been made to the frames."""
    frames = [pd.read_csv(io.StringIO(month(number, rows=rows))) for number in (3, 4, 5)]
    texts = [
        frame if isinstance(frame, str) else frame.to_csv(index=False) for frame in change(*frames)
    ]
    return stack_of(**dict(zip(("s_2025-03", "s_2025-04", "s_2025-05"), texts, strict=True)))


@pytest.mark.parametrize(
    ("amounts", "said"),
    [(lambda f: -f.amount, "sign"), (None, "empty"), (["tbc", 90.5] * 15, "kept as text")],
)
def test_a_month_whose_numbers_are_negated_gone_or_spoilt_is_unsettled(amounts, said):
    stack = in_april(lambda march, april, may: (march, april.assign(amount=amounts), may))
    assert said in "".join(unsettled(stack))


@pytest.mark.parametrize(
    "change",
    [
        lambda frame, at: frame.assign(exported_at=f"2025-0{at + 4}-01"),
        lambda frame, at: frame.reset_index(drop=True).reset_index(names="row"),
        lambda frame, at: frame.assign(order_id=frame.order_id // 2),
    ],
    ids=["a stamp", "row numbers", "orders of two lines"],
)
def test_an_overlap_counts_once_whatever_else_the_export_adds(change):
    def overlapping(march, april, may):
        frames = march, pd.concat([march.tail(4), april]), may
        return [change(frame, at) for at, frame in enumerate(frames)]

    stack = in_april(overlapping)
    assert (stack.rows, stack.warnings) == (90, [])


def test_a_file_with_no_header_takes_the_columns_of_the_others():
    stack = in_april(
        lambda march, april, may: (march, april.to_csv(index=False, header=False), may)
    )
    assert (stack.data["amount"].null_count, stack.rows, unsettled(stack)) == (0, 90, [])


def test_last_months_export_under_a_new_name_does_not_hide_the_gap():
    stack = in_april(lambda march, april, may: (march, april, april))
    assert stack.rows == 60 and "no data for May 2025" in stack.warnings[0]


def test_df_is_the_exports_and_not_a_budget_of_more_sheets():
    source = folder(s_01=month(1), s_02=month(2))
    with pd.ExcelWriter(f"{source}/budget.xlsx") as book:
        for at, name in enumerate(("Jan", "Feb", "Mar")):
            plan = pd.DataFrame({"region": ["Nx", "Sx"], "plan": [50 + at, 70]})
            plan.to_excel(book, sheet_name=name, index=False)
    assert [table.rows for table in opened(source)] == [16, 6]


def test_an_empty_month_and_a_file_s_own_total_add_nothing():
    total = f"Total,,,{pd.read_csv(io.StringIO(month(3))).amount.sum():.1f}"
    stack = stack_of(s_01=month(1), s_02=f"{HEAD}\n", s_03=month(3) + total)
    assert (stack.rows, stack.data["amount"].type) == (16, "double") and not unsettled(stack)
    assert "no data for February 2025" in report(stack)


def test_a_match_must_name_a_column():
    with pytest.raises(codeact.InputError, match="--match names no column"):
        stack_of({"nett": "amount"}, a=month(1), b=month(2))


@pytest.mark.parametrize(
    ("first", "second", "values"),
    [
        ("item,weight\na,2 kg\n", "item,weight\nb,1500 g\n", [2, 1.5]),
        ("item,weight_kg\na,2\n", "item,Weight (g)\nb,1500\n", [2, 1.5]),
        ("item,paid\na,2.5\n", "item,paid_cents\nb,150\n", [2.5, 1.5]),
    ],
)
def test_units_are_converted(first, second, values):
    stack = stack_of(m1=first, m2=second)
    assert stack.data.column(1).to_pylist() == values and not stack.warnings


def test_currencies_are_not_added_up():
    stack = stack_of(m1="item,paid\na,$2\n", m2="item,paid\nb,€3\n")
    assert "it is in €, but in $" in unsettled(stack)[0]


def test_one_file_settles_the_date_order_of_another():
    stack = stack_of(
        m1="day,n\n25/01/2025,1\n02/01/2025,2\n", m2="day,n\n03/02/2025,1\n04/02/2025,2\n"
    )
    assert [day.month for day in cells(stack)["day"]] == [1, 1, 2, 2] and not stack.warnings


def test_records_that_repeat_count_once_and_keep_their_lines():
    overlap = "\n".join([HEAD, *month(1).splitlines()[-2:], *month(2).splitlines()[1:]])
    stack = stack_of(m1=month(1), m2=overlap)
    assert stack.rows == 16 and "2 rows of m2.csv" in report(stack) and not stack.warnings
    assert stack.origins[1].lines.all().tolist() == [*range(4, 12)]


@pytest.mark.parametrize(
    ("files", "rows", "warning"),
    [
        ({"m1": month(1), "m1 (1)": month(1)}, 8, None),
        ({"m1": month(1), "m2": month(1) + month(2).partition("\n")[2]}, 16, None),
        ({"m1": month(1, first=1), "m2": month(2, first=1)}, 16, None),
        ({"m1": month(1), "m2": month(2, first=107)}, 16, "with other values"),
        ({"m1": "sku,n\nA1,5\nA2,6\nA3,1\n", "m2": "sku,n\nA1,5\nA2,6\nA3,2\n"}, 6, None),
        ({"m1": "sku,n\nA1,5\nA2,6\nA3,1\n", "m2": "sku,n\nA1,5\nA4,6\nA5,2\n"}, 6, None),
        ({"m1": "item,n\nTea,5\nCake,6\n", "m2": "item,n\nTea,5\nCake,7\n"}, 4, None),
        ({"m1": "item,n\nTea,5\nCake,6\n", "m2": "item,n\nTea,5\nCake,6\n"}, 4, "No id shows"),
    ],
)
def test_no_row_is_dropped_on_a_guess(files, rows, warning):
    stack = stack_of(**files)
    assert stack.rows == rows
    assert [warning in text for text in stack.warnings] == ([True] if warning else [])


@pytest.mark.parametrize(
    ("names", "missing"),
    [
        ("2025-01 2025-02 2025-04", "March 2025"),
        ("nov dec feb", "January"),
        ("nov dec jan", None),
        ("2025-03 2025-06 2025-09", None),
    ],
)
def test_a_month_that_is_missing_from_the_names(names, missing):
    stack = stack_of(**{name: f"item,n\nTea,{at}\n" for at, name in enumerate(names.split())})
    assert [f"no data for {missing}." in text for text in stack.warnings] == [True] * bool(missing)


def test_a_month_that_is_missing_from_the_dates():
    assert "no data for March 2025" in stack_of(a=month(1), b=month(2), c=month(4)).warnings[0]


@pytest.mark.parametrize(
    ("name", "period"),
    [
        ("sales_2025-03", (2025, 3)),
        ("202503", (2025, 3)),
        ("03.2025 Umsatz", (2025, 3)),
        ("März 2025", (2025, 3)),
        ("market", (None, None)),
        ("2025-03-04", (2025, None)),
    ],
)
def test_the_month_in_a_name(name, period):
    assert (naming(name).year, naming(name).month) == period


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.integers(1, 900), min_size=8, max_size=30), st.randoms(use_true_random=False))
def test_any_cut_of_a_table_stacks_to_that_table(tmp_path_factory, amounts, chance):
    whole = pd.DataFrame({"order id": range(len(amounts)), "unit price": amounts, "city": "Rome"})
    cuts = [0, *sorted(chance.sample(range(2, len(whole) - 1, 2), 2)), len(whole)]
    place = tmp_path_factory.mktemp("cut")
    for number, name in enumerate(("north", "south", "west")):
        part = whole[max(0, cuts[number] - chance.randint(0, 1)) : cuts[number + 1]]
        spell = chance.choice([str.upper, str.title, lambda text: text.replace(" ", "_")])
        part[chance.sample([*whole], 3)].rename(columns=spell).to_csv(
            place / f"{name}.csv", index=False
        )
    stack = opened(place)[0].to_frame().rename(columns=lambda name: name.lower().replace("_", " "))
    assert stack[[*whole]].to_dict("list") == whole.to_dict("list")
