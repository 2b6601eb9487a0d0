"""Keeps each chart that a cell shows, saves, answers with or leaves open, once, as a PNG."""

import contextlib
import functools
import io
import itertools
import json
import os
import sys
import types
import weakref
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import chart_style
import numpy as np
import tracing
from libraries import when_imported
from outputs import MAX_FILES
from results import clean, shortened

SEE_THE_CHART = "See the chart."
MAX_PICTURE_BYTES = 2 * 2**20
"""The largest picture that the host shows inline."""
MAX_REPORT_CHARS = 5500
"""The room for a cell's reports on charts. With its output, that is what the host accepts."""
_HOME = Path.home().resolve()
_OUT = _HOME / "out"
# The artists that these functions make are pieces of one thing, and no series of their own.
_WHOLES = {
    **dict.fromkeys(("bxp", "boxplot", "plot_boxens"), "box"),
    **dict.fromkeys(("violin", "plot_violins"), "violin"),
    **dict.fromkeys(("hist", "plot_univariate_histogram"), "histogram"),
    **dict.fromkeys(("plot_errorbars", "add_legend_data", "_configure_legend"), "aid"),
    "pie": "pie",
    "AreaPlot._plot": "area",
}


@dataclass
class _Chart:
    figure: Any
    outline: dict[str, Any]
    looks: object
    """The figure's pieces and words, which tell whether it has become another chart."""
    picture: bytes
    saved: list[Path] = field(default_factory=list)
    """Where the cell itself has saved it."""


_charts: list[_Chart] = []
_blanks: list[Any] = []
_problems: list[str] = []
_lost: set[str] = set()
_figures: "weakref.WeakKeyDictionary[Any, str]" = weakref.WeakKeyDictionary()
"""Every figure, with the file name that it was last given here."""
_closed: "weakref.WeakSet[Any]" = weakref.WeakSet()
_numbers = itertools.count(1)
_last: Any = None
"""The figure that was kept last, which pyplot has forgotten."""
_savefig: Any = None
_cell = 0
_earlier: set[Path] = set()
"""The pictures in out/ that other charts have."""


def install(shell: Any) -> None:
    chart_style.install()
    when_imported("matplotlib.figure", _watch_figures)
    when_imported("matplotlib.pyplot", _watch_pyplot)
    # IPython's own backend would close the figures unseen.
    shell.register_magic_function(lambda line: None, magic_name="matplotlib")
    formatted = shell.display_formatter.format

    def unless_drawn(value: object, *given: Any, **named: Any) -> Any:
        """Keep a value that is part of a chart, and print no `Text(0.5, 1.0, 'Sales')` for it."""
        figures = _figures_of(value)
        _closed.difference_update(figures)
        for figure in dict.fromkeys(figures):
            with contextlib.suppress(Exception):  # `finish` tries again, and says why.
                _keep(figure)
        return ({}, {}) if figures else formatted(value, *given, **named)

    shell.display_formatter.format = unless_drawn


def as_answer(value: object) -> object:
    """Return an answer with words in the place of figures, axes, seaborn's grids and pyplot."""
    if value is None and _charts:  # `plt.show()` and `savefig` return None.
        return SEE_THE_CHART
    if value is not None and value is sys.modules.get("matplotlib.pyplot"):
        return SEE_THE_CHART
    if figures := _figures_of(value):
        for figure in figures:
            _keep(figure)
        return SEE_THE_CHART
    if _figures and isinstance(value, dict) and any(map(_figures_of, value.values())):
        return {key: as_answer(v) if _figures_of(v) else v for key, v in value.items()}
    if _figures and isinstance(value, list | tuple) and any(map(_figures_of, value)):
        return [as_answer(part) if _figures_of(part) else part for part in value]
    return os.fspath(value) if isinstance(value, Path) else value


def _figures_of(value: Any, depth: int = 0) -> list[Any]:
    """Return the figures behind a value, if it holds nothing but charts or pieces of them."""
    if not _figures:
        return []
    is_several = isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim)
    if is_several and depth < 3:
        parts = (_figures_of(part, depth + 1) for part in value)
        found = list(itertools.takewhile(bool, parts))
        return [figure for part in found for figure in part] if len(found) == len(value) else []
    if type(value).__module__.startswith(("matplotlib.", "mpl_toolkits.", "seaborn.", "sklearn.")):
        holder = getattr(value, "figure", None) or getattr(value, "figure_", None)
        return [holder.get_figure(root=True)] if holder else []
    return []


