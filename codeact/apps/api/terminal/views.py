"""The pieces that the terminal shows."""

from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.segment import Segment
from rich.spinner import Spinner
from rich.syntax import Syntax
from rich.text import Text

from codeact.core.text import printable
from codeact.records.transcript import Span, Transcript
from codeact.render.captions import activity, sole_draft
from codeact.render.outline import after_of, name_of, path_of

MAX_NOTE = 2000


def heading(span: Span) -> Text:
    after = f" ({after_of(span)})" if span.after else ""
    return Text.assemble((f"▸ {path_of(span) or name_of(span)}", "bold magenta"), (after, "dim"))


def note(text: str) -> Text:
    text = text.strip()
    return Text(printable(text if len(text) <= MAX_NOTE else text[:MAX_NOTE] + "…"))


def at_work(transcript: Transcript) -> RenderableType | None:
    """Return what shows while a question waits for the model or a cell, or None if it does not."""
    is_asking = transcript.pending and transcript.pending.state == "proposed"
    if is_asking or not (doing := activity(transcript)):
        return None
    if draft := sole_draft(transcript):
        return Group(spinner(doing), plan(draft.prose, draft.code))
    return spinner(doing)


def spinner(text: str) -> Spinner:
    return Spinner("dots", Text(printable(text), "dim"))


def plan(prose: str, code: str, number: int | None = None) -> Group:
    parts: list[RenderableType] = [Text(printable(prose))] if prose else []
    if number:
        parts.append(Text(f"╭ cell {number}", "cyan"))
    if code:
        parts.append(Margin("│ ", _Code(printable(code))))
    return Group(*parts)


class _Code:
    def __init__(self, code: str) -> None:
        self._code = code

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        language = "python" if console.color_system else "text"  # That lexer loads slowly.
        yield Syntax(self._code, language, theme="ansi_dark", word_wrap=True)


class Margin:
    """A view with a mark before each of its lines."""

    def __init__(self, mark: str, content: RenderableType) -> None:
        self._mark, self._content = mark, content

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        inner = options.update_width(max(1, options.max_width - len(self._mark)))
        for line in console.render_lines(self._content, inner, pad=False):
            yield Segment(self._mark, console.get_style("cyan"))
            yield from line
            yield Segment.line()
