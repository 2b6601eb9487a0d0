"""An answer, with the work behind it folded beneath."""

import base64
import re
import struct
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import quote

from codeact.core.events import (
    Cell,
    Doubted,
    Drew,
    Event,
    Finished,
    Noted,
    Notice,
    Planned,
    Proposed,
    Refused,
    Started,
)
from codeact.core.text import printable
from codeact.core.values import to_rows, to_text
from codeact.records.transcript import Trace
from codeact.render.citations import cited
from codeact.render.html.markup import render
from codeact.render.outline import outline, path_of

WHOLE_ROWS = 60
FIRST_ROWS = 20
"""Of a table that is longer."""
MAX_WIDTH = 680
MAX_NOTE = 2000
_VERDICTS = {
    "unanswerable": "The tables cannot answer this.",
    "ungrounded": "Not grounded: do not rely on this answer.",
    "limit": "No answer: the question was cut short.",
    "error": "No answer.",
}


@dataclass
class Step:
    """A cell, or a remark between cells."""

    role: str
    text: str
    is_doubt: bool = False
    code: str = ""
    number: int = 0
    ran: Cell | None = None
    pictures: list[Drew] = field(default_factory=list)


@dataclass(frozen=True)
class _Chart:
    base64: str
    caption: str
    width: int


class Card:
    """Takes one question's events, all at once or as they come."""

    def __init__(self, events: Sequence[Event] = ()) -> None:
        self.trace = Trace()
        self.steps: list[Step] = []
        self.started: Started | None = None
        self.end: Finished | None = None
        self.told: frozenset[str] = frozenset()
        """Warnings that have been shown before. They must not drown a new one."""
        self._cell: Step | None = None
        for event in events:
            self.add(event)

    def add(self, event: Event) -> None:
        self.trace.add(event)
        match event:
            case Started():
                self.started = event
            case Proposed() | Planned():
                # A proposal is followed by the same cell, or by its edit.
                if not (self._cell and self._cell.number == event.number):
                    self._cell = Step(self.role(event.span), event.preface, number=event.number)
                    self.steps.append(self._cell)
                self._cell.code = event.code
            case Cell() if self._cell:
                self._cell.ran = event
            case Drew() if self._cell:
                self._cell.pictures.append(event)
            case Noted():
                text = event.text[:MAX_NOTE] + "…" * (len(event.text) > MAX_NOTE)
                self.steps.append(Step(self.role(event.span), text))
            case Doubted():
                word = "Sent back" if event.sent_back else "Check"
                role = self.role(event.span)
                self.steps += [Step(role, f"{word}: {doubt}", True) for doubt in event.doubts]
            case Refused():
                self.steps.append(Step(self.role(event.span), event.problem, True))
            case Notice() if self.started:
                self.steps.append(Step("", event.text, True))
            case Finished():
                self.end = event

    def role(self, span: int) -> str:
        found = self.trace.span(span)
        return path_of(found) if found.above else ""

    def html(self) -> str:
        end = self.end
        assert end
        value = to_text(end.value)
        rows = to_rows(end.value) if end.text.startswith(value) else None
        if rows and (total := len(rows.cells) + rows.more) > WHOLE_ROWS:
            rows = replace(rows, cells=rows.cells[:FIRST_ROWS], more=total - FIRST_ROWS)
        text = end.text.removeprefix(value) if rows else end.text
        lead = value if not rows and end.value is not None and text.startswith(value) else ""
        lead = lead if re.fullmatch(r".{,59}[^.!]", lead.strip("\n")) else ""  # not a sentence
        pictures = self._pictures()
        files = [_near(Path(name)) for name in end.files]
        charts = [name for name in files if pictures and name.endswith(".png")]
        if len(charts) > len(pictures):  # some were too large to show
            charts = []
        return render(
            "answer",
            end=end,
            verdict=_VERDICTS.get(end.status),
            rows=rows,
            lead=lead,
            text=text.removeprefix(lead).strip("\n"),
            is_aligned=bool(re.search(r"(?m)\S {2,}\S|^\||^  ", text)),
            charts=[_chart(picture) for picture in pictures],
            chart_files=charts,
            files={name: quote(name) for name in files if name not in charts},
            warnings=[warning for warning in end.warnings if warning not in self.told],
            told=[warning for warning in end.warnings if warning in self.told],
            steps=self.steps,
            cells=len(self.trace.cells),
            sources=cited(end.citations, self.started.number if self.started else 0),
            spans=outline(self.trace.root, is_brief=True),
            cost=self._cost(),
        )

    def text(self) -> str:
        end = self.end
        assert end
        new = [warning for warning in end.warnings if warning not in self.told]
        old = len(end.warnings) - len(new)
        lines = [
            _VERDICTS.get(end.status),
            end.text,
            *(f"Chart: {picture.caption or picture.name}" for picture in self._pictures()),
            *(f"Wrote {_near(Path(name))}" for name in end.files),
            *(f"Warning: {warning}" for warning in new),
            f"{old} warning{'s' * (old > 1)}, shown above." * bool(old),
        ]
        return printable("\n".join(filter(None, lines)))

    def _pictures(self) -> list[Drew]:
        """One that was saved again is shown as it was left; a doubted one, unless more follow."""
        cells = self.trace.cells
        drawn = [c.pictures for c in cells if c.pictures and not (c.cell.error or c.is_abandoned)]
        kept = (one for some in drawn for one in some if some is drawn[-1] or not one.is_doubted)
        return [*{picture.name: picture for picture in kept}.values()]

    def _cost(self) -> str:
        usage, started = self.trace.root.usage, self.started
        if not (started and started.model):
            return "no model"
        tokens = (
            "tokens not reported"
            if usage.prompt_tokens is None or usage.completion_tokens is None
            else f"{usage.prompt_tokens:,} tokens in, {usage.completion_tokens:,} out"
        )
        calls = f"{usage.calls} model call{'s' * (usage.calls != 1)}"
        return f"{started.model} · {calls} · {tokens} · sandbox: {started.sandbox}"


def _chart(picture: Drew) -> _Chart:
    """At its size in inches, however many dots it has."""
    head = base64.b64decode(picture.base64[:400])
    width = int.from_bytes(head[16:20])
    if found := re.search(rb"(?s)pHYs(.{8})\x01", head):
        per_metre = struct.unpack(">II", found[1])[0]
        width = round(width * min(1, 96 / 0.0254 / max(per_metre, 1)))
    caption = picture.caption or f"A chart: {picture.name}"
    return _Chart(picture.base64, caption, min(width, MAX_WIDTH))


def _near(path: Path) -> str:
    """A notebook is passed on, and need not tell where its author's home is."""
    here = Path.cwd()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)
