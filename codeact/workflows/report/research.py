"""Puts a round's questions to the analysts, and its queries to the web."""

import asyncio
import functools
import re
from dataclasses import replace
from datetime import date

from codeact.agent.prompting.history import History
from codeact.agent.run import Attempt, Label, Run
from codeact.agent.strategies.shared import together, turn
from codeact.core.errors import one_line
from codeact.core.events import Breakdown, Finished, Found, Page, Searched
from codeact.core.text import counted
from codeact.core.threads import in_thread
from codeact.core.values import to_columns
from codeact.kernel.output_files import Handover
from codeact.kernel.tools import Search
from codeact.kernel.tools.search import SearchFailed
from codeact.review.conclusion import conclude
from codeact.review.grounding import Entry, Ledger
from codeact.review.grounding.ledger import spelled
from codeact.review.reviewer import Outcome, Reviewer
from codeact.workflows.report.breakdowns import cell_for, menus, title_of
from codeact.workflows.report.role_inputs import RoleInputs
from codeact.workflows.report.support import SentenceChecker

MAX_ANALYSTS = 3
"""How many analysts work at once, each in its own sandbox."""
ANALYST_STEPS = 5
SPARE_CALLS = 4
"""Model calls that are kept back for a draft, its correction, a review and a decision."""
SEARCH_SECONDS = 90


class Research:
    def __init__(self, run: Run, inputs: RoleInputs) -> None:
        """`run` must not have run a cell yet, since each analyst starts from a fork of it."""
        self._inputs, self._state = inputs, inputs.state
        self._ledger = run.state.branch.ledger
        self._blank = run.fork("analyst")
        self._ledger.skip_to_cell(self._state.cells_run)
        self._ledger.adopted |= {n for found in self._state.asked.values() for n in found.cells}

    async def analyse(self, run: Run) -> None:
        assigned, state = self._state.rounds[-1].assigned, self._state
        await self._break_down(run, assigned.breakdowns)
        is_parallel = run.state.model.profile.takes_parallel_calls
        slots = asyncio.Semaphore(MAX_ANALYSTS if is_parallel else 1)
        await together(self._answer(run, question, slots) for question in state.open_questions)
        if all(finding.is_overview for finding in state.findings):
            for menu in (await in_thread(lambda: menus(self._ledger.tables)))[:1]:
                await self._break_down(run, tuple(menu.breakdowns()))

    async def search(self, run: Run, search: Search) -> None:
        """Run the round's open searches. One that failed is tried again on resuming."""
        searches = self._state.searches
        queries = self._state.rounds[-1].assigned.queries
        queries = tuple(q for q in queries if q not in searches or searches[q].error)
        for done in asyncio.as_completed([_searched(search, query) for query in queries]):
            run.context.emit(searched := await done)
            said = searched.error or counted(len(searched.pages), "result")
            run.state.span.note(f"Searched for “{searched.query}”: {said}")

    async def _break_down(self, run: Run, breakdowns: tuple[Breakdown, ...]) -> None:
        """Run codeact's own cells. They change no table, so they share the running kernel."""
        tables = self._ledger.tables
        for breakdown in breakdowns:
            if (title := title_of(breakdown, tables)) in self._state.asked:
                continue
            code, span = cell_for(breakdown, tables), run.state.span.number
            entry = await run.context.cells.run(run.state.branch, span, code, title)
            end = Finished("error", entry.result.error or "")
            if not entry.result.error:
                end = conclude(Reviewer(self._ledger, (), False).of_ending(entry), [entry])
            found = _found(title, end, self._ledger, [entry])
            self._record(run, replace(found, breakdown=breakdown))
        run.state.branch.handover = Handover()  # The charts go into the report, and not to out/.
        await run.state.branch.kernel.stop_sandbox()

    async def _answer(self, run: Run, question: str, slots: asyncio.Semaphore) -> None:
        """Ask an analyst. A question that the budget cuts short stays open for resuming."""
        budget, briefing = run.context.budget, run.context.briefing
        async with slots:
            if budget.calls_left <= SPARE_CALLS:
                return
            history = History(briefing.system)
            asked = briefing.question(question, is_new=True)
            task = f"{asked}\n\n{self._inputs.instructions('analyst')}"
            history.begin(task, question, 0)
            analyst = self._blank.subquestion(question, history, Label(question, "task", under=run))
            attempt = await turn(analyst, ANALYST_STEPS, SPARE_CALLS)
            ledger = (attempt.snapshot if attempt else analyst.state.branch).ledger
            end = Finished("limit", "No answer was given.")
            if attempt:
                end = conclude(_without_a_bad_note(attempt), ledger.current)
            analyst.state.span.note(end.text)
            if end.status in ("answered", "unanswerable") or budget.calls_left > SPARE_CALLS:
                found = _found(question, end, ledger, ledger.current)
                self._record(run, replace(found, title=self._title(found, ledger.current)))

    def _title(self, found: Found, entries: list[Entry]) -> str:
        """Return a finding's heading: its question, without instructions or unused figures."""
        work = [*(entry.code for entry in entries), found.end.text]
        given = "\n".join(work) if found.end.status == "answered" else ""
        question = re.split(r"(?<=\?) ", found.question)[0]
        return SentenceChecker(self._state, self._ledger).marked(question, "…", given)

    def _record(self, run: Run, found: Found) -> None:
        self._ledger.adopted.update(found.cells)
        run.context.emit(found)


def _without_a_bad_note(attempt: Attempt) -> Outcome:
    """Return an attempt's outcome. A computed table is not lost for a typed figure beside it."""
    ledger = attempt.snapshot.ledger
    last = ledger.current[-1] if ledger.current else None
    ending = last.result.ending if last and not last.result.error else None
    if attempt.is_grounded or not (last and ending and ending.note):
        return attempt.outcome
    result = last.result.model_copy(update={"ending": ending.model_copy(update={"note": ""})})
    reviewer = attempt.context.briefing.view.reviewer(ledger, attempt.outcome.periods)
    return reviewer.of_ending(replace(last, result=result))


def _found(question: str, end: Finished, ledger: Ledger, entries: list[Entry]) -> Found:
    positions = {entry.position for entry in entries}
    own = [evidence for evidence in ledger.evidence if evidence.entry.position in positions]
    texts: dict[int, list[str]] = {}
    for evidence in own:
        texts.setdefault(evidence.entry.number, []).append(evidence.text.text)
    used = {constant for evidence in own for constant in evidence.lineage.used}
    return Found(
        question,
        question,
        replace(end, citations=end.citations[:20]),
        tuple(entry.number for entry in entries),
        {number: "\n".join(parts) for number, parts in texts.items()},
        spelled({*used, to_columns(end.value)[1]}).text,  # "All 8 drinks" counts the rows.
    )


async def _searched(search: Search, query: str) -> Searched:
    try:
        async with asyncio.timeout(SEARCH_SECONDS):
            pages = await in_thread(functools.partial(search.search, query))
    except Exception as error:  # The user's own search may raise anything.
        kind = "" if isinstance(error, SearchFailed) else f"{type(error).__name__}: "
        return Searched(query, date.today(), error=one_line(f"{kind}{error}").rstrip(":"))
    return Searched(query, date.today(), tuple(Page(**page) for page in pages))
