"""Looking at rows, tracing a figure to them, and correcting how a file is read."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

from pydantic import Field, NonNegativeInt
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from codeact.agent.rows import trace_apart
from codeact.apps.web.outdated import has_changed
from codeact.apps.web.problems import NotFound, for_the_page
from codeact.apps.web.queried import queried_table
from codeact.apps.web.routes.requests import (
    Body,
    ShortText,
    body_of,
    reply,
    session_of,
    sessions_of,
)
from codeact.apps.web.session import Session
from codeact.apps.web.views.tables import page_view, shown_columns, table_view
from codeact.apps.web.views.trails import trail_view
from codeact.apps.web.views.turns import step_view
from codeact.apps.web.ways import doubts_like, matches_of, reading_with, ways_to_settle
from codeact.core.errors import InputError
from codeact.core.settings.read_options import ReadOptions
from codeact.core.table.record import Table
from codeact.core.threads import in_thread
from codeact.core.trails import CellAt, FigureAt, MarksOf, TableRows, Trail
from codeact.core.values.large import MAX_ROWS
from codeact.records import ReportState, read_run
from codeact.records.report_state import Finding
from codeact.records.transcript import CellRecord
from codeact.tables import pick_table
from codeact.tables.browse import Arrangement, Browser, Filter
from codeact.tables.raw_sheet import raw_sheet

MAX_PAGE_ROWS = 500


class Place(Body):
    """A figure of an answer, a cell of its table, or the chart that a cell of code drew."""

    turn: int
    """The answer's number, or in a report that of the finding."""
    report: int | None = None
    figure: NonNegativeInt | None = None
    cell: tuple[NonNegativeInt, NonNegativeInt] | None = None
    chart: NonNegativeInt = 0


class Behind(Body):
    """The rows behind one of a place's trails, or behind a part of one."""

    place: Place
    path: tuple[NonNegativeInt, ...] = Field(min_length=1)
    at: NonNegativeInt = 0
    """Which of the trail's tables is meant."""


class PageOf(Body):
    table: str
    behind: Behind | None = None
    filters: tuple[Filter, ...] = ()
    sort: str | None = None
    descending: bool = False
    start: int = Field(0, ge=0, lt=2**40)
    count: int = Field(100, ge=1, le=MAX_PAGE_ROWS)


class SheetOf(Body):
    table: str
    file: NonNegativeInt = 0
    """Which of a stacked table's files is meant."""


class Correction(SheetOf):
    """A choice that settles a doubt, or else some reading options."""

    choice: tuple[NonNegativeInt, NonNegativeInt] | None = None
    """The note's index, and that of its choice."""
    header_row: ShortText | None = None
    range: ShortText | None = None
    types: dict[str, Literal["text", "number", "integer", "date", "boolean"]] | None = None
    undo: bool = False


async def _table(session: Session, name: str) -> Table:
    return pick_table((await session.opened()).tables, name)[0]


async def _finding(session: Session, report: int, number: int) -> tuple[Finding, bool]:
    """Return a report's finding, and whether the data has changed since it was found."""
    state = (await session.opened()).state

    def look_up() -> tuple[Finding, bool]:
        run = read_run(session.reports.path(report))
        if not (finding := ReportState(run.events).finding_of(number)):
            raise NotFound("There is no such finding.")
        return finding, has_changed(run, state.workspace.record(), state.settings.reading)

    return await in_thread(look_up)


async def _trails(session: Session, place: Place) -> list[Trail]:
    conversation, key = await session.opened(), place.model_dump_json()
    if (trails := session.trails.get(key)) is not None:
        return trails
    at = CellAt(*place.cell) if place.cell else MarksOf(place.chart)
    chosen = at if place.figure is None else FigureAt(place.figure)
    if place.report:
        finding, is_outdated = await _finding(session, place.report, place.turn)
        if is_outdated:
            return []
        async with conversation.turn():
            branch = await conversation.state.start_kernel(conversation.emit)
            trails = await trace_apart(branch, finding.cells, finding.found.end, chosen)
    else:
        transcript = session.transcript(place.turn)
        if place.turn <= session.outdated or not transcript.is_finished:
            return []
        trails = await conversation.trace(transcript, chosen)
    return session.trails.put(key, trails)


def _cells_of_answer(session: Session, place: Place) -> tuple[str, Sequence[CellRecord]]:
    """Return what kind of source a place in an answer has, and the cells up to its own."""
    transcript, number, source = session.transcript(place.turn), place.chart, "cell"
    cells = [cell for cell in transcript.cells if cell.stands]
    if place.figure is not None:
        if place.figure >= len(transcript.end.citations):
            raise NotFound("There is no such figure.")
        citation = transcript.end.citations[place.figure]
        number, source = citation.cell or 0, citation.source or "none"
        if citation.question and citation.question != place.turn:
            cells = session.transcript(citation.question).cells
    last = next((at for at, cell in enumerate(cells, 1) if cell.number == number), len(cells))
    return source, cells[:last]


