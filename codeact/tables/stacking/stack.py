"""Stacks like tables into one, which names each row's file and has each record once."""

import itertools
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from codeact.core.table.facts import TEXT, column_type
from codeact.core.table.lines import Lines
from codeact.core.table.notes import Note
from codeact.core.table.origin import Origin
from codeact.core.table.record import Table
from codeact.core.table.sketch import Fitting
from codeact.core.text import counted, listed, quoted
from codeact.tables.names import distinct_names
from codeact.tables.stacking.gaps import missing_months
from codeact.tables.stacking.joining import concatenated, merged_notes
from codeact.tables.stacking.kinds import in_order
from codeact.tables.stacking.matching import Expected, fit, match_option
from codeact.tables.stacking.naming import naming_of
from codeact.tables.stacking.repeats import RepeatFinder, Repeats
from codeact.tables.stacking.sketches import NUMBERS

FILE_COLUMN, SHEET_COLUMN = "source_file", "source_sheet"


def stack(
    name: str,
    tables: Sequence[Table],
    matches: Mapping[str, str],
    expected: Expected | None = None,
    earlier: Fitting | None = None,
) -> Table:
    """Stack tables. In a replay, `expected` and `earlier` describe the saved run's table."""
    tables = in_order(tables)
    members, found, names = _fitted(tables, expected or _usual_columns(tables, matches))
    notes: list[Note] = []
    data = concatenated(members, names, notes)
    lacking = _lacking(members, names)
    notes += _partial_notes(members, lacking, matches, expected)
    owners = np.repeat(np.arange(len(members)), [member.rows for member in members])
    repeats = Repeats()
    if len(members) > 1 and len(data) and not tables[0].totals_of:
        labels = [member.origin.label for member in members]
        repeats = RepeatFinder(data.drop_columns([*lacking]), owners, labels).find()
        notes += [*repeats.notes, *missing_months(members)]
    notes += merged_notes(members)
    if expected and earlier and earlier.is_unsettled:
        # The saved table held the misfits too, so only the files show whether they still differ.
        known = {note.columns for note in notes if note.is_unsettled}
        afresh = stack(name, tables, matches).notes
        notes += [note for note in afresh if note.is_unsettled and note.columns not in known]
    fitting = replace(
        earlier or _source_columns(members, names),
        matches={**matches, **found},
        partial=tuple(lacking),
        is_unsettled=any(note.is_unsettled for note in notes),
    )
    data = _with_sources(data, members, owners, fitting)
    kept = np.ones(len(data), bool)
    kept[repeats.dropped] = False
    origin = _origin(members, kept)
    return Table(
        name,
        data.filter(kept) if len(repeats.dropped) else data,
        origin,
        (_introduction(origin, fitting), *notes),
        {column: unit for member in members[::-1] for column, unit in member.units.items()},
        names_may_be_data=any(member.names_may_be_data for member in members),
        fitting=fitting,
        marks={mark: column for member in members for mark, column in member.marks.items()},
    )


def _usual_columns(tables: Sequence[Table], matches: Mapping[str, str]) -> Expected:
    """Return the columns and units that most of the tables have. A tie goes to the earliest."""
    filled = [table for table in tables if table.rows] or tables
    looks = [(*table.data.column_names, *table.units.items()) for table in filled]
    counts = Counter(looks)
    usual = max(
        range(len(filled)),
        key=lambda at: (not _matched(filled[at], matches), counts[looks[at]]),
    )
    # Countries or shops may differ a hundredfold, but one month and the next do not.
    namings = [naming_of(table.origin) for table in tables]
    is_series = all(one.is_numbered and one.series == namings[0].series for one in namings)
    return replace(Expected.like(filled[usual]), matches=matches, checks_scale=is_series)


def _matched(table: Table, matches: Mapping[str, str]) -> list[str]:
    """Return the table's columns that the user has said to stand for others."""
    return [name for name in table.data.column_names if matches.get(name, name) != name]


def _fitted(
    tables: Sequence[Table], expected: Expected
) -> tuple[list[Table], dict[str, str], list[str]]:
    """Return the tables with fitted columns, the names that were matched, and all the columns."""
    found: dict[str, str] = {}
    names: dict[str, None] = {}
    fits = []
    for table in tables:
        fits.append(fit(table, expected, [*names]))
        found |= fits[-1].matches
        names |= dict.fromkeys(fits[-1].table.data.column_names)
    if found and any(note.is_unsettled for one in fits for note in one.notes):
        # What one file's values have settled holds for the other files with that name too.
        expected = replace(expected, matches={**found, **expected.matches})
        fits = [fit(table, expected, [n for n in names if n not in found]) for table in tables]
    members = [one.table.with_notes(*one.notes) if one.notes else one.table for one in fits]
    present = dict.fromkeys(name for member in members for name in member.data.column_names)
    return (
        members,
        found,
        [*dict.fromkeys([*(n for n in expected.kinds if n in present), *present])],
    )


