"""Sketches a table's columns, so that other data can be held against them."""

import re
from dataclasses import replace
from datetime import date

import numpy as np
import pyarrow as pa

from codeact.core.table.facts import column_type
from codeact.core.table.record import Table
from codeact.core.table.sketch import Sketch, digest
from codeact.tables.stacking.units import known_unit, unit_of

NUMBERS = ("integer", "number")
SAMPLE_ROWS = 2000
MANY_NUMBERS = 20
MAX_SKETCHED = 200


def sketches_of(table: Table) -> dict[str, Sketch]:
    """Return the sketches of a table's first columns. A remote table's rows are not at hand."""
    names = [] if table.is_remote else table.data.column_names[:MAX_SKETCHED]
    return {name: sketch_of(table, name) for name in names}


def sketch_of(table: Table, name: str) -> Sketch:
    column = table.data[name]
    kind = column_type(column.type)
    if kind in NUMBERS:
        ends = table.facts(name).ends if kind == "integer" else ()
        return replace(scale_sketch(table, name), ends=ends)
    facts = table.facts(name) if kind in ("date", "text") else None
    if facts and facts.ends:
        return Sketch(first_day=date(facts.ends[0].year, facts.ends[0].month, facts.ends[0].day))
    if not facts or not facts.commonest:
        return Sketch()
    first = str(facts.commonest[0])
    pattern = re.sub(r"\d", "9", re.sub(r"[^\W\d]", "A", first[:40]))
    is_initial = len(first) == 1 and first.isupper()  # The size M is no metre.
    return Sketch(
        unit=known_unit(first) if facts.distinct == 1 and not is_initial else None,
        distinct=facts.distinct,
        labels=tuple(map(digest, facts.commonest)),
        pattern=pattern if "9" in pattern else "",
    )


def scale_sketch(table: Table, name: str) -> Sketch:
    """Sketch only the unit and the sizes of a column of numbers."""
    numbers = _numbers_in(table.data[name])
    sizes, balance = np.sort(np.abs(numbers)), int(np.sign(numbers).sum())
    is_one_sided = len(numbers) >= MANY_NUMBERS and abs(balance) >= 0.8 * len(numbers)
    distinct = int(np.count_nonzero(np.diff(sizes, prepend=0)))
    return Sketch(
        unit_of(table, name),
        distinct,
        _quartiles_of(sizes),
        sign=int(np.sign(balance)) if is_one_sided else 0,
    )


def _numbers_in(column: pa.ChunkedArray) -> np.ndarray:
    """Return an even sample of a column's numbers, without zeros."""
    if len(column) > SAMPLE_ROWS:
        column = column.take(np.linspace(0, len(column) - 1, SAMPLE_ROWS).astype(int))
    numbers: np.ndarray = column.cast(pa.float64(), safe=False).to_numpy()
    return np.asarray(numbers[np.isfinite(numbers) & (numbers != 0)])


def _quartiles_of(sizes: np.ndarray) -> tuple[float, ...]:
    places = [len(sizes) * quarter // 4 for quarter in (1, 2, 3)] if len(sizes) else []
    return tuple(float(f"{sizes[place]:.3g}") for place in places)
