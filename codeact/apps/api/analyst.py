"""`Analyst` and `ask`: the blocking Python interface, for scripts and notebooks."""

import functools
import os
import warnings
import weakref
from collections.abc import Callable, Coroutine, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar, Unpack

from codeact.agent.conversation import Conversation
from codeact.agent.prompting.history import room_for_earlier
from codeact.agent.state import Setup
from codeact.agent.strategies import Given, as_strategy
from codeact.agent.table_changes import reset_code
from codeact.agent.workspace import Sources
from codeact.apps.api.answer import Answer
from codeact.apps.api.clarify import BlockingClarify, awaitable
from codeact.apps.api.confirm import ask_the_user, on_a_thread
from codeact.apps.api.jupyter import (
    CodeHistory,
    Live,
    Origins,
    cell_for,
    in_notebook,
    short_tracebacks,
)
from codeact.apps.api.jupyter.shell import can_type
from codeact.apps.api.terminal import Terminal, no_progress
from codeact.core.errors import InputError, SandboxError
from codeact.core.events import Emit
from codeact.core.settings.layers import check_keywords, resolve_settings
from codeact.core.settings.options import AskKeywords
from codeact.core.settings.read_options import ReadingKeywords, checked_reading
from codeact.core.threads import blocking, tidy_up
from codeact.kernel.tools import Searcher, UserTool, chosen_tools
from codeact.records import Transcript
from codeact.tables import Source
from codeact.workflows.export import export_conversation

if TYPE_CHECKING:
    import pandas as pd

T = TypeVar("T")


