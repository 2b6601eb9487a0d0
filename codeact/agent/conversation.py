"""Questions about one set of tables, with one model, one warm kernel and one history."""

import asyncio
import contextlib
import functools
import os
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from codeact.agent.formats import FORMATS
from codeact.agent.prompting.briefing import Briefing
from codeact.agent.prompting.history import History, room_for_earlier
from codeact.agent.run import Branch, Confirm, Inquiry, Run
from codeact.agent.strategies import Strategy, outcome_of
from codeact.agent.subject import Subject
from codeact.apps.api.answer import Answer
from codeact.core.cell_tools import TOOL_SETS
from codeact.core.errors import CodeactError, InputError, SandboxError, check_choice, one_line
from codeact.core.events import (
    Called,
    Cell,
    Emit,
    Event,
    Finished,
    Fleeting,
    Loaded,
    Notice,
    Reused,
    Started,
)
from codeact.core.settings.options import Settings
from codeact.core.settings.read_options import Reading
from codeact.core.table.record import Table
from codeact.core.threads import TIDY_SECONDS, in_thread
from codeact.kernel.kernel import CLOSED, Kernel
from codeact.kernel.launchers.head_start import HeadStart
from codeact.kernel.tools import HostTools
from codeact.models.choose import model_for
from codeact.models.model import Model
from codeact.models.roles import RoleModels
from codeact.records import Record, SavedRun, questions_in
from codeact.review.conclusion import conclude
from codeact.review.grounding import Ledger
from codeact.tables import Source
from codeact.tables.open import Intake

if TYPE_CHECKING:  # what a plain question has no need of is imported late
    from codeact.agent.replay.resume import Resumption

