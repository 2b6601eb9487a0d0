"""A run's databases as they are today. A server is reached only if the user names it again."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from codeact.agent.replay.drift import mismatches
from codeact.core.errors import InputError
from codeact.core.events import TableRead
from codeact.core.table.record import Table
from codeact.core.text import listed, printable, quoted
from codeact.records import SavedRun
from codeact.tables import Source
from codeact.tables.databases.sources import identify
from codeact.tables.engines import ENGINES
from codeact.tables.open import Loader


def databases_again(
    run: SavedRun, sources: Sequence[Source], loader: Loader
) -> tuple[list[Table], list[Source]]:
    """Return the tables of the run's databases, and the sources that are no database."""
    engines = {table.database: table.held for table in run.loaded.tables if table.database}
    if not engines:
        return [], [*sources]
    known = [(source, identify(source)) for source in sources]
    given = [(source, *facts) for source, facts in known if facts]
    chosen = {name: source for source, name, _ in given if name in engines}
    for source, name, engine in given:
        if chosen.get(name) is not source:
            free = [old for old, held in engines.items() if old not in chosen and held == engine]
            if not free:
                dialects = listed([*{ENGINES[held].dialect: None for held in engines.values()}])
                raise InputError(
                    f"{name} has no place in the run, whose queries are in {dialects}. "
                    f"Name one database for each of {printable(listed([*engines]))}."
                )
            chosen[free[0]] = source
    tables: list[Table] = []
    for name, engine in engines.items():
        taken = [table.name for table in run.loaded.tables if table.database != name]
        tables += loader.databases.attach(chosen.get(name) or _own_file(name, engine), taken)
    return tables, [source for source, facts in known if not facts]


def servers_of(run: SavedRun) -> list[str]:
    """Return what a run calls its database servers, whose rows are never known to be the same."""
    tables = (table for table in run.loaded.tables if table.database)
    return [*{printable(str(t.database)): None for t in tables if ENGINES[t.held].is_remote}]


def _own_file(name: str, engine: str) -> Path:
    if ENGINES[engine].is_remote:
        raise InputError(
            f"The run read the database {printable(name)}. To ask it afresh, name it after the "
            "run, by its whole address or by its name in your settings."
        )
    if not (Path(name).is_absolute() and identify(Path(name))):
        raise InputError(
            f"The run's input {printable(name)} is gone. Name a file for it, after the run."
        )
    return Path(name)


def changes_in(old: TableRead, new: Table | None, code: str) -> list[str]:
    """Return why the code cannot work on a table as it did. Only what the code names matters."""
    if not _is_named(old.name.rpartition(".")[2], code):
        return []
    if new is None:
        return [f"The database has no table {quoted(old.name)}."]
    columns = {name: kind for name, kind in old.columns.items() if _is_named(name, code)}
    rows = old.rows if new.catalog and new.catalog.count == "exact" else 0
    problems = mismatches(replace(old, columns=columns, rows=rows), new, "")
    # No reading option can mend a database's table.
    return [problem for problem in problems if " --" not in problem]


def _is_named(name: str, code: str) -> bool:
    return bool(re.search(rf"(?i)(?<!\w){re.escape(name)}(?!\w)", code))
