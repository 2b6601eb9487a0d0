"""A strategy's flow as a graph: who hands over to whom."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from codeact.core.graph import Edge, Graph, Node

END = "end"
# No agent's name is empty or "end", so these ids cannot clash.
_FIRST, _LAST = Node("", "question", tone="end"), Node(END, "answer", tone="end")


def flow(*paths: str) -> Graph:
    """A graph of paths such as "question > critic > answer: approved".

    A label marks a model's choice.
    """
    edges: list[Edge] = []
    for path in paths:
        names, _, label = path.partition(": ")
        ids = [{"question": _FIRST.id, "answer": END}.get(n, n) for n in names.split(" > ")]
        edges += map(Edge, ids[:-2], ids[1:-1])
        edges.append(Edge(ids[-2], ids[-1], label, is_chosen=bool(label)))
    inner = dict.fromkeys(name for edge in edges for name in (edge.source, edge.target))
    nodes = [Node(name, name) for name in inner if name not in (_FIRST.id, END)]
    return Graph((_FIRST, *nodes, _LAST), tuple(edges))


def team_flow(
    ways: Mapping[str, Sequence[str]], teams: Mapping[str, Graph], details: Mapping[str, str]
) -> Graph:
    """The graph of a team's agents. A team among them is drawn whole, in a box."""
    nodes, edges = [_FIRST], list[Edge]()
    entries, exits = {END: END}, dict[str, list[Edge]]()
    for name in ways:
        if name not in teams:
            nodes.append(Node(repr(name), name, details.get(name, "")))
            entries[name], exits[name] = repr(name), [Edge(repr(name), END)]
            continue
        inner, prefix = teams[name], f"{name!r}/"
        members = (node for node in inner.nodes if node.tone != "end")
        nodes += [replace(n, id=prefix + n.id, group=(name, *n.group)) for n in members]
        exits[name] = []
        for edge in inner.edges:
            moved = replace(edge, source=prefix + edge.source, target=prefix + edge.target)
            if edge.source == _FIRST.id:
                entries[name] = moved.target
            else:
                (exits[name] if edge.target == END else edges).append(moved)
    outer = [
        Edge(leaving.source, entries[way], is_chosen=leaving.is_chosen or len(ways[name]) > 1)
        for name in ways
        for leaving in exits[name]
        for way in ways[name]
    ]
    first = Edge(_FIRST.id, entries[next(iter(ways))])
    return Graph((*nodes, _LAST), (first, *outer, *edges))
