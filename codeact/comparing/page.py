"""A comparison as one HTML page that loads nothing and runs nothing."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from codeact.comparing import charts, tabular
from codeact.comparing.questions import Question
from codeact.comparing.summary import Figures
from codeact.comparing.trials import Trial
from codeact.exports.pages import templates
from codeact.printing import printable


def page(summary: Figures, questions: Sequence[Question], trials: Sequence[Trial]) -> str:
    results = summary["results"]
    labels = [tabular.label(summary, result) for result in results]
    columns: dict[str, list[list[Trial]]] = {q.id: [[] for _ in labels] for q in questions}
    for trial in sorted(trials, key=lambda trial: trial.repeat):
        place = labels.index(tabular.label(summary, asdict(trial.entrant)))
        columns[trial.question.id][place].append(trial)
    rows = [
        {
            "question": question,
            "expected": _expected(question),
            "files": ", ".join(Path(name).name for name in question.files),
            "is_beyond": any(r["beyond_tools"] for r in results)
            and question.is_within(summary["settings"]["tools"]) is False,
            "marks": {trial.right for column in columns[question.id] for trial in column},
            "columns": columns[question.id],
        }
        for question in questions
    ]
    template = templates(Path(__file__).parent, is_html=True).get_template("page.html.j2")
    return printable(
        template.render(
            summary=summary,
            labels=labels,
            models=[*dict.fromkeys(result["model"] for result in results)],
            grids=tabular.grids(summary),
            bars=charts.bars(results, labels),
            scatter=charts.scatter(results, labels),
            rows=rows,
        )
    )


def _expected(question: Question) -> str | None:
    if not question.is_scored:
        return None
    if question.answer is None:
        return "that the tables cannot tell"
    answers = dict.fromkeys(
        json.dumps(one, ensure_ascii=False) for one in (question.answer, *question.accept)
    )
    return " or ".join(answers)
