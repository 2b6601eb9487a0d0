"""What a workbook's number format says of its cell's meaning."""

import re
from typing import NamedTuple

from codeact.tables.columns.numbers import CURRENCY, parse_number, unit_of

PERCENT = "fractions, shown as percent: 0.25 is 25%."
_BY_LOCALE = {"$-C09": "AUD", "$-1009": "CAD", "$-C0C": "CAD", "$-1409": "NZD", "R-1C09": "ZAR"}


class NumberFormat(NamedTuple):
    unit: str = ""
    digits: int = 0
    """The length to which a code is padded with zeros."""
    duration: bool = False
    remark: str = ""
    """How the shown number differs from the stored one."""


def parse_format(number_format: str) -> NumberFormat | None:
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
    if scaled := re.search(r"[0#](,{1,2})\s*$", bare):
        size = "thousands" if scaled[1] == "," else "millions"
        look = look._replace(remark=f"shown in {size}, but stored and read in full.")
    return look if any(look) else None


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
