"""Traces what a model typed to its source: each figure, and each reference such as `[cell 3]`."""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from codeact.core.events import Citation
from codeact.core.relative_dates import Period
from codeact.core.table.facts import Facts
from codeact.review.grounding.figures import Figure, find_figures
from codeact.review.grounding.ledger import Entry, Evidence, Ledger, spelled
from codeact.review.grounding.lineage import Constant, Lineage
from codeact.review.grounding.matching import Text
from codeact.review.grounding.sentences.names import MAX_SURVEYED

GivenBy = Literal["question", "code", "profile", "replay"]
YEARS = range(1800, 2101)
REFERENCE = re.compile(
    r"\[(?:cells? (?P<cells>\d[^]\n]{0,60})|source:? (?P<tool>[^]\n]{1,200}))\]", re.IGNORECASE
)
"""Matches `[cell 3]`, `[cells 2, 4]` and `[source: a_tool]`."""


@dataclass
class Claim:
    figure: Figure
    evidence: Evidence | None
    given: GivenBy | None
    """Where the model could have read the figure, other than in an output."""
    unsupported: bool = False
    is_free: bool = False
    """Whether it claims nothing, as a target does not."""
    labels: tuple[str, ...] = ()
    """The row and the column that it stands in."""
    operands: tuple[str, ...] = ()
    """The figures from which it was worked out."""
    unquoted: list[Citation] = field(default_factory=list)
    """The operands that stand in an output, and not in the text."""

    @property
    def has_source(self) -> bool:
        return bool(self.evidence or self.given or self.operands)

    @property
    def citation(self) -> Citation:
        if self.operands and not self.unsupported:
            return Citation(self.figure.text, "arithmetic", operands=self.operands)
        if self.evidence and not self.unsupported:
            return self.evidence.entry.cite(self.figure.text, self.labels)
        return Citation(self.figure.text, None if self.unsupported else self.given)


