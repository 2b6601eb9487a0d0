"""Sets the figures of two results side by side, such as last month's answer and this month's."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from codeact.core.values.convert import first_json, label, named_columns
from codeact.core.values.formats import Kinds, Shown, formatted
from codeact.core.values.sameness import SQL_TOLERANCE
from codeact.core.values.wire import Frame, Mapping, Value

Path = tuple[str, ...]


@dataclass(frozen=True)
class Change:
    """One figure in both results. It is None in a result that lacks it."""

    label: str
    """The figure's row and column, such as "Latte · paid", or "" for a result of one value."""
    before: Any
    now: Any
    texts: tuple[Any, Any] = field(default=(None, None), compare=False, repr=False)
    """The two figures as their answers show them, where that is with a format."""

    @property
    def difference(self) -> float | None:
        return self.now - self.before if _is_number(self.before) and _is_number(self.now) else None

    @property
    def share(self) -> float | None:
        """The difference as a share of the earlier figure."""
        if self.difference is None or not self.before:
            return None
        return float(self.difference / abs(self.before))

    @property
    def is_changed(self) -> bool:
        if self.difference is None:
            return bool(self.before != self.now)
        return not math.isclose(self.before, self.now, rel_tol=SQL_TOLERANCE)

    def __str__(self) -> str:
        before, now = self.texts[0] or _shown(self.before), self.texts[1] or _shown(self.now)
        if self.before is None or self.now is None:
            said = f"{now}, new" if self.before is None else f"{before}, gone"
        else:
            said = f"{before} → {now}"
        if self.difference and now.endswith("%"):
            said += f" ({100 * self.difference:+,.1f} points)"
        elif self.share and self.before > 0 <= self.now:  # A loss has no growth in percent.
            said += f" ({self.share:+.1%})"
        return f"{self.label}: {said}" if self.label else said


def changes_between(before: Value, now: Value, kinds: Kinds | None = None) -> list[Change]:
    """Pair the figures by their labels, whatever their order. Those that are gone come last."""
    if before is None or now is None:
        return []
    old, new = (_labelled(value) for value in (before, now))
    shown = [_labelled(formatted(value, kinds or {})) for value in (before, now)]

    def text(side: int, path: Path) -> Shown | None:
        return figure if isinstance(figure := shown[side].get(path), Shown) else None

    return [
        Change(" · ".join(path), old.get(path), new.get(path), (text(0, path), text(1, path)))
        for path in new | old
    ]


def _labelled(value: Value) -> dict[Path, Any]:
    figures, seen = {}, Counter[Path]()
    for path, figure in _figures(value, ()):
        seen[path] += 1
        figures[path if seen[path] == 1 else (*path, str(seen[path]))] = figure
    return figures


def _figures(value: Any, path: Path) -> Iterator[tuple[Path, Any]]:
    if isinstance(value, Frame):
        yield from _in_table(named_columns(value), 0 if value.numbered else len(value.index), path)
    elif isinstance(value, Mapping):
        for key, item in value.items:
            yield from _figures(item, (*path, label(key)))
    elif isinstance(value, list):
        rows = first_json(value)
        if rows and all(isinstance(row, dict) and row.keys() == rows[0].keys() for row in rows):
            yield from _in_table({name: [row[name] for row in rows] for name in rows[0]}, 0, path)
        else:
            for number, item in enumerate(value, 1):
                yield from _figures(item, (*path, str(number)))
    else:
        yield path, first_json(value)


def _in_table(columns: dict[str, list[Any]], levels: int, path: Path) -> Iterator[tuple[Path, Any]]:
    """Yield a table's cells. A row is known by its index, its first columns, or its number."""
    keys = [*columns][:levels] or _key_columns(columns)
    measures = [name for name in columns if name not in keys]
    for at in range(len(next(iter(columns.values()), ()))):
        row = [str(columns[key][at]) for key in keys] or [str(at + 1)]
        for name in measures:
            yield (*path, *row, *([name] if len(measures) > 1 else [])), columns[name][at]


def _key_columns(columns: dict[str, list[Any]]) -> list[str]:
    """Return the leading columns of labels, or else a first one of whole numbers, such as years."""
    keys = []
    for name in [*columns][:-1]:
        if any(_is_number(cell) or isinstance(cell, Shown) for cell in columns[name]):
            break
        keys.append(name)
    first = [*columns][:-1][:1]
    return keys or [name for name in first if all(type(cell) is int for cell in columns[name])]


def _is_number(value: object) -> bool:
    return type(value) in (int, float)


def _shown(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.2f}".removesuffix(".00") if abs(value) >= 1 else f"{value:.4g}"
    if type(value) is int and abs(value) >= 10_000:  # A year has no comma.
        return f"{value:,}"
    text = " ".join(str(value).split())
    return text if len(text) <= 80 else f"{text[:80]}…"
