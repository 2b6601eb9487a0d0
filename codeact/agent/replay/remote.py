"""A run's tables on a cluster: as they are now, or as mere names beside the recorded replies."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, time

import pyarrow as pa

from codeact.core.errors import InputError
from codeact.core.events import TableRead
from codeact.core.settings.read_options import ReadOptions
from codeact.core.table.facts import Facts
from codeact.core.table.origin import Origin
from codeact.core.table.record import Table
from codeact.core.text import listed
from codeact.tables import Source
from codeact.tables.engines import ENGINES
from codeact.tables.open import Loader

_KINDS = {
    "integer": pa.int64(),
    "number": pa.float64(),
    "date": pa.timestamp("us"),
    "boolean": pa.bool_(),
}


def attached_again(
    old: Sequence[TableRead], sources: Sequence[Source], reading: ReadOptions, loader: Loader
) -> list[Table]:
    """The run's tables as they are on the cluster today, or `sources` in their places."""
    if sources and len(sources) != len(old):
        raise InputError(
            f"The run read {listed([table.source for table in old])} on the cluster. "
            "Name as many, in that order, or none."
        )
    return [
        loader.attach(source, _as_usual(table.reading or reading, table), [], table.name)
        for table, source in zip(old, sources or [str(table.source) for table in old], strict=True)
    ]


def _as_usual(reading: ReadOptions, old: TableRead) -> ReadOptions:
    """The options, with the old table's date order and decimal mark to settle any doubt."""
    return replace(reading, usual_date_order=old.date_order, usual_decimal=old.decimal)


def as_recorded(old: TableRead) -> Table:
    """A table with the recorded columns and no rows. Recorded replies answer its queries."""
    schema = pa.schema(
        (name, _KINDS.get(kind, pa.large_string())) for name, kind in old.columns.items()
    )
    days = {name: datetime.combine(day, time()) for name, day in old.last_dates.items()}
    return Table(
        old.name,
        schema.empty_table(),
        Origin(old.source or old.name, old.format, sha256=old.sha256),
        engine=ENGINES[old.held],
        length=old.rows,
        known={name: Facts(0, (day, day)) for name, day in days.items()},
    )
