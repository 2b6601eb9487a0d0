"""Describes a column in one line: its type, its missing count, and its range or its values."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, time

import pyarrow as pa

from codeact.core.table.facts import is_text
from codeact.core.table.record import Table
from codeact.core.text import quoted

MIN_PERIODS = 8
MAX_LISTED_VALUES = 25
MAX_LISTED_LABELS = 70
"""In a short table, the labels of the rows are what the code must filter by."""
MAX_LOOK_UP_COLUMNS = 4
"""In a database, a wider table holds records, such as people, and is no list of labels."""


def column_lines(table: Table, private: bool, for_sql: bool) -> Iterator[str]:
    """Yield a line for each column. A long run of periods, such as years, shares one."""

    def kind_of_period(name: str) -> tuple[str, str] | None:
        kind = kind_of(table.data.schema.field(name).type)
        is_period = kind in ("int", "float") and re.match(r"(?:1[89]|20)\d\d(?!\d)", name)
        return (kind, table.units.get(name, "")) if is_period else None

    for shared, run in itertools.groupby(table.data.column_names, kind_of_period):
        names = list(run)
        if not shared or len(names) < MIN_PERIODS:
            yield from (column_line(table, name, private, for_sql) for name in names)
            continue
        facts = [table.facts(name) for name in names]
        said = [f"{missing} missing in all"] if (missing := sum(f.missing for f in facts)) else []
        if not private and (ends := [end for one in facts for end in one.ends if end is not None]):
            said.append(f"{cell_text(min(ends))} to {cell_text(max(ends))}")
        line = (
            f"- {', '.join(quoted(n, 300) for n in names)} ({', in '.join(filter(None, shared))})"
        )
        yield line + (f": {'; '.join(said)}" if said else "")


def column_line(table: Table, name: str, private: bool, for_sql: bool) -> str:
    kind = kind_of(table.data.schema.field(name).type, for_sql)
    kind += f", in {table.units[name]}" if name in table.units else ""
    facts = [f"{missing} missing"] if (missing := table.facts(name).missing) else []
    facts += filter(None, [contents(table, name, private)])
    return f"- {quoted(name, 300)} ({kind})" + (f": {'; '.join(facts)}" if facts else "")


def kind_of(kind: pa.DataType, for_sql: bool = False) -> str:
    """Return the name by which pandas code would know an Arrow type.

    In SQL, dates go by SQL's name, since pandas' name leads a model to write `.dt`.
    """
    date = "timestamp" if for_sql else "datetime64"
    for name, test in (
        ("str", is_text),
        ("category", pa.types.is_dictionary),
        ("int", pa.types.is_integer),
        ("float", pa.types.is_floating),
    ):
        if test(kind):
            return name
    if pa.types.is_timestamp(kind):
        return f"{date}, {kind.tz}" if kind.tz else date
    if pa.types.is_nested(kind):  # Arrow's own name would list a dict's keys, which may be data.
        return "dict" if pa.types.is_struct(kind) else "list"
    return date if pa.types.is_date(kind) else str(kind)


def contents(table: Table, name: str, private: bool) -> str:
    """Describe a column's range or values. Under `private`, only their number is given."""
    if table.catalog and not table.catalog.has_facts:
        sample = replace(table, catalog=None, length=None, known={})
        said = "" if private else contents(sample, name, private)
        return said and f"in a sample, {said}"
    facts = table.facts(name)
    if not facts.distinct:
        ends = (round(e, 4) if isinstance(e, float) and abs(e) > 1 else e for e in facts.ends)
        return "" if private else " to ".join(map(cell_text, ends))
    count, values = f"{facts.rough} {facts.distinct} distinct".lstrip(), facts.commonest
    if private or not values:
        return count
    listed = ", ".join(map(cell_text, values))
    if facts.has_all_values and facts.distinct <= MAX_LISTED_VALUES and len(listed) < 600:
        return listed
    are_labels = not any(v[-1:].isdigit() for v in map(str, values[:3]))
    holds_records = table.catalog and table.data.num_columns > MAX_LOOK_UP_COLUMNS
    if (
        facts.has_all_values
        and not holds_records
        and table.rows <= MAX_LISTED_LABELS
        and are_labels
        and len(listed) < 1500
    ):
        return listed
    return f"{count}, such as {', '.join(map(cell_text, values[:2]))}"


def cell_text(value: object) -> str:
    match value:
        case None:
            return "NaN"
        case datetime() if value.time() == time():
            return value.date().isoformat()
        case float():
            return f"{value:.12g}"
        case int() | datetime():
            return str(value)
    return quoted(str(value))
