"""An answer's citations as a few lines for a person."""

from collections.abc import Sequence

from codeact.events import Citation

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


def cited(citations: Sequence[Citation], question: int, most: int) -> list[str]:
    groups: dict[str, dict[str, None]] = {}
    for citation in citations:
        figure = " ".join(citation.figure.split())
        figure = figure if len(figure) <= 40 else figure[:40] + "…"
        groups.setdefault(source_of(citation, question), {})[figure] = None
    # Where one cell gave all of many figures, listing them would repeat the answer.
    return [
        f"{source}: every figure"
        if len(groups) == 1 and len(figures) > most and citations[0].source == "cell"
        else f"{source}: {' · '.join(list(figures)[: most * 3])}{' …' * (len(figures) > most * 3)}"
        for source, figures in groups.items()
    ]
