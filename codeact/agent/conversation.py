"""Questions about one set of tables, with one warm kernel and one history, one at a time."""

import asyncio
import contextlib
import os
from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self

from codeact.agent.answer import answer, run_own_cell, take_turn
from codeact.agent.approval import example_of
from codeact.agent.replay.resume import prepare_to_resume
from codeact.agent.rows import trace, trace_answer, trace_figures
from codeact.agent.state import Setup, State, check_names
from codeact.agent.workspace import Sources, Workspace
from codeact.core.errors import InputError, SandboxError
from codeact.core.events import Emit, Event, Finished, to_each
from codeact.core.settings.read_options import ReadOptions
from codeact.core.table.record import Table
from codeact.core.threads import TIDY_SECONDS, in_thread
from codeact.core.trails import FigureAt, Place, Trail
from codeact.kernel.kernel import CLOSED
from codeact.kernel.launchers.head_start import HeadStart
from codeact.models.choose import import_client
from codeact.records import Record, Transcript
from codeact.records.definitions import Definitions, with_definition, with_example
from codeact.records.recent import own_file


class Conversation:
    """A `State`, and a lock that lets one caller at a time work on it.

    Listeners get every event, and may be called from any thread.
    """

    def __init__(
        self, state: State, listeners: Sequence[Emit] = (), record: Record | None = None
    ) -> None:
        self.state, self.record = state, record
        self.emit = to_each([*listeners, record] if record else listeners)
        self._shows_rows = False
        """Whether each answer comes with its rows. A report or a comparison has no use for them."""
        self._opened = contextlib.AsyncExitStack()
        self._lock = asyncio.Lock()
        self._at_work: asyncio.Task[object] | None = None
        self._is_closed = False

    @classmethod
    async def open(
        cls,
        sources: Sources,
        setup: Setup,
        listeners: Sequence[Emit] = (),
        *,
        save: str | os.PathLike[str] | None = None,
        resume: str | os.PathLike[str] | None = None,
        ahead: HeadStart | None = None,
    ) -> Self:
        """Read the tables and begin the record. The caller closes the conversation."""
        settings, saved, tell = setup.settings, None, to_each(listeners)
        check_names(settings, [setup.strategy])
        if resume:
            saved, sources, settings = await prepare_to_resume(resume, sources, settings)
        async with contextlib.AsyncExitStack() as opened:
            # Much of the reading frees the interpreter, so the slow import runs beside it. Should
            # the import fail, `model_for` reports that.
            importing = in_thread(lambda: import_client(settings))
            opened.push_async_callback(lambda: asyncio.gather(importing, return_exceptions=True))
            opening = Workspace.open(sources, settings, tell, ahead)
            workspace = await opened.enter_async_context(opening)
            setup = replace(setup, settings=settings)
            state = await in_thread(lambda: State(workspace, setup, saved))
            save = save or own_file(resume)
            made = cls(state, listeners, Record(workspace.scratch, settings, tell, save, saved))
            made._opened, made._shows_rows = opened.pop_all(), True
        return made

    @property
    def tables(self) -> list[Table]:
        return self.state.workspace.tables

    @property
    def definitions(self) -> Definitions:
        """The definitions as they were last read, which happens for each question."""
        return self.state.workspace.definitions

    async def start(self) -> None:
        """Start the sandbox and the models now, and not with the first question."""
        async with self.turn():
            await self.state.start_kernel(self.emit)
            await self.state.start_models(self.emit)

    async def ask(self, question: str, *listeners: Emit) -> Transcript:
        """Answer a question. An error is raised after a `Finished` event that records it."""
        emit = to_each([self.emit, *listeners])
        async with self.turn():
            return await take_turn(self._answer, question, self.state, emit)

    async def _answer(self, question: str, state: State, emit: Emit) -> Finished:
        end = await answer(question, state, emit, self.record.journal if self.record else None)
        if self._shows_rows and state.branch:
            await trace_answer(state.branch, end, emit)
        return end

    async def stream(self, question: str) -> AsyncIterator[Event]:
        """Answer a question, and yield its events as they come. Closing the stream stops it."""
        events, loop = asyncio.Queue[Event | None](), asyncio.get_running_loop()

        def enqueue(event: Event) -> None:
            loop.call_soon_threadsafe(events.put_nowait, event)

        task = asyncio.create_task(self.ask(question, enqueue))
        task.add_done_callback(lambda _: events.put_nowait(None))
        try:
            while event := await events.get():
                yield event
            await task
        finally:
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)

    async def run(self, code: str) -> Transcript:
        """Run a cell of the user's own. It has a place among the questions."""
        async with self.turn():
            return await take_turn(run_own_cell, code, self.state, self.emit)

    async def trace(self, transcript: Transcript, place: Place) -> list[Trail]:
        """Open a figure, a table's cell or a chart's marks to their rows. [] means not traced."""
        if isinstance(place, FigureAt) and place.index in transcript.trails:
            return [transcript.trails[place.index]]
        async with self.turn():
            branch = await self.state.start_kernel(self.emit)
            return (await trace(branch, transcript.number, transcript.end, [place]))[0]

    async def trace_figures(self, transcript: Transcript) -> None:
        """Give a transcript the trails of all its figures, however large the tables are."""
        async with self.turn():
            branch = await self.state.start_kernel(self.emit)
            await trace_figures(branch, transcript.number, transcript.end, transcript.add)

    async def add(self, sources: Sources, reading: ReadOptions) -> list[Table]:
        async with self.turn():
            return await self.state.add_tables(sources, reading, self.emit)

    async def reread(self, reading: ReadOptions) -> list[Table]:
        """Read the files again with these options. Earlier cells then run on the new tables."""
        async with self.turn():
            assert self.record
            await self.state.reread(reading, self.record.journal, self.emit)
            return self.tables

    async def remember(self, definition: str) -> Path:
        """Add a definition to `codeact.md`, and return that file's path."""
        if not definition.strip():
            raise InputError("The definition is empty. Say it in plain words.")
        return await self.edit_definitions(lambda text: with_definition(text, definition))

    async def approve(self, transcript: Transcript) -> Path:
        """Add an answered question and its code to `codeact.md`, and return that file's path."""
        if not self.state.settings.writes_code:
            raise InputError("An example is code, and not a tool plan. Leave out --plan-format.")
        async with self.turn():
            example = example_of(transcript, (await self.state.start_kernel(self.emit)).ledger)
        return await self.edit_definitions(
            lambda text: with_example(text, example.question, example.code)
        )

    async def edit_definitions(self, change: Callable[[str], str]) -> Path:
        """Rewrite `codeact.md` with a function of its text, and return that file's path."""
        async with self.turn():
            files = self.state.workspace.definition_files
            path = await in_thread(lambda: files.edit(self.tables, change))
            await self.state.read_definitions()
            return path

    async def save(self, path: str | os.PathLike[str]) -> None:
        """Record the conversation in this file too, so far and from now on."""
        async with self.turn():
            assert self.record
            self.record.save(path)

    async def close(self) -> None:
        """Stop the work under way, which records its end, and then close all that was opened."""
        self._is_closed = True
        async with self._opened:
            if self._at_work:
                self._at_work.cancel()
                await asyncio.wait([self._at_work], timeout=TIDY_SECONDS)
            await self.state.close()

    @contextlib.asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """Hold the conversation. Nothing else changes its state or its record meanwhile."""
        async with self._lock:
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
