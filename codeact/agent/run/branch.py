"""One line of work: a kernel, the cells that have run in it, and the files that they wrote."""

import asyncio
import base64
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from codeact.core.cell import Keeps, Result
from codeact.core.charts import charts_of
from codeact.core.events import Cell, Drew, Emit, Event, Planned
from codeact.kernel.formulas import LiveFormulas
from codeact.kernel.kernel import Kernel
from codeact.kernel.link import Tools
from codeact.kernel.output_files import Handover
from codeact.review.grounding import Entry, Ledger, chart_evidence, judge_charts

MAX_PICTURE_BYTES = 2 * 2**20
MAX_DRAWN_BYTES = 8 * 2**20
"""The room for pictures in the record of one question. All are still handed over as files."""


@dataclass(frozen=True, eq=False)
class CompletedStep:
    """A plan that has run, or an answer in words."""

    plan: str
    """The plan as the model wrote it."""
    cells: Sequence[Entry] = ()
    answer: str = ""
    """Empty if it is not grounded: typed figures are not read back as if a cell had given them."""


@dataclass(eq=False)
class Branch:
    kernel: Kernel
    ledger: Ledger
    handover: Handover = field(default_factory=Handover)
    work: list[CompletedStep] = field(default_factory=list)
    """What has been done for the open question."""
    _picture_sizes: list[int] = field(default_factory=list)
    """The sizes of the pictures in the record. Forks share this list."""

    def fork(self) -> "Branch":
        """A copy, which starts no sandbox until a cell needs one."""
        kernel, ledger = self.kernel.fork(), self.ledger.fork()
        return replace(
            self, kernel=kernel, ledger=ledger, handover=self.handover.copy(), work=[*self.work]
        )

    async def begin_question(self, text: str) -> bool:
        """Open a question. Return whether changes to the tables by the last one were undone."""
        was_undone = await self.kernel.settle_tables()
        self.ledger.begin(text)
        return was_undone

    def end_question(self, keeps: Keeps) -> None:
        """Say which of the question's changes to the tables the next one finds."""
        if self.ledger.current:
            self.ledger.end_question(keeps)
            self.kernel.end_question(keeps, len(self.ledger.questions))

    def live_formulas(self) -> LiveFormulas:
        """Return the test of which formulas in the open question's workbooks may stay live."""
        ledger = self.ledger
        return LiveFormulas(ledger.asked.text, [e.code for e in ledger.entries], ledger.tables)

    def take_handover(self) -> Handover:
        """Return the open question's files, and give the next question room for its own."""
        handover, self.handover, self._picture_sizes = self.handover, Handover(), []
        return handover

    async def execute(
        self,
        code: str,
        emit: Emit,
        tools: Tools | None = None,
        preface: str = "",
        span: int = 0,
        since: int | None = None,
    ) -> Entry:
        """Run a cell, record it in the ledger and as events, and collect its files.

        Every cell runs through here: the model's, the user's own, and those of a saved run.
        `since` is how many cells the branch had when the model wrote this one.
        """
        ledger = self.ledger
        emit(Planned(code, preface, ledger.cells_run + 1, span))
        try:
            result = await self.kernel.run(code, tools)
        except asyncio.CancelledError:
            if cut := self.kernel.interrupted:  # What the cell had assigned by then stays.
                ledger.record(code, cut)
                emit(Cell(code, cut.output, cut.error))
            raise
        new = {name: file for name, file in result.files.items() if not self.handover.has(file)}
        self.handover.collect(result)
        entry = ledger.record(code, result, 0 if since is None else len(ledger.entries) - since)
        ledger.admit(entry, chart_evidence(entry))
        drawing = judge_charts(ledger, entry)
        is_doubted = bool(drawing and drawing.problem)
        if is_doubted:
            for chart in charts_of(result):
                self.handover.distrust(chart.file)
        emit(Cell(code, result.output, result.error))
        events: list[Event] = [*result.called, *self._pictures(result, new, is_doubted)]
        for event in events + ledger.reused(entry):
            emit(event)
        return entry

    def _pictures(
        self, result: Result, files: dict[str, bytes], is_doubted: bool
    ) -> Iterator[Drew]:
        """The pictures among the files that fit in the record, in the order they were drawn."""
        captions = {chart.file: chart.caption for chart in charts_of(result)}
        for name in {**captions, **files}:
            content = files.get(name, b"")
            room = min(MAX_PICTURE_BYTES, MAX_DRAWN_BYTES - sum(self._picture_sizes))
            if content.startswith(b"\x89PNG") and len(content) <= room:
                self._picture_sizes.append(len(content))
                encoded = base64.b64encode(content).decode()
                yield Drew(name, encoded, captions.get(name, ""), is_doubted)
