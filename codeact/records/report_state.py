"""A report's state, read off its events: as they come, or from a saved run."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date

from codeact.core.events import (
    Assigned,
    Cell,
    Commissioned,
    Decided,
    Drew,
    Event,
    Found,
    Loaded,
    Opened,
    Outlined,
    Page,
    Planned,
    Replied,
    Reused,
    Reviewed,
    Searched,
    Started,
    Written,
)
from codeact.records.transcript import Ran, Trace

MARK = re.compile(r"\[(cell|source) (\d{1,9})\]")
"""A citation in a `Passage`."""
JOINER = "\u2060"
"""It stands inside what would be read as a citation or as bold type, and is mere text."""


@dataclass(frozen=True, eq=False)
class Finding:
    """A question that the tables have answered."""

    found: Found
    cells: list[Ran]
    """Those that succeeded, and the failed ones that they build on."""

    @property
    def number(self) -> int:
        """Of the cell that it is known by."""
        return self.cells[-1].number

    @property
    def is_overview(self) -> bool:
        return bool(self.found.breakdown and not self.found.breakdown.by)

    @property
    def drawing(self) -> Ran | None:
        """The last cell with charts, which replace those before them."""
        last = next((ran for ran in self.cells[::-1] if ran.pictures and not ran.cell.error), None)
        return None if last and any(picture.is_doubted for picture in last.pictures) else last


@dataclass(frozen=True)
class Source:
    page: Page
    day: date


@dataclass
class Round:
    assigned: Assigned
    written: Written | None = None
    reviewed: Reviewed | None = None
    decided: Decided | None = None


class Dossier:
    def __init__(self, events: Iterable[Event] = ()) -> None:
        self.topic = ""
        self.terms = Commissioned(date.min, 0, False)
        self.loaded = Loaded((), (), {})
        self.models: dict[str, None] = {}
        """Those that have replied."""
        self._models: dict[int, str | None] = {}
        self.is_private = False
        self.outline: Outlined | None = None
        self.rounds: list[Round] = []
        self.asked: dict[str, Found] = {}
        self.findings: list[Finding] = []
        self.searches: dict[str, Searched] = {}
        self.sources: dict[int, Source] = {}
        self.draft: Written | None = None
        """The latest."""
        self._trace, self._reused = Trace(), set[int]()
        for event in events:
            self(event)

    def __call__(self, event: Event) -> None:
        match event:
            case Loaded():
                self.loaded = event
            case Started():
                self.topic, self.is_private = event.question, event.private
                self._models = {0: event.model}
            case Opened():
                self._models[event.span] = event.model or self._models.get(0)
            case Replied() if model := self._models.get(event.span):
                self.models[model] = None
            case Commissioned():
                self.terms = event
            case Planned() | Cell() | Drew():
                self._trace.add(event)
            case Reused():
                self._reused.add(event.cell)
            case Outlined():
                self.outline = event
            case Assigned():
                self.rounds.append(Round(event))
            case Found():
                self._found(event)
            case Searched():
                self._searched(event)
            case Written():
                self.draft = event
                if self.rounds and not event.is_plain:  # a plain one leaves the writer's turn open
                    self.rounds[-1].written = event
            case Reviewed() if self.rounds:
                self.rounds[-1].reviewed = event
            case Decided() if self.rounds:
                self.rounds[-1].decided = event

    @property
    def cells_run(self) -> int:
        return len(self._trace.cells)

    @property
    def has_evidence(self) -> bool:
        return bool(self.findings or self.sources)

    @property
    def is_plain(self) -> bool:
        """Whether no model is to write prose. Under --private, none has seen what to write of."""
        return self.terms.is_plain or (self.is_private and bool(self.loaded.tables))

    @property
    def open_questions(self) -> list[str]:
        questions = (question for one in self.rounds for question in one.assigned.questions)
        return [question for question in dict.fromkeys(questions) if question not in self.asked]

    @property
    def revisions(self) -> int:
        return max(0, sum(bool(one.written) for one in self.rounds) - 1)

    @property
    def decision(self) -> Decided | None:
        """The latest. It may be on an earlier draft, if a limit came between."""
        return next((one.decided for one in self.rounds[::-1] if one.decided), None)

    @property
    def is_accepted(self) -> bool | None:
        """None if no editor has had a say on it."""
        is_written = self.draft and not self.draft.is_plain
        return self.decision.is_accepted if self.decision and is_written else None

    @property
    def objections(self) -> tuple[str, ...]:
        return self.decision.objections if self.decision and self.is_accepted is False else ()

    @property
    def reservation(self) -> str:
        """Why the report is not what was asked for, if it is not."""
        if not self.has_evidence:
            return "Not accepted: the research found nothing to report."
        if self.is_accepted is False:
            last = next(one for one in self.rounds[::-1] if one.written or one.decided)
            if last.decided:
                return "Not accepted: the editor sent this report back."
            return "Not accepted: the editor sent an earlier draft back, and has not seen this one."
        if self.is_accepted or (self.is_plain and self.draft and self.draft.is_plain):
            return ""
        if self.draft and self.draft.is_plain:
            return "Not accepted: no draft was written, so these are the bare findings."
        return "Not accepted: the work ended before the editor had decided."

    @property
    def cited_findings(self) -> list[Finding]:
        cited = {self.finding_of(number) for number in self._cited("cell")}
        return sorted(filter(None, cited), key=lambda finding: finding.number)

    @property
    def cited_sources(self) -> list[int]:
        """In the order of the draft."""
        return [number for number in self._cited("source") if number in self.sources]

    def _cited(self, kind: str) -> dict[int, None]:
        text = "\n".join(passage.text for passage in self.draft.passages) if self.draft else ""
        return {int(mark[2]): None for mark in MARK.finditer(text) if mark[1] == kind}

    def finding_of(self, cell: int) -> Finding | None:
        return next((f for f in self.findings if any(r.number == cell for r in f.cells)), None)

    def _found(self, event: Found) -> None:
        self.asked[event.question] = event
        own = (ran for ran in self._trace.cells if ran.number in event.cells)
        cells = [ran for ran in own if not ran.cell.error or ran.number in self._reused]
        if event.end.status == "answered" and cells:
            self.findings.append(Finding(event, cells))

    def _searched(self, event: Searched) -> None:
        """A page keeps its number, and gains what other queries show of it."""
        self.searches[event.query] = event
        for page in event.pages:
            numbers = (n for n, known in self.sources.items() if known.page.url == page.url)
            number = next(numbers, len(self.sources) + 1)
            known = self.sources.setdefault(number, Source(page, event.day))
            if page.content not in known.page.content:
                longer = replace(known.page, content=f"{known.page.content}\n{page.content}")
                self.sources[number] = replace(known, page=longer)
