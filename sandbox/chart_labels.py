"""Makes a figure's tick labels readable, just before it is drawn."""

import itertools
import math
import re
import textwrap
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colors, gridspec, patches, rcParams, ticker
from matplotlib.category import StrCategoryLocator
from results import shortened

MAX_LABEL_CHARS = 48
MAX_SLANTED = 40
"""More labels than this are thinned out, and not read one by one."""
MAX_INCHES = 16
_MIDNIGHT = re.compile(r"(\d{4}-\d\d-\d\d)[ T]00:00:00(\.0+)?([-+]\d\d:\d\d)?")
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?")
_DATE = re.compile(r"\d{4}[-Q][-\d/ :+]+")


class _Plain(ticker.ScalarFormatter):
    """A formatter that writes 1.2M or 12,000, and puts no 1e6 or +2.024e3 in the corner."""

    def __init__(self) -> None:
        super().__init__(useOffset=False)
        self.set_powerlimits((-5, 16))

    def format_ticks(self, values: Any) -> list[str]:
        labels = super().format_ticks(values)
        largest = max(map(abs, values), default=0)
        if not 10_000 <= largest < 1e15 or any(value % 1 for value in values):
            return labels
        for unit, letter in ((1e12, "T"), (1e9, "B"), (1e6, "M")):
            if largest >= unit and not any(value % (unit / 100) for value in values):
                return [self.fix_minus(f"{v / unit:g}{letter}") if v else "0" for v in values]
        return [self.fix_minus(f"{value + 0:,.0f}") for value in values]


def tidy(figure: Any) -> None:
    panels = [axes for axes in figure.axes if axes.axison and axes.name == "rectilinear"]
    for axes in panels:
        _name_periods(axes)
        _add_grid(axes)
        for axis in (axes.xaxis, axes.yaxis):
            if type(axis.get_major_formatter()) is ticker.ScalarFormatter and _is_linear(axis):
                axis.set_major_formatter(_Plain())
            _shorten(axis)
        _count_in_wholes(axes)
    for axes in figure.axes:
        _lighten_slices(axes)
    angles = _angles(panels)
    for axes in panels:
        _space_rows(axes)
        _space_columns(axes)
        if _collide([label for label in axes.get_xticklabels(minor=True) if label.get_text()]):
            axes.tick_params("x", which="both", labelrotation=90)  # These are pandas' months.
    if len(panels) == len(figure.axes) == 1:
        _clear_legend(panels[0])
    is_placed = vars(figure.subplotpars) != vars(gridspec.SubplotParams())
    is_placed = is_placed and angles == _angles(panels)
    has_parts = len(figure.axes) > 1 or figure.get_suptitle()
    is_placed = is_placed and not figure.get_suptitle().startswith("Boxplot grouped by")
    if has_parts and not (is_placed or figure.get_layout_engine() or figure.legends):
        figure.tight_layout()


def names(axis: Any) -> dict[float, str]:
    """Return the labels of an axis of categories by their places, or none for a scale."""
    if not isinstance(axis.get_major_locator(), ticker.FixedLocator | StrCategoryLocator):
        return {}
    places, (low, high) = axis.get_majorticklocs(), sorted(axis.get_view_interval())
    labels = zip(places, axis.get_major_formatter().format_ticks(places), strict=True)
    return {place: str(label) for place, label in labels if low <= place <= high}


def _angles(panels: list[Any]) -> list[float]:
    return [label.get_rotation() for axes in panels for label in axes.get_xticklabels()[:1]]


def _name_periods(axes: Any) -> None:
    """Mend pandas' axis of periods: each bar gets its label, and a line's first label its year."""
    axis, formatter = axes.xaxis, axes.xaxis.get_major_formatter()
    if type(formatter).__name__ != "TimeSeries_DateFormatter":
        return
    if axes.containers:
        places = sorted({round(bar.get_center()[0]) for bar in axes.patches if _is_bar(bar)})
        if places:
            axis.set_ticks([], minor=True)
            axis.set_ticks(places, [str(pd.Period(ordinal=n, freq=formatter.freq)) for n in places])
            return
    major, minor = (_labels_in_view(axis, is_minor) for is_minor in (False, True))
    if not (every := minor | major):
        return
    first = min(every)
    year = str(pd.Period(ordinal=int(first), freq=formatter.freq).year)
    if not any(year in label for label in every.values()):
        labels = major if first in major else minor
        labels[first] += f"\n{year}"
        set_formatter = axis.set_major_formatter if labels is major else axis.set_minor_formatter
        set_formatter(lambda place, _: labels.get(place, ""))


