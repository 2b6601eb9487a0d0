"""Reads a printed Series, DataFrame or pivot back into numbers with their labels."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

NUMBER = re.compile(
    r"[-−+]?[$€£¥₹]?[-−]?(?:\d{1,3}(?:,\d{3})+|\d+|(?=\.\d))(?:\.\d+)?(?:[eE][-+]?\d{1,3})?%?"
)
_MISSING = ("", "NaN", "nan", "<NA>", "None", "(missing)", "NULL", "inf", "-inf", "-", "...")
_YEAR = re.compile(r"(?:19|20)\d\d(?:\.0)?")
_NUMBERING = re.compile(r"(?i)(?:.*[_ ])?(?:id|no|year|yr|quarter|month|week|hour|weekday)")


class Label(NamedTuple):
    axis: str
    """The name of the index level or the column that the label stands in, if it has one."""
    text: str


@dataclass
class Shown:
    """A number in an output, with the text that says what it is."""

    text: str
    rows: list[Label]
    columns: list[Label]

    @property
    def value(self) -> float:
        return float(re.sub(r"[^-\d.eE]", "", self.text.replace("−", "-")).replace("--", "-"))


@dataclass
class Block:
    """The numbers of one printed object."""

    numbers: list[Shown] = field(default_factory=list)
    title: str = ""
    is_table: bool = False


def read_grid(head: Sequence[str], body: Sequence[str], name: str | None) -> Block | None:
    """Return a table's numbers, if the lines form one. `name` is from a Series' last line."""
    # A Series' header is not aligned with its rows.
    is_short = not head or len(head[0].rstrip()) < len(body[0].rstrip())
    is_series = len(head) < 2 and (name is not None or is_short)
    is_series = is_series and all(re.search(r" {3,}\S+$", line.rstrip()) for line in body)
    if is_series and (block := _series(head, body, name or "")):
        return block
    for split in (_split_at_gutters, _split_at_gaps):
        lines = split(head, body)
        if lines and (block := _frame(lines[: len(head)], lines[len(head) :])).numbers:
            return block
    return None


def _series(head: Sequence[str], body: Sequence[str], name: str) -> Block | None:
    parts = [line.rstrip().rpartition("  ") for line in body]
    if not all(NUMBER.fullmatch(last.strip()) or last.strip() in _MISSING for *_, last in parts):
        return None
    axes = re.split(r" {2,}", head[0].strip()) if head else []
    starts = [0, *(gap.end() for gap in re.finditer(r"(?<=\S) {2,}(?=\S)", parts[0][0]))]
    if len(starts) > max(len(axes), 1) and (head or NUMBER.fullmatch(parts[0][0].split()[-1])):
        return None
    axes += [""] * len(starts)
    cuts = list(zip(starts, [*starts[1:], None], strict=True))
    rows = _filled([[labels[start:end].strip() for start, end in cuts] for labels, *_ in parts])
    numbers = [
        Shown(last.strip(), [*map(Label, axes, row)], [Label("", name)])
        for row, (*_, last) in zip(rows, parts, strict=True)
        if last.strip() not in _MISSING
    ]
    return Block(numbers, is_table=True)


def _split_at_gutters(head: Sequence[str], body: Sequence[str]) -> list[list[str]] | None:
    """Cut aligned lines where all of them are blank, but not inside a name or a label."""
    lines = [*head, *body]
    filled = bytearray(b" " * max(map(len, lines)))
    for line in lines:
        for word in re.finditer(r"\S+", line):
            filled[word.start() : word.end()] = b"x" * len(word[0])
    spans: list[tuple[int, int]] = []
    for run in re.finditer(rb"x+", filled):
        start, end = run.span()
        if spans and start - spans[-1][1] == 1 and _is_one_field(head, body, spans[-1], run.span()):
            start = spans.pop()[0]
        spans.append((start, end))
    cells = [[line[start:end].strip() for start, end in spans] for line in lines]
    is_ragged = any("  " in cell for row in cells[len(head) :] for cell in row)
    return None if len(spans) < 2 or is_ragged else cells


def _is_one_field(
    head: Sequence[str], body: Sequence[str], left: tuple[int, int], right: tuple[int, int]
) -> bool:
    def has_text(lines: Sequence[str], span: tuple[int, int]) -> bool:
        return any(line[span[0] : span[1]].strip() for line in lines)

    if not has_text(body, left):
        return True
    if has_text(head, right):
        is_text = not any(
            _are_numbers(line[slice(*span)] for line in body) for span in (left, right)
        )
        if left[0] and is_text and not has_text(head, left):
            return True
        return not (has_text(body, right) or _are_numbers(line[slice(*left)] for line in body))
    return not _are_numbers(line[slice(*left)] for line in body)


def _split_at_gaps(head: Sequence[str], body: Sequence[str]) -> list[list[str]] | None:
    """Cut lines at each run of spaces, for text whose letters differ in width."""
    rows = [re.split(r" {2,}", line.strip()) for line in body]
    width = len(rows[0])
    names = [re.split(r" {2,}", line.strip()) for line in head]
    if width < 2 or any(len(row) != width for row in rows) or any(len(n) > width for n in names):
        return None
    top = [[""] * (width - len(row)) + row for row in names[:1]]
    return [*top, *(row + [""] * (width - len(row)) for row in names[1:]), *rows]


def _frame(head: list[list[str]], body: list[list[str]]) -> Block:
    columns = [[row[at] for row in body] for at in range(len(body[0]))]
    has_index_names = len(head) > 1 and not head[-1][-1]
    if has_index_names:
        *head, axes = head
        depth = max((at + 1 for at, axis in enumerate(axes) if axis), default=1)
    else:
        axes = [""] * len(columns)
        depth = next((at for at, name in enumerate(head[-1]) if name), 1) if head else 1
    names = head[-1] if head else axes
    keys = [at for at, cells in enumerate(columns) if at < depth or _is_key(names[at], cells)]
    is_numbered = depth == 1 and not axes[0] and all(c.isdigit() for c in columns[0] if c != "...")
    if not keys or (is_numbered and len(keys) == 1 and _is_grouping(columns[depth:])):
        keys += [depth] if _is_grouping(columns[depth:]) else []
    if is_numbered and (len(keys) > 1 or not _YEAR.fullmatch(columns[0][0])):
        keys.remove(0)
    # An upper level of the columns is printed only where it changes.
    levels = [[name for (name,) in _filled([[cell] for cell in row[depth:]])] for row in head]
    level_names = [" ".join(row[:depth]).strip() for row in head]
    block = Block(is_table=True)
    for row, index in zip(body, _filled([row[:depth] for row in body]), strict=True):
        labels = [
            Label(axes[at], index[at]) if at < depth else Label(names[at], row[at]) for at in keys
        ]
        for at in range(depth, len(row)):
            if at not in keys and NUMBER.fullmatch(row[at]):
                above = [*map(Label, level_names, (level[at - depth] for level in levels))]
                block.numbers.append(Shown(row[at], labels, above))
    return block


def _is_key(name: str, cells: list[str]) -> bool:
    if not _are_numbers(iter(cells)):
        return True
    return bool(_NUMBERING.fullmatch(name)) and all(cell.isdigit() for cell in cells)


def _is_grouping(columns: list[list[str]]) -> bool:
    """Whether the first column counts up in steps of one, as the key of a grouping does."""
    if len(columns) < 2 or len(columns[0]) < 2 or not all(cell.isdigit() for cell in columns[0]):
        return False
    first = int(columns[0][0])
    return [*map(int, columns[0])] == [*range(first, first + len(columns[0]))]


def _are_numbers(cells: Iterator[str]) -> bool:
    return all(NUMBER.fullmatch(cell.strip()) or cell.strip() in _MISSING for cell in cells)


def _filled(rows: list[list[str]]) -> list[list[str]]:
    """Fill each blank label with the one above it, which pandas does not repeat."""
    for above, row in itertools.pairwise(rows):
        row[:] = [cell or upper for cell, upper in zip(row, above, strict=True)]
    return rows
