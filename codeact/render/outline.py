"""A question's spans as the lines of a tree, in words that the terminal and the pages share."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from codeact.core.drawing.lettering import one_line
from codeact.records.transcript import MAX_DEPTH, Span

MAX_LISTED = 6


@dataclass(frozen=True)
class Line:
    span: Span
    lasts: tuple[bool, ...]
    """For each level down to its own, whether the branch there is the last."""
    is_kept: bool
    """Whether it is a node on the way to the answer."""

    @property
    def name(self) -> str:
        return name_of(self.span)

    @property
    def time(self) -> str:
        return "–" if self.span.seconds is None else f"{self.span.seconds:,.1f} s"

    @property
    def tokens(self) -> str:
        """In and out; empty without a call, and a question mark where they were not reported."""
        usage = self.span.usage
        if usage.prompt_tokens is None or usage.completion_tokens is None:
            return "?"
        return f"{usage.prompt_tokens + usage.completion_tokens:,}" if usage.calls else ""

    @property
    def cost(self) -> list[str]:
        calls = self.span.usage.calls
        tokens = "tokens not reported" if self.tokens == "?" else f"{self.tokens} tokens"
        return [f"{calls} call{'s' * (calls != 1)}", tokens] if calls else []

    @property
    def cells(self) -> str:
        """Their numbers, with ranges."""
        runs: list[list[int]] = []
        for ran in self.span.cells:
            if not runs or runs[-1][-1] != ran.number - 1:
                runs.append([])
            runs[-1].append(ran.number)
        return _listed([f"{run[0]}–{run[-1]}" if run[1:] else str(run[0]) for run in runs])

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
        return "abandoned" * self.span.is_abandoned

    @property
    def origin(self) -> str:
        return after_of(self.span)

    @property
    def remarks(self) -> list[str]:
        """Besides the outcome. What a node comes after shows in where it stands."""
        after = self.origin if self.span.opened.kind != "node" else ""
        return [
            text for text in (self.score, after, one_line(self.span.opened.model or "")) if text
        ]


def name_of(span: Span) -> str:
    return one_line(span.name) or "unnamed"


def path_of(span: Span) -> str:
    return " › ".join(map(name_of, (*span.above[1:], span)))


def after_of(span: Span) -> str:
    return f"after {_listed([*map(name_of, span.after)])}" if span.after else ""


def outline(root: Span, *, is_brief: bool = False) -> list[Line]:
    """The nodes of a search stand under the node that they grew from.

    A brief one leaves out the judge of each node, whose cost is in the node's.
    """
    spans = [s for s in root.walk() if s.above and not (is_brief and _only_serves_a_node(s))]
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


def _only_serves_a_node(span: Span) -> bool:
    is_inside = span.above[-1].opened.kind == "node" and span.opened.kind == "role"
    return is_inside and not span.cells and not span.children


def _grown_from(span: Span) -> Span | None:
    nodes = (earlier for earlier in span.after if earlier.opened.kind == "node")
    return next(nodes, None) if span.opened.kind == "node" else None


def _kept(siblings: Sequence[Span]) -> set[Span]:
    """The nodes whose cells stand, if they make one path: a search cut short has chosen none.

    A node that answers in words has no cell, and is known only by its note.
    """
    standing = [
        span
        for span in siblings
        if span.opened.kind == "node"
        and ("Chosen." in span.notes or any(not ran.is_abandoned for ran in span.cells))
    ]
    path: set[Span] = set()
    node = standing[-1] if standing else None
    while node:
        path.add(node)
        node = _grown_from(node)
    return path if path.issuperset(standing) else set()


def _listed(texts: Sequence[str]) -> str:
    return ", ".join(texts[:MAX_LISTED]) + " …" * (len(texts) > MAX_LISTED)
