"""A report's latest draft as a document, with its charts, its sources and its code."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from codeact.core.errors import InputError
from codeact.core.events import Finished, Passage, Written
from codeact.core.settings.endpoints import host_of
from codeact.core.text import counted, listed
from codeact.core.values import to_text
from codeact.records import Finding, ReportState
from codeact.records.report_state import JOINER, MARK
from codeact.render.clean import clean_copy
from codeact.render.document import blocks as b
from codeact.render.document.wording import day_in_words, grids_of
from codeact.render.figures import for_people
from codeact.render.parts import cell_blocks, charts_in, data_blocks

MAX_DOUBTS = 6


def report_document(state: ReportState, clean: bool = False) -> b.Document:
    if not state.draft:
        raise InputError(
            "This report has no draft yet. Go on with `codeact report --resume`, "
            "or export what was done with --work."
        )
    document = _Layout(state, state.draft).document()
    return clean_copy(document) if clean else document


def _result(end: Finished) -> Iterator[b.Block]:
    """Yield a finding's value and note. An answer in words has none: its outputs are the result."""
    value = to_text(end.value)
    if end.basis != "words":
        shown = value if end.text.startswith(value) else end.text
        yield b.Listing(shown)
        if note := end.text.removeprefix(shown).strip():
            yield b.plain(note, "aside")


