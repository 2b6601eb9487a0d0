"""A question's answer, charts, cells and spans, and a run's files, as the blocks of a document."""

import base64
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import PurePath

from codeact.core.events import Drew, Finished, Loaded
from codeact.core.text import counted, listed
from codeact.core.values import to_rows, to_text
from codeact.records.transcript import CellRecord, Remark, Span
from codeact.render import outline
from codeact.render.document import blocks as b
from codeact.render.document.wording import grids_of
from codeact.render.figures import for_people, tables_in

MAX_REMARK_CHARS = 2000
MAX_PIXELS = 40_000_000
_BOLD = re.compile(r"\*\*([^\s*][^\n*]*)(?<!\s)\*\*")


def answer_blocks(
    end: Finished, whole: int = 0, first: int = 0, is_for_paper: bool = False
) -> Iterator[b.Block]:
    """Yield an answer's value and words. A table of over `whole` rows shows only its `first`."""
    end = for_people(end)
    value = to_text(end.value)
    is_value_shown = end.value is not None and end.text.startswith(value)
    named = [*tables_in(end.value)] if is_value_shown else []
    if any(to_rows(table) for _, table in named):
        for name, table in named:
            if not (rows := to_rows(table)):
                yield from prose(to_text(table))
                continue
            total = len(rows.cells) + rows.more
            shown = rows.cells[:first] if 0 < whole < total else rows.cells
            size = f"{total:,} rows × {len(rows.names)} columns"
            if len(shown) < total:
                size += f"; these are the first {len(shown)}"
            caption = [b.Words(size)] if len(shown) < total or len(rows.names) > 8 else []
            if name:
                yield b.Paragraph([b.Words(name, True)])
            grid = b.Grid(rows.names, rows.numeric, shown, caption)
            yield replace(grid, on_paper=grids_of(table)) if is_for_paper else grid
        yield from prose(end.text.removeprefix(value))
    elif is_value_shown and re.fullmatch(r".{,59}[^.!\n]", value):  # It is short, and no sentence.
        yield b.plain(value, "lead")
        yield from prose(end.text.removeprefix(value))
    else:
        yield from prose(end.text)


def prose(text: str, tone: b.Tone = "body") -> Iterator[b.Block]:
    """Yield a model's words. Of its Markdown, only bold type is kept; columns stay lined up."""
    if re.search(r"(?m)\S {2,}\S|^\||^  ", text):
        yield b.Listing(text.strip("\n"), "columns")
        return
    for line in filter(str.strip, text.splitlines()):
        pieces = enumerate(_BOLD.split(line))
        yield b.Paragraph([b.Words(piece, at % 2 == 1) for at, piece in pieces if piece], tone)


def step_blocks(step: CellRecord | Remark, anchor: str = "") -> Iterator[b.Block]:
    """Yield a cell or a remark, with the role whose it is."""
    role = outline.path_of(step.span)
    if isinstance(step, CellRecord):
        heading, *listings = cell_blocks(step, anchor, role)
        yield from (heading, *prose(step.preface), *listings)
        return
    text = step.text.strip()
    if len(text) > MAX_REMARK_CHARS:
        text = text[:MAX_REMARK_CHARS] + "…"
    yield from prose(
        f"{role}: {text}" if role else text, "doubt" if step.kind == "doubt" else "quote"
    )


def cell_blocks(cell: CellRecord, anchor: str, role: str = "") -> Iterator[b.Block]:
    """Yield a cell's label, code, output and error."""
    label = f"Cell {cell.number}: {role}" if role else f"Cell {cell.number}"
    if cell.error:
        label += ", which failed"
    if cell.is_abandoned:
        label += " (abandoned)"
    yield b.Paragraph([b.Words(label)], "label", anchor)
    yield b.Listing(cell.code, "code")
    if output := output_of(cell):
        yield b.Listing(output)
    if cell.error:
        yield b.Listing(cell.error, "error")


def output_of(cell: CellRecord) -> str:
    """Return a cell's output without the sandbox's notes on its charts, which a document shows."""
    return re.sub(r"(?m)^\[a chart was saved as .*\]$\n?", "", cell.output).rstrip()


def charts_in(pictures: Iterable[Drew]) -> Iterator[b.Picture]:
    """Yield the pictures that are sound. A sandbox made their bytes, so they are encoded anew."""
    from PIL import Image

    for picture in pictures:
        try:
            with Image.open(io.BytesIO(base64.b64decode(picture.base64)), formats=["PNG"]) as image:
                if image.width * image.height > MAX_PIXELS:
                    continue
                image.save(png := io.BytesIO(), "PNG", dpi=image.info.get("dpi"))
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
            continue
        yield b.Picture(png.getvalue(), picture.caption or picture.name)


def timeline(root: Span) -> Iterator[b.Block]:
    """Yield a table of a strategy's spans, with when each ran and what it cost."""
    whole = max(span.at + (span.seconds or 0) for span in root.walk()) or 1
    rows, bars = [], []
    for line in outline.outline(root):
        span, remarks = line.span, filter(None, [line.outcome, *line.remarks])
        rows.append(["· " * (len(line.lasts) - 1) + line.name, *line.figures, " · ".join(remarks)])
        seconds = whole - span.at if span.seconds is None else span.seconds
        bars.append((round(100 * span.at / whole, 1), round(100 * seconds / whole, 1)))
    if rows:
        numeric = [False, True, True, True, False, False]
        yield b.Grid(["role", *outline.FIGURES, ""], numeric, rows, bars=bars)


def data_blocks(loaded: Loaded) -> Iterator[b.Block]:
    """Yield how each file was read, its digest, and the libraries' versions."""
    for database in dict.fromkeys(table.database for table in loaded.tables if table.database):
        names = [table.name for table in loaded.tables if table.database == database]
        # Of a file, a page that is sent on shows only the name.
        label = PurePath(database).name if database.startswith("/") else database
        about = f": a database of {counted(len(names), 'table')}, {listed(names, 30)}."
        yield b.Paragraph([b.Words(label, is_bold=True), b.Words(about)])
    for table in (table for table in loaded.tables if not table.database):
        size = f"{counted(table.rows, 'row')} and {counted(len(table.columns), 'column')}"
        origin = f": {size}, from {listed(loaded.files_of(table), 12) or 'a DataFrame'}."
        yield b.Paragraph([b.Words(table.name, is_bold=True), b.Words(origin)])
        yield from b.bullets(table.notes)
    for file in loaded.files:
        yield b.plain(f"SHA-256 of {file.own_name}: {file.sha256}", "aside")
    versions = ", ".join(f"{name} {version}" for name, version in loaded.libraries.items())
    yield b.plain(f"Made with {versions}.", "aside")
