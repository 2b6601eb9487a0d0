"""What questions are asked about: some tables, read, profiled and staged once."""

from collections.abc import Mapping, Sequence
from typing import Any

from codeact.errors import InputError
from codeact.profile import Profile
from codeact.settings import Settings
from codeact.tables import Source, read_meanings, read_tables
from codeact.workspace import Workspace


class Subject:
    def __init__(
        self, files: Sequence[Source], frames: Mapping[str, Any], settings: Settings
    ) -> None:
        self.meanings = read_meanings(settings.describe)
        tables = read_tables(files, frames, settings.reading)
        if not frames and not any(len(table.data) for table in tables):
            raise InputError(
                f"{tables[0].origin.label} has column names but no rows. "
                "Check that the export is whole."
            )
        if settings.private and (unsure := [t for t in tables if t.names_may_be_data]):
            raise InputError(
                f"{unsure[0].origin.label}: the column names may be a row of data, which --private "
                "must not send. Check with `codeact inspect`, and pass --header-row."
            )
        self.profile = Profile(tables, settings.private, self.meanings)
        self.workspace = Workspace(tables, settings)
