"""Finds which of an answer's numbers are shares, money or amounts, so that they can be shown so."""

from collections.abc import Iterable

from codeact.core.paths import sandbox_module
from codeact.core.values import Value
from codeact.core.values.formats import Kind, measures_of


def number_kinds(value: Value, question: str, cells: Iterable[str]) -> dict[str, Kind]:
    """Return the kind of each of the value's measures that has one, by its name."""
    if not (measures := measures_of(value)):
        return {}
    kinds = sandbox_module("number_kinds").NumberKinds(cells)
    about = question if len(measures) == 1 else ""
    found = {name: kinds.of(name, numbers, about) for name, numbers in measures.items()}
    return {name: kind for name, kind in found.items() if kind}