class Claims:
    def __init__(self, ledger: Ledger, periods: Sequence[Period], private: bool) -> None:
        self._ledger, self._periods, self._private = ledger, periods, private

    @property
    def profile(self) -> Text:
        """What an answer may mention freely: the tables' sizes, names, dates and any limit."""
        errors = (e.result.error or "" for e in self._ledger.current if not e.result.error_kind)
        limits = re.findall(r"limit of [\d,.]+", " ".join(errors))
        return Text.of_all([self._facts, *map(Text, limits)]) if limits else self._facts

    @functools.cached_property
    def _facts(self) -> Text:
        facts = [f"{period.first} {period.last}" for period in self._periods]
        for table in self._ledger.tables:
            facts += [table.name, str(table.rows), *table.data.column_names]
            is_small = table.data.num_rows * table.data.num_columns <= MAX_SURVEYED
            for name in table.data.column_names if is_small and not table.engine else table.known:
                facts += _plain_from_the_profile(table.facts(name))
        for first, last in self._ledger.spans:
            facts += [f"{first} {last}", *map(str, range(first.year, last.year))]
        return Text("\n;".join(facts))

    def figures(self, text: str) -> list[Figure]:
        """Return a text's figures and data labels. Digits inside a label are no figure."""
        figures = find_figures(text)
        dated = [figure for figure in figures if figure.kind in ("date", "time")]
        labels = [label for label in self._ledger.labels.find(text) if not _overlaps(label, dated)]
        others = [figure for figure in figures if not _overlaps(figure, labels)]
        return self._outside_names(text, sorted([*labels, *others], key=lambda f: f.start))

    def _outside_names(self, text: str, figures: list[Figure]) -> list[Figure]:
        """Drop the figures that are part of the name of a file that a cell wrote."""
        written = {name for entry in self._ledger.current for name in entry.result.sizes}
        names = [
            Figure("label", name, found.start())
            for name in written
            if re.search(r"\.[a-z]+$", name)
            for found in re.finditer(re.escape(name), text)
        ]
        return [figure for figure in figures if not _overlaps(figure, names)]

    def typed_within(self, text: str, lineage: Lineage, entry: Entry | None) -> list[Claim]:
        """Return the claims in a computed text that the model's own constants put there."""
        own = spelled(lineage.typed - {0, 1} - (set() if lineage.derived else lineage.worked))
        if not own.text:
            return []
        labelled = any(isinstance(constant, str) for constant in lineage.typed)
        typed = [
            figure
            for figure in (self.figures(text) if labelled else find_figures(text))
            if figure.text not in ("0", "1")
            and (own.holds(figure, True) if figure.readings else own.names(figure.text))
        ]
        return self.traced(typed, lineage, entry)

    def traced(
        self, figures: list[Figure], lineage: Lineage, entry: Entry | None, exactly: bool = False
    ) -> list[Claim]:
        """Return each figure with its source. `entry` is the cell in which they were typed.

        The model had not seen that cell's output. So the output can confirm a number, which is hard
        to guess, but not a label.
        """
        ledger = self._ledger
        used = lineage.used | ledger.used
        used = used if ledger.evidence or lineage.derived else frozenset()
        texts: dict[GivenBy, Text] = {
            "question": ledger.asked,
            "code": spelled(used),
            "profile": self.profile,
        }
        claims = []
        for figure in figures:
            given = next((name for name, text in texts.items() if text.holds(figure, True)), None)
            if not given and figure.kind == "label" and _is_searched_for(figure.text, used):
                given = "code"
            before = None if figure.readings else entry
            # Under --private the model saw no output, so a match would be a lucky guess.
            evidence = None if self._private else ledger.holding(figure, exactly, before)
            if not (given or evidence) and ledger.replayed.holds(figure, exactly):
                given = "replay"
            claims.append(Claim(figure, evidence, given))
        for claim in claims:
            claim.unsupported = not claim.has_source and self._needs_support(claim.figure, claims)
        # A name that is only repeated does not make a new result rest on an old question's cell.
        old = [
            c for c in claims if c.evidence and c.evidence.entry.question < len(ledger.questions)
        ]
        if len(old) < sum(bool(claim.evidence) for claim in claims):
            for claim in old:
                if claim.figure.kind == "label" and claim.given == "question":
                    claim.evidence = None
        return claims

    def _needs_support(self, figure: Figure, claims: list[Claim]) -> bool:
        if figure.incidental:
            return False
        if figure.kind == "number":  # "4 drinks tie: A, B, C and D" counts what it lists.
            named = {c.figure.text for c in claims if c.evidence and not c.figure.readings}
            return figure.text != str(len(named)) or len(named) < 2
        if figure.kind not in ("label", "month", "weekday"):
            return True
        # Where the question or the code picks some of a kind, the answer may explain the rest.
        is_picked = any(
            (claim.figure.kind, claim.figure.column) == (figure.kind, figure.column)
            and claim.given in ("question", "code")
            and not claim.evidence
            for claim in claims
        )
        return not is_picked and any(figure.column in entry.code for entry in self._ledger.entries)


def _plain_from_the_profile(facts: Facts) -> list[str]:
    """Return what a column says with no work: the years that it spans, or its only label."""
    if facts.ends and all(isinstance(end, int) and end in YEARS for end in facts.ends):
        return [*map(str, range(facts.ends[0], facts.ends[-1] + 1))]
    is_one_label = facts.has_all_values and facts.distinct == 1
    return [str(facts.commonest[0])] if is_one_label else []


def _overlaps(figure: Figure, others: list[Figure]) -> bool:
    return any(figure.start < other.end and other.start < figure.end for other in others)


def _is_searched_for(label: str, used: frozenset[Constant]) -> bool:
    """Whether a search in the code, such as `contains("latte")`, finds this label."""
    words = (w for text in used if isinstance(text, str) for w in text.casefold().split("|"))
    return any(len(word) > 2 and word in label.casefold() for word in words)


def dangling(text: str, ledger: Ledger) -> list[str]:
    """Return the references to no successful cell of this question, and to no tool or table."""
    ran = [entry for entry in ledger.current if not entry.result.error]
    numbers = {entry.number for entry in ran}
    sources = {tool for entry in ran for tool in entry.tools} | {t.name for t in ledger.tables}
    wrong = []
    for found in REFERENCE.finditer(text):
        cells = {int(number) for number in re.findall(r"\d+", found["cells"] or "")}
        if not (cells <= numbers if cells else found["tool"].strip() in sources):
            wrong.append(found[0])
    # A reference that came out of the data is not the model's.
    shown = [evidence.text.text for evidence in ledger.evidence]
    return [one for one in dict.fromkeys(wrong) if not any(one in output for output in shown)]
