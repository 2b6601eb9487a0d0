"""Headers of several rows: which rows belong to one, and the names that they give together."""

import itertools
from collections import Counter
from collections.abc import Sequence

from codeact.tables.grid import Merge
from codeact.tables.layout.rows import LOOKAHEAD, Row, header_votes, is_series, value_columns


def continues_header(upper: Sequence[Row], rest: Sequence[Row], merges: Sequence[Merge]) -> bool:
    """Whether the next row has names too, which settle gaps or repeats in the rows above."""
    if len(rest) < 2 or rest[0].after_gap:
        return False
    row, below = rest[0], rest[1:][:LOOKAHEAD]
    above = [merge for merge in merges if upper[0].line <= merge.top <= upper[-1].line]
    if any(merge.bottom >= row.line for merge in above):
        return True
    votes, values = header_votes(row, below), value_columns(below)
    if votes.data and not is_series(row):
        return False
    stacks = list(zip(*([cell.strip() for cell in level.cells] for level in upper), strict=True))
    repeats = Counter(stacks)
    unsettled = {at for at in row.filled if not any(stacks[at]) or repeats[stacks[at]] > 1}
    if unsettled & {*votes.names, *votes.years} and (votes.names or len(votes.years) > 1):
        return True
    if row.has_data or not values.keys().isdisjoint(row.filled):
        return False

    # The row has only words over words. A record would also fill the columns that have names.
    spans = {at for merge in above for at in range(merge.left, merge.right + 1)}
    spanned = bool(spans & unsettled)
    if not values:
        grouped = spanned or (len(unsettled) > 1 and upper[0].filled[0] < row.filled[0])
        return grouped and (spans | unsettled).issuperset(row.filled)
    if any(values.keys().isdisjoint(other.filled) for other in below):
        return False  # Such rows come again, so they head sections or lack their numbers.
    answers = len(unsettled - {0}) > 1 and 0 in values  # A survey lists its choices this way.
    return answers or len(upper) > 1 or (spanned and spans.issuperset(row.filled))


def groups_names(row: Row, lower: Sequence[Row], merges: Sequence[Merge]) -> bool:
    """Whether a sparse row straight above the names gathers them into groups."""
    if lower[0].after_gap or row.fields != lower[0].fields or row.text.startswith("#"):
        return False
    own = [merge for merge in merges if merge.top == row.line and merge.left in row.filled]
    if any(merge.bottom > merge.top for merge in own):
        return True
    named = sorted({at for level in lower for at in level.filled})
    if len(own) == 1 and own[0].right >= named[-1] and own[0].left * 2 > named[-1] + 2:
        return False  # The row is a caption at the right edge, such as "in thousands".
    brief = len(row.text.split()) < 3
    if len(own) > 1 or any(merge.left > (0 if brief else named[0]) for merge in own):
        return True
    over = [at for at in row.filled if at in named]
    inner = row.filled[0] > named[0]
    apart = all(b - a > 1 for a, b in itertools.pairwise(at for at in over if at > named[0]))
    if len({tuple(level.cells[at] for level in lower) for at in named}) < len(named):
        return inner or (len(row.filled) > 1 and apart and row.filled[-1] > 1)
    names_others = len(row.filled) - len(over) > 1 and bool(over)
    return apart and (names_others or (len(over) > 1 and inner))


def join_levels(levels: Sequence[Row], merges: Sequence[Merge]) -> list[str]:
    """Join each column's labels from top to bottom. A label spans the blanks to its right."""
    *upper, last = levels
    labels = len(last.filled)
    if upper and last.filled[-1] == labels - 1 < upper[-1].filled[-1]:
        # The last row names just the columns of labels; what stands over those is about the rest.
        corner = any(m.top == upper[0].line and m.left == 0 < m.right for m in merges)
        if corner or len(upper) > 1:
            return last.cells[:labels] + join_levels(upper, merges)[labels:]
    stacks: list[list[str]] = [[] for _ in last.cells]
    starts: set[int] = set()
    for depth, level in enumerate(levels):
        ends = {merge.left: merge.right for merge in merges if merge.top == level.line}
        lower = {at for other in levels[depth + 1 :] for at in other.filled}
        free = set() if ends else lower - starts - set(level.filled)
        for start in level.filled:
            end = ends.get(start, start)
            while start in lower and end + 1 in free:
                end += 1
            for stack in stacks[start : end + 1]:
                stack.append(level.cells[start])
        starts.update(level.filled)
    if not upper:
        return ["".join(stack[-1:]) for stack in stacks]
    return [" ".join(dict.fromkeys(part.strip() for part in stack)) for stack in stacks]
