"""Runs one cell on a branch, with the user's word if they asked for that, and records it."""

import asyncio
import base64
import functools
from dataclasses import dataclass

from codeact.agent.prompting.observations import lacking
from codeact.agent.run.branch import Branch
from codeact.agent.run.budget import Stopped
from codeact.agent.run.inquiry import Inquiry
from codeact.core.cell import Result
from codeact.core.charts import charts_of
from codeact.core.events import Cell, Drew, Planned, Proposed
from codeact.core.threads import in_thread
from codeact.kernel.link import Tools
from codeact.review.grounding import Entry, chart_evidence, judge_charts

MAX_PICTURE_BYTES = 2 * 2**20
MAX_DRAWN_BYTES = 8 * 2**20
"""Of pictures in the record of one question. All are handed over as files."""


@dataclass(frozen=True)
class Cells:
    inquiry: Inquiry
    branch: Branch
    span: int

    async def run(
        self, code: str, preface: str = "", since: int | None = None, tools: Tools | None = None
    ) -> Entry:
        """`since` is how many cells the branch had when the model wrote this one."""
        async with self.inquiry.cell_turn:
            code = await self._confirmed(code, preface)
            emit, kernel, ledger = self.inquiry.emit, self.branch.kernel, self.branch.ledger
            emit(Planned(code, preface, ledger.cells_run + 1, self.span))
            try:
                result = await kernel.run(code, tools or self.inquiry.tools_for(code))
            except asyncio.CancelledError:
                if cut := kernel.interrupted:  # what it had assigned by then stays
                    ledger.record(code, cut)
                    emit(Cell(code, cut.output, cut.error))
                raise
            handover = self.branch.handover
            new = {name: file for name, file in result.files.items() if not handover.has(file)}
            handover.collect(result)
            entry = ledger.record(code, result, 0 if since is None else len(ledger.entries) - since)
            ledger.admit(entry, chart_evidence(entry))
            is_doubted = bool((drawing := judge_charts(ledger, entry)) and drawing.problem)
            for chart in charts_of(result) if is_doubted else ():
                handover.distrust(chart.file)
            if module := lacking(result):
                self.inquiry.warn(
                    f"The code wanted {module}, which the sandbox lacks. "
                    "To add a package that you trust, pass --package NAME."
                )
            self._report(entry, result, new, is_doubted)
            self.inquiry.tools.check_cluster()
            return entry

    async def _confirmed(self, written: str, preface: str) -> str:
        number, code = self.branch.ledger.cells_run + 1, written
        while confirm := self.inquiry.confirm:
            if not self.inquiry.is_stopped:
                said = preface if code == written else ""
                self.inquiry.emit(Proposed(code, said, number, self.span))
                wanted = await in_thread(functools.partial(confirm, code))
            if self.inquiry.is_stopped or not wanted:
                self.inquiry.is_stopped = True
                raise Stopped(f"Stopped before cell {number} ran (--confirm).")
            if wanted is True or wanted == code:  # type: ignore[comparison-overlap]
                break
            code = wanted
        return code

    def _report(
        self, entry: Entry, result: Result, files: dict[str, bytes], is_doubted: bool
    ) -> None:
        emit = self.inquiry.emit
        emit(Cell(entry.code, result.output, result.error))
        for called in result.called:
            emit(called)
        captions = {chart.file: chart.caption for chart in charts_of(result)}
        for name in filter(files.__contains__, {**captions, **files}):  # in the order drawn
            content = files[name]
            room = min(MAX_PICTURE_BYTES, MAX_DRAWN_BYTES - self.inquiry.drawn)
            if content.startswith(b"\x89PNG") and len(content) <= room:
                self.inquiry.drawn += len(content)
                emit(
                    Drew(
                        name, base64.b64encode(content).decode(), captions.get(name, ""), is_doubted
                    )
                )
        for reused in self.branch.ledger.reused(entry):
            emit(reused)
