"""Puts every question to every entrant, a few at a time, each in a sandbox of its own."""

import asyncio
import contextlib
import itertools
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass, field, replace
from functools import partial
from pathlib import Path

from codeact.agent.conversation import Conversation
from codeact.agent.state import Setup, State
from codeact.agent.strategies import Strategy
from codeact.agent.workspace import Sources, Workspace
from codeact.core.errors import CodeactError, InputError, ModelError, SandboxError
from codeact.core.events import Emit, Event, Finished, Fleeting
from codeact.core.settings.endpoints import host_of
from codeact.core.settings.options import Settings
from codeact.core.threads import in_thread
from codeact.kernel.launchers.choose import launcher_for
from codeact.kernel.launchers.launcher import Launcher
from codeact.kernel.tools import HostTools
from codeact.models.choose import find_model, model_for
from codeact.models.model import Model
from codeact.models.roles import introduce
from codeact.records import RunWriter
from codeact.workflows.compare.cached_model import Resumed
from codeact.workflows.compare.folder import Folder, events_in, fingerprint, set_aside
from codeact.workflows.compare.questions import Question
from codeact.workflows.compare.scoring import Scorer
from codeact.workflows.compare.trials import Entrant, Trial

MAX_OUTAGES = 3
"""After so many in a row, a model's other trials are left for the next start."""

_READING = (
    *("delimiter", "encoding", "header_lines", "sheets"),
    *("date_order", "decimal", "types", "raw"),
)
_Files = tuple[str, ...]
_Task = tuple[Question, str, str, int]
"""With the plan format, the strategy and the repeat."""


@dataclass(frozen=True)
class Plan:
    questions: Sequence[Question]
    plan_formats: Sequence[str]
    strategies: Mapping[str, Strategy]
    models: Sequence[str | None]
    repeats: int
    settings: Settings
    tools: HostTools

    def tasks(self) -> list[_Task]:
        """Those with the same start of the prompt come together, for the model's cache."""
        groups: dict[_Files, list[Question]] = {}
        for question in self.questions:
            groups.setdefault(tuple(question.files), []).append(question)
        return [
            (question, plan_format, strategy, repeat)
            for group in groups.values()
            for plan_format, strategy in itertools.product(self.plan_formats, self.strategies)
            for repeat, question in itertools.product(range(1, self.repeats + 1), group)
        ]

    @property
    def conditions(self) -> list[object]:
        """All that can change a trial, beside its question, its tables and its entrant."""
        given = self.settings
        limits = [given.max_steps, given.max_tokens, float(given.timeout), given.memory_bytes]
        own = [(tool.signature(typed=True), tool.purpose) for tool in self.tools.tools.values()]
        roles = map(self._meant, sorted(given.roles.items()))
        # Left out when unused, so that the folders of comparisons without them are still resumed.
        sandbox = filter(None, (given.image, sorted(given.packages)))
        return [*limits, given.private, own, *roles, *sandbox]

    def _meant(self, role: tuple[str, str]) -> tuple[str | None, ...]:
        """A named model may have been edited since the last start."""
        if role[1] not in self.settings.named_models:
            return role
        endpoint = self.settings.endpoint_of(role[1])
        return *role, endpoint.model, _server(host_of(endpoint.base_url or ""))

    @property
    def fingerprint(self) -> str:
        tasks = [(question.question, question.files, *rest) for question, *rest in self.tasks()]
        guide = self.settings.guide
        return fingerprint(tasks, self.models, self.settings.tools, self.conditions, guide)


