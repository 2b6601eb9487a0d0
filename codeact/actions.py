"""What a model's reply asks for. Every plan format parses to one of these."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Code:
    """A cell to run, and the words that came before it."""

    code: str
    preface: str = ""
    has_more: bool = False
    """Whether a further plan followed, which does not run."""


@dataclass(frozen=True)
class Prose:
    """An answer in words."""

    text: str


@dataclass(frozen=True)
class Unusable:
    """A reply that is neither a whole cell nor an answer."""

    problem: str


@dataclass(frozen=True)
class Draft:
    """What a reply holds so far."""

    prose: str
    code: str
    end: int | None
    """Where its plan ends, once that is whole."""
    is_settled: bool
    """Whether the rest of the reply can change nothing."""


Action = Code | Prose | Unusable
