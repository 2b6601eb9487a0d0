"""What the user must be told beside the model's answer, worked out without a model."""

from collections.abc import Sequence

from codeact.kernel.link import Result
from codeact.periods import Period
from codeact.run import Outcome


def conclude(
    outcome: Outcome, results: Sequence[tuple[str, Result]], periods: Sequence[Period]
) -> tuple[str, list[str]]:
    """The answer's whole text, and the warnings that go with it."""
    lines = [outcome.text]
    warnings: list[str] = []
    last = results[-1][1] if results else None
    if outcome.status == "limit" and last:
        if printed := [result.output for _, result in results if result.output]:
            lines += ["The last output:", printed[-1]]
        if last.error:
            lines += ["The last cell failed:", last.error]
    if outcome.status != "answered":
        return "\n".join(lines), warnings

    if last is None:
        warnings.append("No code ran for this answer: it is the model's word alone.")
    elif last.error:
        warnings.append("The model answered in words after its last cell had failed.")
    elif last.ending and outcome.value is None:
        warnings.append("The result is a missing value, so a filter may have matched nothing.")

    code = "\n".join(code for code, result in results if not result.error)
    for period in periods:
        anchor = f'counted from the last date in "{period.column}", {period.data_end}'
        if period.named_in(outcome.text):
            continue
        if period.named_in(code):
            lines.append(f'Dates used for "{period.phrase}": {period} ({anchor}).')
        else:
            lines.append(
                f'"{period.phrase}" is {period} ({anchor}); the code may have used other dates.'
            )
            warnings.append(
                f"The code does not spell out the dates {period}, so check that it used them."
            )
    return "\n".join(lines), warnings
