"""Asks the sandbox for the trails of an answer's figures, table cells and chart marks."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from codeact.agent.rows.needed import needed_cells
from codeact.agent.rows.reply import in_cells, trails_in, worked_out
from codeact.agent.rows.wanted import described
from codeact.agent.run import Branch
from codeact.core.cell import Result
from codeact.core.cell_tools import BUILT_IN
from codeact.core.errors import SandboxError
from codeact.core.events import Emit, Finished, RowsNamed, Traced
from codeact.core.table.record import Table
from codeact.core.text import counted
from codeact.core.trails import CellAt, FigureAt, MarksOf, Place, Trail, chief_figures, has_lines
from codeact.core.values import to_rows
from codeact.records.transcript import CellRecord
from codeact.review.grounding import Entry, Ledger, find_figures

MAX_ROWS = 500_000
"""An answer about larger tables has its figures traced only when somebody asks."""
QUICK_SECONDS = 5
"""How long tracing may hold an answer back."""
MAX_CELLS = 12
"""How many of the table cells that hold the same figure are traced."""


async def trace_answer(branch: Branch, end: Finished, emit: Emit) -> None:
    """Emit the trails of the open question's figures, if that is quick."""
    size = sum(table.rows for table in branch.ledger.tables if not table.is_remote)
    if size <= MAX_ROWS:
        await trace_figures(branch, len(branch.ledger.questions), end, emit, QUICK_SECONDS)


async def trace_figures(
    branch: Branch, question: int, end: Finished, emit: Emit, seconds: float | None = None
) -> None:
    """Emit the trails of all the figures in the answer that a question ended with."""
    if not (chief := chief_figures(end.citations)):
        return
    places = [FigureAt(index) for index in range(len(end.citations))]
    found = await trace(branch, question, end, places, seconds=seconds)
    trails = {index: some[0] for index, some in enumerate(found) if some}
    emit(Traced(trails))
    emit(RowsNamed(tuple(trails[at].first_rows(at) for at in chief if at in trails)))


async def trace(
    branch: Branch,
    question: int,
    end: Finished,
    places: Sequence[Place],
    has_formulas: bool = False,
    seconds: float | None = None,
) -> list[list[Trail]]:
    """Return the trails of each place in the answer that a question ended with."""
    operands = {place: _operands(place, end) for place in places}
    cells = _repeats(places, end)
    further = [*operands.values(), *([*some][:MAX_CELLS] for some in cells.values())]
    every = [*dict.fromkeys([*places, *(one for some in further for one in some)])]
    found = await _from_sandbox(branch, question, end, every, has_formulas, seconds)
    for place, own in operands.items():
        if own and isinstance(place, FigureAt) and all(map(found.get, own)):
            parts = [found[operand][0] for operand in own]
            found[place] = [worked_out(end.citations[place.index].figure, parts)]
    for place, labels in cells.items():
        parts = [replace(one, labels=labels[at]) for at in labels for one in found.get(at, [])]
        if parts and not found.get(place):
            found[place] = [in_cells(end.citations[place.index].figure, len(labels), parts)]
    return [found.get(place, []) for place in places]


async def trace_apart(
    branch: Branch, cells: Sequence[CellRecord], end: Finished, place: Place
) -> list[Trail]:
    """Trace the result of cells that ran elsewhere, on these same tables as they were read."""
    ledger = Ledger(branch.ledger.tables)
    for cell in cells:  # No question has begun, so none of the kernel's own is taken for theirs.
        ledger.skip_to_cell(cell.number - 1)
        ledger.record(cell.code, Result(error=cell.error))
    end = replace(end, citations=tuple(replace(one, question=0) for one in end.citations))
    return (await trace(Branch(branch.kernel, ledger), 0, end, [place]))[0]


def _repeats(
    places: Sequence[Place], end: Finished
) -> dict[FigureAt, dict[Place, tuple[str, ...]]]:
    """Return the cells, with their labels, of each figure that a table holds more than once."""
    if not (table := to_rows(end.value)):
        return {}
    by_text = defaultdict[str, dict[Place, tuple[str, ...]]](dict)
    for row, cells in enumerate(table.cells):
        words = [
            text for text, is_number in zip(cells, table.numeric, strict=True) if not is_number
        ]
        for column, text in enumerate(cells):
            if table.numeric[column]:
                bare = text.rstrip("0").rstrip(".") if re.fullmatch(r"-?\d+\.\d+", text) else text
                by_text[bare][CellAt(row, column)] = (
                    *(words or cells[:1])[:2],
                    table.names[column],
                )
    figures = {FigureAt(at): by_text[cited.figure] for at, cited in enumerate(end.citations)}
    return {place: cells for place, cells in figures.items() if place in places and len(cells) > 1}


