"""Questions about one set of tables, with one model, one warm kernel and one history."""

import asyncio
import os
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from codeact import prompts
from codeact.answer import Answer
from codeact.conclusion import conclude
from codeact.errors import CodeactError, InputError, check_choice, one_line
from codeact.events import Called, Cell, Emit, Event, Finished, Fleeting, Notice, Reused, Started
from codeact.formats import FORMATS
from codeact.grounding import Ledger
from codeact.history import History
from codeact.kernel.kernel import Kernel
from codeact.models.choose import model_for
from codeact.models.model import Model
from codeact.models.roles import RoleModels
from codeact.periods import Period, find_periods
from codeact.replaying import verify
from codeact.run import Branch, Confirm, Inquiry, Run
from codeact.runs import KeptRun, RunWriter, questions_in
from codeact.settings import Settings
from codeact.strategies import Strategy, outcome_of
from codeact.subject import Subject
from codeact.tables import Source
from codeact.threads import in_thread
from codeact.tools import TOOL_SETS, HostTools, Toolbox

EARLIER_SHARE = 0.1
"""Of a question's tokens, what earlier questions may take up in each of its calls."""
_WAS_RESET = (
    "The work of earlier cells was lost when the kernel restarted, so a replay or an export, "
    "which runs them all, may give another result."
)
_WAS_REDRAWN = (
    "The strategy ran earlier cells again in a new kernel, so their random samples are now others. "
    "Ask for a fixed seed."
)


def check_names(settings: Settings, strategies: Sequence[Strategy]) -> None:
    check_choice("plan format", settings.plan_format, FORMATS)
    check_choice("tool set", settings.tools, TOOL_SETS)
    if all(strategy.roles is not None for strategy in strategies):
        known = sorted({role for strategy in strategies for role in strategy.roles or ()})
        if settings.roles and not known:
            raise InputError("The strategy act has no roles. Use --model, or another --strategy.")
        for role in settings.roles:
            check_choice("role", role, known)


