"""A conversation's cells, and their evidence: the output of expressions on the user's data."""

import ast
import copy
import functools
import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date

from codeact.core.cell import Keeps, Result
from codeact.core.events import Citation, Reused
from codeact.core.syntax import parse_cell
from codeact.core.table.record import Table
from codeact.core.values import to_text
from codeact.review.grounding.figures import Figure, find_figures
from codeact.review.grounding.flow import CellFlow, Flow
from codeact.review.grounding.labels import Labels
from codeact.review.grounding.lineage import CodeLine, Constant, Lineage, joined
from codeact.review.grounding.matching import Text

_TIME_FACTORS = {7, 12, 24, 52, 60, 365, 365.25, 1440, 3600, 86400}
FACTORS = {0, 1, 2, 10, 100, 1000, 1e6, 1e9, 180, 360, 273.15, *_TIME_FACTORS}
"""Factors between units, which arithmetic on copied figures may use."""
PREVIEW_ROWS = 5
RECALLED_QUESTIONS = 100
"""A figure may be quoted from this many of the latest questions, and from their outputs."""
_NO_RESULT, _NO_TRACE = Result(), CellFlow()
_ROWS = re.compile(
    r"(?i)\b(first|earliest|rows?|records?|sample|example|preview|show|look|columns?|contain"
    r"|describe|overview|summar|format|structure)"
)
_SHEETS = re.compile(r"a workbook was written; (sheets: \d+)")
_FORMAT = re.compile(r"\{[^{}]*\}|%[-+ ,#\d.]*[dfsg]")


@dataclass(frozen=True, eq=False, slots=True)
class Entry:
    """A cell that ran, with its result and what the flow analysis found in it."""

    position: int
    """Its index among the ledger's cells."""
    question: int
    number: int
    """Its number among its question's cells, from 1."""
    code: str
    result: Result
    trace: CellFlow
    wrote_files: bool
    first: int
    """The position of its plan's first cell: the model wrote it before it saw any later output."""
    serial: int
    """Its number among all the conversation's cells, on every branch, from 1."""
    tools: frozenset[str]
    """The names of the user's own tools that replied to it."""
    answer: str
    """What it gave `final_answer`, as text."""

    @property
    def ending(self) -> tuple[Lineage, Lineage]:
        """The lineage of the answer's value, and of its note."""
        assert self.result.ending
        unknown = self.trace.read
        return self.trace.endings.get(self.result.ending.line, (unknown, unknown))

    def cite(self, figure: str, labels: tuple[str, ...] = ()) -> Citation:
        return Citation(figure[:200], "cell", self.number, self.question, labels)


@dataclass(frozen=True)
class Evidence:
    entry: Entry
    text: Text
    lineage: Lineage


@dataclass
class _CellCounter:
    """Counts the cells on all branches together, so that no two have the same number."""

    in_all: int = 0
    in_question: int = 0


