"""Brings a saved conversation back: its variables, its evidence, and what the model was told."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from codeact.agent.definitions import outdated_warnings
from codeact.agent.formats.actions import Code, Plan
from codeact.agent.formats.query import query_run_by
from codeact.agent.prompting.briefing import Briefing
from codeact.agent.prompting.history import History, room_for_earlier
from codeact.agent.replay.databases import servers_of
from codeact.agent.replay.match_inputs import SavedSources
from codeact.agent.replay.restore import restore
from codeact.agent.replay.same_data import outdated_questions, same_data
from codeact.agent.run import Branch
from codeact.agent.run.state import MAX_RECALLED_CHARS
from codeact.agent.workspace import Sources, Workspace
from codeact.core.errors import InputError, one_line
from codeact.core.events import Emit, Progress, Replied
from codeact.core.settings.options import Settings
from codeact.core.threads import in_thread
from codeact.kernel.tools import HostTools, RecordedTools
from codeact.records import Question, SavedRun, calls_in, read_run
from codeact.review.grounding import Entry

_RESTORING = "Running the saved cells again"
_CHANGED = (
    "The data {} changed since this conversation began. Its variables were worked out anew, "
    "so earlier answers may no longer hold."
)
_DRAWN_ANEW = "Earlier cells ran again to resume, so their random samples are now others."
_NOT_DESCRIBED = "The conversation had --describe. Pass it again, if it still holds."


async def prepare_to_resume(
    name: str | os.PathLike[str], sources: Sources, settings: Settings
) -> tuple[SavedRun, Sources, Settings]:
    """The saved run, and the sources and settings with which it goes on.

    The run has no say in the model or the sandbox, because it may come from anyone.
    """
    run = await in_thread(lambda: read_run(name))
    if run.is_report:
        raise InputError(f"{run.path} is a report. Go on with `codeact report --resume`.")
    private = settings.private or any(question.started.private for question in run.questions)
    reading = run.settings.reading.overridden_by(settings.reading)
    stack = run.settings.stack and settings.stack
    sources = SavedSources(sources.files, sources.frames, sources.search, run=run, goes_on=True)
    return run, sources, replace(settings, private=private, reading=reading, stack=stack)


async def resume(
    run: SavedRun,
    workspace: Workspace,
    branch: Branch,
    history: History,
    briefing: Briefing,
    settings: Settings,
    emit: Emit,
) -> list[str]:
    """Fill a new branch and a new history from the run, and return the warnings."""
    questions, kernel, ledger = run.questions, branch.kernel, branch.ledger
    is_same = same_data(run, await in_thread(workspace.record), settings.reading)
    outdated = outdated_questions(run) if is_same else len(questions)
    retelling = _Retelling(branch, history, briefing, settings)
    tools = RecordedTools(calls_in(questions), workspace.with_sql(HostTools()))
    emit(Progress(_RESTORING, 0, len(questions)))
    async for rerun in restore(branch, questions, tools=tools, keeps_numbers=True):
        number = len(ledger.questions)
        if failed := rerun.failed:
            raise InputError(
                f"The conversation cannot go on: cell {failed.number} of question {number} "
                f"now fails ({one_line(str(failed.result.error).splitlines()[-1])}). "
                "Resume it with the files that it had, or start a new one."
            )
        ledger.skip_to_cell(len(rerun.question.cells))
        if rerun.follows_an_undo:
            history.add("user", briefing.tables_put_back)
        retelling.add(rerun.question, is_current=number > outdated)
        ledger.forget_old()
        emit(Progress(_RESTORING, number, len(questions)))
    await kernel.add_tables([t.name for t in workspace.tables if t.name not in kernel.tables])
    warnings = [*workspace.warnings]
    if questions:
        warnings += outdated_warnings(questions[-1].definitions, workspace.definitions)
    is_described = any(file.kind == "describe" for file in workspace.definitions.files)
    if run.settings.describe and not (settings.describe or is_described):
        warnings.append(_NOT_DESCRIBED)
    if outdated:
        warnings.append(_CHANGED.format("may have" if servers_of(run) else "has"))
    if kernel.has_drawn:
        warnings.append(_DRAWN_ANEW)
    return warnings


@dataclass(frozen=True)
class _Retelling:
    """Writes saved questions into the history, with the outputs that their cells give today."""

    branch: Branch
    history: History
    briefing: Briefing
    settings: Settings

    def add(self, question: Question, is_current: bool) -> None:
        """Add the question whose cells have just run. `is_current` is false if the data has
        changed since it was answered."""
        history, started, entries = self.history, question.started, self.branch.ledger.current
        room = room_for_earlier(self.settings.max_tokens)
        if started.is_code:
            for entry in entries:
                text, output = self.briefing.own_cell(entry, self.branch.kernel.variables)
                history.begin(text, "", room, output, stays=True)
            return
        answer = self._answer(question, is_current)[:MAX_RECALLED_CHARS]
        plans = self._plans(question, entries)
        if not plans and not answer:
            return
        if not plans and question.finished.basis != "words":  # It had another plan format.
            plans = [("(My work for that is left out.)", entries[-1:])]
        history.begin(
            self.briefing.question(question.words, self.branch.kernel.changed_tables),
            question.words,
            room,
        )
        observe = self.briefing.observations
        for plan, cells in plans:
            history.add("assistant", plan)
            if cells:
                is_last = answer and cells[-1] is entries[-1] and cells[-1].result.ending
                told = observe.of_answer(answer, True) if is_last else observe.of_cells(cells, [])
                history.add("user", told.text, told.output)
        if answer and question.finished.basis == "words":
            history.add("assistant", answer)

    def _answer(self, question: Question, is_current: bool) -> str:
        """The answer as it is on today's data, or nothing if the model should not read it."""
        end, ledger, view = question.finished, self.branch.ledger, self.briefing.view
        if end.status not in ("answered", "unanswerable"):
            return ""
        if end.basis == "words":
            return view.text(end.text) if is_current else ""
        if not (ledger.current and ledger.current[-1].result.ending):
            return ""
        periods = self.briefing.periods(question.words)
        outcome = view.reviewer(ledger, periods).of_ending(ledger.current[-1])
        return "" if outcome.status == "ungrounded" else outcome.text

    def _plans(
        self, question: Question, entries: Sequence[Entry]
    ) -> list[tuple[str, Sequence[Entry]]]:
        """The plans that the model wrote, each with its cells.

        Under --private, nothing that has seen values is among them: neither a reply from before
        --private was chosen, nor the user's edit of a cell.
        """
        if not entries:
            return []
        replies = [event.text for event in question.events if isinstance(event, Replied)]
        is_open = self.briefing.view.shows_values
        if not is_open and not question.started.private:
            names = (n for e in entries for n in e.result.names if n in e.code)
            made = ", ".join(names) or "no variable"
            return [(f"(My code for that is withheld. It made {made}.)", [])]
        if self.briefing.format.is_code:
            known = (entry for entry in entries if is_open or _is_the_models(entry.code, replies))
            return [(Code(entry.code).text, [entry]) for entry in known]
        actions = (self.briefing.format.parse(text, False) for text in replies)
        plans = [action.text for action in actions if isinstance(action, Plan)]
        return [(plan, entries) for plan in plans[-1:]]


def _is_the_models(code: str, replies: Sequence[str]) -> bool:
    """Whether a cell is in a reply, or runs a mended query whose typed values all are."""
    if any(code in reply for reply in replies):
        return True
    query, said = query_run_by(code), "\n".join(replies)
    is_bare = query and re.fullmatch(r'final_answer\(sql\("""[^#]*"""\)[^#\n]*', code)
    typed = re.findall(r"""'[^']*'|\d+|--.*|/\*""", query or "")
    return bool(is_bare) and "```sql" in said and all(text in said for text in typed)