_OfTheRecipe = Loaded | Started | Cell | Called | Reused | Finished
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
    if settings.guide and not settings.writes_code:
        raise InputError("--guide helps code alone, so leave out --plan-format, or leave it out.")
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
        confirm: Confirm | None = None,
        model: Model | None = None,
    ) -> None:
        """With a `model`, it is one of many trials: that and the subject are the caller's to close,
        and the cells' files are not handed over."""
        self._subject, self._workspace = subject, subject.workspace
        if cluster := subject.workspace.intake.cluster:
            tools = tools.with_sql(cluster.sql)
        self._tools = tools.kept_private() if settings.private else tools
        self.settings, self._strategy, self._confirm = settings, strategy, confirm
        self._listeners = list(listeners)
        self._is_guided = False
        """Known once the model is."""
        self._briefing = self._brief()
        self._ledger = Ledger(self.tables, subject.meanings)
        self._history = History(self._briefing.system)
        self._turn = asyncio.Lock()
        self._at_work: asyncio.Task[object] | None = None
        self._is_closed = False
        self._kernel: Kernel | None = None
        self._model, self._is_trial = model, model is not None
        self._roles = RoleModels(settings)
        self.record: Record | None = None
        self.resumption: Resumption | None = None
        """Until the saved cells have run again."""
        self._loaded: Loaded | None = None
        """As it was last recorded."""
        self._added: list[str] = []
        self._doubts: list[str] = []
        """These two wait for the next question: new tables, and what resuming has changed."""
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
        ahead: HeadStart | None = None,
    ) -> "Conversation":
        """Reads the tables at once."""
        check_names(settings, [strategy])
        saved, intake = None, Intake(settings, *listeners[:1])
        if resume:
            from codeact.agent.replay.resume import Resumption

            saved = Resumption(resume, files, frames, settings, intake)
        settings = saved.settings if saved else settings
        subject = Subject(files, frames, settings, intake, saved.inputs if saved else None, ahead)
        try:
            made = cls(subject, settings, strategy, listeners, tools, confirm)
            earlier = saved.run if saved else None
            if earlier:
                made._recipe = [e for e in earlier.events if isinstance(e, _OfTheRecipe)]
                made.resumption, made._loaded = saved, earlier.loaded
            made.begin_record(save, resume, earlier)
            return made
        except BaseException:
            subject.workspace.close()
            raise

    def begin_record(
        self,
        save: str | os.PathLike[str] | None,
        resume: str | os.PathLike[str] | None,
        earlier: SavedRun | None,
    ) -> Record:
        """One that resumes from a file goes on being saved there."""
        save = save or (earlier.path if earlier and resume != "last" else None)
        warn = self._listeners[0] if self._listeners else lambda _: None
        self.record = Record(self._workspace.scratch, self.settings, warn, save, earlier)
        return self.record

    @property
    def tables(self) -> list[Table]:
        return self._workspace.tables

    @property
    def asked(self) -> int:
        """Questions and own cells so far."""
        return len(self._ledger.questions)

    @property
    def variables(self) -> dict[str, str]:
        return self._briefing.described(self._kernel.variables) if self._kernel else {}

    def recall(self, text: str) -> None:
        """Before the first question: words that the model reads ahead of it."""
        self._history.begin(text, "", room_for_earlier(self.settings.max_tokens), stays=True)

    async def start(self) -> list[str]:
        """Ahead of the first question, which else does it. Returns what resuming has changed."""
        async with self._in_turn():
            await self._start_kernel(self._emit)
            await self._start_model(self._emit)
            return self._doubts

    async def ask(self, question: str) -> Answer:
        """An error is raised, after a `Finished` event that records it."""
        return await self._recorded(lambda emit: self._answer(question, emit))

    async def run(self, code: str) -> Answer:
        """A cell of the user's own. It has a place among the questions, which may build on it."""
        return await self._recorded(lambda emit: self._run(_typed(code, "cell"), emit))

    async def add(
        self, files: Sequence[Source], frames: Mapping[str, Any], reading: Reading
    ) -> list[Table]:
        async with self._in_turn():
            if self.resumption:
                await self._start_kernel(self._emit)
            known = len(self.tables)
            tables = await self._subject.add(files, frames, reading, self._kernel)
            self._rebrief()
            self._ledger.use(self.tables)
            if self.asked:
                self._added += [table.name for table in self.tables[known:]]
                await self._record_tables(self._emit)
            return tables

    async def save(self, path: str | os.PathLike[str]) -> None:
        async with self._in_turn():
            assert self.record
            self.record.save(path)

    async def export(self, out: Path, force: bool) -> list[str]:
        """Returns the warnings."""
        from codeact.render.export import export_run

        async with self._in_turn():
            assert self.record
            if not self.asked and not self.resumption:
                raise InputError("There is nothing to export yet. Ask a question first.")
            journal, frames = self.record.journal, self._workspace.frames
            return await in_thread(lambda: export_run(journal, out, force, frames))

    async def close(self) -> None:
        """Work under way is stopped first: it may hold other kernels, and it records its end."""
        self._is_closed = True
        try:
            if self._at_work:
                self._at_work.cancel()
                await asyncio.wait([self._at_work], timeout=TIDY_SECONDS)
            parts = (self._kernel, self._roles, None if self._is_trial else self._model)
            await asyncio.gather(*(part.close() for part in parts if part))
        finally:
            if not self._is_trial:
                self._workspace.close()

    @contextlib.asynccontextmanager
    async def _in_turn(self) -> AsyncIterator[None]:
        async with self._turn:
            if self._is_closed:
                raise SandboxError(CLOSED)
            self._at_work = asyncio.current_task()
            try:
                yield
            except asyncio.CancelledError:
                if self._is_closed:
                    raise SandboxError(CLOSED) from None
                raise
            finally:
                self._at_work = None

    def _brief(self) -> Briefing:
        about = self.tables, self._subject.profile, self._subject.meanings
        return Briefing(*about, self.settings, self._tools, self._is_guided)

    def _rebrief(self) -> None:
        self._briefing = self._brief()
        self._history.rebrief(self._briefing.system)

    def _emit(self, event: Event) -> None:
        if self.settings.verify and isinstance(event, _OfTheRecipe):
            self._recipe.append(event)
        for listener in filter(None, (*self._listeners, self.record)):
            listener(event)

    async def _recorded(self, work: Callable[[Emit], Awaitable[Finished]]) -> Answer:
        events: list[Event] = []

        def emit(event: Event) -> None:
            if not isinstance(event, Fleeting):
                events.append(event)
            self._emit(event)

        async with self._in_turn():
            began = time.monotonic()
            end = Finished("error", "Interrupted.", warnings=self._reading_warnings())
            try:
                end = await work(emit)
            except CodeactError as error:
                end = replace(end, text=str(error))
                raise
            except Exception as error:  # as from a strategy of the user's
                end = replace(end, text=f"{type(error).__name__}: {one_line(error)}")
                raise
            finally:
                has_begun = any(isinstance(event, Started) for event in events)
                left = self._ledger.abandoned if has_begun else ()
                emit(replace(end, seconds=round(time.monotonic() - began, 3), abandoned=left))
        return Answer(events)

    def _reading_warnings(self) -> tuple[str, ...]:
        return tuple(warning for table in self.tables for warning in table.warnings)

    async def _start_kernel(self, emit: Emit) -> Kernel:
        if self._kernel is None:
            kernel = await self._workspace.new_kernel(emit, self._tools)
            if self.resumption:
                await self._resume(self.resumption, kernel, emit)
            self._kernel = kernel
        if self.tables:
            self._kernel.warm_up()
        return self._kernel

    async def _resume(self, saved: "Resumption", kernel: Kernel, emit: Emit) -> None:
        """All or nothing, so that it can be tried again after Ctrl-C."""
        ledger = Ledger(self.tables, self._subject.meanings)
        history = History(self._briefing.system)
        try:
            loaded = await in_thread(self._workspace.record)
            self._doubts = await saved.restore(
                kernel, loaded, ledger, history, self._briefing, emit
            )
        except BaseException:
            await kernel.close()
            raise
        self._ledger, self._history, self.resumption = ledger, history, None

    async def _start_model(self, emit: Emit) -> Model:
        """After the sandbox: without one, nothing is downloaded and nothing is sent."""
        model = await self._find_model()
        await model.start(emit)
        await self._roles.start(model, emit)
        if self.settings.guides(model.host) and not self._is_guided:
            self._is_guided = True
            self._rebrief()
        return model

    async def _find_model(self) -> Model:
        self._model = self._model or await in_thread(lambda: model_for(self.settings))
        return self._model

    async def _record_tables(self, emit: Emit) -> None:
        if (loaded := await in_thread(self._workspace.record)) != self._loaded:
            self._loaded = loaded
            emit(loaded)

    async def _begin(self, text: str, model: Model, is_code: bool, emit: Emit) -> Run:
        settings, kernel = self.settings, self._kernel
        assert kernel
        await self._record_tables(emit)  # the files are hashed while the sandbox boots
        self._ledger.begin(text)
        self._ledger.forget_old()
        name, host = (None, None) if is_code else (model.name, model.host)
        strategy = Started.strategy if is_code else settings.strategy
        where = kernel.launcher.name
        emit(Started(text, name, host, where, settings.private, strategy, self.asked, is_code))
        if restarted := await kernel.recover():
            emit(Notice(restarted))
            self._history.add("user", restarted)  # to the last question: this one may not be kept
        inquiry = Inquiry(
            question=text,
            periods=self._briefing.periods(text),
            settings=settings,
            model=model,
            models=self._roles.by_role,
            plan_format=self._briefing.format,
            toolbox=self._briefing.toolbox,
            tools=self._tools,
            listener=emit,
            confirm=None if is_code else self._confirm,
        )
        return Run(inquiry, self._history, Branch(kernel, self._ledger))

    async def _run(self, code: str, emit: Emit) -> Finished:
        kernel = await self._start_kernel(emit)
        run = await self._begin(code, await self._find_model(), True, emit)
        entry = await run.cells.run(code)
        text, output = self._briefing.own_cell(entry, kernel.variables)
        self._history.begin(text, "", room_for_earlier(self.settings.max_tokens), output, True)
        if restart := entry.result.restart:
            self._history.add("user", restart)
        result = entry.result
        files, undelivered = await in_thread(run.branch.handover.deliver)
        return Finished(
            "error" if result.error else "answered",
            result.error or entry.answer,
            result.ending.value if result.ending else None,
            tuple(undelivered),
            tuple(map(str, files)),
        )

    async def _answer(self, question: str, emit: Emit) -> Finished:
        question, settings = _typed(question, "question"), self.settings
        kernel = await self._start_kernel(emit)
        run = await self._begin(question, await self._start_model(emit), False, emit)
        inquiry, briefing, before = run.inquiry, self._briefing, kernel.variables
        self._history.variables = briefing.described(before)
        if guide := briefing.guide:
            is_first = self.asked == 1
            inquiry.lesson = await in_thread(
                lambda: guide.lesson(question, inquiry.periods, is_first)
            )
        text = briefing.question(question, before, self._added)
        if left_out := self._history.begin(text, question, room_for_earlier(settings.max_tokens)):
            emit(Notice(f"To stay within --max-tokens, the model goes on without {left_out}."))
        try:
            outcome = await outcome_of(self._strategy, run)
        finally:
            branch = run.branch
            self._kernel, self._ledger = branch.kernel, branch.ledger
            await inquiry.close(branch)
        cells = self._ledger.current
        end = replace(conclude(outcome, cells, inquiry.periods), abandoned=self._ledger.abandoned)
        if settings.verify and end.status == "answered":
            from codeact.agent.replay import verify

            end = await verify(self._workspace, questions_in([*self._recipe, end]), emit)
        deliver = functools.partial(branch.handover.deliver, end.text)
        files, undelivered = ([], []) if self._is_trial else await in_thread(deliver)
        was_reset = _WAS_RESET * branch.kernel.was_reset
        was_redrawn, branch.kernel.was_redrawn = _WAS_REDRAWN * branch.kernel.was_redrawn, False
        troubles = filter(None, (inquiry.shortfall, was_reset, was_redrawn, *inquiry.warnings))
        changes = briefing.changes(before, "\n".join(c.code for c in cells if not c.result.error))
        guesses = inquiry.lesson.guesses(outcome.code) if inquiry.lesson and outcome.code else []
        doubts = dict.fromkeys([*end.warnings, *(slip.text for slip in outcome.slips), *guesses])
        warnings = (*self._doubts, *troubles, *changes, *doubts, *undelivered)
        self._added, self._doubts = [], []
        warnings = (*self._reading_warnings(), *warnings)
        return replace(end, warnings=warnings, files=tuple(map(str, files)))


def _typed(text: object, noun: str) -> str:
    if not isinstance(text, str) or not text.strip():
        advice = "Ask in plain words." if noun == "question" else "Type some Python."
        raise InputError(f"The {noun} is empty. {advice}")
    return text.encode(errors="replace").decode().strip()
