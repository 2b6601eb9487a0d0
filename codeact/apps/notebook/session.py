"""The conversation that a notebook's `%ask` cells share, and when a new one must start."""

import itertools
import re
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from codeact.agent.strategies.catalogue import NAMES
from codeact.apps.api.analyst import Analyst
from codeact.apps.api.answer import Answer
from codeact.apps.api.jupyter import say
from codeact.apps.notebook.request import Request
from codeact.apps.notebook.sources import Source, frames_in
from codeact.core.errors import InputError
from codeact.core.settings.file import Config, read_config
from codeact.core.text import counted, listed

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
class _Talk:
    analyst: Analyst
    options: dict[str, Any]
    """With the notebook's functions as they were then."""
    left_out: set[str] | None
    """The DataFrames that were there when other tables were named. None if none were named."""
    held: dict[Source, bytes | None] = field(default_factory=dict)
    """With their fingerprints. The first is `df`."""
    answers: list[Answer] = field(default_factory=list)
    questions: list[str] = field(default_factory=list)
    """Also those of the conversation that this one took the place of."""
    kept_in: Path | None = None
    config: Config = field(default_factory=read_config)

    def has_used(self, source: Source) -> bool:
        """Whether any cell names it."""
        stem = Path(source.name).stem
        return any(stem in cell.code for answer in self.answers for cell in answer.cells)


