import functools
import json
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc


@dataclass(frozen=True)
class Note:
    """A change made in reading. It may quote cells, so `--private` keeps it from the model."""

    text: str
    doubt: bool = False
    """Whether the reading could be wrong, which makes it a warning on every answer."""


@dataclass(frozen=True)
class Table:
    name: str
    data: pa.Table
    notes: tuple[Note, ...] = ()
    source: Path | None = None

    @property
    def warnings(self) -> list[str]:
        origin = self.source.name if self.source else self.name
        return [f"{origin}: {note.text}" for note in self.notes if note.doubt]

    @functools.cached_property
    def last_dates(self) -> dict[str, date]:
        """The latest day in each column of dates."""
        latest = {
            field.name: pc.max(self.data[field.name]).as_py()
            for field in self.data.schema
            if pa.types.is_timestamp(field.type) or pa.types.is_date(field.type)
        }
        return {name: date(at.year, at.month, at.day) for name, at in latest.items() if at}


def quoted(text: str, limit: int = 60) -> str:
    """A cell's text on one line, and visibly data."""
    return json.dumps(text[:limit], ensure_ascii=False) + ("…" if len(text) > limit else "")
