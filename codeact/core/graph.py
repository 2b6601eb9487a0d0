"""Boxes and arrows, and their form in Mermaid's language. Whoever shows that lays them out."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from codeact.core.text import printable

MAX_LABEL_CHARS = 40
Tone = Literal["plain", "end", "good", "bad", "faint"]
"""How a box looks. An `end` is where a flow starts or stops."""
_STYLES = {
    "good": "stroke:#2da44e,stroke-width:2px",
    "bad": "stroke:#e5534b,stroke-width:2px",
    "faint": "opacity:0.6",
}


@dataclass(frozen=True)
class Node:
    id: str
    """Any text that tells this box from the others. It is never shown."""
    label: str
    detail: str = ""
    """A second line under the label."""
    tone: Tone = "plain"
    group: tuple[str, ...] = ()
    """The names of the frames around this box, from the outermost."""


@dataclass(frozen=True)
class Edge:
    source: str
    target: str
    label: str = ""
    is_chosen: bool = False
    """Whether a model chooses this way. Such an arrow is dashed."""


@dataclass(frozen=True)
class Graph:
    nodes: tuple[Node, ...]
    """The boxes. The first is drawn at the top."""
    edges: tuple[Edge, ...]

    def sound(self) -> "Graph":
        """Return the graph without repeats, and without arrows to boxes that are not there."""
        nodes: dict[str, Node] = {}
        for node in self.nodes:
            nodes.setdefault(node.id, node)
        edges = (e for e in dict.fromkeys(self.edges) if e.source in nodes and e.target in nodes)
        return Graph(tuple(nodes.values()), tuple(edges))


def short_label(text: str) -> str:
    """Return a name on one printable line, cut to fit a box or a column."""
    line = printable(" ".join(text.split()))
    return line if len(line) <= MAX_LABEL_CHARS else line[: MAX_LABEL_CHARS - 1].rstrip() + "…"


def mermaid(graph: Graph) -> str:
    graph = graph.sound()
    names = {node.id: f"n{number}" for number, node in enumerate(graph.nodes, 1)}
    lines = [*_boxes(graph.nodes, names, 0, itertools.count(1))]
    for edge in graph.edges:
        label = f'|"{_text(edge.label)}"|' if edge.label.strip() else ""
        arrow = "-.->" if edge.is_chosen else "-->"
        lines.append(f"{names[edge.source]} {arrow}{label} {names[edge.target]}")
    for tone, style in _STYLES.items():
        if toned := [names[node.id] for node in graph.nodes if node.tone == tone]:
            lines += [f"classDef {tone} {style}", f"class {','.join(toned)} {tone}"]
    return "\n    ".join(["flowchart TD", *lines])


def _boxes(
    nodes: Sequence[Node], names: dict[str, str], depth: int, numbers: Iterator[int]
) -> Iterator[str]:
    groups: dict[str, list[Node]] = {}
    for node in nodes:
        if len(node.group) > depth:
            groups.setdefault(node.group[depth], []).append(node)
            continue
        text = _text(node.label) + (f"<br/>{_text(node.detail)}" if node.detail.strip() else "")
        yield names[node.id] + (f'(["{text}"])' if node.tone == "end" else f'["{text}"]')
    for title, members in groups.items():
        yield f'subgraph g{next(numbers)} ["{_text(title)}"]'
        yield from (f"    {line}" for line in _boxes(members, names, depth + 1, numbers))
        yield "end"


def _text(text: str) -> str:
    """Return a label in which whatever could begin any markup is an entity code.

    Even in quotes, Mermaid reads HTML, Markdown, formulas, icons and its own directives.
    """
    marks = r"[^\w ,.?'()·…-]|_|^-|(?<=\d)[.)](?= )|(?<=www)\.|(?<=direction) "
    return re.sub(marks, lambda found: f"#{ord(found[0])};", short_label(text)) or "#32;"
