"""The lines around an answer, in words that the terminal, notebooks and exports share."""

from collections.abc import Iterable, Sequence

from codeact.core.events import Citation, Drafted, Finished, ReadingDoubt, Started, Usage
from codeact.core.text import counted, listed
from codeact.models.model import describe_model
from codeact.records.definitions import Definitions
from codeact.records.recipe import Question
from codeact.records.transcript import Transcript
from codeact.render.figures import shown_figures
from codeact.render.outline import path_of

FEW_FIGURES = 6
MAX_FIGURES = 18
MAX_ROLES = 4
VERDICTS = {
    "unanswerable": "The tables cannot answer this.",
    "ungrounded": "Not grounded: do not rely on this answer.",
    "limit": "No answer: the question was cut short.",
    "error": "No answer.",
}
_SOURCES = {
    "question": "From the question",
    "code": "Set in the code",
    "profile": "From the tables' sizes and dates",
    "replay": "From the run that was replayed",
    "arithmetic": "Worked out by codeact",
    None: "Unsupported",
}


def introduction(started: Started) -> str:
    """Return the line that says who answers, where the data goes, and where the code runs."""
    setting = _setting(started)
    if labels := Definitions(started.definitions).labels:
        setting += f" · definitions: {listed(labels)}"
    if started.model is None:
        return f"Replaying, with no model: {started.question} · {setting}"
    model = describe_model(started.model, started.host, started.private)
    return f"Model: {model} · {setting}"


def activity(transcript: Transcript) -> str:
    """Return what a question is waiting for at this moment, or "" if it is nothing."""
    doings = []
    if (cell := transcript.pending) and cell.state == "proposed":
        doings.append(f"Cell {cell.number} waits for your word")
    elif cell and not transcript.is_finished:
        doings.append(f"Running cell {cell.number}")
    if transcript.thinking:
        verb = "Writing" if any(transcript.thinking.values()) else "Thinking"
        roles = [*filter(None, map(path_of, transcript.thinking))]
        more = f" and {len(roles) - MAX_ROLES} more" if len(roles) > MAX_ROLES else ""
        doings.append(f"{verb}: {', '.join(roles[:MAX_ROLES])}{more}" if roles else verb)
    return " · ".join(doings)


def sole_draft(transcript: Transcript) -> Drafted | None:
    """Return the reply that is streaming in, if it is the only one: several would flicker."""
    drafts = [*transcript.thinking.values()]
    return drafts[0] if len(drafts) == 1 and not transcript.pending else None


def cost(usage: Usage) -> str:
    calls = counted(usage.calls, "model call")
    if usage.prompt_tokens is None or usage.completion_tokens is None:
        return f"{calls} · tokens not reported"
    return f"{calls} · {usage.prompt_tokens:,} tokens in, {usage.completion_tokens:,} out"


def credit(started: Started | None, usage: Usage) -> str:
    """Return which model answered, at what cost, and where the code ran."""
    if started and started.model:
        return f"{started.model} · {cost(usage)} · {_setting(started)}"
    return "no model"


def from_reading(warnings: Iterable[str]) -> set[str]:
    """Return the warnings that come from reading the files, which many answers may share."""
    return {warning for warning in warnings if isinstance(warning, ReadingDoubt)}


def caveats(question: Question) -> list[str]:
    """Return what a reader of a question's code must know about its answer."""
    end = question.finished
    if question.started.is_code:
        return []
    if end.status != "answered":
        return [f"There is no answer to rely on: the status is {end.status}."]
    lines = []
    if end.basis == "words":
        lines.append("The model wrote the answer in words, from the outputs; no code gives it.")
    if end.basis == "copied":
        lines.append(
            "The model copied figures into the last cell, so they will not follow new data."
        )
    if end.fixed:
        lines.append(f"The code spells out {', '.join(end.fixed)}, chosen for this data.")
    return lines


def by_source(citations: Sequence[Citation], question: int) -> dict[str, list[Citation]]:
    """Group the citations of the question with that number by where their figures are from."""
    # Beside a cell's figures, a mere word from the question or the code is not worth a line.
    is_computed = any(citation.source == "cell" for citation in citations)
    groups: dict[str, list[Citation]] = {}
    for citation in citations:
        is_word = not any(map(str.isdigit, citation.figure))
        if not (is_computed and is_word and citation.source not in ("cell", None)):
            groups.setdefault(_source_of(citation, question), []).append(citation)
    return groups


def cited(end: Finished, question: int) -> list[str]:
    """Return a line for each source of an answer's figures."""
    groups, as_shown = by_source(end.citations, question), shown_figures(end)
    figures = {
        source: [*dict.fromkeys(_short(as_shown.get(one.figure, one.figure)) for one in group)]
        for source, group in groups.items()
    }
    main = max(figures, key=lambda source: len(figures[source]), default="")
    lines = {
        source: " · ".join(some[:MAX_FIGURES]) + (" …" if len(some) > MAX_FIGURES else "")
        for source, some in figures.items()
    }
    is_rest_listed = all(len(figures[source]) <= MAX_FIGURES for source in figures.keys() - {main})
    # Where one cell gave many of the figures, listing them would repeat the answer.
    has_many = main and groups[main][0].source == "cell" and len(figures[main]) > FEW_FIGURES
    if has_many and is_rest_listed:
        del lines[main]
        lines[main] = "every other figure" if lines else "every figure"
    return [f"{source}: {shown}" for source, shown in lines.items()]


def _setting(started: Started) -> str:
    strategy = "" if started.strategy == "act" else f" · strategy: {started.strategy}"
    return f"sandbox: {started.sandbox}{strategy}"


def _source_of(citation: Citation, question: int) -> str:
    if citation.source != "cell":
        return _SOURCES[citation.source]
    if (citation.question or 0) < question:
        return f"From cell {citation.cell} of question {citation.question}"
    return f"From cell {citation.cell}"


def _short(figure: str) -> str:
    figure = " ".join(figure.split())
    return figure if len(figure) <= 40 else figure[:40] + "…"
