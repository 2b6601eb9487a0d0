"""What each tool does."""

import shlex
import sys
import traceback
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from mcp.types import CallToolResult

from codeact.agent.state import Setup
from codeact.agent.strategies import Strategy
from codeact.agent.workspace import Sources
from codeact.apps.api.answer import Answer
from codeact.apps.api.replay_result import Replay
from codeact.apps.cli.options import parse_words
from codeact.apps.mcp import replies
from codeact.apps.mcp.folders import BadCall, Folders
from codeact.apps.mcp.launch import Launch
from codeact.apps.mcp.session import Session, databases_of
from codeact.core.errors import CodeactError, one_line
from codeact.core.events import Emit
from codeact.core.scratch import Scratch
from codeact.core.settings.layers import take_read_options
from codeact.core.settings.options import OPTIONS, Settings
from codeact.core.table.record import Table
from codeact.core.text import listed, printable
from codeact.core.threads import in_thread
from codeact.kernel.output_files import save_new
from codeact.kernel.tools import HostTools
from codeact.records import SavedRun, Transcript, read_run
from codeact.workflows.export import export_conversation, export_saved
from codeact.workflows.replay import replay

MAX_WARM = 3
"""How many sessions keep their tables and their kernel."""
MAX_OPEN = 8
"""How many keep them while a question is open, since letting go would end that unanswered."""
MAX_CODE_CHARS = 100_000
MAX_ANSWER_CHARS = 10_000
MAX_QUESTION_CHARS = 4000
_WITHHELD = (
    "This failed, and the cause may quote private data. The user finds it in this server's log, "
    "and can settle it with options of `codeact mcp`."
)


