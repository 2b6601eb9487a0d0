"""Adds to the model's answer what the user must also be told. No model is asked."""

from collections.abc import Sequence

from codeact.core.events import Clarified, Finished
from codeact.core.text import quoted
from codeact.review.grounding import Entry
from codeact.review.reviewer import Outcome


def conclude(outcome: Outcome, cells: Sequence[Entry], asked: Sequence[Clarified] = ()) -> Finished:
    """The end of a question: the answer with its dates, citations and warnings.

    `asked` holds the questions that were put to the user on the way.
    """
    lines = [outcome.text]
    warnings = [*outcome.reading.warnings, *(doubt.text for doubt in outcome.doubts)]
    verdict, periods = outcome.verdict, outcome.periods
    if outcome.status == "limit" and cells:
        if printed := [cell.result.output for cell in cells if cell.result.output]:
            lines += ["The last output:", printed[-1]]
        if error := cells[-1].result.error:
            lines += ["The last cell failed:", error]
    if verdict and verdict.problem:
        warnings.append(f"The answer is not grounded. {verdict.problem}")

    if outcome.status == "answered":
        lines += [_reading_taken(one) for one in asked if one.asker == "model" and one.is_assumed]

    code = "\n".join(cell.code for cell in cells if not cell.result.error)
    for phrase in dict.fromkeys(p.phrase for p in periods if outcome.status == "answered"):
        choices = [period for period in periods if period.phrase == phrase]
        if any(period.named_in(outcome.text) for period in choices):
            continue
        period = max(
            choices, key=lambda p: (p.named_in(code), str(p.last) in code, p.column in code)
        )
        anchor = f'counted from the last date in "{period.column}", {period.data_end}'
        if period.named_in(code):
            lines.append(f'Dates used for "{period.phrase}": {period} ({anchor}).')
        else:
            lines.append(
                f'"{period.phrase}" is {period} ({anchor}); the code may have used other dates.'
            )
            warnings.append(
                f"The code does not spell out the dates {period}, so check that it used them."
            )
    return Finished(
        outcome.status,
        "\n".join(lines),
        outcome.value,
        tuple(warnings),
        citations=tuple(verdict.citations) if verdict else (),
        basis=verdict.basis if verdict else None,
        fixed=tuple(verdict.fixed) if verdict else (),
        notes=outcome.reading.notes,
        kinds=outcome.kinds,
    )


def _reading_taken(clarified: Clarified) -> str:
    question = quoted(clarified.question, 300)
    if clarified.reply:
        return f"Reading taken, for {question}: {clarified.reply}"
    return f"The model settled {question} by itself."
