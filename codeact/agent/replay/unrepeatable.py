"""Says why saved cells, though they ran, are known not to answer the question on new data."""

import re
from collections.abc import Sequence

from codeact.agent.replay.restore import Rerun
from codeact.agent.replay.stale import stale_constants
from codeact.agent.replay.verify import prints_the_same
from codeact.agent.strategies.workers import MODEL_REPLY
from codeact.core.events import Loaded
from codeact.core.relative_dates import Period, find_periods
from codeact.core.text import listed, quoted
from codeact.review.grounding import Ledger, Text

MAX_RESULT_CHARS = 80
"""A longer output lists the labels that there are, and does not pick one."""


def why_stale(
    reruns: Sequence[Rerun], ledger: Ledger, before: Loaded, now: Loaded, periods: Sequence[Period]
) -> list[str]:
    """Return the reasons for the last question. `before` is the data that it was asked of."""
    moved = {str(day) for period in periods for day in (period.first, period.last)}
    asked = [ledger.asked.text, ledger.questions[-1]]
    cells = _cells_behind(reruns[-1], ledger)
    reasons = stale_constants(cells, asked, before, now, moved)
    reasons = reasons or _old_periods(reruns[-1], cells, before, periods)
    if not reruns[-1].question.finished.repeatable:
        reasons.append(
            "The answer rested on work that a replay cannot repeat, such as a half-done cell."
        )
    reasons = reasons or _copied_labels(reruns) or _model_replies(reruns)
    return [f"{reason} Ask the question again on the new data." for reason in reasons]


def _old_periods(
    rerun: Rerun, cells: Sequence[str], before: Loaded, periods: Sequence[Period]
) -> list[str]:
    """Return a reason if the code still starts "this year", or the like, where it used to."""
    question, code = rerun.question, "\n".join(cells)
    for old in find_periods(question.words, before.tables, question.definitions.fiscal_year):
        now = [period for period in periods if period.phrase == old.phrase]
        if now and old.named_in(code) and not any(period.named_in(code) for period in now):
            return [f"The code spells out {old.first}, but {quoted(old.phrase)} is now {now[0]}."]
    return []


def _cells_behind(rerun: Rerun, ledger: Ledger) -> list[str]:
    """Return the code that an answer rests on, without cells that merely looked at the data."""
    entries = [entry for _, entry in rerun.cells]
    if rerun.answering and rerun.question.finished.basis == "computed":
        entries = [entry for entry in entries if entry is rerun.answering or entry.wrote_files]
    positions = {position for entry in entries for position, _ in entry.trace.read.places}
    positions |= {entry.position for entry in entries}
    return [ledger.entries[position].code for position in sorted(positions)]


def _copied_labels(reruns: Sequence[Rerun]) -> list[str]:
    """Return a reason if the code names what a cell once showed, such as the best seller, and
    that cell shows it no more."""
    cells = [cell for rerun in reruns for cell in rerun.cells]
    gone = [
        text
        for text in reruns[-1].question.finished.fixed
        for step, entry in cells
        if len(step.output or "") < MAX_RESULT_CHARS
        if Text(step.output or "").names(text) and not Text(entry.result.output).names(text)
    ]
    if not gone:
        return []
    labels = listed([*map(quoted, dict.fromkeys(gone))])
    return [f"The code spells out {labels}, copied from a result that is now another."]


def _model_replies(reruns: Sequence[Rerun]) -> list[str]:
    for rerun in reruns:
        for at, (step, _) in enumerate(rerun.cells):
            inputs = (cell for cell in rerun.cells[:at] if _was_shown(cell[0].code, step.code))
            if step.code.startswith(MODEL_REPLY) and not all(prints_the_same(*c) for c in inputs):
                return [
                    f"Cell {step.number} holds a model's reply about the old data, and what the "
                    "model was shown has changed."
                ]
    return []


def _was_shown(earlier: str, reply: str) -> bool:
    """Whether the output of an earlier task's cell may have been an input to a call of `llm`."""
    call = reply.partition("\n")[0]
    if not (made := re.search(r"(?m)^(?:step_(\d+)|(\w+)) =", earlier)):
        return earlier.startswith("print(preview(")
    name = rf"(step_|\$\{{?){made[1]}" if made[1] else made[2]
    return not call.endswith(")") or bool(re.search(rf"{name}\b", call))
