"""The sentences of the report on how a table was read."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from codeact.core.text import listed, quoted


@dataclass(frozen=True)
class Note:
    """A change made in reading. It may quote cells, so `--private` keeps it from the model."""

    text: str
    doubt: bool = False
    """Whether the reading could be wrong, which makes it a warning on every answer."""
    columns: tuple[str, ...] = ()
    advice: str = ""
    """What the user can do about it. The model cannot, and is not told."""

    def __str__(self) -> str:
        return f"{self.fact} {self.advice}".rstrip()

    @property
    def fact(self) -> str:
        if not self.columns:
            return self.text
        names = listed([quoted(name, 200) for name in self.columns], 30 if self.doubt else 6)
        return f"Column{'s' * (len(self.columns) > 1)} {names}: {self.text}"


def grouped(notes: Iterable[Note]) -> tuple[Note, ...]:
    """What is said of several columns is said once."""
    columns: dict[Note, list[str]] = {}
    for note in notes:
        columns.setdefault(replace(note, columns=()), []).extend(note.columns)
    return tuple(replace(note, columns=tuple(names)) for note, names in columns.items())
