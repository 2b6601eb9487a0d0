"""Fits a newer table to a saved one, and says what keeps the saved code from working on it."""

import functools
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from codeact.agent.workspace import column_types
from codeact.core.events import TableRead
from codeact.core.table.notes import grouped
from codeact.core.table.record import Table
from codeact.core.table.sketch import Fitting, Sketch
from codeact.core.text import closest, listed, quoted
from codeact.review.checks.unsettled import names
from codeact.tables.stacking.matching import Expected, fit, match_option
from codeact.tables.stacking.naming import naming
from codeact.tables.stacking.sketches import NUMBERS, sketch_of
from codeact.tables.stacking.units import FRACTION, known_unit, split_name

_PICKS_BY_POSITION = re.compile(r"\.(iloc|iat|values|to_numpy\(\))\[[^]]*,|\.columns\[")


def expected_by(old: TableRead, given: Mapping[str, str], is_same_files: bool) -> Expected:
    """Return what a newer table must be like.

    A rename holds for good. The user's word that a column is right holds only for those files.
    """
    kept = {new: name for new, name in old.fitting.matches.items() if new != name or is_same_files}
    # A column that stood apart in the run may now be matched to another.
    gone = {name for name in old.fitting.partial if given.get(name, name) != name}
    gone.update(old.fitting.source_columns)
    kinds = {name: kind for name, kind in old.columns.items() if name not in gone}
    # Countries or shops may differ a hundredfold, but one month and the next do not.
    is_series = len({naming(Path(one.file).stem, one.sheet).series for one in old.members}) < 2
    return Expected(
        kinds,
        functools.cache(functools.partial(_sketch, old)),
        {**kept, **given},
        is_series,
        "the saved run",
        _optional(old),
    )


def _optional(old: TableRead) -> list[str]:
    """Return the columns that new data may lack: those of some files alone, and those of marks."""
    marks = (name for name in old.columns if name.endswith(" mark") and name[:-5] in old.columns)
    return [*old.fitting.partial, *marks]


def fitted_to(expected: Expected, new: Table) -> Table:
    """Return a single table under the saved names and units. One for SQL stays as it is."""
    if new.engine:
        return new
    fitted = fit(new, expected)
    matches = {**expected.matches, **fitted.matches}
    if not (fitted.notes or matches):
        return new
    fitting = Fitting(matches, is_changed=fitted.table is not new)
    return replace(fitted.table.with_notes(*grouped(fitted.notes)), fitting=fitting)


def _sketch(old: TableRead, name: str) -> Sketch:
    """A run of version 1 has no sketches, but its notes name the units."""
    if name in old.sketches:
        return old.sketches[name]
    for note in old.notes:
        columns, _, text = note.partition('": ')
        if quoted(name, 200) in f'{columns}"':
            if found := re.match(r"the unit (\S+) is removed", text):
                return Sketch(known_unit(found[1]) or found[1])
            if text.startswith("fractions, shown as percent"):
                return Sketch(FRACTION)
    return Sketch(split_name(name)[1])


def mismatches(old: TableRead, new: Table, code: str) -> list[str]:
    """The reasons why the run's code cannot work on `new` as it did on `old`."""
    types, label = column_types(new), new.origin.label
    if new.engine and not old.is_sql:
        return [f"{label} is too large for the DataFrame that the code works on. Raise --memory."]
    if old.rows and not new.rows:
        return [f"{label} has column names but no rows. Check that the export is whole."]
    if (
        _PICKS_BY_POSITION.search(code)
        and set(old.columns) <= set(types)
        and [*types] != [*old.columns]
    ):
        return [
            f"{label} has other columns, or another order, and the code picks columns by position. "
            f"The run had {listed([*map(quoted, old.columns)], 12)}."
        ]
    added = [name for name in types if name not in old.columns]
    missing = [
        quoted(name) + (f" (it has {quoted(near)})" if (near := closest(name, added)) else "")
        for name in old.columns
        if name not in types and (name not in _optional(old) or names(code, name))
    ]
    noun = "columns" if len(missing) > 1 else "column"
    problems = [f"{label} lacks the {noun} {listed(missing, 12)}."] if missing else []
    if missing and added:
        advice = " or ".join(_possible_renames(old, types, added)[:3]) or "--match NEW=OLD"
        problems.append(f"If a column was renamed, pass {advice}.")
    retyped = [
        (name, before, types[name])
        for name, before in old.columns.items()
        if types.get(name, before) != before and {before, types[name]} != {"integer", "number"}
    ]
    problems += [
        f"In {label}, the column {quoted(name)} is now {now}, and was {before}."
        for name, before, now in retyped[:12]
    ]
    if retyped:
        name, before, _ = retyped[0]
        problems.append(
            f"See why with `codeact inspect`, or pass --type {quoted(f'{name}={before}', 300)}."
        )
    return problems + _changed_unit_columns(old, new, code)


def _possible_renames(old: TableRead, types: Mapping[str, str], added: list[str]) -> list[str]:
    """Return an option for each added column that could be the first missing one."""
    name = next(name for name in old.columns if name not in types)
    kinds = NUMBERS if old.columns[name] in NUMBERS else [old.columns[name]]
    return [match_option(new, name) for new in added if types[new] in kinds]


def _changed_unit_columns(old: TableRead, new: Table, code: str) -> list[str]:
    """Refuse a column that named one unit in every row and now names another, unless the code
    looks at it."""
    matches = new.fitting.matches
    return [
        f"In {new.origin.label}, the column {quoted(name)} is no longer all {sketch.unit}, "
        f"and the code does not look at it. If that is right, pass {match_option(name, name)}."
        for name, sketch in old.sketches.items()
        if sketch.unit and sketch.labels and name in new.data.column_names
        if matches.get(name) != name and not names(code, name)
        if sketch_of(new, name).unit != sketch.unit
    ]
