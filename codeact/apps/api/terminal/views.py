"""The pieces that the terminal shows."""

from collections.abc import Mapping

from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.segment import Segment
from rich.spinner import Spinner
from rich.syntax import Syntax
from rich.text import Text

from codeact.core.events import Drafted
from codeact.core.text import printable
from codeact.records.transcript import Span
from codeact.render.outline import after_of, path_of

MAX_NOTE = 2000
MAX_NAMED = 4


def heading(span: Span) -> Text:
    after = f" ({after_of(span)})" if span.after else ""
    return Text.assemble((f"▸ {path_of(span)}", "bold magenta"), (after, "dim"))


def note(text: str) -> Text:
    text = text.strip()
    return Text(printable(text[:MAX_NOTE]) + "…" * (len(text) > MAX_NOTE))


def at_work(thinking: Mapping[Span, Drafted | None], is_running: bool) -> RenderableType:
    """A draft shows only while it is the one thing under way: several would flicker."""
    match [*thinking.items()]:
        case [(span, Drafted(prose, code))] if not is_running:
            return Group(spinner(f"Writing: {path_of(span)}"), plan(prose, code))
    names = ", ".join(map(path_of, [*thinking][:MAX_NAMED]))
    more = f" and {len(thinking) - MAX_NAMED} more" * (len(thinking) > MAX_NAMED)
    doings = ["Running"] * is_running + [f"Thinking: {names}{more}"] * bool(thinking)
    return spinner(" · ".join(doings))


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
        language = "python" if console.color_system else "text"  # Python's lexer is slow to load
        yield Syntax(self._code, language, theme="ansi_dark", word_wrap=True)


class Margin:
    """Something with a mark before each of its lines."""

    def __init__(self, mark: str, content: RenderableType) -> None:
        self._mark, self._content = mark, content

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        inner = options.update_width(max(1, options.max_width - len(self._mark)))
        for line in console.render_lines(self._content, inner, pad=False):
            yield Segment(self._mark, console.get_style("cyan"))
            yield from line
            yield Segment.line()
