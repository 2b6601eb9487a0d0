"""Reads numbers as people write them: with any separators, a unit, or brackets for minus."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from codeact.core.table.notes import Choice, Note
from codeact.core.text import listed, quoted, words
from codeact.tables.columns.shapes import Conversion, Shape, Shapes, as_codes, byte_span
from codeact.tables.grid import Array

EXACT_DIGITS = 15  # A float would round more digits, and a longer number is an id.

_CODES = "AED|ARS|BRL|CLP|CNY|COP|CZK|DKK|HKD|HUF|IDR|ILS|INR|KRW|MXN|MYR|NGN|NOK|NZD|PHP|PLN|RMB"
_CODES += "|RON|RUB|SAR|SEK|SGD|THB|TRY|TWD|UAH|VND|ZAR"
CURRENCY = (
    r"[A-Z]{0,2}[$¢£¥￥฿₠-₿]|USD|EUR|GBP|CHF|JPY|CAD|AUD|[kK]r\.?|R[sp]\.?|RM(?!B)|(?<=\s)TL|Fr\.|zł|Kč|руб\.?|円|元|원"
    rf"|(?:{_CODES})(?!\d)"
)
_MEASURE = r"[mcd]l|[mk]g|[mck]m|kWh|lbs?|oz|ft|min|ms|°[CF]|[DC][Rr]|(?<=\s)(?:[glLmhs]|Ft|lei)"
_SAME_UNIT = {"USD": "$", "US$": "$", "EUR": "€", "GBP": "£", "INR": "₹", "kr.": "kr"}
_UNIT_WORDS = {
    "$": "usd dollar dollars",
    "€": "eur euro euros",
    "£": "gbp pounds",
    "₹": "inr rupees",
    "h": "hour hours hrs",
    "min": "minute minutes mins",
    "s": "second seconds sec secs",
    "g": "gram grams",
    "kg": "kilograms kilos",
    "m": "metres meters",
    "l": "litres liters",
    "%": "percent pct percentage",
}
_POINT_UNITS = {"$", "£", "¥", "₹"}
_NUMBER = re.compile(
    rf"\s*(?P<open>\()?(?P<sign>[-+−–])?\s?(?P<before>{CURRENCY}|%)?\s*(?P<inner>[-−(])?"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,'’\s]*[0-9])?)(?:[.,][-–—]{1,2}|\.)?(?P<exponent>[eE][-+]?[0-9]{1,3})?"
    rf"(?P<minus>-)?(?P<shut>\))?\s?(?P<after>{CURRENCY}|%|{_MEASURE})?(?P<close>\))?\s*"
)
_PLAIN = re.compile(r"-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_INFINITE = re.compile(r"\s*[-+]?inf(inity)?\s*", re.IGNORECASE)
_ACCOUNTING_ZERO = re.compile(rf"\s*(({CURRENCY})\s*-|-\s+({CURRENCY}))\s*")
_LONGEST = 400

Parts = Mapping[Shape, re.Match[str]]


def _style(decimal: str, group: str) -> re.Pattern[str]:
    grouped = rf"[1-9][0-9]{{0,2}}([{group}'’\s][0-9]{{3}})+"
    indian = rf"[1-9][0-9]?([{group}][0-9]{{2}})+[{group}][0-9]{{3}}" if group == "," else grouped
    return re.compile(rf"([0-9]*|{grouped}|{indian})([{decimal}][0-9]+)?")


_MARK_NAMES = {".": "point", ",": "comma"}
_STYLES = {".": _style(".", ","), ",": _style(",", ".")}


def parse_number(text: str) -> re.Match[str] | None:
    found = len(text) < _LONGEST and _NUMBER.fullmatch(text)
    if not found or text.count("(") != text.count(")"):
        return None
    return found if any(style.fullmatch(found["digits"]) for style in _STYLES.values()) else None


class Notation(NamedTuple):
    """What is known of the decimal mark before a column is read, from the surest down."""

    chosen: str | None
    hint: str | None
    """The mark that other columns have proved, or have made likely."""
    delimiter: str | None
    likes_commas: bool
    """Whether the file is written as in countries with a decimal comma."""


def read_numbers(name: str, shapes: Shapes, known: Notation, forced: bool) -> Conversion | None:
    """Read texts as numbers, with the mark that is chosen, that more texts fit, or the hint."""
    chosen, hint, delimiter, likes_commas = known
    parts = {shape: found for shape in shapes.filled if (found := parse_number(shape.text))}
    if not parts:
        return None
    fits = {mark: _fitting(parts, style) for mark, style in _STYLES.items()}
    votes = {mark: sum(shapes.counts[shape] for shape in fit) for mark, fit in fits.items()}
    units = {unit_of(found) for found in parts.values()}
    grouping_commas = delimiter == "," and _has_grouping_commas(parts)
    if likes_commas:  # A hint of a point is then in doubt.
        usual, hint = hint or ",", hint if hint == "," else None
        if not _has_points(parts):
            usual = ","
    else:
        hint = hint or ("." if units & _POINT_UNITS or grouping_commas else None)
        whole = any(not _marks(found) for found in parts.values())
        grouped = whole and units - {"", "%"} and _has_grouping_points(parts)
        usual = hint or ("," if grouped else ".")
    mark = chosen or max(votes, key=lambda mark: (votes[mark], mark == usual))
    if not (parts := fits[mark]):
        return None
    values = _values(shapes, parts, mark)
    if not forced and _are_codes(parts, mark):
        return as_codes(values)

    notes, signs = [], sorted(filter(None, units))
    if len(signs) > 1 or (signs and _lacks_unit(name, parts, signs[0])):
        mixed = listed([unit or "plain numbers" for unit in sorted(units)])
        if not forced:
            text = f"it mixes {mixed}, so it is kept as text. It needs one unit to be added up."
            return Conversion("numbers", values, [Note(text, True)], stays_text=True)
        notes.append(Note(f"it mixes {mixed}, which are removed but not converted.", True))
    elif signs:
        notes.append(Note(f"the unit {signs[0]} is removed."))
    if negative := [shape for shape, found in parts.items() if found["open"] or found["minus"]]:
        at = shapes.having(negative).argmax()
        notes.append(Note(f"{quoted(shapes.text(at))} is read as {values[at].as_py()}."))

    marked = [shape for shape in parts if not shape.stored and _marks(parts[shape])]
    undecided = bool(marked) and not chosen and votes["."] == votes[","]
    if marked and mark == ",":
        notes.append(Note("the comma is read as the decimal mark, and a point as thousands."))
    # 1.234 is as plain as a number can be, unless the file shows a liking for commas.
    points = mark == "." and all(_marks(parts[shape]) == {"."} for shape in marked)
    settled = (points and not likes_commas and not _has_grouping_points(parts)) or (
        hint and not points
    )
    # The ticked boxes of a form are written 1,3, but never 1,0.
    lists = delimiter == mark == "," and all(re.fullmatch(r"\d\d?|9,9", s.text) for s in parts)
    if (undecided and not settled) or (marked and lists and not (chosen or hint)):
        at = shapes.having(marked).argmax()
        text = f"{quoted(shapes.text(at))} is read as {values[at].as_py()}."
        other = "," if mark == "." else "."
        advice = f"If that is wrong, pass --decimal {_MARK_NAMES[other]}"
        advice += ", or --type for text." if lists else "."
        choices = tuple(Choice(f"A decimal {_MARK_NAMES[m]}", "decimal", m) for m in (mark, other))
        text = f"nothing shows the decimal mark, so {text}"
        notes.append(Note(text, True, advice=advice, choices=choices))
    unit = signs[0] if len(signs) == 1 else None
    shown = mark if marked and not undecided and not lists else None
    suited = (mark, *({*_STYLES} - {mark} if undecided else ())) if marked else ()
    guessed = undecided or lists
    likely = "." if marked and grouping_commas and mark == "." else None
    return Conversion(
        "numbers", values, notes, False, unit, shown, guessed, fits=suited, likely=likely
    )


def _lacks_unit(name: str, parts: Parts, unit: str) -> bool:
    """Whether the numbers that have no unit may be in another one than the rest.

    The column's name says what they are in. If it says nothing, only a currency can be taken
    for granted, since accounts write it in their first row alone.
    """
    if all(unit_of(found) or found["digits"] == "0" for found in parts.values()):
        return False
    said = {*words(name), *re.findall("[$€£%]", name)}
    named = {
        one for one, names in _UNIT_WORDS.items() if not said.isdisjoint([one, *names.split()])
    }
    if unit in named or unit.lower() in said:
        return False
    if re.fullmatch(CURRENCY, unit):
        return any(re.fullmatch(CURRENCY, one) for one in named)
    # A sheet's number format is often set on only some cells of a column.
    is_format = all(shape.stored for shape in parts) and unit.lower() not in ("dr", "cr")
    return bool(named) or not is_format


def _has_grouping_commas(parts: Parts) -> bool:
    """Whether 1,200 is likely to be over a thousand, as it is beside 350 or 24,266.

    A measure with three decimals has them in every cell, and seldom spans tens and hundreds.
    """
    if _has_points(parts) or len(_fitting(parts, _STYLES["."])) < len(parts):
        return False
    lengths = {len(found["digits"]) for found in parts.values()}
    return _has_hundreds(parts) or len(lengths) > 1 or max(lengths) > len("9,999")


def _fitting(parts: Parts, style: re.Pattern[str]) -> dict[Shape, re.Match[str]]:
    return {s: found for s, found in parts.items() if s.stored or style.fullmatch(found["digits"])}


def _has_points(parts: Parts) -> bool:
    return any("." in found["digits"] for shape, found in parts.items() if not shape.stored)


def _has_hundreds(parts: Parts) -> bool:
    return any(re.fullmatch(r"\d{3}", found["digits"]) for found in parts.values())


def _has_grouping_points(parts: Parts) -> bool:
    """Whether 1.200 is likely to be over a thousand, as it is as money or beside 350."""
    money = any(re.fullmatch(CURRENCY, unit_of(found)) for found in parts.values())
    return _has_points(parts) and (money or _has_hundreds(parts))


def unit_of(found: re.Match[str]) -> str:
    before, after = found["before"], found["after"]
    coded = after and re.fullmatch("[A-Z]{3}", after)  # In $5 CAD, the code is what counts.
    unit = after if coded else " ".join(filter(None, (before, after)))
    return _SAME_UNIT.get(unit, unit)


def _marks(found: re.Match[str]) -> set[str]:
    return set(found["digits"]) & {".", ","}


def _values(shapes: Shapes, parts: Parts, mark: str) -> pa.Array | pa.ChunkedArray:
    def point(shape: Shape) -> str:
        return "." if shape.stored else mark

    zeros = [shape for shape in shapes.filled if _ACCOUNTING_ZERO.fullmatch(shape.text)]
    infinite = [shape for shape in shapes.filled if _INFINITE.fullmatch(shape.text)]
    whole = not infinite and all(
        point(shape) not in found["digits"]
        and not found["exponent"]
        and sum(map(str.isdigit, found["digits"])) <= 18
        for shape, found in parts.items()
    )
    kind = pa.int64() if whole else pa.float64()
    if not zeros and not infinite:
        plain = (_PLAIN.fullmatch(s.text) and (point(s) == "." or "." not in s.text) for s in parts)
        if all(plain):
            return shapes.only(parts).cast(kind)
    values = np.zeros(len(shapes), np.int64 if whole else np.float64)
    for shape, rows, texts in shapes.groups(parts):
        values[rows] = _converted(texts, parts[shape], point(shape), kind)
    for shape in infinite:
        values[shapes.having([shape])] = float(shape.text)
    return pa.array(values, mask=~shapes.having([*parts, *zeros, *infinite]))


def _converted(texts: Array, found: re.Match[str], mark: str, kind: pa.DataType) -> Array:
    shape = found.string.encode()
    digits = byte_span(found.string, found.span("digits"))
    kept = [at for at in digits if shape[at] in b"09" + mark.encode()]
    if found["exponent"]:
        kept += byte_span(found.string, found.span("exponent"))
    bare = np.ascontiguousarray(texts[:, kept])
    bare[bare == ord(",")] = ord(".")
    joined = pa.Array.from_buffers(pa.binary(len(kept)), len(bare), [None, pa.py_buffer(bare)])
    sizes: Array = joined.cast(pa.large_binary()).cast(pa.large_string()).cast(kind).to_numpy()
    trailing = found["minus"] and found["before"] not in ("¥", "￥")  # It ends a sum of yen.
    signs = (found["open"], found["inner"], trailing, found["sign"] not in (None, "+"))
    return 0 - sizes if any(signs) else sizes


def _are_codes(parts: Parts, mark: str) -> bool:
    """Whether the texts are postcodes, long ids, telephone numbers, IP addresses or like 1E5."""
    written = [found for shape, found in parts.items() if not shape.stored]
    if written and all(re.fullmatch(r"(\d+\.){3}\d+", found[0]) for found in written):
        return True
    fractions = any(mark in found["digits"] for found in written)
    return any(
        (len(digits) > 1 and digits[0] == "0" and not unit_of(found))
        or (len(digits) > EXACT_DIGITS and (len(digits) < 21 or not fractions))
        or (found["sign"] == "+" and len(digits) > 9)
        or (not fractions and (found["exponent"] or " ")[1:].isdigit())
        for found in written
        if (digits := re.sub(r"\s", "", found["digits"])).isdigit()
    )
