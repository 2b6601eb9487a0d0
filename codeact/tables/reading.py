from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from codeact.tables.table import Note


@dataclass(frozen=True)
class Reading:
    """An attempt to read a column's distinct texts as one type."""

    what: str
    kind: pa.DataType | None
    """None where the texts have the right look, but must stay text."""
    values: dict[str, Any]
    """The texts that fit, with their values."""
    notes: list[Note] = field(default_factory=list)
