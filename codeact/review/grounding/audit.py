"""Judges whether an answer is grounded: prose, a constant, or a computed value with its note."""

import functools
import re
import string
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from codeact.core.events import Basis, Citation
from codeact.core.relative_dates import Period
from codeact.core.text import listed, quoted
from codeact.core.values import Value, leaves, to_text
from codeact.review.grounding.charts import SEE_THE_CHART, ChartVerdict, judge_charts
from codeact.review.grounding.claims import Claim, Claims
from codeact.review.grounding.constants import copied_constants, find_invention
from codeact.review.grounding.figures import Figure, find_figures
from codeact.review.grounding.ledger import Entry, Evidence, Ledger
from codeact.review.grounding.lineage import TYPED, Lineage, joined
from codeact.review.grounding.matching import Text
from codeact.review.grounding.talk import excuse_talk, is_talk

if TYPE_CHECKING:
    from codeact.review.grounding.sentences.check import Fault
    from codeact.review.grounding.statements import Statements

MARK = " [unsupported]"
MAX_CITATIONS = 100
MAX_FAULTS = 4
MAX_BARE_WORDS = 4
"""A longer answer is a sentence, in which "two" or "the third" may be said in passing."""
_YES_OR_NO = re.compile(r"(?i)\W*(yes|no|true|false)\b")
_ASKS_FOR_A_RESULT = re.compile(
    r"(?i)\W*((in|on|at|by|for|from) )?"
    r"(which|who|when|how (many|much|often|long)|what(?! (do|does|can|could|should|would)\b))\b"
)
_DENIAL = re.compile(r"(?i)\b(no|not|none|nothing|nobody|never|neither|cannot)\b|n't")
_POINTS_AT_A_CHART = re.compile(r"(?i)(done|(here|see)\b[^.,:;]{,60}\b(chart|plot|graph)s?)\.?")
_DEFINITE = re.compile(r"(?i)\b(?:the|these|those|all) $")
_ASKS_FOR_A_NUMBER = re.compile(r"(?i)\b(?:how (?:many|much)|number of|count)\b")
_ABOUT_THE_WORK = re.compile(r"(?i)\b(?:answer|result|analysis|code|output|task|question)s?\b")
_ASKS_FOR_A_NAME = re.compile(r"(?i)\W*(which|who)\b")


@dataclass
class Verdict:
    text: str
    """The answer, with its unsupported figures marked."""
    basis: Basis
    citations: list[Citation] = field(default_factory=list)
    problem: str | None = None
    lineage: Lineage = TYPED
    """The lineage of everything that the answer rests on."""
    fixed: list[str] = field(default_factory=list)
    """Constants in the code that may not fit newer data."""
    is_partly_wrong: bool = False
    """Whether the problem lies in single words or figures of an answer that quotes its outputs."""

    def reject(self, problem: str) -> None:
        """Add a problem, and mark the whole answer unless single figures are marked already."""
        if not self.problem:
            self.text += MARK
            self.citations = [Citation(cited.figure, None) for cited in self.citations]
        self.problem = f"{problem} {self.problem or ''}".strip()
        self.is_partly_wrong = False


