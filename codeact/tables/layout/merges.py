"""Fills in the cells that are merged down the rows of a table."""

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from codeact.core.table.notes import Note
from codeact.core.text import quoted
from codeact.tables import limits
from codeact.tables.grid import Grid, blank_mask

_LABELS = re.compile(r"(?i)(\b|_)(id|no|nr|code|year|month|week|quarter|order|invoice)\W*$|#")


def fill_merged(body: Grid, names: list[str], notes: list[Note]) -> Grid:
    """Repeat a merged label in each of its rows. An amount is not, as it would count twice."""
    spans = defaultdict(list)
    for merge in body.merges:
        first, end = body.lines.searchsorted([merge.top, merge.bottom + 1]).tolist()
        if end - first > 1 and body.lines[first] == merge.top:
            spans[merge.left].append((first, end))
    columns, stored = list(body.columns), dict(body.stored)
    for at, ranges in sorted(spans.items()):
        name = quoted(names[at]) if names[at].strip() else f"column {at + 1}"
        if at in stored and at > 0 and not _LABELS.search(names[at]):
            text = (
                f"Numbers in {name} are merged down several rows, and stand in the first alone, "
                f"so that each counts once: {body.place(sorted(first for first, _ in ranges))}."
            )
            notes.append(Note(text, doubt=True))
            continue
        source = np.arange(len(body))
        for first, end in ranges:
            source[first:end] = first
        source = np.where(blank_mask(columns[at]), source, np.arange(len(body)))
        size = pc.sum(pc.binary_length(columns[at]).take(source)).as_py()
        limits.check_repeated(f"The merged cells in {name}", size - columns[at].nbytes)
        columns[at] = columns[at].take(source)
        if at in stored:
            stored[at] = stored[at][source]
            text = f"Merged numbers in {name} are repeated in each of their rows, as labels."
            notes.append(Note(text))
        else:
            notes.append(Note(f"Merged cells in {name} are repeated in each of their rows."))
    return replace(body, columns=columns, stored=stored)
