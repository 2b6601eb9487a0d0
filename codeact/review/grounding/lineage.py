"""What is known of a value without running anything: whether it comes from the user's data, and
which of the model's constants went into it."""

import ast
from dataclasses import dataclass, field, replace
from typing import TypeVar

T = TypeVar("T")
Constant = str | float
Place = tuple[int, int]
"""A cell's position in the conversation, and a line in it."""

MAX_CHOICE = 12
"""A branch may pick a whole number up to this, such as a quarter, as it may pick a word."""


@dataclass(frozen=True)
class Function:
    node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
    cell: int
    scope: "Scope" = field(compare=False)


@dataclass(frozen=True, slots=True)
class Lineage:
    derived: bool = False
    typed: frozenset[Constant] = frozenset()
    """Constants that may show in the value as they were typed."""
    worked: frozenset[float] = frozenset()
    """Constants that were computed with, and no data."""
    used: frozenset[Constant] = frozenset()
    """Constants that steered a computation on the data: thresholds, labels, a mapping."""
    places: frozenset[Place] = frozenset()
    functions: frozenset[Function] = frozenset()
    made_up: bool = False
    """A typed frame, or random numbers. No branch turns these into data."""
    random: bool = False
    preview: bool = False
    """All of the data in it is a table's first rows, as they are."""
    amounts: frozenset[float] = frozenset()
    """Constants that were put among the data, added to it or divided by it, as if results."""
    listed: frozenset[tuple[str, float]] = frozenset()
    """The numbers of typed columns, each with its column's name."""

    @property
    def numbers(self) -> frozenset[float]:
        return self.worked | {c for c in self.typed if not isinstance(c, str)}

    def __or__(self, other: "Lineage") -> "Lineage":
        """The two side by side, as in a list or a sentence."""
        derived = self.derived or other.derived
        return Lineage(
            derived,
            _union(self.typed, other.typed),
            _union(self.worked, other.worked),
            _union(self.used, other.used),
            _union(self.places, other.places),
            _union(self.functions, other.functions),
            (self.made_up or other.made_up) and not derived,
            (self.random or other.random) and not derived,
            derived and all(part.preview for part in (self, other) if part.derived),
            _union(self.amounts, other.amounts),
            _union(self.listed, other.listed),
        )

    def computed(self) -> "Lineage":
        """What comes of computing with it."""
        if not self.derived:
            return replace(self, worked=self.numbers)
        used = self.used | self.typed | self.worked
        return Lineage(True, used=used, places=self.places, amounts=self.amounts)

    def steered_by(self, other: "Lineage") -> "Lineage":
        """A part of it, or a method's result. Its own constants may still show."""
        if self.derived:
            return self | (other | DATA).computed()
        return (self | other).computed()

    def chosen_by(self, control: "Lineage") -> "Lineage":
        """As it comes out of a branch or a loop."""
        if not control.derived or self.made_up:
            return replace(self, used=self.used | control.used)
        choices = {n for n in self.numbers if n % 1 == 0 and n <= MAX_CHOICE}
        kept = replace(self, typed=self.typed - choices, worked=self.worked - choices)
        return kept | control.computed()


def _union(first: frozenset[T], second: frozenset[T]) -> frozenset[T]:
    """No new set where one will do: every cell's lineages are kept."""
    return first if second <= first else second if first <= second else first | second


TYPED = Lineage()
DATA = Lineage(derived=True)
RANDOM = Lineage(made_up=True, random=True)


def joined(*parts: Lineage) -> Lineage:
    whole = TYPED
    for part in parts:
        whole |= part
    return whole


@dataclass
class Variable:
    """An object. Names that share one see each other's changes."""

    lineage: Lineage
    made_up: dict[str, Lineage] = field(default_factory=dict)
    """The keys under which something made up was put: a table's name, or a column's."""


@dataclass
class Scope:
    outer: "Scope | None" = None
    names: dict[str, Variable] = field(default_factory=dict)
    shared: set[str] = field(default_factory=set)
    """Declared `global` or `nonlocal`."""

    def find(self, name: str) -> Variable | None:
        return self.names.get(name) or (self.outer.find(name) if self.outer else None)

    def bind(self, name: str, variable: Variable) -> None:
        if name in self.shared and self.outer:
            self.outer.bind(name, variable)
        else:
            self.names[name] = variable