class Audit:
    """Checks the answers to one question against the ledger's evidence."""

    def __init__(self, ledger: Ledger, periods: Sequence[Period], private: bool) -> None:
        self._ledger, self._private = ledger, private
        self._claims = Claims(ledger, periods, private)

    def prose(self, text: str) -> Verdict:
        claims = self._claims.traced(self._claims.figures(text), TYPED, None)
        if is_talk(self._ledger.questions[-1]):
            return self._with_chart(self._judge_talk(text, claims))
        return self._with_inventions(self._with_chart(self._judge_typed(text, claims, None)))

    def refusal(self, entry: Entry) -> list[str]:
        """Return the unsupported numbers in the reason that a cell gave `cannot_answer`."""
        assert entry.result.ending
        claims = self._claims.typed_within(entry.result.ending.note, entry.ending[0], None)
        return [c.figure.text for c in claims if c.unsupported and c.figure.is_amount]

    def ending(self, entry: Entry) -> Verdict:
        ending, (lineage, noted) = entry.result.ending, entry.ending
        assert ending
        shown = to_text(ending.value)
        worked_from = self._ledger.worked_from(lineage, entry)
        if ending.value == SEE_THE_CHART:
            verdict = self._judge_chart_answer()
        elif lineage.derived or worked_from:
            verdict = self._judge_computed(entry, shown, ending.value, worked_from)
        else:
            verdict = self._judge_constant(entry, shown, ending.value)
        # An earlier cell's chart is a part of the answer, unless that is a value in its own right.
        if not lineage.derived or SEE_THE_CHART in shown or judge_charts(self._ledger, entry):
            self._with_chart(verdict)
        if ending.note:
            self._add_note(verdict, entry, ending.note)
        if not self._with_inventions(verdict).problem:
            self._ledger.admit(
                entry, [(replace(lineage, preview=False), shown), (noted, ending.note)]
            )
        return verdict

    def _last_chart(self) -> ChartVerdict | None:
        """Return the verdict on the question's latest chart, which replaces those before it."""
        drawings = (judge_charts(self._ledger, entry) for entry in self._ledger.current[::-1])
        return next(filter(None, drawings), None)

    def _judge_chart_answer(self) -> Verdict:
        drawing = self._last_chart()
        verdict = Verdict(SEE_THE_CHART, "copied" if drawing and drawing.is_copied else "computed")
        if not drawing:
            verdict.reject("No chart was drawn, or it is blank.")
        return verdict

    def _with_chart(self, verdict: Verdict) -> Verdict:
        if drawing := self._last_chart():
            verdict.lineage |= drawing.lineage
            if drawing.problem:
                verdict.reject(drawing.problem)
        return verdict

    def _with_inventions(self, verdict: Verdict) -> Verdict:
        if verdict.lineage.derived and not verdict.problem:
            said = [Text(verdict.text), self._claims.profile]
            if problem := find_invention(self._ledger, verdict.lineage, said):
                verdict.reject(problem)
        return verdict

    def _judge_computed(
        self, entry: Entry, shown: str, value: Value, worked_from: list[Evidence] | None
    ) -> Verdict:
        lineage = entry.ending[0]
        if worked_from is None:
            verdict = Verdict(shown, "copied", [entry.cite(shown)])
            numbers = listed([f"{number:g}" for number in sorted(lineage.worked)])
            verdict.reject(f"The answer is worked out from typed numbers: {numbers}.")
            return verdict
        claims = self._claims.typed_within(shown, lineage, entry)
        is_copied, fixed = copied_constants(self._ledger, lineage, entry, self._claims.profile)
        quotes = [c.evidence for c in claims if c.evidence and c.given in (None, "profile")]
        # Only words that the model typed are its claims. The data's own text is not.
        is_worded = isinstance(value, str) and any(isinstance(c, str) for c in lineage.typed)
        faults = self._statements.within(shown) if is_worded and not self._private else []
        verdict = _verdict_on(
            shown, claims, "copied" if is_copied or quotes or worked_from else "computed", faults
        )
        parts = _figures_in(shown) if isinstance(value, str) else leaves(value, MAX_CITATIONS)
        typed = {claim.figure.text for claim in claims}
        own = [part for part in dict.fromkeys(parts) if part not in typed][:MAX_CITATIONS]
        verdict.citations[:0] = map(entry.cite, own if own or verdict.citations else [shown])
        verdict.lineage = joined(lineage, *(e.lineage for e in (*quotes, *worked_from)))
        verdict.fixed = fixed
        return verdict

    def _add_note(self, verdict: Verdict, entry: Entry, note: str) -> None:
        lineage, noted = entry.ending
        beside = replace(noted, used=lineage.used | noted.used, derived=(lineage | noted).derived)
        claims = self._claims.typed_within(note, beside, None)
        for claim in claims:  # A note may freely name the period and the labels that were meant.
            claim.unsupported = claim.unsupported and claim.figure.is_amount
        faults = self._faults(note, claims, entry if lineage.derived else None)
        judged = _verdict_on(note, claims, verdict.basis, faults)
        typed = {claim.figure.text for claim in claims}
        own = [part for part in _figures_in(note) if noted.derived and part not in typed]
        verdict.text = f"{verdict.text}\n{judged.text}".strip()
        verdict.citations += [*map(entry.cite, own[:MAX_CITATIONS]), *judged.citations]
        if judged.problem and not verdict.problem:
            verdict.problem = f"{judged.problem.removesuffix('.')}, which the note states."
            verdict.is_partly_wrong = True

    def _judge_constant(self, entry: Entry, shown: str, value: Value) -> Verdict:
        lineage, is_text = entry.ending[0], isinstance(value, str)
        figures = self._claims.figures(shown)
        # A name that the data does not hold at all is no label, and is a claim all the same.
        is_name = is_text and len(shown.split()) <= 3 and not self._wrote_files()
        if is_name and not figures and _ASKS_FOR_A_NAME.match(self._ledger.questions[-1]):
            figures = [Figure("label", shown, 0)]
        claims = self._claims.traced(figures, lineage, entry, exactly=not is_text)
        for claim in () if is_text else claims:  # A bare value has no manners of speaking.
            claim.unsupported = not claim.has_source
        verdict = self._judge_typed(shown, claims, entry)
        written = (name for cell in self._ledger.current for name in cell.result.sizes)
        if shown.removeprefix("./").removeprefix("out/") in written:
            verdict.basis = "computed"  # A replay writes the file anew.
        if not figures and _POINTS_AT_A_CHART.fullmatch(shown) and self._last_chart():
            verdict.basis = self._judge_chart_answer().basis
        if lineage.made_up and (verdict.problem or lineage.random):
            verdict.reject("The answer comes from made-up data, and not from the user's tables.")
        return verdict

    def _judge_talk(self, text: str, claims: list[Claim]) -> Verdict:
        """Judge words about the work or the tables. They need no cell, and give no new result."""
        excuse_talk(text, claims, () if self._private else self._ledger.tables)
        verdict = _verdict_on(text, claims, "words", self._faults(text, claims, None))
        verdict.lineage = joined(*(claim.evidence.lineage for claim in claims if claim.evidence))
        return verdict

    def _judge_typed(self, text: str, claims: list[Claim], entry: Entry | None) -> Verdict:
        """Judge words or a constant, which must quote an output or interpret one that was seen."""
        cells, question = self._ledger.current, self._ledger.questions[-1]
        faults = self._faults(text, claims, None)
        cited = [claim.evidence for claim in claims if claim.evidence]
        known = [cell for cell in cells if not entry or cell.position < entry.first]
        seen = [evidence for evidence in self._ledger.evidence if evidence.entry in known]
        if not cited and not _YES_OR_NO.match(text):
            for claim in claims:
                claim.unsupported = claim.unsupported or _is_the_answer(claim, text, question)
        verdict = _verdict_on(text, claims, "copied" if entry else "words", faults)
        rests_on = cited or [e for e in seen if e.entry is seen[-1].entry]
        verdict.lineage = joined(*(evidence.lineage for evidence in rests_on))
        if cited or self._wrote_files():
            return verdict
        if not cells:
            verdict.reject("No code ran for this answer.")
        elif cells[-1].result.error:
            verdict.reject("The last cell failed, and the output of a failed cell does not count.")
        elif entry and (self._private or not seen):
            verdict.reject("The answer is typed into the code, and not computed from the tables.")
        elif not seen:
            verdict.reject("No cell has shown a result from the tables.")
        elif not claims and _is_empty_talk(text, question, seen):
            verdict.reject("The answer states no result.")
        return verdict

    @functools.cached_property
    def _statements(self) -> "Statements":
        # The rules for sentences take long to import, and an answer without words needs none.
        from codeact.review.grounding.statements import Statements

        return Statements(self._ledger)

    def _faults(self, text: str, claims: list[Claim], ending: Entry | None) -> list["Fault"]:
        # Under --private the model saw no output, and may not be told what one holds.
        return [] if self._private else self._statements.faults(text, claims, ending)

    def _wrote_files(self) -> bool:
        cells = self._ledger.current
        if self._last_chart():  # A chart counts as a file, and is judged separately.
            return True
        wrote = (cell.trace for cell in cells if cell.wrote_files and not cell.result.error)
        return any((trace.saved or trace.read).derived for trace in wrote)