class _Layout:
    """Lays a draft out as blocks, and numbers its charts, tables and sources."""

    def __init__(self, state: ReportState, draft: Written) -> None:
        self._state, self._draft = state, draft
        self._numbers = {old: new for new, old in enumerate(state.cited_sources, 1)}
        self._charts = self._tables = 0

    def document(self) -> b.Document:
        state = self._state
        loaded = state.loaded
        tables = dict.fromkeys(n for t in loaded.tables for n in loaded.files_of(t) or [t.name])
        origins = [*tables, "the web"] if self._numbers else [*tables]
        origin = f" · from {listed(origins, 4)}" if origins else ""
        body = [
            *self._alert(),
            *self._body(self._draft.passages),
            *self._doubts(),
            *self._sources(),
        ]
        byline = day_in_words(state.terms.day) + origin
        return b.Document(self._draft.title, byline, body, [*self._appendix()])

    def _alert(self) -> Iterator[b.Block]:
        if reservation := self._state.reservation:
            points = [b.text_of(self._line(text)) for text in self._state.objections]
            yield b.Alert(
                f"{reservation} These objections are open:" if points else reservation, points
            )
        elif self._draft.is_plain:
            yield b.plain(
                "A plain report: it sets down what was found, and gives no advice.", "aside"
            )

    def _doubts(self) -> Iterator[b.Block]:
        """Yield the doubts that bear on the figures, which must not wait for the appendix."""
        lines: list[b.Line] = [[b.Words(doubt)] for doubt in self._state.terms.doubts]
        if len(lines) > MAX_DOUBTS:
            lines[MAX_DOUBTS:] = [[b.Words("`codeact inspect` lists more from the files.")]]
        lines += [
            [b.Words(f"{warning} "), *self._line(f"[cell {number}]")]
            for warning, number in self._state.cited_warnings.items()
        ]
        if removed := len(self._draft.removed):
            gone = counted(removed, "unsupported statement")
            lines.append([b.Words(f"A check took {gone} out of the text, which may leave gaps.")])
        if lines:
            yield b.Heading("Points to check")
            yield b.Items(lines)

    def _body(self, passages: Sequence[Passage]) -> Iterator[b.Block]:
        items: list[b.Line] = []
        for passage, following in zip(passages, [*passages[1:], None], strict=False):
            line, kind = self._line(passage.text), passage.kind
            if kind in ("bullet", "numbered"):
                items.append(line)
                if not following or following.kind != kind:
                    yield b.Items(items, kind == "numbered")
                    items = []
            elif kind == "paragraph":
                yield b.Paragraph(line)
            elif kind in ("heading", "subheading"):
                yield b.Heading(b.text_of(line), 1 if kind == "heading" else 2)
            elif (mark := MARK.search(passage.text)) and (
                finding := self._state.finding_of(int(mark[2]))
            ):
                yield from self._chart(finding) if kind == "chart" else self._table(finding)

    def _chart(self, finding: Finding) -> Iterator[b.Block]:
        if cell := finding.drawing:
            for picture in charts_in(cell.pictures):
                self._charts += 1
                caption = self._caption(f"Chart {self._charts}", finding, cell.number)
                yield replace(picture, caption=caption)

    def _table(self, finding: Finding) -> Iterator[b.Block]:
        caption = self._caption(f"Table {self._tables + 1}", finding, finding.number)
        if grids := grids_of(for_people(finding.found.end).value, caption):
            self._tables += 1
            yield from grids

    def _caption(self, name: str, finding: Finding, cell: int) -> b.Line:
        return [
            b.Words(f"{name}.", is_bold=True),
            b.Words(f" {finding.found.title} "),
            *self._line(f"[cell {cell}]"),
        ]

    def _line(self, text: str) -> b.Line:
        line, is_bold = [], False
        for part in filter(None, re.split(r"(\*\*|\[\w+ \d+\])", text)):
            if part == "**":
                is_bold = not is_bold
            elif not (mark := MARK.fullmatch(part)):
                line.append(b.Words(part.replace(JOINER, ""), is_bold))
            elif number := int(mark[2]) if mark[1] == "cell" else self._numbers.get(int(mark[2])):
                line.append(b.Words(f"[{mark[1]} {number}]", anchor=f"{mark[1]}-{number}"))
        return line

    def _sources(self) -> Iterator[b.Block]:
        if self._numbers:
            yield b.Heading("Sources")
        for old, number in self._numbers.items():
            source = self._state.sources[old]
            url = source.page.url
            is_link = bool(re.match(r"(?i)https?://[^\s/]\S*\Z", url))
            place = (host_of(url) if is_link else url) or ""
            words = [
                b.Words(f"Source {number}. ", is_bold=True),
                b.Words(source.page.title, url=url if is_link else ""),
                b.Words(f" ({place}, retrieved {day_in_words(source.day)})"),
            ]
            yield b.Paragraph(words, anchor=f"source-{number}")

    def _appendix(self) -> Iterator[b.Block]:
        state = self._state
        yield b.Heading("Appendix: how this report was made", starts_page=True)
        yield from map(b.plain, self._method())
        yield from b.bullets([*self._gaps()])
        if findings := state.cited_findings:
            yield b.Heading("The code")
        for finding in findings:
            yield b.Heading(finding.found.title, 2)
            for cell in finding.cells:
                yield from cell_blocks(cell, f"cell-{cell.number}")
            yield from _result(for_people(finding.found.end))
        if self._numbers:
            yield b.Heading("What the sources say")
        for old, number in self._numbers.items():
            page = state.sources[old].page
            yield b.plain(f"Source {number}: {page.title}", "label")
            yield b.plain(page.url, "aside")
            yield from (b.plain(excerpt, "quote") for excerpt in page.content.split("\n"))
        if state.loaded.tables:
            yield b.Heading("The data")
            yield from data_blocks(state.loaded)

    def _method(self) -> Iterator[str]:
        state, names = self._state, self._state.models
        models = f"the {'models' if len(names) > 1 else 'model'} {listed(names)}" if names else ""
        if state.topic != self._draft.title:
            yield f"The brief was: {state.topic}"
        if self._draft.is_plain:
            yield (
                f"No model wrote its prose{f', though {models} had a part' if models else ''}. "
                "codeact set the results down as they are. A total or an average is over all of a "
                "table's rows, whether or not they are alike."
            )
        else:
            revised = f" after {counted(state.revisions, 'revision')}" if state.revisions else ""
            accepted = f" A model, as editor, accepted it{revised}." if state.is_accepted else ""
            yield (
                f"Its research and its prose are the work of {models or 'a model'}.{accepted}"
                " Each figure was checked against the cell or source that it cites. Whether the "
                "code fits the question, and the conclusions follow, is for the reader to judge."
            )

    def _gaps(self) -> Iterator[str]:
        state = self._state
        for found in state.asked.values():
            if found.end.status == "unanswerable":
                yield f"The data cannot tell: {found.title}"
            elif found.end.status != "answered":
                yield f"No answer that can be trusted was found to: {found.title}"
        if left := len(state.open_questions):
            yield f"A limit on the work left {counted(left, 'question')} unasked."
        for query, search in state.searches.items():
            if not search.pages:
                yield f"A web search {'failed' if search.error else 'found nothing'}: {query}"
        if not state.searches:
            yield "The web was not searched."
