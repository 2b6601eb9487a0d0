"""Shows a run's events on stderr. Text from models and cells is never read as markup."""

import contextlib
import os
import sys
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
from codeact.core import events
from codeact.core.events import Doubted, Event, Noted, Planned, Progress, Proposed, Refused
from codeact.core.progress import FileNotice
from codeact.core.text import counted, printable, wrapped
from codeact.records.transcript import Span, Transcript
from codeact.render import captions
from codeact.render.rows import rows_line

MAX_WARNINGS = 12


def discard(stream: IO[str]) -> None:
    """Point a stream whose reader has gone at nothing, or the flush at exit would fail again."""
    with contextlib.suppress(OSError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def no_progress(event: Event) -> None:
    """The listener for `progress=False`. It still says where an earlier run has gone."""
    if isinstance(event, FileNotice):
        print(printable(event.text), file=sys.stderr)


class ErrorConsole(Console):
    def __init__(self) -> None:
        super().__init__(stderr=True, highlight=False, force_jupyter=False)
        if not self.is_terminal:
            self.width = 5000  # A log's lines are not wrapped.

    def on_broken_pipe(self) -> None:
        """Fall silent. rich would exit here, but the answer is still wanted."""
        self.quiet = True
        discard(self.file)


class Terminal:
    """A listener that prints each question's work as it happens."""

    def __init__(self) -> None:
        self._console = ErrorConsole()
        self._live: Live | None = None
        self._transcript = Transcript()
        self._questions = 0
        self._is_introduced = False
        self.told: set[str] = set()
        """The warnings from reading that have been shown. Later answers may repeat them."""
        self._proposed: str | None = None
        self._heading: Span | None = None
        """The span whose work was printed last."""
        self._held: list[Event] = []
        """Remarks of other spans, which must not come between a cell and its output or prompt."""
        self._is_after_note = False
        self._tenth: tuple[str, int] | None = None
        self._lock = threading.Lock()  # Downloads and builds report from their own threads.

    def __call__(self, event: Event) -> None:
        with self._lock:
            if isinstance(event, Progress):
                self._progress(event)
                return
            if isinstance(event, events.Started):
                self._transcript, self._heading = Transcript(), None
            transcript = self._transcript
            transcript.add(event)
            if isinstance(event, Noted | Doubted | Refused):
                self._held.append(event)
            elif isinstance(
                event, events.Notice | events.Started | Proposed | Planned | events.Cell
            ):
                self._print(event)
            while self._held and (transcript.is_finished or not transcript.pending):
                self._print(self._held.pop(0))
            if transcript.is_finished:
                self._end_notes()
            if view := at_work(transcript):
                self._passing(view)
            else:
                self.settle()

    def footer(self, answer: Answer) -> None:
        """Print what follows an answer: its figures' cells, warnings, files, time and tokens."""
        self.remarks(answer, self._questions)
        if self._transcript.has_spans:
            for row in (Text(), *tree(self._transcript.root, self._console.width)):
                self._console.print(row, soft_wrap=True)
        cost = captions.cost(answer.usage) if answer.model else "no model"
        self.line(f"{answer.seconds:.1f} s · {cost}", "dim")

    def remarks(self, answer: Answer, number: int) -> None:
        """Print the figures' cells, the warnings and the files of the question with this number."""
        for line in captions.cited(answer._transcript.end, number):
            self.line(line, "dim")
        if line := rows_line(answer._transcript):
            self.line(line, "dim")
        for said in answer.notes:
            self.line(f"Note: {said}", "dim")
        if answer.verified:
            self.line("Confirmed: a clean run on the same data gives the same.", "green")
        warnings = [warning for warning in answer.warnings if warning not in self.told]
        if old := len(answer.warnings) - len(warnings):
            self.line(f"Still in doubt: {counted(old, 'point')} from reading the files.", "yellow")
        self.told |= captions.from_reading(answer._transcript.end.warnings)
        if len(warnings) > MAX_WARNINGS:  # The last ones are about the answer itself.
            cut = len(warnings) - MAX_WARNINGS + 1
            warnings[MAX_WARNINGS // 2 : MAX_WARNINGS // 2 + cut] = [
                f"{cut} more are left out here; `codeact inspect` and --json list them."
            ]
        self.handed_over(answer.files, warnings)

    def handed_over(self, files: Sequence[Path], warnings: Sequence[str]) -> None:
        for warning in warnings:
            self.line(f"Warning: {warning}", "yellow")
        for path in files:
            self._console.print(Text(printable(f"Wrote {path}")), soft_wrap=True)

    def _introduce(self, span: Span) -> None:
        """Say whose work follows, if that has changed."""
        self._end_notes()
        if span is not (self._heading or self._transcript.root):
            self._console.print(heading(span))
        self._heading = span

    def _note(self, event: Noted) -> None:
        span, text = self._transcript.span(event.span), note(event.text)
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

    def _print(self, event: Event) -> None:
        self.settle()
        if isinstance(event, Refused | Proposed | Planned | Doubted):
            self._introduce(self._transcript.span(event.span))
        is_own_cell = self._transcript.started and self._transcript.started.is_code
        match event:
            case Noted():
                self._note(event)
            case events.Notice(text) | Refused(text):
                self.line(text, "yellow")
            case events.Started():
                self._questions = event.number or self._questions + 1
                if not (self._is_introduced or is_own_cell):
                    self._is_introduced = True
                    self.line(captions.introduction(event), "dim")
                elif not (event.model or is_own_cell):  # A replay goes on to its next question.
                    self.line(f"Question {self._questions}: {event.question}", "dim")
            case Proposed() | Planned():
                # A proposal is followed by the same cell, or by the user's edit of it.
                if isinstance(event, Proposed) or (
                    event.code != self._proposed and not is_own_cell
                ):
                    self._console.print(plan(event.preface, event.code, event.number))
                self._proposed = event.code if isinstance(event, Proposed) else None
            case Doubted():
                for doubt in event.doubts:
                    self.line(f"{'Sent back' if event.sent_back else 'Check'}: {doubt}", "yellow")
                self._console.print()
            case events.Cell() if not is_own_cell:
                for shown, style in ((event.output, "dim"), (event.error, "red")):
                    if shown:
                        self._console.print(Margin("  ", Text(printable(shown), style)))
                self._console.print()

    def line(self, text: str, style: str = "") -> None:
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
        if not self._console.is_interactive and tenth != self._tenth:  # A log gets a few lines.
            self._tenth = tenth
            self.line(f"{event.task}: {share:.0%}")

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
        """Remove the spinner or draft, so that something else can be printed."""
        if self._live:
            self._live.stop()
            self._live = None
