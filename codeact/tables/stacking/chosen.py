"""Stacks the one kind of table that a program asks for, with the columns that it names."""

from collections.abc import Mapping, Sequence

from codeact.core.errors import InputError
from codeact.core.settings.read_options import TYPES
from codeact.core.table.record import Table
from codeact.core.table.sketch import Fitting, Sketch
from codeact.tables.stacking.arrange import with_totals
from codeact.tables.stacking.kinds import find_kinds
from codeact.tables.stacking.matching import Expected, base_key
from codeact.tables.stacking.stack import FILE_COLUMN, SHEET_COLUMN, stack


def chosen_stack(
    tables: Sequence[Table], columns: Mapping[str, str], matches: Mapping[str, str], totals: bool
) -> Table:
    """Stack the kind that has most of the `columns`, or else the most files.

    Each of the columns comes with its type, or with the unit to which it is converted.
    """
    wanted = set(map(base_key, columns))

    def fitness(kind: Sequence[Table]) -> tuple[int, int]:
        names = {matches.get(name, name) for table in kind for name in table.data.column_names}
        return len(wanted.intersection(map(base_key, names))), len(kind)

    kind = max(find_kinds(tables, matches), key=fitness, default=None)
    if not kind:
        raise InputError("These files hold no table to stack.")
    own = {name for table in kind for name in table.data.column_names}
    file, sheet = (
        next((name for name in columns if name.startswith(start) and name not in own), None)
        for start in (FILE_COLUMN, SHEET_COLUMN)
    )
    expected = Expected(
        {n: k if k in TYPES else "number" for n, k in columns.items() if n not in (file, sheet)},
        lambda name: Sketch(None if columns[name] in TYPES else columns[name]),
        matches,
        elsewhere="`columns`",
        optional=[*columns],
    )
    told = (expected, Fitting({}, file, sheet)) if columns and not totals else ()
    made = with_totals("stack", kind, tables, lambda some: stack("stack", some, matches, *told))
    if totals and len(made) < 2:
        raise InputError("These files have no rows of totals.")
    return made[totals]
