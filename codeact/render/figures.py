"""An answer with its numbers as people read them. Programs get the answer as it was computed."""

from collections.abc import Iterator
from dataclasses import replace

from codeact.core.events import Finished
from codeact.core.values import Value, leaves, to_text
from codeact.core.values.convert import label
from codeact.core.values.formats import formatted
from codeact.core.values.wire import Frame, Mapping

MAX_FIGURES = 100


def for_people(end: Finished) -> Finished:
    """Return the answer with shares, money and thousands formatted in its value and its text."""
    exact = to_text(end.value)
    if end.value is None or not end.text.startswith(exact):
        return end
    value = formatted(end.value, end.kinds)
    return replace(end, value=value, text=to_text(value) + end.text.removeprefix(exact))


def shown_figures(end: Finished) -> dict[str, str]:
    """Return how each of the value's figures is shown, by its text in the answer's citations."""
    values = end.value, formatted(end.value, end.kinds)
    exact, shown = (leaves(value, MAX_FIGURES) for value in values)
    return dict(zip(exact[::-1], shown[::-1], strict=True))


def tables_in(value: Value) -> Iterator[tuple[str, Value]]:
    """Yield each table of an answer that holds several, with its name, and then the other items."""
    items = value.items if isinstance(value, Mapping) else []
    if isinstance(value, list):
        items = [(f"part {number}", item) for number, item in enumerate(value, 1)]
    tables = [(label(key), item) for key, item in items if _is_table(item)]
    if not tables:
        yield "", value
        return
    yield from tables
    if others := [(key, item) for key, item in items if not _is_table(item)]:
        yield "other figures", Mapping(kind="mapping", items=others)


def _is_table(value: Value) -> bool:
    return isinstance(value, Frame) and len(value.columns) + (not value.numbered) > 1
