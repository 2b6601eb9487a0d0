"""Shows a run's events on stderr. Text from models and cells is never read as markup."""

import contextlib
import os
import threading
from typing import IO

from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.segment import Segment
from rich.spinner import Spinner
from rich.syntax import Syntax
from rich.table import Table
from rich.text import Text

from codeact.answer import Answer
from codeact.citing import cited
from codeact.events import (
    Cell,
    Doubted,
    Drafted,
    Event,
    Notice,
    Planned,
    Progress,
    Prompted,
    Proposed,
    Refused,
    Started,
)
from codeact.printing import printable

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
        self._proposed: str | None = None
        self._tenth: tuple[str, int] | None = None
        self._lock = threading.Lock()  # downloads and builds report from their own threads

    def __call__(self, event: Event) -> None:
        with self._lock:
            match event:
                case Progress():
                    self._progress(event)
                case Prompted():
                    self._passing(_spinner("Thinking"))
                case Drafted() if event.prose or event.code:
                    self._passing(_plan(event.prose, event.code))
                case Drafted():
                    pass
                case _:
                    self._settle()
                    self._record(event)

    def footer(self, answer: Answer) -> None:
        """What follows the answer: its figures' cells, its warnings and files, time and tokens."""
        for line in cited(answer.citations, self._questions):
            self._line(line, "dim")
        if answer.verified:
            self._line("Confirmed: a clean run on the same data gives the same.", "green")
        warnings = list(answer.warnings)
        if len(warnings) > MAX_WARNINGS:  # the last ones are about the answer itself
            cut = len(warnings) - MAX_WARNINGS + 1
            warnings[MAX_WARNINGS // 2 : MAX_WARNINGS // 2 + cut] = [
                f"{cut} more are left out here; `codeact inspect` and --json list them."
            ]
        for warning in warnings:
            self._line(f"Warning: {warning}", "yellow")
        for path in answer.files:
            self._line(f"Wrote {path}")
        usage = answer.usage
        tokens = (
            "tokens not reported"
            if usage.prompt_tokens is None or usage.completion_tokens is None
            else f"{usage.prompt_tokens:,} tokens in, {usage.completion_tokens:,} out"
        )
        calls = f"{usage.calls} model call{'' if usage.calls == 1 else 's'}"
        cost = f"{calls} · {tokens}" if answer.model else "no model"
        self._line(f"{answer.seconds:.1f} s · {cost}", "dim")

    def _record(self, event: Event) -> None:
        match event:
            case Notice():
                self._line(event.text, "yellow")
            case Refused():
                self._line(event.problem, "yellow")
            case Started():
                self._questions += 1
                if self._questions == 1:
                    self._line(f"{_introduction(event)} · sandbox: {event.sandbox}", "dim")
            case Proposed():
                self._proposed = event.code
                self._console.print(_plan(event.preface, event.code, event.number))
            case Planned():
                if event.code != self._proposed:
                    self._console.print(_plan(event.preface, event.code, event.number))
                self._proposed = None
                self._passing(_spinner("Running"))
            case Doubted():
                for doubt in event.doubts:
                    self._line(f"{'Sent back' if event.sent_back else 'Check'}: {doubt}", "yellow")
                self._console.print()
            case Cell():
                for text, style in ((event.output, "dim"), (event.error, "red")):
                    if text:
                        self._console.print(_Margin("  ", Text(printable(text), style)))
                self._console.print()

    def _line(self, text: str, style: str = "") -> None:
        self._console.print(Text(printable(text), style), soft_wrap=True)

    def _progress(self, event: Progress) -> None:
        if not event.total:
            self._passing(_spinner(event.task))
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

    def _settle(self) -> None:
        if self._live:
            self._live.stop()
            self._live = None


def _introduction(event: Started) -> str:
    if event.model is None:
        return f"Replaying, with no model: {event.question}"
    sent = "names, types and counts" if event.private else "profile and cell outputs"
    where = f"the data's {sent} go to {event.host}"
    where = where if event.host else "embedded: the data stays on this machine"
    return f"Model: {event.model} ({where})"


def _spinner(text: str) -> Spinner:
    return Spinner("dots", Text(printable(text), "dim"))


def _plan(prose: str, code: str, number: int | None = None) -> Group:
    parts: list[RenderableType] = [Text(printable(prose))] if prose else []
    if number:
        parts.append(Text(f"╭ cell {number}", "cyan"))
    if code:
        source = Syntax(printable(code), "python", theme="ansi_dark", word_wrap=True)
        parts.append(_Margin("│ ", source))
    return Group(*parts)


class _Margin:
    """Something with a mark before each of its lines."""

    def __init__(self, mark: str, content: RenderableType) -> None:
        self._mark, self._content = mark, content

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        inner = options.update_width(max(1, options.max_width - len(self._mark)))
        for line in console.render_lines(self._content, inner, pad=False):
            yield Segment(self._mark, console.get_style("cyan"))
            yield from line
            yield Segment.line()
