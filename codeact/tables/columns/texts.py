"""What a single cell's text looks like."""

import re

from codeact.tables.columns.calendar import parse_date
from codeact.tables.columns.numbers import parse_number

TRUTHS = {
    **dict.fromkeys(("true", "wahr", "vrai", "verdadero"), True),
    **dict.fromkeys(("false", "falsch", "faux", "falso"), False),
}
_OTHER_DIGITS = str.maketrans(
    "０１２３４５６７８９٠١٢٣٤٥٦٧٨٩۰۱۲۳۴۵۶۷۸۹．，－％／：٫٬", "0123456789" * 3 + ".,-%/:.,"
)


def looks_like_value(text: str) -> bool:
    text = unwrapped(text.strip())
    return bool(text.lower() in TRUTHS or parse_number(text) or parse_date(text))


def unwrapped(text: str) -> str:
    """Return a text with ASCII digits, and without the ="007" that guards a code from Excel."""
    if guarded := re.fullmatch(r'\s*="([^"]*)"\s*', text):
        return guarded[1]
    narrow = text if text.isascii() else text.translate(_OTHER_DIGITS)
    return narrow if narrow != text and (parse_number(narrow) or parse_date(narrow)) else text
