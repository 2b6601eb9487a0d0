"""Lets a run of version 1 replay on a file that the loader now reads in a better way."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from codeact.agent.workspace import column_types
from codeact.core.events import FileRead, TableRead
from codeact.core.table.facts import TEXT
from codeact.core.table.lines import Lines
from codeact.core.table.notes import Note
from codeact.core.table.record import Table
from codeact.core.text import counted, listed, quoted
from codeact.review.checks.unsettled import names

_REREAD = "The run was saved with an earlier reading of this file"
_MAX_LABELS = 1000


def as_the_code_knew_it(
    old: TableRead, new: Table, others: Sequence[Table], code: str, files: Sequence[FileRead]
) -> Table:
    """Return a table with the rows that old code asks for, and under its old column names if it is
    from one of the run's `files`. `others` are all the tables that the file now gives."""
    if old.sketches or new.engine or new.totals_of:  # Only later runs have sketches.
        return new
    totals = next((table for table in others if table.totals_of == new.name), None)
    table = _with_named_totals(old, new, totals, code) if totals else new
    if _digest(new) not in [file.sha256 for file in files]:
        return table
    changes = [f"it had {counted(old.rows, 'row')}, and has {table.rows:,}"]
    changes = changes if table.rows != old.rows else []
    types = column_types(table)
    if changed := [quoted(name) for name, kind in old.columns.items() if types.get(name) != kind]:
        changes.append(f"{listed(changed, 3)} had another name or type")
    if not changes and {*map(str, new.notes)} <= {*old.notes}:
        return table
    note = Note(": ".join(filter(None, (_REREAD, "; ".join(changes)))) + ".")
    return _with_old_columns(old, table).with_notes(note)


def misreadings(tables: Sequence[Table]) -> list[str]:
    """Return the files that the run read in another way, each with what has changed."""
    found = []
    for table in tables:
        for note in (note for note in table.notes if note.text.startswith(_REREAD)):
            how = note.text.removeprefix(_REREAD).strip(":. ")
            found.append(f"{table.origin.label} ({how})" if how else table.origin.label)
    return found


def _digest(table: Table) -> str:
    content = table.origin.file.content if table.origin.file else b""
    if not isinstance(content, Path):
        return hashlib.sha256(content).hexdigest()
    with content.open("rb") as file:
        return table.origin.sha256 or hashlib.file_digest(file, "sha256").hexdigest()


def _with_named_totals(old: TableRead, new: Table, totals: Table, code: str) -> Table:
    """Put the totals back if the code names one, to look it up or to leave it out itself."""
    was_set_aside = [note for note in old.notes if note.startswith("Totals are set aside")]
    texts = [cells[:_MAX_LABELS].to_pylist() for cells in totals.data.columns if cells.type == TEXT]
    labels = [*zip(*texts, strict=True)]
    records = {cell for c in new.data.columns if c.type == TEXT for cell in c.unique().to_pylist()}
    # A parent's label stands on its records too, but in a column that the run did not have.
    for name in {*new.data.column_names} - {*old.columns}:
        records -= {*new.data[name].unique().to_pylist()}
    kept = [
        at
        for at, row in enumerate(labels)
        if not any(cell and quoted(cell) in note for cell in row for note in was_set_aside)
    ]
    asked = (cell for at in kept for cell in labels[at] if cell and cell not in records)
    if not (any(names(code, cell) for cell in asked) and new.origin.lines and totals.origin.lines):
        return new
    try:
        data = pa.concat_tables([new.data, totals.data.take(kept)], promote_options="permissive")
    except pa.ArrowException:  # A total's label stands in a column of dates or numbers.
        return new
    lines = np.append(new.origin.lines.all(), totals.origin.lines.at(kept))
    origin = replace(new.origin, lines=Lines.of(np.sort(lines), new.origin.lines.word))
    table = replace(new, data=data.take(lines.argsort()), origin=origin, known={}, parts=())
    return table.with_notes(Note("The totals are put back, since the saved code names them."))


def _with_old_columns(old: TableRead, new: Table) -> Table:
    """Return the table with the saved names, by position, and with text where there was text."""
    own = [
        name for name in new.data.column_names if name in old.columns or not _is_added(new, name)
    ]
    if len(own) != len(old.columns):
        return new
    data = new.data.select(own).rename_columns([*old.columns])
    for at, (name, kind) in enumerate(old.columns.items()):
        if kind == "text" and data[name].type != TEXT:
            data = data.set_column(at, name, data[name].cast(TEXT))
    if data.schema == new.data.schema:
        return new
    pairs = zip(old.columns, own, strict=True)
    units = {then: new.units[now] for then, now in pairs if now in new.units}
    return replace(new, data=data, units=units, marks={}, known={}, parts=())


def _is_added(table: Table, name: str) -> bool:
    """Whether the loader made a column, of marks, headings or parents."""
    became = f"became the column {quoted(name)}"
    return name in table.marks or any(became in note.text for note in table.notes)