@dataclass
class Contest:
    plan: Plan
    folder: Folder
    concurrency: int
    emit: Emit
    watch: Callable[[Trial, bool], None]
    """Told of each trial, and whether it was taken from the folder."""
    trials: list[Trial] = field(default_factory=list)
    entrants: list[Entrant] = field(default_factory=list)
    errors: list[CodeactError] = field(default_factory=list)
    _outages: int = 0

    async def run(self) -> None:
        """The models take turns, so that only one is in memory."""
        launcher = await in_thread(lambda: launcher_for(self.plan.settings, self.emit))
        await in_thread(lambda: launcher.prepare(self.emit))
        settings = self.plan.settings
        models = [await in_thread(partial(model_for, settings, n)) for n in self.plan.models]
        for wanted, model in zip(self.plan.models, models, strict=True):
            tasks = self.plan.tasks()
            workspaces, workers = _Workspaces(tasks, settings, launcher), [model]
            try:
                await model.start(self.emit)
                name = self._enter(model, wanted)
                endpoint = replace(settings.endpoint_of(wanted), model=model.name)
                # The embedded model has the processor to itself. A client adapts to its endpoint's
                # refusals as it goes, so each worker has its own.
                concurrency = self.concurrency if model.profile.takes_parallel_calls else 1
                for _ in range(min(concurrency, len(tasks)) - 1):
                    workers.append(await in_thread(partial(find_model, endpoint)))
                queue, self._outages = iter(tasks), 0
                async with asyncio.TaskGroup() as group:
                    for worker in workers:
                        group.create_task(self._work(worker, name, queue, workspaces))
            except ModelError as error:
                self.errors.append(error)
            except ExceptionGroup as failures:
                raise failures.exceptions[0] from None
            finally:
                await asyncio.gather(*(worker.close() for worker in workers))
                await workspaces.close()

    def _enter(self, model: Model, wanted: str | None) -> str:
        """A named model goes by that name, since two endpoints may serve the same model."""
        settings = self.plan.settings
        name = wanted if wanted and wanted in settings.named_models else model.name
        if any(entrant.model == name for entrant in self.entrants):
            raise InputError(f"--model names {name} twice, once as {wanted}.")
        pairs = itertools.product(self.plan.plan_formats, self.plan.strategies)
        self.entrants += [Entrant(*pair, name) for pair in pairs]
        self.emit(introduce("Model" if name == model.name else f"Model {name}", model, settings))
        for role, other in settings.roles.items():
            self.emit(introduce(f"Model of the {role}", model_for(settings, other), settings))
        return name

    async def _work(
        self, model: Model, name: str, queue: Iterator[_Task], workspaces: "_Workspaces"
    ) -> None:
        for question, plan_format, strategy, repeat in queue:
            entrant = Entrant(plan_format, strategy, name)
            try:
                async with workspaces.use(question) as (workspace, scorer):
                    trial, is_old = await self._try(question, entrant, repeat, model, workspace)
                    if trial.is_done and question.is_scored:
                        right = await in_thread(partial(scorer.is_right, question, trial.end))
                        read = {w for table in workspace.tables for w in table.warnings}
                        is_warned = not read.issuperset(trial.end.warnings)
                        trial = replace(trial, right=right, is_warned=is_warned)
            except CodeactError as error:
                self.errors.append(error)
                trial, is_old = (
                    Trial(question, entrant, repeat, Finished("error", str(error))),
                    False,
                )
            self.trials.append(trial)
            self.watch(trial, is_old)

    async def _try(
        self, question: Question, entrant: Entrant, repeat: int, model: Model, workspace: Workspace
    ) -> tuple[Trial, bool]:
        run = self._path(question, entrant, repeat, model, workspace)
        events = await in_thread(lambda: events_in(run))
        is_old = any(isinstance(e, Finished) and e.status != "error" for e in events)
        if not is_old:
            if self._outages >= MAX_OUTAGES:
                end = Finished("error", f"Not asked, after {MAX_OUTAGES} failures in a row.")
                return Trial(question, entrant, repeat, end), False
            is_retry = any(isinstance(event, Finished) for event in events)
            events = await self._ask(question.question, entrant, model, workspace, run, is_retry)
        name = str(run.relative_to(self.folder.path))
        return Trial.of(question, entrant, repeat, events, name), is_old

    def _path(
        self, question: Question, entrant: Entrant, repeat: int, model: Model, workspace: Workspace
    ) -> Path:
        """The right answer is no part of it, so one that is corrected is scored at no cost."""
        settings, loaded = self.plan.settings, workspace.record()
        reading = [getattr(settings.reading, name) for name in _READING]
        tables = [[(file.name, file.sha256) for file in loaded.files], reading, workspace.meanings]
        tool_set = entrant.plan_format != "code" and settings.tools
        server = _server(model.host)
        asked = [question.id, question.question, astuple(entrant), repeat, server, tool_set]
        asked += filter(None, [self.plan.strategies[entrant.strategy].source])
        asked += [model.name] * (model.name != entrant.model)
        asked += ["guided"] * settings.guides(model.host)
        key = fingerprint(asked, tables, self.plan.conditions)
        return self.folder.run(question.id, entrant.plan_format, key)

    async def _ask(
        self,
        question: str,
        entrant: Entrant,
        model: Model,
        workspace: Workspace,
        run: Path,
        is_retry: bool,
    ) -> list[Event]:
        plan_format, strategy, name = astuple(entrant)
        settings = replace(
            self.plan.settings, plan_format=plan_format, strategy=strategy, model=name
        )
        resumed = Resumed(model, set_aside(run))
        write, events = RunWriter(run, settings), list[Event]()

        def keep(event: Event) -> None:
            if not isinstance(event, Fleeting):
                events.append(resumed.timed(event))
                write(events[-1])

        driver, tools = self.plan.strategies[strategy], self.plan.tools
        setup = Setup(settings, driver, tools, out_dir=None)
        conversation = Conversation(State(workspace, setup, model=resumed), [keep])
        try:
            await conversation.ask(question)
        except (ModelError, SandboxError) as error:
            self.errors.append(error)
            # Trials that the endpoint always refuses would else bar the rest at every start.
            self._outages += not is_retry
        else:
            self._outages *= self._outages >= MAX_OUTAGES
            run.with_suffix(".part").unlink(missing_ok=True)
        finally:
            await conversation.close()
        return events