def _watch_figures(module: Any) -> None:
    global _savefig
    figure_class, axes_class = module.Figure, module.Axes.__base__
    create, adopt, _savefig = (
        figure_class.__init__,
        axes_class._set_artist_props,
        figure_class.savefig,
    )

    @functools.wraps(create)
    def created(self: Any, *given: Any, **named: Any) -> None:
        create(self, *given, **named)
        _figures[self] = ""

    def adopted(self: Any, artist: Any) -> None:
        adopt(self, artist)
        artist._codeact_origin = _whole(), tracing.current_line(), _cell

    def show(self: Any, *_: object, **__: object) -> None:
        _keep(self)

    figure_class.__init__, axes_class._set_artist_props = created, adopted
    figure_class.savefig, figure_class.show = _save, show


def _whole() -> str:
    """Return the kind of compound chart, such as a box plot, that is being drawn now."""
    frame: types.FrameType | None = sys._getframe(1)
    while frame and frame.f_globals is not tracing.namespace:
        if kind := _WHOLES.get(frame.f_code.co_name) or _WHOLES.get(frame.f_code.co_qualname):
            return kind
        frame = frame.f_back
    return ""


def _watch_pyplot(pyplot: Any) -> None:
    close, savefig = pyplot.close, pyplot.savefig

    def show(*_: object, **__: object) -> None:
        """Keep and close the open figures, so that what is drawn next is a new chart."""
        for figure in _open():
            _keep(figure)
        close("all")

    @functools.wraps(close)
    def discard(*given: Any, **named: Any) -> None:
        before = _open()
        close(*given, **named)
        _closed.update(set(before) - set(_open()))

    def save(*given: Any, **named: Any) -> None:
        """Save the last chart if none is open, where pyplot would save a new, blank figure."""
        (savefig if _open() or _last is None else _last.savefig)(*given, **named)

    pyplot.show, pyplot.close, pyplot.savefig = show, discard, save
    pyplot.switch_backend("agg")
    sys.modules["matplotlib"].use = lambda *_, **__: None  # type: ignore[attr-defined]


def _open() -> list[Any]:
    managers = sys.modules["matplotlib._pylab_helpers"].Gcf.figs
    return [managers[number].canvas.figure for number in sorted(managers)]


def _save(figure: Any, fname: Any, *given: Any, **named: Any) -> None:
    from chart_outline import is_blank

    chart, content = _keep(figure, is_drawn=False), b""
    if isinstance(fname, str | os.PathLike):
        if chart is None and is_blank(figure):
            _problems.append("[the figure is blank, so it was not saved]")
            return
        path = Path(fname).absolute()
        if not path.suffix and not named.get("format"):
            path = path.with_name(f"{path.name}.png")
        _savefig(figure, path, *given, **named)
        content = path.read_bytes()
        if chart:
            chart.saved.append(path)
    elif isinstance(fname, io.BufferedIOBase):
        _savefig(figure, copy := io.BytesIO(), *given, **named)
        fname.write(content := copy.getvalue())
    else:
        _savefig(figure, fname, *given, **named)
    if chart:
        if content.startswith(b"\x89PNG") and len(content) <= MAX_PICTURE_BYTES:
            chart.picture = content
        chart.picture = chart.picture or _rendered(figure)
        chart.outline["missing"] = _take_missing() or chart.outline.get("missing", "")


def _keep(figure: Any, is_drawn: bool = True) -> _Chart | None:
    """Note a figure as one of this cell's charts. Without `is_drawn`, the caller renders it."""
    global _last
    from chart_labels import tidy
    from chart_outline import is_blank

    if is_blank(figure):
        _blanks.append(figure)
        return None
    looks = _looks(figure)
    same = (chart for chart in _charts if chart.figure is figure and chart.looks == looks)
    if chart := next(same, None):
        return chart
    if len(_charts) >= MAX_FILES:
        _lost.add(f"the charts after the first {MAX_FILES}")
        return None
    outline = _outline(figure)
    with contextlib.suppress(Exception):  # A chart with crowded labels is better than none.
        tidy(figure)
    chart = _Chart(figure, outline, _looks(figure), _rendered(figure) if is_drawn else b"")
    outline["missing"], _last = _take_missing(), figure
    _charts.append(chart)
    return chart


def _looks(figure: Any) -> object:
    """Return a figure's pieces and words. A change of layout or colour makes no second chart."""
    return [
        (*a.lines, *a.collections, *a.patches, *a.images, *a.texts, *_words(a)) for a in figure.axes
    ]


def _words(axes: Any) -> list[str]:
    return [axes.get_title(), axes.get_xlabel(), axes.get_xscale(), axes.get_yscale()]


def _outline(figure: Any) -> dict[str, Any]:
    from chart_outline import outline

    try:
        return outline(figure, _cell)
    except Exception:  # An artist may come from any library.
        return {}


