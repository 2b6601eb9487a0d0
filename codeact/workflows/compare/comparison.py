"""Puts every question to every variant, a few at a time, each trial in a sandbox of its own."""

import asyncio
import contextlib
import itertools
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from dataclasses import astuple, dataclass, field, replace
from functools import partial
from pathlib import Path

from codeact.agent.conversation import Conversation
from codeact.agent.state import Setup, State
from codeact.agent.workspace import Sources, Workspace
from codeact.core.errors import CodeactError, InputError, ModelError, SandboxError
from codeact.core.events import Emit, Event, Finished, Fleeting
from codeact.core.settings.options import Settings
from codeact.core.threads import in_thread
from codeact.kernel.launchers.choose import launcher_for
from codeact.kernel.launchers.launcher import Launcher
from codeact.models.choose import find_model, model_for
from codeact.models.model import Model
from codeact.models.roles import introduce
from codeact.records import RunWriter
from codeact.workflows.compare.cached_model import CachedModel
from codeact.workflows.compare.folder import Folder, events_in, set_aside
from codeact.workflows.compare.plan import Task, TrialPlan
from codeact.workflows.compare.questions import EvalQuestion
from codeact.workflows.compare.scoring import Scorer
from codeact.workflows.compare.trials import Trial, Variant

MAX_OUTAGES = 3
"""After this many outages in a row, a model's other trials are left for the next start."""

_NOT_ASKED = Finished("error", f"Not asked, after {MAX_OUTAGES} failures in a row.")
_Files = tuple[str, ...]


