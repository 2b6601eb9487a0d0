"""Writes the cells that codeact runs itself: a table's overview, and a measure by a grouping."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from codeact.agent import prompts
from codeact.core.events import Breakdown
from codeact.core.table.record import Table
from codeact.render.document.wording import name_in_words

MAX_GAPS = 4
ROWS, DAYS, SHARE = "rows", "days with data", "share, %"
"""The columns of a breakdown's result, after its labels and its measure."""
FIRST, LAST, LAST_MONTH, GAP = "first date", "last date", "days of the last month", "rows with no "
"""The items of an overview, beside the rows and the measure."""


def title_of(breakdown: Breakdown, tables: Sequence[Table]) -> str:
    if not breakdown.by:
        return f"Overview of {breakdown.table}"
    title = f"{breakdown.what} by {breakdown.grouping}"
    if sum(not table.totals_of for table in tables) > 1:
        title += f", in {breakdown.table}"
    return title[0].upper() + title[1:]


def cell_for(breakdown: Breakdown, tables: Sequence[Table]) -> str:
    table = next(table for table in tables if table.name == breakdown.table)
    data, grouping = table.data, breakdown.grouping
    gaps = sorted(data.column_names, key=lambda name: -data[name].null_count)[:MAX_GAPS]
    low, high = (
        pc.min_max(data[breakdown.measure]).as_py().values() if breakdown.measure else (0, 0)
    )
    return prompts.render(
        "breakdown",
        b=breakdown,
        code=repr,
        said=name_in_words,
        names={"rows": ROWS, "days": DAYS, "share": SHARE, "gap": GAP},
        ends={"first": FIRST, "last": LAST, "month": LAST_MONTH},
        title=title_of(breakdown, tables),
        measure=", ".join(filter(None, (breakdown.what, breakdown.unit))),
        label=f"{grouping} (label)" if grouping in (ROWS, DAYS, SHARE) else grouping,
        dates=next(iter(table.last_dates), None),
        gaps=[name for name in gaps if data[name].null_count],
        is_sparse=bool(breakdown.measure and data[breakdown.measure].null_count),
        may_overflow=isinstance(high, int) and max(-low, high) * len(data) >= 2**56,
        has_share=breakdown.statistic != "average" and low >= 0,
        is_ordered=bool(
            breakdown.part or (breakdown.by and pa.types.is_integer(data[breakdown.by].type))
        ),
    )