def _take_missing() -> str:
    missing = "".join(sorted(filter(str.isprintable, chart_style.missing))[:20])
    chart_style.missing.clear()
    return missing


def _rendered(figure: Any) -> bytes:
    dpi = min(144, 2400 / max(figure.get_size_inches()))
    while True:
        picture = io.BytesIO()
        _savefig(figure, picture, format="png", dpi=dpi, bbox_inches="tight")
        if picture.tell() <= MAX_PICTURE_BYTES:
            return picture.getvalue()
        dpi *= 0.7


def finish(has_failed: bool) -> tuple[list[tuple[int, str]], list[str]]:
    """End a cell. Returns a report on each chart for the host, and words for the lost ones."""
    global _cell
    if not (_figures or _charts):
        return [], []
    # A figure of an earlier cell is stale again once this one has changed it.
    for figure in [] if has_failed else [f for f in _figures if f.stale and f not in _closed]:
        try:
            _keep(figure)
        except Exception as error:
            _problems.append(f"[a chart could not be drawn: {shortened(str(error), 300)}]")
    if _blanks and not (_charts or _problems or has_failed):
        _problems.append("[the figure is blank, so there is no chart]")
    reports = _drop() if has_failed else _hand_over()
    for problem in dict.fromkeys(_problems):
        print(problem)
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")
    for figure in _figures:
        figure.stale = False
    lost = [] if has_failed else sorted(_lost)
    for kept in (_charts, _blanks, _problems, _lost, _closed, chart_style.missing):
        kept.clear()
    _cell += 1
    _earlier.update(_OUT.glob("*.png"))
    return [(0, report) for report in reports], lost


def _drop() -> list[str]:
    """Discard the charts of a failed cell, which the corrected cell draws again."""
    global _last
    from chart_outline import is_blank

    for path in (path for chart in _charts for path in chart.saved):
        with contextlib.suppress(OSError):
            path.unlink()
    if _charts or any(figure.stale and not is_blank(figure) for figure in _figures):
        _problems.append("[the charts of a failed cell are not kept]")
        _last = None
    return []


def _hand_over() -> list[str]:
    """Write each chart's picture, and return the reports that fit."""
    reports, room = list[str](), MAX_REPORT_CHARS
    # Of two that were saved under one name, the later is the chart.
    owners = {path: chart for chart in _charts for path in chart.saved}
    for chart in _charts:
        if not chart.picture or (chart.saved and all(owners[p] is not chart for p in chart.saved)):
            continue
        try:
            name = _file_of(chart)
        except OSError as error:
            _lost.add(f"a chart ({error.strerror})")
            continue
        report = _report(name, chart.outline)
        if len(report) > room - 100 * (len(_charts) - len(reports)):
            report = _report(name, {"missing": chart.outline.get("missing", "")})
        if (room := room - len(report)) >= 0:
            reports.append(report)
    return reports


def _report(name: str, outline: dict[str, Any]) -> str:
    return clean(json.dumps({"file": name, **outline}, ensure_ascii=False, separators=(",", ":")))


def _file_of(chart: _Chart) -> str:
    """Return the name of a chart's picture in out/, and write it unless the cell has."""
    streamed = (path for path in _OUT.glob("*.png") if path not in _earlier)
    for path in map(Path.resolve, chart.saved or streamed):
        is_like = path.is_file() and path.stat().st_size == len(chart.picture)
        if is_like and path.is_relative_to(_HOME) and path.read_bytes() == chart.picture:
            path.touch()  # It may be an earlier cell's, and only changed files are handed over.
            return str(path.relative_to(_OUT if path.is_relative_to(_OUT) else _HOME))
    if chart.saved:
        stem = chart.saved[0].stem
        is_taken = any(
            path.name == f"{stem}.png" and path.is_relative_to(_HOME) for path in chart.saved
        )
        name = f"{stem}-small.png" if is_taken else f"{stem}.png"
    elif not (name := _figures.get(chart.figure, "") if _is_revised(chart) else ""):
        numbered = (f"figure-{number}.png" for number in _numbers)
        name = _figures[chart.figure] = next(n for n in numbered if not (_OUT / n).exists())
    _OUT.mkdir(exist_ok=True)
    try:
        (_OUT / name).write_bytes(chart.picture)
    except OSError:
        (_OUT / name).unlink(missing_ok=True)
        raise
    _earlier.add(_OUT / name)
    print(f"[a chart was saved as out/{name}]")
    return name


def _is_revised(chart: _Chart) -> bool:
    """Whether a chart is an earlier cell's, with this cell's changes."""
    series = [one for panel in chart.outline.get("panels", ()) for one in panel["series"]]
    is_only = sum(other.figure is chart.figure for other in _charts) == 1
    return is_only and any(one["line"] == 0 for one in series)
