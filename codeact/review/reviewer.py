"""Grounding and the checks, for one question: what goes back to the model, and what stands."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

from codeact.core.events import Status
from codeact.core.relative_dates import Period
from codeact.core.text import listed
from codeact.core.values import Value
from codeact.core.values.formats import Kind
from codeact.review import checks
from codeact.review.checks import Doubt
from codeact.review.checks.reading import ReadingRemarks, reading_remarks, remarks_without_answer
from codeact.review.checks.unsettled import unsettled_uses
from codeact.review.grounding import Audit, Entry, Ledger, Verdict
from codeact.review.grounding.audit import MARK
from codeact.review.grounding.claims import dangling
from codeact.review.number_kinds import number_kinds

MAX_OBJECTIONS = 2
"""How often an ungrounded answer is sent back."""
_LEFT_OVER = "The answer uses what a failed cell left half done, so a replay or an export may fail."
_TYPED_BLIND = "The answer holds typed figures or labels, and you have seen no values."


@dataclass(frozen=True)
class Outcome:
    """An answer, with what the review found."""

    status: Status
    text: str
    value: Value = None
    verdict: Verdict | None = None
    doubts: tuple[Doubt, ...] = ()
    code: str = ""
    """The code of the cells that the answer rests on."""
    periods: Sequence[Period] = ()
    """What the question's relative dates were taken to mean."""
    reading: ReadingRemarks = field(default_factory=ReadingRemarks)
    kinds: dict[str, Kind] = field(default_factory=dict)


Check = Callable[[Outcome], Sequence[Doubt]]


class Reviewer:
    """Reviews the cells and answers of one run, and remembers what its model has been told."""

    def __init__(
        self, ledger: Ledger, periods: Sequence[Period], private: bool, extra: Sequence[Check] = ()
    ) -> None:
        self.ledger, self._periods, self._private, self._extra = ledger, periods, private, extra
        self._audit = Audit(ledger, periods, private)
        self._told: set[str] = set()
        self._objections = 0

    def fork(self, ledger: Ledger) -> "Reviewer":
        """A reviewer for a copy of the messages, in which the model has been told the same."""
        other = Reviewer(ledger, self._periods, self._private, self._extra)
        other._told, other._objections = {*self._told}, self._objections
        return other

    def count_as_told(self, doubts: Iterable[str]) -> None:
        """Take the doubts that the model was told of when a saved answer was written."""
        self._told.update(doubts)

    def of_prose(self, text: str) -> Outcome:
        return self._outcome(self._audit.prose(text), None)

    def of_ending(self, entry: Entry) -> Outcome:
        ending = entry.result.ending
        assert ending
        if ending.status == "answered":
            return self._outcome(self._audit.ending(entry), entry)
        figures = self._audit.refusal(entry)
        doubts = (Doubt(f"No output from the tables holds {listed(figures)}.", None),)
        return Outcome(
            "unanswerable",
            ending.note or "(no text)",
            doubts=doubts if figures else (),
            reading=remarks_without_answer(self.ledger, ending.note),
        )

    def _outcome(self, verdict: Verdict, entry: Entry | None) -> Outcome:
        ending, places = entry.result.ending if entry else None, verdict.lineage.places
        value, words = (ending.value, ending.note) if ending else (None, verdict.text)
        doubts = [
            doubt
            for doubt in checks.standing(self.ledger, places, verdict.text, entry)
            if not doubt.is_explained_by(words, was_told=doubt.text in self._told)
        ]
        if entry and not self.ledger.is_repeatable(entry):
            doubts.append(Doubt(_LEFT_OVER, _LEFT_OVER))
        status: Status = "ungrounded" if verdict.problem else "answered"
        text = verdict.text or "(no text)"
        work = "\n".join([*self.ledger.code_at(places).values(), text])
        if unsettled := unsettled_uses(self.ledger.tables, work, self.ledger.asked.text):
            # No other code could settle this, so the model is not sent back.
            status, text = "ungrounded", text if verdict.problem else text + MARK
            doubts = [Doubt(f"This is no answer yet. {one}", None) for one in unsettled]
            return Outcome(status, text, value, verdict, tuple(doubts), periods=self._periods)
        outcome = Outcome(status, text, value, verdict, tuple(doubts), periods=self._periods)
        positions = sorted({position for position, _ in places})
        cells = [self.ledger.entries[position].code for position in positions]
        kinds = number_kinds(value, self.ledger.questions[-1], cells)
        outcome = replace(outcome, reading=reading_remarks(self.ledger, places, text), kinds=kinds)
        if any(cell.wrote_files for cell in self.ledger.current):
            return outcome  # The file or the chart is the answer, which no extra check can see.
        outcome = replace(outcome, code="\n".join(cells))
        doubts += (doubt for check in self._extra for doubt in check(outcome))
        return replace(outcome, doubts=tuple(dict.fromkeys(doubts)))

    def with_references_checked(self, outcome: Outcome) -> Outcome:
        """The outcome, made ungrounded if it cites a cell that did not run.

        A replay leaves this out, because its cells have other numbers.
        """
        if not (verdict := outcome.verdict) or not (wrong := dangling(outcome.text, self.ledger)):
            return outcome
        problem = f"The answer cites {listed(wrong)}, which did not run, or failed."
        text = outcome.text
        for reference in wrong:
            text = text.replace(reference, reference + MARK)
        verdict = replace(verdict, problem=f"{verdict.problem or ''} {problem}".strip())
        return replace(outcome, status="ungrounded", text=text, verdict=verdict)

    def remarks(self, entry: Entry) -> list[Doubt]:
        """The doubts that the model should get with a cell's output."""
        doubts = checks.in_cell(self.ledger, entry)
        return doubts if entry.result.error else self._untold(doubts)

    def objections(self, outcome: Outcome) -> list[Doubt]:
        """The reasons to send an answer back to the model. Each doubt sends it back once."""
        if not outcome.verdict or (outcome.status == "ungrounded" and not outcome.verdict.problem):
            return []
        if not outcome.verdict.problem:
            return self._untold(outcome.doubts)
        self._objections += 1
        problem = Doubt(outcome.verdict.problem, _TYPED_BLIND)
        return [problem] if self._objections <= MAX_OBJECTIONS else []

    def _untold(self, doubts: Sequence[Doubt]) -> list[Doubt]:
        """The doubts that the model may be told and has not been. They now count as told."""
        tellable = [doubt for doubt in doubts if doubt.without_values or not self._private]
        new = [doubt for doubt in tellable if not (doubt.is_for_user or doubt.text in self._told)]
        self._told.update(doubt.text for doubt in new)
        return new
