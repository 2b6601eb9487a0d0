"""The verbs of a strategy. A run has messages, a model and a kernel; its question has the rest."""

import asyncio
import copy
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self, TypeVar, overload

from codeact.agent.formats.actions import Action, Code, Plan, Steps, Unusable
from codeact.agent.formats.binding import BadStep, cells_for, step_of
from codeact.agent.guidance import Lesson, Pick, opening_after
from codeact.agent.prompting import prompts
from codeact.agent.prompting.history import History
from codeact.agent.prompting.observations import Told
from codeact.agent.run.attempt import Attempt
from codeact.agent.run.branch import Branch, Done
from codeact.agent.run.budget import LimitReached
from codeact.agent.run.calls import Caller
from codeact.agent.run.decisions import as_words, decide, spoken
from codeact.agent.run.inquiry import Inquiry
from codeact.core.events import Closed, Doubted, Message, Noted, Notice, Opened, Refused
from codeact.core.relative_dates import Period
from codeact.kernel.link import Tools
from codeact.models.reply import Draft, Reply
from codeact.review.grounding import Entry
from codeact.review.reviewer import Outcome, Review

T = TypeVar("T")

MAX_RECALLED_CHARS = 600


@dataclass
class _Desk:
    """A run and its children sit at one, so all of them follow when it takes up another branch."""

    branch: Branch


