"""Separates numbers from the marks that statistical tables put on them, or in their place.

A symbol or a footnote is a mark anywhere. A letter may also be a unit (`2 d`) or part of a code
(`12A`), so it counts only on other evidence.
"""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from codeact.core.table.facts import TEXT
from codeact.tables.columns.numbers import parse_number, unit_of
from codeact.tables.columns.shapes import MARKS, SYMBOL, Shape, Shapes

_MOST_SHAPES = 500
_FOOTNOTE = r"\(\d\d?\)|\d\d?\)|\d\d?/|\[(?:[nN]ote )?\d\d?\]"
_BEFORE = re.compile(
    rf"\s*(?P<mark>{SYMBOL}|(?:{_FOOTNOTE}|\\\d\d?|[erpE])(?=\s))\s*(?P<number>.+)"
)
_AFTER = re.compile(
    rf"(?P<number>.*?\d\)?(?:\s?%)?)(?P<mark>(?:\s*(?:{SYMBOL}|\[(?:[nN]ote )?\d\d?\]|\(\d\d?\))"
    rf"|\s+(?:{_FOOTNOTE}|\d\d?)|\s?[A-Za-z]{{1,3}}(?![A-Za-z]))+)\s*"
)
_ALONE = re.compile(rf"[A-Za-z]|(?::|\.\.\.?)\s?[A-Za-z]{{1,3}}|{_FOOTNOTE}")
_FLAGS = re.compile(r"[eEpPrRu]|e?pr?|rp|[bd][depu]+")
"""Estimated, provisional, revised and unreliable, as most offices write them."""
_OTHER_FLAGS = re.compile(r"[A-FSUWX]|[bcdefimnprsuvz]{1,3}")
_SCALES = {"m", "b", "B", "bn", "mn", "cr", "dr"}


class Marked(NamedTuple):
    numbers: pa.ChunkedArray
    """The texts without their marks."""
    marks: pa.ChunkedArray
    """Each text's mark, or null."""


def split_marks(shapes: Shapes, known: frozenset[str], is_of_year: bool) -> Marked | None:
    """Take the marks off a column's texts. The `known` marks are those of the other columns.

    A column that `is_of_year` is of a statistical table, where a letter is likely to be a flag.
    """
    if len(shapes.counts) > _MOST_SHAPES:
        return None
    plain = [found for shape in shapes.filled if (found := parse_number(shape.text))]
    parts = {shape: part for shape in shapes.counts if (part := _parts(shape))}
    if not parts:
        return None
    numbers = [found["digits"] for found in plain]
    numbers += [shape.text[number] for shape, (number, _) in parts.items()]
    has_separators = any(re.search(r"\d[.,\s]\d", text) for text in numbers)
    is_measured = has_separators or any(len(text) > 2 for text in numbers)
    has_units = any(unit_of(found) not in ("", "%") for found in plain)

    def is_sure(number: str, mark: str) -> bool:
        if mark in known or re.search(SYMBOL, mark) or Shape(mark, False).is_missing:
            return True
        if not number and mark.startswith((":", "..")):  # A gap's mark has a flag of its own.
            return True
        if not number:
            is_letter = bool(_OTHER_FLAGS.fullmatch(mark))
            return bool(plain) and (mark == "x" or len(mark) > 1 or (is_letter and is_measured))
        if mark.isdigit():  # After a whole number, this may be half of a code.
            return bool(plain) and bool(re.search(r"[.,]", number))
        return bool(plain) and not has_units and bool(_FLAGS.fullmatch(mark) or not mark.isalpha())

    def is_likely(number: str, mark: str, is_apart: bool) -> bool:
        if not number:
            return is_measured and bool(_OTHER_FLAGS.fullmatch(mark))
        if mark in _SCALES and not (is_apart and mark == "b"):
            return False
        return (is_apart or has_separators) and bool(_OTHER_FLAGS.fullmatch(mark))

    texts = {shape: (shape.text[n], shape.text[m].strip()) for shape, (n, m) in parts.items()}
    sure = {shape for shape in parts if is_sure(*texts[shape])}
    if not (sure or known or is_of_year):
        return None
    return _split(
        shapes,
        {
            shape: part
            for shape, part in parts.items()
            if shape in sure or is_likely(*texts[shape], shape.text[part[1]].startswith(" "))
        },
    )


def marks_in(marks: pa.ChunkedArray) -> list[str]:
    return list(pc.unique(marks.drop_null()).to_pylist())


def is_marked_number(text: str) -> bool:
    """Whether a single cell is a number with a mark that could hardly be anything else."""
    found = len(text) < 40 and _AFTER.fullmatch(text)
    if not found or not parse_number(found["number"]):
        return False
    return bool(re.fullmatch(rf"\s*(?:{SYMBOL}|[Eepr])", found["mark"]))


def _parts(shape: Shape) -> tuple[slice, slice] | None:
    """Return where a text has its number, which may be nowhere, and where it has its mark."""
    text = shape.text.strip()
    if shape.stored or len(text) > 40 or parse_number(text) or text.lower() in MARKS:
        return None
    if re.fullmatch(f"(?:{SYMBOL})+|:", text) or _ALONE.fullmatch(text):
        return slice(0), slice(None)
    if re.search(r"\*{3}\s?\d|\d\*{4}", text):  # The number of a card is masked so.
        return None
    for form in (_AFTER, _BEFORE):
        if (found := form.fullmatch(shape.text)) and parse_number(found["number"]):
            return slice(*found.span("number")), slice(*found.span("mark"))
    return None


def without_footnote_cells(shapes: Shapes) -> Marked | None:
    """Take `(1)` as a footnote in place of a number, if the other numbers show that it is no -1.

    They show it by having a minus sign, or by all having decimals.
    """
    alone = [shape for shape in shapes.filled if re.fullmatch(r"\s*\(9\)\s*", shape.text)]
    others = [shape.text for shape in shapes.filled if shape not in alone]
    if not alone or any("(" in text for text in others):
        return None
    has_minus = any(re.match(r"\s*[-−]\d", text) for text in others)
    has_decimals = all(re.search(r"\d[.,]\d\d?\s*$", text) for text in others)
    if others and (has_minus or has_decimals):
        return _split(shapes, dict.fromkeys(alone, (slice(0), slice(None))))
    return None


def _split(shapes: Shapes, parts: dict[Shape, tuple[slice, slice]]) -> Marked | None:
    if not parts:
        return None
    # Beside other marks, a table's `..` and `-` have meanings of their own too.
    gaps = (shape for shape in shapes.counts if shape.text.strip().lower() in MARKS)
    parts = parts | dict.fromkeys(gaps, (slice(0), slice(None)))
    chosen = shapes.having(parts)
    numbers, marks = [], []
    for at, text in zip(
        np.flatnonzero(chosen), shapes.texts.filter(chosen).to_pylist(), strict=True
    ):
        number, mark = parts[shapes.at(at)]
        numbers.append(text[number])
        marks.append(text[mark].strip())

    def put(new: list[str], into: pa.Array) -> pa.ChunkedArray:
        return pa.chunked_array([pc.replace_with_mask(into, chosen, pa.array(new, TEXT))])

    return Marked(
        put(numbers, shapes.texts.combine_chunks()), put(marks, pa.nulls(len(shapes), TEXT))
    )
