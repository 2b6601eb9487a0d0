"""Decides whether a column with a new name is one that has gone missing."""

import math
from dataclasses import dataclass

from codeact.core.table.sketch import Sketch
from codeact.core.text import closest, words
from codeact.tables.stacking.sketches import NUMBERS
from codeact.tables.stacking.units import factor

_MEANINGS = {
    "count": "qty quantity units count items pieces",
    "price": "price rate",
    "cost": "cost costs cogs expense expenses spend",
    "tax": "tax vat gst",
    "discount": "discount rebate",
    "refund": "refund refunds refunded returns",
    "fee": "fee fees shipping freight tip commission",
    "profit": "profit margin",
    "plan": "budget target forecast plan",
    "balance": "balance stock",
    "id": "id no nr number code key ref",
    "later": "ship shipped delivery delivered due end",
    "net": "net excl netto",
    "gross": "gross incl brutto",
}
"""Words that make a column another measure, however alike its values are."""
_MEANING_OF = {word: meaning for meaning, text in _MEANINGS.items() for word in text.split()}
_SHADES = ({"net"}, {"gross"})
"""These may only spell out what a plainer name meant, so the values can still settle it."""
MANY_VALUES = 20


@dataclass(frozen=True)
class Described:
    """A column, as far as it is known."""

    name: str
    kind: str
    place: int
    sketch: Sketch

    def could_be(self, other: "Described") -> bool:
        return self.kind == other.kind or (self.kind in NUMBERS and other.kind in NUMBERS)


def settled_renames(missing: list[Described], added: list[Described]) -> dict[str, str]:
    """Return the old name of each added column that fits one missing column, and has no rival."""
    fits = [(old, new) for old in missing for new in added if _may_be(old, new)]
    return {
        new.name: old.name
        for old, new in fits
        if _is_shown(old, new) and not any(_is_rival(pair, (old, new)) for pair in fits)
    }


def _is_rival(pair: tuple[Described, Described], chosen: tuple[Described, Described]) -> bool:
    """Whether another pair claims one of these columns, and is not plainly the worse for it."""
    if (pair[0] is chosen[0]) == (pair[1] is chosen[1]):
        return False
    return _is_respelled(*pair) or not _is_respelled(*chosen)


def _may_be(old: Described, new: Described) -> bool:
    """Whether nothing speaks against the two being one column."""
    meanings = _meanings(old.name) ^ _meanings(new.name)
    if not old.could_be(new) or (meanings and meanings not in _SHADES and old.kind != "text"):
        return False
    if old.kind in NUMBERS and old.sketch.quartiles and new.sketch.quartiles:
        return "id" in _meanings(old.name) or _distance(old.sketch, new.sketch) < 3
    return old.kind != "text" or _is_respelled(old, new) or _has_like_labels(old.sketch, new.sketch)


def _is_shown(old: Described, new: Described) -> bool:
    """Whether the names, the places and the values together show the two to be one column."""
    if old.kind == "text":
        return _has_like_labels(old.sketch, new.sketch) or old.place == new.place
    if old.kind not in NUMBERS or "id" in _meanings(old.name):
        return old.place == new.place or _is_respelled(old, new)
    distance = _distance(old.sketch, new.sketch)
    shares_a_word = not set(words(old.name)).isdisjoint(words(new.name))
    is_close = min(old.sketch.distinct, new.sketch.distinct) >= MANY_VALUES and distance < 1.1
    if _meanings(old.name) != _meanings(new.name):
        # A month's chance can hide the tax between "Net" and "Total", so the names must agree too.
        return is_close and shares_a_word
    if is_close:
        return True
    is_near = distance < 2 and (old.place == new.place or shares_a_word)
    return is_near or (_is_respelled(old, new) and distance < 3)


def _distance(old: Sketch, new: Sketch) -> float:
    """Return how many times larger or smaller the new numbers are, at their quartiles."""
    scale = factor(new.unit, old.unit)
    if not (scale and old.quartiles and new.quartiles):
        return math.inf
    pairs = zip(old.quartiles, new.quartiles, strict=False)
    return math.exp(abs(sum(math.log(now * scale / then) for then, now in pairs)) / 3)


def _has_like_labels(old: Sketch, new: Sketch) -> bool:
    shared = len(set(old.labels) & set(new.labels))
    is_alike = shared > 0 and shared * 2 >= min(len(old.labels), len(new.labels))
    return is_alike or (bool(old.pattern) and old.pattern == new.pattern)


def _is_respelled(old: Described, new: Described) -> bool:
    is_same_measure = _meanings(old.name) == _meanings(new.name)
    digits = [[word for word in words(one.name) if word.isdigit()] for one in (old, new)]
    return is_same_measure and digits[0] == digits[1] and bool(closest(old.name, [new.name]))


def _meanings(name: str) -> set[str]:
    """Return what a name's words make of a measure. A number does too, as in `sales 2024`."""
    said = words(name)
    return {_MEANING_OF.get(word, word) for word in said if word in _MEANING_OF or word.isdigit()}
