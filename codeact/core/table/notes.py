"""Notes on the changes that were made in reading a table."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from codeact.core.text import counted, listed, plural, quoted

MAX_NAMES_CHARS = 400


class Choice(NamedTuple):
    """One way to settle a doubt: a reading option, by its keyword, and its value."""

    label: str
    option: str
    value: str


@dataclass(frozen=True)
class Note:
    """A change made in reading. It may quote cells, so `--private` keeps it from the model."""

    text: str
    doubt: bool = False
    """Whether the reading could be wrong, which is a warning on the answers that it bears on."""
    columns: tuple[str, ...] = ()
    advice: str = ""
    """What the user can do about the change. The model cannot act on it, and is not told."""
    is_unsettled: bool = False
    """Whether the files do not fit together in these columns, so that no answer may use them."""
    choices: tuple[Choice, ...] = ()
    """The ways to settle the doubt, starting with the one that the loader took."""

    merged: tuple[str, ...] = ()
    """The labels that other spellings were merged into."""
    sets_rows_aside: bool = False
    """Whether rows with figures were taken out of the table, which moves sums and counts."""

    @property
    def is_spoken(self) -> bool:
        """Whether the note may be said beside an answer, and not only in `inspect`."""
        return self.doubt or bool(self.merged) or self.sets_rows_aside

    def __str__(self) -> str:
        return f"{self.fact} {self.advice}".rstrip()

    @property
    def fact(self) -> str:
        """The note without its advice."""
        if not self.columns:
            return self.text
        shown = [quoted(name, 200) for name in self.columns]
        room = max(2, MAX_NAMES_CHARS // max(map(len, shown)))
        names = listed(shown, min(room, 30 if self.doubt else 6))
        return f"{plural('Column', self.columns)} {names}: {self.text}"

    def keywords(self, choice: Choice) -> dict[str, Any]:
        """Return a choice as reading keywords. A type is meant for the note's columns."""
        is_type = choice.option == "types"
        return {
            choice.option: dict.fromkeys(self.columns, choice.value) if is_type else choice.value
        }


def grouped(notes: Iterable[Note]) -> tuple[Note, ...]:
    """Merge the notes that say the same thing of different columns."""
    columns: dict[Note, list[str]] = {}
    for note in notes:
        columns.setdefault(replace(note, columns=()), []).extend(note.columns)
    return tuple(replace(note, columns=tuple(names)) for note, names in columns.items())


def condensed(notes: Iterable[Note]) -> list[Note]:
    """Let the first of many notes stand for all that differ only in their columns and rows."""
    alike: dict[object, list[Note]] = {}
    for note in notes:
        gist = re.sub(r"\b(row|line)s? \d([\d, ]|and|to|more)*", "", note.text)
        alike.setdefault((gist, note.doubt) if note.columns else note, []).append(note)
    kept = []
    for first, *others in alike.values():
        if len(others) < 3:
            kept += [first, *others]
        else:
            more = counted(sum(len(note.columns) for note in others), "more column")
            kept.append(replace(first, text=f"{first.text} Likewise in {more}."))
    return kept
