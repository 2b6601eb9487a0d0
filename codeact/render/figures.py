"""An answer with its numbers as people read them. Programs get the answer as it was computed."""

from dataclasses import replace

from codeact.core.events import Finished
from codeact.core.values import leaves, to_text
from codeact.core.values.formats import formatted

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
