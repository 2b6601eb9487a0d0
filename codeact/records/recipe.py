"""A run's questions, and for each the code that repeats it."""

import ast
import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from codeact.core.events import Called, Drew, Event, Finished, Found, Loaded, Started
from codeact.core.syntax import parse_cell
from codeact.core.text import listed
from codeact.records.definitions import Definitions
from codeact.records.transcript import CellRecord, Transcript


@dataclass
class Step:
    """A piece of code that a replay runs: a whole cell, or the needed lines of a failed one."""

    number: int
    """The number of the cell that the code is from, within its question."""
    code: str
    output: str | None
    """What the cell printed, or None for the lines of a failed cell."""
    pictures: list[Drew] = field(default_factory=list)
    is_finding: bool = False
    """Whether an answer in this code went to other roles of a strategy, as an output would."""


@dataclass
class Question:
    """A question of a saved run, or one finding of a report."""

    started: Started
    tables: tuple[str, ...]
    """The names of the tables that were there when the question was asked."""
    transcript: Transcript
    cells: list[CellRecord]
    """The question's cells. A finding has only some of those in its transcript."""
    finished: Finished
    steps: list[Step] = field(default_factory=list)

    @property
    def events(self) -> list[Event]:
        return self.transcript.events

    @property
    def words(self) -> str:
        """The question, with what the user replied when the model asked what it meant."""
        asked = self.transcript.clarifications
        replies = [one.reply for one in asked if one.asker == "model" and not one.is_assumed]
        return "\n".join([self.started.question, *replies])

    @property
    def definitions(self) -> Definitions:
        return Definitions(self.started.definitions)

    @property
    def title(self) -> str:
        return "A cell of your own" if self.started.is_code else self.started.question


def questions_in(events: Iterable[Event]) -> list[Question]:
    """Return the questions that these events hold, each with the steps that repeat it."""
    questions: list[Question] = []
    tables: tuple[str, ...] = ()
    current = None
    for event in events:
        if isinstance(event, Loaded):
            tables = tuple(table.name for table in event.tables)
        elif isinstance(event, Started):
            transcript = Transcript()
            current = Question(event, tables, transcript, transcript.cells, transcript.end)
            questions.append(current)
        if current:
            current.transcript.add(event)
            if isinstance(event, Finished):
                current.finished, current = event, None
    needed = _needed_lines([cell for question in questions for cell in question.cells])
    for question in questions:
        steps = (_step(cell, needed.get(cell)) for cell in question.cells if not cell.is_abandoned)
        question.steps = _without_withdrawn([step for step in steps if step], question.finished)
    return questions


def findings_in(sessions: Sequence[Question]) -> list[Question]:
    """Return a report's answered questions about the data. None of them builds on another."""
    findings = []
    for session in sessions:
        for found in session.events:
            if isinstance(found, Found) and found.end.status == "answered":
                own = [
                    replace(s, is_finding=False) for s in session.steps if s.number in found.cells
                ]
                finding = replace(
                    session,
                    started=replace(session.started, question=found.question),
                    cells=[cell for cell in session.cells if cell.number in found.cells],
                    finished=found.end,
                    steps=_without_withdrawn(own, found.end),
                )
                findings.append(finding)
    return findings


def later_tables(questions: Sequence[Question]) -> list[list[str]]:
    """Return, for each question, the names of the tables that were added just before it."""
    pairs = itertools.pairwise(question.tables for question in questions)
    return [[], *([name for name in after if name not in before] for before, after in pairs)]


def calls_in(questions: Iterable[Question]) -> list[Called]:
    """Return the calls of the user's own tools that a replay may need the replies to."""
    cells = [cell for question in questions for cell in question.cells if not cell.is_abandoned]
    of_good = [call for cell in cells if cell.error is None for call in cell.calls]
    # A failed cell's calls come last: they are needed only where a later cell builds on it.
    of_failed = [call for cell in cells if cell.error is not None for call in cell.calls]
    return [*of_good, *(call for call in of_failed if not call.error)]


def recorded_line(questions: Sequence[Question], tools: Iterable[str]) -> str:
    """Return the line which tells the reader of an answer that these tools' replies are old."""
    days = [q.started.day for q in questions if q.started.day and calls_in([q])]
    when = f"on {min(days)}" if days else "when the run was made"
    return f"(With the replies that {listed([*tools])} gave {when}, and not today's.)"


def _needed_lines(cells: Sequence[CellRecord]) -> dict[CellRecord, str]:
    """Return, for each failed cell of a run, the statements that later cells build on."""
    lines: dict[CellRecord, list[tuple[int, str]]] = {}
    for use in (use for cell in cells if not cell.is_abandoned for use in cell.reused):
        if 0 < use.cell <= len(cells):
            lines.setdefault(cells[use.cell - 1], []).append((use.line, use.code))
    return {cell: "\n".join(code for _, code in sorted(own)) for cell, own in lines.items()}


def _step(cell: CellRecord, needed: str | None) -> Step | None:
    if cell.error is None:
        is_finding = bool(cell.span.above) and not cell.is_sent_back
        return Step(cell.number, cell.code, cell.output, cell.pictures, is_finding)
    return Step(cell.number, needed, None) if needed else None


def _without_withdrawn(steps: list[Step], end: Finished) -> list[Step]:
    """Drop the cells that only gave an answer which was then sent back: they leave nothing."""
    endings = [step for step in steps if "_answer(" in step.code]
    cited = {citation.cell for citation in end.citations}
    kept = [s for s in endings if s.is_finding and (s.number in cited or end.basis != "computed")]
    # An answer that was sent back is shown to the model, which may then quote it in words.
    kept += [s for s in endings if s.number in cited] if end.basis == "words" else endings[-1:]
    return [step for step in steps if step in kept or not _only_answers(step.code)]


def _only_answers(code: str) -> bool:
    match parse_cell(code):
        case ast.Module([ast.Expr(ast.Call(ast.Name("final_answer" | "cannot_answer")))]):
            return True
    return False
