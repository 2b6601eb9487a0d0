"""Traces each figure of an answer to a cell, or finds that none gave it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from codeact.events import Basis, Citation
from codeact.grounding.figures import Figure, find_figures
from codeact.grounding.ledger import FACTORS, Entry, Evidence, Ledger, as_figure, spelled
from codeact.grounding.lineage import TYPED, Lineage, joined
from codeact.grounding.matching import Text
from codeact.periods import Period
from codeact.tables import listed, quoted
from codeact.values import Value, leaves, to_text

MARK = " [unsupported]"
MAX_CITATIONS = 100
_YES_OR_NO = re.compile(r"(?i)\W*(yes|no|true|false)\b")
_ASKS_FOR_CHANCE = re.compile(r"(?i)random|simulat|sampl|shuffl|split|bootstrap|permut|monte")
_ASKS_FOR_A_NAME = re.compile(r"(?i)\W*(which|who)\b")


@dataclass
class Verdict:
    text: str
    """The answer, with its unsupported figures marked."""
    basis: Basis
    citations: list[Citation] = field(default_factory=list)
    problem: str | None = None
    lineage: Lineage = TYPED
    """Of all that the answer rests on."""
    fixed: list[str] = field(default_factory=list)
    """Dates, and labels copied from an output, that the code spells out."""


@dataclass
class _Claim:
    figure: Figure
    citation: Citation
    evidence: Evidence | None = None
    blamed: bool = False


class Audit:
    """One question's answers, held against the ledger."""

    def __init__(self, ledger: Ledger, periods: Sequence[Period], private: bool) -> None:
        self._ledger, self._periods, self._private = ledger, periods, private

    def prose(self, text: str) -> Verdict:
        claims = self._trace(text, self._figures(text), TYPED, None)
        return self._with_inventions(self._typed(text, claims, None, "words"))

    def refusal(self, entry: Entry) -> list[str]:
        """The unsupported numbers in a reason for giving no answer."""
        assert entry.result.ending
        claims = self._typed_within(entry.result.ending.note, entry.ending[0], None)
        return [c.figure.text for c in claims if c.blamed and _is_amount(c.figure)]

    def ending(self, entry: Entry) -> Verdict:
        ending, (lineage, noted) = entry.result.ending, entry.ending
        assert ending
        shown = to_text(ending.value)
        copied_from = self._ledger.worked_from(lineage, entry)
        if lineage.derived or copied_from:
            verdict = self._computed(entry, shown, ending.value, copied_from)
        else:
            verdict = self._constant(entry, shown, ending.value)
        if ending.note:
            self._add_note(verdict, entry, ending.note, lineage | noted, noted)
        if not self._with_inventions(verdict).problem:
            self._ledger.admit(entry, [(lineage, shown), (noted, ending.note)])
        return verdict

    def _with_inventions(self, verdict: Verdict) -> Verdict:
        """`4210.5 / total` is no more computed than 4210.5, unless the answer owns up to it."""
        ledger, known = self._ledger, (Text(verdict.text), self._ledger.asked, self._profile())
        large = (as_figure(n) for n in sorted(verdict.lineage.amounts - FACTORS) if n > 100)
        invented = [
            figure.text
            for figure in filter(None, large)
            if not (_is_year(figure) or any(text.holds(figure, True) for text in known))
            and not ledger.holding(figure, True, None)
        ]
        if invented and not verdict.problem:
            verdict.text += MARK
            verdict.problem = f"The code computes with {listed(invented)}, which no output holds."
        if (column := self._random_column(verdict.lineage)) and not verdict.problem:
            verdict.text += MARK
            verdict.problem = f"The column {quoted(column)} is made up of random numbers."
        return verdict

    def _random_column(self, lineage: Lineage) -> str | None:
        """One that was added to a table, and then computed with, though no chance was asked for."""
        code = self._ledger.code_at(lineage.places)
        for entry in (
            [] if _ASKS_FOR_CHANCE.search(self._ledger.asked.text) else self._ledger.entries
        ):
            for line, name in entry.trace.random_columns.items():
                others = (text for place, text in code.items() if place != (entry.position, line))
                if (entry.position, line) in code and any(Text(t).names(name) for t in others):
                    return name
        return None

    def _constant(self, entry: Entry, shown: str, value: Value) -> Verdict:
        lineage = entry.ending[0]
        claims = self._trace(
            shown, self._figures(shown), lineage, entry, not isinstance(value, str)
        )
        if not isinstance(value, str):  # nothing in a bare value is a manner of speaking
            for claim in claims:
                claim.blamed = claim.blamed or not claim.citation.source
        verdict = self._typed(shown, claims, entry, "copied")
        is_name = isinstance(value, str) and len(shown.split()) <= 3 and not claims
        if is_name and not verdict.problem and _ASKS_FOR_A_NAME.match(self._ledger.questions[-1]):
            name = Figure("label", shown, 0)
            if not self._ledger.asked.names(shown) and not self._wrote_files():
                verdict = self._typed(
                    shown, self._trace(shown, [name], lineage, entry), entry, "copied"
                )
        if lineage.made_up and (verdict.problem or lineage.random):
            verdict.problem = "The answer comes from made-up data, and not from the user's tables."
        return verdict

    def _computed(
        self, entry: Entry, shown: str, value: Value, copied_from: list[Evidence] | None
    ) -> Verdict:
        lineage = entry.ending[0]
        claims = self._typed_within(shown, lineage, entry)
        if copied_from is None:  # arithmetic on invented numbers, somewhere in the value
            verdict = Verdict(shown + MARK, "copied", [Citation(shown[:200], None)])
            numbers = listed([f"{number:g}" for number in sorted(lineage.worked)])
            verdict.problem = f"The answer is worked out from typed numbers: {numbers}."
            return verdict
        typed = {claim.figure.text for claim in claims}
        parts = [shown] if isinstance(value, str) else leaves(value, MAX_CITATIONS)
        if isinstance(value, str) and (figures := find_figures(shown)):
            parts = [figure.text for figure in figures]
        computed = [_cited(part[:200], entry) for part in dict.fromkeys(parts) if part not in typed]
        copies = [claim.evidence for claim in claims if claim.evidence]
        stale, fixed = self._spelled_out(lineage, entry)
        is_copied = copied_from or stale or any(c.evidence and c.figure.readings for c in claims)
        verdict = _judged(shown, claims, "copied" if is_copied else "computed")
        verdict.citations[:0] = computed or [_cited(shown[:200], entry)] * (not claims)
        verdict.lineage = joined(lineage, *(e.lineage for e in (*copies, *copied_from)))
        verdict.fixed = fixed + [c.figure.text for c in claims if c.evidence]
        return verdict

    def _add_note(
        self, verdict: Verdict, entry: Entry, note: str, lineage: Lineage, noted: Lineage
    ) -> None:
        beside = replace(noted, used=lineage.used, derived=lineage.derived)
        claims = self._typed_within(note, beside, None)
        for claim in claims:  # a note is there to name the period and the labels that were meant
            claim.blamed = claim.blamed and _is_amount(claim.figure)
        judged = _judged(note, claims, verdict.basis)
        typed = {claim.figure.text for claim in claims}
        computed = [f.text for f in find_figures(note) if f.text not in typed and not f.incidental]
        verdict.text = f"{verdict.text}\n{judged.text}".strip()
        verdict.citations += [_cited(text, entry) for text in computed if noted.derived]
        verdict.citations += judged.citations
        verdict.problem = verdict.problem or judged.problem

    def _typed_within(self, text: str, lineage: Lineage, entry: Entry | None) -> list[_Claim]:
        """The claims in a computed text that the model's own constants put there."""
        own = spelled(lineage.typed - {0, 1} - (lineage.worked if not lineage.derived else set()))
        if not own.text:
            return []
        labelled = any(isinstance(constant, str) for constant in lineage.typed)
        figures = self._figures(text) if labelled else find_figures(text)
        typed = [
            figure
            for figure in figures
            if figure.text not in ("0", "1")
            and (own.holds(figure, True) if figure.readings else own.names(figure.text))
        ]
        return self._trace(text, typed, lineage, entry)

    def _figures(self, text: str) -> list[Figure]:
        figures = find_figures(text)
        dated = [figure for figure in figures if figure.kind in ("date", "time")]
        labels = [label for label in self._ledger.labels.find(text) if not _overlaps(label, dated)]
        others = [figure for figure in figures if not _overlaps(figure, labels)]
        return sorted([*labels, *others], key=lambda figure: figure.start)

    def _trace(
        self,
        text: str,
        figures: list[Figure],
        lineage: Lineage,
        entry: Entry | None,
        exactly: bool = False,
    ) -> list[_Claim]:
        """`entry` is the cell that they were typed in: its own output was not there to be read."""
        ledger = self._ledger
        parameters = joined(lineage, *(evidence.lineage for evidence in ledger.evidence)).used
        code = spelled(parameters if ledger.evidence or lineage.derived else ())
        given = (("question", ledger.asked), ("code", code), ("profile", self._profile()))
        claims = []
        for figure in figures:
            evidence = ledger.holding(figure, exactly, None if figure.readings else entry)
            if self._private:  # the model saw no output, so a match is a lucky guess
                evidence = None
            claim = _Claim(figure, Citation(figure.text, None), evidence)
            source = next((name for name, said in given if said.holds(figure, True)), None)
            if evidence:
                claim.citation = _cited(figure.text, evidence.entry)
            elif source or (figure.kind == "label" and _part_of(figure.text, parameters)):
                claim.citation = Citation(figure.text, source or "code")  # type: ignore[arg-type]
            claims.append(claim)
        for claim in claims:
            claim.blamed = not claim.citation.source and self._needs_support(claim, claims)
        return claims

    def _needs_support(self, claim: _Claim, claims: list[_Claim]) -> bool:
        figure = claim.figure
        if figure.incidental:
            return False
        if figure.kind == "number":  # "4 drinks tie: A, B, C and D" counts what it lists
            named = {c.figure.text for c in claims if c.evidence and not c.figure.readings}
            return figure.text != str(len(named)) or len(named) < 2
        if figure.kind not in ("label", "month", "weekday"):
            return True
        # Where the question or the code picks some of a kind, the answer may explain the rest.
        kin = [
            c for c in claims if (c.figure.kind, c.figure.column) == (figure.kind, figure.column)
        ]
        is_used = any(figure.column in entry.code for entry in self._ledger.entries)
        return is_used and not any(c.citation.source in ("question", "code") for c in kin)

    def _typed(self, text: str, claims: list[_Claim], entry: Entry | None, basis: Basis) -> Verdict:
        """Words or a constant must hold something from an output, or judge one that was seen."""
        ledger, cells = self._ledger, self._ledger.current
        cited = [claim.evidence for claim in claims if claim.evidence]
        seen = [e for e in ledger.evidence if e.entry in cells and e.entry is not entry]
        seen = [] if self._private else seen
        if not any(claim.evidence and not _is_year(claim.figure) for claim in claims):
            judges = _YES_OR_NO.match(text)
            for claim in claims:
                figure, source = claim.figure, claim.citation.source
                bare = figure.text == text.strip()
                is_word = not figure.readings or not re.search(r"(?i)\d|^one$", figure.text)
                if not source and is_word:
                    claim.blamed = claim.blamed or not (judges or cited)
                elif figure.readings and not (judges or cited or figure.incidental):
                    claim.blamed = (
                        bare or (source != "question" and not _is_year(figure)) or not source
                    )
        verdict = _judged(text, claims, basis)
        failed = bool(cells and cells[-1].result.error)
        if not cited and not self._wrote_files() and (failed or not seen):
            verdict.text = verdict.text if verdict.problem else text + MARK
            verdict.problem = (
                "No code ran for this answer."
                if not cells
                else "The last cell failed, and the output of a failed cell does not count."
                if failed
                else "The answer is typed into the code, and not computed from the tables."
                if entry
                else "No cell has shown anything from the tables."
            ) + (f" {verdict.problem}" if verdict.problem else "")
        rests_on = cited or [e for e in seen if e.entry is seen[-1].entry]
        verdict.lineage = joined(*(evidence.lineage for evidence in rests_on))
        return verdict

    def _wrote_files(self) -> bool:
        cells = self._ledger.current
        return any(e.wrote_files and e.trace.read.derived and not e.result.error for e in cells)

    def _spelled_out(self, lineage: Lineage, entry: Entry) -> tuple[bool, list[str]]:
        """Whether a computation uses a copied result; and its other constants that will age."""
        ledger, fixed, stale = self._ledger, [], False
        for constant in sorted(lineage.used, key=str):
            if isinstance(constant, str):
                figures = find_figures(constant)
                dated = any(figure.kind == "date" for figure in figures)
                label = Figure("label", constant, 0)
                copied = bool(constant.strip()) and ledger.holding(label, True, entry)
                is_asked = any(map(ledger.asked.holds, figures)) or ledger.asked.names(constant)
                if not is_asked and (dated or (copied and ledger.labels.holding([constant]))):
                    fixed.append(constant)
            elif (figure := as_figure(constant)) and not ledger.asked.holds(figure, True):
                exact = len(re.sub(r"\D", "", figure.text).strip("0")) >= 3
                if exact and not _is_year(figure) and constant not in FACTORS:
                    is_copied = ledger.holding(figure, True, entry)
                    stale = stale or bool(is_copied) or self._profile().holds(figure, True)
        return stale, fixed

    def _profile(self) -> Text:
        """What an answer may mention in passing: the tables' sizes, names and dates."""
        facts = [f"{period.first} {period.last}" for period in self._periods]
        for table in self._ledger.tables:
            facts += [table.name, str(len(table.data)), *table.data.column_names]
        for first, last in self._ledger.spans:
            facts += [f"{first} {last}", *map(str, range(first.year, last.year))]
        return Text("\n;".join(facts))


