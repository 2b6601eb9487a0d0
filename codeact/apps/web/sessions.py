"""All the conversations: how one begins, gets other data, rests and is deleted."""

import asyncio
import contextlib
import shutil
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from codeact.agent.state import Setup
from codeact.agent.workspace import Sources
from codeact.apps.web import uploads
from codeact.apps.web.changes import Changes
from codeact.apps.web.databases import Logins
from codeact.apps.web.folders import About, Earlier, Folder, sources_of, stored_folders
from codeact.apps.web.model_choice import ModelChoice
from codeact.apps.web.problems import Busy, NotFound
from codeact.apps.web.session import Session
from codeact.apps.web.views.turns import change_view
from codeact.apps.web.ways import Way, matches_of, reading_with
from codeact.core.errors import InputError
from codeact.core.settings.databases import NAMED
from codeact.core.settings.read_options import ReadOptions
from codeact.core.threads import in_thread
from codeact.records import read_run
from codeact.render.figures import for_people
from codeact.workflows.replay import replay

IDLE_SECONDS = 15 * 60
MAX_WARM = 4
"""How many conversations keep their tables and their kernel. Those at work always do."""
MAX_CHANGES = 200


class Sessions:
    def __init__(self, setup: Setup, confirms: bool = False) -> None:
        """`setup` is from the command line. Only its model and privacy can change in a page."""
        self._setup, self._confirms = setup, confirms
        self.changes = Changes()
        self.version = self.changes.note()
        """The version of the model's state and of the list of conversations."""
        self.models = ModelChoice(setup.settings, self.touch)
        self.folders = {folder.id: folder for folder in stored_folders()}
        self.first: str | None = None
        """The conversation that the command line named."""
        self._sessions: dict[str, Session] = {}

    def touch(self, is_urgent: bool = True) -> None:
        self.version = self.changes.note(is_urgent)

    def get(self, name: str) -> Session:
        if name not in self.folders:
            raise NotFound("This conversation has been deleted.")
        if name not in self._sessions:
            folder = self.folders[name]
            session = Session(folder, self._setup, self.models, self.changes, self._confirms)
            self._sessions[name], session.on_saved = session, self.touch
        return self._sessions[name]

    def create(self, about: About) -> Session:
        folder = Folder.create(about)
        self.folders[folder.id] = folder
        self.touch()
        return self.get(folder.id)

    async def adopt(self, path: Path, in_place: bool = False) -> Session:
        """Go on with a run from the shell: in its own file, or else in a copy of a kept one."""
        run = await in_thread(lambda: read_run(path))
        if run.is_report:
            raise InputError(f"{run.path} is a report. Go on with `codeact report --resume`.")
        about = About(sources=sources_of(run), adopted=str(run.path))
        if in_place:  # The file may come from anyone, so it gets no login from the settings.
            about.run = str(run.path.absolute())
            about.sources = [one for one in about.sources if not one.startswith(NAMED)]
        session = self.create(about)
        if not in_place:
            shutil.copy(run.path, session.folder.run)
        await session.refresh()
        session.remember()
        return session

    async def begin(self, about: About, logins: Logins) -> Session:
        """Make a conversation and read its tables. If that fails, nothing is left of it."""
        session = self.create(about)
        logins.share_with(session.logins)
        try:
            await session.opened()
        except BaseException:
            await self.delete(session.folder.id)
            raise
        session.remember()
        session.warm_up()
        return session

    async def delete(self, name: str) -> None:
        session = self.get(name)
        del self.folders[name], self._sessions[name]
        await session.close()
        await in_thread(session.folder.delete)
        self.remove_unused(session.folder.about.sources)
        self.touch()
        session.touch()

    def own_runs(self) -> set[Path]:
        """Return the kept runs that a conversation here stands for."""
        paths = [one.kept_run for one in [*self._sessions.values()]]
        for folder in [*self.folders.values()]:
            paths += [Path(one) for one in (folder.about.kept, folder.about.adopted) if one]
        return {path for path in paths if path}

    def remove_unused(self, sources: Sequence[str]) -> None:
        in_use = [one for folder in self.folders.values() for one in folder.about.sources]
        uploads.remove_unused(sources, in_use)

    async def add_data(self, session: Session, sources: Sequence[str], ways: Sequence[Way]) -> None:
        """Add tables. If they cannot be read, the conversation stays as it was."""
        about = session.folder.about
        every = [*dict.fromkeys([*about.sources, *sources])]
        if session.turns:
            conversation, new = await session.opened(), Sources(session.logins.restored(sources))
            await conversation.add(new, reading_with(self.models.settings.reading, ways))
            await session.describe_tables()
            about.sources = every
            session.remember()
        else:  # All files are read together, so that like ones are stacked.
            reading, matches = reading_with(about.reading, ways), about.matches | matches_of(ways)
            await self._read_again(session, sources=every, reading=reading, matches=matches)

    async def correct(
        self, session: Session, reading: ReadOptions, matches: dict[str, str]
    ) -> Session:
        """Read the files in another way, and return the conversation that has them so.

        That is a new one if the earlier answers do not fit the new tables.
        """
        about = session.folder.about
        if not session.turns:
            await self._read_again(session, reading=reading, matches=matches)
            return session
        if matches == about.matches:  # Another match changes what each earlier answer means.
            conversation = await session.opened()
            # A reading that is itself faulty fails once more below.
            with contextlib.suppress(InputError):
                await conversation.reread(self.models.settings.reading.overridden_by(reading))
                await session.describe_tables()
                about.reading = reading
                return session
        anew = About(sources=about.sources, reading=reading, matches=matches)
        return await self.begin(anew, session.logins)

    async def _read_again(self, session: Session, **changes: object) -> None:
        """Open a conversation with some fields of its `About` changed, or else put those back."""
        before = session.folder.about
        await session.release()
        session.folder.about = before.model_copy(update=changes)
        try:
            await session.opened()
        except BaseException:
            session.folder.about = before
            raise
        session.remember()

    async def run_again(self, earlier: Session, session: Session, ways: Sequence[Way]) -> None:
        """Fill a new conversation with an earlier one's answers, as they are on its own files."""
        folder, listener = session.folder, session.job.listener(session.hear)
        about = folder.about
        run = await in_thread(lambda: read_run(earlier.folder.run))
        settings = self.models.settings
        reading = reading_with(settings.reading, ways)
        try:
            done = await replay(
                run,
                session.logins.restored(about.sources),
                replace(settings, keep=False, reading=reading, matches=matches_of(ways)),
                self._setup.tools,
                listener,
                save=folder.run,
                out_dir=folder.out,
                search=folder.search,
            )
            # A table that got no newer file is still read from the earlier one.
            used, given = sources_of(await in_thread(lambda: read_run(folder.run))), about.sources
            about.sources += [one for one in used if not any(map(Path(one).is_relative_to, given))]
            for answer in done.answers:
                was = Earlier(
                    turn=answer.transcript.number,
                    text=for_people(answer.before).text if answer.before else "",
                    changes=[*map(change_view, answer.changes[:MAX_CHANGES])],
                    count=len(answer.changes),
                )
                about.earlier.append(was)
        finally:
            await asyncio.sleep(0)  # The last events are still on their way.
            session.remember()

    def check_all_free(self) -> None:
        if any(one.is_at_work for one in self._sessions.values()):
            raise Busy("A question or a report is under way. Wait for it, or stop it first.")

    async def release_all(self) -> None:
        """Let every kernel go, so that each comes back with the settings as they are now."""
        await asyncio.gather(*(session.release() for session in self._sessions.values()))
        for session in self._sessions.values():
            session.touch()

    async def release_idle(self) -> None:
        warm = [one for one in self._sessions.values() if one.conversation and not one.is_at_work]
        warm.sort(key=lambda session: session.used, reverse=True)
        for place, session in enumerate(warm):
            is_idle = time.monotonic() - session.used > IDLE_SECONDS
            if (is_idle or place >= MAX_WARM) and not session.is_at_work:
                await session.release()

    async def close(self) -> None:
        await self.models.job.stop()
        await asyncio.gather(*(session.close() for session in self._sessions.values()))
        await self.models.close()
