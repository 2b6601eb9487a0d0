"""The conversation that a notebook's `%ask` cells share, and when a new one must start."""

import itertools
import re
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from codeact.apps.api.analyst import Analyst
from codeact.apps.api.answer import Answer
from codeact.apps.api.jupyter import say
from codeact.apps.notebook.request import Request
from codeact.apps.notebook.sources import Link, NamedTable, frames_in
from codeact.core.errors import InputError
from codeact.core.settings.file import Config, read_config
from codeact.core.settings.strategies import STRATEGIES
from codeact.core.text import counted, listed
from codeact.tables.databases.sources import database_file

_NO_TABLES = (
    "The notebook has no DataFrame. Make one, or name a file: %ask sales.csv: How many rows?"
)
_RECALLED = (
    "(The user asked these questions before. Their variables and results are gone, and the tables "
    "may have changed. They only tell what the next question may refer to:\n{})"
)
RECALLED_QUESTIONS = 6
RECALLED_CHARS = 400


@dataclass
class _Chat:
    """One conversation of the notebook, with what is needed to tell that it has gone stale."""

    analyst: Analyst
    options: dict[str, Any]
    """The options, with the notebook's functions as they were when it began."""
    left_out: set[str] | None
    """The DataFrames that the user passed over by naming other tables; None if none were named."""
    tables: dict[NamedTable, bytes | None] = field(default_factory=dict)
    """Its tables, each with its fingerprint. The first is `df`."""
    answers: list[Answer] = field(default_factory=list)
    questions: list[str] = field(default_factory=list)
    """Its questions, after those recalled from the conversation that it replaced."""
    saved_to: Path | None = None
    config: Config = field(default_factory=read_config)

    def has_used(self, source: NamedTable) -> bool:
        """Return whether any cell of the conversation names this table."""
        is_database = isinstance(source.place, Link) or database_file(source.source)
        stem = "sql(" if is_database else Path(source.name).stem
        return any(stem in cell.code for answer in self.answers for cell in answer.cells)


