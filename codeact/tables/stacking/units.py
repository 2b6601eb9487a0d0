"""The unit of a column, from its cells or its name, and the factor between two units."""

import re

from codeact.core.table.record import Table
from codeact.core.text import words
from codeact.tables.readers.formats import PERCENT

FRACTION = "fraction"
"""The unit of a sheet's percentages, which it stores as 0.25 and shows as 25%."""
_SIZES: dict[str, dict[str, float]] = {
    "mass": {"mg": 1e-3, "g": 1, "kg": 1e3, "tonnes": 1e6, "oz": 28.349523125, "lb": 453.59237},
    "length": {"mm": 1, "cm": 10, "m": 1e3, "km": 1e6, "ft": 304.8, "miles": 1_609_344},
    "volume": {"ml": 1, "cl": 10, "dl": 100, "l": 1000},
    "time": {"ms": 1e-3, "s": 1, "min": 60, "h": 3600},
    "energy": {"kwh": 1, "mwh": 1000},
    "share": {"%": 1, FRACTION: 100},
}
_MULTIPLES = {"cents": 0.01, "thousands": 1e3, "millions": 1e6}
"""These scale a plain number, or an amount in any currency."""
_CURRENCIES = {"usd": "$", "eur": "€", "gbp": "£", "inr": "₹", "jpy": "¥"}
_CURRENCIES |= {code: code.upper() for code in ("chf", "cad", "aud", "sek", "nok", "dkk", "pln")}
_SPELLINGS = {unit: unit for sizes in (*_SIZES.values(), _MULTIPLES) for unit in sizes}
_SPELLINGS |= _CURRENCIES | {sign: sign for sign in "$€£₹¥"}
_SPELLINGS |= {"lbs": "lb", "grams": "g", "litres": "l", "liters": "l", "pence": "cents"}
_SPELLINGS |= {"pct": "%", "percent": "%", "k": "thousands", "000": "thousands"}
_SPELLINGS |= {"seconds": "s", "minutes": "min", "hours": "h"}


def unit_of(table: Table, name: str) -> str | None:
    if unit := table.units.get(name):
        return known_unit(unit) or unit
    if any(note.text == PERCENT and name in note.columns for note in table.notes):
        return FRACTION
    return split_name(name)[1]


def known_unit(text: str) -> str | None:
    return _SPELLINGS.get(text.strip().lower())


def split_name(name: str) -> tuple[str, str | None]:
    """Return a column's name in a form that ignores case and spacing, and the unit at its end."""
    said = words(name)
    if sign := re.search("[%$€£₹¥]", name):
        unit = sign[0]
    elif len(said) > 1 and said[-1] in _SPELLINGS:
        unit = _SPELLINGS[said.pop()]
    else:
        return "".join(said) or name, None
    return "".join(said).removesuffix("in") or name, unit


def factor(new: str | None, old: str | None) -> float | None:
    """Return what turns numbers in the `new` unit into the `old` one, or None if nothing does.

    A number with no unit is taken to be in the other's.
    """
    if new == old:
        return 1
    for sizes in _SIZES.values():
        if new in sizes and old in sizes:
            return sizes[new] / sizes[old]
    if new in _MULTIPLES or old in _MULTIPLES:
        return _MULTIPLES.get(new or "", 1) / _MULTIPLES.get(old or "", 1)
    return None if new and old else 1
