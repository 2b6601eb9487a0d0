"""What a single cell's text looks like."""

import re

from codeact.tables.columns.calendar import parse_date
from codeact.tables.columns.marks import is_marked_number
from codeact.tables.columns.numbers import parse_number

TRUTHS = {
    **dict.fromkeys(("true", "wahr", "vrai", "verdadero"), True),
    **dict.fromkeys(("false", "falsch", "faux", "falso"), False),
}
UNSEEN = "[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]"
"""Characters that take no room and spell nothing. Joiners are not among them, as Persian needs
them."""
_WRAPPED = re.compile(rf"""\s*(=".*"\s*$|'[-+\d])|.*([０-９٠-٩۰-۹]|\d{UNSEEN}|{UNSEEN}.?\d)""")
_OTHER_DIGITS = str.maketrans(
    "０１２３４５６７８９٠١٢٣٤٥٦٧٨٩۰۱۲۳۴۵۶۷۸۹．，－％／：٫٬", "0123456789" * 3 + ".,-%/:.,"
)


def looks_like_value(text: str) -> bool:
    text = unwrapped(text.strip())
    return bool(
        text.lower() in TRUTHS or parse_number(text) or parse_date(text) or is_marked_number(text)
    )


def may_be_wrapped(text: str) -> bool:
    return bool(_WRAPPED.match(text))


def unwrapped(text: str) -> str:
    """Return a value in plain ASCII digits, without what guards it from a spreadsheet.

    Exports write ="007" so that the zeros stay, and '-3 so that it is not taken for a formula.
    """
    if guarded := re.fullmatch(r'\s*="((?:[^"]|"")*)"\s*', text):
        return guarded[1].replace('""', '"')
    bare = text if text.isascii() else re.sub(UNSEEN, "", text.translate(_OTHER_DIGITS))
    if bare.startswith("'") and not re.fullmatch(r"'\d\d", bare):  # '97 is a year.
        bare = bare[1:]
    return bare if bare != text and (parse_number(bare) or parse_date(bare)) else text


def all_unwrapped(texts: list[str]) -> list[str]:
    """Unwrap a column's texts. Beside '5 or '-3, '12 is a guarded number too, and no year."""
    plain = [*map(unwrapped, texts)]
    if any(old.startswith("'") and old != new for old, new in zip(texts, plain, strict=True)):
        return [text[1:] if re.fullmatch(r"'\d\d", text) else text for text in plain]
    return plain