def _labels_in_view(axis: Any, minor: bool) -> dict[float, str]:
    low, high = sorted(axis.get_view_interval())
    ticks = zip(axis.get_ticklocs(minor=minor), axis.get_ticklabels(minor=minor), strict=False)
    return {at: label.get_text() for at, label in ticks if low <= at <= high and label.get_text()}


def _is_bar(patch: Any) -> bool:
    return isinstance(patch, patches.Rectangle) and bool(patch.sticky_edges.y)


def _is_linear(axis: Any) -> bool:
    return bool(axis.get_scale() == "linear")


def _add_grid(axes: Any) -> None:
    """Add grid lines along the values, on a plain panel with the default frame."""
    if axes.spines["top"].get_visible() or not axes.patch.get_visible():
        return
    if axes.spines["left"].get_visible() and not axes.images and axes.get_label() != "<colorbar>":
        values = axes.xaxis if names(axes.yaxis) else axes.yaxis
        if not names(values):
            values.grid(True)


def _count_in_wholes(axes: Any) -> None:
    """Put ticks on whole numbers if the data has only those: there is no year 2021.5."""
    if type(axes.xaxis.get_major_locator()) is not ticker.AutoLocator:
        return
    places = [
        line.get_xydata()[:, 0] for line in axes.lines if line.get_transform() == axes.transData
    ]
    places += [bar.get_center()[0] for bar in axes.patches if isinstance(bar, patches.Rectangle)]
    is_wide = np.ptp(axes.get_xlim()) > 1 and not (axes.collections or names(axes.yaxis))
    if places and is_wide and not any(np.any(np.round(x, 6) % 1) for x in places):
        axes.xaxis.get_major_locator().set_params(integer=True)


def _lighten_slices(axes: Any) -> None:
    """Turn the labels on a pie's dark slices white."""
    slices = [patch for patch in axes.patches if isinstance(patch, patches.Wedge)]
    for text in axes.texts if slices else ():
        at = axes.transData.transform(text.get_position())
        under = [colors.to_rgba(one.get_facecolor()) for one in slices if one.contains_point(at)]
        is_dark = under and np.dot(under[0][:3], (0.3, 0.59, 0.11)) < 0.55 < under[0][3]
        if is_dark and colors.same_color(text.get_color(), rcParams["text.color"]):
            text.set_color("white")


def _clear_legend(axes: Any) -> None:
    """Move a legend beside the panel, if its place was left open and the best one hides data."""
    if not (legend := axes.get_legend()) or legend._loc != legend.codes["best"]:
        return
    box = legend.get_window_extent()
    lines = (line.get_transform().transform_path(line.get_path()) for line in axes.lines)
    bars = [bar.get_window_extent() for bar in axes.patches]
    if box.count_overlaps(bars) or any(line.intersects_bbox(box, filled=False) for line in lines):
        legend.set_loc("upper left")
        legend.set_bbox_to_anchor((1.01, 1))


def _shorten(axis: Any) -> None:
    old = names(axis)
    days = [_MIDNIGHT.fullmatch(label) for label in old.values()]
    new = [day[1] for day in days if day] if all(days) else [*map(_abridged, old.values())]
    if new != [*old.values()]:
        axis.set_ticks([*old], new)


def _abridged(label: str) -> str:
    """Return a long label without its middle, since long names often differ only at their ends."""
    if len(label) <= MAX_LABEL_CHARS or "\n" in label:
        return label
    return shortened(label, MAX_LABEL_CHARS - 12) + label[-12:]


