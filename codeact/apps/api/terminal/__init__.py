"""Shows a run's events on stderr. Text from models and cells is never read as markup."""

import contextlib
import os
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from rich.console import Console, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from codeact.apps.api.answer import Answer
from codeact.apps.api.terminal.tree import tree
from codeact.apps.api.terminal.views import Margin, at_work, heading, note, plan, spinner
from codeact.core.events import (
    Cell,
    Closed,
    Doubted,
    Drafted,
    Drew,
    Event,
    Finished,
    Loaded,
    Noted,
    Notice,
    Opened,
    Planned,
    Progress,
    Prompted,
    Proposed,
    Refused,
    Replied,
    Started,
)
from codeact.core.text import counted, printable, wrapped
from codeact.models.model import describe_model
from codeact.records.transcript import Span, Trace
from codeact.render.citations import cited

MAX_WARNINGS = 12


def discard(stream: IO[str]) -> None:
    """For a pipe whose reader has gone: else the flush at exit fails on it again."""
    with contextlib.suppress(OSError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


class ErrorConsole(Console):
    def __init__(self) -> None:
        super().__init__(stderr=True, highlight=False, force_jupyter=False)
        if not self.is_terminal:
            self.width = 5000  # a log's lines are not wrapped

    def on_broken_pipe(self) -> None:
        """Nobody reads the progress any more. rich would exit, but the answer is still wanted."""
        self.quiet = True
        discard(self.file)


class Terminal:
    def __init__(self) -> None:
        self._console = ErrorConsole()
        self._live: Live | None = None
        self._questions = 0
        self._is_introduced = self._is_own_cell = False
        self.told: set[str] = set()
        """The warnings from reading that have been shown: every answer has them."""
        self._notes: tuple[str, ...] = ()
        self._proposed: str | None = None
        self._trace = Trace()
        self._heading: Span | None = None
        self._thinking: dict[Span, Drafted | None] = {}
        self._cell: Proposed | Planned | None = None
        self._held: list[Event] = []
        self._is_after_note = False
        self._tenth: tuple[str, int] | None = None
        self._lock = threading.Lock()  # downloads and builds report from their own threads

    def __call__(self, event: Event) -> None:
        with self._lock:
            if isinstance(event, Started):
                self._trace, self._heading, self._cell = Trace(), None, None
                self._thinking, self._held = {}, []
            if not isinstance(event, Drew):
                self._trace.add(event)
            match event:
                case Progress():
                    self._progress(event)
                case _ if self._trace.has_spans:
                    self._among_spans(event)
                case Prompted():
                    self._passing(spinner("Thinking"))
                case Drafted() if event.prose or event.code:
                    self._passing(plan(event.prose, event.code))
                case Drafted():
                    pass
                case _:
                    self.settle()
                    self._record(event)

    def footer(self, answer: Answer) -> None:
        """What follows the answer: its figures' cells, its warnings and files, time and tokens."""
        for line in cited(answer.citations, self._questions):
            self._line(line, "dim")
        if answer.verified:
            self._line("Confirmed: a clean run on the same data gives the same.", "green")
        warnings = [warning for warning in answer.warnings if warning not in self.told]
        if old := len(answer.warnings) - len(warnings):
            self._line(f"Still in doubt: {counted(old, 'point')} from reading the files.", "yellow")
        self.told.update(warning for warning in warnings if warning.endswith(self._notes))
        if len(warnings) > MAX_WARNINGS:  # the last ones are about the answer itself
            cut = len(warnings) - MAX_WARNINGS + 1
            warnings[MAX_WARNINGS // 2 : MAX_WARNINGS // 2 + cut] = [
                f"{cut} more are left out here; `codeact inspect` and --json list them."
            ]
        self.handed_over(answer.files, warnings)
        if self._trace.has_spans:
            for row in (Text(), *tree(self._trace.root, self._console.width)):
                self._console.print(row, soft_wrap=True)
        usage = answer.usage
        tokens = (
            "tokens not reported"
            if usage.prompt_tokens is None or usage.completion_tokens is None
            else f"{usage.prompt_tokens:,} tokens in, {usage.completion_tokens:,} out"
        )
        calls = f"{usage.calls} model call{'' if usage.calls == 1 else 's'}"
        cost = f"{calls} · {tokens}" if answer.model else "no model"
        self._line(f"{answer.seconds:.1f} s · {cost}", "dim")

    def handed_over(self, files: Sequence[Path], warnings: Sequence[str]) -> None:
        for warning in warnings:
            self._line(f"Warning: {warning}", "yellow")
        for path in files:
            self._console.print(Text(printable(f"Wrote {path}")), soft_wrap=True)

    def _among_spans(self, event: Event) -> None:
        """Spans work at once, but nothing may come between a cell and its output, or its prompt."""
        span = self._trace.span(getattr(event, "span", 0))
        is_declined = (
            isinstance(self._cell, Proposed)
            and isinstance(event, Prompted | Refused | Closed)
            and event.span == self._cell.span
        )
        if is_declined or isinstance(event, Cell | Finished):
            self._cell = None
        match event:
            case Prompted():
                self._thinking[span] = None
            case Drafted():
                self._thinking[span] = event if event.prose or event.code else None
            case Replied() | Closed():
                self._thinking.pop(span, None)
            case Noted() | Doubted() | Refused():
                self._held.append(event)
            case Opened():
                pass
            case _:
                self.settle()
                self._record(event)
        if isinstance(event, Proposed | Planned):
            self._cell = event
        while self._held and not self._cell:
            self.settle()
            self._record(self._held.pop(0))
        if isinstance(event, Finished):
            self._thinking.clear()
            self._end_notes()
        if isinstance(self._cell, Proposed) or not (self._thinking or self._cell):
            self.settle()
        else:
            self._passing(at_work(self._thinking, is_running=bool(self._cell)))

    def _introduce(self, span: Span) -> None:
        """Say whose work follows, if that has changed."""
        self._end_notes()
        if span is not (self._heading or self._trace.root):
            self._console.print(heading(span))
        self._heading = span

    def _note(self, event: Noted) -> None:
        span, text = self._trace.span(event.span), note(event.text)
        line = Text.assemble(heading(span), ": ", text)
        if span is not self._heading and "\n" not in line and line.cell_len <= self._console.width:
            self._console.print(line)
        else:
            if span is not self._heading:
                self._console.print(heading(span))
            self._console.print(Margin("┆ ", text))
        self._heading, self._is_after_note = span, True

    def _end_notes(self) -> None:
        if self._is_after_note:
            self._console.print()
        self._is_after_note = False

    def _record(self, event: Event) -> None:
        if isinstance(event, Refused | Proposed | Planned | Doubted):
            self._introduce(self._trace.span(event.span))
        match event:
            case Noted():
                self._note(event)
            case Finished():
                self._end_notes()
            case Notice():
                self._line(event.text, "yellow")
            case Refused():
                self._line(event.problem, "yellow")
            case Loaded():
                self._notes = tuple(f": {note}" for table in event.tables for note in table.notes)
            case Started():
                self._questions = event.number or self._questions + 1
                self._is_own_cell = event.is_code
                if not (self._is_introduced or event.is_code):
                    self._is_introduced = True
                    how = f" · strategy: {event.strategy}" * (event.strategy != "act")
                    self._line(f"{_introduction(event)} · sandbox: {event.sandbox}{how}", "dim")
            case Proposed():
                self._proposed = event.code
                self._console.print(plan(event.preface, event.code, event.number))
            case Planned():
                if event.code != self._proposed and not self._is_own_cell:
                    self._console.print(plan(event.preface, event.code, event.number))
                self._proposed = None
                self._passing(spinner("Running"))
            case Doubted():
                for doubt in event.doubts:
                    self._line(f"{'Sent back' if event.sent_back else 'Check'}: {doubt}", "yellow")
                self._console.print()
            case Cell() if not self._is_own_cell:
                for text, style in ((event.output, "dim"), (event.error, "red")):
                    if text:
                        self._console.print(Margin("  ", Text(printable(text), style)))
                self._console.print()

    def _line(self, text: str, style: str = "") -> None:
        text = wrapped(printable(text), self._console.file)
        self._console.print(Text(text, style), soft_wrap=True)

    def _progress(self, event: Progress) -> None:
        if not event.total:
            self._passing(spinner(event.task))
            return
        share = min(1, event.done / event.total)
        row = Table.grid(padding=(0, 1))
        row.add_row(Text(printable(event.task)), ProgressBar(1, share, width=30), f"{share:.0%}")
        self._passing(row)
        tenth = (event.task, int(share * 10))
        if not self._console.is_interactive and tenth != self._tenth:  # a log gets a few lines
            self._tenth = tenth
            self._line(f"{event.task}: {share:.0%}")

    def _passing(self, view: RenderableType) -> None:
        """Show something until the next event takes its place."""
        if self._live:
            self._live.update(view)
        elif self._console.is_interactive:
            self._live = Live(
                view,
                console=self._console,
                transient=True,
                refresh_per_second=12,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._live.start(refresh=True)

    def settle(self) -> None:
        if self._live:
            self._live.stop()
            self._live = None


def _introduction(event: Started) -> str:
    if event.model is None:
        return f"Replaying, with no model: {event.question}"
    return f"Model: {describe_model(event.model, event.host, event.private)}"