async def trace(request: Request) -> Response:
    """Return a place's trails, which may be none, and the cell of code that made it."""
    session, place = await session_of(request), await body_of(request, Place)
    cells: Sequence[CellRecord]
    if place.report:
        finding, is_outdated = await _finding(session, place.report, place.turn)
        source, cells = "cell", finding.cells
    else:
        source, cells = _cells_of_answer(session, place)
        await session.opened()
        is_outdated = place.turn <= session.outdated
    trails = await _trails(session, place)
    return reply(
        {
            "source": source,
            "isOutdated": is_outdated,
            "trails": [trail_view(trail, [at]) for at, trail in enumerate(trails)],
            "cells": [step_view(cell) for cell in cells if cell.stands],
        }
    )


async def _rows_behind(session: Session, behind: Behind) -> TableRows:
    try:
        first, *parts = behind.path
        trail = (await _trails(session, behind.place))[first]
        for part in parts:
            trail = trail.parts[part]
        return trail.rows[behind.at]
    except IndexError:
        raise NotFound("These rows are no longer traced.") from None


async def _queried(session: Session, rows: TableRows) -> Table:
    return session.queried.get(str(rows.query)) or session.queried.put(
        str(rows.query), await queried_table(await session.opened(), rows)
    )


async def queried(request: Request) -> Response:
    """Describe the table of the rows behind a figure from a database."""
    session, behind = await session_of(request), await body_of(request, Behind)
    if not (found := await _rows_behind(session, behind)).query:
        raise NotFound("These rows lie in no database.")
    table = await _queried(session, found)
    view = await in_thread(lambda: table_view(table))
    return reply(view | {"mayHaveMore": found.count is None and table.rows == MAX_ROWS})


async def rows(request: Request) -> Response:
    session, page = await session_of(request), await body_of(request, PageOf)
    within = await _rows_behind(session, page.behind) if page.behind else None
    if within and within.query:
        table, within = await _queried(session, within), None
    else:
        table = within.table if within else await _table(session, page.table)
    key = page.model_dump_json(exclude={"start", "count"})

    def work() -> dict[str, Any]:
        if not (browser := session.browsers.get(key)):
            how = Arrangement(page.filters, page.sort, page.descending)
            browser = Browser(table, how, within.positions if within else None)
        session.browsers.put(key, browser)
        positions, data = browser.page(page.start, page.start + page.count)
        return {
            "count": browser.count,
            "rows": page_view(table, shown_columns(table), positions, data),
        }

    return reply(await in_thread(work))


async def sheet(request: Request) -> Response:
    session, body = await session_of(request), await body_of(request, SheetOf)
    table, tables = await _table(session, body.table), (await session.opened()).tables
    if body.file >= len(table.origins):
        raise NotFound("The table has no such file.")
    found = await in_thread(lambda: raw_sheet(table, table.origins[body.file], tables))
    if not found:
        return reply()
    rows = [
        {"line": row.line, "role": row.role, "cells": [*map(_flat, row.cells)]}
        for row in found.rows
    ]
    is_corrected = session.settings != session.models.settings
    return reply(
        {
            "rows": rows,
            "isWhole": found.is_whole,
            "lineWord": found.line_word,
            "isCorrected": is_corrected,
        }
    )


def _flat(cell: str) -> str:
    """Return a cell on one line, with any indent that it has."""
    return re.sub(r"[\r\n]+", " ", cell).rstrip()


async def correct(request: Request) -> Response:
    session, body = await session_of(request), await body_of(request, Correction)
    table, reading = await _table(session, body.table), session.folder.about.reading
    keywords = body.model_dump(include={"header_row", "range", "types"}, exclude_none=True)
    origins = (
        table.origins[body.file : body.file + 1] if body.header_row or body.range else table.origins
    )
    settled, matches = session.folder.about.settled, session.folder.about.matches
    if body.choice:
        try:
            note, at = table.notes[body.choice[0]], body.choice[1]
            alike = doubts_like(note, table)
            if note.choices:
                columns = tuple(name for one in alike for name in one.columns)
                keywords = replace(note, columns=columns).keywords(note.choices[at])
            else:
                way = ways_to_settle(note, table, (await session.opened()).tables)[at]
                reading, matches = reading_with(reading, [way]), matches | matches_of([way])
                origins = ()
        except IndexError:
            raise NotFound("That doubt is settled already.") from None
        settled = [*settled, *(for_the_page(one.fact) for one in alike)]
    for origin in origins:
        if not origin.place:
            raise InputError("Only the reading of a file can be corrected.")
        reading = reading.corrected(origin.place, keywords)
    if body.undo:
        reading, matches, settled = ReadOptions(), {}, []

    async def work() -> None:
        nonlocal session
        session = await sessions_of(request).correct(session, reading, matches)
        session.folder.about.settled = settled
        session.remember()

    await session.job.run("correct", work)
    return reply({"id": session.folder.id})


ROUTES = [
    Route("/conversations/{id}/rows", rows, methods=["POST"]),
    Route("/conversations/{id}/queried", queried, methods=["POST"]),
    Route("/conversations/{id}/trace", trace, methods=["POST"]),
    Route("/conversations/{id}/sheet", sheet, methods=["POST"]),
    Route("/conversations/{id}/corrections", correct, methods=["POST"]),
]