def _operands(place: Place, end: Finished) -> list[Place]:
    """Return the figures from which the review has worked this one out, if it has."""
    if not (isinstance(place, FigureAt) and 0 <= place.index < len(end.citations)):
        return []
    figures = [cited.figure for cited in end.citations]
    operands = end.citations[place.index].operands
    is_clear = all(figures.count(operand) == 1 for operand in operands)
    return [FigureAt(figures.index(operand)) for operand in operands] if is_clear else []


async def _from_sandbox(
    branch: Branch,
    question: int,
    end: Finished,
    places: Sequence[Place],
    has_formulas: bool,
    seconds: float | None,
) -> dict[Place, list[Trail]]:
    ledger, kernel = branch.ledger, branch.kernel
    tables = {table.name: table for table in ledger.tables if has_lines(table) or _is_stored(table)}
    known = {(entry.question, entry.number) for entry in ledger.entries}
    sought = {place: _sought(place, question, end) for place in places}
    wanted = {place: one for place, one in sought.items() if one and one["cell"] in known}
    if not (wanted and end.repeatable):
        return {}
    for one in wanted.values():
        one["rivals"] = _rivals(one, ledger, end)
    cells = needed_cells(ledger, kernel.keeps, {one["cell"][0] for one in wanted.values()})
    order = {(cell.question, cell.number): at for at, cell in enumerate(cells)}
    lasts = {cell.question: cell for cell in cells}.values()
    tools = kernel.recorded_tools
    request = {
        "cells": [
            (
                cell.code,
                not cell.result.error,
                kernel.keeps.get(cell.question) if cell in lasts else None,
            )
            for cell in cells
        ],
        "wanted": [
            one | {"cell": order[one["cell"]], "rivals": [order[key] for key in one["rivals"]]}
            for one in wanted.values()
        ],
        "tables": {name: _facts(table, cells) for name, table in tables.items()},
        "built_in": [*BUILT_IN],
        "tools": [*tools.names],
        "has_formulas": has_formulas,
        # The sandbox gives up first, since a cell that the host stops costs a restart.
        "seconds": max(1, int(min(seconds or kernel.timeout, kernel.timeout * 0.8))),
    }
    code = f"__import__('trails.rerun').rerun.trace({json.dumps(request)!r})"
    try:
        ending = (await kernel.probe(code, tools)).ending
    except SandboxError:  # The answer stands without its rows.
        ending = None
    lines = ending.value.split("\n") if ending and isinstance(ending.value, str) else []
    return {
        place: trails_in(line, tables, one.get("text"))
        for (place, one), line in zip(wanted.items(), lines, strict=False)
    }


def _sought(place: Place, question: int, end: Finished) -> dict[str, Any] | None:
    """Describe a place for the sandbox. Its "cell" is a question's number and a cell's."""
    match place:
        case MarksOf(cell):
            return {"kind": "marks", "cell": (question, cell)}
        case FigureAt(index) if 0 <= index < len(end.citations):
            cited = end.citations[index]
            is_computed = end.basis == "computed" and cited.cell == end.citations[0].cell
            figure = described(cited.figure, cited.labels, is_computed)
            return figure | {"kind": "figure", "cell": (cited.question or question, cited.cell)}
        case CellAt(row, column) if end.citations and (table := to_rows(end.value)):
            if 0 <= row < len(table.cells) and 0 <= column < len(table.names):
                where = {
                    "row": row,
                    "column": column - len(table.names),
                    "beside": table.cells[row],
                }
                where |= {"kind": "cell", "cell": (question, end.citations[0].cell)}
                return described(table.cells[row][column]) | where
    return None


def _rivals(sought: dict[str, Any], ledger: Ledger, end: Finished) -> list[tuple[int, int]]:
    """Return the earlier cells from whose output the model may just as well have read a figure."""
    question, cell = sought["cell"]
    if sought["kind"] != "figure" or sought["is_computed"]:
        return []
    figures = find_figures(sought["text"])
    earlier = (e for e in ledger.evidence if e.entry.question == question and e.entry.number < cell)
    showing = (e for e in earlier if len(figures) == 1 and e.text.holds(figures[0], exactly=True))
    return sorted({(question, one.entry.number) for one in showing})


def _is_stored(table: Table) -> bool:
    """Whether a table lies in a database or on a cluster, where a query shows its rows."""
    return table.is_remote or bool(table.catalog)


def _facts(table: Table, cells: Sequence[Entry]) -> dict[str, Any]:
    """Return what the tracer must know of a table. Of a large schema, few tables are named."""
    name = table.name.lower().rpartition(".")[2]
    is_named = table.engine and any(name in cell.code.lower() for cell in cells)
    return {
        "label": _label(table),
        "rows": table.rows,
        "columns": table.data.column_names if is_named else [],
        "key": table.catalog.primary_key if table.catalog else (),
    }


def _label(table: Table) -> str:
    origin = table.origin
    if origin.stacked:
        is_of_files = len({id(one.file) for one in origin.stacked}) == len(origin.stacked)
        return f"{table.name} ({counted(len(origin.stacked), 'file' if is_of_files else 'sheet')})"
    return origin.label if origin.file and not table.totals_of else table.name
