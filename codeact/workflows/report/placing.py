"""Where a draft's charts and tables stand."""

from collections.abc import Sequence

from codeact.core.events import Passage
from codeact.core.values import to_columns
from codeact.records import Finding, ReportState
from codeact.workflows.report.drafts import LISTED, PLACED
from codeact.workflows.report.support import marks_in

MAX_UNASKED_CHARTS = 4


def with_charts(passages: Sequence[Passage], state: ReportState) -> list[Passage]:
    """Each is set once, and none inside a list. If the writer has set no chart, the most cited
    follow their paragraphs."""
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
        places = _unasked(prose, state) | places
    placed: dict[int, list[Passage]] = {}
    for (kind, finding), at in places.items():
        while 0 < at < len(prose) and prose[at].kind == prose[at - 1].kind in LISTED:
            at += 1
        mark = f"[cell {finding.number}]"
        placed.setdefault(at, []).append(Passage("chart" if kind == "chart" else "table", mark))
    return [
        one for at in range(len(prose) + 1) for one in (*placed.get(at, ()), *prose[at : at + 1])
    ]


def _unasked(prose: Sequence[Passage], state: ReportState) -> dict[tuple[str, Finding], int]:
    citing: dict[Finding, list[int]] = {}
    for at, passage in enumerate(prose):
        cells = (number for kind, number in marks_in(passage.text) if kind == "cell")
        for finding in filter(None, map(state.finding_of, cells)):
            if finding.drawing:
                citing.setdefault(finding, []).append(at)
    most = sorted(citing, key=lambda finding: -len(citing[finding]))[:MAX_UNASKED_CHARTS]
    # The last paragraph: the summary comes before it, and the advice is a list.
    return {
        ("chart", finding): 1
        + max(citing[finding], key=lambda at: (prose[at].kind == "paragraph", at))
        for finding in most
    }