class Session:
    """Serves a notebook's `%ask` lines, and starts a new conversation when its tables change."""

    def __init__(self) -> None:
        self._names: Mapping[str, Any] = {}
        self._options: dict[str, Any] = {}
        self._chat: _Chat | None = None

    def serve(self, request: Request, names: Mapping[str, Any]) -> Answer | None:
        """Do what a line asks. The notebook's variables, `names`, are not kept alive afterwards."""
        self._names = names
        try:
            return self._serve(request)
        finally:
            self._names = {}

    def _serve(self, request: Request) -> Answer | None:
        if request.question or request.sources:
            self._prepare(request)
        elif not (request.save or request.export or request.resets_tables):
            self._without_a_question(request)
            return None
        elif request.options or request.is_new:
            raise InputError("Save, export or reset first, and then give the other options.")
        if not (chat := self._chat):
            raise InputError("There is no conversation yet. Ask a question first.")
        if request.resets_tables:
            chat.analyst.reset_tables()
            say("Every table is as it was read.")
        if request.save:
            chat.saved_to = chat.analyst.save(request.save)
            say(f"The conversation is kept in {chat.saved_to}.")
        answer = None
        if request.question:
            answer = chat.analyst.ask(request.question)
            chat.answers.append(answer)
            chat.questions.append(" ".join(request.question.split())[:RECALLED_CHARS])
        if request.export:
            with warnings.catch_warnings(record=True, action="always") as doubts:
                path = chat.analyst.export(request.export, force=request.force)
            wrote = f"Wrote {path}, with {counted(len(chat.answers), 'answer')}."
            say(wrote, *(str(doubt.message) for doubt in doubts))
        return answer

    def close(self) -> None:
        if self._chat:
            self._chat.analyst.close()
        self._chat = None

    def _without_a_question(self, request: Request) -> None:
        """Take the options or --new, and say how the conversation stands."""
        if request.options:
            options = self._options | request.options
            # Bad options are refused now, before they can hold up a later question.
            probe = {"check": pd.DataFrame({"number": [1]})}
            _analyst([], probe, {}, self._resolved(options) | {"keep": False}).close()
            self._options = options
        chat, notes = self._chat, []
        if request.is_new:
            self.close()
            notes.append("The next question starts a new conversation.")
        elif chat and chat.options != self._resolved(self._options):
            notes.append("With these options, the next question starts a new conversation.")
        elif chat:
            asked = counted(len(chat.answers), "question")
            notes.append(f"{asked} so far. Tables: {self._described([*chat.tables], True)}.")
        else:
            notes.append("No conversation yet. Try: %ask How many rows are there?")
        if self._options:
            # An address may hold a password.
            shown = {n: "(set)" if n == "base_url" else v for n, v in self._options.items()}
            notes.append(f"Options: {', '.join(f'{n}={v}' for n, v in shown.items())}.")
        say(*notes)

    def _prepare(self, request: Request) -> None:
        """Go on with the conversation where that is safe, and otherwise start a new one."""
        chat, options = self._chat, self._resolved(self._options | request.options)
        wanted, left_out = self._wanted(request, None if request.is_new else chat)
        fingerprints = {source: source.fingerprint(self._names) for source in wanted}
        why = (
            ""
            if not chat or request.is_new
            else self._reason_to_restart(chat, fingerprints, options)
        )
        if chat and not request.is_new and not why:
            if new := [source for source in wanted if source not in chat.tables]:
                self._add(chat, new, fingerprints)
                say(f"Added {self._described(new, False)}.")
            return
        recalled = []
        is_follow_up = not request.sources or wanted[0] in list(chat.tables if chat else ())[:1]
        if chat and not request.is_new and is_follow_up:
            # A follow-up may need the other tables that the old conversation used.
            others = (s for s in chat.tables if s not in fingerprints and chat.has_used(s))
            fingerprints |= {s: mark for s in others if (mark := s.fingerprint(self._names))}
            recalled = chat.questions[-RECALLED_QUESTIONS:]
        self._start(fingerprints, options, left_out, recalled)
        self._options |= request.options
        notes = [f"Tables: {self._described([*fingerprints], True)}."]
        if chat and why and chat.questions:
            left = ", which knows the last questions but not their results" if recalled else ""
            notes.insert(0, f"{why}, so this is a new conversation{left}.")
        if chat and chat.saved_to:
            notes.append(f"{chat.saved_to} ends here. To record this one, give --save again.")
        say(*notes)

    def _resolved(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """Return the options with the notebook's functions in the place of their names.

        This is done for each question, since a function may have been defined anew.
        """
        found = dict(options)
        if tools := [self._names.get(name, name) for name in found.pop("tool", ()) if name]:
            found["tool"] = tools
        if (name := found.get("search")) in self._names and name != "tavily":
            found["search"] = self._names[str(name)]
        if (name := found.get("strategy")) in self._names and name not in STRATEGIES:
            found["strategy"] = self._names[str(name)]
        return found

    def _wanted(
        self, request: Request, chat: _Chat | None
    ) -> tuple[list[NamedTable], set[str] | None]:
        """Return the tables that the question gets, and the DataFrames that are passed over."""
        frames = frames_in(self._names)
        written = {path for answer in (chat.answers if chat else ()) for path in answer.files}
        mentioned = [source for source in request.mentioned if source.place not in written]
        if request.sources:
            return self._ordered([*request.sources, *mentioned], chat), {*frames}
        tables = [source for source in (chat.tables if chat else ()) if self._exists(source)]
        left_out = chat.left_out if chat else None
        if not tables:
            left_out = None
        # The value of an answer is often assigned anew, which would end the conversation each time.
        values = {id(vars(answer).get("value")) for answer in (chat.answers if chat else ())}
        words = {*re.findall(r"\w+", request.question)}
        found = [
            NamedTable(name, name)
            for name, frame in frames.items()
            if name in words or not (name in (left_out or ()) or id(frame) in values)
        ]
        found += mentioned
        if not tables and not found:
            earlier = self._chat.tables if self._chat and request.is_new else ()
            if not (tables := [source for source in earlier if self._exists(source)]):
                raise InputError(_NO_TABLES)
            left_out = set()
        return self._ordered([*tables, *found], chat), left_out

    def _ordered(self, sources: Sequence[NamedTable], chat: _Chat | None) -> list[NamedTable]:
        """Return each table once, with the notebook's `df` first, so that it is the model's too.

        A frame with several names keeps the one that it has in the conversation, or else takes the
        first that says more than `df`.
        """
        tables = {source: source for source in (chat.tables if chat else ())}
        groups: dict[object, list[NamedTable]] = {}
        for source in sources:
            groups.setdefault(self._identity(source), []).append(source)
        chosen = []
        for group in sorted(groups.values(), key=lambda g: all(s.place != "df" for s in g)):
            known = [source for source in dict.fromkeys(group) if source in tables]
            best = known or [min(group, key=lambda source: source.place == "df")]
            chosen += [source if source.reading else tables.get(source, source) for source in best]
        return chosen

    def _identity(self, source: NamedTable) -> object:
        return id(self._names[source.place]) if isinstance(source.place, str) else source.place

    def _exists(self, source: NamedTable) -> bool:
        if isinstance(source.place, Path):
            return source.place.exists()
        if isinstance(source.place, Link):
            return True
        return (frame := source.frame(self._names)) is not None and len(frame.columns) > 0

    def _reason_to_restart(
        self, chat: _Chat, fingerprints: Mapping[NamedTable, bytes | None], options: dict[str, Any]
    ) -> str:
        """Return why the conversation cannot go on, or nothing if it can."""
        for source in chat.tables:
            if not self._exists(source):
                return f"{source.name} is gone"
        readings = {source: source.reading for source in fingerprints}
        if other := [s.name for s in chat.tables if readings.get(s, s.reading) != s.reading]:
            return f"The reading options of {listed(other)} have changed"
        changed = [
            source.name
            for source, was in chat.tables.items()
            if (fingerprints.get(source) or source.fingerprint(self._names)) != was
        ]
        if changed:
            return f"{listed(changed)} {'have' if changed[1:] else 'has'} changed"
        if (first := next(iter(fingerprints))) != next(iter(chat.tables)):
            return "df is another table now" if first.name == "df" else f"df is now {first.name}"
        if read_config() != chat.config:
            return "The settings file has changed"
        return "The options have changed" if options != chat.options else ""

    def _start(
        self,
        fingerprints: dict[NamedTable, bytes | None],
        options: dict[str, Any],
        left_out: set[str] | None,
        recalled: list[str],
    ) -> None:
        """Start a new conversation. The old one stays until the new tables have been read."""
        first, *_ = _batches([*fingerprints])
        chat = _Chat(_analyst(*self._arguments(first), options), options, left_out)
        chat.tables = {source: fingerprints[source] for source in first}
        try:
            self._add(chat, [*fingerprints][len(first) :], fingerprints)
        except BaseException:
            chat.analyst.close()
            raise
        if recalled:
            chat.questions = recalled
            chat.analyst._recall(_RECALLED.format("\n".join(recalled)))
        self.close()
        self._chat = chat

    def _add(
        self,
        chat: _Chat,
        sources: Sequence[NamedTable],
        fingerprints: Mapping[NamedTable, bytes | None],
    ) -> None:
        for batch in _batches(sources):
            files, frames, reading = self._arguments(batch)
            chat.analyst.add(*files, tables=frames, **reading)
            chat.tables |= {source: fingerprints[source] for source in batch}

    def _arguments(self, batch: Sequence[NamedTable]) -> tuple[list[Path | str], Any, Any]:
        files = [table.source for table in batch if table.source]
        frames = {source.name: source.frame(self._names) for source in batch if not files}
        return files, frames, batch[0].reading

    def _described(self, sources: Sequence[NamedTable], has_df: bool) -> str:
        parts = []
        for at, source in enumerate(sources):
            frame = source.frame(self._names)
            facts = [counted(len(frame), "row")] if frame is not None else []
            facts += [f"{option}={value!r}" for option, value in source.reading.items()]
            if has_df and at == 0 and source.name != "df":
                facts.append("as df")
            parts.append(f"{source.name} ({', '.join(facts)})" if facts else source.name)
        return ", ".join(parts)


def _batches(sources: Sequence[NamedTable]) -> list[list[NamedTable]]:
    """Split the tables into calls of `Analyst.add`, so that they keep the user's order.

    Within one call, files come before frames, and all are read with the same options.
    """
    runs = itertools.groupby(sources, lambda s: (bool(s.source), s.reading))
    return [[*run] for _, run in runs]


def _analyst(
    files: Sequence[Path | str], frames: Any, reading: Any, options: dict[str, Any]
) -> Analyst:
    options = dict(options)
    tools = [*filter(None, [options.pop("tools", None)]), *options.pop("tool", ())]
    return Analyst(*files, tables=frames, tools=tools, **options, **reading)
