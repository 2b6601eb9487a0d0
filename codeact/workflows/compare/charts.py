"""Lays out the page's two charts, accuracy and tokens. The template draws them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from codeact.workflows.compare.summary import JsonDict

WIDTH = 480
LEFT, RIGHT = 44, 456
TOP, BOTTOM = 14, 230
LINE_HEIGHT = 15
CHAR_WIDTH = 7.6
COLOURS = 12
FEW_BARS = 6
"""More bars than this have their labels beside them, not above."""


@dataclass(frozen=True)
class Bar:
    label: str
    colour: int
    y: float
    accuracy: float
    x: float
    low: float
    high: float
    within: float | None


@dataclass(frozen=True)
class Dot:
    label: str
    colour: int
    accuracy: float
    tokens: float
    x: float
    y: float
    low: float
    high: float
    label_x: float
    label_y: float
    leader: float | None
    """Where a line from the dot meets a label that could not stand beside it."""


def bars_start(labels: Sequence[str]) -> float:
    if len(labels) <= FEW_BARS:
        return 16
    return round(48 + CHAR_WIDTH * max(len(_shortened(label, 20)) for label in labels))


def bars(results: Sequence[JsonDict], labels: Sequence[str]) -> list[Bar]:
    start = bars_start(labels)
    top, pitch, size = (30, 54, 50) if len(labels) <= FEW_BARS else (8, 26, 20)

    def across(share: float) -> float:
        return round(start + share * (RIGHT - start), 1)

    made: list[Bar] = []
    for at, (result, label) in enumerate(zip(results, labels, strict=True)):
        if (share := result["accuracy"]) is not None:
            part = result["within_tools"]
            is_part = part and 0 < part["questions"] < result["questions"]
            within = across(part["accuracy"]) if is_part else None
            x, low, high = map(across, (share, *result["interval"]))
            y = top + pitch * len(made)
            made.append(Bar(_shortened(label, size), at % COLOURS, y, share, x, low, high, within))
    return made


def ticks(results: Sequence[JsonDict]) -> dict[float, float]:
    """Return round numbers of tokens, each with its x. All the charts of a page share them.

    The scale is logarithmic where one costly variant would crowd many others into a corner.
    """
    spent = [_tokens(r) for r in results if r["accuracy"] is not None]
    most = max([10, *spent]) * 1.1
    if len(spent) > FEW_BARS and min(spent) >= 10 and most > 6 * min(spent):
        rounds = [n * 10**power for power in range(len(f"{most:.0f}") + 1) for n in (1, 2, 5)]
        low, high = max(n for n in rounds if n <= min(spent)), min(n for n in rounds if n >= most)
        return {n: _along(n, low, high) for n in rounds if low <= n <= high}
    unit = 10 ** math.floor(math.log10(most / 5))
    step: float = next(unit * n for n in (1, 2, 5, 10) if most / (unit * n) <= 5)
    count = math.ceil(most / step)
    return {n * step: round(LEFT + n / count * (RIGHT - LEFT), 1) for n in range(count + 1)}


def dots(results: Sequence[JsonDict], labels: Sequence[str], axis: dict[float, float]) -> list[Dot]:
    scored = [(at, r, _tokens(r)) for at, r in enumerate(results) if r["accuracy"] is not None]

    def across(tokens: float) -> float:
        return _along(tokens, min(axis), max(axis))

    def up(share: float) -> float:
        return round(BOTTOM - share * (BOTTOM - TOP), 1)

    made: list[Dot] = []
    for at, result, tokens in scored:
        label = _shortened(labels[at], 26)
        x, y, width = across(tokens), up(result["accuracy"]), len(label) * CHAR_WIDTH
        low, high = map(up, result["interval"])
        others = [(across(t), up(r["accuracy"])) for _, r, t in scored]
        taken = [(ox - 7, ox + 7, oy + 4) for ox, oy in others]
        taken += [(d.label_x, d.label_x + len(d.label) * CHAR_WIDTH, d.label_y) for d in made]
        # The label takes the nearest place beside the dot where it covers nothing.
        places = [
            (start, y + 4 + lines * LINE_HEIGHT)
            for lines in sorted(range(-14, 15), key=abs)
            for start in (x + 9, x - 9 - width)
            if LEFT <= start <= WIDTH - width and TOP <= y + 4 + lines * LINE_HEIGHT <= BOTTOM + 4
        ]
        free = (
            (start, line)
            for start, line in places
            if not any(
                a < start + width and start < b and abs(c - line) < LINE_HEIGHT - 1
                for a, b, c in taken
            )
        )
        start, line = next(free, places[0])
        leader = (start - 2 if start > x else start + width) if abs(line - y - 4) > 1 else None
        place = start, line, leader
        made.append(Dot(label, at % COLOURS, result["accuracy"], tokens, x, y, low, high, *place))
    return made


def _along(tokens: float, low: float, high: float) -> float:
    share = math.log(tokens / low, high / low) if low else tokens / high
    return round(LEFT + share * (RIGHT - LEFT), 1)


def _tokens(result: JsonDict) -> float:
    return float(result["prompt_tokens"] + result["completion_tokens"])


def _shortened(label: str, size: int) -> str:
    """Cut a label in the middle, since the models of one family differ at either end."""
    return label if len(label) <= size else f"{label[: size - 9]}…{label[-8:]}"
