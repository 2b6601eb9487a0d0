"""Decides whether a clean run on the same data gives the same answer."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from codeact.agent.replay.reread import misreadings
from codeact.agent.replay.restore import Rerun, restore
from codeact.agent.run import Branch
from codeact.agent.workspace import Workspace
from codeact.core.charts import charts_of
from codeact.core.events import Citation, Emit, Finished, Progress
from codeact.core.text import listed, quoted
from codeact.core.threads import in_thread
from codeact.core.values import is_alike, is_same, leaves, to_text
from codeact.kernel.past import stable
from codeact.kernel.tools import HostTools, RecordedTools
from codeact.records import Question, Step, calls_in, questions_in, read_run
from codeact.review.grounding import Entry, Ledger, Text, find_figures
from codeact.review.grounding.audit import MAX_CITATIONS


async def verify(workspace: Workspace, journal: Path, end: Finished, emit: Emit) -> Finished:
    """The open question's `end`, with the verdict of a clean run of the recorded cells."""
    emit(Progress("Running the cells again in a clean sandbox", 0, 0))
    questions = questions_in([*(await in_thread(lambda: read_run(journal))).events, end])
    tools = RecordedTools(calls_in(questions), workspace.with_sql(HostTools()))
    kernel = await workspace.new_kernel(emit, tools)
    branch = Branch(kernel, Ledger(workspace.tables, workspace.meanings))
    try:
        reruns = [rerun async for rerun in restore(branch, questions)]
    finally:
        await kernel.close()
    end = replace(end, warnings=(*end.warnings, *reuse_warnings(questions)))
    return with_verdict(end, reruns, branch.ledger)


def with_verdict(end: Finished, reruns: Sequence[Rerun], ledger: Ledger) -> Finished:
    """Mark `end` as verified, or else as ungrounded with a warning that says what differs."""
    if not (how := _difference(reruns, ledger)):
        return replace(end, verified=True)
    if files := misreadings(ledger.tables):
        saved = " ".join(reruns[-1].question.finished.text.split())
        warning = (
            f"The version of codeact that saved this run read {listed(files, 3)} wrongly. With "
            f"today's reading, {how}. The saved answer was {quoted(saved, 300)}. "
            "See the reading with `codeact inspect`, and ask the question again."
        )
        status = end.status if end.status == "error" else "ungrounded"
        return replace(end, status=status, warnings=(*end.warnings, warning), verified=False)
    if end.status == "error":
        return replace(end, verified=False)
    warning = (
        f"A clean run on the same data differs: {how}. "
        "The code may depend on chance, the clock, or a cell that failed."
    )
    return replace(end, status="ungrounded", warnings=(*end.warnings, warning), verified=False)


def reuse_warnings(questions: Sequence[Question]) -> list[str]:
    return [
        f"Later cells build on cell {step.number}, which failed; the lines they need run too."
        for question in questions
        for step in question.steps
        if step.output is None
    ]


def _difference(reruns: Sequence[Rerun], ledger: Ledger) -> str | None:
    """How the last answer differs from the first time, in a few words."""
    last = reruns[-1]
    if last.failed:
        return f"a cell fails ({str(last.failed.result.error).splitlines()[-1]})"
    before = last.question.finished
    cited = [citation for citation in before.citations if citation.source == "cell"]
    if before.basis in ("computed", "copied"):
        ending = last.answering.result.ending if last.answering else None
        value = ending.value if ending else None
        # SQL adds numbers up in no fixed order, so its last digits vary.
        has_sql = any(table.engine for table in ledger.tables)
        has_sql |= any("sql(" in entry.code for entry in ledger.entries)
        if not (ending and (is_alike if has_sql else is_same)(value, before.value)):
            now, then = (" ".join(to_text(one).split())[:100] for one in (value, before.value))
            return f"the value is {now}, and was {then}" if now != then else "the value is another"
        if before.basis == "computed":  # Its own figures have just been compared.
            text, parts = to_text(before.value), leaves(before.value, MAX_CITATIONS)
            cited = [one for one in cited if one.figure not in text and one.figure not in parts]
    for citation in cited:
        if not _came_again(citation, reruns, ledger):
            return f"no output holds {citation.figure} any more"
    # With no figure to look for, a "yes" or a name holds only if what it was read from does.
    is_a_judgement = before.basis != "computed" and not any(find_figures(c.figure) for c in cited)
    if is_a_judgement and not all(prints_the_same(*cell) for cell in last.cells):
        return "the outputs are others"
    return None


def _came_again(citation: Citation, reruns: Sequence[Rerun], ledger: Ledger) -> bool:
    """Whether the cell that a figure was cited from has shown it again."""
    for number, rerun in enumerate(reruns, 1):
        for step, entry in rerun.cells:
            # A report's findings share one number, and each is run again by itself.
            is_question = len(reruns) == 1 or citation.question in (None, number)
            if is_question and step.number == citation.cell:
                result = entry.result
                if prints_the_same(step, entry) and not (result.ending or charts_of(result)):
                    return True
                evidence = (one.text.text for one in ledger.evidence if one.entry is entry)
                shown = Text("\n".join(evidence))
                figures = find_figures(citation.figure)
                return shown.names(citation.figure) or any(map(shown.holds, figures))
    return False


def prints_the_same(step: Step, entry: Entry) -> bool:
    return step.output is None or stable(step.output) == stable(entry.result.output)
