"""Grounding and the checks, for one question: what goes back to the model, and what stands."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from codeact.agent.guidance import Lesson
from codeact.core.events import Status
from codeact.core.relative_dates import Period
from codeact.core.text import listed
from codeact.core.values import Value, to_json
from codeact.review import checks
from codeact.review.checks import Doubt
from codeact.review.checks.results import hollow
from codeact.review.grounding import Audit, Entry, Ledger, Verdict
from codeact.review.grounding.audit import MARK
from codeact.review.grounding.references import dangling

MAX_OBJECTIONS = 2
"""How often an ungrounded answer is sent back."""
_LEFT_OVER = "The answer uses what a failed cell left half done, so a replay or an export may fail."
_TYPED_BLIND = "The answer holds typed figures or labels, and you have seen no values."


@dataclass(frozen=True)
class Outcome:
    status: Status
    text: str
    value: Value = None
    verdict: Verdict | None = None
    doubts: tuple[Doubt, ...] = ()
    slips: tuple[Doubt, ...] = ()
    """Those of the doubts that show the answer to be of something else than was asked."""
    code: str = ""
    """The cells that it rests on."""


class Review:
    def __init__(
        self, ledger: Ledger, periods: Sequence[Period], private: bool, lesson: Lesson | None = None
    ) -> None:
        self.ledger, self._periods, self._private, self._lesson = ledger, periods, private, lesson
        self._audit = Audit(ledger, periods, private)
        self._told: set[str] = set()
        self._objections = 0

    def fork(self, ledger: Ledger) -> "Review":
        """For a copy of the messages, in which the model has been told the same."""
        other = Review(ledger, self._periods, self._private, self._lesson)
        other._told, other._objections = {*self._told}, self._objections
        return other

    def of_prose(self, text: str) -> Outcome:
        return self._outcome(self._audit.prose(text), None)

    def of_ending(self, entry: Entry) -> Outcome:
        ending = entry.result.ending
        assert ending
        if ending.status == "answered":
            return self._outcome(self._audit.ending(entry), entry)
        figures = self._audit.refusal(entry)
        doubt = Doubt(f"No output from the tables holds {listed(figures)}.", None)
        return Outcome("unanswerable", ending.note or "(no text)", doubts=(doubt,) * bool(figures))

    def _outcome(self, verdict: Verdict, entry: Entry | None) -> Outcome:
        value = entry.result.ending.value if entry and entry.result.ending else None
        doubts = checks.standing(self.ledger, verdict.lineage.places, verdict.text, entry)
        if entry and not self.ledger.is_repeatable(entry):
            doubts.append(Doubt(_LEFT_OVER, None))
        status: Status = "ungrounded" if verdict.problem else "answered"
        outcome = Outcome(status, verdict.text or "(no text)", value, verdict, tuple(doubts))
        return self._held_to(self._lesson, outcome, verdict) if self._lesson else outcome

    def _held_to(self, lesson: Lesson, outcome: Outcome, verdict: Verdict) -> Outcome:
        if any(entry.wrote_files for entry in self.ledger.current):
            return outcome  # the file or the chart is the answer
        positions = sorted({position for position, _ in verdict.lineage.places})
        code = "\n".join(self.ledger.entries[position].code for position in positions)
        value = outcome.text if outcome.value is None else to_json(outcome.value, 20)
        slips = [Doubt(text, text) for text in lesson.slips(code, value)]
        slips += hollow(outcome.value) if outcome.value is not None else ()
        doubts = tuple(dict.fromkeys([*outcome.doubts, *slips]))
        return replace(outcome, doubts=doubts, slips=tuple(slips), code=code)

    def with_references_checked(self, outcome: Outcome) -> Outcome:
        """Not in a replay, whose cells have other numbers."""
        if not (verdict := outcome.verdict) or not (wrong := dangling(outcome.text, self.ledger)):
            return outcome
        problem = f"The answer cites {listed(wrong)}, which did not run, or failed."
        text = outcome.text
        for reference in wrong:
            text = text.replace(reference, reference + MARK)
        verdict = replace(verdict, problem=f"{verdict.problem or ''} {problem}".strip())
        return replace(outcome, status="ungrounded", text=text, verdict=verdict)

    def remarks(self, entry: Entry) -> list[Doubt]:
        """What the model should know with a cell's output."""
        doubts = checks.in_cell(self.ledger, entry)
        return doubts if entry.result.error else self._untold(doubts)

    def objections(self, outcome: Outcome) -> list[Doubt]:
        """Why an answer goes back to the model. Each doubt does so once."""
        if not outcome.verdict:
            return []
        if not outcome.verdict.problem:
            return self._untold(outcome.doubts)
        self._objections += 1
        problem = Doubt(outcome.verdict.problem, _TYPED_BLIND)
        return [problem] if self._objections <= MAX_OBJECTIONS else []

    def for_the_model(self, doubts: Sequence[Doubt]) -> list[str]:
        texts = (doubt.without_values if self._private else doubt.text for doubt in doubts)
        return list(dict.fromkeys(filter(None, texts)))

    def _untold(self, doubts: Sequence[Doubt]) -> list[Doubt]:
        new = [d for d in doubts if d.text not in self._told and self.for_the_model([d])]
        self._told.update(doubt.text for doubt in new)
        return new
