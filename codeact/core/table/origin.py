"""Where a table comes from: its file, and how that file is written."""

import re
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from codeact.core.table.lines import Lines


@dataclass(frozen=True, eq=False)
class Input:
    """A file or a stream that the user named."""

    label: str
    """The path as the user wrote it, for error messages."""
    name: str
    content: Path | bytes = field(repr=False)
    """The file's path, or the bytes of a stream, which can be read only once."""
    in_folder: bool = False

    @property
    def path(self) -> str | None:
        """Where the file lies, or None for a stream."""
        return str(self.content.absolute()) if isinstance(self.content, Path) else None

    @property
    def unpacked_name(self) -> PurePath:
        return PurePath(re.sub(r"(?i)\.(gz|bz2|xz)$", "", self.name))


@dataclass(frozen=True)
class Origin:
    """Where a table was found, and how its file is written."""

    label: str
    """The file's name for messages, with the sheet's name if there are several sheets."""
    format: str
    file: Input | None = None
    sheet: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    header_lines: tuple[int, ...] = ()
    date_order: str | None = None
    decimal: str | None = None
    """The decimal mark. Like the date order, it is set only if the table's values proved it."""
    sha256: str | None = None
    stamp: str | None = None
    """The `paths.stamp` of a file that is too large to copy for each question."""
    hidden_sheets: tuple[str, ...] = ()
    """The names of all the hidden sheets in the table's workbook."""
    position: int | None = None
    """The table's index in what `load_all` returns for its file, if that holds several tables."""
    shares_file: bool = True
    """Whether the sandbox may have the raw file. It may not if a hidden sheet is left out."""
    lines: Lines | None = field(default=None, repr=False)
    """Where each row starts in the file. Code that drops or reorders rows keeps this in step."""
    stacked: tuple["Origin", ...] = field(default=(), repr=False)
    """The files or sheets of a stacked table, in order, each with the `lines` that it gave."""
    member: str | None = None
    """The name of the table's own file, if that lies in a zip archive."""

    @property
    def place(self) -> str | None:
        """The name under which reading options are given for this file or sheet alone."""
        if not self.file:
            return None
        return "/".join(filter(None, (self.file.name, self.member, self.sheet)))

    @property
    def is_hidden(self) -> bool:
        return self.sheet in self.hidden_sheets
