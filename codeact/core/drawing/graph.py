"""Boxes and arrows, with no layout."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Node:
    id: str
    """Any text. It is never shown."""
    label: str
    detail: str = ""
    """A smaller line under the label."""
    tone: Literal["plain", "end", "good", "bad", "faint"] = "plain"
    """An `end` is where a flow starts or stops."""
    group: tuple[str, ...] = ()
    """The names of the boxes around it, from the outermost."""


@dataclass(frozen=True)
class Edge:
    source: str
    target: str
    label: str = ""
    is_chosen: bool = False
    """By a model, and so drawn dashed."""


@dataclass(frozen=True)
class Graph:
    nodes: tuple[Node, ...]
    """The first is at the top."""
    edges: tuple[Edge, ...]

    def sound(self) -> "Graph":
        """Without repeats, and without arrows to boxes that are not there."""
        nodes: dict[str, Node] = {}
        for node in self.nodes:
            nodes.setdefault(node.id, node)
        edges = (e for e in dict.fromkeys(self.edges) if e.source in nodes and e.target in nodes)
        return Graph(tuple(nodes.values()), tuple(edges))
