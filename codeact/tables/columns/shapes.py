"""A column's texts, sorted by shape: `1,234.50` and `8,102.75` are both `9,999.99`.

A column of millions of numbers or dates has a few dozen shapes. So every decision is made in
Python on the shapes, and carried out on all the texts of a shape at once.
"""

import re
import shlex
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from codeact.core.table.facts import TEXT
from codeact.core.table.notes import Note
from codeact.tables.grid import UNSAVED, Array, Mask, text_buffers

# These mean "missing" only among numbers, dates and truth values: among words, NA may be Namibia.
MARKS = {
    *("na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "nat", "null", "(null)", "none", "nil"),
    *("missing", "\\n", "-", "--", "---", "–", "—", "?", ".", "..", ". .", "...", "…"),
    *("n.a", "n.d.", "n.p.", "n/d", "k.a.", "----", "-----", "·", "−"),
}
SYMBOL = r"[*†‡§¶]++|[⁰¹²³⁴-⁹ᴬ-ᶻʰ-ʸ⁽⁾]++|\([A-Za-z]{1,2}\)|\[[a-z]{1,3}\]|\\\d\d?"
"""A mark that can be nothing else: an asterisk, a raised digit, a letter in brackets."""
_SUPPRESSED = re.compile(r":|\*+|[†‡]|\((?:[xzdsb]|na|ns)\)|\[[cxzuw]\]")
ERRORS = {"#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!", "#calc!"}
_ZERO, _NINE = np.uint8(ord("0")), np.uint8(ord("9"))


class Shape(NamedTuple):
    text: str
    """The text with a 9 for each digit, except for a 0 that starts a run of digits."""
    stored: bool
    """Whether the file stores the cell as a number."""

    @property
    def is_missing(self) -> bool:
        text = self.text.strip().lower()
        is_mark = text in MARKS or text in ERRORS or bool(_SUPPRESSED.fullmatch(text))
        return not text or is_mark or self.text == UNSAVED


@dataclass(frozen=True)
class Conversion:
    """A reading of the texts as one type."""

    what: str
    values: pa.Array | pa.ChunkedArray
    """The converted values, with null where a text does not fit."""
    notes: list[Note] = field(default_factory=list)
    stays_text: bool = False
    """Whether the texts have the right look, but converting them would lose something."""
    unit: str | None = None
    shown: str | None = None
    """The decimal mark or date order, if this column proves it."""
    guessed: bool = False
    """Whether the evidence of another column could change the reading."""
    fits: tuple[str, ...] = ()
    """The decimal mark or date order that was taken, if any, and others that fit as well."""
    likely: str | None = None
    """The decimal mark that this column makes likely for the others, short of proof."""
    blank: Mask | None = None
    """The texts that this reading takes for missing values, as dates do 0000-00-00."""


def as_codes(values: pa.Array | pa.ChunkedArray) -> Conversion:
    return Conversion("codes", values, [Note("codes, kept as text.")], stays_text=True)


def type_option(name: str, kind: str) -> str:
    return f"--type {shlex.quote(f'{name}={kind}')}"


class Shapes:
    def __init__(self, texts: pa.ChunkedArray, stored: Mask | None = None) -> None:
        self.texts = texts
        known: dict[str, int] = {}
        parts = [np.empty(0, np.int32)]
        for chunk in filter(len, texts.chunks):
            encoded = _shaped(chunk).dictionary_encode()
            ids = [known.setdefault(text, len(known)) for text in encoded.dictionary.to_pylist()]
            parts.append(np.array(ids, np.int32)[encoded.indices.to_numpy()])
        self.ids: Array = np.concatenate(parts)
        shapes = [Shape(text, False) for text in known]
        if stored is not None:
            self.ids = self.ids + stored * np.int32(len(known))
            shapes += [Shape(text, True) for text in known]
        self._sizes = np.bincount(self.ids, minlength=len(shapes))
        self._shapes = shapes
        self.counts = {shape: int(n) for shape, n in zip(shapes, self._sizes, strict=True) if n}
        self.filled = [shape for shape in self.counts if not shape.is_missing]

    def __len__(self) -> int:
        return len(self.ids)

    def having(self, shapes: Collection[Shape]) -> Mask:
        wanted = set(shapes)
        return np.array([shape in wanted for shape in self._shapes], bool)[self.ids]

    def only(self, shapes: Collection[Shape]) -> pa.ChunkedArray:
        """Return the texts, with null in place of those of any other shape."""
        if len(shapes) == len(self.counts):
            return self.texts
        return pc.if_else(self.having(shapes), self.texts, pa.scalar(None, TEXT))

    def at(self, position: int | np.integer) -> Shape:
        return self._shapes[int(self.ids[position])]

    def text(self, at: int | np.integer) -> str:
        return str(self.texts[int(at)].as_py()).strip()

    def groups(self, shapes: Collection[Shape]) -> Iterator[tuple[Shape, Array, Array]]:
        """Yield each shape with its texts' positions, and their bytes with one text to a row."""
        order = np.argsort(self.ids.astype(np.min_scalar_type(len(self._shapes))), kind="stable")
        data, starts = text_buffers(self.texts.combine_chunks().take(order))
        for shape, size, end in zip(self._shapes, self._sizes, self._sizes.cumsum(), strict=True):
            if size and shape in shapes:
                rows = data[starts[end - size] : starts[end]].reshape(size, -1)
                yield shape, order[end - size : end], rows


def byte_span(text: str, span: tuple[int, int]) -> range:
    return range(len(text[: span[0]].encode()), len(text[: span[1]].encode()))


def _shaped(chunk: pa.Array) -> pa.Array:
    data, starts = text_buffers(chunk)
    digit = data - _ZERO < 10
    inner = np.zeros(len(data) + 1, bool)
    inner[1:] = digit
    inner[starts] = False
    shaped = np.maximum(data, (digit & (inner[:-1] | (data != _ZERO))) * _NINE)
    held = [None, pa.py_buffer(starts), pa.py_buffer(shaped)]
    return pa.Array.from_buffers(TEXT, len(chunk), held)
