"""Fits one table's columns to those that are expected: their names, their units and their scale."""

import functools
import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import pyarrow as pa
import pyarrow.compute as pc

from codeact.core.table.facts import column_type
from codeact.core.table.notes import Note
from codeact.core.table.record import Table
from codeact.core.table.sketch import Sketch
from codeact.core.text import quoted, words
from codeact.tables.stacking.renames import Described, settled_renames
from codeact.tables.stacking.repeats import names_an_id
from codeact.tables.stacking.sketches import NUMBERS, scale_sketch, sketch_of
from codeact.tables.stacking.units import FRACTION, factor, split_name, unit_of

SCALE_JUMP = 40
"""Numbers that are this many times larger or smaller are probably in another unit."""
LEAST_DISTINCT = 5
"""Fewer values than this say nothing about a column's scale."""
_RESPELLED = "the name differs in case or spacing."


@dataclass(frozen=True)
class Expected:
    """The columns that a table should have: those of a like file, or of a saved run's table."""

    kinds: Mapping[str, str]
    sketch: Callable[[str], Sketch]
    matches: Mapping[str, str] = field(default_factory=dict)
    """Names that are known to stand for others. One that stands for itself is not questioned."""
    checks_scale: bool = True
    elsewhere: str = "the other files"
    """Where these columns are from, for messages."""
    optional: Sequence[str] = ()
    """The columns that a table may well lack."""

    @classmethod
    def like(cls, table: Table) -> "Expected":
        kinds = {field.name: column_type(field.type) for field in table.data.schema}
        sketch = functools.cache(functools.partial(sketch_of, table))
        return cls(kinds, sketch, optional=[*table.marks])

    def is_vouched(self, name: str) -> bool:
        return self.matches.get(name) == name


@dataclass(frozen=True)
class Fitted:
    table: Table
    """The table under the expected names and units. It keeps any other columns."""
    matches: dict[str, str]
    """The columns that were taken for others of another wording."""
    notes: list[Note]
    """What was changed, and what is in doubt. They are not yet among the table's own."""


def fit(table: Table, expected: Expected, extras: Sequence[str] = ()) -> Fitted:
    """Fit a table's columns. `extras` are further names whose spelling it should follow."""
    matches = by_name(table.data.column_names, [*expected.kinds, *extras], expected.matches)
    matches = matches or _by_position(table, expected)
    missing, added = _unmatched(table, expected, matches)
    renames = settled_renames(missing, added)
    matches |= renames
    changed = {own: name for own, name in matches.items() if own != name}
    reworded = {own: name for own, name in changed.items() if name_key(own) != name_key(name)}
    notes = [
        Note(f"it is called {quoted(own)}." if own in reworded else _RESPELLED, columns=(name,))
        for own, name in changed.items()
    ]
    for old in missing:
        rivals = [new.name for new in added if old.could_be(new) and new.name not in renames]
        if rivals and old.name not in renames.values():
            notes.append(_open_rename(old.name, rivals))
    for own, name in matches.items():
        is_numeric = column_type(table.data.schema.field(own).type) in NUMBERS
        if expected.kinds.get(name) in NUMBERS and _is_emptied(table, own, name, expected):
            advice = f"Export it again or, if that is right, pass {match_option(name, name)}."
            text = f"it is empty, but has numbers in {expected.elsewhere}."
            notes.append(Note(text, True, (name,), advice, is_unsettled=True))
        elif is_numeric and expected.kinds.get(name) in NUMBERS and not names_an_id(name):
            table = _in_unit(table, own, name, expected, notes)
    return Fitted(renamed(table, changed), reworded, notes)


def _by_position(table: Table, expected: Expected) -> dict[str, str]:
    """Match the columns of a file that lacks its header, if their types fall in the same order."""
    own = {field.name: column_type(field.type) for field in table.data.schema}
    mine, theirs = ([*kinds.values()] for kinds in (own, expected.kinds))
    is_headless = all(re.fullmatch(r"column_\d+", name) for name in own)
    is_same = is_headless and mine == theirs and len(set(mine)) > 2
    return dict(zip(own, expected.kinds, strict=True)) if is_same else {}


def _is_emptied(table: Table, own: str, name: str, expected: Expected) -> bool:
    """Whether a file has no value in a column of which a like file has many."""
    if table.data[own].null_count < table.rows or table.rows < LEAST_DISTINCT:
        return False
    is_owed = expected.checks_scale and name not in expected.optional
    return is_owed and not expected.is_vouched(name) and expected.sketch(name).sign != 0


def by_name(own: Sequence[str], wanted: Sequence[str], given: Mapping[str, str]) -> dict[str, str]:
    """Match names that are the same, that the user has matched, or that differ only in their case,
    their spacing or the unit at their end."""
    names = dict.fromkeys(wanted)
    matches = {name: name for name in own if name in names}
    told = {name_key(new): name_key(old) for new, old in given.items()}
    keys: list[tuple[Callable[[str], str], Callable[[str], str]]] = [
        (lambda name: told.get(name_key(name), name_key(name)), name_key),
        (base_key, base_key),
    ]
    for own_key, wanted_key in keys:
        if len(matches) == len(own):
            break
        taken = set(matches.values())
        free = _by_key([name for name in names if name not in taken], wanted_key)
        left = [name for name in own if name not in matches and given.get(name) != name]
        matches |= {name: free[key] for key, name in _by_key(left, own_key).items() if key in free}
    return matches


