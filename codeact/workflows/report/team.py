"""Runs a report's roles as a team. They share a `ReportState` in the place of messages."""

import functools
from collections.abc import Sequence
from datetime import date

from codeact.agent.run import Attempt, LimitReached, Run
from codeact.agent.strategies import Agent, Team
from codeact.agent.strategies.flows import END
from codeact.core.events import Commissioned
from codeact.core.settings.strategies import REPORT, REPORT_ROLES
from codeact.core.text import counted, quoted
from codeact.review.reviewer import Outcome
from codeact.workflows.report.checking import usual_title
from codeact.workflows.report.plain import plain_report
from codeact.workflows.report.role_inputs import RoleInputs
from codeact.workflows.report.stages import Stages
from codeact.workflows.report.support import SentenceChecker

_EDGES: dict[str, str | list[str]] = {
    "planner": "researcher",
    "researcher": "analyst",
    "analyst": ["writer", END],
    "writer": ["reviewer", END],
    "reviewer": "editor",
    "editor": [END, "researcher"],
}


class ReportTeam(Team):
    def __init__(self, inputs: RoleInputs, max_revisions: int) -> None:
        self._inputs, self._state, self._max_revisions = inputs, inputs.state, max_revisions
        stages = {role: functools.partial(self._stage, role) for role in REPORT_ROLES}
        agents = {role: Agent("", stage, answers=False) for role, stage in stages.items()}
        super().__init__(agents, _EDGES)
        self.name, self.roles = REPORT, {*REPORT_ROLES}

    async def _stage(self, role: str, run: Run) -> None:
        await getattr(self._stages, role)(run)

    async def _work(self, run: Run, board: list[str] | None = None) -> Attempt:
        """Let the roles work. If they leave no draft, as after a limit, write a plain report."""
        context, state, ledger = run.context, self._state, run.state.branch.ledger
        is_plain = self._inputs.request.plain
        if is_plain is None:
            is_plain = context.role_models.get("writer", run.state.model).profile.is_small
        context.emit(Commissioned(date.today(), self._max_revisions, is_plain))
        self._stages = Stages(run, self._inputs)
        try:
            if self._first() != END:  # A resumed report may be finished already.
                await super()._work(run)
        except LimitReached as limit:
            context.warn(f"The work was cut short. {limit.why}")
        if not state.draft or state.draft.is_plain:
            context.emit(plain_report(state, usual_title(state, SentenceChecker(state, ledger))))
        for warning in self._doubts():
            context.warn(warning)
        assert state.draft
        verdict = state.reservation or ("Accepted." if state.is_accepted else "It is a plain one.")
        text = f"The report is {quoted(state.draft.title, 200)}. {verdict}"
        return run.state.conclude(Outcome("answered", text))

    def _first(self) -> str:
        """Return the role to begin with: the first one whose checkpoint is missing."""
        state = self._state
        if not state.rounds:
            return "researcher" if state.outline else "planner"
        last = state.rounds[-1]
        if not last.written:
            return "researcher"  # It goes on with the round's open searches.
        return self._after("editor") if last.decided else "editor" if last.reviewed else "reviewer"

    async def _speak(self, run: Run, board: list[str], name: str, ways: Sequence[str]) -> str:
        return self._after(name)

    def _after(self, role: str) -> str:
        state, last = self._state, self._state.rounds[-1]
        is_sent_back = last.decided and not last.decided.is_accepted
        goes_on = {
            "analyst": state.has_evidence and not state.is_plain,
            "writer": last.written,
            "editor": is_sent_back and state.revisions < state.terms.max_revisions,
        }
        return next(way for way in _EDGES[role] if way != END) if goes_on[role] else END

    def _doubts(self) -> list[str]:
        state = self._state
        doubts = [f"Cell {number}: {warning}" for warning, number in state.cited_warnings.items()]
        doubts += [
            f"No answer that can be trusted was found to {quoted(question, 200)}."
            for question, found in state.asked.items()
            if found.end.status not in ("answered", "unanswerable")
        ]
        doubts += [
            f"The search for {quoted(query)} failed ({search.error})."
            for query, search in state.searches.items()
            if search.error
        ]
        if left := len(state.open_questions):
            doubts.append(f"To stay within the limits, {counted(left, 'question')} went unasked.")
        if state.draft and (removed := len(state.draft.removed)):
            doubts.append(
                f"The check took {counted(removed, 'unsupported statement')} out of the report."
            )
        return doubts
