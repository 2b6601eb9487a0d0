"""A report's state, read off its events: as they come, or from a saved run."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date

from codeact.core import events
from codeact.core.events import Assigned, Decided, Event, Found, Page, Searched, Written
from codeact.records.transcript import CellRecord, Transcript

MARK = re.compile(r"\[(cell|source) (\d{1,9})\]")
"""A citation in a `Passage`."""
JOINER = "\u2060"
"""An invisible character, put inside plain text that would be read as a citation or bold type."""


@dataclass(frozen=True, eq=False)
class Finding:
    """A question that the tables have answered."""

    found: Found
    cells: list[CellRecord]
    """The cells that succeeded, and the failed ones that they build on."""

    @property
    def number(self) -> int:
        """The number of the cell by which the finding is cited."""
        return self.cells[-1].number

    @property
    def is_overview(self) -> bool:
        return bool(self.found.breakdown and not self.found.breakdown.by)

    @property
    def drawing(self) -> CellRecord | None:
        """The last cell with charts, which replace those before them."""
        last = next((cell for cell in self.cells[::-1] if cell.pictures and not cell.error), None)
        return None if last and any(picture.is_doubted for picture in last.pictures) else last


@dataclass(frozen=True)
class Source:
    """A web page, and the day on which it was fetched."""

    page: Page
    day: date


@dataclass
class Round:
    """One pass of research, writing, review and decision."""

    assigned: Assigned
    written: Written | None = None
    reviewed: events.Reviewed | None = None
    decided: Decided | None = None


class ReportState:
    """How far a report has come. It is a listener, and can also start from a saved run."""

    def __init__(self, so_far: Iterable[Event] = ()) -> None:
        self.topic = ""
        self.terms = events.Commissioned(date.min, 0, False)
        self.loaded = events.Loaded((), (), {})
        self.is_private = False
        self.outline: events.Outlined | None = None
        self.rounds: list[Round] = []
        self.asked: dict[str, Found] = {}
        self.findings: list[Finding] = []
        self.searches: dict[str, Searched] = {}
        self.sources: dict[int, Source] = {}
        self.draft: Written | None = None
        """The latest draft."""
        self.transcripts = [Transcript()]
        """One transcript for each time that the report was started or resumed."""
        for event in so_far:
            self(event)

    def __call__(self, event: Event) -> None:
        if isinstance(event, events.Started):
            self.transcripts.append(Transcript())
        self.transcripts[-1].add(event)
        match event:
            case events.Loaded():
                self.loaded = event
            case events.Started():
                self.topic, self.is_private = event.question, event.private
            case events.Commissioned():
                self.terms = event
            case events.Outlined():
                self.outline = event
            case Assigned():
                self.rounds.append(Round(event))
            case Found():
                self._found(event)
            case Searched():
                self._searched(event)
            case Written():
                self.draft = event
                # A plain draft leaves the writer's turn open.
                if self.rounds and not event.is_plain:
                    self.rounds[-1].written = event
            case events.Reviewed() if self.rounds:
                self.rounds[-1].reviewed = event
            case Decided() if self.rounds:
                self.rounds[-1].decided = event

    @property
    def cells_run(self) -> int:
        return sum(len(transcript.cells) for transcript in self.transcripts)

    @property
    def models(self) -> list[str]:
        """The names of the models that have replied."""
        return [*dict.fromkeys(name for one in self.transcripts for name in one.models)]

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
        """The latest decision. It may be on an earlier draft, if a limit came between."""
        return next((one.decided for one in self.rounds[::-1] if one.decided), None)

    @property
    def is_accepted(self) -> bool | None:
        """Whether the editor accepted the draft, or None if no editor has had a say."""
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
    def cited_warnings(self) -> dict[str, int]:
        """Each warning of the cited findings, with the number of the first that has it."""
        first: dict[str, int] = {}
        for finding in self.cited_findings:
            for warning in finding.found.end.warnings:
                first.setdefault(warning, finding.number)
        return first

    @property
    def cited_findings(self) -> list[Finding]:
        cited = {self.finding_of(number) for number in self._cited("cell")}
        return sorted(filter(None, cited), key=lambda finding: finding.number)

    @property
    def cited_sources(self) -> list[int]:
        """The numbers of the cited sources, in the order of the draft."""
        return [number for number in self._cited("source") if number in self.sources]

    def _cited(self, kind: str) -> dict[int, None]:
        text = "\n".join(passage.text for passage in self.draft.passages) if self.draft else ""
        return {int(mark[2]): None for mark in MARK.finditer(text) if mark[1] == kind}

    def finding_of(self, cell: int) -> Finding | None:
        return next((f for f in self.findings if any(r.number == cell for r in f.cells)), None)

    def _found(self, event: Found) -> None:
        self.asked[event.question] = event
        own = [cell for one in self.transcripts for cell in one.cells if cell.number in event.cells]
        reused = {use.cell for cell in own for use in cell.reused}
        cells = [cell for cell in own if not cell.error or cell.number in reused]
        if event.end.status == "answered" and cells:
            self.findings.append(Finding(event, cells))

    def _searched(self, event: Searched) -> None:
        """Add a search's pages. A known page keeps its number, and gains the new excerpt."""
        self.searches[event.query] = event
        for page in event.pages:
            numbers = (n for n, known in self.sources.items() if known.page.url == page.url)
            number = next(numbers, len(self.sources) + 1)
            known = self.sources.setdefault(number, Source(page, event.day))
            if page.content not in known.page.content:
                longer = replace(known.page, content=f"{known.page.content}\n{page.content}")
                self.sources[number] = replace(known, page=longer)