@dataclass
class Comparison:
    plan: TrialPlan
    folder: Folder
    concurrency: int
    emit: Emit
    watch: Callable[[Trial, bool], None]
    """Called with each finished trial, and with whether it was taken from the folder."""
    trials: list[Trial] = field(default_factory=list)
    variants: list[Variant] = field(default_factory=list)
    errors: list[CodeactError] = field(default_factory=list)
    _outages: int = 0

    async def run(self) -> None:
        """Run all trials. The models take turns, so that only one is in memory."""
        settings, tasks = self.plan.settings, self.plan.tasks()
        launcher = await in_thread(lambda: launcher_for(settings, self.emit))
        await in_thread(lambda: launcher.prepare(self.emit))
        models = [await in_thread(partial(model_for, settings, n)) for n in self.plan.models]
        # All formats get the same tables, so beside a tool plan a database file is read whole.
        tool_plans = (name for name in self.plan.plan_formats if name != "code")
        reading = replace(settings, plan_format=next(tool_plans, "code"))
        for wanted, model in zip(self.plan.models, models, strict=True):
            workspaces, workers = _Workspaces(tasks, reading, launcher), [model]
            try:
                await model.start(self.emit)
                name, stamp = self._add_variants(model, wanted), self.plan.stamp(wanted)
                endpoint = replace(settings.endpoint_of(wanted), model=model.name)
                # The embedded model has the processor to itself. A client adapts to its endpoint's
                # refusals as it goes, so each worker has its own.
                concurrency = self.concurrency if model.profile.takes_parallel_calls else 1
                for _ in range(min(concurrency, len(tasks)) - 1):
                    workers.append(await in_thread(partial(find_model, endpoint)))
                queue, self._outages = iter(tasks), 0
                async with asyncio.TaskGroup() as group:
                    for worker in workers:
                        group.create_task(self._work(worker, name, stamp, queue, workspaces))
            except ModelError as error:
                self.errors.append(error)
            except ExceptionGroup as failures:
                raise failures.exceptions[0] from None
            finally:
                await asyncio.gather(*(worker.close() for worker in workers))
                await workspaces.close()

    def _add_variants(self, model: Model, wanted: str | None) -> str:
        """Add a model's variants, and return the name that they go by."""
        # A named model goes by that name, since two endpoints may serve the same model.
        settings = self.plan.settings
        name = wanted if wanted and wanted in settings.named_models else model.name
        if any(variant.model == name for variant in self.variants):
            raise InputError(f"--model names {name} twice, once as {wanted}.")
        pairs = itertools.product(self.plan.plan_formats, self.plan.strategies)
        self.variants += [Variant(*pair, name) for pair in pairs]
        self.emit(introduce("Model" if name == model.name else f"Model {name}", model, settings))
        for role, other in settings.roles.items():
            self.emit(introduce(f"Model of the {role}", model_for(settings, other), settings))
        return name

    async def _work(
        self, model: Model, name: str, stamp: str, queue: Iterator[Task], workspaces: "_Workspaces"
    ) -> None:
        """Take tasks from the queue until it is empty, and score each."""
        for question, plan_format, strategy, repeat in queue:
            trial = Trial(question, Variant(plan_format, strategy, name), repeat, _NOT_ASKED)
            try:
                async with workspaces.use(question) as (workspace, scorer):
                    trial = await self._load_or_ask(trial, model, stamp, workspace)
                    if trial.is_done and question.is_scored:
                        right = await in_thread(partial(scorer.is_right, question, trial.end))
                        read = {w for table in workspace.tables for w in table.warnings}
                        is_warned = not read.issuperset(trial.end.warnings)
                        trial = replace(trial, right=right, is_warned=is_warned)
            except CodeactError as error:
                self.errors.append(error)
                trial = replace(trial, end=Finished("error", str(error)))
            self.trials.append(trial)
            self.watch(trial, trial.is_reused)

    async def _load_or_ask(
        self, trial: Trial, model: Model, stamp: str, workspace: Workspace
    ) -> Trial:
        key = self.plan.trial_key(trial, model, workspace)
        run = self.folder.run_path(trial.question.id, trial.variant.plan_format, key, stamp)
        events = await in_thread(lambda: events_in(run))
        ends = [event for event in events if isinstance(event, Finished)]
        is_reused = any(end.status != "error" for end in ends)
        if not is_reused and self._outages >= MAX_OUTAGES:
            return trial
        is_outdated = self.folder.stamp(run, stamp, is_reused)
        if not is_reused:
            events = await self._ask(trial, model, workspace, run, is_retry=bool(ends))
        name = str(run.relative_to(self.folder.path))
        trial = replace(trial, run=name, is_reused=is_reused, is_from_other_version=is_outdated)
        return trial.with_events(events)

    async def _ask(
        self, trial: Trial, model: Model, workspace: Workspace, run: Path, is_retry: bool
    ) -> list[Event]:
        plan, (plan_format, strategy, name) = self.plan, astuple(trial.variant)
        settings = replace(plan.settings, plan_format=plan_format, strategy=strategy, model=name)
        cached = CachedModel(model, set_aside(run))
        write, events = RunWriter(run, settings), list[Event]()

        def keep(event: Event) -> None:
            if not isinstance(event, Fleeting):
                events.append(cached.timed(event))
                write(events[-1])

        setup = Setup(settings, plan.strategies[strategy], plan.tools, out_dir=None)
        conversation = Conversation(State(workspace, setup, model=cached), [keep])
        try:
            await conversation.ask(trial.question.question)
        except (ModelError, SandboxError) as error:
            self.errors.append(error)
            if not is_retry:  # Else trials that always fail would bar the rest at every start.
                self._outages += 1
        else:
            if self._outages < MAX_OUTAGES:
                self._outages = 0
            run.with_suffix(".part").unlink(missing_ok=True)
        finally:
            await conversation.close()
        return events


class _Workspaces:
    """Reads each set of files once, and keeps it only until its last trial."""

    def __init__(self, tasks: Sequence[Task], settings: Settings, launcher: Launcher) -> None:
        self._settings, self._launcher = settings, launcher
        self._left = Counter(tuple(question.files) for question, *_ in tasks)
        self._opening: dict[_Files, asyncio.Task[tuple[Workspace, Scorer]]] = {}
        self._opened = {files: contextlib.AsyncExitStack() for files in self._left}

    @contextlib.asynccontextmanager
    async def use(self, question: EvalQuestion) -> AsyncIterator[tuple[Workspace, Scorer]]:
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
