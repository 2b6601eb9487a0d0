"""One conversation as a host sees it. Its tables and its kernel come back when they are needed."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from codeact.agent.conversation import Conversation
from codeact.agent.hosted import HostedQuestion
from codeact.agent.state import Setup
from codeact.agent.workspace import Sources
from codeact.apps.mcp.folders import Folders
from codeact.core.events import Emit
from codeact.core.settings.databases import NAMED
from codeact.core.threads import in_thread
from codeact.records import SavedRun, Transcript, read_run


class Session:
    """The server does one thing at a time, so nothing else works on the conversation meanwhile."""

    def __init__(
        self, name: str, run: Path, setup: Setup, folders: Folders, listener: Emit
    ) -> None:
        self.name, self.run, self.setup = name, run, setup
        self._folders, self._listener = folders, listener
        self.conversation: Conversation | None = None
        self.sources: list[Path | str] = []
        self.question: HostedQuestion | None = None
        self.has_run = False
        """Whether `run` holds a question."""
        self.next_words = ""
        """The words of the next question, if they came with the tables."""
        self.last_words = ""
        self.replayed = ""
        """The figures from before the replay that began this session."""

    @property
    def is_private(self) -> bool:
        return self.setup.settings.private

    async def open(self, sources: Sequence[Path | str]) -> Conversation:
        self.conversation = await Conversation.open(
            Sources(sources, search=self._folders.search),
            replace(self.setup, out_dir=self._folders.out()),
            [self._listener],
            save=self.run,
            resume=self.run if self.has_run else None,
        )
        return self.conversation

    async def opened(self) -> Conversation:
        """Return the conversation. One that has been let go is resumed from its run."""
        self._folders.out()  # It may have become a link since the last call.
        if self.conversation:
            return self.conversation
        if self.has_run:
            return await self.open(databases_of(await self.saved()))
        return await self.open([self._folders.source(str(source)) for source in self.sources])

    async def saved(self) -> SavedRun:
        run = await in_thread(lambda: read_run(self.run))
        self._folders.check_run(run)
        return run

    async def open_question(self, words: str, model: str) -> HostedQuestion:
        """Return the question that is open, or else begin one."""
        conversation = await self.opened()
        if not self.question:
            question = HostedQuestion(conversation, model, self._listener)
            try:
                await question.begin()
            finally:
                self.question = question if question.has_begun else None
            question.recall(self.replayed)
            words, self.next_words = words or self.next_words, ""
        assert self.question
        if words and words != self.question.words:
            self.question.name(words)
        return self.question

    async def end_question(self, has_time: bool = True) -> Transcript | None:
        question, self.question = self.question, None
        if not question:
            return None
        self.has_run, self.last_words = True, question.words
        return await question.end(has_time)

    async def close(self) -> None:
        try:
            await self.end_question(has_time=False)
        finally:
            conversation, self.conversation = self.conversation, None
            if conversation:
                await conversation.close()


def databases_of(run: SavedRun) -> list[str]:
    """Return the databases of the settings that a run read. They must be named to be reached."""
    names = (table.database or "" for table in run.loaded.tables)
    return [*dict.fromkeys(name for name in names if name.startswith(NAMED))]
