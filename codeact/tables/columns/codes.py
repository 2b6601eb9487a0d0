"""Finds columns that have the shape of numbers or dates, but that are codes, ranges or times."""

import re
from collections import Counter
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from codeact.core.table.notes import Choice, Note
from codeact.core.text import quoted, words
from codeact.tables.columns import names
from codeact.tables.columns.shapes import Conversion, Shapes, as_codes, type_option

MAX_COMPARED = 5000
_ENOUGH_DATES = 12
"""So many different codes would hardly all be days of the calendar."""
_ENOUGH_TIMES = 12
"""So many different fractions would hardly all end below 60."""
_LONG_IDS = {
    *("ean", "upc", "gtin", "isbn", "barcode", "imei", "iban", "phone", "tel", "mobile"),
    *("account", "card", "tracking", "serial", "number", "no", "nr"),
}
_MONTHS = re.compile(r"(0?[1-9]|1[0-2])\.(19|20)\d\d|(19|20)\d\d\.(0[1-9]|1[0-2])")
_CLOCK = re.compile(r"([01]?\d|2[0-4])[.,][0-5]\d")


def unless_codes(name: str, numbers: Conversion, shapes: Shapes, typed_source: bool) -> Conversion:
    """Return the numbers, or text if they are codes. A `typed_source` stores numbers as such."""
    written = [shape.text.strip() for shape in shapes.filled if not shape.stored]
    rounded = any(re.fullmatch(r"9[.,]\d+E\+99", text) for text in written)
    if rounded and (names.is_id_name(name) or not _LONG_IDS.isdisjoint(words(name))):
        text = "a spreadsheet has rounded these ids to a form like 1.2E+15."
        note = Note(text, True, advice="Export them again, as text.")
        return replace(numbers, notes=[note], stays_text=True)
    if "phone" in words(name) and any(not text.isdigit() for text in written):
        return as_codes(numbers.values)
    if names.is_code_name(name) and any(text.startswith("+") for text in written):
        return as_codes(numbers.values)
    if any(re.fullmatch(r"\d+\.\d\d+", text) for text in written):
        return _unless_dotted_codes(name, numbers, shapes, typed_source)
    if any(re.fullmatch(r"\(\d+\)|\d+-", text) for text in written):
        return _unless_labels(name, numbers, shapes)
    has_commas = any("," in text for text in written)
    return _as_times(numbers) if has_commas and _are_times(name, _distinct(shapes)) else numbers


def unless_dashed_codes(name: str, dates: Conversion, shapes: Shapes) -> Conversion:
    """Return the dates, or text if nothing but their shape makes dates of texts like 10-10-10."""
    short = (re.fullmatch(r"\s*\d\d?([-.])\d\d?\1\d\d\s*", shape.text) for shape in shapes.filled)
    if not all(short) or names.may_name_days(name):
        return dates
    if names.is_id_name(name):
        return as_codes(dates.values)
    if pc.count_distinct(dates.values).as_py() >= _ENOUGH_DATES:
        return dates
    # The dates of a short table lie close together, in their first number or in their last.
    texts = _distinct(shapes)
    ends = ([int(re.split(r"[-.]", text)[at]) for text in texts] for at in (0, -1))
    is_close = any(max(years) - min(years) <= 1 and min(years) > 15 for years in ends)
    is_padded = any(re.search(r"\b0\d", text) for text in texts)
    if (is_close and is_padded) or not texts:
        return dates
    return _in_doubt(name, dates, f"{quoted(min(texts))} may be a code or a date", "date")


def _unless_labels(name: str, numbers: Conversion, shapes: Shapes) -> Conversion:
    """Tell the minus of `(1)` and `18-` from a footnote and from a range with an open end."""
    if names.is_quantity_name(name):
        return numbers
    if names.is_code_name(name) or names.is_range_name(name):
        return as_codes(numbers.values)
    # Among amounts some are positive, or have decimals or a unit.
    signed = [s for s in shapes.filled if re.fullmatch(r"\s*(\(\d+\)|\d+-)\s*", s.text)]
    if len(signed) < len(shapes.filled):
        return numbers
    example = quoted(shapes.text(shapes.having(signed).argmax()))
    return _in_doubt(name, numbers, f"{example} may be a label or a negative number", "number")


