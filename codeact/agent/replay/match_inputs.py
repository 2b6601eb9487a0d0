"""Fills the places of a saved run with newer files, or else with its own."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from codeact.agent.replay.databases import changes_in, databases_again
from codeact.agent.replay.drift import mismatches
from codeact.agent.replay.local_inputs import LocalInputs
from codeact.agent.replay.remote import as_recorded, attached_again
from codeact.agent.workspace import Inputs, Sources
from codeact.core.errors import InputError
from codeact.core.events import DefinitionsFile, Loaded, TableRead
from codeact.core.settings.read_options import ReadOptions
from codeact.core.table.record import Table
from codeact.core.text import listed, quoted
from codeact.records import SavedRun
from codeact.review.checks.unsettled import unsettled_uses
from codeact.tables import Source, distinct_names
from codeact.tables.open import Loader
from codeact.tables.sources import is_prose_page
from codeact.tables.stacking.arrange import stacked

MAX_PROBLEMS = 12


@dataclass(frozen=True, kw_only=True)
class SavedSources(Sources):
    """A run's own inputs, with the given files and frames in the places that they fit."""

    run: SavedRun
    goes_on: bool = False
    """Whether more questions follow, which may use tables that the run's code does not."""

    @property
    def kept_definitions(self) -> Sequence[DefinitionsFile]:
        return self.run.questions[-1].started.definitions if self.run.questions else ()

    def read(self, loader: Loader, reading: ReadOptions) -> Inputs:
        return _find_inputs(self, reading, loader)


def _find_inputs(sources: SavedSources, reading: ReadOptions, loader: Loader) -> Inputs:
    """The tables under their old names and in their old order."""
    run, code = sources.run, sources.run.code
    stored, files = databases_again(run, loader.fetched(sources.files), loader)
    used = [*run.loaded.tables] if sources.goes_on else run.tables_used
    tables = _on_cluster(run, files, reading, loader, sources.goes_on)
    local = LocalInputs(run, reading, loader, {table.name for table in used})
    local.fill(() if tables else files, sources.frames)
    tables |= local.tables | {table.name: table for table in stored}
    changes = [
        problem
        for old in used
        if old.database
        for problem in changes_in(old, tables.get(old.name), code)
    ]
    used = [old for old in used if old.name in tables and not old.database]
    checked = (old for old in used if loader.connection or not old.source)
    problems = [problem for old in checked for problem in mismatches(old, tables[old.name], code)]
    if not (problems or sources.goes_on):
        asked = "\n".join(question.started.question for question in run.questions)
        problems = unsettled_uses([tables[old.name] for old in used], code, asked)
    if problems := [*local.problems, *changes, *problems]:
        raise InputError(" ".join(problems[:MAX_PROBLEMS]))
    spare, was_private = local.spare, any(question.started.private for question in run.questions)
    if was_private:  # The run left these out, so they are not new.
        spare = [table for table in spare if not is_prose_page(table)]
    if not sources.goes_on:  # A replay has no model, so its cells may read any workbook.
        tables = {name: _with_files_shared(table) for name, table in tables.items()}
    else:
        sent = {tuple(old.columns) for old in run.loaded.tables if was_private}
        loader.screen([t for t in tables.values() if (*t.data.column_names,) not in sent], reading)
        spare = loader.screen(spare, reading)
    spare = stacked(spare, {}) if run.settings.stack else spare
    warnings = [*local.warnings, *_ambiguous_matches(run.loaded, tables, used)]
    if added := [quoted(t.name) for t in spare if not (t.totals_of or is_prose_page(t))]:
        warnings.append(f"The run had no table {listed(added)}, so its code may not look there.")
    ordered = {old.name: tables[old.name] for old in run.loaded.tables if old.name in tables}
    spare = [*(table for table in stored if table.name not in ordered), *spare]
    every = distinct_names([*ordered, *(table.name for table in spare)])
    named = zip(every, [*ordered.values(), *spare], strict=True)
    renamed = [replace(table, name=name) for name, table in named]
    own = {t.name: p.reading for p in local.places for t in p.tables if t.reading is not None}
    return Inputs(renamed, local.names, own, warnings)


def _with_files_shared(table: Table) -> Table:
    members = tuple(replace(origin, shares_file=True) for origin in table.origin.stacked)
    return replace(table, origin=replace(table.origin, shares_file=True, stacked=members))


def _on_cluster(
    run: SavedRun, files: Sequence[Source], reading: ReadOptions, loader: Loader, goes_on: bool
) -> dict[str, Table]:
    """The run's tables on a cluster: attached again with --engine, or else as recorded."""
    old = [table for table in run.loaded.tables if table.source and not table.database]
    if loader.address and not old:
        raise InputError("The run read nothing on a cluster. Leave out --engine.")
    if loader.address:
        return {table.name: table for table in attached_again(old, files, reading, loader)}
    if old and (files or goes_on):
        raise InputError(f"The run read {old[0].source} on a cluster. Name that with --engine.")
    return {table.name: as_recorded(table) for table in old}


def _ambiguous_matches(
    loaded: Loaded, tables: dict[str, Table], used: list[TableRead]
) -> list[str]:
    """A warning if tables with the same columns were told apart only by name and order."""
    looks = Counter((*old.columns,) for old in loaded.tables if not old.name.endswith(" totals"))
    places = [
        f"{new.origin.label} takes the place of {quoted(old.name)}"
        for old in used
        if (new := tables[old.name]).name != old.name and looks[(*old.columns,)] > 1
    ]
    if not places:
        return []
    return [f"Some tables have the same columns. Check that {listed(places, 12)}."]