class Ledger:
    def __init__(self, tables: Sequence[Table], meanings: str = "") -> None:
        self.tables, self.labels = tables, Labels(tables)
        self.entries: list[Entry] = []
        self.current: list[Entry] = []
        """The cells of the question that is being answered."""
        self.evidence: list[Evidence] = []
        self.used: frozenset[Constant] = frozenset()
        """The constants that steered any of the evidence."""
        self.questions: list[str] = []
        self.asked = Text(meanings)
        """The user's recent questions and column descriptions, whose figures need no proof."""
        self.replayed = Text("")
        """The earlier figures and the changes that a replay has shown to the model."""
        self._meanings = self.asked
        self._recent: deque[Text] = deque(maxlen=RECALLED_QUESTIONS)
        self._flow = Flow()
        self._followed: list[tuple[str, list[tuple[int, int]], bool, list[str]]] = []
        self._question_ends: dict[int, Keeps] = {}
        """Which changes to the tables each question kept, by the position of the next cell."""
        self.adopted: set[int] = set()
        """The numbers of cells on other branches that the open question rests on all the same."""
        self._count = _CellCounter()
        self._forgotten = 0
        self._reused: set[tuple[Entry, int]] = set()

    def fork(self) -> "Ledger":
        """Return a copy for a forked kernel. It analyses the cells again when it is first used."""
        other = copy.copy(self)
        for name, part in vars(self).items():
            if isinstance(part, list | set | dict | deque):
                setattr(other, name, copy.copy(part))
        other._flow = Flow()
        return other

    @property
    def cells_run(self) -> int:
        """How many cells have run for the open question, on all branches."""
        return self._count.in_question

    @property
    def abandoned(self) -> tuple[int, ...]:
        """The numbers of the open question's cells on other branches."""
        own = {entry.number for entry in self.current} | self.adopted
        return tuple(number for number in range(1, self.cells_run + 1) if number not in own)

    def use(self, tables: Sequence[Table]) -> None:
        """Take a new list of tables, after the user has added some."""
        self.tables, self.labels = tables, Labels(tables)
        vars(self).pop("spans", None)

    def define(self, meanings: str) -> None:
        """Take the user's definitions anew, for the questions from now on."""
        self._meanings = Text(meanings)

    def skip_to_cell(self, cells: int) -> None:
        """Advance the cell counter, so that resumed cells keep their saved numbers."""
        self._count.in_all += cells - self._count.in_question
        self._count.in_question = cells

    def begin(self, question: str) -> None:
        self._drop_values()
        self.current, self.adopted, self._count.in_question = [], set(), 0
        self.questions.append(question)
        self._recent.append(Text(question))
        self.asked = Text.of_all([*self._recent, self._meanings])

    def add_to_question(self, words: str) -> None:
        """Add what the user has replied, when asked what the open question means."""
        self.questions[-1] += f"\n{words}"
        self._recent[-1] = Text(self.questions[-1])
        self.asked = Text.of_all([*self._recent, self._meanings])

    def end_question(self, keeps: Keeps) -> None:
        self._question_ends[len(self.entries)] = keeps

    def _drop_values(self) -> None:
        """Free the values of superseded answers. They may be large, and their text is enough."""
        for result in (entry.result for entry in self.current):
            if result.ending:
                result.ending = result.ending.model_copy(update={"value": None})

    def forget_old(self) -> None:
        """Drop old evidence. Cells with errors or findings stay: their variables may be used."""
        last = len(self.questions) - RECALLED_QUESTIONS
        while self._forgotten < len(self.entries):
            entry = self.entries[self._forgotten]
            if entry.question > last:
                break
            self._forgotten += 1
            if entry.result.error or entry.result.findings or entry.trace.random_columns:
                continue
            self.entries[entry.position] = replace(
                entry, result=_NO_RESULT, trace=_NO_TRACE, answer=""
            )
        self.evidence = [evidence for evidence in self.evidence if evidence.entry.question > last]
        self.used = frozenset().union(*(evidence.lineage.used for evidence in self.evidence))

    @functools.cached_property
    def spans(self) -> list[tuple[date, date]]:
        """The first and last day of each column of dates."""
        ends = [(t.facts(n).ends[0], z) for t in self.tables for n, z in t.last_dates.items()]
        return [(date(first.year, first.month, first.day), last) for first, last in ends]

    def code_at(self, places: Collection[CodeLine]) -> dict[CodeLine, str]:
        wanted = set(places)
        return {
            (position, number): line.strip()
            for position in sorted({position for position, _ in wanted})
            for number, line in enumerate(self.entries[position].code.split("\n"), 1)
            if (position, number) in wanted
        }

    def record(self, code: str, result: Result, unseen: int = 0) -> Entry:
        """Add a cell and its evidence. `unseen` counts the earlier cells of the same plan."""
        self._followed.append((code, result.reached, bool(result.error), result.undone))
        self._flow.first_table = self.tables[0].name if self.tables else ""
        self._flow.in_sql = frozenset(table.name.lower() for table in self.tables)
        for followed in self._followed[self._flow.cell + 1 :]:
            if keeps := self._question_ends.get(self._flow.cell + 1):
                self._flow.end_question(keeps)
            trace = self._flow.follow(*followed)
        if result.ending:
            self._drop_values()
        self._count.in_all += 1
        self._count.in_question += 1
        kept = result.model_copy(update={"files": {}, "called": []})
        entry = Entry(
            position=len(self.entries),
            question=len(self.questions),
            number=self._count.in_question,
            code=code,
            result=kept,
            trace=trace,
            wrote_files=bool(result.files),
            first=len(self.entries) - unseen,
            serial=self._count.in_all,
            tools=frozenset(called.call.tool for called in result.called if not called.error),
            answer=to_text(result.ending.value) if result.ending else "",
        )
        self.entries.append(entry)
        self.current.append(entry)
        if not result.error:
            # Line 0 is the sandbox's own voice, as when it has saved a chart.
            pieces = [(trace.shown.get(n, trace.read), text) for n, text in result.printed if n]
            if re.search(r"subprocess|os\.system", code):  # These bypass Python's own output.
                pieces.append((trace.read, result.output))
            if trace.saved and trace.saved.derived:
                remarks = "\n".join(text for n, text in result.printed if not n)
                counts = Lineage(derived=True, places=trace.saved.places)
                pieces += [(counts, count) for count in _SHEETS.findall(remarks)]
            self.admit(entry, pieces)
        return entry

    def admit(self, entry: Entry, pieces: Iterable[tuple[Lineage, str]]) -> None:
        """Add outputs to the evidence, without what the model typed beside the data."""
        admitted = []
        for lineage, text in pieces:
            if lineage.preview and not self._wants_rows():
                continue
            basis = self.worked_from(lineage, entry)
            if basis is None or not (basis or lineage.derived) or not text.strip():
                continue
            own = lineage.typed - lineage.used - lineage.worked if lineage.derived else frozenset()
            whole = joined(lineage, *(Lineage(places=e.lineage.places) for e in basis))
            admitted.append(
                Evidence(entry, Text(_without_typed(_without_row_numbers(text), own)), whole)
            )
        self.evidence += admitted
        self.used = self.used.union(*(evidence.lineage.used for evidence in admitted))

    def _wants_rows(self) -> bool:
        """Whether `df.head()` is an answer, and not a look at the sample rows."""
        return self.tables[0].rows <= PREVIEW_ROWS or bool(_ROWS.search(self.questions[-1]))

    def worked_from(self, lineage: Lineage, entry: Entry) -> list[Evidence] | None:
        """Return the outputs that a value's operands were copied from, or None if invented."""
        basis = []
        for number in lineage.worked - FACTORS - lineage.used:
            figure = as_figure(number)
            found = self.holding(figure, exactly=True, before=entry) if figure else None
            if found:
                basis.append(found)
            elif not (figure and self.asked.holds(figure, exactly=True)):
                return None
        return None if lineage.random else basis

    def holding(self, figure: Figure, exactly: bool, before: Entry | None) -> Evidence | None:
        """Return the latest evidence with this figure, preferring one with its very digits."""
        known = [e for e in self.evidence if not before or e.entry.position < before.first]
        modes = (True,) if exactly else (True, False)
        found = (e for strict in modes for e in known[::-1] if e.text.holds(figure, strict))
        return next(found, None)

    def reused(self, entry: Entry) -> list[Reused]:
        """Return the failed cells' statements that a cell builds on. A replay must run them."""
        found = []
        for failed, node, is_whole in self._built_on(entry):
            code = ast.get_source_segment(failed.code, node) or ""
            if is_whole and code not in entry.code and (failed, node.lineno) not in self._reused:
                self._reused.add((failed, node.lineno))
                found.append(Reused(failed.serial, node.lineno, code))
        return found

    def _built_on(self, entry: Entry) -> Iterator[tuple[Entry, ast.stmt, bool]]:
        """Yield each failed cell's statement that a cell uses, and whether it can run again."""
        for failed in (e for e in self.entries if e.result.error and not entry.result.error):
            lines = {line for cell, line in entry.trace.read.places if cell == failed.position}
            tree = parse_cell(failed.code) if lines else None
            began = [n for n in tree.body if _start(n) in failed.result.reached] if tree else []
            for node in began:
                if lines.intersection(range(node.lineno, (node.end_lineno or 0) + 1)):
                    yield failed, node, node is not began[-1] and not failed.result.undone

    def is_repeatable(self, entry: Entry) -> bool:
        return all(
            is_whole or ast.unparse(node) in ast.unparse(parse_cell(entry.code) or node)
            for _, node, is_whole in self._built_on(entry)
        )


