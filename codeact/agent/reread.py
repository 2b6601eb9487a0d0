"""Reads the files of an open conversation again, after the user has corrected their reading."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from codeact.core.settings.read_options import ReadOptions
from codeact.core.table.record import Table
from codeact.tables import distinct_names
from codeact.tables.open import Loader


def read_again(
    loader: Loader,
    tables: Sequence[Table],
    before: Mapping[str, ReadOptions],
    reading: ReadOptions,
    owns: Mapping[str, ReadOptions],
) -> tuple[list[Table], dict[str, ReadOptions]]:
    """Return the tables under new options, and the options of those that have their own.

    `before` and `owns` are by the tables' names. Files that were read together are so again, since
    another reading may change how they stack. A DataFrame or a database stays as it is.
    """
    from_files = [table for table in tables if table.origins[0].file and not table.is_elsewhere]
    result, new_owns = [*tables], {**owns}
    for options in [reading, *owns.values()]:
        batch = [table for table in from_files if owns.get(table.name, reading) == options]
        from_files = [table for table in from_files if owns.get(table.name, reading) != options]
        places = ((table.name, origin.place) for table in batch for origin in table.origins)
        if any(before[name].at(place) != options.at(place) for name, place in places):
            known = {table.name for table in result}
            result = _with_batch_read(loader, result, batch, options)
            if options is not reading:
                new_owns |= {table.name: options for table in result if table.name not in known}
    return result, new_owns


def is_same_table(new: Table, old: Table) -> bool:
    """Whether a table that was read again is known to hold the same cells."""
    return new is old or (new.name == old.name and not new.engine and new.data.equals(old.data))


def _with_batch_read(
    loader: Loader, tables: list[Table], batch: list[Table], options: ReadOptions
) -> list[Table]:
    """Put fresh tables in the places of the old. Variables and replays rest on their names."""
    files = [*dict.fromkeys(o.file for table in batch for o in table.origins if o.file)]
    old_ones = {table.name for table in batch}
    others = [table for table in tables if table.name not in old_ones]
    fresh = loader.read(files, {}, options, others)
    kept: list[Table] = []
    for old in tables:
        twin = next((at for at, new in enumerate(fresh) if _source(new) == _source(old)), None)
        if old.name not in old_ones:
            kept.append(old)
        elif twin is not None:
            kept.append(replace(fresh.pop(twin), name=old.name, totals_of=old.totals_of))
    # Another reading may split a sheet in another way. What takes the place of `df` stays first.
    names = distinct_names(table.name for table in (*kept, *fresh))[len(kept) :]
    added = [replace(table, name=name) for table, name in zip(fresh, names, strict=True)]
    return [*kept, *added] if kept and kept[0].name == tables[0].name else [*added, *kept]


def _source(table: Table) -> object:
    """What a table is known by across readings. The tables of one sheet go by their order."""
    return [(origin.file, origin.place) for origin in table.origins], table.totals_of is None
