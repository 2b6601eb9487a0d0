"""Decides whether one sentence of a report is supported by the cells and sources that it cites."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from codeact.core.text import listed, quoted
from codeact.records import ReportState
from codeact.records.report_state import JOINER, MARK
from codeact.review.grounding import Ledger, Text
from codeact.review.grounding.figures import Figure, find_figures
from codeact.review.grounding.sentences.check import Judgement, judge
from codeact.review.grounding.sentences.names import Vocabulary
from codeact.review.grounding.sentences.sentence import Standing
from codeact.workflows.report.evidence import FindingEvidence, Mark, SourceEvidence
from codeact.workflows.report.stated import FigureFinder, stray_references

_Cited = FindingEvidence | SourceEvidence


@dataclass(frozen=True)
class Support:
    marks: tuple[Mark, ...] = ()
    """The cells and sources in which the sentence's figures stand."""
    fault: str = ""


class SentenceChecker:
    def __init__(self, state: ReportState, ledger: Ledger) -> None:
        self._state, self._asked = state, ledger.asked
        self._stated = FigureFinder(ledger, state.terms.day)
        claims = self._stated.claims
        self._evidence: dict[Mark, _Cited] = {
            ("source", n): SourceEvidence(n, source.page) for n, source in state.sources.items()
        }
        self._overviews: list[FindingEvidence] = []
        self._vocabulary = Vocabulary(ledger.tables, ledger.asked.text)
        for finding in state.findings:
            evidence = FindingEvidence(finding, self._vocabulary)
            self._evidence |= {("cell", cell.number): evidence for cell in finding.cells}
            self._overviews += [evidence] if finding.is_overview else []
        shown = (one.words for one in self._evidence.values() if isinstance(one, FindingEvidence))
        self._own = Text("\n".join([ledger.asked.text, claims.profile.text, *shown]))

    def with_addresses_cited(self, text: str) -> str:
        """Replace the address of each retrieved page with a citation of it."""
        for number, source in self._state.sources.items():
            if "://" in (url := source.page.url.rstrip("/")):
                mark, address = f"[source {number}]", rf"{re.escape(url)}/?(?![\w/#?&=%-]|\.\w)"
                text = re.sub(
                    rf" ?\({address}\)", f" {mark}", text.replace(f"{mark} ({url})", mark)
                )
                text = re.sub(address, mark, text)
        return text

    def check(self, sentence: str, nearby: Sequence[Mark] = ()) -> Support:
        """Check a sentence. A figure may also rest on what is cited `nearby`, or an overview."""
        own, text = marks_in(sentence), _bare(sentence)
        if absent := [f"[{kind} {n}]" for kind, n in own if (kind, n) not in self._evidence]:
            return Support(fault=f"{listed(absent)} is not among the evidence")
        cited = [*dict.fromkeys(filter(None, map(self._evidence.get, (*own, *nearby))))]
        if strays := self._strays(text, cited):
            return Support(fault=f"{quoted(strays[0])} refers to something that was not retrieved")
        text = self._stated.without_names(text)
        stated = self._stated.of(text, is_cited=bool(own))
        places = {figure.start: self._place(figure, cited) for figure in stated}
        needed = [figure for figure in stated if self._needs_evidence(figure, cited)]
        judgement = self._judge(text, needed, places, cited)
        marks = [places[f.start] for f in stated if f.kind != "label"]
        settled = set(judgement.free)
        for start, operands in judgement.worked.items():
            unquoted = [f for one in operands if one.fact for f in find_figures(one.text)]
            if all(found := [self._place(figure, cited) for figure in unquoted]):
                settled.add(start)
                marks += found
        if lacking := [f.text for f in needed if not (places[f.start] or f.start in settled)]:
            return Support(fault=f"nothing that it cites holds {listed([*dict.fromkeys(lacking)])}")
        if judgement.faults:
            return Support(fault=judgement.faults[0].problem)
        return Support(tuple(dict.fromkeys(filter(None, marks))))

    def _judge(
        self,
        text: str,
        needed: Sequence[Figure],
        places: dict[int, Mark | None],
        cited: Sequence[_Cited],
    ) -> Judgement:
        """Hold a sentence against the findings that it rests on. A page's figures are as given."""
        standings: dict[int, Standing] = {}
        pages = [one for one in cited if isinstance(one, SourceEvidence)]
        for figure in needed:
            if not any(page.place_of(figure, False) for page in pages):
                standings[figure.start] = "held" if places[figure.start] else "lacking"
        used = [*cited, *(self._evidence[mark] for mark in places.values() if mark)]
        findings = [one for one in dict.fromkeys(used) if isinstance(one, FindingEvidence)]
        # What a page says of the market is no claim about the user's rows.
        if pages and not standings:
            findings = []
        outputs = [output for finding in findings for output in finding.outputs]
        figures = [(f, standings.get(f.start, "given")) for f in find_figures(text)]
        return judge(text, figures, outputs, self._vocabulary)

    def marked(self, text: str, form: str, given: str = "") -> str:
        """Return words that reach the reader outside the draft, such as an objection, made safe.

        A reference that was not retrieved is left out. A figure that neither the evidence nor
        `given` holds is formatted with `form`.
        """
        every, known = [*dict.fromkeys(self._evidence.values())], Text(given)
        text = MARK.sub(lambda m: m[0] if (m[1], int(m[2])) in self._evidence else "…", text)
        for stray in self._strays(_bare(text), every):
            text = text.replace(stray, "…")
        stated = self._stated.of(self._stated.without_names(_bare(text)))
        lacking = (f for f in stated if f.kind != "label" and not known.holds(f, exactly=True))
        unplaced = (f for f in lacking if not self._place(f, every))
        for said in {f.text for f in unplaced if self._needs_evidence(f, every)}:
            alone = rf"(?<![\w.,])(?<!cell )(?<!source ){re.escape(said)}(?![\w%]|[.,]\d)"
            text = re.sub(alone, lambda found: form.format(found[0]), text)
        return text

    def _strays(self, text: str, cited: Sequence[_Cited]) -> list[str]:
        pages = [one.words for one in cited if isinstance(one, SourceEvidence)]
        return [*stray_references(text, pages, self._is_known)]

    def _is_known(self, words: str) -> bool:
        is_label = words.isalpha() and self._stated.claims.figures(words)
        return bool(is_label) or self._own.names(words)

    def _place(self, figure: Figure, cited: Sequence[_Cited]) -> Mark | None:
        """Return where a figure stands, preferring its very digits to a rounding."""
        is_telling = len(figure.text) > 3 and figure.kind != "label" and not figure.is_year
        tries = ((cited, True), (cited, False), (self._overviews if is_telling else [], True))
        places = (one.place_of(figure, exactly) for some, exactly in tries for one in some)
        return next(filter(None, places), None)

    def _needs_evidence(self, figure: Figure, cited: Sequence[_Cited]) -> bool:
        """Whether a figure needs a result. One from the topic or the code's thresholds does not."""
        findings = [one for one in cited if isinstance(one, FindingEvidence)]
        has_scale = figure.kind == "number" and not figure.text[-1].isdigit()
        given = [self._asked, *(one.constants for one in findings if not has_scale)]
        if any(text.holds(figure, exactly=True) for text in given):
            return False
        if figure.kind != "label":
            return True
        is_studied = any(figure.column in one.work for one in findings)
        is_seen = any(one.place_of(figure, True) for one in self._evidence.values())
        is_claim = is_studied or bool(re.search(r"\d", figure.text))
        return is_claim and not (is_seen or self._own.holds(figure))


def marks_in(text: str) -> list[Mark]:
    return [*dict.fromkeys((mark[1], int(mark[2])) for mark in MARK.finditer(text))]


def _bare(text: str) -> str:
    return MARK.sub("", text).replace("**", "").replace(JOINER, "")
