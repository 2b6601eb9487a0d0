"""States a saved question's answer anew, without anything that was typed about the old data."""

import re
from dataclasses import replace

from codeact.agent.replay.restore import Rerun
from codeact.core.events import Doubted, Finished
from codeact.core.relative_dates import Period
from codeact.records import Question
from codeact.review.checks.reading import every_line, reading_remarks
from codeact.review.conclusion import conclude
from codeact.review.grounding import Entry, Ledger, Text, find_figures
from codeact.review.grounding.claims import REFERENCE
from codeact.review.grounding.ledger import spelled
from codeact.review.grounding.talk import is_talk
from codeact.review.reviewer import Reviewer
from codeact.tables.stacking.naming import month_in

_NO_VALUE = {
    "words": "The answer was given in words",
    "copied": "The answer held figures or labels that the model copied from an output",
    "outputs": "The answer was given in words",
    None: "The model found that the tables could not answer the question",
}
_NOTHING_TO_RUN = "This was answered in words, with no cell to run again."
_UNTRUSTED = "The run gave no answer that can be trusted"
_LEFT_OUT = "[left out: it uses a figure from the old data]\n"
_ON_METHOD = re.compile(
    r"(?i)\b(assum|exclu|includ|count(s|ed|ing)\b|treat|defin|ignor|omit|round|convert|calculat|comput"
    r"|measur|group|sort|us(es?|ed|ing)\b|means\b|based on|le(ft|aves?) out|net of|taken (as|to)"
    r"|(before|after) (tax|vat|discount|refund)|sum of|(is|are) in\b|^in \w+\W*$|divided by)"
)
_ON_RESULTS = re.compile(
    r"(?i)\b(rose|fell|grew|ris|fall|grow|drop|increas|decreas|declin|up\b|down\b|most|least|more"
    r"|less|few|many|only|no\b|none|all\b|every|some|best|worst|top\b|lead|high|low|larg|small|big"
    r"|strong|weak|slow|tie|peak|because|due to|missing|incomplete|partial|so far|latest)"
)


def without_copied_answer(question: Question) -> Question:
    """The question without a last cell that would only repeat a figure from the old data."""
    if question.finished.basis == "copied" and question.steps and not question.steps[-1].output:
        return replace(question, steps=question.steps[:-1])
    return question


def was_grounded(end: Finished) -> bool:
    """Whether the answer passed the review, even if --verify then rejected it."""
    return end.status == "answered" or end.verified is False


def restated(reruns: list[Rerun], ledger: Ledger, periods: list[Period], is_same: bool) -> Finished:
    """The last question's computed answer, or else the fresh outputs of its cells."""
    last = reruns[-1]
    before, entry = last.question.finished, last.answering
    if failed := last.failed:
        return Finished("error", f"Cell {failed.number} fails:\n{failed.result.error}")
    if was_grounded(before) and before.basis == "computed" and entry:
        reviewer, events = Reviewer(ledger, periods, private=False), last.question.events
        reviewer.count_as_told(text for e in events if isinstance(e, Doubted) for text in e.doubts)
        outcome = reviewer.of_ending(
            _without_references(entry if is_same else _with_lasting_note(entry, ledger))
        )
        return conclude(outcome, ledger.current, last.question.transcript.clarifications)
    if was_grounded(before) and not ledger.current and is_talk(ledger.questions[-1]):
        return Finished("answered", _NOTHING_TO_RUN, basis="outputs")
    shown = _fresh_outputs(reruns, ledger, is_same)
    if entry and entry.ending[0].derived and not before.basis:
        shown[entry] = f"{shown.get(entry, '').removesuffix(entry.answer)}\n{entry.answer}".strip()
    cells = [cell for cell in shown if cell in ledger.current] or [*shown]
    text = "\n\n".join(shown[cell] for cell in cells)
    places = every_line(ledger, [cell.position for cell in cells])
    reading = reading_remarks(ledger, places.union(*(c.trace.read.places for c in cells)), text)
    trusted = before.status in ("answered", "unanswerable")
    why = _NO_VALUE.get(before.basis, "No cell answered") if trusted else _UNTRUSTED
    why = "The run holds only cells of your own" if last.question.started.is_code else why
    return Finished(
        before.status if trusted else "ungrounded",
        text or "The cells printed nothing from the tables.",
        warnings=(
            *reading.warnings,
            f"{why}, so it has no value to replay. These are the cells' fresh outputs.",
        ),
        notes=reading.notes,
        basis="outputs",
    )


def _fresh_outputs(reruns: list[Rerun], ledger: Ledger, is_same: bool) -> dict[Entry, str]:
    """What each cell printed from the data. On new data, a line with an old figure is left out."""
    shown, old = {}, ""
    for step, entry in (cell for rerun in reruns for cell in rerun.cells):
        pieces, before = [], Text(old)
        for line, text in entry.result.printed:
            lineage = entry.trace.shown.get(line, entry.trace.read)
            typed = find_figures(spelled(lineage.typed | lineage.used | lineage.worked).text)
            amounts = (f for f in typed if f.readings and len(f.text) > 1 and not f.is_year)
            is_old = any(before.holds(f, True) and not ledger.asked.holds(f) for f in amounts)
            if line and lineage.derived:
                pieces.append(_LEFT_OUT if is_old and not is_same else text)
        if step.is_finding and entry.answer and entry.ending[0].derived:
            pieces.append(entry.answer)
        if output := "".join(pieces).rstrip():
            shown[entry] = output
        old += f"\n{step.output or ''}"
    return shown


def _with_lasting_note(entry: Entry, ledger: Ledger) -> Entry:
    """The cell with only those sentences of a typed note that hold for any data."""
    (lineage, noted), ending = entry.ending, entry.result.ending
    if not ending or (noted.derived and not find_figures(spelled(noted.typed - noted.used).text)):
        return entry
    given = Text.of_all([spelled(lineage.used), ledger.asked])
    sentences = re.split(r"(?<=[.!?;])\s+|\n", ending.note)
    note = " ".join(sentence for sentence in sentences if _is_about_method(sentence, given))
    kept = ending.model_copy(update={"note": re.sub(";$", ".", note)})
    return replace(entry, result=entry.result.model_copy(update={"ending": kept}))


def _is_about_method(sentence: str, given: Text) -> bool:
    """Whether a sentence says how the figure was worked out, and not what came of it. Its own
    figures must be the user's or the code's."""
    has_own_figure = any(not given.holds(figure, exactly=True) for figure in find_figures(sentence))
    months = (word for word in re.findall(r"\b[A-Z]\w+", sentence) if month_in(word))
    if has_own_figure or any(not given.names(month) for month in months):
        return False
    return bool(_ON_METHOD.search(sentence)) and not _ON_RESULTS.search(sentence)


def _without_references(entry: Entry) -> Entry:
    """The cell without references such as [cell 2] in its note: a replay numbers cells anew."""
    if not (ending := entry.result.ending):
        return entry
    plain = ending.model_copy(
        update={"note": re.sub(f" ?{REFERENCE.pattern}", "", ending.note, flags=re.I)}
    )
    return replace(entry, result=entry.result.model_copy(update={"ending": plain}))
