"""An answer's citations as a few lines for a person."""

from collections.abc import Sequence

from codeact.core.events import Citation

FEW = 6
MAX_LISTED = 18
_SOURCES = {
    "question": "From the question",
    "code": "Set in the code",
    "profile": "From the tables' sizes and dates",
    None: "Unsupported",
}


def _source_of(citation: Citation, question: int) -> str:
    """`question` is the number of the one that is being answered."""
    if citation.source != "cell":
        return _SOURCES[citation.source]
    earlier = f" of question {citation.question}" * ((citation.question or 0) < question)
    return f"From cell {citation.cell}{earlier}"


def by_source(citations: Sequence[Citation], question: int) -> dict[str, list[Citation]]:
    """Beside a cell's figures, a mere word from the question or the code is not worth a line."""
    is_computed = any(citation.source == "cell" for citation in citations)
    groups: dict[str, list[Citation]] = {}
    for citation in citations:
        is_word = not any(map(str.isdigit, citation.figure))
        if not (is_computed and is_word and citation.source not in ("cell", None)):
            groups.setdefault(_source_of(citation, question), []).append(citation)
    return groups


def cited(citations: Sequence[Citation], question: int) -> list[str]:
    """Where one cell gave many of the figures, listing them would repeat the answer."""
    groups = by_source(citations, question)
    figures = {source: [*dict.fromkeys(map(_short, group))] for source, group in groups.items()}
    main = max(figures, key=lambda source: len(figures[source]), default="")
    lines = {
        source: " · ".join(some[:MAX_LISTED]) + " …" * (len(some) > MAX_LISTED)
        for source, some in figures.items()
    }
    is_rest_listed = all(len(figures[source]) <= MAX_LISTED for source in figures.keys() - {main})
    if main and groups[main][0].source == "cell" and len(figures[main]) > FEW and is_rest_listed:
        del lines[main]
        lines[main] = "every other figure" if lines else "every figure"
    return [f"{source}: {shown}" for source, shown in lines.items()]


def _short(citation: Citation) -> str:
    figure = " ".join(citation.figure.split())
    return figure if len(figure) <= 40 else figure[:40] + "…"
