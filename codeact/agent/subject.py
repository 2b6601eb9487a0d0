"""What questions are asked about: some tables, read, profiled and staged."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from codeact.agent.prompting.profile import Profile
from codeact.agent.workspace import Inputs, Workspace
from codeact.core.errors import InputError
from codeact.core.settings.options import Settings
from codeact.core.settings.read_options import Reading
from codeact.core.table.record import Table
from codeact.core.threads import in_thread
from codeact.kernel.kernel import Kernel
from codeact.kernel.launchers.head_start import HeadStart
from codeact.tables import Source, distinct_names, read_meanings
from codeact.tables.open import Intake


class Subject:
    def __init__(
        self,
        files: Sequence[Source],
        frames: Mapping[str, Any],
        settings: Settings,
        intake: Intake,
        inputs: Inputs | None = None,
        ahead: HeadStart | None = None,
    ) -> None:
        """`inputs` are the files and frames, if they have been read already."""
        self._settings, self._private = settings, settings.private
        try:
            self.meanings = read_meanings(settings.describe)
            inputs = inputs or Inputs(intake.read(files, frames, settings.reading))
            self._check(inputs.tables)
            self.profile = Profile(inputs.tables, self._private, self.meanings)
        except BaseException:
            intake.close()
            raise
        self.workspace = Workspace(inputs, settings, intake, ahead)

    async def add(
        self,
        files: Sequence[Source],
        frames: Mapping[str, Any],
        reading: Reading,
        kernel: Kernel | None,
    ) -> list[Table]:
        """No table is ever replaced: variables, and a replay, rest on the old one."""
        old = self.workspace.tables
        read = await in_thread(lambda: self.workspace.intake.read(files, frames, reading, old))
        self._check(read)
        known = {t.name: twin for t in read for twin in old if _is_twin(t, twin)}
        changed = {table.origin.file for table in read if table.name not in known} - {None}
        known = {
            t.name: known[t.name] for t in read if t.name in known and t.origin.file not in changed
        }
        new = [table for table in read if table.name not in known]
        names = distinct_names(table.name for table in (*old, *new))[len(old) :]
        known |= {t.name: replace(t, name=name) for t, name in zip(new, names, strict=True)}
        if new := [known[table.name] for table in new]:
            profile = await in_thread(lambda: Profile([*old, *new], self._private, self.meanings))
            await self.workspace.add(Inputs(new, readings=dict.fromkeys(names, reading)), kernel)
            self.profile = profile
        return [known[table.name] for table in read]

    def _check(self, tables: Sequence[Table]) -> None:
        if tables and all(table.origin.file and not table.rows for table in tables):
            raise InputError(
                f"{tables[0].origin.label} has column names but no rows. "
                "Check that the export is whole."
            )
        if not self._settings.writes_code and (large := [t for t in tables if t.held != "pandas"]):
            way = ", or raise --memory" * (large[0].held == "duckdb")
            raise InputError(
                f"{large[0].origin.label} is reached by SQL alone, which takes code. "
                f"Leave out --plan-format{way}."
            )
        if self._private and (unsure := [t for t in tables if t.names_may_be_data]):
            raise InputError(
                f"{unsure[0].origin.label}: the column names may be a row of data, which --private "
                "must not send. Check with `codeact inspect`, and pass --header-row."
            )


def _is_twin(new: Table, old: Table) -> bool:
    places = [t.origin.file.content if t.origin.file else t.origin.label for t in (new, old)]
    is_same_place = places[0] == places[1] and new.origin.sheet == old.origin.sheet
    is_alike = (new.rows, new.origin.sha256) == (old.rows, old.origin.sha256)
    return is_same_place and is_alike and (new.held != old.held or bool(new.data.equals(old.data)))