class Session:
    def __init__(self) -> None:
        self._names: Mapping[str, Any] = {}
        self._options: dict[str, Any] = {}
        self._talk: _Talk | None = None

    def serve(self, request: Request, names: Mapping[str, Any]) -> Answer | None:
        """`names` are the notebook's variables, which must not be kept alive afterwards."""
        self._names = names
        try:
            return self._serve(request)
        finally:
            self._names = {}

    def _serve(self, request: Request) -> Answer | None:
        if request.question or request.sources:
            self._prepare(request)
        elif not (request.save or request.export):
            self._without_a_question(request)
            return None
        elif request.options or request.is_new:
            raise InputError("Save or export first, and then give the other options.")
        if not (talk := self._talk):
            raise InputError("There is no conversation yet. Ask a question first.")
        if request.save:
            talk.kept_in = talk.analyst.save(request.save)
            say(f"The conversation is kept in {talk.kept_in}.")
        answer = None
        if request.question:
            answer = talk.analyst.ask(request.question)
            talk.answers.append(answer)
            talk.questions.append(" ".join(request.question.split())[:RECALLED_CHARS])
        if request.export:
            with warnings.catch_warnings(record=True, action="always") as doubts:
                path = talk.analyst.export(request.export, force=request.force)
            wrote = f"Wrote {path}, with {counted(len(talk.answers), 'answer')}."
            say(wrote, *(str(doubt.message) for doubt in doubts))
        return answer

    def close(self) -> None:
        if self._talk:
            self._talk.analyst.close()
        self._talk = None

    def _without_a_question(self, request: Request) -> None:
        if request.options:
            options = self._options | request.options
            # Bad options are refused now, before they can hold up a later question.
            _analyst([], {"check": _probe()}, {}, self._resolved(options) | {"keep": False}).close()
            self._options = options
        talk, notes = self._talk, []
        if request.is_new:
            self.close()
            notes.append("The next question starts a new conversation.")
        elif talk and talk.options != self._resolved(self._options):
            notes.append("With these options, the next question starts a new conversation.")
        elif talk:
            asked = counted(len(talk.answers), "question")
            notes.append(f"{asked} so far. Tables: {self._described([*talk.held], True)}.")
        else:
            notes.append("No conversation yet. Try: %ask How many rows are there?")
        given = (f"{name}={_hidden(name, value)}" for name, value in self._options.items())
        say(*notes, *[f"Options: {', '.join(given)}."] * bool(self._options))

    def _prepare(self, request: Request) -> None:
        """Goes on with the conversation wherever that is safe."""
        talk, options = self._talk, self._resolved(self._options | request.options)
        wanted, left_out = self._wanted(request, None if request.is_new else talk)
        prints = {source: source.fingerprint(self._names) for source in wanted}
        why = "" if not talk or request.is_new else self._why_anew(talk, prints, options)
        if talk and not request.is_new and not why:
            if new := [source for source in wanted if source not in talk.held]:
                self._add(talk, new, prints)
                say(f"Added {self._described(new, False)}.")
            return
        recalled = []
        is_follow_up = not request.sources or wanted[0] in list(talk.held if talk else ())[:1]
        if talk and not request.is_new and is_follow_up:
            # It could have used the other tables too.
            others = (s for s in talk.held if s not in prints and talk.has_used(s))
            prints |= {s: mark for s in others if (mark := s.fingerprint(self._names))}
            recalled = talk.questions[-RECALLED_QUESTIONS:]
        self._start(prints, options, left_out, recalled)
        self._options |= request.options
        notes = [f"Tables: {self._described([*prints], True)}."]
        if talk and why and talk.questions:
            left = ", which knows the last questions but not their results" * bool(recalled)
            notes.insert(0, f"{why}, so this is a new conversation{left}.")
        if talk and talk.kept_in:
            notes.append(f"{talk.kept_in} ends here. To record this one, give --save again.")
        say(*notes)

    def _resolved(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """For each question, since a function may have been defined anew."""
        found = dict(options)
        if tools := [self._names.get(name, name) for name in found.pop("tool", ()) if name]:
            found["tool"] = tools
        if (name := found.get("search")) in self._names and name != "tavily":
            found["search"] = self._names[str(name)]
        if (name := found.get("strategy")) in self._names and name not in NAMES:
            found["strategy"] = self._names[str(name)]
        return found

    def _wanted(self, request: Request, talk: _Talk | None) -> tuple[list[Source], set[str] | None]:
        frames = frames_in(self._names)
        written = {path for answer in (talk.answers if talk else ()) for path in answer.files}
        mentioned = [source for source in request.mentioned if source.place not in written]
        if request.sources:
            return self._ordered([*request.sources, *mentioned], talk), {*frames}
        held = [source for source in (talk.held if talk else ()) if self._exists(source)]
        left_out = talk.left_out if talk else None
        if not held:
            left_out = None
        # The value of an answer is often assigned anew, which would end the conversation each time.
        values = {id(vars(answer).get("value")) for answer in (talk.answers if talk else ())}
        words = {*re.findall(r"\w+", request.question)}
        found = [
            Source(name, name)
            for name, frame in frames.items()
            if name in words or not (name in (left_out or ()) or id(frame) in values)
        ]
        found += mentioned
        if not held and not found:
            earlier = self._talk.held if self._talk and request.is_new else ()
            if not (held := [source for source in earlier if self._exists(source)]):
                raise InputError(_NO_TABLES)
            left_out = set()
        return self._ordered([*held, *found], talk), left_out

    def _ordered(self, sources: Sequence[Source], talk: _Talk | None) -> list[Source]:
        """A frame with several names is one table, under the name that it has in the conversation,
        or else the first that says more than `df`. The notebook's `df` is the model's `df` too."""
        held = {source: source for source in (talk.held if talk else ())}
        groups: dict[object, list[Source]] = {}
        for source in sources:
            groups.setdefault(self._identity(source), []).append(source)
        chosen = []
        for group in sorted(groups.values(), key=lambda g: all(s.place != "df" for s in g)):
            known = [source for source in dict.fromkeys(group) if source in held]
            best = known or [min(group, key=lambda source: source.place == "df")]
            chosen += [source if source.reading else held.get(source, source) for source in best]
        return chosen

    def _identity(self, source: Source) -> object:
        return source.place if isinstance(source.place, Path) else id(self._names[source.place])

    def _exists(self, source: Source) -> bool:
        if isinstance(source.place, Path):
            return source.place.exists()
        return (frame := source.frame(self._names)) is not None and len(frame.columns) > 0

    def _why_anew(
        self, talk: _Talk, prints: Mapping[Source, bytes | None], options: dict[str, Any]
    ) -> str:
        for source in talk.held:
            if not self._exists(source):
                return f"{source.name} is gone"
        readings = {source: source.reading for source in prints}
        if other := [s.name for s in talk.held if readings.get(s, s.reading) != s.reading]:
            return f"The reading options of {listed(other)} have changed"
        changed = [
            source.name
            for source, was in talk.held.items()
            if (prints.get(source) or source.fingerprint(self._names)) != was
        ]
        if changed:
            return f"{listed(changed)} {'have' if changed[1:] else 'has'} changed"
        if (first := next(iter(prints))) != next(iter(talk.held)):
            return "df is another table now" if first.name == "df" else f"df is now {first.name}"
        if read_config() != talk.config:
            return "The settings file has changed"
        return "The options have changed" * (options != talk.options)

    def _start(
        self,
        prints: dict[Source, bytes | None],
        options: dict[str, Any],
        left_out: set[str] | None,
        recalled: list[str],
    ) -> None:
        """The old conversation stays until the new one's tables have been read."""
        first, *_ = _batches([*prints])
        talk = _Talk(_analyst(*self._arguments(first), options), options, left_out)
        talk.held = {source: prints[source] for source in first}
        try:
            self._add(talk, [*prints][len(first) :], prints)
        except BaseException:
            talk.analyst.close()
            raise
        if recalled:
            talk.questions = recalled
            talk.analyst._recall(_RECALLED.format("\n".join(recalled)))
        self.close()
        self._talk = talk

    def _add(
        self, talk: _Talk, sources: Sequence[Source], prints: Mapping[Source, bytes | None]
    ) -> None:
        for batch in _batches(sources):
            files, frames, reading = self._arguments(batch)
            talk.analyst.add(*files, tables=frames, **reading)
            talk.held |= {source: prints[source] for source in batch}

    def _arguments(self, batch: Sequence[Source]) -> tuple[list[Path], Any, Any]:
        files = [source.place for source in batch if isinstance(source.place, Path)]
        frames = {source.name: source.frame(self._names) for source in batch if not files}
        return files, frames, batch[0].reading

    def _described(self, sources: Sequence[Source], has_df: bool) -> str:
        parts = []
        for at, source in enumerate(sources):
            frame = source.frame(self._names)
            facts = [counted(len(frame), "row")] if frame is not None else []
            facts += [f"{option}={value!r}" for option, value in source.reading.items()]
            facts += ["as df"] * (has_df and at == 0 and source.name != "df")
            parts.append(source.name + f" ({', '.join(facts)})" * bool(facts))
        return ", ".join(parts)


def _batches(sources: Sequence[Source]) -> list[list[Source]]:
    """In one call, files come before frames and all are read alike. These keep the user's order."""
    runs = itertools.groupby(sources, lambda s: (isinstance(s.place, Path), s.reading))
    return [[*run] for _, run in runs]


def _analyst(files: Sequence[Path], frames: Any, reading: Any, options: dict[str, Any]) -> Analyst:
    options = dict(options)
    tools = [*filter(None, [options.pop("tools", None)]), *options.pop("tool", ())]
    return Analyst(*files, tables=frames, tools=tools, **options, **reading)


def _probe() -> Any:
    import pandas as pd

    return pd.DataFrame({"number": [1]})


def _hidden(name: str, value: object) -> object:
    return "(set)" if name == "base_url" else value  # it may hold a password