def _start(node: ast.stmt) -> tuple[int, int]:
    return node.lineno, node.col_offset


def spelled(constants: Iterable[Constant]) -> Text:
    """Return constants as one text, without their format specifications."""
    texts = (_FORMAT.sub(" ", c) if isinstance(c, str) else repr(c) for c in constants)
    return Text("\n;".join(sorted(texts)))


def as_figure(number: float) -> Figure | None:
    return next(iter(find_figures(repr(number))), None)


def _without_row_numbers(text: str) -> str:
    """Remove the row numbers that pandas prints under a frame's header: they count nothing."""
    lines, expected = text.split("\n"), None
    for at, line in enumerate(lines):
        if expected is not None and re.match(rf"{expected} {{2,}}\S", line):
            lines[at], expected = line.partition(" ")[2], expected + 1
        else:
            expected = 0 if line.startswith("  ") else None
    return "\n".join(lines)


def _without_typed(text: str, typed: frozenset[Constant]) -> str:
    own = spelled(typed - {0, 1})
    for figure in reversed(find_figures(text) if own.text else []):
        if figure.kind in ("number", "date") and own.holds(figure, exactly=True):
            text = f"{text[: figure.start]}…{text[figure.end :]}"
    for words in typed:
        if isinstance(words, str) and re.search(r"[^\W\d]{2}", words):
            text = re.sub(rf"(?<!\w){re.escape(words.strip())}(?!\w)", "…", text, count=1)
    return text
