"""How far from the left everything stands: near what it is linked to, and clear of the rest."""

import itertools
from collections.abc import Callable, Sequence
from statistics import fmean

from codeact.core.drawing.rows import Group, Hop, Post, around

GAP = 20
PADDING = 14
ROUNDS = 120
Sides = dict[Group, tuple[Post, Post]]


def spread(
    order: Sequence[Post], hops: Sequence[Hop], title_width: Callable[[Group], float]
) -> Sides:
    """Sets each post's `x`, and gives the left and right sides of each group."""
    posts, sides = _with_sides(order)
    lefts = {left: group for group, (left, _) in sides.items()}
    rights = {right for _, right in sides.values()}
    rules: list[tuple[Post, Post, float]] = []
    last: dict[int, Post] = {}
    for post in posts:
        for row, width in post.widths.items():
            if before := last.get(row):
                gap: float = PADDING if before in lefts or post in rights else GAP
                if before in lefts and row == min(before.widths):
                    # Arrows come in over the middle of a box, and must miss the group's title.
                    gap = max(gap, title_width(lefts[before]) + PADDING - width / 5)
                rules.append((before, post, (before.widths[row] + width) / 2 + gap))
            last[row] = post
    above: dict[Post, list[Post]] = {post: [] for post in posts}
    below: dict[Post, list[Post]] = {post: [] for post in posts}
    for upper, lower in dict.fromkeys(hops):
        below[upper].append(lower)
        above[lower].append(upper)
    for turn in range(ROUNDS):
        wanted = {}
        for post in order:
            pulls = [fmean(p.x for p in some) for some in (above[post], below[post]) if some]
            if turn < ROUNDS * 0.9:
                wanted[post] = fmean([post.x, *pulls])
            else:  # at the end, each box goes over the middle of what hangs from it
                is_free = not post.group or turn < ROUNDS * 0.95
                wanted[post] = pulls[-1] if below[post] and is_free else post.x
        for group, (left, right) in sides.items():
            inside = [p.x for p in order if p.group[: len(group)] == group]
            wanted[left], wanted[right] = left.x + 2, right.x - 2
            wanted[left], wanted[right] = min(wanted[left], *inside), max(wanted[right], *inside)
        _keep_apart(wanted, rules)
    for _, post, _ in rules:
        if post in rights:
            post.x = max(one.x + gap for one, other, gap in rules if other is post)
    for post, _, _ in reversed(rules):
        if post in lefts:
            post.x = min(other.x - gap for one, other, gap in rules if one is post)
    return sides


def _keep_apart(wanted: dict[Post, float], rules: Sequence[tuple[Post, Post, float]]) -> None:
    """Pushing right keeps every rule, and so does pushing left. So their mean does, evenly."""
    pushed_right, pushed_left = dict(wanted), dict(wanted)
    for left, right, gap in rules:
        pushed_right[right] = max(pushed_right[right], pushed_right[left] + gap)
    for left, right, gap in reversed(rules):
        pushed_left[left] = min(pushed_left[left], pushed_left[right] - gap)
    for post in wanted:
        post.x = (pushed_right[post] + pushed_left[post]) / 2


def _with_sides(order: Sequence[Post], depth: int = 0) -> tuple[list[Post], Sides]:
    posts: list[Post] = []
    sides: Sides = {}
    for outer, some in itertools.groupby(order, lambda post: around(post.group)[depth : depth + 1]):
        members = list(some)
        if outer:
            rows = [row for post in members for row in post.widths]
            left, right = (Post(dict.fromkeys(range(min(rows), max(rows) + 1), 0)) for _ in "lr")
            inner, inner_sides = _with_sides(members, depth + 1)
            sides |= {outer[0]: (left, right)} | inner_sides
            members = [left, *inner, right]
        posts += members
    return posts, sides
