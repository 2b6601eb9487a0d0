"""The successful cells in a clean kernel, and whether they give what they gave."""

from collections.abc import Sequence
from dataclasses import replace

from codeact.agent.workspace import Workspace
from codeact.core.events import Cell, Emit, Finished, Notice, Planned, Progress
from codeact.core.values import is_alike, is_same, to_text
from codeact.kernel.kernel import Kernel
from codeact.kernel.output_files import Handover
from codeact.kernel.past import stable
from codeact.kernel.tools import HostTools, RecordedTools
from codeact.records import Question, calls_in, later_tables
from codeact.review.grounding import Entry, Ledger, Text, chart_evidence, find_figures


def hold_back(kernel: Kernel, questions: Sequence[Question]) -> None:
    """Before it starts: the tables that were added on the way come where they came."""
    later = {name for names in later_tables(questions) for name in names}
    kernel.tables = tuple(name for name in kernel.tables if name not in later) or kernel.tables


async def rerun(
    kernel: Kernel, questions: Sequence[Question], ledger: Ledger, handover: Handover, emit: Emit
) -> None:
    """Records each cell in the ledger, and stops at the first that fails."""
    staged = {table.name for table in ledger.tables}
    for question, added in zip(questions, later_tables(questions), strict=True):
        await kernel.add_tables([n for n in added if n in staged and n not in kernel.tables])
        ledger.begin(question.started.question)
        if len(questions) > 1:
            emit(Notice(f"Question {len(ledger.questions)}: {question.title}"))
        for number, step in enumerate(question.steps, 1):
            emit(Planned(step.code, "", number))
            result = await kernel.run(step.code)
            handover.collect(result)
            entry = ledger.record(step.code, result)
            ledger.admit(entry, chart_evidence(entry))
            emit(Cell(step.code, result.output, result.error))
            if result.error:
                return
            if step.is_finding and result.ending and step is not question.steps[-1]:
                ledger.admit(entry, [(entry.ending[0], entry.answer)])  # a later cell may quote it


def answering(ledger: Ledger) -> Entry | None:
    """The last cell that called `final_answer`, for the last question."""
    endings = [entry for entry in ledger.current if entry.result.ending]
    return endings[-1] if endings else None


def difference(question: Question, ledger: Ledger) -> str | None:
    """How a run on the same tables differs from the first one."""
    before, cells = question.finished, ledger.current
    if ledger.entries and (error := ledger.entries[-1].result.error):
        return f"a cell fails ({error.splitlines()[-1]})"
    if before.basis == "computed":
        entry = answering(ledger)
        value = entry.result.ending.value if entry and entry.result.ending else None
        has_sql = any(table.held != "pandas" for table in ledger.tables)
        if entry and (is_same(value, before.value) or (has_sql and is_alike(value, before.value))):
            return None
        now, then = (" ".join(to_text(one).split())[:100] for one in (value, before.value))
        return f"the value is {now}, and was {then}" if now != then else "the value is another"
    outputs = Text("\n".join(evidence.text.text for evidence in ledger.evidence))
    cited = [c.figure for c in before.citations if c.source == "cell" and before.basis]
    lost = [text for text in cited if not _holds(outputs, text)]
    changed = any(
        step.output is not None and stable(step.output) != stable(cell.result.output)
        for step, cell in zip(question.steps, cells, strict=False)
    )
    if changed and (lost or not any(find_figures(text) for text in cited)):
        return f"no output holds {lost[0]} any more" if lost else "the outputs are others"
    return None


def _holds(outputs: Text, text: str) -> bool:
    return outputs.names(text) or any(map(outputs.holds, find_figures(text)))


def reuse_warnings(questions: Sequence[Question]) -> list[str]:
    return [
        f"Later cells build on cell {step.number}, which failed; the lines they need run too."
        for question in questions
        for step in question.steps
        if step.output is None
    ]


def not_repeatable(how: str) -> str:
    return (
        f"A clean run on the same data differs: {how}. "
        "The code may depend on chance, the clock, or a cell that failed."
    )


async def verify(workspace: Workspace, questions: Sequence[Question], emit: Emit) -> Finished:
    """The last question's end, with what a clean run at once shows."""
    emit(Progress("Running the cells again in a clean sandbox", 0, 0))
    live = HostTools().with_sql(cluster.sql) if (cluster := workspace.intake.cluster) else None
    kernel = await workspace.new_kernel(emit, RecordedTools(calls_in(questions), live))
    ledger = Ledger(workspace.tables)
    hold_back(kernel, questions)
    try:
        await rerun(kernel, questions, ledger, Handover(), lambda _: None)
    finally:
        await kernel.close()
    end = questions[-1].finished
    how = difference(questions[-1], ledger)
    warnings = (*end.warnings, *reuse_warnings(questions), *([not_repeatable(how)] if how else ()))
    status = "ungrounded" if how else end.status
    return replace(end, status=status, warnings=warnings, verified=not how)
