"""A comparison as one HTML page that loads nothing and runs nothing."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

from codeact.core.events import Cell, Doubted, Event, Noted, Refused, Replied
from codeact.records.transcript import Transcript
from codeact.render.html.templates import render
from codeact.render.outline import path_of
from codeact.tables.databases.sources import is_link, label_of
from codeact.workflows.compare import charts
from codeact.workflows.compare.questions import EvalQuestion
from codeact.workflows.compare.result_tables import Naming, result_tables
from codeact.workflows.compare.summary import JsonDict
from codeact.workflows.compare.trials import Trial


def page(summary: JsonDict, questions: Sequence[EvalQuestion], trials: Sequence[Trial]) -> str:
    results, naming = summary["results"], Naming(summary["results"])
    names = naming.names
    columns: dict[str, dict[str, dict[str, list[Trial]]]] = {
        question.id: {group: {name: [] for name in names} for group in naming.groups}
        for question in questions
    }
    marks: dict[str, set[bool | None]] = {question.id: set() for question in questions}
    for trial in sorted(trials, key=lambda trial: trial.repeat):
        variant = asdict(trial.variant)
        columns[trial.question.id][naming.group(variant)][naming.name(variant)].append(trial)
        marks[trial.question.id].add(trial.right)
    ticks = charts.ticks(results)
    panels = {
        group: (bars, charts.dots(members, names, ticks))
        for group, members in naming.groups.items()
        if (bars := charts.bars(members, names))
    }
    rows = [
        {
            "question": question,
            "expected": _expected(question),
            "files": ", ".join(map(_shown, question.files)),
            "is_beyond": any(r["beyond_tools"] for r in results)
            and question.is_within(summary["settings"]["tools"]) is False,
            "marks": marks[question.id],
            "groups": columns[question.id],
        }
        for question in questions
    ]
    return render(
        "page",
        Path(__file__).parent,
        summary=summary,
        naming=naming,
        names=names,
        models=[*dict.fromkeys(result["model"] for result in results)],
        grids=result_tables(summary),
        panels=panels,
        ticks=ticks,
        start=charts.bars_start(names),
        is_many=len(names) > charts.FEW_BARS,
        colours=charts.COLOURS,
        steps=_steps,
        rows=rows,
    )


def _steps(trial: Trial) -> Iterator[tuple[str, Event]]:
    """Yield a trial's events, each with a heading where another role or cell begins."""
    trace, last = Transcript(trial.trace), ""
    cells = iter(trace.cells)
    for event in trial.trace:
        if isinstance(event, Cell):
            number = next(cells).number
            heading = f"cell {number}{' (abandoned)' if number in trial.end.abandoned else ''}"
        elif isinstance(event, Replied | Refused | Doubted | Noted):
            span = trace.span(event.span)
            heading = path_of(span) or trial.variant.strategy
        else:
            continue
        yield heading if trace.has_spans and heading != last else "", event
        last = heading


def _shown(source: str) -> str:
    return label_of(source) if is_link(source) else Path(source).name


def _expected(question: EvalQuestion) -> str | None:
    if not question.is_scored:
        return None
    if question.answer is None:
        return "that the tables cannot tell"
    answers = dict.fromkeys(
        one if isinstance(one, str) and one else json.dumps(one, ensure_ascii=False)
        for one in (question.answer, *question.accept)
    )
    return " or ".join(answers)
