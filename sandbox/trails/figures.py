"""Finds the value that a figure of an answer stands for, among all that its cell has shown."""

import copy
import decimal
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from findings import text

from trails.nodes import FIRST, LOST, Found, Node, Positions, full_story
from trails.scope import Shown
from trails.traced import ARRAYS, FRAMES, Items, Shadow, Traced

MAX_ROWS = 500
"""How many rows at either end of a table may be in an output or an answer."""
_NUMBER = re.compile(r"\d[\d,]*\.?\d*(?:e[-+]?\d+)?")
_MOMENT = re.compile(r"\d{4}-\d\d(-\d\d)?( [\d:.+-]+)?")
_DAY = re.compile(r"(\d{4})-(\d\d)(?:-(\d\d))?")


class Candidate(NamedTuple):
    """A single value that was shown."""

    value: Any
    node: Node
    position: int = 0
    labels: tuple[str, ...] = ()
    is_sentence: bool = False
    """Whether it is a text whose own figures are candidates too."""

    @property
    def at(self) -> Positions:
        return FIRST + self.position


def candidates(
    shown: Traced, labels: tuple[str, ...] = (), rows: int = MAX_ROWS
) -> Iterator[Candidate]:
    """Yield the single values in something shown. Those whose trail is lost are rivals too."""
    value, trail = shown.value, shown.trail
    if shown.shows:
        for part in shown.shows:
            yield from candidates(part, labels)
        yield Candidate(value, shown.node, 0, labels, is_sentence=True)
    elif isinstance(trail, Items):
        for key in trail.keys:
            yield from candidates(key, labels)
        for at, item in enumerate(trail.values):
            yield from candidates(
                item, (*labels, *(text(key.value) for key in trail.keys[at : at + 1]))
            )
    elif isinstance(trail, Shadow):
        yield from _in_table(value, trail, labels, rows)
    elif shown.is_typed:
        return
    elif isinstance(value, (*FRAMES, *ARRAYS, list, tuple, set, dict)):
        if not isinstance(trail, Node) or trail.is_lost:
            yield Candidate(_as_text(value), LOST)
        else:  # Each part of a test's result has the same trail.
            yield from (
                Candidate(one, trail, 0, labels) for one in np.ravel(np.array(value, object))
            )
    else:
        yield Candidate(value, shown.node, 0, labels)


def _as_text(value: Any) -> str:
    return value.head(MAX_ROWS).to_csv() + str(value) if isinstance(value, FRAMES) else str(value)


def _in_table(
    value: Any, shadow: Shadow, labels: tuple[str, ...], rows: int
) -> Iterator[Candidate]:
    frame = pd.DataFrame(
        value if isinstance(value, FRAMES) else pd.Series([*value][: MAX_ROWS * 100])
    )
    places = (
        [*range(len(frame))]
        if len(frame) <= 2 * rows
        else [*range(rows), *range(len(frame) - rows, len(frame))]
    )
    frame = frame.iloc[places]
    keys = [tuple(map(text, key if isinstance(key, tuple) else [key])) for key in frame.index]
    for level, node in enumerate(shadow.index):
        names = frame.index.get_level_values(level)
        is_numbering = names.name is None and names.dtype.kind == "i"
        for at, name in () if is_numbering else zip(places, names, strict=True):
            yield Candidate(name, node, at, labels)
    for (name, cells), node in zip(frame.items(), shadow.columns, strict=True):
        heads = tuple(map(text, name if isinstance(name, tuple) else [name]))
        if shadow.names_are_data and value.ndim == 2:
            yield from (Candidate(head, LOST) for head in heads)
        for at, key, cell in zip(places, keys, cells, strict=True):
            yield Candidate(cell, node, at, (*labels, *key, *heads))


def _number(value: Any) -> float | None:
    if isinstance(value, bool | np.bool_) or not isinstance(
        value, int | float | np.number | decimal.Decimal
    ):
        return None
    return abs(float(value))


def _words(value: Any) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    return text(value).casefold().strip()


def is_match(one: Candidate, wanted: dict[str, Any], ranges: str) -> bool:
    """Whether a value can be written as the wanted figure. `ranges` is "exact" or "rounded"."""
    if (number := _number(one.value)) is not None:
        return any(low <= number <= high for low, high in wanted[ranges])
    figure = wanted["text"].casefold().strip()
    if _words(one.value) == figure:
        return True
    if one.is_sentence:
        return False
    # A text or an object may have been printed as anything that it holds.
    written = str(one.value).casefold()
    if wanted["days"]:
        return any(_is_day(day, found) for day in wanted["days"] for found in _DAY.findall(written))
    if not wanted["exact"]:
        return one.node.is_lost and figure in written
    numbers = [float(found.replace(",", "")) for found in _NUMBER.findall(_MOMENT.sub("", written))]
    return any(low <= number <= high for number in numbers for low, high in wanted[ranges])


