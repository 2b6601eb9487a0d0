"""The roles of a report. Each ends with an event that is its checkpoint."""

import dataclasses
import functools
import re
from collections.abc import Iterable
from typing import Annotated, Any, Literal

from pydantic import Field

from codeact.agent.run import Run, Undecided
from codeact.agent.run.calls import Caller
from codeact.agent.run.decisions import as_words, spoken
from codeact.core.errors import InputError
from codeact.core.events import Assigned, Breakdown, Decided, Doubted, Outlined, Reviewed, Written
from codeact.core.threads import in_thread
from codeact.kernel.tools.search import MAX_QUERY_CHARS
from codeact.records.report_state import MARK
from codeact.review.grounding import audit
from codeact.workflows.report.breakdowns import MAX_BREAKDOWNS, Menu, menus, title_of
from codeact.workflows.report.checking import DraftCheck
from codeact.workflows.report.drafts import PLACED, as_markdown, read_draft, with_plain_marks
from codeact.workflows.report.research import Research
from codeact.workflows.report.role_inputs import RoleInputs, prompt
from codeact.workflows.report.support import SentenceChecker

QUESTIONS, LATER_QUESTIONS, QUERIES = 8, 4, 4
MAX_SECTIONS = MAX_OBJECTIONS = 8
MAX_FAULTS = 20
SIDE_BREAKDOWNS = 2
"""How many breakdowns each table but the main one gets."""
_LAST_WORDS = re.compile(r"(?<=[.\n])\s*[^.\n]*(\.\d[^.\n]*)*\Z")
_CUT_SHORT = "The reply hit the model's length limit, and its end was lost. Write less."
_EMPTY = "The reply holds no report: no statement in it cites the evidence."


