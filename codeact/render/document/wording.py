"""Numbers, names and days as a reader wants them."""

from collections.abc import Sequence
from datetime import date
from typing import Any

from codeact.core.values import to_text

MAX_CHARS = 200
MAX_PLACES = 6


def is_number(value: object) -> bool:
    return type(value) in (int, float)


def readable(values: Sequence[Any]) -> list[str]:
    """A column, with thousands apart and one number of decimals. Rounding neither makes a zero of
    a value, nor one value of them all."""
    numbers = [value for value in values if is_number(value)]
    kinds = {type(value) for value in values} - {type(None)}
    if numbers and len(kinds) > 1:  # each is of another thing
        return [readable([value])[0] for value in values]
    places = _places(numbers)
    return [_number(value, places) if is_number(value) else as_label(value) for value in values]


def as_label(value: Any) -> str:
    """As it is: a year has no thousands, and a size is not rounded."""
    if isinstance(value, dict):
        text = ", ".join(f"{key}: {readable([item])[0]}" for key, item in value.items())
    elif isinstance(value, list):
        text = "; ".join(readable(value))
    elif type(value) is float:
        text = f"{value:.12g}"
    else:
        text = "–" if value is None else value if type(value) is str else to_text(value)
    return text if len(text) <= MAX_CHARS else text[:MAX_CHARS] + "…"


def name_in_words(column: str) -> str:
    return " ".join(column.replace("_", " ").split()) or column


def day_in_words(day: date) -> str:
    return f"{day.day} {day:%B} {day.year}"


def _places(numbers: Sequence[float]) -> int:
    largest = max(map(abs, numbers), default=0)
    places = 3 if largest < 1 else 2
    needed = next((n for n in range(places) if all(round(v, n) == v for v in numbers)), places)
    if needed == 0 or (needed == 1 and largest < 1000):  # but 1,234.50, as it is often money
        return needed
    places = max(needed, 2)
    while places < MAX_PLACES and len({round(v, places) for v in numbers}) == 1:
        if len({round(v, MAX_PLACES) for v in numbers}) == 1:
            break
        places += 1
    return places


def _number(value: float, places: int) -> str:
    if type(value) is int:
        return f"{value:,}"
    is_lost = value and abs(value) < 10 ** (1 - places) and round(value, places) != value
    return f"{value:.3g}" if is_lost or abs(value) >= 1e16 else f"{value + 0:,.{places}f}"
