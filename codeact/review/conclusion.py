"""Adds to the model's answer what the user must also be told. No model is asked."""

from collections.abc import Sequence

from codeact.core.events import Clarified, Finished
from codeact.core.relative_dates import Period
from codeact.core.text import quoted
from codeact.review.grounding import Entry, find_figures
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

    ran = [cell for cell in cells if not cell.result.error]
    code = "\n".join(cell.code for cell in ran)
    for phrase in dict.fromkeys(p.phrase for p in periods if outcome.status == "answered"):
        choices = [period for period in periods if period.phrase == phrase]
        if any(period.named_in(outcome.text) for period in choices):
            continue
        period = max(
            choices, key=lambda p: (_is_used(p, ran), str(p.last) in code, p.column in code)
        )
        anchor = f'counted from the last date in "{period.column}", {period.data_end}'
        if not _is_used(period, ran):
            lines.append(
                f'"{period.phrase}" is {period} ({anchor}); the code may have used other dates.'
            )
            warnings.append(f"The code was not seen to use the dates {period}. Check that it did.")
        elif not _states_days(outcome.text, period):
            lines.append(f'Dates used for "{period.phrase}": {period} ({anchor}).')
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


def _is_used(period: Period, cells: Sequence[Entry]) -> bool:
    """Whether the code names a period's start, or was seen to cut the rows at both of its ends."""
    if any(period.named_in(f"{cell.code}\n{cell.answer}") for cell in cells):
        return True
    found = (one for cell in cells for one in cell.result.findings if one.kind == "dated")
    spans = [one.span for one in found if len(one.span) == 4]
    first, last = str(period.first), str(period.last)
    starts = any(before < first <= kept for before, kept, _, _ in spans)
    return starts and any(kept <= last and (not after or last < after) for *_, kept, after in spans)


def _states_days(text: str, period: Period) -> bool:
    """Whether words such as "17 to 23 March 2025" already give a period's first and last day."""
    days = {day for figure in find_figures(text) for day in figure.days}
    return {(day.year, day.month, day.day) for day in (period.first, period.last)} <= days


def _reading_taken(clarified: Clarified) -> str:
    question = quoted(clarified.question, 300)
    if clarified.reply:
        return f"Reading taken, for {question}: {clarified.reply}"
    return f"The model settled {question} by itself."