class Run:
    """What a strategy is given. `async with` a child or a fork makes one span of its calls."""

    def __init__(self, inquiry: Inquiry, history: History, branch: Branch) -> None:
        self.question: str = inquiry.question
        self.inquiry, self.history, self.model = inquiry, history, inquiry.model
        self.role, self.plan_format = "analyst", inquiry.plan_format
        self.span = self.variant = 0
        self.has_failed = False
        self.board: list[str] = []
        """The messages of the team that it works in."""
        self.work: list[Done] = []
        """Its own, where the branch has that of all who share the kernel."""
        self.attempts: list[Attempt] = []
        """Its own, and those of the runs under it that work on the same thing."""
        self.is_whole = True
        """Whether its answers are answers to its parent's question."""
        self.examples: Sequence[Message] = ()
        """In the place of those that a guided model is shown first."""
        self.takes_objections = True
        """Whether a doubted answer goes back to its model."""
        self._desk = _Desk(branch)
        self._parent: Run | None = None
        self._opening: Opened | None = None
        self._is_fork, self._depth, self._began = False, 0, 0.0
        self._is_newcomer = False
        """Whether it has yet to plan on a kernel where others may have left results."""
        self._review: Review | None = None
        self._fault = ""
        """What was wrong with the last reply."""
        inquiry.branches.append(branch)

    def say(self, text: str) -> None:
        """Tell the model something, with its next call."""
        self.history.add("user", str(text))

    async def step(self) -> Attempt | None:
        """One model call, and the plan that it gives. None while the question is still open."""
        self._open()
        try:
            return await self.follow(await self.plan())
        finally:
            self._close()

    @overload
    async def ask(self, prompt: str) -> str: ...
    @overload
    async def ask(self, prompt: str, kind: type[T]) -> T: ...
    async def ask(self, prompt: str, kind: Any = str) -> Any:
        """Words, or a valid value of a type. Nothing runs, and the messages stay as they were."""
        history = self.history.copy()
        # Last, so that all roles' prompts start alike, for the model's cache.
        history.add("user", prompts.render("adviser", role=self.role))
        self._open()
        try:
            caller = Caller(self.inquiry, self.model, self.span, history)
            return await decide(caller, str(prompt), kind, self.role)
        finally:
            self._close()

    def child(self, role: str, task: str = "") -> "Run":
        """On the same kernel, with messages of its own: the question, and `task`."""
        child = self._spawn(role)
        child.history.restart(str(task))
        child.is_whole, child._is_newcomer = not task, True
        return child

    def fork(self, role: str) -> "Run":
        """With a copy of the messages and of the kernel. `async with` frees the copy's sandbox."""
        fork = self._spawn(role)
        fork._desk, fork._is_fork = _Desk(self.branch.fork()), True
        fork.variant, fork.board = next(self.inquiry.variants), [*self.board]
        fork._review = self.review.fork(fork.branch.ledger)
        self.inquiry.branches.append(fork.branch)
        return fork

    async def __aenter__(self) -> Self:
        self._open()
        if self._is_fork:
            self.branch.kernel.warm_up()
        return self

    async def __aexit__(self, kind: object, error: object, traceback: object) -> None:
        self._close()
        if self._is_fork and not self._depth:
            await self.branch.kernel.rest()

    # The rest is for the built-in strategies, and is not public.

    @property
    def branch(self) -> Branch:
        return self._desk.branch

    async def run_cell(
        self, code: str, preface: str = "", since: int | None = None, tools: Tools | None = None
    ) -> Entry:
        return await self.inquiry.cells.run(self.branch, self.span, code, preface, since, tools)

    @property
    def review(self) -> Review:
        ledger, inquiry = self.branch.ledger, self.inquiry
        if not self._review or self._review.ledger is not ledger:
            self._review = Review(ledger, inquiry.periods, inquiry.settings.private, self.lesson)
        return self._review

    @property
    def lesson(self) -> Lesson | None:
        """It is about the whole question, and for the main model."""
        is_meant = self.is_whole and (not self._parent or self._parent.lesson)
        return self.inquiry.lesson if is_meant and self.model is self.inquiry.model else None

    async def choose(self, pick: Pick) -> str:
        """Apart from the run's messages. An endpoint takes a schema only for an object."""
        history = History(pick.system)
        history.add("user", pick.question)
        caller = Caller(self.inquiry, self.model, self.span, history, pick.examples)
        schema = None if self.model.host else pick.schema
        return spoken((await caller.call(as_words, schema=schema)).text)

    def aside(self, question: str, history: History, periods: Sequence[Period]) -> "Run":
        """A fork with a question of its own, which `history` puts to the model."""
        fork = self.fork(self.role)
        fork.question, fork.history, fork.is_whole, fork.variant = question, history, False, 0
        ledger = fork.branch.ledger
        ledger.questions[-1] = question  # but it is a model's, so its figures are no evidence
        fork._review = Review(ledger, periods, self.inquiry.settings.private)
        return fork

    def named(
        self,
        name: str,
        kind: Literal["role", "node", "task"] = "role",
        after: Sequence[int] = (),
        under: "Run | None" = None,
    ) -> Self:
        """How the trace shows it."""
        assert self._opening
        self._opening = replace(self._opening, name=name, kind=kind, after=tuple(after))
        self._parent = under or self._parent
        return self

    def tell(self, told: Told) -> None:
        self.history.add("user", told.text, told.output)

    def note(self, text: str) -> None:
        """For the trace."""
        self.inquiry.emit(Noted(self.span, text))

    def report(self, work: Sequence[Done]) -> Told:
        """For another role to read."""
        return self.inquiry.observations.of_work([(d.plan, d.cells, d.answer) for d in work])

    async def take_up(self, attempt: Attempt) -> None:
        """Go on from the kernel as it was when that answer was given."""
        if attempt.branch is not self.branch or attempt.is_overtaken:
            left, self._desk.branch = self.branch, attempt.state.fork()
            attempt.branch, attempt.author = self.branch, None
            self.inquiry.branches.append(self.branch)
            await left.kernel.rest()

    def recall(self, attempt: Attempt) -> None:
        """So that a follow-up question knows how this one was answered, by whichever role."""
        if attempt.author is not self:
            *before, last = attempt.state.work
            self.history.restart()
            if before:
                self.tell(self.report(before))
            self.history.add("assistant", last.plan or last.answer or attempt.text)
            if last.cells:
                self.tell(self.inquiry.observations.of_answer(last.answer, is_final=True))

    async def reply(self, draft: Callable[[str], Draft] | None = None) -> Reply:
        if lost := await self.branch.kernel.lost():
            self.say(lost)
        if self._is_newcomer and not self.inquiry.settings.writes_code:
            # Each role would begin at 1, and so replace the results of those before it.
            numbers = (step_of(cell.code) or 0 for cell in self.branch.ledger.current)
            if last := max(numbers, default=0):
                self.say(f"Number your steps from {last + 1}, so that earlier results stay.")
        self._is_newcomer = False
        caller = self._caller
        if self.lesson and not draft:
            examples = self.examples or self.lesson.shown()
            caller = replace(caller, examples=examples, opening=opening_after(examples))
        draft = draft or self.plan_format.draft
        return await caller.call(draft, self._fault, variant=self.variant)

    async def plan(self, reply: Reply | None = None) -> Action:
        reply = reply or await self.reply()
        action = self.plan_format.parse(reply.text, reply.truncated)
        if isinstance(action, Unusable) and reply.finish == "content_filter":
            action = Unusable("The endpoint's content filter cut the reply, so nothing ran.")
        self._fault = ""
        if isinstance(action, Code) and self.lesson:
            code, done = self.lesson.mend(action.code)
            action = replace(action, code=code)
            if done:
                self.inquiry.emit(Notice(f"The code was mended: {'; '.join(done)}."))
        if isinstance(action, Plan):
            written = f"{action.preface}\n{action.text}".lstrip()
            self.history.add("assistant", written, action.preface)
        elif action.text:
            self.history.add("assistant", action.text, action.text * isinstance(action, Unusable))
        elif reply.was_squeezed:
            self._caller.tell_left_out(self.history.drop_old())
        return action

    async def follow(self, action: Action) -> Attempt | None:
        settings = self.inquiry.settings
        if isinstance(action, Plan):
            return await self.act(action)
        if isinstance(action, Unusable):
            one = "one block of code" if settings.writes_code else "one plan"
            self.refuse(action, f"Reply briefly, with {one}.")
            return None
        if settings.private:
            said = "You have seen no values, so call final_answer or cannot_answer"
            self.say(f"{said} in a {'block' if settings.writes_code else 'plan'}.")
            return None
        cells = self.branch.ledger.current
        if cells and cells[-1].result.stopped:
            raise LimitReached(f"{action.text}\nA cell reached its time limit (--timeout).")
        return self._accepted(self.conclude(self.review.of_prose(action.text)))

    async def act(self, plan: Plan) -> Attempt | None:
        """A plan's cells run one by one, up to the first that fails or answers."""
        inquiry, since = self.inquiry, len(self.branch.ledger.entries)
        try:
            cells = self._cells_of(plan)
        except BadStep as error:
            self.refuse(Unusable(f"{error} Nothing ran.", "tool"), "Reply with a corrected plan.")
            return None
        entries: list[Entry] = []
        for code in cells:
            entries.append(await self.run_cell(code, "" if entries else plan.preface, since))
            if entries[-1].code != code and not inquiry.settings.private:  # it may hold values
                self.tell(inquiry.observations.of_edit(entries[-1].code))
            if (result := entries[-1].result).error or result.ending:
                break
        if result.ending and not result.error:
            attempt = self.conclude(self.review.of_ending(entries[-1]), plan.text, entries)
            if accepted := self._accepted(attempt):
                self.tell(inquiry.observations.of_answer(self.work[-1].answer, not self.span))
            return accepted
        self.record(Done(plan.text, entries))
        checks = self.remarks(entries)
        if plan.has_more:
            noun = "block" if inquiry.settings.writes_code else "plan"
            inquiry.emit(Notice(f"The reply held a further {noun}, which did not run."))
            self.say(f"Only the first {noun} of your reply ran. Send one {noun} at a time.")
        self.tell(inquiry.observations.of_cells(entries, checks))
        return None

    def remarks(self, entries: Sequence[Entry]) -> list[str]:
        """What the checks have to tell the model of these cells."""
        doubts = [doubt for entry in entries for doubt in self.review.remarks(entry)]
        if doubts:
            self.inquiry.emit(Doubted(tuple(doubt.text for doubt in doubts), False, self.span))
        return self.review.for_the_model(doubts)

    def record(self, done: Done) -> None:
        self.work.append(done)
        self.branch.work.append(done)

    def conclude(self, outcome: Outcome, plan: str = "", entries: Sequence[Entry] = ()) -> Attempt:
        outcome = self.review.with_references_checked(outcome)
        shown = "" if outcome.status == "ungrounded" else outcome.text[:MAX_RECALLED_CHARS]
        self.record(Done(plan, entries, shown))
        attempt = Attempt(outcome, self.branch, self.inquiry, self)
        self.put_forward(attempt)
        return attempt

    def put_forward(self, attempt: Attempt | None, instead_of: Sequence[Attempt] = ()) -> None:
        """To this run, and to those above it that work on the same thing."""
        kept = (other for other in self.attempts if other not in instead_of)
        self.attempts = [*kept, *filter(None, [attempt])]
        if self._parent and self.is_whole:
            self._parent.put_forward(attempt, instead_of)

    def refuse(self, reply: Unusable, advice: str) -> None:
        self._fault = reply.problem
        self.inquiry.emit(Refused(reply.problem, reply.cause, self.span))
        gap = " " if reply.problem.endswith(".") else "\n"  # else it ends in a quotation
        self.say(f"{reply.problem}{gap}{advice}")

    @property
    def _caller(self) -> Caller:
        return Caller(self.inquiry, self.model, self.span, self.history)

    def _cells_of(self, plan: Plan) -> list[str]:
        if not isinstance(plan, Steps):
            return [plan.code]
        ledger = self.branch.ledger
        now = len(ledger.questions)
        earlier = ((e.code, bool(e.result.error), e.question == now) for e in ledger.entries)
        return cells_for(plan.steps, self.inquiry.toolbox, earlier)

    def _accepted(self, attempt: Attempt) -> Attempt | None:
        """None if the answer goes back to the model."""
        objections, done = self.review.objections(attempt.outcome), self.work[-1]
        if not objections or not self.takes_objections or self.inquiry.budget.calls_left <= 0:
            return attempt
        self.inquiry.emit(Doubted(tuple(doubt.text for doubt in objections), True, self.span))
        checks, shown = self.review.for_the_model(objections), done.answer * bool(done.cells)
        observations = self.inquiry.observations
        self.tell(observations.of_objection(done.cells, shown, checks, not attempt.is_grounded))
        return None

    def _spawn(self, role: str) -> "Run":
        other, inquiry = copy.copy(self), self.inquiry
        other.role, other.model = str(role), inquiry.models.get(role, self.model)
        inquiry.roles.add(other.role)
        name = other.model.name if other.model is not inquiry.model else None
        other._opening, other._parent = Opened(0, 0, other.role, model=name), self
        other.history, other.board, other.work, other.attempts = self.history.copy(), [], [], []
        other._is_fork, other._depth, other._review, other._fault = False, 0, None, ""
        other.has_failed, other.is_whole = False, True
        return other

    def _open(self) -> None:
        self._depth += 1
        self.inquiry.at_work[asyncio.current_task()] += 1
        if self._depth == 1 and self._opening and self._parent:
            self.span, self._began = next(self.inquiry.spans), time.monotonic()
            at = round(self._began - self.inquiry.began, 3)
            parent = self._parent.span
            self.inquiry.emit(replace(self._opening, span=self.span, parent=parent, at=at))

    def _close(self) -> None:
        self._depth -= 1
        self.inquiry.at_work[asyncio.current_task()] -= 1
        if not self._depth and self._opening and not self.inquiry.is_over:
            seconds = round(time.monotonic() - self._began, 3)
            self.inquiry.emit(Closed(self.span, seconds, self.has_failed))
