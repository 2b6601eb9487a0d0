"""An answer's citations as a few lines for a person."""

from collections.abc import Sequence

from codeact.events import Citation

FEW = 6
MAX_LISTED = 18
_SOURCES = {
    "question": "From the question",
    "code": "Set in the code",
    "profile": "From the tables' sizes and dates",
    None: "Unsupported",
}


def source_of(citation: Citation, question: int) -> str:
    """`question` is the number of the one that is being answered."""
    if citation.source != "cell":
        return _SOURCES[citation.source]
    earlier = f" of question {citation.question}" * ((citation.question or 0) < question)
    return f"From cell {citation.cell}{earlier}"


def cited(citations: Sequence[Citation], question: int) -> list[str]:
    groups: dict[str, dict[str, None]] = {}
    for citation in citations:
        figure = " ".join(citation.figure.split())
        figure = figure if len(figure) <= 40 else figure[:40] + "…"
        groups.setdefault(source_of(citation, question), {})[figure] = None
    lines = []
    for source, figures in groups.items():
        shown = " · ".join(list(figures)[:MAX_LISTED]) + " …" * (len(figures) > MAX_LISTED)
        # Where one cell gave all of many figures, listing them would repeat the answer.
        is_whole = len(groups) == 1 and len(figures) > FEW and citations[0].source == "cell"
        lines.append(f"{source}: {'every figure' if is_whole else shown}")
    return lines