def _lacking(members: Sequence[Table], names: Sequence[str]) -> dict[str, list[int]]:
    """Return, for each column that not all members have, the places of those that lack it."""
    lacking: dict[str, list[int]] = {}
    for at, member in enumerate(members):
        if member.rows and member.data.num_columns < len(names):
            for name in set(names) - set(member.data.column_names):
                lacking.setdefault(name, []).append(at)
    return {name: lacking[name] for name in names if name in lacking}


def _partial_notes(
    members: Sequence[Table],
    lacking: Mapping[str, list[int]],
    matches: Mapping[str, str],
    expected: Expected | None,
) -> list[Note]:
    """Say which files lack a column. One that was added later is no fault, but one that most files
    had, or that the saved run's all had, leaves its totals short."""
    noted = {
        name for m in members for note in m.notes if note.is_unsettled for name in note.columns
    }
    noted |= {name for member in members for name in member.marks}  # Few files have marks.
    notes = []
    for name, places in lacking.items():
        holder = next(member for member in members if name in member.data.column_names)
        is_numeric = column_type(holder.data[name].type) in NUMBERS
        is_lost = is_numeric and len(places) * 2 < len(members) and places != [*range(len(places))]
        if expected and name in expected.kinds:
            is_lost = name not in expected.optional
        labels = listed([members[at].origin.label for at in places], 3)
        note = Note(f"it is not in {labels}, whose rows have gaps there.", is_numeric, (name,))
        if matches.get(name) == name:
            notes.append(replace(note, doubt=False))
        elif is_lost and name not in noted:
            advice = f"Export it again or, if that is right, pass {match_option(name, name)}."
            notes.append(replace(note, doubt=True, advice=advice, is_unsettled=True))
        elif name not in noted:
            notes.append(note)
    return notes


def _source_columns(members: Sequence[Table], names: Sequence[str]) -> Fitting:
    files = {member.origin.file for member in members}
    *_, file, sheet = distinct_names([*names, FILE_COLUMN, SHEET_COLUMN])
    return Fitting(
        file_column=file if len(files) > 1 else None,
        sheet_column=sheet if len(files) < len(members) else None,
    )


def _with_sources(
    data: pa.Table, members: Sequence[Table], owners: np.ndarray, fitting: Fitting
) -> pa.Table:
    files = [member.origin.file for member in members if member.origin.file]
    # Files of one name in several folders are told apart by their paths.
    has_twins = len({file.name for file in files}) < len(set(files))
    sources = {
        fitting.file_column: [file.label if has_twins else file.name for file in files],
        fitting.sheet_column: [
            m.origin.sheet or m.origin.member or m.origin.label for m in members
        ],
    }
    for name, labels in sources.items():
        if name and name not in data.column_names:
            data = data.append_column(name, pc.take(pa.array(labels, TEXT), owners))
    return data


def _origin(members: Sequence[Table], kept: np.ndarray) -> Origin:
    starts = itertools.accumulate((member.rows for member in members), initial=0)
    origins = []
    for member, start in zip(members, starts, strict=False):
        own, lines = kept[start : start + member.rows], member.origin.lines
        if lines and len(lines) == member.rows and not own.all():
            origins.append(replace(member.origin, lines=Lines.of(lines.all()[own], lines.word)))
        else:
            origins.append(member.origin)
    first, last = origins[0], origins[-1]
    label = first.label if first is last else f"{first.label} to {last.label}"
    if first.file and first.file is last.file and first is not last:
        label = f"{first.file.name}, sheets {quoted(str(first.sheet))} to {quoted(str(last.sheet))}"
    shared = {
        name: values.pop()
        for name in ("encoding", "delimiter", "header_lines", "date_order", "decimal")
        if len(values := {getattr(origin, name) for origin in origins} - {None}) == 1
    }
    return Origin(label, first.format, stacked=tuple(origins), **shared)


def _introduction(origin: Origin, fitting: Fitting) -> Note:
    noun = "sheet" if fitting.sheet_column else "file"
    text = f"This table has the rows of {counted(len(origin.stacked), noun)}"
    if sources := fitting.source_columns:
        text += f", named in {listed([*map(quoted, sources)])}"
    return Note(f"{text}.", advice="To keep them apart, pass --no-stack.")
