"""Puts stacks in the places of their members, among all the tables of a question."""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from codeact.core.errors import InputError
from codeact.core.table.facts import column_type
from codeact.core.table.notes import Note
from codeact.core.table.record import Table
from codeact.core.text import listed, nearest, quoted
from codeact.tables.names import distinct_names
from codeact.tables.stacking.kinds import find_kinds
from codeact.tables.stacking.matching import name_key, renamed
from codeact.tables.stacking.naming import naming_of, series_words
from codeact.tables.stacking.sketches import NUMBERS
from codeact.tables.stacking.stack import stack
from codeact.tables.stacking.summaries import summaries_in

_KEPT_TOTALS = "The totals are kept as the table"


def stacked(tables: Sequence[Table], matches: Mapping[str, str]) -> list[Table]:
    """Return the tables with each kind as one. Tables of totals still come last."""
    kinds = [k for k in find_kinds(tables, matches) if len(k) - len(summaries_in(k)) > 1]
    members = {table.name for kind in kinds for table in kind}
    others = [t for t in tables if t.name not in members and t.totals_of not in members]
    names = distinct_names([*(table.name for table in others), *map(_stack_name, kinds)])
    stacks, totals = {}, []
    for kind, name in zip(kinds, names[len(others) :], strict=True):
        whole, *own = with_totals(
            name, kind, tables, functools.partial(stack, name, matches=matches)
        )
        stacks[kind[0].name] = whole.with_notes(*_left_out(kind, others))
        totals += own
    kept = {table.name: table for table in others} | stacks
    main = [kept[table.name] for table in tables if table.name in kept]
    return _with_large_files_noted([*_with_stack_first(main), *totals])


def _with_stack_first(tables: list[Table]) -> list[Table]:
    """Make `df` of the first source's largest stack, and not of a budget that sorts before it."""

    def source_of(table: Table) -> object:
        file = table.origins[0].file
        return Path(file.path).parent if file and file.in_folder and file.path else file

    own = [table for table in tables if source_of(table) == source_of(tables[0])]
    first = max(own, key=lambda table: table.rows if table.origin.stacked else -1, default=None)
    return sorted(tables, key=lambda table: table is not first)


def with_totals(
    name: str,
    kind: Sequence[Table],
    tables: Sequence[Table],
    build: Callable[[Sequence[Table]], Table],
) -> list[Table]:
    """Return what `build` makes of a kind, and then the totals of its members among `tables`."""
    summaries = summaries_in(kind)
    members = {table.name for table in kind}
    totals = [table for table in tables if table.totals_of in members]
    if all(table.rows < 2 for table in totals):  # A file's one total is its rows' sum in the stack.
        totals = []
    whole = build(
        [
            _without_totals_note(table)
            for table in kind
            if all(table is not one for one in summaries)
        ]
    )
    for summary in summaries:
        whole = whole.with_notes(Note(f"{summary.origin.label} holds totals, and is left out."))
        totals.append(replace(summary, totals_of=name))
    if not totals:
        return [whole]
    apart = _with_measures_renamed(stack(f"{name} totals", totals, {}))
    return [
        whole.with_notes(Note(f"{_KEPT_TOTALS} {quoted(apart.name)}.")),
        replace(apart, totals_of=name, notes=()),
    ]


def _with_measures_renamed(totals: Table) -> Table:
    """Rename the totals' numbers, so that no sum over all tables adds them to their own rows."""
    names = {
        field.name: f"{field.name} (total)" if column_type(field.type) in NUMBERS else field.name
        for field in totals.data.schema
    }
    return renamed(totals, names)


def check_matches(matches: Mapping[str, str], tables: Sequence[Table]) -> None:
    """Refuse a --match that names no column, since it is probably a mistake."""
    columns = {name for table in tables for name in table.data.column_names} if matches else set()
    for name in matches:
        if name_key(name) not in map(name_key, columns):
            raise InputError(
                f"--match names no column {name!r}. There are {nearest(name, sorted(columns))}."
            )


def _without_totals_note(table: Table) -> Table:
    notes = tuple(note for note in table.notes if not note.text.startswith(_KEPT_TOTALS))
    return table if len(notes) == len(table.notes) else replace(table, notes=notes)


def _stack_name(kind: Sequence[Table]) -> str:
    """Return the words that the members' names share, or else their file's or folder's name."""
    files = [table.origin.file for table in kind if table.origin.file]
    for names in ([table.name for table in kind], [file.unpacked_name.stem for file in files]):
        if len(set(names)) == 1:
            return names[0]
        said = [series_words(name) for name in names]
        if shared := [word for word in said[0] if sum(word in own for own in said) * 2 > len(said)]:
            return "_".join(dict.fromkeys(shared))
    path = files[0].content
    return (
        path.absolute().parent.name if files[0].in_folder and isinstance(path, Path) else ""
    ) or "files"


def _left_out(kind: Sequence[Table], others: Sequence[Table]) -> list[Note]:
    """Warn of a file that is named like those of a stack, but whose columns keep it out."""
    series, files = naming_of(kind[0].origin).series, {table.origin.file for table in kind}
    strays = [
        table.origin.label
        for table in others
        if table.origin.file and table.origin.file not in files and not table.totals_of
        if (own := naming_of(table.origin)).is_numbered and own.series == series
        if series or own.month
    ]
    if not strays:
        return []
    text = f"It does not have the rows of {listed(strays, 3)}, which could not be stacked."
    return [Note(text, True, advice="If columns were renamed, name each with --match NEW=OLD.")]


def _with_large_files_noted(tables: list[Table]) -> list[Table]:
    """Warn of like files that stay apart because they are read for SQL."""
    large = [table for table in tables if table.engine and table.origin.file]
    for at, table in enumerate(tables if large else ()):
        names = set(table.data.column_names) - set(table.fitting.source_columns)
        alike = [t.name for t in large if t is not table and set(t.data.column_names) == names]
        if alike and not table.totals_of:
            text = f"Further rows of this kind are in {listed([*map(quoted, alike)], 3)}."
            tables[at] = table.with_notes(Note(text, True, advice="They are too large to stack."))
    return tables
