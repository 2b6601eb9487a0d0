"""A doubt, and the one check that needs only the result: whether it is empty or missing."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from codeact.core.values import Value, sampled, to_json

# This finds NaN in the place of a figure, and not in "no NaN values".
_MISSING = re.compile(r"(^|[:=$€£]|\b(is|was|of|at))[ *]*(nan\b|NaN\b(?! val)|NaT\b|<NA>)|\bnan\b")


@dataclass(frozen=True)
class Doubt:
    """Something that may be wrong with a cell or an answer, in words."""

    text: str
    without_values: str | None
    """The text for the model under `--private`, or None if even the fact would reveal a value. It
    quotes no code either, since the user may have edited that."""


def hollow(value: Value) -> Iterator[Doubt]:
    """Yield a doubt if the value is empty, missing or infinite."""
    plain = to_json(sampled(value))
    parts = list(plain.values()) if isinstance(plain, dict) else plain
    said = None
    if plain is None:
        said = "The result is a missing value (NaN)."
    elif plain in ([], {}, ""):
        said = "The result is empty."
    elif isinstance(plain, str) and _MISSING.search(plain):
        said = "The result holds a missing value (NaN)."
    elif isinstance(parts, list) and None in parts:
        said = "The result holds missing values (NaN)."
    elif isinstance(parts, list) and all(isinstance(row, dict) for row in parts):
        # Gaps in some rows are the data's own. A whole column of them is more often a slip.
        blank = (all(row.get(name) is None for row in parts) for name in parts[0])
        said = "A column of the result is all missing." if parts[2:] and any(blank) else None
    elif plain in ("inf", "-inf"):
        said = "The result is infinite, as after a division by zero."
    if said:
        yield Doubt(said, said)