class Conversation:
    """The sandbox and the model start with the first question."""

    def __init__(
        self,
        subject: Subject,
        settings: Settings,
        strategy: Strategy,
        listeners: Sequence[Emit],
        tools: HostTools,
        save: str | os.PathLike[str] | None = None,
        confirm: Confirm | None = None,
        model: Model | None = None,
    ) -> None:
        """With a `model`, it is one of many trials: that and the subject are the caller's to close,
        and the cells' files are not handed over."""
        tables, meanings = subject.workspace.tables, subject.meanings
        self._profile, self._workspace, self._tools = subject.profile, subject.workspace, tools
        self._ledger = Ledger(tables, meanings)
        self._toolbox = Toolbox(settings.tools, [*tools.tools.values()], [t.name for t in tables])
        self._format = FORMATS[settings.plan_format](self._toolbox)
        self._settings, self._strategy, self._confirm = settings, strategy, confirm
        self._listeners = list(listeners)
        if settings.keep:
            self._listeners.append(KeptRun(settings, listeners[0] if listeners else lambda _: None))
        if save:
            self._listeners.append(RunWriter(save, settings))
        self._warnings = [warning for table in tables for warning in table.warnings]
        dated = next((table for table in tables if table.last_dates), tables[0])
        self._last_dates = dated.last_dates
        self._dated = "df" if dated is tables[0] else f"tables[{dated.name!r}]"
        system = prompts.render(
            "system",
            code=settings.writes_code,
            own=self._toolbox.own,
            instructions=self._format.instructions(),
            profile=self._profile.text,
            meanings=meanings,
            private=settings.private,
        )
        self._history = History(system)
        self._turn = asyncio.Lock()
        self._kernel: Kernel | None = None
        self._model, self._is_trial = model, model is not None
        self._roles = RoleModels(settings)
        self._is_recorded = False
        self._recipe: list[Event] = []
        """The events that a clean run is made from."""

    @classmethod
    def about(
        cls,
        files: Sequence[Source],
        frames: Mapping[str, Any],
        settings: Settings,
        strategy: Strategy,
        listeners: Sequence[Emit],
        tools: HostTools,
        save: str | os.PathLike[str] | None,
        confirm: Confirm | None,
        resume: str | os.PathLike[str] | None = None,
    ) -> "Conversation":
        """Reads the tables at once."""
        check_names(settings, [strategy])
        subject = Subject(files, frames, settings)
        try:
            return cls(subject, settings, strategy, listeners, tools, save, confirm)
        except BaseException:
            subject.workspace.close()
            raise

    async def ask(self, question: str) -> Answer:
        """An error is raised, after a `Finished` event that records it."""
        events: list[Event] = []

        def emit(event: Event) -> None:
            if not isinstance(event, Fleeting):
                events.append(event)
            if self._settings.verify and isinstance(
                event, Started | Cell | Called | Reused | Finished
            ):
                self._recipe.append(event)
            for listener in self._listeners:
                listener(event)

        async with self._turn:
            began, asked = time.monotonic(), len(self._ledger.questions)
            end = Finished("error", "Interrupted.", warnings=tuple(self._warnings))
            try:
                end = await self._answer(question, emit)
            except CodeactError as error:
                end = replace(end, text=str(error))
                raise
            except Exception as error:  # as from a strategy of the user's
                end = replace(end, text=f"{type(error).__name__}: {one_line(error)}")
                raise
            finally:
                left = self._ledger.abandoned if len(self._ledger.questions) > asked else ()
                emit(replace(end, seconds=round(time.monotonic() - began, 3), abandoned=left))
        return Answer(events)

    async def close(self) -> None:
        parts = (self._kernel, self._roles, None if self._is_trial else self._model)
        try:
            await asyncio.gather(*(part.close() for part in parts if part))
        finally:
            if not self._is_trial:
                self._workspace.close()

    async def _start(self, emit: Emit) -> tuple[Model, Kernel]:
        """The sandbox comes first: without one, nothing is downloaded and nothing is sent."""
        settings = self._settings
        if self._kernel is None:
            self._kernel = await self._workspace.new_kernel(emit, self._tools)
        self._kernel.warm_up()
        if self._model is None:
            self._model = await in_thread(lambda: model_for(settings))
        await self._model.start(emit)
        await self._roles.start(self._model, emit)
        if not self._is_recorded:  # the files are hashed while the sandbox boots
            emit(await in_thread(self._workspace.record))
            self._is_recorded = True
        return self._model, self._kernel

    async def _answer(self, question: str, emit: Emit) -> Finished:
        if not isinstance(question, str) or not question.strip():
            raise InputError("The question is empty. Ask in plain words.")
        question = question.encode(errors="replace").decode().strip()
        settings = self._settings
        model, kernel = await self._start(emit)
        where = kernel.launcher.name
        emit(Started(question, model.name, model.host, where, settings.private, settings.strategy))
        periods = find_periods(question, self._last_dates)
        self._ledger.begin(question)
        self._ledger.forget_old()
        await self._pose(question, periods, kernel, emit)
        inquiry = Inquiry(
            question=question,
            periods=periods,
            settings=settings,
            model=model,
            models=self._roles.by_role,
            plan_format=self._format,
            toolbox=self._toolbox,
            tools=self._tools,
            listener=emit,
            confirm=self._confirm,
        )
        run = Run(inquiry, self._history, Branch(kernel, self._ledger))
        try:
            outcome = await outcome_of(self._strategy, run)
        finally:
            branch = run.branch
            self._kernel, self._ledger = branch.kernel, branch.ledger
            await inquiry.close(branch)
        end = conclude(outcome, self._ledger.current, periods)
        end = replace(end, abandoned=self._ledger.abandoned)
        if settings.verify and end.status == "answered":
            end = await verify(self._workspace, questions_in([*self._recipe, end]), emit)
        deliver = branch.handover.deliver
        files, undelivered = ([], []) if self._is_trial else await in_thread(deliver)
        was_reset = _WAS_RESET * branch.kernel.was_reset
        was_redrawn, branch.kernel.was_redrawn = _WAS_REDRAWN * branch.kernel.was_redrawn, False
        troubles = filter(None, (inquiry.shortfall, was_reset, was_redrawn, *inquiry.warnings))
        warnings = (*self._warnings, *troubles, *end.warnings, *undelivered)
        return replace(end, warnings=warnings, files=tuple(map(str, files)))

    async def _pose(
        self, question: str, periods: Sequence[Period], kernel: Kernel, emit: Emit
    ) -> None:
        if restarted := await kernel.recover():
            emit(Notice(restarted))
            self._history.add("user", restarted)  # to the last question: this one may not be kept
        text = prompts.render(
            "question",
            code=self._settings.writes_code,
            question=question,
            periods=[] if self._settings.private else periods,  # a date is a value from the data
            table=self._dated,
            details=self._profile.details(question),
        )
        room = int(self._settings.max_tokens * EARLIER_SHARE)
        if left_out := self._history.begin(text, question, room):
            emit(Notice(f"To stay within --max-tokens, the model goes on without {left_out}."))
