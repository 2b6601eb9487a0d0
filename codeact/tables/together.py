"""A short cut for many small text files with one header: they are read as one, and cut apart again.

Most of a small file's time goes into finding its layout and its types. The short cut is taken only
where every line is a plain row. A column then has one type in all the files, as in their stack.
"""

import contextlib
import hashlib
import itertools
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from codeact.core import paths
from codeact.core.errors import InputError
from codeact.core.settings.read_options import ReadOptions
from codeact.core.table.facts import column_type
from codeact.core.table.lines import Lines
from codeact.core.table.origin import Input
from codeact.core.table.record import Table
from codeact.tables.files import read_file
from codeact.tables.inputs import read_input, size_of

LEAST_FILES = 16
LEAST_UNCOPIED = 200
"""So many files are copied into the sandbox only once a cell looks for them."""
MAX_FILE_BYTES = 2**17
"""A larger file spends most of its time on its rows, and so gains little."""
_TEXT_SUFFIXES = (".csv", ".tsv", ".tab", ".psv", ".txt")


def read_together(files: Sequence[Input], options: ReadOptions) -> dict[Input, list[Table]]:
    """Return the tables of those files that the short cut suits. The caller reads the others."""
    if len(files) < LEAST_FILES or options.raw or options.range or options.per_file:
        return {}
    alike: dict[bytes, dict[Input, bytes]] = {}
    seals: dict[Input, tuple[str, str | None]] = {}
    for file in files:
        with contextlib.suppress(InputError):  # Reading the file alone will report that.
            size = size_of(file)
            if file.name.lower().endswith(_TEXT_SUFFIXES) and size <= MAX_FILE_BYTES:
                stamp = paths.stamp(file.content) if isinstance(file.content, Path) else None
                content = bytes(read_input(file))
                if len(files) >= LEAST_UNCOPIED and len(content) == size:  # It was not packed.
                    seals[file] = hashlib.sha256(content).hexdigest(), stamp
                header, _, body = content.partition(b"\n")
                if body.strip() and b"\0" not in header:
                    alike.setdefault(header, {})[file] = body.rstrip(b"\r\n") + b"\n"
    tables: dict[Input, list[Table]] = {}
    for header, bodies in alike.items():
        if len(bodies) >= LEAST_FILES and _plain_table(header, [*bodies.values()][:1], options):
            tables |= _in_batches(header, bodies, options)
    for file in seals.keys() & tables.keys():
        (table,), (digest, stamp) = tables[file], seals[file]
        tables[file] = [replace(table, origin=replace(table.origin, sha256=digest, stamp=stamp))]
    return tables


def _in_batches(
    header: bytes, bodies: dict[Input, bytes], options: ReadOptions
) -> dict[Input, list[Table]]:
    """Read the files as one, or else in halves, so that one odd file does not slow all."""
    if whole := _plain_table(header, [*bodies.values()], options):
        return _cut_apart(whole, bodies)
    if len(bodies) < LEAST_FILES:
        return {}
    items, middle = [*bodies.items()], len(bodies) // 2
    first, second = dict(items[:middle]), dict(items[middle:])
    return _in_batches(header, first, options) | _in_batches(header, second, options)


def _plain_table(header: bytes, bodies: Sequence[bytes], options: ReadOptions) -> Table | None:
    """Return the table, if each line is one of its rows, and no note is about a place in it."""
    content = b"".join([header, b"\n", *bodies])
    try:
        table, *others = read_file(Input("joined", "joined.csv", content), options)
    except InputError:
        return None
    origin = table.origin
    is_plain = (origin.format, origin.header_lines) == ("delimited", (1,))
    if others or table.marks or not is_plain or table.rows != content.count(b"\n") - 1:
        return None
    is_general = (n.columns and not n.doubt and not re.search(r"\d", n.text) for n in table.notes)
    return table if all(is_general) else None


def _cut_apart(whole: Table, bodies: dict[Input, bytes]) -> dict[Input, list[Table]]:
    sizes = [body.count(b"\n") for body in bodies.values()]
    starts = [*itertools.accumulate(sizes, initial=0)][:-1]
    is_odd = _may_hold_a_total(whole.data, starts, sizes)
    tables = {}
    for file, start, size, odd in zip(bodies, starts, sizes, is_odd, strict=True):
        if not (odd or b"total" in bodies[file].lower()):
            origin = replace(whole.origin, label=file.name, file=file, lines=Lines(((2, 1, size),)))
            data = whole.data.slice(start, size)
            tables[file] = [Table(file.unpacked_name.stem, data, origin, whole.notes, whole.units)]
    return tables


def _may_hold_a_total(data: pa.Table, starts: list[int], sizes: list[int]) -> np.ndarray:
    """Flag the files in which some number is the sum of its column's others. Among the rows of all
    the files, such a total could go unseen."""
    flags = np.zeros(len(starts), bool)
    for column in data.columns:
        if column_type(column.type) in ("integer", "number"):
            values = np.nan_to_num(column.cast(pa.float64(), safe=False).to_numpy())
            halves = np.repeat(np.add.reduceat(values, starts) / 2, sizes)
            is_sum = np.isclose(values, halves, rtol=1e-3, atol=0) & (values != 0)
            flags |= np.logical_or.reduceat(is_sum, starts)
    return flags & (np.array(sizes) > 2)
