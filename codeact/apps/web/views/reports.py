"""A report, with the evidence that each of its marks opens, and the rows behind its figures."""

from collections.abc import Iterator
from typing import NamedTuple

from codeact.apps.web.views.blocks import Figures, Json, blocks_view
from codeact.apps.web.views.turns import step_view, value_blocks
from codeact.core.values import to_rows
from codeact.records import ReportState
from codeact.records.report_state import Finding
from codeact.render.export.report import report_document
from codeact.review.grounding import find_figures
from codeact.review.grounding.figures import Figure


class _Number(NamedTuple):
    """A number in a finding's result."""

    value: float
    row: int
    source: Json


def report_view(state: ReportState, report: int, picture_address: str) -> Json:
    document = report_document(state)
    evidence, numbers = dict[str, Json](), dict[str, list[_Number]]()
    for finding in state.cited_findings:
        own = [*_numbers_of(finding, report)]
        blocks = blocks_view(value_blocks(finding.found.end), Figures())
        for block in blocks:
            _open_figures(block, {}, own)
        cells = [*map(step_view, finding.cells)]
        for mark in (f"cell-{cell.number}" for cell in finding.cells):
            evidence[mark] = {"title": finding.found.title, "blocks": blocks, "cells": cells}
            numbers[mark] = own
    blocks = blocks_view(document.body, Figures(), picture_address)
    for block in blocks:
        _open_figures(block, numbers, [])
    return {
        "title": document.title,
        "byline": document.byline,
        "blocks": blocks,
        "evidence": evidence,
    }


def _numbers_of(finding: Finding, report: int) -> Iterator[_Number]:
    end, place = finding.found.end, {"report": report, "turn": finding.number}
    texts: Iterator[tuple[str, int, Json, list[str]]]
    if table := to_rows(end.value):
        texts = (
            (text, row, {"cell": (row, at)}, [*cells[: min(at, 1)], table.names[at]])
            for row, cells in enumerate(table.cells)
            for at, text in enumerate(cells)
            if table.numeric[at]
        )
    else:
        texts = (
            (cited.figure, 0, {"figure": at}, [*cited.labels] or [finding.found.title])
            for at, cited in enumerate(end.citations)
        )
    for text, row, where, labels in texts:
        try:
            yield _Number(float(text), row, {"place": place | where, "label": " · ".join(labels)})
        except ValueError:  # A missing value, or a label, has no rows to show.
            continue


def _open_figures(block: Json, numbers: dict[str, list[_Number]], own: list[_Number]) -> None:
    """Give a block's figures their sources: by the mark that follows each, or else among `own`."""
    for line in filter(None, [block.get("words"), *block.get("items", ())]):
        cited, pieces = own, list[Json]()
        for piece in line[::-1]:
            cited = numbers.get(piece["mark"], []) if "mark" in piece else cited
            pieces[:0] = [piece] if "mark" in piece else _split(piece, cited)
        line[:] = pieces
    marks = (piece["mark"] for piece in block.get("caption", ()) if "mark" in piece)
    cited = numbers.get(next(marks, ""), own)
    for row, cells in enumerate(block.get("cells", ())):
        of_row = [number for number in cited if number.row == row]
        for cell, is_numeric in zip(cells, block["numeric"], strict=True):
            if is_numeric:
                cell[:] = [part for piece in cell for part in _split(piece, of_row, True)]


def _split(piece: Json, numbers: list[_Number], is_cell: bool = False) -> list[Json]:
    """Cut out each figure that is exactly one of the numbers, as they round."""
    text, done, pieces = piece["text"], 0, []
    for figure in find_figures(text):
        # In a sentence, a small whole number may count anything, and would match by chance.
        is_telling = is_cell or (figure.is_amount and not figure.text.isdecimal())
        is_telling = is_telling or (figure.is_amount and len(figure.text) > 2)
        meant = [number for number in numbers if is_telling and _rounds_to(number.value, figure)]
        if len(meant) == 1:
            pieces.append(piece | {"text": text[done : figure.start]})
            pieces.append(piece | {"text": figure.text, "source": meant[0].source})
            done = figure.end
    return [one for one in (*pieces, piece | {"text": text[done:]}) if one["text"]]


def _rounds_to(value: float, figure: Figure) -> bool:
    readings = (one for one in figure.readings if not one.foreign)
    return any(abs(abs(value) - abs(one.value)) <= one.step * 0.500001 for one in readings)
