import numpy as np
import pandas as pd
import pytest

from codeact.core.settings.read_options import ReadOptions
from codeact.tables import read_tables
from codeact.workflows.report.breakdowns import Menu, cell_for


def menu(**columns):
    return Menu(read_tables([], {"t": pd.DataFrame(columns)}, ReadOptions())[0])


def plain(staff, frame, measure="", by=()):
    staff.say(researcher={"measure": measure, "by": [*by]})
    return staff.report(tables={"sales": frame}, plain=True)


def test_one_call_chooses_and_every_sentence_is_true(staff):
    days = pd.date_range("2025-01-01", "2025-04-10").repeat(2)
    shops = ["North", "South"] * 100
    frame = pd.DataFrame({"day": days, "shop": shops, "paid": 1.5, "cups": days.month})
    frame.loc[0, ["shop", "paid"]] = [None, 100.0]
    report = plain(staff, frame, "total cups", ["shop"])
    assert (staff.order, report.status, report.accepted) == (["researcher"], "answered", None)
    for sentence in (
        "has 200 rows, dated from 1 January 2025 to 10 April 2025 [cell 1].",
        "the total cups is 440 and the average cups is 2.2 [cell 1].",
        "There are gaps: 1 row with no shop [cell 1].",
        "Of the complete months, the total cups is highest for Mar 2025, at 186, or 42.3% of",
        "It is lowest for Jan 2025, at 62 [cell 2].",
        "Apr 2025 has data for only 10 days, and is left out of these comparisons [cell 2].",
        "It is lowest for (empty), at 1 [cell 3].",
    ):
        assert sentence in report.text
    schema = staff.requests("researcher")[0]["response_format"]["json_schema"]["schema"]
    assert schema["properties"]["by"]["items"]["enum"] == [
        "month",
        "shop",
        "day of the week",
        "cups",
    ]


def test_a_choice_that_is_not_offered_gives_way_to_the_likeliest(staff):
    frame = pd.DataFrame({"shop": [*"AAB"], "sales": [1.5, 2.0, 1.0]})
    report = plain(staff, frame, "total __import__('os')")
    assert "highest for A, at 3.5" in report.text
    assert report.warnings == ["The researcher gave no usable reply."]


def test_ties_gaps_and_thin_groups_are_named(staff):
    frame = pd.DataFrame(
        {
            "team": ["A"] * 5 + ["B"] * 5 + ["C", "D"],
            "kind": ["x", "y"] * 5 + [None, None],
            "score": [5.0] * 10 + [1.0, np.nan],
        }
    )
    text = plain(staff, frame, "average score").text
    assert "highest for A and B, each at 5 [cell 2]" in text
    assert "lowest for C, at 1, from only 1 row [cell 2]" in text


def test_close_values_are_no_tie(staff):
    frame = pd.DataFrame({"bank": [*"ABC"], "rate": [1.081, 1.084, 1.076]})
    assert "highest for B, at 1.084 [cell 2]. It is lowest for C" in plain(staff, frame).text


def test_gaps_count_against_a_period_and_stay_in_the_whole(staff):
    days = pd.Series([*pd.date_range("2025-01-14", "2025-04-30"), pd.NaT])
    frame = pd.DataFrame({"day": days, "sales": [*[1.0] * 80, *[np.nan] * 27, 20.0]})
    frame["month"] = ["x", "y", "z"] * 36
    text = plain(staff, frame, "total sales").text
    assert "highest for Mar 2025, at 31, or 31.0% of the whole" in text
    assert "Jan 2025 has data for only 18 days" in text and "Apr 2025 has data for only 3" in text
    assert "Total sales by the column “month”" in text


def test_odd_numbers_give_no_false_figure(staff):
    frame = pd.DataFrame({"rows": [*"AABB"], "rate": [1, np.inf, 2, 3], "units": [2**62] * 3 + [1]})
    text = plain(staff, frame).text
    assert "highest for A, at 9.22e+18" in text and "inf" not in text


def test_a_unit_stays_and_the_main_table_is_not_a_mere_list(staff, tmp_path):
    (tmp_path / "goals.csv").write_text("shop,goal\nA,5\nB,6\n")
    (tmp_path / "sales.csv").write_text("shop,amount\n" + "A,€2\nB,€1.5\n" * 30)
    staff.say(researcher="?")
    report = staff.report(
        tmp_path / "goals.csv", tmp_path / "sales.csv", plain=True, save="r.jsonl"
    )
    assert "highest for A, at 60 €, or 57.1% of the whole [cell 2]" in report.text
    staff.say()
    assert (staff.report(resume="r.jsonl").text, staff.order) == (report.text, [])


def test_a_total_with_losses_has_no_shares(staff):
    frame = pd.DataFrame({"shop": ["A", "A", "B"], "profit": [50.0, 20.0, -60.0]})
    text = plain(staff, frame, "total profit").text
    assert "highest for A, at 70 [cell 2]. It is lowest for B, at -60" in text and "%" not in text


@pytest.mark.parametrize(
    ("name", "first"),
    [
        ("weight", "average weight"),
        ("net_sales", "total net sales"),
        ("Total", "sum of Total"),
        ("unit price", "average unit price"),
        ("order_id", "number of rows"),
    ],
)
def test_the_likeliest_measure(name, first):
    assert next(iter(menu(**{name: [1.5, 2.5, 4.0]}).measures)) == first


def test_events_add_up_and_readings_do_not():
    days = pd.date_range("2025-01-01", periods=4)
    assert next(iter(menu(day=days, x=[1.5, 2, 3, 4]).measures)) == "average x"
    assert next(iter(menu(day=days[:2].repeat(2), x=[1.5, 2, 3, 4]).measures)) == "total x"


def test_an_overview_alone_gives_a_total_but_no_mean_that_nobody_chose():
    assert menu(net_sales=[1.5, 2.5]).overview().what == "total net sales"
    offered = menu(income=[1.5, None, 4.0], age=[30, 40, 50])
    found = []
    names = {"tables": {"t": offered.table.data.to_pandas()}, "final_answer": found.append}
    exec(cell_for(offered.overview(), [offered.table]), names)
    assert [*found[0].values()] == [3, 2, 1, 1] and "rows with no income" in found[0]
