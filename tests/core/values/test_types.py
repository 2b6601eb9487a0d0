"""What `final_answer` was given is what `Answer.value` holds, as JSON and packed alike."""

import datetime
import decimal

import numpy as np
import pandas as pd
import pytest
from frames import COLUMNS, HASHABLE, assert_equal, sent
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from codeact.core.values import Value, to_json, to_python, to_source, to_text

VALUES = TypeAdapter(Value)
SALES = pd.DataFrame(
    {
        "day": pd.date_range("2025-03-01", periods=6, freq="11D", tz="Europe/Paris"),
        "drink": ["Tea", "Latte", "Tea", "Mocha", "Latte", "Tea"],
        "size": pd.Categorical([*"SLSSLL"], [*"SML"], ordered=True),
        "paid": [2.0, 3.5, 2.25, None, 3.75, 2.0],
    }
)


def check(value):
    inline, packed = sent(value), sent(value, is_packed=True)
    assert packed.whole and not inline.whole
    saved = VALUES.validate_python(to_jsonable_python(inline))
    for found in (saved, packed):
        assert_equal(to_python(found), value)
    assert (to_json(packed), to_text(packed)) == (to_json(inline), to_text(inline))


@pytest.mark.parametrize("rows", [[0, 1, 2, 3], [1], []], ids=["all", "gaps", "empty"])
def test_a_column_of_each_type(rows):
    check(pd.DataFrame(COLUMNS).iloc[rows])


NAMES = st.sampled_from([None, "a", "a", "", 0, 2.5, ("a", 1), pd.Timestamp("2025-03-01")])
PICKS = st.lists(st.integers(0, 3), max_size=4)


@st.composite
def axes(draw, picks):
    kinds = draw(st.lists(st.sampled_from([*HASHABLE]), min_size=1, max_size=3))
    levels = [HASHABLE[kind].iloc[picks] for kind in kinds]
    levels = [pd.Index(one, dtype=one.dtype, tupleize_cols=False) for one in levels]
    if levels[1:] or draw(st.booleans()):
        return pd.MultiIndex.from_arrays(levels, names=[draw(NAMES) for _ in levels])
    levels[0].name = draw(NAMES)
    return levels[0]


@st.composite
def frames(draw):
    rows, across = draw(PICKS), draw(PICKS)
    columns = [COLUMNS[draw(st.sampled_from([*COLUMNS]))].iloc[rows] for _ in across]
    cells = {at: column.reset_index(drop=True) for at, column in enumerate(columns)}
    frame = pd.DataFrame(cells, index=range(len(rows))).set_axis(draw(axes(rows)))
    if len(across) == 1:
        frame = frame[0]
        frame.name = draw(NAMES)
        return frame
    return frame.set_axis(draw(axes(across)), axis=1)


@settings(max_examples=40)
@given(frames())
def test_any_types_in_any_place(frame):
    check(frame)


def test_what_analysts_make():
    df, month = SALES, SALES.day.dt.tz_localize(None).dt.to_period("M")
    for value in (
        df.pivot_table(["paid"], ["drink", "size"], month, ["sum", "mean"], observed=False),
        pd.crosstab(df.drink, df["size"], margins=True),
        pd.crosstab(pd.qcut(df.paid, 2), df.day.dt.year),
        df.groupby("size", observed=False).agg({"day": ["min"], "drink": [set, tuple, "unique"]}),
        df.resample("W", on="day").paid.sum(),
        df.groupby([pd.Grouper(key="day", freq="MS"), "size"]).paid.mean().unstack(0),
        df[["drink"]].value_counts(),
        df.describe(include="all"),
        df.iloc[3],
        df.set_axis(range(4), axis=1).groupby([1, 0])[3].sum(),
        df[["paid", "paid"]].add_suffix("x" * 600),
        df[df.paid > 99],
        pd.DataFrame(),
    ):
        check(value)


def test_an_interval_is_real_and_reads_as_its_label():
    band = pd.cut(SALES.paid, [0, 3, np.inf]).value_counts().idxmax()
    value = sent({band: band})
    assert to_python(value) == {band: band} and to_json(value) == {"(0.0, 3.0]": "(0.0, 3.0]"}


def test_a_frame_as_source_keeps_its_categories():
    frame = pd.DataFrame({name: COLUMNS[name] for name in ("ordered", "cut", "sets and dicts")})
    names = {"pd": pd, "datetime": datetime, "decimal": decimal}
    assert_equal(eval(to_source(sent(frame)), names), frame)
