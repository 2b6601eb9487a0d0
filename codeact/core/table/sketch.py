"""What a saved run remembers of a table's columns and files, to hold newer data against."""

import hashlib
from dataclasses import dataclass, field
from datetime import date


@dataclass(frozen=True)
class Sketch:
    """A column's values, in outline. Labels are kept only as digests."""

    unit: str | None = None
    """The unit of the numbers, or the one unit that a column of text names in every row."""
    distinct: int = 0
    """How many values differ. Numbers are counted in a sample."""
    quartiles: tuple[float, ...] = ()
    """The three quartiles of the numbers' sizes, without zeros."""
    ends: tuple[int, ...] = ()
    """The least and the greatest of whole numbers."""
    first_day: date | None = None
    labels: tuple[str, ...] = ()
    """The `digest` of each of the commonest labels."""
    pattern: str = ""
    """The form of a code, with 9 for each digit and A for each letter, such as AA-9999."""
    sign: int = 0
    """1 if there are many numbers and nearly all are positive, -1 if negative, and otherwise 0."""


@dataclass(frozen=True)
class Fitting:
    """How the columns of files were made to fit each other, or those of a saved run."""

    matches: dict[str, str] = field(default_factory=dict)
    """For each column that was taken for another, that other's name."""
    file_column: str | None = None
    """The added column that names each row's file."""
    sheet_column: str | None = None
    partial: tuple[str, ...] = ()
    """The columns that only some of the files have."""
    is_changed: bool = False
    """Whether a single file's column was renamed or converted."""
    is_unsettled: bool = False
    """Whether the files did not fit together in some column."""

    @property
    def source_columns(self) -> list[str]:
        return [name for name in (self.file_column, self.sheet_column) if name]


def digest(label: object) -> str:
    return hashlib.sha256(str(label).encode(errors="replace")).hexdigest()[:8]
