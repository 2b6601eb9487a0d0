"""What a workbook's number format says of its cell's meaning."""

import functools
import re
from typing import NamedTuple

from codeact.tables.columns.numbers import CURRENCY, parse_number, unit_of

PERCENT = "fractions, shown as percent: 0.25 is 25%."
BUILT_IN_FORMATS = {"9": "0%", "10": "0.00%", "20": "h:mm", "21": "h:mm:ss"}
_SIDES = dict.fromkeys(("dr", "debit", "s", "soll"), "Dr") | dict.fromkeys(
    ("cr", "credit", "h", "haben"), "Cr"
)
_BY_LOCALE = {"$-C09": "AUD", "$-1009": "CAD", "$-C0C": "CAD", "$-1409": "NZD", "R-1C09": "ZAR"}


class NumberFormat(NamedTuple):
    unit: str = ""
    digits: int = 0
    """The length to which a code is padded with zeros."""
    duration: bool = False
    remark: str = ""
    """How the shown number differs from the stored one."""
    is_negated: bool = False
    """Whether the format writes a minus before a positive number."""
    indent: int = 0

    def indented(self, text: str) -> str:
        """Return a label with its indentation as spaces, which is how a text file has it."""
        return "  " * self.indent + text if text else text


@functools.lru_cache(1024)
def parse_format(number_format: str, indent: int = 0) -> NumberFormat | None:
    look = (_meaning(number_format) or NumberFormat())._replace(indent=min(indent, 15))
    return look if any(look) else None


def _meaning(number_format: str) -> NumberFormat | None:
    first = re.sub(r"[_*].", "", number_format.split(";")[0])
    if padded := re.fullmatch(r"0{2,}", re.sub(r"\\?[- ]", "", first)):
        return NumberFormat(digits=len(padded[0]))
    bare = re.sub(r'"[^"]*"|\\.|\[(?![hms]+\])[^\]]*\]', "", first).lower()
    if "%" in bare:
        return NumberFormat(remark=PERCENT)
    if re.search("[hs]", bare) and not re.search("[dy]|mmm", bare):
        return NumberFormat(duration=True)
    if not re.search("[0#]", bare):
        return None
    look = NumberFormat(_unit(first))
    # A word is either in quotes, or has a backslash before each letter.
    spelled = re.sub(r"(?:\\.)+", lambda letters: f'"{letters[0][1::2]}"', first)
    side = re.search(r'"\s*(Dr|Cr|DR|CR|[Dd]ebit|[Cc]redit|S|H|Soll|Haben)\.?\s*"', spelled)
    if side:  # With a part for negative numbers, the sign is stored, and the word adds nothing.
        return None if ";" in number_format else NumberFormat(_SIDES[side[1].lower()])
    if ";" not in number_format and re.match(r'["\\]?-"?[#0]', first):
        look = look._replace(is_negated=True, remark="a minus that only the format shows is read.")
    if scaled := re.search(r"[0#](,{1,2})\s*$", bare):
        size = "thousands" if scaled[1] == "," else "millions"
        look = look._replace(remark=f"shown in {size}, but stored and read in full.")
    return look


def _unit(number_format: str) -> str:
    # [$€-407] is a currency, and [$-407] only a language.
    if (named := re.search(r"\[\$([^\]]+)\]", number_format)) and named[1].upper() in _BY_LOCALE:
        return _BY_LOCALE[named[1].upper()]
    literal = re.sub(r"\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]", r"\1", number_format)
    if currency := re.search(CURRENCY, literal):
        return currency[0]
    suffix = re.search(r'"\s*([^"]+)"\s*$', literal)
    found = suffix and parse_number(f"1 {suffix[1]}")
    return unit_of(found) if found else ""
