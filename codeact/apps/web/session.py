"""One conversation as the pages see it. Its tables and its kernel come and go as needed."""

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from codeact.agent.conversation import Conversation
from codeact.agent.state import Setup
from codeact.agent.workspace import Sources
from codeact.apps.web.changes import Changes
from codeact.apps.web.databases import Logins, servers_among
from codeact.apps.web.folders import Folder
from codeact.apps.web.job import Job
from codeact.apps.web.latest import Latest
from codeact.apps.web.model_choice import ModelChoice
from codeact.apps.web.outdated import has_changed, outdated_in
from codeact.apps.web.person import Person
from codeact.apps.web.problems import NotFound
from codeact.apps.web.reports import Reports
from codeact.apps.web.views.definitions import definitions_view
from codeact.apps.web.views.tables import data_view
from codeact.core import paths
from codeact.core.errors import CodeactError
from codeact.core.events import Event, Finished, Loaded, Started
from codeact.core.settings.options import Settings
from codeact.core.table.record import Table
from codeact.core.threads import in_thread
from codeact.core.trails import Trail
from codeact.models.embedded.model import EmbeddedModel
from codeact.records import SavedRun, Transcript
from codeact.tables.browse import Browser


@dataclass
class Turn:
    """A question, or a cell of the user's own."""

    transcript: Transcript
    version: int
    view: dict[str, Any] | None = field(default=None, repr=False)
    """What the pages are sent. It is dropped with each change."""