def _is_the_answer(claim: Claim, text: str, question: str) -> bool:
    """Whether a figure is the point of an answer that quotes no output, and so needs support."""
    figure = claim.figure
    is_aside = len(text.split()) > MAX_BARE_WORDS and not _ASKS_FOR_A_NUMBER.search(question)
    is_definite = bool(_DEFINITE.search(text, 0, figure.start))
    is_aside = is_aside or is_definite
    if claim.is_free or claim.operands or (figure.incidental and figure.readings and is_aside):
        return False
    if claim.given and is_definite and len(text.split()) > MAX_BARE_WORDS:
        return False
    if not figure.readings or not re.search(r"(?i)\d|^one$", figure.text):
        return not claim.has_source
    is_bare = figure.text == text.strip()
    return is_bare or not (figure.incidental or figure.is_year or claim.given == "question")


def _is_empty_talk(text: str, question: str, seen: list[Evidence]) -> bool:
    """Whether an answer only says "The answer is correct", or the like, for a result."""
    if not _ASKS_FOR_A_RESULT.match(question) or _DENIAL.search(text):
        return False
    said, asked = text.casefold().strip(" ."), question.casefold()
    shown = " ".join(evidence.text.text for evidence in seen).casefold()
    if " " in said and said in asked and " or " not in asked and said not in shown:
        return True
    if len(said.split()) > MAX_BARE_WORDS and not _ABOUT_THE_WORK.search(said):
        return False
    known = f"{asked} {shown}"
    return not any(word[:5] in known for word in re.findall(r"\w{4,}", said))


