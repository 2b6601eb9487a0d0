"""Finds columns that read as numbers, but that their name, source or pattern shows to be codes."""

import re
from dataclasses import replace

import pyarrow.compute as pc

from codeact.core.table.notes import Note
from codeact.core.text import words
from codeact.tables.columns.labels import is_id_name
from codeact.tables.columns.shapes import Conversion, Shapes, as_codes

MAX_COMPARED = 5000
_LONG_IDS = {
    *("ean", "upc", "gtin", "isbn", "barcode", "imei", "iban", "phone", "tel", "mobile"),
    *("account", "card", "tracking", "serial", "number", "no", "nr"),
}
_MONTHS = re.compile(r"(0?[1-9]|1[0-2])\.(19|20)\d\d|(19|20)\d\d\.(0[1-9]|1[0-2])")


def is_code_name(name: str) -> bool:
    return is_id_name(name) or words(name)[-1:] in (["version"], ["account"])


def unless_codes(name: str, numbers: Conversion, shapes: Shapes, typed_source: bool) -> Conversion:
    """Return the numbers, or text if they are codes. A `typed_source` stores numbers as such."""
    written = [shape.text for shape in shapes.filled if not shape.stored]
    rounded = any(re.fullmatch(r"9[.,]\d+E\+99", text) for text in written)
    if rounded and (is_id_name(name) or not _LONG_IDS.isdisjoint(words(name))):
        text = "a spreadsheet has rounded these ids to a form like 1.2E+15."
        note = Note(text, True, advice="Export them again, as text.")
        return replace(numbers, notes=[note], stays_text=True)
    dotted = any(re.fullmatch(r"\d+\.\d\d+", text) for text in written)
    years = written == ["(9999)"] and "year" in words(name)
    phones = "phone" in words(name) and any(not text.isdigit() for text in written)
    if (
        years
        or phones
        or (dotted and (is_code_name(name) or _are_months_or_outline(shapes, typed_source)))
    ):
        return as_codes(numbers.values)
    return numbers


def _are_months_or_outline(shapes: Shapes, typed_source: bool) -> bool:
    """Whether the texts are months such as 01.2025, or an outline in which 1.10 follows 1.9."""
    if len(shapes) > MAX_COMPARED:
        return False
    texts = set(pc.unique(shapes.only(shapes.filled)).drop_null().to_pylist())
    if len(texts) > 1 and all(map(_MONTHS.fullmatch, texts)):
        return True
    tenths = [text[:-3] for text in texts if text.endswith(".10") and text[:-1] in texts]
    return any(typed_source or {f"{whole}.9", f"{whole}.11"} & texts for whole in tenths)