def _is_day(wanted: Sequence[int | None], found: Sequence[str]) -> bool:
    pairs = zip(wanted, found, strict=True)
    return all(part is None or str(part) == own.lstrip("0") for part, own in pairs)


def find(
    shown: Shown, wanted: dict[str, Any], known: dict[int, list[list[Candidate]]]
) -> Candidate | None:
    """Return the one value that a figure can stand for, or None if there is none or several."""
    if id(shown) not in known:
        marks = [Candidate(m.value.value, m.value.node, 0, m.labels) for m in shown.marks]
        known[id(shown)] = [
            [one for part in shown.answer for one in candidates(part)],
            [one for part in shown.printed for one in candidates(part, rows=_printed_rows(part))],
            marks,
        ]
    answer, printed, marks = known[id(shown)]
    # A figure in words was read from the output, and a computed answer's is in its value.
    pools = [answer, printed, marks] if wanted["is_computed"] else [[*answer, *printed], marks]
    for ranges in ("exact", "rounded"):
        for pool in pools:
            if matches := [one for one in pool if is_match(one, wanted, ranges)]:
                found = _only(matches) or _only(_labelled(matches, wanted["labels"]))
                return found or _answered(matches, answer)
    return None


def _answered(matches: Sequence[Candidate], answer: Sequence[Candidate]) -> Candidate | None:
    """Return the answer's own value, if what was printed on the way to it has the same rows."""
    if len(matches) > 50 or any(one.node.is_lost for one in matches):
        return None
    own = _only([one for one in matches if any(one is part for part in answer)])
    return own if own and all(_rows(one) == _rows(own) for one in matches) else None


def _printed_rows(shown: Traced) -> int:
    is_cut = isinstance(shown.value, FRAMES) and len(shown.value) > (
        pd.get_option("display.max_rows") or np.inf
    )
    return (pd.get_option("display.min_rows") or MAX_ROWS) if is_cut else MAX_ROWS


def _labelled(matches: Sequence[Candidate], labels: Sequence[str]) -> list[Candidate]:
    """Return the matches that have all the labels by which the review has told a figure."""
    wanted = {label.casefold() for label in labels}
    return [
        one
        for one in matches
        if wanted and (one.node.is_lost or wanted <= {label.casefold() for label in one.labels})
    ]


def _only(matches: Sequence[Candidate]) -> Candidate | None:
    """Return the first match, if all of them have the same trail."""
    if not matches or len(matches) > 50 or any(one.node.is_lost for one in matches):
        return None
    first, *others = matches
    return first if all(_signature(one) == _signature(first) for one in others) else None


def is_beyond_doubt(
    match: Candidate, rivals: Iterable[Candidate | None], labels: Sequence[str]
) -> bool:
    """Whether the same figure in other cells' outputs leaves no doubt about its rows."""
    return bool(_labelled([match], labels)) or all(
        rival and _rows(rival) == _rows(match) for rival in rivals
    )


def _rows(one: Candidate) -> object:
    found = Found()
    one.node.collect(one.at, found)
    return {table: flags.tobytes() for table, flags in found.items()}, found.queries


def _signature(one: Candidate) -> object:
    # A mean and a median may be equal, and have the same rows. A label has no such rival.
    is_amount = _number(one.value) is not None
    return _rows(one), is_amount and tuple(full_story(one.node, one.at).steps)


def cell_of(answer: Traced, row: int, column: int) -> Candidate:
    """Return a cell of an answer's table. `column` counts back from the last one, which is -1."""
    frame, shadow = pd.DataFrame(answer.value), answer.shadow
    levels = [frame.index.get_level_values(n) for n in range(frame.index.nlevels)]
    values = [*levels, *(cells.array for _, cells in frame.items())]
    return Candidate(values[column][row], [*shadow.index, *shadow.columns][column], row)


def is_in_row(answer: Traced, wanted: dict[str, Any]) -> bool:
    """Whether a cell, and the words in its row, are still what the user saw there.

    Rows that no sort has ordered can change places from one run to the next.
    """
    one = cell_of(answer, wanted["row"], wanted["column"])
    cells = (cell_of(answer, wanted["row"], at).value for at in range(-len(wanted["beside"]), 0))
    pairs = zip(cells, wanted["beside"], strict=True)
    return all(
        re.findall(r"[^\W_]", own)[:40] == re.findall(r"[^\W_]", seen)[:40]
        for own, seen in pairs
        if isinstance(own, str) and own.isprintable()
    ) and (is_match(one, wanted, "exact") or bool(pd.isna(one.value)))


def frozen(shown: Traced) -> Traced:
    """Return a value as it is now. The code may go on to change it after it has been shown."""
    value, trail = shown.value, shown.trail
    if shown.shows:
        return shown
    if isinstance(trail, Items):
        return Traced(value, Items([*map(frozen, trail.values)], [*trail.keys]))
    if isinstance(value, FRAMES):
        return Traced(value.copy(deep=False), trail)
    return Traced(
        copy.copy(value) if isinstance(value, list | dict | set | np.ndarray) else value, trail
    )