class Session:
    def __init__(
        self, folder: Folder, setup: Setup, models: ModelChoice, changes: Changes, confirms: bool
    ) -> None:
        self.folder, self.setup, self.models, self._changes = folder, setup, models, changes
        self.turns: list[Turn] = []
        self.version = changes.note()
        self.job = Job(self.touch)
        self.opening = Job(self.touch)
        """The reading of the tables, which goes on beside the page's other requests."""
        self.reports = Reports(folder, self.touch)
        self.data: dict[str, Any] | None = None
        """The tables as the pages are sent them. It outlasts the tables themselves."""
        self.definitions: dict[str, Any] | None = None
        self.data_version = self.definitions_version = self.saved_version = self.version
        self.conversation: Conversation | None = None
        self._forget_rows()
        self.asked_before = 0
        """How many turns there were when the job began. Until there is one more, its text waits."""
        self.outdated = 0
        """How many of the answers are from before the data, or its reading, last changed."""
        self.person = Person(self.touch)
        self.logins = Logins()
        self.used = time.monotonic()
        self.on_saved: Callable[[], None] = lambda: None
        self._confirms = confirms
        self._lock = asyncio.Lock()
        self._stamp: str | None = None
        """The run file's stamp when it was last read or written here."""
        self._is_read = False
        self._warming: asyncio.Task[None] | None = None

    @property
    def settings(self) -> Settings:
        settings, about = self.models.settings, self.folder.about
        reading, matches = settings.reading.overridden_by(about.reading), about.matches
        return replace(settings, reading=reading, matches={**settings.matches, **matches})

    @property
    def is_private(self) -> bool:
        """Whether values are withheld. They stay so once a question has been asked that way."""
        starts = (turn.transcript.started for turn in self.turns)
        return self.models.settings.private or any(one and one.private for one in starts)

    @property
    def is_at_work(self) -> bool:
        return self.job.is_running or self.reports.job.is_running

    @property
    def kept_run(self) -> Path | None:
        record = self.conversation and self.conversation.record
        return record.kept if record else None

    def touch(self, is_urgent: bool = True) -> int:
        self.version, self.used = self._changes.note(is_urgent), time.monotonic()
        return self.version

    def transcript(self, number: int) -> Transcript:
        if not 0 < number <= len(self.turns):
            raise NotFound("There is no such answer.")
        return self.turns[number - 1].transcript

    async def refresh(self) -> None:
        """Read the run, if it is new to this session or the shell has added to it."""
        if self._is_read and self._lock.locked():  # The tables may take long to open.
            return
        async with self._lock:
            stamp = paths.stamp(self.folder.run)
            if stamp != self._stamp and not self.job.is_running:
                await self._close()
                run = await in_thread(self.folder.read_run)
                self.turns, self._stamp = [], stamp
                if run:
                    self._take_up(run)
            self._is_read = True

    async def opened(self) -> Conversation:
        """Return the conversation, and read its tables first if they have been let go."""
        self.used = time.monotonic()
        async with self._lock:
            if not self.conversation:
                self.conversation = await self._open()
                await self.describe_tables()
            return self.conversation

    def open_in_background(self) -> None:
        if not (self.conversation or self.opening.is_running or self.job.is_running):
            self.opening.start("open", self.opened)

    def warm_up(self) -> None:
        """Start the sandbox and a local model as the user types. A question shows any failure."""

        async def start() -> None:
            with contextlib.suppress(CodeactError):
                conversation = await self.opened()
                async with conversation.turn():
                    await conversation.state.start_kernel(self.opening.listener())
                    if isinstance(model := self.models.model, EmbeddedModel) and model.is_on_disk:
                        conversation.state.lend_model(await self.models.started(lambda _: None))
                        await conversation.state.start_models(self.opening.listener())

        if not (self._warming and not self._warming.done()):
            self._warming = asyncio.create_task(start())

    def ask(self, question: str) -> None:
        async def answer(conversation: Conversation) -> Transcript:
            async with conversation.turn():  # With no sandbox, no model should be fetched.
                await conversation.state.start_kernel(self.job.listener())
            conversation.state.lend_model(await self.models.started(self.job.listener()))
            return await conversation.ask(question)

        self._take_turn("ask", question, answer)

    def run(self, code: str) -> None:
        self._take_turn("run", code, lambda conversation: conversation.run(code))

    def hear(self, event: Event) -> None:
        if isinstance(event, Loaded) and event.reading:
            self.folder.about.reading = event.reading
        if isinstance(event, Loaded) and event.is_reread:
            self.outdated = sum(turn.transcript.is_finished for turn in self.turns)
        if isinstance(event, Started):
            self.turns.append(Turn(Transcript(), 0))
        if self.turns and not (turn := self.turns[-1]).transcript.is_finished:
            turn.transcript.add(event)
            turn.version, turn.view = self.touch(isinstance(event, Finished)), None

    async def describe_tables(self) -> None:
        assert self.conversation
        tables = self.conversation.tables
        self._forget_rows()
        self.data = await in_thread(lambda: data_view(tables))
        self.data_version = self.touch()
        await self.describe_definitions()

    async def describe_definitions(self) -> None:
        if self.conversation:
            workspace, turns = self.conversation.state.workspace, self.turns
            transcripts = [turn.transcript for turn in turns]
            self.definitions = await in_thread(lambda: definitions_view(workspace, transcripts))
            self.definitions_version = self.touch()

    def remember(self) -> None:
        """Store what the list of conversations needs, after the run has grown."""
        about = self.folder.about
        starts = (turn.transcript.started for turn in self.turns)
        about.questions = [one.question for one in starts if one and not one.is_code]
        about.changed = time.time()
        self._stamp = paths.stamp(self.folder.run)
        if self.kept_run:
            self.folder.replace_kept(self.kept_run)
        self.folder.save()
        self.saved_version = self.touch()
        self.on_saved()

    async def close(self) -> None:
        """Stop the work, and let the tables and the kernel go. They come back when needed."""
        await asyncio.gather(self.job.stop(), self.opening.stop(), self.reports.job.stop())
        await self.release()

    async def release(self) -> None:
        if self._warming:
            self._warming.cancel()
        async with self._lock:
            await self._close()

    def _take_up(self, run: SavedRun) -> None:
        version = self.touch()
        self.turns = [Turn(question.transcript, version) for question in run.questions]
        for turn in self.turns:  # A question that a crash cut short has no end in the file.
            turn.transcript.is_finished = True
        self.outdated, self.folder.about.reading = outdated_in(run), run.settings.reading

    def _forget_rows(self) -> None:
        self.trails = Latest[list[Trail]](20)
        self.queried = Latest[Table](4)
        self.browsers = Latest[Browser](4)

    async def _close(self) -> None:
        self._forget_rows()
        conversation, self.conversation = self.conversation, None
        if conversation:
            await conversation.close()

    async def _open(self) -> Conversation:
        folder = self.folder
        if not (self.turns or folder.about.run):
            folder.run.unlink(missing_ok=True)
        setup = replace(
            self.setup,
            settings=self.settings,
            confirm=self.person.confirm if self._confirms else None,
            clarify=self.person.clarify,
            out_dir=folder.out,
        )
        # A run finds its own files, but reaches a server only if that is named again.
        sources = servers_among(folder.about.sources) if self.turns else folder.about.sources
        conversation = await Conversation.open(
            Sources(self.logins.restored(sources), search=folder.search),
            setup,
            [self.job.listener(self.hear)],
            save=folder.run,
            resume=folder.run if self.turns else None,
        )
        self._stamp, self.opening.problem = paths.stamp(folder.run), None
        if saved := (state := conversation.state).saved:
            loaded = await in_thread(state.workspace.record)
            if has_changed(saved, loaded, state.settings.reading):
                self.outdated = len(self.turns)
        return conversation

    def _take_turn(
        self, kind: str, text: str, take: Callable[[Conversation], Awaitable[Transcript]]
    ) -> None:
        async def work() -> None:
            whole, reading = None, self.folder.about.reading
            try:
                await self.models.job.wait()  # A change of model closes every conversation.
                whole = await take(await self.opened())
            finally:
                await asyncio.sleep(0)  # The turn's last events are still on their way to `hear`.
                if whole:  # Only the conversation's own transcript has the figures' trails.
                    self.turns[-1] = Turn(whole, self.touch())
                self.remember()
                if self.conversation and self.folder.about.reading != reading:
                    await self.describe_tables()  # The user has settled a doubt on the way.

        self.job.start(kind, work, text)
        self.asked_before = len(self.turns)