def _unless_dotted_codes(
    name: str, numbers: Conversion, shapes: Shapes, typed_source: bool
) -> Conversion:
    """Tell fractions from months (01.2025), clock times (10.30) and outlines (1.9, 1.10)."""
    texts = _distinct(shapes)
    if names.is_id_name(name) or words(name)[-1:] in (["version"], ["account"]):
        return as_codes(numbers.values)
    if len(texts) > 1 and all(map(_MONTHS.fullmatch, texts)):
        return as_codes(numbers.values)
    if names.is_quantity_name(name) or not texts:
        return numbers
    if _are_times(name, texts):
        return _as_times(numbers)
    if _may_be_times(texts):
        doubt = f"{quoted(min(texts))} may be a time of day or a fraction"
        return _in_doubt(name, numbers, doubt, "number")
    tenths = [text[:-3] for text in texts if text.endswith(".10") and text[:-1] in texts]
    if any(typed_source or {f"{whole}.9", f"{whole}.11"} & texts for whole in tenths):
        return as_codes(numbers.values)
    # A program writes each number in one way, so two ways suggest two codes.
    dotted = sorted(text for text in texts if re.fullmatch(r"\d+\.\d+", text))
    ways = Counter(text.rstrip("0") for text in dotted)
    twins = [text for text in dotted if ways[text.rstrip("0")] > 1]
    if twins and names.is_code_name(name):
        return as_codes(numbers.values)
    if len(twins) * 3 >= len(texts):
        doubt = f"{quoted(twins[0])} and {quoted(twins[1])} may be two codes or one number"
        return _in_doubt(name, numbers, doubt, "number")
    return numbers


def _as_times(numbers: Conversion) -> Conversion:
    return replace(numbers, notes=[Note("times of day, kept as text.")], stays_text=True)


def _are_times(name: str, texts: set[str]) -> bool:
    """Whether texts such as 10.30 are times of day. A `time` may also be a sprinter's seconds."""
    if not texts or not all(map(_CLOCK.fullmatch, texts)):
        return False
    if names.is_clock_name(name) or any(re.match(r"0\d", text) for text in texts):
        return True
    is_time = not {"time", "zeit", "tid", "tijd"}.isdisjoint(words(name))
    return is_time and all(text[-1] in "05" for text in texts)


def _may_be_times(texts: set[str]) -> bool:
    """Whether texts fit a clock too well for chance. Prices favour a few round endings."""
    if len(texts) < _ENOUGH_TIMES or not all(map(_CLOCK.fullmatch, texts)):
        return False
    hours, minutes = {text[:-3] for text in texts}, {text[-2:] for text in texts}
    return len(hours) > 4 and len(minutes - {"00", "25", "50"}) > 2


def _distinct(shapes: Shapes) -> set[str]:
    """Return the distinct texts, or none if there are too many to compare."""
    if len(shapes) > MAX_COMPARED:
        return set()
    texts: pa.Array = pc.unique(shapes.only(shapes.filled)).drop_null()
    return {text.strip() for text in texts.to_pylist()}


def _in_doubt(name: str, attempt: Conversion, doubt: str, kind: str) -> Conversion:
    """Keep a column as text, which loses nothing, and say how to convert it."""
    note = Note(
        f"{doubt}, so the column is kept as text.",
        True,
        advice=f"For {kind}s, pass {type_option(name, kind)}.",
        choices=(
            Choice("Codes or labels", "types", "text"),
            Choice(f"{kind.title()}s", "types", kind),
        ),
    )
    return replace(attempt, notes=[note], stays_text=True)
