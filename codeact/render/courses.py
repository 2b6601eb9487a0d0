"""The course that a question took, as graphs: its search trees, and its tasks with their needs."""

from collections.abc import Sequence
from typing import Literal

from codeact.core.drawing.graph import Edge, Graph, Node
from codeact.records.transcript import Span
from codeact.render.outline import Line, name_of

MAX_GRAPHS = 6
MAX_BOXES = 60
MAX_ARROWS = 150
"""A larger graph could not be read, and the outline still tells it all."""


def courses(lines: Sequence[Line]) -> list[tuple[str, Graph]]:
    """Each with its caption."""
    families: dict[tuple[Span, str], list[Line]] = {}
    for line in sorted(lines, key=lambda line: line.span.opened.span):
        if line.span.opened.kind != "role":
            families.setdefault((line.span.above[-1], line.span.opened.kind), []).append(line)
    made = []
    for (parent, kind), members in families.items():
        if len(members) <= MAX_BOXES and sum(len(m.span.after) for m in members) <= MAX_ARROWS:
            caption = "The search tree" if kind == "node" else "The tasks, and what each needed"
            owner = f" ({name_of(parent)})" if parent.above else ""
            made.append((caption + owner, _graph(parent, members)))
    return made[:MAX_GRAPHS]


def _graph(parent: Span, members: Sequence[Line]) -> Graph:
    nodes = {parent: Node("start", name_of(parent) if parent.above else "question", tone="end")}
    for line in members:
        cells = f"cell{'s' * (len(line.span.cells) > 1)} {line.cells}" if line.cells else ""
        outcome = line.outcome if line.outcome not in ("kept", "abandoned") else ""
        detail = line.score or outcome or cells
        nodes[line.span] = Node(str(line.span.opened.span), line.name, detail, _tone(line))
    edges = [
        Edge(nodes[earlier].id, nodes[line.span].id)
        for line in members
        for earlier in [one for one in line.span.after if one in nodes] or [parent]
    ]
    return Graph(tuple(nodes.values()), tuple(edges))


def _tone(line: Line) -> Literal["plain", "good", "bad", "faint"]:
    if line.is_kept:
        return "good"
    if line.outcome == "failed":
        return "bad"
    return "faint" if line.outcome else "plain"
