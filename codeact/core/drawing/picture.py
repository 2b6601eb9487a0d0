"""A graph as SVG. It takes the colour of the text around it, so it suits light and dark alike."""

import html
import itertools
from collections.abc import Iterator, Sequence

from codeact.core.drawing.graph import Edge, Graph, Node
from codeact.core.drawing.layout import LABEL, LOOP, SMALL, Arrow, Box, Point, lay_out, title
from codeact.core.drawing.lettering import one_line

HEAD = 7
_GREY = "#8b949e"
_COLOURS = {"plain": "#4c8fdd", "end": _GREY, "good": "#2da44e", "bad": "#e5534b", "faint": _GREY}


def svg(graph: Graph) -> str:
    layout = lay_out(graph)
    frame = layout.frame
    width, height = frame.right - frame.left, frame.bottom - frame.top
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" role="img" width="{width:.0f}" '
        f'viewBox="{frame.left:.1f} {frame.top:.1f} {width:.1f} {height:.1f}" '
        'style="max-width:100%;height:auto" font-family="system-ui,sans-serif" '
        'fill="currentColor" text-anchor="middle">',
        f"<desc>{_described(graph.sound())}</desc>",
    ]
    for group, box in layout.groups.items():
        parts.append(_rectangle(box, 10, _GREY, 'fill-opacity=".07" stroke-opacity=".5"'))
        parts.append(_text(title(group), (box.left + 10, box.top + 13), SMALL, "start"))
    for arrow in layout.arrows:
        parts += _arrow(arrow)
    for edge, box in layout.loops:
        parts += _loop(edge, box)
    for node, box in layout.boxes.items():
        parts += _node(node, box)
    return "\n".join([*parts, "</svg>"])


def _described(graph: Graph) -> str:
    """For a screen reader."""
    names = {node.id: one_line(node.label) for node in graph.nodes}
    return html.escape("; ".join(f"{names[e.source]} to {names[e.target]}" for e in graph.edges))


def _node(node: Node, box: Box) -> Iterator[str]:
    x, y = box.middle
    radius = (box.bottom - box.top) / 2 if node.tone == "end" else 6
    line = 2 if node.tone == "good" else 1.2
    yield '<g opacity=".7">' if node.tone == "faint" else "<g>"
    yield _rectangle(box, radius, _COLOURS[node.tone], f'fill-opacity=".14" stroke-width="{line}"')
    if node.detail.strip():
        yield _text(node.label, (x, y - 8), LABEL)
        yield _text(node.detail, (x, y + 10), SMALL)
    else:
        yield _text(node.label, (x, y), LABEL)
    yield "</g>"


def _arrow(arrow: Arrow) -> Iterator[str]:
    points = list(arrow.points)
    for name, end, beside, way in ((arrow.upper, 0, 1, -1), (arrow.lower, -1, -2, 1)):
        if name in arrow.heads:
            x, y = points[end]
            yield _head(f"M{x:.1f} {y:.1f}l-4 {-way * HEAD}h8z")
            # The line stops at the head's base, and meets it straight.
            base = y - way * HEAD
            points[end] = x, base
            points[beside] = x, way * min(way * points[beside][1], way * base)
    if box := arrow.label:
        x = box.middle[0]
        yield _line(_curve([*points[:2], (x, box.top)]), arrow.edge)
        yield _text(arrow.edge.label, box.middle, SMALL)
        points = [(x, box.bottom), *points[3:]]
    yield _line(_curve(points), arrow.edge)


def _curve(points: Sequence[Point]) -> str:
    path = "M{:.1f} {:.1f}".format(*points[0])
    for (left, top), (x, y) in itertools.pairwise(points):
        half = (top + y) / 2
        bend = f"C{left:.1f} {half:.1f} {x:.1f} {half:.1f} {x:.1f} {y:.1f}"
        path += f"V{y:.1f}" if x == left else bend
    return path


def _loop(edge: Edge, box: Box) -> Iterator[str]:
    x, y = box.right, box.middle[1]
    yield _line(f"M{x:.1f} {y - 7:.1f}h{LOOP - 9}a7 7 0 0 1 0 14H{x + HEAD:.1f}", edge)
    yield _head(f"M{x:.1f} {y + 7:.1f}l{HEAD} -4v8z")
    yield _text(edge.label, (x + LOOP + 2, y), SMALL, "start")


def _line(path: str, edge: Edge) -> str:
    dashes = ' stroke-dasharray="5 4"' * edge.is_chosen
    return f'<path d="{path}" fill="none" stroke="{_GREY}" stroke-width="1.4"{dashes}/>'


def _head(path: str) -> str:
    return f'<path d="{path}" fill="{_GREY}"/>'


def _rectangle(box: Box, radius: float, colour: str, more: str) -> str:
    return (
        f'<rect x="{box.left:.1f}" y="{box.top:.1f}" width="{box.right - box.left:.1f}" '
        f'height="{box.bottom - box.top:.1f}" rx="{radius:g}" fill="{colour}" stroke="{colour}" '
        f"{more}/>"
    )


def _text(text: str, middle: Point, size: int, anchor: str = "middle") -> str:
    more = f' text-anchor="{anchor}"' * (anchor != "middle") + ' opacity=".8"' * (size < LABEL)
    # A notebook would read two dollar signs as a formula.
    shown = html.escape(one_line(text)).replace("$", "<tspan>$</tspan>")
    x, y = middle[0], middle[1] + 0.35 * size
    return f'<text x="{x:.1f}" y="{y:.1f}" font-size="{size}"{more}>{shown}</text>'
