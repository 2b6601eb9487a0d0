"""A run's results, charts, cells and files as the blocks of a document."""

import base64
import io
import re
from collections.abc import Iterator

from codeact.core.events import Cell, Loaded
from codeact.core.text import counted
from codeact.core.values import Value, to_columns
from codeact.records.transcript import Ran
from codeact.render.document import blocks as b
from codeact.render.document.wording import as_label, is_number, name_in_words, readable

MAX_ROWS = 30
MAX_COLUMNS = 16
PAGE_CHARS = 84
"""What fits across a page, with the gaps between columns."""


def grids_of(value: Value, caption: b.Line = ()) -> list[b.Grid]:
    """A table that is too wide for a page is set in parts, each with its first column."""
    every, rows = to_columns(value)
    columns = []
    for at, (name, values) in enumerate([*every.items()][:MAX_COLUMNS]):
        values = values[:MAX_ROWS]
        is_numeric = all(value is None or is_number(value) for value in values)
        is_label = not at or re.fullmatch(r"(?i)(.*[\W_])?(year|id)", name)
        cells = [*map(as_label, values)] if is_label else readable(values)
        columns.append((name_in_words(name), is_numeric and bool(at), cells))
    parts = [columns[:1]] if rows else []
    for column in columns[1:]:
        if parts[-1][1:] and sum(map(_width, [*parts[-1], column])) > PAGE_CHARS:
            parts.append(columns[:1])
        parts[-1].append(column)
    cuts = [f"{MAX_ROWS} of {rows:,} rows"] * (rows > MAX_ROWS)
    cuts += [f"{MAX_COLUMNS} of {len(every):,} columns"] * (len(every) > MAX_COLUMNS)
    caption = [*caption, *[b.Words(f" Only the first {' and '.join(cuts)}.")] * bool(cuts)]
    grids = []
    for part in parts:
        names, numeric, texts = zip(*part, strict=True)
        grids.append(
            b.Grid(names, numeric, [*zip(*texts, strict=True)], caption * (part is parts[-1]))
        )
    return grids


def _width(column: tuple[str, bool, list[str]]) -> int:
    """A long text breaks between its words."""
    name, _, cells = column
    return 3 + max(*map(len, [*name.split(), ""]), *(min(len(cell), 25) for cell in cells))


def charts_of(ran: Ran) -> Iterator[tuple[bytes, str]]:
    """Each with its description. A sandbox made the bytes, so they are written anew."""
    from PIL import Image

    for picture in ran.pictures:
        try:
            with Image.open(io.BytesIO(base64.b64decode(picture.base64)), formats=["PNG"]) as image:
                if image.width * image.height > 40_000_000:
                    continue
                image.save(png := io.BytesIO(), "PNG")
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
            continue
        yield png.getvalue(), picture.caption or picture.name


def cell_blocks(ran: Ran, anchor: str) -> Iterator[b.Block]:
    marks = ", which failed" * bool(ran.cell.error)
    yield b.Paragraph([b.Words(f"Cell {ran.number}{marks}")], "label", anchor)
    yield b.Listing(ran.cell.code, is_code=True)
    yield from map(b.Listing, filter(None, (output_of(ran.cell), ran.cell.error)))


def output_of(cell: Cell) -> str:
    """Without the sandbox's word on its charts, which a document holds and does not point to."""
    return re.sub(r"(?m)^\[a chart was saved as .*\]$\n?", "", cell.output).rstrip()


def data_blocks(loaded: Loaded) -> Iterator[b.Block]:
    for table in loaded.tables:
        size = f"{counted(table.rows, 'row')} and {counted(len(table.columns), 'column')}"
        origin = f": {size}, from {table.file or 'a DataFrame'}."
        yield b.Paragraph([b.Words(table.name, is_bold=True), b.Words(origin)])
        yield from b.listed_as(table.notes)
    for file in loaded.files:
        yield b.said(f"SHA-256 of {file.name}: {file.sha256}", "aside")
    versions = ", ".join(f"{name} {version}" for name, version in loaded.libraries.items())
    yield b.said(f"Made with {versions}.", "aside")
