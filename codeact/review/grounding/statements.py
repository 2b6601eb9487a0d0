"""Applies the check of sentences to an answer or a note, with the ledger's outputs as its facts."""

import functools
from collections.abc import Sequence

from codeact.review.grounding.claims import Claim
from codeact.review.grounding.figures import find_figures
from codeact.review.grounding.ledger import Entry, Ledger
from codeact.review.grounding.sentences.arithmetic import Operand
from codeact.review.grounding.sentences.check import Fault, judge, judge_reply
from codeact.review.grounding.sentences.facts import Output
from codeact.review.grounding.sentences.names import Vocabulary
from codeact.review.grounding.sentences.sentence import Standing

MAX_CELLS = 12
"""A sentence is held against this many of its question's latest cells, and those that it quotes."""


class Statements:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    @functools.cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self._ledger.tables, self._ledger.asked.text)

    def faults(
        self, text: str, claims: Sequence[Claim], ending: Entry | None = None
    ) -> list[Fault]:
        """Return what the outputs contradict, and settle the claims that follow from them.

        `ending` is the cell whose computed value the text is a note on.
        """
        outputs = self._outputs(claims, ending)
        by_start = {claim.figure.start: claim for claim in claims}
        # The figures that are no claims were computed where they stand.
        figures = [(f, _standing(by_start.get(f.start))) for f in find_figures(text)]
        judgement = judge(text, figures, outputs, self._vocabulary)
        for start, claim in by_start.items():
            if start in judgement.free:
                claim.is_free, claim.unsupported = True, False
            elif start in judgement.worked:
                self._settle(claim, judgement.worked[start])
            elif start in judgement.facts and claim.evidence:
                fact = judgement.facts[start]
                if fact.measure.output.text in (
                    claim.evidence.entry.result.output,
                    claim.evidence.entry.answer,
                ):
                    claim.labels = fact.labels
        if ending:
            return judgement.faults
        question = self._ledger.questions[-1]
        return [*judge_reply(text, question, outputs, self._vocabulary), *judgement.faults]

    def within(self, text: str) -> list[Fault]:
        """Return where a computed text contradicts itself, as "rose from 9 to 7" does."""
        return judge(text, [(f, "given") for f in find_figures(text)], [], self._vocabulary).faults

    def _settle(self, claim: Claim, operands: list[Operand]) -> None:
        """Accept a worked-out figure, unless an operand was only typed into an output."""
        cited, evidence = [], None
        for operand in operands:
            if operand.fact:
                figures = find_figures(operand.text)
                evidence = self._ledger.holding(figures[0], True, None) if figures else None
                if not evidence:
                    return
                cited.append(evidence.entry.cite(operand.text, operand.fact.labels))
        claim.evidence, claim.unsupported = evidence, False
        claim.operands, claim.unquoted = tuple(operand.text for operand in operands), cited

    def _outputs(self, claims: Sequence[Claim], ending: Entry | None) -> list[Output]:
        ledger = self._ledger
        places: dict[Entry, set[int]] = {}
        for evidence in ledger.evidence:
            places.setdefault(evidence.entry, set()).update(p for p, _ in evidence.lineage.places)
        if ending:
            places.setdefault(ending, set()).update(p for p, _ in ending.ending[0].places)
        current = [entry for entry in places if entry.question == len(ledger.questions)]
        quoted = [claim.evidence.entry for claim in claims if claim.evidence]
        outputs = []
        for entry in dict.fromkeys([*current[-MAX_CELLS:], *quoted]):
            code = "\n".join(
                ledger.entries[at].code for at in sorted({*places[entry], entry.position})
            )
            is_computed = entry.answer and entry.result.ending and entry.ending[0].derived
            if entry.result.output:
                outputs.append(Output(entry.result.output, code, self._vocabulary))
            if is_computed:
                outputs.append(Output(entry.answer, code, self._vocabulary, is_printed=False))
        return outputs


def _standing(claim: Claim | None) -> Standing:
    if not claim or claim.given:
        return "given"
    return "held" if claim.evidence else "lacking"
