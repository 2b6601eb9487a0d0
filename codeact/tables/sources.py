"""Turns the user's files and frames into tables with names that differ."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pyarrow.compute as pc

from codeact.core.errors import InputError
from codeact.core.settings.read_options import ReadOptions
from codeact.core.table.facts import TEXT
from codeact.core.table.notes import Note
from codeact.core.table.origin import Input, Origin
from codeact.core.table.record import Table
from codeact.core.text import nearest, quoted
from codeact.tables.build import build
from codeact.tables.databases.snapshots import format_of, start_of
from codeact.tables.databases.sources import server_named_by
from codeact.tables.download import downloaded
from codeact.tables.files import EmptyFile, read_file
from codeact.tables.inputs import Source, find_inputs
from codeact.tables.layout.blocks import Block
from codeact.tables.names import distinct_names
from codeact.tables.readers.columnar import read_frame
from codeact.tables.store import Store
from codeact.tables.together import read_together

_WITH_CELLS = ("delimited", "xlsx", "xlsb", "xls", "ods", "xml", "html")
_ABOUT = re.compile(r"(?i)read ?me|about|cover|contents|info|instructions|notes")


def read_tables(
    files: Sequence[Source],
    frames: Mapping[str, Any],
    options: ReadOptions,
    all_files: bool = True,
    store: Store | None = None,
    skip_unreadable: bool = False,
    to_stack: bool = False,
) -> list[Table]:
    """Read every table of these files and frames, hidden sheets included.

    Without `all_files`, an option may be meant for a file that is not among these. With a `store`,
    a file may be of any size. With `skip_unreadable`, a folder's damaged file is only a warning.
    With `to_stack`, like files may share their columns' types, which is much faster.
    """
    if not files and not frames:
        raise InputError("There is no table to read. Name at least one file.")
    notes: list[list[Note]] = [[] for _ in files]
    fetched = zip(map(_as_file, files), notes, strict=True)
    inputs = [find_inputs(one, own, bool(store)) for one, own in fetched]
    ready = read_together([file for some in inputs for file in some], options) if to_stack else {}

    def read(file: Input) -> list[Table]:
        if file in ready:
            return ready[file]
        own = options.for_file(file.name)
        if format_of(start_of(file.content)):
            return _from_database(file, own)
        return store.read(file, own) if store else read_file(file, own)

    from_files = [
        table
        for some, own in zip(inputs, notes, strict=True)
        for table in _from_source(some, own, read, options, skip_unreadable)
    ]
    from_frames = [
        t for name, frame in frames.items() for t in _from_frame(str(name), frame, options)
    ]
    tables = _with_positions(_named(from_files, from_frames))
    if all_files:
        check_used(options, tables)
    return tables


def _as_file(source: Source) -> Source:
    if address := server_named_by(source):
        raise InputError(f"{address.label} is a database server. Query it with codeact.connect.")
    return downloaded(source)


def _from_database(file: Input, options: ReadOptions) -> list[Table]:
    """Read a database file's tables whole, for what cannot use SQL."""
    from codeact.tables.databases.files import read_whole

    tables = []
    for name, frame in read_whole(file).items():
        origin = Origin(f"{file.name}, table {quoted(name)}", "database", file)
        tables += [replace(table, origin=origin) for table in _from_frame(name, frame, options)]
    return tables


def _from_source(
    files: Sequence[Input],
    notes: list[Note],
    read: Callable[[Input], list[Table]],
    options: ReadOptions,
    skip_unreadable: bool,
) -> list[Table]:
    """Return the tables of one source's files, with the `notes` on finding them."""
    tables, problems = [], []
    texts = [file for file in files if file.unpacked_name.suffix.lower() == ".txt"]
    for file in files:
        try:
            tables += read(file)
        except InputError as error:
            error.places = [file.name]
            if not file.in_folder:
                raise
            is_prose = file in texts and len(texts) * 2 <= len(files)
            if not (skip_unreadable or is_prose or isinstance(error, EmptyFile)):
                error.args = (f"{error} To go on without it, name the other files.",)
                raise
            problems.append(error)
    if not tables:
        raise problems[0]
    notes += [Note(f"Another file of its folder is left out. {error}", True) for error in problems]
    if not options.named_sheets:
        tables.sort(key=is_prose_page)
    # The folder's notes go to a table that a question keeps.
    at = next((at for at, table in enumerate(tables) if not table.origin.is_hidden), 0)
    tables[at] = tables[at].with_notes(*notes)
    return tables


