"""The rows behind an answer's figures, as a line for the terminal and as folds for a page."""

import math
import re
from collections.abc import Iterator, Mapping
from datetime import datetime

import pyarrow as pa

from codeact.core.events import Citation, FigureRows, FirstRows
from codeact.core.table.record import Table
from codeact.core.text import counted, listed
from codeact.core.trails import NOT_TRACED, TableRows, chief_figures, places_of, taken
from codeact.records.transcript import Transcript
from codeact.render.document import blocks as b
from codeact.render.figures import shown_figures

MAX_LINE_CHARS = 160
MAX_COLUMNS = 10
MAX_CELL_CHARS = 60
FEW_FOLDS = 3
"""The folds of more figures than this lie inside one fold."""
_YEAR = re.compile(r"(19|20)\d\d")


def rows_line(transcript: Transcript) -> str:
    """Return an early figure's steps, or its count of rows, or "" if no tracing was tried."""
    citations, known = transcript.end.citations, transcript.first_rows
    if known is None or not (chief := chief_figures(citations)):
        return ""
    if not (traced := [at for at in chief if at in known]):
        return f"{NOT_TRACED.capitalize()}: check the cell."
    single = [at for at in traced if "\n" not in known[at].steps] or traced
    amounts = [at for at in single if not _YEAR.fullmatch(citations[at].figure)] or single
    plain = [at for at in amounts[:FEW_FOLDS] if _is_plain(known[at].steps)]
    first = known[(plain or amounts)[0]]
    sizes = first.steps.partition("\n")[0] if "\n" in first.steps else _sizes(first)
    told, figure = first.steps if plain else sizes, citations[first.citation].figure
    if len(chief) == 1:
        return f"Rows: {told}"
    signed = re.search(rf"(?<![\w.,])[-−]?{re.escape(figure)}(?![\w]|[.,]\d)", transcript.end.text)
    shown = shown_figures(transcript.end).get(figure, signed[0] if signed else figure)
    return f"Rows of {shown}: {told}"


def _is_plain(steps: str) -> bool:
    """Whether steps can be read at a glance."""
    return len(steps) <= MAX_LINE_CHARS and not re.search(
        r"\n|→ with \(|the values|a function", steps
    )


def _sizes(figure: FigureRows) -> str:
    return listed([*dict.fromkeys(map(_size, figure.tables))])


def row_folds(transcript: Transcript, tables: Mapping[str, Table]) -> list[b.Block]:
    """Return a fold for each figure. Without its table, a fold has the steps and no rows."""
    citations, known = transcript.end.citations, transcript.first_rows
    if known is None:
        return []
    folds, as_shown = list[b.Block](), shown_figures(transcript.end)
    for at in chief_figures(citations):
        cited = citations[at]
        text = as_shown.get(cited.figure, cited.figure)
        if figure := known.get(at):
            folds.append(_fold(text, figure, tables))
        else:
            folds.append(b.Fold(f"{text}: {NOT_TRACED}", [*cell_behind(cited, transcript)]))
    return folds if len(folds) <= FEW_FOLDS else [b.Fold("The rows behind the figures", folds)]


def _fold(text: str, figure: FigureRows, tables: Mapping[str, Table]) -> b.Fold:
    steps, *of_cells = figure.steps.split("\n")
    blocks: list[b.Block] = []
    lines = of_cells or [steps]
    share = math.ceil(len(figure.tables) / len(lines))
    for at, line in enumerate(lines):
        blocks.append(b.plain(line))
        for rows in figure.tables[at * share : (at + 1) * share]:
            blocks += _first_rows(rows, tables)
    return b.Fold(f"{text}: {steps if of_cells else _sizes(figure)}", blocks)


def _size(rows: FirstRows) -> str:
    return f"{'rows' if rows.count is None else counted(rows.count, 'row')} of {rows.table}"


def cell_behind(cited: Citation, transcript: Transcript) -> Iterator[b.Block]:
    """Yield what a reader can check in the place of a figure's rows."""
    is_own = cited.question in (None, transcript.number) or not transcript.number
    if own := [cell for cell in transcript.cells if is_own and cell.number == cited.cell]:
        yield b.plain(f"It is from cell {cited.cell}:")
        yield b.Listing(own[0].code, "code")
    elif cited.cell:
        yield b.plain(f"It is from cell {cited.cell} of question {cited.question}.")
    else:
        yield b.plain(f"It is worked out from {listed(cited.operands)}.")


def _first_rows(first: FirstRows, tables: Mapping[str, Table]) -> Iterator[b.Block]:
    table = tables.get(first.table)
    if first.query:
        yield b.Listing(first.query, "columns")
    elif table and (rows := TableRows.at(table, first.columns, first.positions)):
        yield rows_grid(rows, len(first.positions), first.count)


def rows_grid(rows: TableRows, limit: int, count: int | None = None) -> b.Grid:
    """Return the first of `count` rows, each with its line. The used columns come first."""
    positions, count = rows.positions[:limit], count or len(rows.positions)
    data, places = taken(rows.table, positions).data, places_of(rows.table, positions)
    hidden = (*rows.columns, "source_file") if "file" in places else rows.columns
    others = [name for name in data.column_names if name not in hidden]
    names = [*rows.columns, *others][: max(MAX_COLUMNS, len(rows.columns))]
    numeric = [name != "file" for name in places]
    numeric += [_is_number(data.schema.field(name).type) for name in names]
    columns = [*places.values(), *(data[name].to_pylist() for name in names)]
    texts = [[*map(_text, column)] for column in columns]
    caption = f"{rows.table.name}: {counted(count, 'row')}"
    if count > len(data):
        caption = f"{rows.table.name}: the first {len(data):,} of {count:,} rows"
    if rows.columns:
        caption += f". Used: {listed(rows.columns, 12)}."
    return b.Grid([*places, *names], numeric, [*zip(*texts, strict=True)], [b.Words(caption)])


def _is_number(kind: pa.DataType) -> bool:
    return bool(
        pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    )


def _text(value: object) -> str:
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    text = "" if value is None else f"{value:.12g}" if isinstance(value, float) else str(value)
    text = " ".join(text.split())
    return text if len(text) <= MAX_CELL_CHARS else f"{text[:MAX_CELL_CHARS]}…"
