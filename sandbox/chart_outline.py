"""What a figure shows, as the JSON that `codeact/core/charts.py` accepts."""

import collections
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
from chart_labels import names
from matplotlib import collections as shapes
from matplotlib import colors, dates, lines, patches
from matplotlib.container import BarContainer, ErrorbarContainer
from results import shortened

MAX_PANELS = 4
MAX_SERIES = 6
MAX_TEXT_CHARS = 80


def is_blank(figure: Any) -> bool:
    has_words = figure.texts and not figure.axes
    return not (any(map(_shows_anything, figure.axes)) or figure.images or has_words)


def _shows_anything(axes: Any) -> bool:
    sizes = [len(line.get_xydata()) for line in axes.lines]
    sizes += [len(collection.get_offsets()) for collection in axes.collections]
    return bool(any(sizes) or axes.patches or axes.images or axes.texts or axes.tables)


def outline(figure: Any, cell: int) -> dict[str, Any]:
    panels = [a for a in figure.axes if not hasattr(a, "_colorbar") and a.has_data()]
    return {
        "title": _text(figure.get_suptitle()),
        "panels": [_panel(axes, cell) for axes in panels[:MAX_PANELS]],
        "panel_count": len(panels),
    }


def _text(text: object) -> str:
    return shortened(
        re.sub(r"[ T]00:00:00(\.0+)?$", "", " ".join(str(text).split())), MAX_TEXT_CHARS
    )


def _panel(axes: Any, cell: int) -> dict[str, Any]:
    series = [one for one in _series(axes) if one["size"]]
    legend = axes.get_legend()
    keys = [_text(text.get_text()) for text in legend.get_texts()] if legend else []
    # seaborn names no series, and draws some in the reverse of its legend's order.
    shades = [*map(_colour, legend.legend_handles)] if legend else []
    for one in series:
        if one.pop("cell") != cell:
            one["line"] = 0
        shade = one.pop("colour")
        if shade and not one["name"] and shades.count(shade) == 1:
            one["name"] = keys[shades.index(shade)]
    return {
        "title": _text(" ".join(map(axes.get_title, ("left", "center", "right")))),
        "x": _axis(axes.xaxis),
        "y": _axis(axes.yaxis),
        "series": series[:MAX_SERIES],
        "series_count": len(series),
        "legend": keys[:MAX_SERIES] if {*keys} - {one["name"] for one in series} else [],
    }


def _axis(axis: Any) -> dict[str, Any]:
    span = [*filter(None, names(axis).values())]
    limits = _outer_bars(axis) or axis.get_data_interval()
    if not span and (_is_dated(axis) or axis.axis_name == "x") and np.isfinite(limits).all():
        span = [_place(axis, limit) for limit in limits]
    has_frame = axis.axes.get_frame_on() and axis.axes.axison
    ends = [_text(span[0]), _text(span[-1])] if span and has_frame else []
    return {"label": _text(axis.get_label_text()), "ends": ends, "log": axis.get_scale() == "log"}


def _outer_bars(axis: Any) -> tuple[float, float] | None:
    """Return the centres of the outer bars. Those for hours 6 to 22 reach from 5.6 to 22.4."""
    groups = [bars for bars in axis.axes.containers if isinstance(bars, BarContainer)]
    upright = (bar for bars in groups if bars.orientation == "vertical" for bar in bars)
    places = [bar.get_center()[0] for bar in upright if _origin(bar)[0] != "histogram"]
    return (min(places), max(places)) if places and axis.axis_name == "x" else None


def _is_dated(axis: Any) -> bool:
    return any(word in type(axis.get_converter()).__name__ for word in ("Date", "Period"))


def _place(axis: Any, at: float) -> str:
    """Return what a reader would call this place on the axis."""
    named = names(axis)
    if named and abs((nearest := min(named, key=lambda place: abs(place - at))) - at) <= 0.5:
        return named[nearest]
    if "Period" in type(axis.get_converter()).__name__:  # pandas counts in its own periods.
        return str(axis.axes.format_coord(round(at), 0)).removeprefix("t = ").partition("  y = ")[0]
    if _is_dated(axis):
        return f"{dates.num2date(at, axis.get_units()):%Y-%m-%d %H:%M}".removesuffix(" 00:00")
    return f"{at:.6g}"


def _origin(artist: Any) -> tuple[str, int, int]:
    """Return the kind of compound chart an artist is part of, and the line and cell behind it."""
    return getattr(artist, "_codeact_origin", ("", 0, 0))


def _colour(artist: Any) -> str:
    if isinstance(artist, patches.Patch):
        return str(colors.to_hex(artist.get_facecolor()))
    return str(colors.to_hex(artist.get_color())) if isinstance(artist, lines.Line2D) else ""


