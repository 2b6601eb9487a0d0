"""A question's spans as the lines of a tree, in words that the terminal and the pages share."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from codeact.core.graph import Edge, Graph, Node, Tone, short_label
from codeact.records.transcript import MAX_DEPTH, Span

FIGURES = ("time", "calls", "tokens", "cells")
MAX_LISTED = 6
MAX_BOXES = 60
"""A larger graph could not be read, and the outline still tells it all."""
_TONES: dict[str, Tone] = {"": "plain", "kept": "good", "failed": "bad"}


@dataclass(frozen=True)
class Line:
    """One span's line in the tree."""

    span: Span
    lasts: tuple[bool, ...]
    """For each level down to this line's, whether the branch there is the last."""
    is_kept: bool
    """Whether the span is a search node on the way to the answer."""

    @property
    def name(self) -> str:
        return name_of(self.span)

    @property
    def figures(self) -> tuple[str, str, str, str]:
        """The texts for the columns `FIGURES`. Tokens that were not reported show as "?"."""
        seconds, usage = self.span.seconds, self.span.usage
        if usage.prompt_tokens is None or usage.completion_tokens is None:
            tokens = "?"
        else:
            tokens = f"{usage.prompt_tokens + usage.completion_tokens:,}" if usage.calls else ""
        ranges: list[list[int]] = []
        for cell in self.span.cells:
            if not ranges or ranges[-1][-1] != cell.number - 1:
                ranges.append([])
            ranges[-1].append(cell.number)
        cells = _listed([f"{one[0]}–{one[-1]}" if one[1:] else str(one[0]) for one in ranges])
        return (
            "–" if seconds is None else f"{seconds:,.1f} s",
            str(usage.calls or ""),
            tokens,
            cells,
        )

    @property
    def score(self) -> str:
        found = (re.match(r"score \d{1,3}(\.\d{1,4})?", note) for note in self.span.notes[::-1])
        return next((one[0] for one in found if one), "")

    @property
    def outcome(self) -> str:
        if self.span.seconds is None:
            return "unfinished"
        if self.is_kept:
            return "kept"
        if self.span.failed:
            is_skipped = any(note.lower().startswith("skipped") for note in self.span.notes)
            return "skipped" if is_skipped else "failed"
        return "abandoned" if self.span.is_abandoned else ""

    @property
    def remarks(self) -> list[str]:
        """The score, what a task needed, and its model. A node's origin shows in its place."""
        after = after_of(self.span) if self.span.opened.kind != "node" else ""
        return [*filter(None, (self.score, after, short_label(self.span.opened.model or "")))]


def name_of(span: Span) -> str:
    return short_label(span.name) or "unnamed"


def path_of(span: Span) -> str:
    """Return the names of the spans from the root down to this one. The root's path is empty."""
    return " › ".join(map(name_of, (*span.above, span)[1:]))


def after_of(span: Span) -> str:
    return f"after {_listed([*map(name_of, span.after)])}" if span.after else ""


def outline(root: Span) -> list[Line]:
    """Return the lines of a question's tree.

    The nodes of a search stand under the node that they grew from. The judge of a node is left
    out, since its cost is in the node's.
    """
    spans = [span for span in root.walk() if span.above and not _only_serves_a_node(span)]
    under: dict[Span, list[Span]] = {span: [] for span in (root, *spans)}
    for span in spans:
        under[_grown_from(span) or span.above[-1]].append(span)
    kept = {node for span in (root, *spans) for node in _kept(span.children)}

    def branches(span: Span, lasts: tuple[bool, ...]) -> Iterator[Line]:
        for one in reversed(under[span]):
            yield Line(one, (*lasts[: MAX_DEPTH - 1], one is under[span][-1]), one in kept)

    lines, waiting = [], [*branches(root, ())]
    while waiting:
        lines.append(line := waiting.pop())
        waiting += branches(line.span, line.lasts)
    return lines


def graphs(root: Span) -> Iterator[tuple[str, Graph]]:
    """Yield each search tree, and each set of tasks with their needs, under a title."""
    families: dict[tuple[Span, str], list[Line]] = {}
    for line in outline(root):
        if line.span.opened.kind != "role":
            families.setdefault((line.span.above[-1], line.span.opened.kind), []).append(line)
    for (parent, kind), lines in families.items():
        nodes, edges = [Node("start", path_of(parent) or "question", tone="end")], []
        for line in lines:
            key, tone = str(line.span.opened.span), _TONES.get(line.outcome, "faint")
            nodes.append(Node(key, line.name, line.score or line.outcome, tone))
            sources = [str(span.opened.span) for span in line.span.after] or ["start"]
            edges += [Edge(source, key) for source in sources]
        if len(lines) <= MAX_BOXES:
            title = "The search tree" if kind == "node" else "The tasks, and what each needed"
            yield title, Graph(tuple(nodes), tuple(edges))


def _only_serves_a_node(span: Span) -> bool:
    is_inside = span.above[-1].opened.kind == "node" and span.opened.kind == "role"
    return is_inside and not span.cells and not span.children


def _grown_from(span: Span) -> Span | None:
    nodes = (earlier for earlier in span.after if earlier.opened.kind == "node")
    return next(nodes, None) if span.opened.kind == "node" else None


def _kept(siblings: Sequence[Span]) -> set[Span]:
    """Return the nodes whose cells stand, if they make one path. A search cut short has none.

    A node that answers in words has no cell, and is known only by its note.
    """
    standing = [
        span
        for span in siblings
        if span.opened.kind == "node"
        and ("Chosen." in span.notes or any(not cell.is_abandoned for cell in span.cells))
    ]
    path: set[Span] = set()
    node = standing[-1] if standing else None
    while node:
        path.add(node)
        node = _grown_from(node)
    return path if path.issuperset(standing) else set()


def _listed(texts: Sequence[str]) -> str:
    return ", ".join(texts[:MAX_LISTED]) + (" …" if len(texts) > MAX_LISTED else "")
