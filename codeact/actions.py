"""What a model's reply asks for. Every plan format parses to one of these."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Code:
    """A cell to run, and the words that came before it."""

    code: str
    preface: str = ""


@dataclass(frozen=True)
class Prose:
    """An answer in words."""

    text: str


@dataclass(frozen=True)
class Unusable:
    """A reply that is neither a whole cell nor an answer."""

    problem: str


Action = Code | Prose | Unusable
