"""Checks a draft against the evidence, takes out what fails, and places the charts and tables."""

import itertools
import re
from collections.abc import Iterator, Sequence

from codeact.core.events import Passage, Written
from codeact.core.text import quoted
from codeact.core.values import to_columns
from codeact.records import Finding, ReportState
from codeact.records.report_state import MARK
from codeact.workflows.report.drafts import HEADINGS, LISTED, PLACED, ReportDraft, sentences_in
from codeact.workflows.report.evidence import Mark
from codeact.workflows.report.support import SentenceChecker, marks_in

MAX_UNASKED_CHARTS = 4


class DraftCheck:
    """The check of one draft. `run` returns what may be published, and the faults that it found."""

    def __init__(self, state: ReportState, checker: SentenceChecker) -> None:
        self._state, self._checker = state, checker
        self._faults: list[str] = []

    def run(self, draft: ReportDraft) -> Written:
        self._faults = [*draft.faults]
        sound = [*self._checked_passages(draft.passages)]
        for at, heading in enumerate(sound):
            if heading.kind in HEADINGS:
                title = self._title(heading.text, _section(heading, sound[at + 1 :]))
                sound[at] = Passage(heading.kind, title or "Findings")
        passages = _without_empty_sections(_with_charts(sound, self._state))
        title = self._title(draft.title, passages) or usual_title(self._state, self._checker)
        return Written(title, tuple(passages), tuple(self._faults))

    def _checked_passages(self, passages: Sequence[Passage]) -> Iterator[Passage]:
        """Yield what passes. A list may rest on what the paragraph before it cites."""
        lead: list[Mark] = []
        for passage in passages:
            lead = lead if passage.kind in LISTED else []
            if passage.kind in HEADINGS:
                yield passage
            elif passage.kind not in PLACED:
                text = self._checker.with_addresses_cited(passage.text)
                if kept := " ".join(self._sentences(text, [*marks_in(text), *lead])):
                    yield Passage(passage.kind, kept)
                lead = marks_in(text) if passage.kind == "paragraph" else lead
            elif fault := self._checker.check(passage.text).fault:
                self._faults.append(f"For a {passage.kind}, {fault}.")
            else:
                yield passage

    def _sentences(self, text: str, nearby: Sequence[Mark]) -> Iterator[str]:
        """Yield the supported sentences. Those that may lean on a refused one go with it."""
        is_leaning = False
        for sentence in sentences_in(text):
            support = self._checker.check(sentence, nearby)
            if support.fault:
                self._faults.append(f"In {quoted(sentence, 300)}, {support.fault}.")
            is_supported = support.marks or MARK.search(sentence)
            is_leaning = bool(support.fault) or (is_leaning and not is_supported)
            if not is_leaning:
                yield _citing(sentence, support.marks)

    def _title(self, text: str, under: Sequence[Passage]) -> str:
        cited = marks_in(" ".join(passage.text for passage in under))
        if fault := self._checker.check(text, cited).fault:
            self._faults.append(f"In the heading {quoted(text, 200)}, {fault}.")
            return ""
        return re.sub(f" ?{MARK.pattern}", "", text)


def usual_title(state: ReportState, checker: SentenceChecker) -> str:
    title = state.outline.title if state.outline else ""
    return (
        title if title and not (checker.check(title).fault or MARK.search(title)) else state.topic
    )


def _section(heading: Passage, rest: Sequence[Passage]) -> list[Passage]:
    return [*itertools.takewhile(lambda one: one.kind not in ("heading", heading.kind), rest)]


def _without_empty_sections(passages: Sequence[Passage]) -> list[Passage]:
    kept: list[Passage] = []
    for passage in reversed(passages):
        following = kept[-1].kind if kept else "heading"
        if passage.kind not in HEADINGS or following not in ("heading", passage.kind):
            kept.append(passage)
    return kept[::-1]


def _citing(sentence: str, marks: Sequence[Mark]) -> str:
    """Add a citation for each of a sentence's figures, so that it can be followed alone."""
    more = "".join(f" [{kind} {n}]" for kind, n in marks if (kind, n) not in marks_in(sentence))
    words = sentence.removesuffix("**").rstrip(".!?:。")
    return words + more + sentence[len(words) :]


def _with_charts(passages: Sequence[Passage], state: ReportState) -> list[Passage]:
    """Return the passages with each chart and table once, and none of them inside a list."""
    # If the writer has placed no chart, the most cited ones follow their paragraphs.
    prose: list[Passage] = []
    places: dict[tuple[str, Finding], int] = {}
    for passage in passages:
        if passage.kind not in PLACED:
            prose.append(passage)
        elif finding := state.finding_of(marks_in(passage.text)[0][1]):
            if passage.kind == "chart" and finding.drawing:
                places.setdefault(("chart", finding), len(prose))
            elif to_columns(finding.found.end.value)[1]:
                places.setdefault(("table", finding), len(prose))
    if all(kind != "chart" for kind, _ in places):
        places = _most_cited_charts(prose, state) | places
    placed: dict[int, list[Passage]] = {}
    for (kind, finding), at in places.items():
        while 0 < at < len(prose) and prose[at].kind == prose[at - 1].kind in LISTED:
            at += 1
        mark = f"[cell {finding.number}]"
        placed.setdefault(at, []).append(Passage("chart" if kind == "chart" else "table", mark))
    return [
        one for at in range(len(prose) + 1) for one in (*placed.get(at, ()), *prose[at : at + 1])
    ]


def _most_cited_charts(
    prose: Sequence[Passage], state: ReportState
) -> dict[tuple[str, Finding], int]:
    citing: dict[Finding, list[int]] = {}
    for at, passage in enumerate(prose):
        cells = (number for kind, number in marks_in(passage.text) if kind == "cell")
        for finding in filter(None, map(state.finding_of, cells)):
            if finding.drawing:
                citing.setdefault(finding, []).append(at)
    most = sorted(citing, key=lambda finding: -len(citing[finding]))[:MAX_UNASKED_CHARTS]
    places = {}
    for finding in most:
        # A chart follows the last paragraph that cites it: the first is usually the summary.
        last = max(citing[finding], key=lambda at: (prose[at].kind == "paragraph", at))
        places["chart", finding] = last + 1
    return places