def _verdict_on(text: str, claims: list[Claim], basis: Basis, faults: list["Fault"]) -> Verdict:
    unsupported = [claim.figure for claim in claims if claim.unsupported]
    contradicted = {fault.end for fault in faults}
    for end in sorted({figure.end for figure in unsupported} | contradicted, reverse=True):
        # The mark follows a plural's s, or a unit.
        rest = text[end:].lstrip(string.ascii_lowercase)
        text = text[: len(text) - len(rest)] + MARK + rest
    citations = []
    for claim in claims:
        if claim.figure.end in contradicted:
            citations.append(Citation(claim.figure.text, None))
        elif claim.unsupported or (claim.has_source and not _is_a_counter(claim.figure)):
            citations += [claim.citation, *claim.unquoted]
    names = dict.fromkeys(quoted(f.text) if f.kind == "label" else f.text for f in unsupported)
    problems = [f"No output from the tables holds {listed([*names])}."] if names else []
    problems += [f"{fault.problem}." for fault in faults[:MAX_FAULTS]]
    verdict = Verdict(text, basis, list(dict.fromkeys(citations)), " ".join(problems) or None)
    is_quoting = any(claim.evidence for claim in claims)
    verdict.is_partly_wrong = bool(faults or (unsupported and is_quoting))
    return verdict


def _figures_in(text: str) -> list[str]:
    return [figure.text for figure in find_figures(text[:20_000]) if not figure.incidental]


def _is_a_counter(figure: Figure) -> bool:
    return figure.incidental and figure.text[:1].isdigit()
