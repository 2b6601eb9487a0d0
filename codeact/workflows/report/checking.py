"""Holds a draft against the evidence. What fails is taken out, so none of it reaches a reader."""

import itertools
import re
from collections.abc import Iterator, Sequence

from codeact.core.events import Passage, Written
from codeact.core.text import quoted
from codeact.records import ReportState
from codeact.records.report_state import MARK
from codeact.workflows.report.drafts import HEADINGS, LISTED, PLACED, Draft, sentences_in
from codeact.workflows.report.evidence import Mark
from codeact.workflows.report.placing import with_charts
from codeact.workflows.report.support import Judge, marks_in


class Check:
    """For one draft."""

    def __init__(self, state: ReportState, judge: Judge) -> None:
        self._state, self._judge = state, judge
        self._faults: list[str] = []

    def of(self, draft: Draft) -> Written:
        self._faults = [*draft.faults]
        sound = [*self._sound(draft.passages)]
        for at, heading in enumerate(sound):
            if heading.kind in HEADINGS:
                title = self._title(heading.text, _section(heading, sound[at + 1 :]))
                sound[at] = Passage(heading.kind, title or "Findings")
        passages = _without_empty_sections(with_charts(sound, self._state))
        title = self._title(draft.title, passages) or usual_title(self._state, self._judge)
        return Written(title, tuple(passages), tuple(self._faults))

    def _sound(self, passages: Sequence[Passage]) -> Iterator[Passage]:
        """A list may rest on what the paragraph before it cites."""
        lead: list[Mark] = []
        for passage in passages:
            lead = lead if passage.kind in LISTED else []
            if passage.kind in HEADINGS:
                yield passage
            elif passage.kind not in PLACED:
                text = self._judge.with_addresses_cited(passage.text)
                if kept := " ".join(self._sentences(text, [*marks_in(text), *lead])):
                    yield Passage(passage.kind, kept)
                lead = marks_in(text) if passage.kind == "paragraph" else lead
            elif fault := self._judge.of(passage.text).fault:
                self._faults.append(f"For a {passage.kind}, {fault}.")
            else:
                yield passage

    def _sentences(self, text: str, nearby: Sequence[Mark]) -> Iterator[str]:
        """What follows a refused sentence, and has no evidence of its own, may lean on it."""
        is_leaning = False
        for sentence in sentences_in(text):
            support = self._judge.of(sentence, nearby)
            if support.fault:
                self._faults.append(f"In {quoted(sentence, 300)}, {support.fault}.")
            is_supported = support.marks or MARK.search(sentence)
            is_leaning = bool(support.fault) or (is_leaning and not is_supported)
            if not is_leaning:
                yield _citing(sentence, support.marks)

    def _title(self, text: str, under: Sequence[Passage]) -> str:
        cited = marks_in(" ".join(passage.text for passage in under))
        if fault := self._judge.of(text, cited).fault:
            self._faults.append(f"In the heading {quoted(text, 200)}, {fault}.")
            return ""
        return re.sub(f" ?{MARK.pattern}", "", text)


def usual_title(state: ReportState, judge: Judge) -> str:
    title = state.outline.title if state.outline else ""
    return title if title and not (judge.of(title).fault or MARK.search(title)) else state.topic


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
    """With a citation for each of its figures, so that it can be followed when read alone."""
    more = "".join(f" [{kind} {n}]" for kind, n in marks if (kind, n) not in marks_in(sentence))
    words = sentence.removesuffix("**").rstrip(".!?:。")
    return words + more + sentence[len(words) :]