class Analyst:
    """Answers questions about some tables, keeping one kernel and the history between them.

    `files` are files or folders, and `tables` are DataFrames by name; the first of all is `df`.
    The options are those of `codeact ask`. `tools` holds your own functions, "basic" or "extended",
    or both. `strategy` may be a `Strategy`, a `Team` or your own function, and `roles` gives its
    roles other models. `resume` goes on from a saved run. `progress=False` shows no progress.
    `clarify` is given a question and its choices, and returns the reply. By default only a
    notebook asks its user; with False nothing ever waits.
    """

    @short_tracebacks()
    def __init__(
        self,
        *files: Source,
        tables: "Mapping[str, pd.DataFrame] | None" = None,
        tools: UserTool | Iterable[UserTool] = (),
        search: Searcher | None = None,
        strategy: Given | None = None,
        confirm: bool | Callable[[str], str | None] = False,
        clarify: BlockingClarify | bool = True,
        save: str | os.PathLike[str] | None = None,
        resume: str | os.PathLike[str] | None = None,
        progress: bool = True,
        **options: Unpack[AskKeywords],
    ) -> None:
        check_keywords("ask", options)
        tool_set, own = chosen_tools(tools, search)
        chosen = None if strategy is None else as_strategy(strategy)
        name = chosen.name if chosen else None
        settings = resolve_settings(**options, tools=tool_set, strategy=name)
        chosen = chosen or as_strategy(settings.strategy)
        is_shown = progress or confirm is True
        self._live = Live() if is_shown and in_notebook() else None
        self._terminal = Terminal() if is_shown and not self._live else None
        self._code_history, self._origins = CodeHistory(), Origins(settings.memory)
        listeners: list[Emit] = [self._live or self._terminal or no_progress, self._code_history]
        user = self._live.confirm if self._live else ask_the_user
        asker = user if confirm is True else confirm or None
        setup = Setup(settings, chosen, own, on_a_thread(asker) if asker else None)
        if callable(clarify):
            setup = replace(setup, clarify=awaitable(clarify))
        elif clarify and self._live and can_type():
            setup = replace(setup, clarify=awaitable(self._live.clarify))
        sources = Sources(files, named_frames(tables))
        opening = Conversation.open(sources, setup, listeners, save=save, resume=resume)
        self._conversation = self._watched(opening)
        self._transcripts = weakref.WeakSet[Transcript]()
        self._close = weakref.finalize(self, _close, self._conversation, os.getpid())
        state = self._conversation.state
        self._origins.note(state.workspace.tables, sources.frames, state.settings.reading)
        for event in state.saved.events if state.saved else ():
            self._code_history(event)

    @short_tracebacks()
    def ask(self, question: str) -> Answer:
        """Answer a question. After a `ModelError` or `SandboxError` you can ask again."""
        state, before = self._open.state, self._open.state.settings.reading
        transcript = self._watched(self._open.ask(question))
        self._transcripts.add(transcript)
        if state.settings.reading != before:
            self._origins.correct(state.workspace.tables, state.settings.reading)
        write_cell = functools.partial(cell_for, self._code_history.events(), self._origins)
        if self._live:
            return self._live.present(transcript, write_cell)
        if not self._terminal:
            return Answer(transcript, write_cell)
        answer = Answer(transcript, write_cell, seen_warnings=transcript.end.warnings)
        self._terminal.footer(answer)
        return answer

    @short_tracebacks()
    def trace(self, answer: Answer) -> Answer:
        """Return an answer with its figures' rows. Those of large tables are found only so."""
        if answer._transcript not in self._transcripts:
            raise InputError("This answer is not from this Analyst. Ask its question here first.")
        self._watched(self._open.trace_figures(answer._transcript))
        return Answer(answer._transcript, answer._write_cell, answer.warnings)

    @short_tracebacks()
    def add(
        self,
        *files: Source,
        tables: "Mapping[str, pd.DataFrame] | None" = None,
        **reading: Unpack[ReadingKeywords],
    ) -> list[str]:
        """Add tables, and return their names. The reading options are for these alone."""
        frames, how = named_frames(tables), checked_reading(reading)
        added = self._watched(self._open.add(Sources(files, frames), how))
        self._origins.note(added, frames, how)
        return [table.name for table in added]

    @short_tracebacks()
    def reset_tables(self, *names: str) -> None:
        """Put these tables, or all, back as they were read. Other variables stay."""
        end = self._watched(self._open.run(reset_code(self._open.tables, names))).end
        if end.status != "answered":
            raise SandboxError(f"The tables were not reset. {end.text}")

    @short_tracebacks()
    def remember(self, definition: str) -> Path:
        """Add a definition to the `codeact.md` beside the data, and return that file's path."""
        return blocking(self._open.remember(definition))

    @short_tracebacks()
    def approve(self, answer: Answer) -> Path:
        """Add one of this analyst's answers to `codeact.md`, as a worked example."""
        return blocking(self._open.approve(answer._transcript))

    @short_tracebacks()
    def save(self, path: str | os.PathLike[str]) -> Path:
        """Record the conversation in this file, so far and from now on."""
        blocking(self._open.save(path))
        return Path(path).expanduser()

    @short_tracebacks()
    def export(
        self, out: str | os.PathLike[str], *, force: bool = False, clean: bool = False
    ) -> Path:
        """Write the whole conversation in the format that `out` ends in, such as .html."""
        out = Path(out).expanduser()
        for doubt in blocking(export_conversation(self._open, out, force, clean)):
            warnings.warn(doubt, stacklevel=2)
        return out

    def _recall(self, text: str) -> None:
        """Give the model words to read before the first question. `%ask` uses this when one
        conversation takes the place of another."""
        state = self._open.state
        state.history.begin(text, "", room_for_earlier(state.settings.max_tokens), stays=True)

    def _watched(self, work: Coroutine[Any, Any, T]) -> T:
        return self._live.watch(work) if self._live else blocking(work)

    @property
    def _open(self) -> Conversation:
        if not self._close.alive:
            raise InputError("This Analyst is closed. Make a new one.")
        return self._conversation

    def close(self) -> None:
        """End the sandbox and the model, and remove the copies of the tables.

        A question that another thread is asking stops with a `SandboxError`.
        """
        self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def named_frames(tables: Mapping[str, Any] | None) -> Mapping[str, Any]:
    if tables is not None and not isinstance(tables, Mapping):
        raise InputError("Give each frame a name: tables={'name': frame}.")
    return tables or {}


def _close(conversation: Conversation, owner: int) -> None:
    if os.getpid() == owner:  # A forked child must not end its parent's sandbox as it exits.
        tidy_up(conversation.close())


class _AnalystKeywords(AskKeywords, total=False):
    tables: "Mapping[str, pd.DataFrame] | None"
    tools: UserTool | Iterable[UserTool]
    search: Searcher | None
    strategy: Given | None
    confirm: bool | Callable[[str], str | None]
    clarify: BlockingClarify | bool
    save: str | os.PathLike[str] | None
    resume: str | os.PathLike[str] | None
    progress: bool


def ask(question: str, *files: Source, **options: Unpack[_AnalystKeywords]) -> Answer:
    """Answer one question. It takes the arguments of `Analyst`, and by default never waits."""
    options.setdefault("clarify", False)
    with Analyst(*files, **options) as analyst:
        return analyst.ask(question)
