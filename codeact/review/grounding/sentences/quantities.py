"""Knows the units in which a figure or a measure may be stated, and their sizes."""

import re
from typing import NamedTuple

from codeact.review.grounding.sentences.words import any_of


class Unit(NamedTuple):
    kind: str
    name: str
    size: float
    """How many of its kind's base unit it is, or 0 if there is no fixed rate."""


MONEY = "money"
_TABLE: dict[str, dict[str, float]] = {
    MONEY: dict.fromkeys(
        ("[km]?usd dollars?", "[km]?eur euros?", "[km]?gbp", "jpy yen", "inr rupees?", "chf"), 0
    ),
    "time": {
        "ms milliseconds?": 0.001,
        "seconds? secs?": 1,
        "minutes? mins": 60,
        "hours? hrs?": 3600,
        "days?": 86_400,
        "weeks?": 604_800,
        "months?": 2_629_800,
        "years? yrs age": 31_557_600,
    },
    "mass": {
        "mg": 0.001,
        "g grams?": 1,
        "kg kilo(?:gram)?s?": 1e3,
        "tonne[sn]? tons? toneladas? (?<=_)t": 1e6,
        "kt kilotonnes?": 1e9,
        "lbs?": 453.6,
    },
    "length": {
        "mm millimet(?:er|re)s?": 0.001,
        "cm centimet(?:er|re)s?": 0.01,
        "met(?:er|re)s?": 1,
        "km kilomet(?:er|re)s?": 1000,
        "inch(?:es)?": 0.0254,
        "miles?": 1609.3,
    },
    "area": {r"m2 m² sqm square\smet(?:er|re)s?": 1, r"sq\s?ft square\sf(?:ee|oo)t": 0.0929},
    "volume": {"ml millilit(?:er|re)s?": 0.001, "lit(?:er|re)s?": 1, "gallons?": 3.785},
    "energy": {"wh": 1, "kwh": 1e3, "mwh": 1e6, "gwh": 1e9, "twh": 1e12},
    "temperature": dict.fromkeys(("celsius °c", "fahrenheit °f"), 0),
    "pressure": dict.fromkeys(("mmhg", "kpa", "psi"), 0),
}
_UNITS = [
    (any_of(name), Unit(kind, name, size))
    for kind, sizes in _TABLE.items()
    for name, size in sizes.items()
]
_SYMBOLS = str.maketrans({"$": " usd ", "€": " eur ", "£": " gbp ", "¥": " jpy ", "₹": " inr "})
_AFTER_A_PRICE = re.compile(
    r"(?i)((?<![^\W_])(?:prices?|costs?|precios?|costes?|prix|preis|prezzo|pre[cç]o|prijs)"
    r"(?:[ _](?:usd|eur|gbp|chf))?[ _])([^\W_]+)"
)


def with_per(name: str) -> str:
    """Return a name with the "per" that it leaves out: `price_kg` is a price, and no weight."""

    def spell(found: re.Match[str]) -> str:
        is_per = any(unit.kind != MONEY and way.fullmatch(found[2]) for way, unit in _UNITS)
        return f"{found[1]} per {found[2]}" if is_per else found[0]

    return _AFTER_A_PRICE.sub(spell, name)


def units_in(text: str) -> set[Unit]:
    """Return the units that a name states. What follows "per" or "by" is not its unit."""
    text = re.sub(r"(?i)(?:\b(?:per|by|each|a)[ _]|/)\w+", "", with_per(text)).translate(_SYMBOLS)
    text = re.sub(r"(?<=[^\W_])_min\b", " minutes", text)
    return {unit for pattern, unit in _UNITS if pattern.search(text)}


def units_beside(before: str, after: str) -> set[Unit]:
    """Return the units that are written with a figure."""
    beside = re.findall(r"[$€£¥₹]-?$|\b[A-Z]{3} $", before)
    beside += re.findall(r"^[ -]?(?:[$€£¥₹]|(?:square )?°?[^\W\d]+2?)", after)
    return units_in(" ".join(beside)) if beside else set()
