"""Where the values of one column came from. A single value is a column of length one.

Each node stands on the nodes of the columns that it was made from, down to the tables as they were
read. A node holds positions and no values, and does its work only when a figure is opened.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from trails.words import bracketed, counted, listed, spoken

Positions = NDArray[np.intp]

FIRST: Positions = np.zeros(1, np.intp)
MAX_NAME_CHARS = 200
SEVERAL = "the values"
"""The name of values that come from many columns."""
_ARITHMETIC = ("add", "sub", "mul", "truediv")


class Lost(Exception):
    """The trail ends here."""


class Found(dict[str, NDArray[np.bool_]]):
    """For each table, whether each of its rows has been reached."""

    def __init__(self) -> None:
        self.columns: set[tuple[str, str | None]] = set()
        self.queries: dict[str, tuple[tuple[str, ...], int | None]] = {}
        """The queries that show a database's rows, each with its tables and its count."""


class Story(NamedTuple):
    steps: list[str]
    parts: Sequence[tuple["Node", Positions]] = ()
    """The figures that the last calculation was made from."""

    def then(self, *steps: str) -> "Story":
        return Story([*self.steps, *filter(None, steps)], self.parts)

    @property
    def aside(self) -> str:
        """The steps as one phrase, for use inside another step."""
        return f"({' → '.join(self.steps)})"


class Node:
    """The base of all nodes. By itself it stands for values whose trail is lost."""

    is_lost = True
    """Whether the trail of any of the values is lost."""
    is_summary = False
    """Whether a value stands for many rows, as a sum does."""
    columns: frozenset[tuple[str, str | None]] = frozenset()
    """The tables and columns that were used. None stands for a table's rows as such."""

    def __init__(self, name: str = "", parents: Sequence["Node"] = ()) -> None:
        self.name = name if len(name) <= MAX_NAME_CHARS else f"{name[:MAX_NAME_CHARS]}…"
        if parents:
            self.is_lost = any(parent.is_lost for parent in parents)
            self.is_summary = any(parent.is_summary for parent in parents)
            self.columns = frozenset().union(*(parent.columns for parent in parents))

    @property
    def tables(self) -> set[str]:
        return {table for table, _ in self.columns}

    @property
    def unit(self) -> str:
        return "group" if self.is_summary else "row"

    def called(self, at: Positions) -> str:
        """Return the name of the values at these positions, which may be more exact than `name`."""
        return self.name

    def collect(self, at: Positions, found: Found) -> None:
        """Mark the rows that went into the values at these positions."""
        raise Lost

    def story(self, at: Positions) -> Story:
        """Return the steps that led to the values at these positions."""
        raise Lost


LOST = Node()


class Typed(Node):
    """A constant of the code, which comes from no row."""

    is_lost = False

    def __init__(self, value: Any) -> None:
        super().__init__(spoken(value))
        self.value = value

    def collect(self, at: Positions, found: Found) -> None:
        pass

    def story(self, at: Positions) -> Story:
        return Story([])


class Source(Node):
    """A column of a table as it was read."""

    is_lost = False

    def __init__(self, table: str, column: str | None, length: int, label: str) -> None:
        is_number = str(column).isdigit()
        super().__init__("rows" if column is None else f"column {column}" if is_number else column)
        self.table, self.column, self._length, self._label = table, column, length, label
        self.columns = frozenset({(table, column)})

    def collect(self, at: Positions, found: Found) -> None:
        if self.table not in found:
            found[self.table] = np.zeros(self._length, bool)
        found[self.table][at] = True
        found.columns |= self.columns

    def story(self, at: Positions) -> Story:
        return Story([f"{self._label}, {counted(self._length, 'row')}"])