def _server(host: str | None) -> str:
    return (host or "").rsplit(":", 1)[0]  # a local server's port may change


class _Workspaces:
    """Each set of files is read once, and kept only until its last trial."""

    def __init__(self, tasks: Sequence[_Task], settings: Settings, launcher: Launcher) -> None:
        self._settings, self._launcher = settings, launcher
        self._left = Counter(tuple(question.files) for question, *_ in tasks)
        self._opening: dict[_Files, asyncio.Task[tuple[Workspace, Scorer]]] = {}
        self._opened = {files: contextlib.AsyncExitStack() for files in self._left}

    @contextlib.asynccontextmanager
    async def use(self, question: Question) -> AsyncIterator[tuple[Workspace, Scorer]]:
        files = tuple(question.files)
        if files not in self._opening:
            self._opening[files] = asyncio.create_task(self._open(files))
        try:
            yield await asyncio.shield(self._opening[files])
        finally:
            self._left[files] -= 1
            if not self._left[files]:
                await self._close(files)

    async def close(self) -> None:
        for files in [*self._opening]:
            await self._close(files)

    async def _open(self, files: _Files) -> tuple[Workspace, Scorer]:
        opening = Workspace.open(Sources(files), self._settings)
        workspace = await self._opened[files].enter_async_context(opening)
        workspace.launcher = self._launcher
        await in_thread(lambda: (workspace.record(), workspace.profile))  # Both are kept.
        return workspace, await in_thread(lambda: Scorer(workspace.tables))

    async def _close(self, files: _Files) -> None:
        (opening := self._opening.pop(files)).cancel()
        await asyncio.gather(opening, return_exceptions=True)
        await self._opened[files].aclose()