class Tools:
    def __init__(self, launch: Launch, listener: Emit) -> None:
        self._folders = Folders(launch.folders)
        self._settings, self._listener = launch.settings, listener
        self._functions = HostTools(launch.functions, launch.search)
        self._scratch = Scratch()
        self._sessions: dict[str, Session] = {}
        """The sessions by name. The one that was used last comes last."""
        self._is_private = launch.settings.private
        """Whether the call under way is about private data."""

    async def call(self, name: str, *given: Any) -> CallToolResult:
        """Carry out a call. A failure becomes a result, so that the model can act on it."""
        self._is_private = self._settings.private
        try:
            result: CallToolResult = await getattr(self, name)(*given)
        except BadCall as error:
            return replies.failure(str(error))
        except CodeactError as error:
            print(f"Error: {printable(str(error))}", file=sys.stderr)
            return replies.failure(_WITHHELD if self._is_private else str(error))
        except Exception as error:
            traceback.print_exc()
            cause = f"codeact failed unexpectedly ({one_line(error)})."
            return replies.failure(_WITHHELD if self._is_private else cause)
        return result

    async def open_tables(
        self, paths: Sequence[str], question: str, options: str, name: str | None
    ) -> CallToolResult:
        if not paths:
            return replies.listing(self._folders, await in_thread(self._folders.listing))
        words, sources = _words(question), await self._sources(paths)
        if name in self._sessions:
            session = await self._session(name)
            conversation = await session.opened()
            reading = self._with_options(options, may_name_sheets=False).reading
            await conversation.add(Sources(sources), reading)
        else:
            session = self._new_session(self._with_options(options), name)
            conversation = await session.open(sources)
            if self._hidden_sheets(conversation.tables):
                await session.close()
                raise BadCall("That sheet is hidden. To use it, ask the user to unhide it.")
            await self._keep(session)
        session.sources += sources
        session.next_words = words
        await conversation.state.start_kernel(self._listener)
        return await in_thread(lambda: replies.opened(session.name, conversation.state, words))

    async def run_python(
        self, code: str, asked: str, name: str | None, model: str
    ) -> CallToolResult:
        code, words = _checked("code", code, MAX_CODE_CHARS), _words(asked)
        session = await self._session(name)
        earlier = session.question
        if earlier and earlier.has_answer and words and earlier.words not in ("", words):
            await session.end_question()
        known = session.question.words if session.question else session.next_words
        question = await session.open_question(words, model)
        cell = await question.run(code)
        state = (await session.opened()).state
        return replies.cell(cell, state.briefing, "" if words == known else words)

    async def check_answer(
        self, answer: str, asked: str, name: str | None, model: str
    ) -> CallToolResult:
        draft, words = _checked("answer", answer, MAX_ANSWER_CHARS), _words(asked)
        session = await self._session(name)
        if session.is_private and not (session.question and session.question.has_ending):
            raise BadCall("You have seen no values, so first call final_answer in run_python.")
        if not session.question:  # With no new cell, this is the last answer in other words.
            words = words or session.next_words or session.last_words
        elif session.question.words:
            words = ""
        end = (await session.open_question(words, model)).review(draft)
        if end.status == "ungrounded":
            return replies.sent_back(Answer(Transcript([end])), session.is_private)
        transcript = await session.end_question()
        assert transcript
        return await self._answered(session, transcript)

    async def ask(self, question: str, paths: Sequence[str], name: str | None) -> CallToolResult:
        words = _checked("question", question, MAX_QUESTION_CHARS)
        if paths:
            await self.open_tables(paths, "", "", name)
        session = await self._session(name)
        await session.end_question()
        conversation = await session.opened()
        try:
            transcript = await conversation.ask(words)
        finally:
            session.has_run = session.has_run or bool(conversation.state.asked)
        return await self._answered(session, transcript)

    async def replay(
        self, paths: Sequence[str], run_name: str, out: str, options: str, name: str | None
    ) -> CallToolResult:
        run, sources = await self._run(run_name, name), await self._sources(paths)
        if not any(isinstance(source, str) for source in sources):
            sources += databases_of(run)
        settings = self._with_options(options, may_name_sheets=False)
        session = self._new_session(replace(settings, private=self._is_private))
        done = await replay(
            run,
            sources,
            session.setup.settings,
            self._functions,
            self._listener,
            save=session.run,
            outs=[self._folders.target(out)] if out else [],
            out_dir=self._folders.out(),
            search=self._folders.search,
        )
        session.has_run = True
        await self._keep(session)
        page = await self._page(session) if session.is_private else None
        result, data = Replay(done), (run.loaded, (await session.saved()).loaded)
        session.replayed = "" if session.is_private else replies.earlier_figures(result)
        return replies.replayed(result, session.name, page, data)

    async def export(
        self, out: str, run_name: str, clean: bool, name: str | None
    ) -> CallToolResult:
        path, run = self._folders.target(out), await self._run(run_name, name)
        session = None if run_name else await self._session(name)
        if session and session.conversation:
            told = await export_conversation(session.conversation, path, force=False, clean=clean)
        else:
            told = await export_saved(
                run.path, path, force=False, clean=clean, search=self._folders.search
            )
        return replies.text(f"Wrote {path}", *(() if self._is_private else told))

    async def rest(self) -> None:
        """Let every kernel go. Each comes back with its session's next call."""
        for session in self._sessions.values():
            await session.close()

    async def close(self) -> None:
        try:
            await self.rest()
        finally:
            self._scratch.close()

    async def _answered(self, session: Session, transcript: Transcript) -> CallToolResult:
        page = await self._page(session) if session.is_private else None
        return replies.answered(Answer(transcript), page)

    async def _page(self, session: Session) -> Path:
        """Write the answers where the user can read them, since no reply may hold them."""
        draft = self._scratch.folder() / "answer.html"
        if session.conversation:
            await export_conversation(session.conversation, draft, force=False)
        else:
            await export_saved(session.run, draft, force=False, search=self._folders.search)
        return save_new(self._folders.out() / draft.name, draft.read_bytes())[0]

    async def _sources(self, paths: Sequence[str]) -> list[Path | str]:
        return await in_thread(lambda: [*dict.fromkeys(map(self._folders.source, paths))])

    async def _run(self, run_name: str, name: str | None) -> SavedRun:
        """Return the named run, or else a session's. An open question ends first."""
        session = await self._session(name) if not run_name or self._sessions else None
        if session:
            await session.end_question()
        if session and not run_name:
            if not session.has_run:
                raise BadCall("This session has no question yet. Answer one, or name a `run`.")
            return await session.saved()
        path = run_name if run_name == "last" else self._folders.existing(run_name)
        run = await in_thread(lambda: read_run(path))
        self._folders.check_run(run)
        self._is_private = self._settings.private or any(q.started.private for q in run.questions)
        return run

    async def _session(self, name: str | None) -> Session:
        if not self._sessions:
            raise BadCall("No tables are open. Call open_tables first.")
        if name and name not in self._sessions:
            known = listed([*reversed(self._sessions)])
            raise BadCall(f"There is no such session. Leave it out, or name one of: {known}.")
        session = self._sessions[name or [*self._sessions][-1]]
        self._is_private = session.is_private
        await self._keep(session)
        return session

    def _new_session(self, settings: Settings, name: str | None = None) -> Session:
        free = (f"s{n}" for n in range(len(self._sessions) + 1, 2 * len(self._sessions) + 2))
        name = name or next(one for one in free if one not in self._sessions)
        setup = Setup(settings, Strategy(settings.strategy), self._functions)
        run = self._scratch.folder() / "run.jsonl"
        return Session(name, run, setup, self._folders, self._listener)

    async def _keep(self, session: Session) -> None:
        """Make a session the latest, and let the kernels of the oldest go."""
        self._sessions.pop(session.name, None)
        self._sessions[session.name] = session
        for age, old in enumerate([*reversed(self._sessions.values())]):
            if age >= (MAX_OPEN if old.question else MAX_WARM):
                await old.close()

    def _hidden_sheets(self, tables: Sequence[Table]) -> set[str]:
        """Return the hidden sheets among the tables, but for those that the user has named."""
        origins = (origin for table in tables for origin in table.origins)
        hidden = {str(origin.sheet).strip().casefold() for origin in origins if origin.is_hidden}
        return hidden - {name.strip().casefold() for name in self._settings.reading.named_sheets}

    def _with_options(self, options: str, may_name_sheets: bool = True) -> Settings:
        """Return the settings with a model's reading options, and with no other kind of option."""
        if options.strip() and self._is_private:
            # --header-row would let it have any row sent as the names of the columns.
            raise BadCall("The data is private, so only the user can change how it is read.")
        try:
            given, others = parse_words("inspect", shlex.split(options), "")
        except ValueError:
            raise BadCall("A quotation in `options` is not closed. Close it.") from None
        reading, settings = take_read_options(given), self._settings
        matches, stack = given.pop("matches", {}), given.pop("stack", settings.stack)
        if refused := [*others, *(f"--{OPTIONS[name].key}" for name in given)]:
            raise BadCall(f"`options` takes only reading flags, and not {listed(refused)}.")
        if reading.named_sheets and not may_name_sheets:  # They would be used before the check.
            raise BadCall("--sheet is only for open_tables with a new session. Leave it out.")
        reading = settings.reading.overridden_by(reading)
        return replace(
            settings, reading=reading, stack=stack, matches={**settings.matches, **matches}
        )


def _checked(name: str, text: str, limit: int) -> str:
    if not text.strip():
        raise BadCall(f"`{name}` is empty.")
    if len(text) > limit:
        raise BadCall(f"`{name}` is longer than the limit of {limit:,} characters. Shorten it.")
    return text.encode(errors="replace").decode().strip()


def _words(question: str) -> str:
    return _checked("question", question, MAX_QUESTION_CHARS) if question.strip() else ""