class Picked(Node):
    """Some of a column's values, in any order. The position -1 stands for a gap."""

    def __init__(self, parent: Node, positions: Any, step: str = "", name: str = "") -> None:
        super().__init__(name or parent.name, [parent])
        self.parent, self.positions, self._step = parent, np.asarray(positions, np.intp), step

    def _behind(self, at: Positions) -> Positions:
        behind: Positions = self.positions[at]
        return behind[behind >= 0]

    def called(self, at: Positions) -> str:
        return self.parent.called(self._behind(at)) if self.name == self.parent.name else self.name

    def collect(self, at: Positions, found: Found) -> None:
        self.parent.collect(self._behind(at), found)

    def story(self, at: Positions) -> Story:
        return self.parent.story(self._behind(at)).then(self._step)


class Spread(Node):
    """A single value that meets every value of a column."""

    def __init__(self, parent: Node, name: str = "") -> None:
        super().__init__(name or parent.name, [parent])
        self.parent, self.is_summary = parent, False

    def collect(self, at: Positions, found: Found) -> None:
        self.parent.collect(FIRST[: len(at)], found)

    def story(self, at: Positions) -> Story:
        return self.parent.story(FIRST)


class Steered(Node):
    """A column whose values were chosen by other columns: a filter's, a sort's or a join's.

    Those columns count as used. Their rows are named only if they lie in other tables, so that
    the named rows of the column's own table stay exactly those that were added up or counted.
    """

    def __init__(
        self, parent: Node, by: Sequence[Node], name: str = "", told_by: Node | None = None
    ) -> None:
        super().__init__(name or parent.name, [parent, *by])
        self.parent, self.is_summary, self._told_by = parent, parent.is_summary, told_by or parent
        self._used = {column for node in by for column in node.columns}
        self._by = [node for node in by if node.is_lost or node.tables - parent.tables]

    def called(self, at: Positions) -> str:
        return self.parent.called(at) if SEVERAL in self.parent.name else self.name

    def collect(self, at: Positions, found: Found) -> None:
        self.parent.collect(at, found)
        found.columns |= self._used
        beside = Found()
        for node in self._by:
            node.collect(at, beside)
        found.queries |= {
            q: own for q, own in beside.queries.items() if set(own[0]) - self.parent.tables
        }
        for table in beside.keys() - self.parent.tables:
            found[table] = beside[table] | found.get(table, False)

    def story(self, at: Positions) -> Story:
        return self._told_by.story(at)


class Combined(Node):
    """Values that are each worked out from the values in the same place of other columns."""

    def __init__(self, template: str, parents: Sequence[Node], operation: str = "") -> None:
        """`template` has a {0}, {1} and so on for the parents. A formula knows the `operation`."""
        super().__init__(template.format(*(bracketed(p.name, template) for p in parents)), parents)
        self.parents, self.operation, self._template = parents, operation, template

    def collect(self, at: Positions, found: Found) -> None:
        for parent in self.parents:
            parent.collect(at, found)

    def story(self, at: Positions) -> Story:
        stories = {p: p.story(at) for p in self.parents if p.columns or p.is_lost}
        if not stories:
            return Story([])
        first, *others = stories.values()
        apart = [story.aside for story in others if not set(first.steps).issuperset(story.steps)]
        is_of_figures = self.is_summary or first.parts or (apart and self.operation in _ARITHMETIC)
        if not (is_of_figures and is_single(at)):  # A later step will use this node's name.
            return first.then(*(f"with {aside}" for aside in dict.fromkeys(apart)))
        if not others:
            step = self._template.format(
                *("that" if p in stories else p.name for p in self.parents)
            )
            return first if step == "that" else first.then(step.removeprefix("that "))
        names = [_told(p, at, stories[p]).aside if p in stories else p.name for p in self.parents]
        return Story([self._template.format(*names)], [(parent, at[:1]) for parent in stories])


class Joined(Combined):
    """The rows of a join, each of which is a row of both sides."""

    def __init__(self, left: Node, right: Node, keys: str, length: int | None = None) -> None:
        super().__init__("rows", [left, right])
        self.is_summary = left.is_summary and right.is_summary
        self._ending = keys if length is None else f"{keys}: {counted(length, 'row')}"

    def story(self, at: Positions) -> Story:
        left, right = (side.story(at) for side in self.parents)
        other = right.aside if right.steps else "a table typed into the code"
        return Story([*left.steps, f"joined with {other}{self._ending}"])


