"""The facts of a table on the cluster, from two passes over it at most."""

from collections.abc import Callable, Mapping
from typing import Any

import pyarrow as pa
from pyspark.sql.connect import functions as f

from codeact.core.table.facts import Facts, facts_of, is_counted, is_text
from codeact.core.table.notes import Note

MAX_COUNTED = 25
_TOTAL = r"(?i)^(grand |sub.?)?totals?:?$"
_RANGED = (pa.types.is_integer, pa.types.is_floating, pa.types.is_timestamp, pa.types.is_date)


def survey_table(
    frame: Any, first: pa.Table, fetch: Callable[[Any], pa.Table]
) -> tuple[int, dict[str, Facts], list[Note]]:
    """Return the number of rows, the facts and the notes. `first` has some converted rows."""
    frame = frame.toDF(*map(str, range(first.num_columns)))
    wanted = {"rows": f.count("*")}
    for at, kind in enumerate(first.schema.types):
        cells = frame[str(at)]
        wanted[f"filled {at}"] = f.count(cells)
        if is_counted(kind):
            wanted[f"distinct {at}"] = f.approx_count_distinct(cells)
        elif any(test(kind) for test in _RANGED):
            wanted |= {f"least {at}": f.min(cells), f"most {at}": f.max(cells)}
        if is_text(kind):
            wanted[f"totals {at}"] = f.count_if(cells.rlike(_TOTAL))
    found = _one_row(frame, wanted, fetch)
    few = [
        at for at in range(first.num_columns) if 0 < found.get(f"distinct {at}", 0) <= MAX_COUNTED
    ]
    sets = {f"values {at}": f.sort_array(f.collect_set(frame[str(at)])) for at in few}
    found |= _one_row(frame, sets, fetch) if sets else {}

    facts, notes = {}, []
    for at, name in enumerate(first.column_names):
        missing = found["rows"] - found[f"filled {at}"]
        if values := found.get(f"values {at}"):
            facts[name] = Facts(missing, (), len(values), tuple(values))
        elif distinct := found.get(f"distinct {at}"):
            facts[name] = Facts(missing, (), distinct, facts_of(first[name]).commonest, "about")
        else:
            ends = found.get(f"least {at}"), found.get(f"most {at}")
            facts[name] = Facts(missing, () if None in ends else ends)
        if found.get(f"totals {at}"):
            text = "some rows are labelled as totals. If they are, leave them out of sums."
            notes.append(Note(text, True, (name,)))
    return found["rows"], facts, notes


def _one_row(
    frame: Any, wanted: Mapping[str, Any], fetch: Callable[[Any], pa.Table]
) -> dict[str, Any]:
    return dict(fetch(frame.agg(*(one.alias(name) for name, one in wanted.items()))).to_pylist()[0])
