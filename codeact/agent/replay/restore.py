"""Runs a saved run's cells again on a branch. Replaying, verifying and resuming all start here."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass

from codeact.agent.run import Branch
from codeact.core.cell import kept_changes
from codeact.core.events import Emit
from codeact.core.relative_dates import find_periods
from codeact.kernel.link import Tools
from codeact.records import Question, Step, later_tables
from codeact.review.grounding import Audit, Entry


@dataclass(frozen=True)
class Rerun:
    """A saved question, and each of its steps with the cell that it has now become."""

    question: Question
    cells: list[tuple[Step, Entry]]
    follows_an_undo: bool
    """Whether changes to the tables by the question before it were undone."""

    @property
    def failed(self) -> Entry | None:
        return next((entry for _, entry in self.cells if entry.result.error), None)

    @property
    def answering(self) -> Entry | None:
        """The last cell that called `final_answer` or `cannot_answer`."""
        return next((entry for _, entry in self.cells[::-1] if entry.result.ending), None)


def defer_added_tables(branch: Branch, questions: Sequence[Question]) -> None:
    """Keep the tables that were added on the way out of a kernel that has yet to start."""
    branch.kernel.defer_tables({name for names in later_tables(questions) for name in names})


async def restore(
    branch: Branch,
    questions: Sequence[Question],
    emit: Emit = lambda _: None,
    tools: Tools | None = None,
    keeps_numbers: bool = False,
) -> AsyncIterator[Rerun]:
    """Yield each question once its cells have run, and stop after the first cell that fails.

    The cells are numbered anew, unless `keeps_numbers` leaves gaps for those that are skipped.
    """
    kernel, ledger = branch.kernel, branch.ledger
    staged = {table.name for table in ledger.tables}
    defer_added_tables(branch, questions)
    for question, added in zip(questions, later_tables(questions), strict=True):
        await kernel.add_tables([n for n in added if n in staged and n not in kernel.tables])
        follows_an_undo = await branch.begin_question(question.words)
        periods = find_periods(question.words, ledger.tables, question.definitions.fiscal_year)
        audit = Audit(ledger, periods, False)
        rerun = Rerun(question, [], follows_an_undo)
        for step in question.steps:
            if keeps_numbers:
                ledger.skip_to_cell(step.number - 1)
            entry = await branch.execute(step.code, emit, tools)
            rerun.cells.append((step, entry))
            if entry.result.error:
                yield rerun
                return
            ending = entry.result.ending
            if ending and ending.status == "answered" and not question.started.is_code:
                audit.ending(entry)  # An answer that passes is evidence for later ones.
        branch.end_question(kept_changes(question.started, question.finished))
        yield rerun