def _with_positions(tables: list[Table]) -> list[Table]:
    sources = [table.origin.file or table.origin.label for table in tables]
    counts, seen = Counter(sources), Counter[object]()
    for at, (table, source) in enumerate(zip(tables, sources, strict=True)):
        if counts[source] > 1:
            tables[at] = replace(table, origin=replace(table.origin, position=seen[source]))
        seen[source] += 1
    return tables


def _from_frame(name: str, frame: Any, options: ReadOptions) -> list[Table]:
    notes: list[Note] = []
    names, grid = read_frame(frame, f"tables[{name!r}]", notes)
    return build(name, Block(names, grid, notes), Origin(name, "frame"), options.for_file(name))


def is_prose_page(table: Table) -> bool:
    """Whether a table is a cover sheet or a page of notes, which should not become `df`."""
    data = table.data
    if len(data) > 200 or any(kind != TEXT for kind in data.schema.types):
        return False
    if _ABOUT.fullmatch(table.name):
        return True
    cells = sum(len(column) - column.null_count for column in data.columns)
    longest = max(pc.max(pc.utf8_length(column)).as_py() or 0 for column in data.columns)
    return not len(data) or (cells < 1.5 * len(data) and longest > 40)


def _named(from_files: list[Table], from_frames: list[Table]) -> list[Table]:
    """Make the tables' names differ, and put the tables of totals last.

    A frame keeps its name. Sheets of one name in several workbooks get their file's name too.
    """
    owners = Counter(name for name, _ in {(t.name, t.origin.file) for t in from_files})
    wanted = [
        f"{file.unpacked_name.stem} {table.name}"
        if (file := table.origin.file)
        and table.origin.sheet
        and owners[table.totals_of or table.name] > 1
        else table.name
        for table in from_files
    ]
    names = distinct_names([*(table.name for table in from_frames), *wanted])
    names = names[len(from_frames) :] + names[: len(from_frames)]
    main: list[Table] = []
    totals = []
    for name, table in zip(names, [*from_files, *from_frames], strict=True):
        if table.totals_of is None:
            main.append(replace(table, name=name))
            continue
        kept = Note(f"The totals are kept as the table {quoted(name)}.")
        main[-1] = main[-1].with_notes(kept)
        totals.append(replace(table, name=name, totals_of=main[-1].name))
    return main + totals


def check_used(options: ReadOptions, tables: list[Table]) -> None:
    """Refuse an option that changes nothing, since it is probably a mistake."""
    columns = dict.fromkeys(name for table in tables for name in table.data.column_names)
    for name in options.types:
        if name not in columns:
            raise InputError(
                f"--type names no column {name!r}. There are {nearest(name, columns)}."
            )
    if options.sheets and all(table.origin.sheet is None for table in tables):
        raise InputError("--sheet is for workbooks, and no file is one. Leave it out.")
    if options.range and not any(table.origin.format in _WITH_CELLS for table in tables):
        raise InputError("--range is for sheets and delimited text. Leave it out.")
    for place, own in options.per_file.items():
        marker = ReadOptions(per_file={place: ReadOptions(raw=True)})
        places = {id(table): table.origin.place or table.origin.label for table in tables}
        if meant := [table for table in tables if marker.at(places[id(table)]).raw]:
            check_used(own, meant)
        elif not place.startswith("/"):
            known = nearest(place, [*dict.fromkeys(places.values())])
            raise InputError(f"--for names no file or FILE/SHEET {place!r}. There are {known}.")


def pick_table(tables: Sequence[Table], name: str | None) -> tuple[Table, list[str]]:
    """Return the named table, or else the first and the names of those passed over."""
    if name is None:
        return tables[0], [table.name for table in tables[1:] if table.totals_of is None]
    for table in tables:
        if table.name == name:
            return table, []
    known = nearest(name, [table.name for table in tables])
    raise InputError(f"There is no table {name!r}. Choose from {known}.")
