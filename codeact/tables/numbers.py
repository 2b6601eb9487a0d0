"""Numbers as people write them: any separators, a unit, brackets for minus."""

import re

import pyarrow as pa

from codeact.tables.reading import Reading
from codeact.tables.table import Note, quoted

EXACT_DIGITS = 15  # more would be rounded in a float; such a number is an id

_UNIT = r"[A-Z]{0,2}[$€£¥₹₽₩₺₴]|USD|EUR|GBP|CHF|JPY|CAD|AUD|kr|zł|%"
_MEASURE = r"[mcd]l|[mk]g|[mck]m|kWh|lbs?|oz|ft|min|ms|(?<=\s)[glLmhs]"
_FULL_WIDTH = str.maketrans("０１２３４５６７８９．，－％", "0123456789.,-%")
_NUMBER = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+−])?(?P<before>{_UNIT})?\s?(?P<inner>[-−(])?"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,'’\s]*[0-9])?)\.?(?P<exponent>[eE][-+]?[0-9]{1,3})?"
    rf"(?P<minus>-)?\s?(?P<after>{_UNIT}|{_MEASURE})?(?P<close>\))?"
)


def _style(decimal: str, group: str) -> re.Pattern[str]:
    gap = rf"[{group}'’\s]"
    whole = rf"[0-9]*|[1-9][0-9]{{0,2}}({gap}[0-9]{{3}})+|[1-9][0-9]?(,[0-9]{{2}})+,[0-9]{{3}}"
    return re.compile(rf"({whole})([{decimal}][0-9]+)?")


_STYLES = {".": _style(".", ","), ",": _style(",", ".")}


def read_numbers(texts: list[str], delimiter: str) -> Reading:
    parts = {
        text: found
        for text in texts
        if (found := _NUMBER.fullmatch(text.translate(_FULL_WIDTH)))
        and text.count("(") == text.count(")")
    }
    fits = {
        mark: [text for text, found in parts.items() if style.fullmatch(found["digits"])]
        for mark, style in _STYLES.items()
    }
    usual = "," if delimiter == ";" else "."  # semicolons go with decimal commas
    mark = max(fits, key=lambda mark: (len(fits[mark]), mark == usual))
    parts = {text: parts[text] for text in fits[mark]}
    values = {text: _value(found, mark) for text, found in parts.items()}
    if _are_codes(list(parts.values()), mark):
        return Reading("numbers", None, values, [Note("holds codes, and is kept as text.")])

    units = sorted({found["before"] or found["after"] or "" for found in parts.values()})
    signs = [unit for unit in units if unit]
    if len(signs) > 1 or units == ["", "%"]:
        mixed = " and ".join(unit or "plain numbers" for unit in units)
        return Reading(
            "numbers", None, values, [Note(f"mixes {mixed}, and is kept as text.", True)]
        )
    notes = [Note(f"is in {sign}; that unit is removed.") for sign in signs]
    lists = delimiter == mark == "," and all(re.fullmatch(r"\d\d?(,\d)?", text) for text in parts)
    if lists or len(fits["."]) == len(fits[","]):
        # Both marks fit, or 1,2 may be a list. Only 1.234 without semicolons is beyond doubt.
        sure = "" if delimiter == ";" else "."
        unsure = (t for t, found in parts.items() if set(found["digits"]) & {".", ","} - {sure})
        if example := next(unsure, None):
            text = (
                f"does not show its decimal mark: {quoted(example)} is read as {values[example]}. "
                "If that is wrong, save it without thousands separators and with a decimal point."
            )
            notes.append(Note(text, doubt=True))
    whole = all(isinstance(value, int) for value in values.values())
    return Reading("numbers", pa.int64() if whole else pa.float64(), values, notes)


def _value(found: re.Match[str], mark: str) -> int | float:
    digits = re.sub(rf"[^0-9{mark}]", "", found["digits"]).replace(mark, ".")
    exact = digits.isdigit() and len(digits) <= EXACT_DIGITS and not found["exponent"]
    size = int(digits) if exact else float(digits + (found["exponent"] or ""))
    negative = found["open"] or found["inner"] or found["minus"] or found["sign"] in ("-", "−")
    return -size if negative else size


def _are_codes(parts: list[re.Match[str]], mark: str) -> bool:
    """Postcodes, long ids, telephone numbers, IP addresses and 1E5 only look like numbers."""
    if parts and all(re.fullmatch(r"(\d+\.){3}\d+", found[0]) for found in parts):
        return True
    fractions = any(mark in found["digits"] for found in parts)
    return any(
        (len(digits) > 1 and digits[0] == "0")
        or len(digits) > EXACT_DIGITS
        or (found["sign"] == "+" and len(digits) > 9)
        or (not fractions and (found["exponent"] or " ")[1:].isdigit())
        for found in parts
        if (digits := found["digits"]).isdigit()
    )