def _judged(text: str, claims: list[_Claim], basis: Basis) -> Verdict:
    blamed = [claim.figure for claim in claims if claim.blamed]
    for figure in reversed(blamed):
        end = figure.end + len(re.match(r"\w*", text[figure.end :])[0])  # type: ignore[index]
        text = text[:end] + MARK + text[end:]
    citations = [
        Citation(claim.figure.text, None) if claim.blamed else claim.citation
        for claim in claims
        if claim.blamed
        or (
            claim.citation.source
            and not (claim.figure.incidental and claim.figure.text[:1].isdigit())
        )
    ]
    names = [quoted(f.text) if f.kind == "label" else f.text for f in blamed]
    problem = (
        f"No output from the tables holds {listed([*dict.fromkeys(names)])}." if names else None
    )
    return Verdict(text, basis, list(dict.fromkeys(citations)), problem)


def _cited(figure: str, entry: Entry) -> Citation:
    return Citation(figure, "cell", entry.number, entry.question)


def _is_year(figure: Figure) -> bool:
    return bool(re.fullmatch(r"(19|20)\d\d", figure.text))


def _is_amount(figure: Figure) -> bool:
    return figure.kind == "number" and not _is_year(figure)


def _overlaps(figure: Figure, others: list[Figure]) -> bool:
    return any(figure.start < other.end and other.start < figure.end for other in others)


def _part_of(label: str, parameters: frozenset[str | float]) -> bool:
    """Whether a search such as `contains("latte")` finds it."""
    words = (w for p in parameters if isinstance(p, str) for w in p.casefold().split("|"))
    return any(len(word) > 2 and word in label.casefold() for word in words)
