"""Which row each box of a graph stands in, and in what order from the left."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

from codeact.core.drawing.graph import Graph

Group = tuple[str, ...]
MAX_EFFORT = 1_500_000
"""Pairs of arrows to compare while untangling. A larger graph keeps some crossings."""


@dataclass(eq=False)
class Post:
    """What keeps one place across some rows: a box, a straight run of an arrow, a group's side."""

    widths: dict[int, float]
    """By row."""
    group: Group = ()
    x: float = 0


Hop = tuple[Post, Post]
"""A part of an arrow, from one row to the next."""


def levels(graph: Graph) -> dict[str, int]:
    """From the top, in reading order. Only an arrow that closes a loop points upwards."""
    targets: dict[str, list[str]] = {node.id: [] for node in graph.nodes}
    ends = {node.id for node in graph.nodes if node.tone == "end"}
    for edge in sorted(graph.edges, key=lambda edge: edge.target in ends):
        targets[edge.source].append(edge.target)
    seen: dict[str, None] = {}
    done: list[str] = []
    for start in targets:
        path = [] if start in seen else [(start, iter(targets[start]))]
        while path:
            name, ahead = path[-1]
            seen[name] = None
            following = next((one for one in ahead if one not in seen), None)
            if following is None:
                done.append(path.pop()[0])
            else:
                path.append((following, iter(targets[following])))
    order = dict.fromkeys([*itertools.islice(targets, 1), *reversed(done)])
    linked = {name: set(some) for name, some in targets.items()}
    for edge in graph.edges:
        linked[edge.target].add(edge.source)
    found: dict[str, int] = {}
    for name in order:
        found[name] = 1 + max((found[one] for one in linked[name] if one in found), default=-1)
    return {name: found[name] for name in seen}


def untangled(posts: Sequence[Post], hops: Sequence[Hop]) -> list[Post]:
    """One order for all the rows, so that groups are rectangles and long arrows run straight."""
    gaps: dict[int, list[Hop]] = {}
    for hop in hops:
        gaps.setdefault(max(hop[0].widths), []).append(hop)
    for post in posts:
        for row in sorted(post.widths)[:-1]:
            gaps.setdefault(row, []).append((post, post))

    def crossings(order: list[Post]) -> int:
        at = {post: place for place, post in enumerate(order)}
        return sum(
            (at[a] - at[c]) * (at[b] - at[d]) < 0
            for some in gaps.values()
            for (a, b), (c, d) in itertools.combinations(some, 2)
        )

    best = _gathered(posts)
    tries = MAX_EFFORT // (1 + 10 * len(posts) + sum(len(some) ** 2 for some in gaps.values()))
    fewest = crossings(best) if tries else 0
    moves = ((post, place) for _ in range(3) for post in posts for place in range(len(posts)))
    for post, place in itertools.islice(moves, tries):
        if not fewest:
            break
        others = [other for other in best if other is not post]
        order = _gathered([*others[:place], post, *others[place:]])
        if (count := crossings(order)) < fewest:
            best, fewest = order, count
    return best


def around(group: Group) -> list[Group]:
    """The group and those that hold it, from the outermost."""
    return [group[: size + 1] for size in range(len(group))]


def _gathered(posts: Sequence[Post]) -> list[Post]:
    firsts: dict[Group, int] = {}
    places = {
        post: [*(firsts.setdefault(group, at) for group in around(post.group)), at]
        for at, post in enumerate(posts)
    }
    return sorted(posts, key=places.__getitem__)