class Groups(NamedTuple):
    """Which of a column's values go into each value of a summary."""

    members: Callable[[Positions], Positions]
    keys: str = ""
    """What the groups go by, in words. It is empty for a summary of the whole column."""
    describe: Callable[[int], str] | None = None
    """Words the condition that one group's values meet."""


class Reduced(Node):
    """Values that each summarise a group of a column's values."""

    def __init__(self, parent: Node, groups: Groups, name: str, function: str = "") -> None:
        """`function` is pandas' name for the summary, or "label" for the groups' own keys."""
        super().__init__(name, [parent])
        self.parent, self.groups, self.function, self.is_summary = parent, groups, function, True

    def collect(self, at: Positions, found: Found) -> None:
        self.parent.collect(self.groups.members(at), found)

    def story(self, at: Positions) -> Story:
        members, groups = self.groups.members(at), self.groups
        story = Story(self.parent.story(members).steps)
        own = "" if self.function == "label" else self.name
        if story.steps and self.parent.is_summary and own.endswith(f" of {self.parent.name}"):
            own = (
                own.replace(self.parent.name, "those")
                if self.parent.name in story.steps[-1]
                else own
            )
        if not groups.describe:
            return story.then(own)
        if is_single(at):
            size = counted(len(members), self.parent.unit)
            return story.then(f"{groups.describe(int(at[0]))}: {size}", own)
        return story.then(f"{own or 'one group'} for each {groups.keys}")


class Stacked(Node):
    """Columns, or single values, one after another."""

    def __init__(self, parents: Sequence[Node], lengths: Sequence[int] | None = None) -> None:
        names = [*dict.fromkeys(parent.name for parent in parents if parent.columns)]
        super().__init__(listed(names) if len(names) < 4 else SEVERAL, parents or [Typed("")])
        self.parents = parents
        self._starts = np.cumsum([0, *(lengths or [1] * len(parents))])

    def owners(self, at: Positions) -> Positions:
        return self._starts.searchsorted(at, "right") - 1

    def split(self, at: Positions) -> list[tuple[Node, Positions]]:
        """Return each parent that holds some of these positions, with its own positions."""
        owners = self.owners(at)
        return [(self.parents[n], at[owners == n] - self._starts[n]) for n in np.unique(owners)]

    def called(self, at: Positions) -> str:
        reached = self.split(at)
        return reached[0][0].called(reached[0][1]) if len(reached) == 1 else self.name

    def collect(self, at: Positions, found: Found) -> None:
        for parent, own in self.split(at):
            parent.collect(own, found)

    def story(self, at: Positions) -> Story:
        reached = self.split(at) or [(parent, at) for parent in self.parents]
        stories = {tuple(story.steps): story for p, own in reached if (story := p.story(own)).steps}
        if len(stories) < 2:
            return next(iter(stories.values()), Story([]))
        asides = [story.aside for story in stories.values()]
        shown = asides if len(asides) < 5 else [*asides[:3], f"{len(asides) - 3} more"]
        return Story([f"{listed(shown)} together"])


def picked(node: Node, positions: Positions, step: str = "") -> Node:
    """Return some of a column's values. One of several single values keeps its own name."""
    if isinstance(node, Stacked) and len(positions) == 1 and positions[0] >= 0:
        ((node, positions),) = node.split(positions)
    return Picked(node, positions, step)


def is_single(at: Positions) -> bool:
    return bool(len(at) and (at == at[0]).all())


def full_story(node: Node, at: Positions) -> Story:
    """Return a figure's steps. That of a single row ends with the name of what was taken."""
    return _told(node, at, node.story(at))


def _told(node: Node, at: Positions, story: Story) -> Story:
    if node.is_summary or isinstance(node, Spread) or story.parts:
        return story
    name = node.called(at)
    return story if name in story.steps[-1:] else story.then(name)


def whole(length: int) -> Groups:
    """Return the one group that holds all of a column's values."""
    return Groups(lambda at: np.arange(length if len(at) else 0))