@functools.lru_cache(4096)
def name_key(name: str) -> str:
    return "".join(words(name)) or name


@functools.lru_cache(4096)
def base_key(name: str) -> str:
    return split_name(name)[0]


def _by_key(names: Sequence[str], key: Callable[[str], str]) -> dict[str, str]:
    """Return the names by their keys, without those that share one."""
    groups: dict[str, list[str]] = {}
    for name in names:
        groups.setdefault(key(name), []).append(name)
    return {found: group[0] for found, group in groups.items() if len(group) == 1}


def _unmatched(
    table: Table, expected: Expected, matches: Mapping[str, str]
) -> tuple[list[Described], list[Described]]:
    """Return the expected columns that the table lacks, and those that it may have instead."""
    found = set(matches.values())
    lacking = [(at, name) for at, name in enumerate(expected.kinds) if name not in found]
    added = [
        Described(own.name, column_type(own.type), at, sketch_of(table, own.name))
        for at, own in enumerate(table.data.schema if lacking else ())
        if own.name not in table.marks
        if matches.get(own.name) not in expected.kinds and not expected.is_vouched(own.name)
    ]
    missing = [
        Described(name, expected.kinds[name], at, expected.sketch(name))
        for at, name in (lacking if added else ())
        if not expected.is_vouched(name) and name not in expected.optional
    ]
    return missing, added


def match_option(new: str, old: str) -> str:
    return f"--match {shlex.quote(f'{new}={old}')}"


def _open_rename(old: str, rivals: list[str]) -> Note:
    others = " or ".join(map(quoted, rivals[:6]))
    options = " or ".join(match_option(rival, old) for rival in rivals[:3])
    return Note(
        f"{quoted(old)} is missing, and nothing shows whether it is now {others}.",
        doubt=True,
        columns=(old, *rivals),
        advice=f"If it is, pass {options}; if not, {match_option(old, old)}.",
        is_unsettled=True,
    )


def _in_unit(table: Table, own: str, name: str, expected: Expected, notes: list[Note]) -> Table:
    """Convert a column to the expected unit, and note a unit or scale that cannot be settled."""
    old, unit = expected.sketch(name), unit_of(table, own)
    scale, problem = factor(unit, old.unit), ""
    if scale is None:
        problem = f"it is in {unit}, but in {old.unit} in {expected.elsewhere}."
    elif scale != 1:
        table = _scaled(table, own, scale, old.unit)
        then, now = (_unit_words(one) for one in (old.unit, unit))
        notes.append(Note(f"it is converted from {now} to {then}.", columns=(name,)))
    elif expected.checks_scale or unit != old.unit:
        problem = _scale_problem(old, scale_sketch(table, own), expected.elsewhere)
    if problem and not expected.is_vouched(name):
        advice = f"Convert it in the file or, if it is right, pass {match_option(name, name)}."
        notes.append(Note(problem, True, (name,), advice, is_unsettled=True))
    return table


def _unit_words(unit: str | None) -> str:
    return "fractions" if unit == FRACTION else unit or "plain numbers"


def _scale_problem(old: Sketch, new: Sketch, elsewhere: str) -> str:
    if old.sign * new.sign < 0:
        now, then = ("negative", "positive") if new.sign < 0 else ("positive", "negative")
        return f"its numbers are {now}, but {then} in {elsewhere}, as if the sign had changed."
    is_telling = old.unit != new.unit or min(old.distinct, new.distinct) >= LEAST_DISTINCT
    if not (is_telling and old.quartiles and new.quartiles):
        return ""
    small, large = sorted([old.quartiles, new.quartiles], key=lambda sizes: sizes[1])
    if large[1] < small[1] * SCALE_JUMP or large[0] < small[2] * 2:
        return ""
    return (
        f"a usual value is {new.quartiles[1]:,.10g}, against {old.quartiles[1]:,.10g} in "
        f"{elsewhere}, as if the unit had changed."
    )


def _scaled(table: Table, name: str, scale: float, unit: str | None) -> Table:
    values = table.data[name].cast(pa.float64(), safe=False)
    # Dividing by 1000 is exact where multiplying by 0.001 is not, and 0.07 * 100 must be 7.
    values = pc.divide(values, 1 / scale) if scale < 1 else pc.multiply(values, scale)
    data = table.data.set_column(table.data.column_names.index(name), name, pc.round(values, 12))
    units = {other: one for other, one in table.units.items() if other != name}
    notes = (note for note in table.notes if note.doubt or note.columns != (name,))
    return replace(
        table,
        data=data,
        notes=tuple(notes),
        units=units | ({name: unit} if unit else {}),
        known={},
        parts=(),
    )


def renamed(table: Table, names: Mapping[str, str]) -> Table:
    if not names:
        return table
    return replace(
        table,
        data=table.data.rename_columns([names.get(own, own) for own in table.data.column_names]),
        notes=tuple(
            replace(note, columns=tuple(names.get(own, own) for own in note.columns))
            for note in table.notes
        ),
        units={names.get(own, own): unit for own, unit in table.units.items()},
        known={},
        parts=(),
    )