class Stages:
    def __init__(self, run: Run, inputs: RoleInputs) -> None:
        self._inputs, self._state, self._search = inputs, inputs.state, inputs.search
        self._ledger, self._research = run.state.branch.ledger, Research(run, inputs)
        is_small = run.context.role_models.get("analyst", run.state.model).profile.is_small
        is_too_small = is_small and inputs.request.plain is None
        self._takes_questions = not (self._state.terms.is_plain or is_too_small)
        """Whether analysts write the cells. Otherwise codeact does, whoever writes the prose."""

    async def planner(self, run: Run) -> None:
        outline = Outlined("", ())
        if self._takes_questions:
            task = prompt(
                "plan", has_tables=bool(self._ledger.tables), can_search=bool(self._search)
            )
            if plan := await self._ask(run, [task], title=str, sections=list[str]):
                title = " ".join(plan.title.split())[:200]
                outline = Outlined(title, _tidy(plan.sections, MAX_SECTIONS))
                _note(run, outline.title, outline.sections)
        run.context.emit(outline)

    async def researcher(self, run: Run) -> None:
        rounds = self._state.rounds
        if not rounds or rounds[-1].decided:
            run.context.emit(assigned := await self._assign(run))
            titles = (title_of(one, self._ledger.tables) for one in assigned.breakdowns)
            asked = [*titles, *assigned.questions]
            _note(run, "For the analyst:" if asked else "No question for the analyst.", asked)
        if self._search:
            await self._research.search(run, self._search)

    async def analyst(self, run: Run) -> None:
        await self._research.analyse(run)

    async def writer(self, run: Run) -> None:
        """Write a draft. One that fails the check goes back to the writer once."""
        inputs, state = self._inputs, self._state
        is_revision = bool(state.decision)
        kinds = {"has_cells": bool(state.findings), "has_sources": bool(state.sources)}
        task = prompt("write", is_revision=is_revision, **kinds)
        earlier = [inputs.draft(), inputs.objections()] if is_revision else []
        history = inputs.for_role("writer", *earlier, task, evidence=inputs.evidence())
        caller = Caller(run.context, run.state.model, run.state.span.number, history)
        drafts: list[Written] = []
        try:
            for is_last in (False, True):
                reply = await caller.call(as_words)
                said = spoken(reply.text)
                written = await in_thread(functools.partial(self._checked, said, reply.truncated))
                # A short reply, such as "I have removed that sentence", is no new draft.
                is_whole = not drafts or _length(written) * 2 >= _length(drafts[0])
                if is_whole and _EMPTY not in written.removed:
                    drafts.append(written)
                _note(run, said := said or "(no text)")
                if not (faults := written.removed[:MAX_FAULTS]):
                    break
                run.context.emit(Doubted(faults, not is_last, run.state.span.number))
                history.add("assistant", said, said)
                history.add("user", prompt("faults", faults=faults))
        finally:  # A limit that ends the correction leaves the first draft.
            if drafts:
                run.context.emit(drafts[-1])
        if not drafts:
            run.context.warn("The writer gave no usable draft.")
        elif drafts[-1].removed:
            _note(run, f"After the check:\n{as_markdown(drafts[-1].title, drafts[-1].passages)}")

    async def reviewer(self, run: Run) -> None:
        parts = [self._inputs.draft_to_judge(), prompt("review")]
        evidence = self._inputs.evidence(with_code=True)
        if review := await self._ask(run, parts, evidence, objections=list[str]):
            objections = _tidy(review.objections, MAX_OBJECTIONS)
            run.context.emit(Reviewed(objections))
            _note(run, "Objections:" if objections else "No objection.", objections)

    async def editor(self, run: Run) -> None:
        inputs, reviewed = self._inputs, self._state.rounds[-1].reviewed
        raised = reviewed.objections if reviewed else None
        parts = [inputs.draft_to_judge(), prompt("decide", objections=raised)]
        evidence = inputs.evidence()
        decision = await self._ask(run, parts, evidence, accept=bool, objections=list[str])
        if decision and decision.accept:
            run.context.emit(Decided(True))
            _note(run, "Accepted.")
        elif decision:
            objections = _tidy(decision.objections, MAX_OBJECTIONS) or raised or ()
            masked = await in_thread(lambda: self._marked(objections))
            run.context.emit(Decided(False, masked))
            _note(run, "Sent back:", objections)

    def _marked(self, objections: Iterable[str]) -> tuple[str, ...]:
        """Mark the objections' unsupported figures, since objections go into the report too."""
        checker, form = SentenceChecker(self._state, self._ledger), "{}" + audit.MARK
        return tuple(checker.marked(with_plain_marks(text), form) for text in objections)

    def _checked(self, text: str, is_cut: bool) -> Written:
        draft = read_draft(_LAST_WORDS.sub("", text) if is_cut else text)
        if is_cut:
            draft.faults.append(_CUT_SHORT)
        written = DraftCheck(self._state, SentenceChecker(self._state, self._ledger)).run(draft)
        if not any(MARK.search(p.text) for p in written.passages if p.kind not in PLACED):
            return dataclasses.replace(written, removed=(*written.removed, _EMPTY))
        return written

    async def _assign(self, run: Run) -> Assigned:
        state, inputs, tables = self._state, self._inputs, self._ledger.tables
        is_first = not state.rounds
        questions = QUESTIONS if is_first else LATER_QUESTIONS
        questions = questions if tables and self._takes_questions else 0
        queries = QUERIES if self._search else 0
        offered = await in_thread(lambda: menus(tables)) if is_first else []
        large = [table for table in tables if table.engine]
        if is_first and large and not (questions or offered or queries):
            advice = "Use" if large[0].is_elsewhere else "Raise --memory, or use"
            raise InputError(
                f"A plain report needs a DataFrame, and {large[0].origin.label} is reached by SQL. "
                f"{advice} a larger model for a full report."
            )
        fields = {} if questions or not offered else _choices(offered[0])
        wanted = {"questions": questions, "queries": queries, "has_tables": bool(tables)}
        parts = [] if is_first else [inputs.draft(), inputs.objections()]
        parts.append(prompt("research", is_revision=not is_first, is_choice=bool(fields), **wanted))
        fields |= {key: list[str] for key, most in (("data", questions), ("web", queries)) if most}
        said = await self._ask(run, parts, inputs.evidence(), **fields) if fields else None

        breakdowns: list[Breakdown] = []
        for at, menu in enumerate(offered):
            if questions:  # Only the overview is needed, since the analysts do the rest.
                breakdowns.append(menu.overview())
            elif at:
                breakdowns += menu.breakdowns()[: 1 + SIDE_BREAKDOWNS]
            else:
                breakdowns += menu.breakdowns(getattr(said, "measure", ""), getattr(said, "by", ()))
        web = _tidy(getattr(said, "web", ()), queries, MAX_QUERY_CHARS)
        if is_first and not tables and not web:
            web = _tidy([state.topic], 1, MAX_QUERY_CHARS)
        return Assigned(_tidy(getattr(said, "data", ()), questions), web, tuple(breakdowns))

    async def _ask(self, run: Run, parts: list[str], evidence: str = "", /, **fields: Any) -> Any:
        """Return a role's reply with these fields, or None and a warning if it is unusable."""
        history = self._inputs.for_role(run.state.role, *parts, evidence=evidence)
        try:
            kind = dataclasses.make_dataclass("Reply", fields.items())
            return await run.ask("", kind, history=history)
        except Undecided:
            run.state.span.fail()
            run.context.warn(f"The {run.state.role} gave no usable reply.")
            return None


def _choices(menu: Menu) -> dict[str, Any]:
    """Return the fields by which a small model picks from a menu. Its grammar enforces them."""
    if not menu.groupings:
        return {}
    ways: Any = Literal[tuple(menu.groupings)]
    by: Any = Annotated[list[ways], Field(max_length=MAX_BREAKDOWNS)]
    return {"measure": Literal[tuple(menu.measures)], "by": by}


def _length(written: Written) -> int:
    return sum(len(passage.text) for passage in written.passages)


def _tidy(texts: Iterable[str], most: int, length: int = 600) -> tuple[str, ...]:
    lines = (" ".join(text.split())[:length] for text in texts)
    return tuple(dict.fromkeys(filter(None, lines)))[:most]


def _note(run: Run, text: str, items: Iterable[str] = ()) -> None:
    run.state.span.note("\n- ".join([text, *items]))
