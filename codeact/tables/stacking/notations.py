"""Lets like files settle each other's order of day and month, and their decimal mark."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from codeact.core.settings.read_options import ReadOptions
from codeact.core.table.origin import Input
from codeact.core.table.record import Table
from codeact.tables.files import read_file
from codeact.tables.stacking.kinds import find_kinds
from codeact.tables.store import Store


def with_shared_notations(
    tables: Sequence[Table], matches: Mapping[str, str], options: ReadOptions, store: Store | None
) -> list[Table]:
    """Read again each file that left in doubt what the others of its kind agree on.

    An export for 1 to 12 March cannot show its date order, but February's can.
    """
    hints: dict[Input, ReadOptions] = {}
    for kind in find_kinds(tables, matches):
        order = _only({table.origin.date_order for table in kind})
        mark = _only({table.origin.decimal for table in kind})
        for table in kind:
            origin = table.origin
            may_learn = (order and not origin.date_order) or (mark and not origin.decimal)
            if origin.file and may_learn and table.warnings:
                own = options.for_file(origin.file.name)
                hints[origin.file] = replace(
                    own,
                    date_order=own.date_order or origin.date_order or order,
                    decimal=own.decimal or origin.decimal or mark,
                )
    read = store.read if store else read_file
    again: dict[Input | None, list[Table]] = {f: read(f, usual) for f, usual in hints.items()}
    return [_settled(table, again.get(table.origin.file, [])) for table in tables]


def _only(values: set[str | None]) -> str | None:
    values = values - {None}
    return values.pop() if len(values) == 1 else None


def _settled(old: Table, again: Sequence[Table]) -> Table:
    """Return the table with its values as they were read the second time."""
    for new in again:
        if _place(new) == _place(old):
            # Notes on no column may be about the folder, which the file alone does not tell.
            notes = [*(n for n in old.notes if not n.columns), *(n for n in new.notes if n.columns)]
            origin = replace(
                new.origin, position=old.origin.position, shares_file=old.origin.shares_file
            )
            return replace(
                new, name=old.name, totals_of=old.totals_of, origin=origin, notes=tuple(notes)
            )
    return old


def _place(table: Table) -> tuple[object, ...]:
    origin = table.origin
    return origin.place, origin.header_lines, table.data.column_names, table.totals_of is None
