"""A graph in Mermaid's language."""

import itertools
import re
from collections.abc import Iterator, Sequence

from codeact.core.drawing.graph import Graph, Node
from codeact.core.drawing.lettering import one_line

_STYLES = {
    "good": "stroke:#2da44e,stroke-width:2px",
    "bad": "stroke:#e5534b,stroke-width:2px",
    "faint": "opacity:0.6",
}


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
    """Even in quotes, Mermaid reads HTML, Markdown, formulas, icons and its own directives.

    So whatever could begin one of them is written as an entity code.
    """
    marks = r"[^\w ,.?'()·…-]|_|^-|(?<=\d)[.)](?= )|(?<=www)\.|(?<=direction) "
    return re.sub(marks, lambda found: f"#{ord(found[0])};", one_line(text)) or "#32;"
