"""Finds the bars and points that a call of pandas, matplotlib or seaborn draws."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from trails.rules.call import Call, as_list, require
from trails.rules.computing import Accessor
from trails.rules.plain import items_of
from trails.traced import Traced
from trails.words import spoken

_KINDS = ("bar", "barh", "line", "area", "pie", "plot", "scatter")


class Mark(NamedTuple):
    value: Traced
    labels: tuple[str, ...]


def is_drawing(call: Call) -> bool:
    owner = call.owner.value
    module = getattr(call.function, "__module__", None) or type(owner).__module__
    is_of_pandas = call.name == "plot" or module.startswith("pandas.plotting")
    return is_of_pandas or module.partition(".")[0] in ("matplotlib", "seaborn")


def marks_of(call: Call) -> list[Mark]:
    """Return a simple chart's marks, or none for a call that only labels or styles it."""
    name, trail = call.name or call.function.__name__, call.owner.trail
    if isinstance(trail, Accessor) or call.owner.has_shadow:
        kind = call.option(None, "kind", "line") if name == "plot" else name
        source = trail.owner if isinstance(trail, Accessor) else call.owner
        return [*_of_frame(call, source)] if kind in _KINDS else []
    if name in ("barplot", "lineplot", "countplot"):
        return [*_of_seaborn(call, name)]
    if name not in _KINDS:
        return []
    if name == "pie":
        values, labels = call.argument(0, "x"), call.argument(None, "labels").value
    elif len(call.given) == 1 and name == "plot":
        values, labels = call.given[0], None
    else:
        names = {"bar": ("x", "height"), "barh": ("y", "width")}.get(name, ("x", "y"))
        values, labels = call.argument(1, names[1]), call.argument(0, names[0]).value
    require("data" not in call.named and not isinstance(values.value, str))
    labels = getattr(values.value, "index", None) if labels is None else labels
    return [*_series(values, labels, call.argument(None, "label", "").value)]


def _series(values: Traced, labels: object, name: object) -> Iterator[Mark]:
    items = items_of(values)
    named = labels if pd.api.types.is_list_like(labels) else range(len(items))
    for item, label in zip(items, named, strict=True):  # type: ignore[call-overload]
        parts = label if isinstance(label, tuple) else (label,)
        yield Mark(item, (" ".join(map(spoken, parts)), *([spoken(name)] if name else [])))


def _of_frame(call: Call, source: Traced) -> Iterator[Mark]:
    frame = source.value
    if frame.ndim == 1:
        yield from _series(source, frame.index, "")
        return
    x, y = call.option(0, "x"), call.option(1, "y")
    names = as_list(y) or [name for name in frame.select_dtypes("number") if name != x]
    for name in names:
        cells = call.scope.like("frame[name]", frame=source, name=name)
        yield from _series(cells, frame.index if x is None else frame[x], name)


def _of_seaborn(call: Call, name: str) -> Iterator[Mark]:
    """Seaborn draws the mean, or the count, of the values that share a place and a colour."""
    data = call.argument(0, "data")
    require(not {"weights", "stat", "units", "orient", "size", "style"} & call.named.keys())

    def column(axis: str) -> Traced | None:
        given = call.named.get(axis)
        if given and isinstance(given.value, str):
            return call.scope.like("data[name]", data=data, name=given)
        return given and call.scope.like("pd.Series(np.array(given))", given=given)

    place, values, hue = column("x") or column("y"), column("y"), column("hue")
    if name == "barplot" and values and values.value.dtype.kind not in "iufb":
        place, values = values, place
    how = "size" if name == "countplot" else call.option(None, "estimator", "mean")
    names = {"place": place, "values": values or place, "hue": hue, "how": how}
    keys = "[place, hue]" if hue and place and not hue.value.equals(place.value) else "place"
    grouped = call.scope.like(f"values.groupby({keys}).size()", **names).value
    if name != "countplot" and (grouped == 1).all() and values and place:
        labels = zip(place.value, hue.value, strict=True) if hue and "hue" in keys else place.value
        yield from _series(values, [*labels], "")
        return
    heights = call.scope.like(f"values.groupby({keys}).agg(how)", **names)
    yield from _series(heights, heights.value.index, "")
