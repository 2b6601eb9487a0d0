"""A doubt, and the one check that needs only the result: whether it is empty or missing."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from codeact.core.text import words
from codeact.core.values import Value, sampled, to_json

# This finds NaN in the place of a figure, and not in "no NaN values".
_MISSING = re.compile(r"(^|[:=$€£]|\b(is|was|of|at))[ *]*(nan\b|NaN\b(?! val)|NaT\b|<NA>)|\bnan\b")

NOTHING = r"no\b|not\b|none|nothing|nobody|never|empty|absent|lack|\w+n['’]t\b"
LEFT_OUT = (
    r"le(ft|aves?|aving) (\w+ ){0,4}out|exclu|omit|drop|ignor|skip|without|only\b|missing|blank"
    rf"|gaps?\b|unknown|unmatched|non-|invalid|NaN\b|null|{NOTHING}"
)
REPEATED = r"repeat|duplicat|twice|once (for|per)|several|more than one|multiple|one.to.many"
"""These three match the words with which a note explains each kind of doubt."""


@dataclass(frozen=True)
class Doubt:
    """Something that may be wrong with a cell or an answer, in words."""

    text: str
    without_values: str | None
    """The text for the model under `--private`, or None if even the fact would reveal a value. It
    quotes no code either, since the user may have edited that."""
    about: tuple[str, ...] = ()
    """The column and the values that an explanation may name."""
    kind: str = ""
    """A pattern for the English words that say what happened. With none, no note explains it."""
    is_for_user: bool = False
    """Whether the model could do no better, as with a typo in the question, and is not told."""

    def is_explained_by(self, note: str, was_told: bool) -> bool:
        """Whether an answer's own words already tell the user of this doubt.

        Once the model has been told of the doubt, the words need only speak of it, in any language.
        """
        if not self.kind:
            return False
        said = f" {' '.join(words(note))} "
        names = (" ".join(words(name)) for name in self.about)
        is_named = any(f" {name} " in said or f" {name}s " in said for name in names if name)
        says_what = bool(re.search(rf"(?i)\b(?:{self.kind})", note))
        return is_named or says_what if was_told else is_named and says_what


def hollow(value: Value) -> Iterator[Doubt]:
    """Yield a doubt if the value is empty, missing or infinite."""
    plain = to_json(sampled(value))
    parts = list(plain.values()) if isinstance(plain, dict) else plain
    said = None
    if plain is None:
        said = "The result is a missing value (NaN)."
    elif plain in ([], {}, ""):
        yield Doubt("The result is empty.", "The result is empty.", kind=NOTHING)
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
        is_in_part = isinstance(parts, list) and any(part is not None for part in parts)
        yield Doubt(said, said, kind=LEFT_OUT if is_in_part else "")