def _shown(axis: Any) -> list[Any]:
    low, high = sorted(axis.get_view_interval())
    ticks = axis.get_major_ticks()
    labels = {label: None for label in axis.get_majorticklabels() if label.get_text()}
    return [t.label1 for t in ticks if t.label1 in labels and low <= t.get_loc() <= high]


def _line_height(label: Any) -> float:
    return float(label.get_fontsize() * label.figure.dpi / 72 * 1.25)


def _thin(axis: Any, room: int) -> None:
    labels = names(axis)
    step = math.ceil(len(labels) / max(room, 1))
    if step > 1:
        axis.set_ticks([*labels][::step], [*labels.values()][::step])


def _space_rows(axes: Any) -> None:
    """Make the figure taller, so that every horizontal bar keeps its name."""
    if not names(axes.yaxis) or not (labels := _shown(axes.yaxis)):
        return
    figure, height = axes.get_figure(root=True), _line_height(labels[0])
    wanted = figure.get_figheight() * len(labels) * height / axes.bbox.height
    if wanted > figure.get_figheight():
        figure.set_figheight(max(min(wanted, MAX_INCHES), figure.get_figheight()))
        _thin(axes.yaxis, int(axes.bbox.height / height + 0.5))


def _space_columns(axes: Any) -> None:
    axis, width = axes.xaxis, axes.bbox.width
    named = names(axis)
    if len(named) > MAX_SLANTED and _are_in_order([*named.values()]):
        _thin(axis, 12)  # A reader can fill the gaps between dates or numbers.
    _thin(axis, int(MAX_INCHES * 6))
    if not (labels := _shown(axis)):
        return
    angle, height = labels[0].get_rotation(), _line_height(labels[0])
    if angle > 90:
        return
    # pandas stands every bar's label on end. Any other angle was the cell's choice.
    if angle in (0, 90):
        _turn(axis, 0)
        if not _collide(labels) or _wrap(axis, width / len(labels) / height):
            return
    figure = axes.get_figure(root=True)
    wanted = figure.get_figwidth() * len(labels) * height * 1.3 / width
    if named and wanted > figure.get_figwidth():
        figure.set_figwidth(max(min(wanted, MAX_INCHES), figure.get_figwidth()))
    gap = axes.bbox.width / len(labels) / height
    _turn(axis, 90 if gap < 1.25 else angle if 0 < angle < 90 else 45)
    _thin(axis, int(axes.bbox.width / height))


def _are_in_order(labels: list[str]) -> bool:
    keys: list[Any] = labels
    if all(map(_NUMBER.fullmatch, labels)):
        keys = [*map(float, labels)]
    elif not all(map(_DATE.fullmatch, labels)):
        return False
    return sorted(keys) in (keys, keys[::-1])


def _turn(axis: Any, angle: float) -> None:
    is_slanted = 0 < angle < 90
    axis.set_tick_params(labelrotation=angle)
    for tick in axis.get_major_ticks():
        tick.label1.set(
            horizontalalignment="right" if is_slanted else "center",
            rotation_mode="anchor" if is_slanted else "default",
        )


def _collide(labels: list[Any]) -> bool:
    # A label would go by the renderer that last saved it, at another resolution.
    boxes = (one.get_window_extent(one.get_figure(root=True)._get_renderer()) for one in labels)
    spans = sorted(tuple(box.intervalx) for box in boxes)
    gap = max(map(_line_height, labels), default=0) / 3
    return any(first[1] + gap > second[0] for first, second in itertools.pairwise(spans))


def _wrap(axis: Any, room: float) -> bool:
    """Wrap labels on up to three lines, if they then fit. `room` is in line heights."""
    old = names(axis)
    letters = max(int(room * 2.1), 1)  # A line's height is the width of about two letters.
    lines = [
        textwrap.wrap(t, letters, break_long_words=False, break_on_hyphens=False)
        for t in old.values()
    ]
    if not old or max(map(len, lines)) not in (2, 3):
        return False
    axis.set_ticks([*old], ["\n".join(label) for label in lines])
    if _collide(_shown(axis)):
        axis.set_ticks([*old], [*old.values()])
        return False
    return True
