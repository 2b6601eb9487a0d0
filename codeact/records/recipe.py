"""A run's questions, and for each the code that repeats it."""

import ast
import bisect
import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from codeact.core.events import (
    Called,
    Cell,
    Doubted,
    Drew,
    Event,
    Finished,
    Found,
    Loaded,
    Planned,
    Reused,
    Started,
)
from codeact.core.syntax import parse


@dataclass
class Step:
    number: int
    """Of the cell that it is from, within its question."""
    code: str
    output: str | None
    """None for the lines of a failed cell that a later one builds on."""
    pictures: list[Drew] = field(default_factory=list)
    span: int = 0
    is_finding: bool = False
    """Whether an answer in it went to other roles of a strategy, as an output would."""


@dataclass
class Question:
    started: Started
    tables: tuple[str, ...] = ()
    """Those that were there when it was asked."""
    events: list[Event] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    finished: Finished = field(default_factory=lambda: Finished("error", "The run was cut short."))

    @property
    def title(self) -> str:
        return "A cell of your own" if self.started.is_code else self.started.question


def questions_in(events: Iterable[Event]) -> list[Question]:
    questions: list[Question] = []
    places: list[tuple[Question, int]] = []
    uses: list[tuple[Question, int, Reused]] = []
    is_open, span, planned, tables = False, 0, 0, tuple[str, ...]()
    for event in events:
        if isinstance(event, Loaded):
            tables = tuple(table.name for table in event.tables)
        elif isinstance(event, Started):
            questions.append(Question(event, tables))
            is_open = True
        if not is_open:
            continue
        question = questions[-1]
        question.events.append(event)
        match event:
            case Planned():
                span, planned = event.span, event.number
            case Cell():
                number = max(planned, sum(asked is question for asked, _ in places) + 1)
                places.append((question, number))
                if event.error is None:
                    question.steps.append(
                        Step(number, event.code, event.output, [], span, bool(span))
                    )
            case Drew() if question.steps and question.steps[-1].number == places[-1][1]:
                question.steps[-1].pictures.append(event)
            case Reused() if 0 < event.cell <= len(places):
                uses.append((*places[-1], event))
            case Doubted(sent_back=True):
                for step in [step for step in question.steps if step.span == event.span][-1:]:
                    step.is_finding = False
            case Finished():
                question.finished, is_open = event, False
    reused: dict[int, list[tuple[int, str]]] = {}
    for question, number, use in uses:
        if number not in question.finished.abandoned:
            reused.setdefault(use.cell, []).append((use.line, use.code))
    for cell, lines in reused.items():
        question, number = places[cell - 1]
        step = Step(number, "\n".join(code for _, code in sorted(lines)), None)
        bisect.insort(question.steps, step, key=lambda step: step.number)
    for question in questions:
        question.steps = [s for s in question.steps if s.number not in question.finished.abandoned]
        _drop_withdrawn(question)
    return questions


def findings_in(sittings: Sequence[Question]) -> list[Question]:
    """A report's answered questions about the data. None of them builds on another."""
    findings = []
    for sitting in sittings:
        number, of_cells = 0, []
        for event in sitting.events:
            number = event.number if isinstance(event, Planned) else number
            if isinstance(event, Planned | Cell | Called):
                of_cells.append((number, event))
            elif isinstance(event, Found) and event.end.status == "answered":
                started = replace(sitting.started, question=event.question)
                events: list[Event] = [one for cell, one in of_cells if cell in event.cells]
                own = (step for step in sitting.steps if step.number in event.cells)
                steps = [replace(step, is_finding=False) for step in own]
                findings.append(Question(started, sitting.tables, events, steps, event.end))
                _drop_withdrawn(findings[-1])
    return findings


def later_tables(questions: Sequence[Question]) -> list[list[str]]:
    """For each question, those that were added just before it. None for the first."""
    pairs = itertools.pairwise(question.tables for question in questions)
    return [[], *([name for name in after if name not in before] for before, after in pairs)]


def calls_in(questions: Iterable[Question]) -> list[Called]:
    """Those of the user's own tools that gave a value, or that a successful cell got over."""
    calls = []
    for question in questions:
        number, failed = 0, False
        for event in question.events:
            if isinstance(event, Planned):
                number = event.number - 1
            elif isinstance(event, Cell):
                number, failed = number + 1, event.error is not None
            elif isinstance(event, Called) and number not in question.finished.abandoned:
                calls.append((failed, event))
    # A failed cell's calls come last: they are needed only where a later cell builds on it.
    return [
        called
        for failed, called in sorted(calls, key=lambda pair: pair[0])
        if not (failed and called.error)
    ]


def _drop_withdrawn(question: Question) -> None:
    """A cell that only gave an answer, which was then sent back, leaves nothing to repeat."""
    end = question.finished
    answers = [step for step in question.steps if _only_answers(step.code)]
    endings = [step for step in question.steps if "_answer(" in step.code]
    cited = {citation.cell for citation in end.citations}
    kept = [s for s in endings if s.is_finding and (s.number in cited or end.basis != "computed")]
    kept += [] if end.basis == "words" else endings[-1:]
    question.steps = [step for step in question.steps if step in kept or step not in answers]


def _only_answers(code: str) -> bool:
    match parse(code):
        case ast.Module([ast.Expr(ast.Call(ast.Name("final_answer" | "cannot_answer")))]):
            return True
    return False
