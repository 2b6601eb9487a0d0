"""Headers of several rows: which rows belong to one, and the names that they give together."""

import itertools
from collections import Counter
from collections.abc import Sequence

from codeact.tables.grid import Merge
from codeact.tables.layout.rows import LOOKAHEAD, Kind, Row, header_votes, is_series, value_columns


def continues_header(upper: Sequence[Row], rest: Sequence[Row], merges: Sequence[Merge]) -> bool:
    """Whether the next row has names too, which settle gaps or repeats in the rows above."""
    if len(rest) < 2:
        return False
    row, below = rest[0], rest[1:][:LOOKAHEAD]
    above = [merge for merge in merges if upper[0].line <= merge.top <= upper[-1].line]
    if any(merge.bottom >= row.line for merge in above) and not row.after_gap:
        return True
    votes, values = header_votes(row, below), value_columns(below)
    if votes.data and not is_series(row):
        return False
    stacks = list(zip(*([cell.strip() for cell in level.cells] for level in upper), strict=True))
    repeats = Counter(stacks)
    unsettled = {at for at in row.filled if not any(stacks[at]) or repeats[stacks[at]] > 1}
    if unsettled & {*votes.names, *votes.years} and (votes.names or len(votes.years) > 1):
        return True
    years = {at for at in unsettled if row.kinds[at] is Kind.YEAR}
    if len(years) > 1 and row.filled[0] > 0 and years.isdisjoint(values):
        return True
    if row.has_data or not values.keys().isdisjoint(row.filled):
        # Below a header of several rows, words over the numbers with no label are no record.
        return len(upper) > 1 and bool(votes.names) and values.keys() >= {*row.filled}
    if values and len(row.filled) == 1 and _has_lower_names(upper, rest[1:], merges):
        return True  # The labels' name stands halfway down the header.
    if row.after_gap and not (len(upper) > 1 and not any(stacks[row.filled[0]])):
        return False

    # The row has only words over words. A record would also fill the columns that have names.
    spans = {at for merge in above for at in range(merge.left, merge.right + 1)}
    spanned = bool(spans & unsettled)
    if not values:
        grouped = spanned or (len(unsettled) > 1 and upper[0].filled[0] < row.filled[0])
        return grouped and (spans | unsettled).issuperset(row.filled)
    records = [at for at, other in enumerate(rest) if other.has_data]
    if any(values.keys().isdisjoint(other.filled) for other in rest[1 : max(records, default=0)]):
        return False  # Such rows come again, so they head sections or lack their numbers.
    if len(row.filled) == 1 and any(stacks[row.filled[0]]) and not spanned:
        return False  # The column has its name, so this is a heading.
    answers = len(unsettled - {0}) > 1 and 0 in values  # A survey lists its choices this way.
    return answers or len(upper) > 1 or (spanned and spans.issuperset(row.filled))


def _has_lower_names(upper: Sequence[Row], rest: Sequence[Row], merges: Sequence[Merge]) -> bool:
    is_over_values = bool(rest) and rest[0].filled[0] > 0 and len(rest[0].filled) > 1
    return is_over_values and continues_header(upper, rest, merges)


def count_upper_levels(
    above: Sequence[Row], lower: Sequence[Row], below: Sequence[Row], merges: Sequence[Merge]
) -> int:
    """Return how many of the rows above a header join it next. The labels' name may stand alone
    between two levels."""
    if above and _groups_names(above[-1], lower, below, merges):
        return 1
    is_between = len(above) > 1 and above[-1].filled == [0] and all(r.filled[0] for r in lower)
    if is_between and len(above[-2].filled) > 1:
        return 2 * _groups_names(above[-2], lower, below, merges)
    return 0


def _groups_names(
    row: Row, lower: Sequence[Row], below: Sequence[Row], merges: Sequence[Merge]
) -> bool:
    """Whether a sparse row above the names gathers them into groups."""
    if row.fields != lower[0].fields or row.text.startswith("#"):
        return False
    named = sorted({at for level in lower for at in level.filled})
    repeats = len({tuple(level.cells[at] for level in lower) for at in named}) < len(named)
    unnamed = {at for at in value_columns(below) if at > named[0]} - {*named}
    if row.filled[0] > 0 and not unnamed.isdisjoint(row.filled):
        return True
    if lower[0].after_gap:  # Only names that need telling apart reach across a blank row.
        return repeats and sum(at in named for at in row.filled if at) > 1
    own = [merge for merge in merges if merge.top == row.line and merge.left in row.filled]
    if any(merge.bottom > merge.top for merge in own):
        return True
    if len(own) == 1 and own[0].right >= named[-1] and own[0].left * 2 > named[-1] + 2:
        return False  # The row is a caption at the right edge, such as "in thousands".
    brief = len(row.text.split()) < 3
    if len(own) > 1 or any(merge.left > (0 if brief else named[0]) for merge in own):
        return True
    over = [at for at in row.filled if at in named]
    inner = row.filled[0] > named[0]
    apart = all(b - a > 1 for a, b in itertools.pairwise(at for at in over if at > named[0]))
    if row.filled[0] < named[0] and row.filled[1:2] == named[:1] and not row.cells[0].endswith(":"):
        return True  # The row names the labels, and says what the other names have in common.
    if repeats:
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
    worded = ([part.strip() for part in stack if part.strip("-=_ ")] for stack in stacks)
    return [" ".join(dict.fromkeys(parts)) for parts in worded]
