"""A value of the running code, and the trail that is kept beside it."""

import ast
import weakref
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from trails.nodes import LOST, Combined, Lost, Node, Reduced, Source, Typed, picked, whole

MAX_ITEMS = 2000
"""The longest list, dict or loop whose items are followed one by one."""
TYPED = "typed"
"""The trail of a value that the code spells out, or works out from such values alone."""
FRAMES = (pd.DataFrame, pd.Series)
ARRAYS = (np.ndarray, pd.Index, pd.api.extensions.ExtensionArray)


@dataclass(frozen=True)
class Shadow:
    """The trails of a DataFrame, a Series or an array, column by column."""

    rows: Node
    """The trail of the rows as such, which is what a count counts."""
    columns: tuple[Node, ...]
    index: tuple[Node, ...] = ()
    order: str = ""
    """How the rows are sorted, for the words of a step that takes the first ones."""
    names_are_data: bool = False
    """Whether the column names come from the data, as after a pivot."""

    def each(self, change: Callable[[Node], Node]) -> "Shadow":
        columns, index = tuple(map(change, self.columns)), tuple(map(change, self.index))
        return replace(self, rows=change(self.rows), columns=columns, index=index)

    def picked(self, positions: Any, step: str = "") -> "Shadow":
        positions = np.asarray(positions, np.intp)
        return self.each(lambda node: picked(node, positions, step))

    def of(self, *columns: Node) -> "Shadow":
        """Return the shadow of the same rows with these columns."""
        return replace(self, columns=columns)

    @property
    def column(self) -> Node:
        (only,) = self.columns
        return only


@dataclass
class Items:
    """The trails of what a list, tuple, set or dict holds."""

    values: list["Traced"]
    keys: list["Traced"] = field(default_factory=list)


@dataclass(frozen=True)
class Function:
    """A function that the code has defined."""

    tree: ast.FunctionDef | ast.Lambda
    scope: Any


class Traced:
    """A value with its trail: TYPED, a node, a shadow, items, or a record of some rule's own."""

    def __init__(self, value: Any, trail: Any = LOST, shows: Sequence["Traced"] = ()) -> None:
        """`shows` are the values that a text was written from."""
        self.value, self._trail, self.shows = value, trail, shows
        if isinstance(trail, Shadow) and isinstance(value, FRAMES):
            frames.keep(value, trail)
        elif trail is TYPED and isinstance(value, list | tuple | set | dict):
            self._trail = _typed_items(value)

    @property
    def trail(self) -> Any:
        return frames.shadow_of(self.value) if isinstance(self.value, FRAMES) else self._trail

    @property
    def shadow(self) -> Shadow:
        if not isinstance(trail := self.trail, Shadow):
            raise Lost
        return trail

    @property
    def has_shadow(self) -> bool:
        return isinstance(self.trail, Shadow)

    @property
    def held(self) -> list["Traced"]:
        """The keys and values of a container, or nothing."""
        return [*self._trail.keys, *self._trail.values] if isinstance(self._trail, Items) else []

    @property
    def is_typed(self) -> bool:
        if isinstance(self._trail, Items):
            is_whole = len(self._trail.values) == len(self.value)
            return is_whole and all(item.is_typed for item in self.held)
        return self.trail is TYPED

    @property
    def is_lost(self) -> bool:
        trail = self.trail
        return (isinstance(trail, Node) and trail.is_lost) or any(i.is_lost for i in self.held)

    @property
    def node(self) -> Node:
        """The trail of the value as a whole."""
        trail = self.trail
        if self.is_typed:
            return Typed(self.value)
        if isinstance(trail, Shadow):
            column = trail.column if len(trail.columns) == 1 else together(trail.columns)
            return Reduced(column, whole(len(self.value)), column.name)
        if isinstance(trail, Items):
            return together([item.node for item in self.held])
        return trail if isinstance(trail, Node) else LOST

    def lose(self) -> None:
        """Give up the trail of whatever unknown code may have changed. Frames are checked later."""
        for item in self.held:
            item.lose()
        if not isinstance(self.value, tuple) and not pd.api.types.is_hashable(self.value):
            self._trail = self._trail if isinstance(self.value, pd.Index) else LOST


def together(nodes: Sequence[Node], template: str = "") -> Node:
    """Return a node that rests on all of these, and is named by the first few."""
    places = [f"{{{at}}}" for at, node in enumerate(nodes) if node.columns][:4]
    return Combined((template or "{}").format(" and ".join(places)), nodes)


def _typed_items(value: Any) -> Items | Node:
    if len(value) > MAX_ITEMS:
        return LOST
    keys = [Traced(key, TYPED) for key in value] if isinstance(value, dict) else []
    return Items([Traced(one, TYPED) for one in (value.values() if keys else value)], keys)


def table_shadow(name: str, label: str, columns: Iterable[str], length: int) -> Shadow:
    rows = Source(name, None, length, label)
    return Shadow(rows, tuple(Source(name, column, length, label) for column in columns), (rows,))


class _Frames:
    """The shadows of the living DataFrames and Series, which code can change in place.

    Each shadow is kept with a copy of its frame, which costs nothing until pandas writes to one.
    After unknown code has run, a shadow holds only for the columns that still equal their copy.
    """

    def __init__(self) -> None:
        self._versions: dict[int, list[tuple[Any, Shadow]]] = {}
        self._checked: set[int] = set()

    def keep(self, frame: Any, shadow: Shadow) -> None:
        if len(shadow.columns) != width(frame) or len(shadow.index) != frame.index.nlevels:
            raise Lost
        if id(frame) not in self._versions:
            weakref.finalize(frame, self._versions.pop, id(frame))
        self._versions.setdefault(id(frame), []).append((frame.copy(deep=False), shadow))
        self._checked.add(id(frame))

    def doubt(self) -> None:
        self._checked.clear()

    def shadow_of(self, frame: Any) -> Shadow | Node:
        if not (versions := self._versions.get(id(frame))):
            return LOST
        if id(frame) not in self._checked:
            # A frame is an earlier version again once a question's changes have been undone.
            same = (shadow for copy, shadow in versions[::-1] if _is_same(frame, copy))
            self.keep(frame, next(same, None) or _remains(frame, *versions[-1]))
        return versions[-1][1]


def _is_same(frame: Any, copy: Any) -> bool:
    try:
        return bool(frame.equals(copy))
    except Exception:  # A cell of a frame may hold anything.
        return False


def _remains(frame: Any, copy: Any, shadow: Shadow) -> Shadow:
    """Return what is left of a shadow after unknown code has changed its frame."""
    if frame.ndim == 1 or not (frame.index.equals(copy.index) and copy.columns.is_unique):
        return Shadow(LOST, (LOST,) * width(frame), (LOST,) * frame.index.nlevels)
    before = dict(zip(copy.columns, shadow.columns, strict=True))
    columns = [
        before[name] if name in before and _is_same(cells, copy[name]) else LOST
        for name, cells in frame.items()
    ]
    # If an old column has changed, the rows may have been sorted under the same labels.
    if any(node is LOST and name in before for name, node in zip(frame, columns, strict=True)):
        return Shadow(LOST, (LOST,) * width(frame), (LOST,) * frame.index.nlevels)
    return shadow.of(*columns)


def width(value: Any) -> int:
    return int(value.shape[1]) if isinstance(value, pd.DataFrame) else 1


frames = _Frames()
