"""What a value is made of: the user's data, the model's own constants, or both."""

import ast
from dataclasses import dataclass, field, replace
from typing import TypeVar

T = TypeVar("T")
Constant = str | float
CodeLine = tuple[int, int]
"""A cell's position in the conversation, and a line in it."""

MAX_CHOICE = 12
"""A branch may pick a whole number up to this, such as a quarter, as it may pick a word."""


@dataclass(frozen=True)
class Definition:
    """A function that a cell defined, with the scope that it closes over."""

    node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
    cell: int
    scope: "Namespace" = field(compare=False)


@dataclass(frozen=True, slots=True)
class Lineage:
    """Where a value comes from, as far as the code shows without running it."""

    derived: bool = False
    """Whether any of the user's data went into the value."""
    typed: frozenset[Constant] = frozenset()
    """Constants that may show in the value as they were typed."""
    worked: frozenset[float] = frozenset()
    """Constants that went into arithmetic with no data in it."""
    used: frozenset[Constant] = frozenset()
    """Constants that steered a computation on the data: thresholds, labels, a mapping."""
    places: frozenset[CodeLine] = frozenset()
    functions: frozenset[Definition] = frozenset()
    made_up: bool = False
    """Whether the value is a typed frame or random numbers. No branch turns these into data."""
    random: bool = False
    preview: bool = False
    """Whether the only data in the value is a table's first rows, unchanged."""
    amounts: frozenset[float] = frozenset()
    """Constants that were put among the data, added to it or divided by it, as if results."""
    listed: frozenset[tuple[str, float]] = frozenset()
    """The numbers of typed columns, each with its column's name."""

    @property
    def numbers(self) -> frozenset[float]:
        return self.worked | {c for c in self.typed if not isinstance(c, str)}

    def __or__(self, other: "Lineage") -> "Lineage":
        """Return the lineage of both values side by side, as in a list or a sentence."""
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
        """Return the lineage of a result that is computed from this value."""
        if not self.derived:
            return replace(self, worked=self.numbers)
        used = self.used | self.typed | self.worked
        return Lineage(True, used=used, places=self.places, amounts=self.amounts)

    def steered_by(self, other: "Lineage") -> "Lineage":
        """Return the lineage of a part or a method's result, where `other` is the argument."""
        if self.derived:
            return self | (other | DATA).computed()
        return (self | other).computed()

    def chosen_by(self, control: "Lineage") -> "Lineage":
        """Return this value's lineage after a branch or loop that depends on `control`."""
        if not control.derived or self.made_up:
            return replace(self, used=self.used | control.used)
        choices = {n for n in self.numbers if n % 1 == 0 and n <= MAX_CHOICE}
        kept = replace(self, typed=self.typed - choices, worked=self.worked - choices)
        return kept | control.computed()


def _union(first: frozenset[T], second: frozenset[T]) -> frozenset[T]:
    """Return the union, reusing a set where possible, since every cell's lineages are kept."""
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
class Binding:
    """The object behind a name. Names that share one see each other's changes."""

    lineage: Lineage
    made_up: dict[str, Lineage] = field(default_factory=dict)
    """The keys under which something made up was put: a table's name, or a column's."""


@dataclass
class Namespace:
    outer: "Namespace | None" = None
    names: dict[str, Binding] = field(default_factory=dict)
    shared: set[str] = field(default_factory=set)
    """The names that are declared `global` or `nonlocal`."""

    def find(self, name: str) -> Binding | None:
        return self.names.get(name) or (self.outer.find(name) if self.outer else None)

    def bind(self, name: str, variable: Binding) -> None:
        if name in self.shared and self.outer:
            self.outer.bind(name, variable)
        else:
            self.names[name] = variable