def _summary(
    kind: str, artist: Any, values: Any, axis: Any = None, places: Any = ()
) -> dict[str, Any]:
    """Return the outline of one series. `places` are where on the `axis` each value stands."""
    values = np.ma.filled(np.ma.masked_invalid(np.ma.asarray(values, float)), np.nan).ravel()
    label = str(artist.get_label() or "")
    one = {
        "kind": kind,
        "name": "" if label.startswith("_") else _text(label),
        "size": int(np.isfinite(values).sum()),
        "line": _origin(artist)[1],
        "cell": _origin(artist)[2],
        "colour": _colour(artist) if kind in ("bar", "histogram", "line") else "",
    }
    if one["size"]:
        one |= {"low": float(np.nanmin(values)), "high": float(np.nanmax(values))}
        if axis and (values == one["high"]).sum() == 1:  # A tie has no peak.
            one["peak"] = _text(_place(axis, places[np.nanargmax(values)]))
    return one


def _counted(kind: str, artist: Any, size: int) -> dict[str, Any]:
    return {**_summary(kind, artist, []), "size": size}


def _series(axes: Any) -> Iterator[dict[str, Any]]:
    groups = [
        bars
        for bars in axes.containers
        if isinstance(bars, BarContainer) and bars.patches and bars.datavalues is not None
    ]
    places = {bars.patches[0].get_center()[int(bars.orientation != "vertical")] for bars in groups}
    if len(places) == sum(map(len, groups)) == len(groups) > 1:  # Each bar has its own colour.
        yield {**_bars(axes, *groups), "name": "", "colour": ""}
    else:
        yield from (_bars(axes, bars) for bars in groups)
    errors = [one for one in axes.containers if isinstance(one, ErrorbarContainer)]
    caps = {cap for one in errors for cap in one.lines[1]}
    pieces = collections.defaultdict(list)
    for artist in (*axes.lines, *axes.collections, *axes.patches, *axes.images):
        pieces["aid" if artist in caps else _origin(artist)[0]].append(artist)
    yield from filter(None, (_plain(axes, artist) for artist in pieces[""]))
    # pandas stacks its areas, so the height of an edge is no value of its series.
    yield from (_counted("area", edge, 1) for edge in pieces["area"] if edge in axes.lines)
    if slices := [piece for piece in pieces["pie"] if isinstance(piece, patches.Wedge)]:
        widest = max(slices, key=lambda piece: piece.theta2 - piece.theta1)
        shares = _summary("pie", widest, [(piece.theta2 - piece.theta1) / 3.6 for piece in slices])
        yield {**shares, "name": "", "peak": shares["name"]}
    for kind in ("box", "violin"):
        if pieces[kind]:
            count = len(names(axes.xaxis) or names(axes.yaxis)) or 1
            yield {**_counted(kind, pieces[kind][0], count), "name": ""}


def _bars(axes: Any, *groups: Any) -> dict[str, Any]:
    is_upright, first = groups[0].orientation == "vertical", groups[0].patches[0]
    axis = axes.xaxis if is_upright else axes.yaxis
    places = [bar.get_center()[0 if is_upright else 1] for bars in groups for bar in bars.patches]
    kind = "histogram" if _origin(first)[0] == "histogram" else "bar"
    one = _summary(kind, first, np.concatenate([bars.datavalues for bars in groups]), axis, places)
    return {**one, "name": _summary("aid", groups[0], [])["name"]}


def _plain(axes: Any, artist: Any) -> dict[str, Any] | None:
    if artist in axes.lines:
        if artist.get_transform() != axes.transData:
            return _counted("reference", artist, 1)
        x, y = artist.get_xydata().T
        kind = "scatter" if artist.get_linestyle() == "None" else "line"
        if names(axes.yaxis) or _is_dated(axes.yaxis):
            return _counted(kind, artist, len(y))
        return _summary(kind, artist, y, axes.xaxis, x)
    if isinstance(artist, shapes.PathCollection):
        x, y = np.ma.asarray(artist.get_offsets()).T
        is_scale = not (names(axes.yaxis) or _is_dated(axes.yaxis))
        return _summary("scatter", artist, y) if is_scale else _counted("scatter", artist, len(x))
    if isinstance(artist, shapes.FillBetweenPolyCollection):  # seaborn's bands may be empty.
        return _counted("area", artist, int(any(len(path) > 3 for path in artist.get_paths())))
    values = artist.get_array() if hasattr(artist, "get_array") else None
    return None if values is None else _summary("heatmap", artist, values)
