"""What the sandbox says of a cell's charts, checked, and put into words."""

import contextlib
from typing import Annotated, Literal

from pydantic import BaseModel, Field, FiniteFloat, ValidationError

from codeact.core.cell import Result
from codeact.core.text import counted

MAX_CAPTION_CHARS = 300

_Text = Annotated[str, Field(max_length=100)]
Kind = Literal["bar", "histogram", "line", "scatter", "area", "pie", "box", "violin", "heatmap"]
_PARTS = {
    **dict.fromkeys(("line", "scatter"), "point"),
    **dict.fromkeys(("box", "violin"), "group"),
    "bar": "bar",
    "histogram": "bin",
    "pie": "slice",
    "heatmap": "cell",
}
_NAMES = {"histogram": "histogram", "heatmap": "heatmap"} | {
    kind: f"{kind} plot" for kind in ("scatter", "box", "violin")
}


class Series(BaseModel):
    kind: Kind | Literal["reference"]
    name: _Text
    size: int = Field(ge=0, lt=10**12)
    line: int
    """The line of the cell that drew the series; 0 if an earlier cell did."""
    low: FiniteFloat | None = None
    high: FiniteFloat | None = None
    peak: _Text = ""
    """Where the highest value stands."""

    @property
    def count(self) -> str:
        part = _PARTS.get(self.kind)
        return counted(self.size, part) if part else ""

    @property
    def extent(self) -> str:
        """The series' kind and size in words, with none of its values."""
        if self.kind not in _PARTS:
            return "a reference line" if self.kind == "reference" else "a filled area"
        kind = _NAMES.get(self.kind, self.kind)
        return self.count if self.kind == "bar" else f"a {kind} of {self.count}"

    @property
    def values(self) -> str:
        if self.low is None or self.high is None:
            return ""
        unit = "%" if self.kind == "pie" else ""
        low, high = _number(self.low) + unit, _number(self.high) + unit
        span = f"at {low}" if low == high else f"from {low} to {high}"
        return f"{span}, highest at {self.peak}" if self.peak and low != high else span


class Axis(BaseModel):
    label: _Text
    ends: list[_Text] = Field(max_length=2)
    log: bool

    def __str__(self) -> str:
        scale = "log scale" if self.log else ""
        parts = (self.label and f'"{self.label}"', " to ".join(self.ends), scale)
        return ", ".join(filter(None, parts)) or "no label"


class Panel(BaseModel):
    title: _Text
    x: Axis
    y: Axis
    series: list[Series] = Field(max_length=10)
    series_count: int = Field(ge=0, lt=10**9)
    legend: list[_Text] = Field(max_length=10)

    def lines(self, private: bool) -> list[str]:
        lines = []
        if not private:
            title = f'"{self.title}"' if self.title else "none"
            has_axes = any(one.kind != "pie" for one in self.series)
            axes = f"; x axis: {self.x}; y axis: {self.y}" if has_axes else ""
            legend = f"; legend: {', '.join(self.legend)}" if self.legend else ""
            lines.append(f"Title: {title}{axes}{legend}")
        for one in self.series:
            name = f'"{one.name}": ' if one.name else ""
            lines.append(f"- {one.extent}" if private else f"- {name}{one.extent} {one.values}")
        if (more := self.series_count - len(self.series)) > 0:
            lines.append(f"- and {more} more series")
        return [line.rstrip() for line in lines]


class Chart(BaseModel):
    file: str = Field(max_length=200)
    """The name of the chart's PNG among the cell's files."""
    title: _Text = ""
    panels: list[Panel] = Field([], max_length=10)
    panel_count: int = Field(0, ge=0, lt=10**9)
    missing: _Text = ""
    """Characters that no font has."""

    @property
    def series(self) -> list[Series]:
        return [one for panel in self.panels for one in panel.series]

    def described(self, private: bool) -> str:
        """Return the chart in words for the model. Under `--private`, only kinds and counts."""
        title = f' "{self.title}"' if self.title and not private else ""
        panels = f", in {self.panel_count} panels" if self.panel_count > 1 else ""
        lines = [f"Drawn: a chart{title}{panels}."]
        lines += [line for panel in self.panels for line in panel.lines(private)]
        if self.missing:
            which = "some characters" if private else self.missing
            lines.append(f"No font here has {which}: they show as boxes. Label it without them.")
        return "\n".join(lines)

    @property
    def caption(self) -> str:
        """The chart in words, for a reader who cannot see it."""
        series = [one for one in self.series if one.kind != "reference"]
        if self.panel_count > 1 or not series:
            titles = self.title or "; ".join(filter(None, (p.title for p in self.panels)))
            kind = f"Chart in {self.panel_count} panels" if self.panel_count > 1 else "Chart"
            return _sentences(f"{kind}: {titles}")
        panel, first = self.panels[0], series[0]
        kind = _NAMES.get(first.kind, f"{first.kind} chart").capitalize()
        measure = panel.y.label or (first.name if len(series) == 1 else "")
        labels = " and ".join(filter(None, (measure, panel.x.label)))
        names = ", ".join(panel.legend or filter(None, (one.name for one in series)))
        shows = (
            f"{first.count} {first.values}" if len(series) == 1 else names and f"Series: {names}"
        )
        return _sentences(f"{kind}: {self.title or panel.title or labels}", shows)


def charts_of(result: Result) -> list[Chart]:
    """Return a cell's charts. The sandbox lists them in `printed`, as JSON on line 0."""
    found = []
    for line, text in result.printed:
        if line == 0 and text.startswith('{"file":'):
            with contextlib.suppress(ValidationError):
                found.append(Chart.model_validate_json(text))
    return [chart for chart in found if chart.file in result.sizes]


def _number(value: float) -> str:
    """Return a number to the cent, or a small one to four digits."""
    return f"{value:,.2f}".rstrip("0").rstrip(".") if abs(value) >= 10 else f"{value:.4g}"


def _sentences(*parts: str) -> str:
    text = " ".join(f"{part.rstrip(':. ')}." for part in parts if part.strip())
    return text if len(text) <= MAX_CAPTION_CHARS else f"{text[: MAX_CAPTION_CHARS - 1]}…"
