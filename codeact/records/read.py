"""Reads a run file back. It may come from anyone, so every line is checked against its schema."""

import functools
import json
import os
import re
import typing
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter

from codeact.core.errors import InputError
from codeact.core.events import Commissioned, Event, Loaded, TableRead
from codeact.core.settings.read_options import Reading
from codeact.records import recent as kept
from codeact.records.recipe import Question, findings_in, questions_in
from codeact.records.write import FORMAT, VERSION

MAX_BYTES = 2**29


@dataclass(frozen=True)
class RunSettings:
    """What a replay takes over. Never the sandbox: a file must not choose to run on the host."""

    timeout: float
    memory: str
    reading: Reading
    describe: str | None = None


@dataclass(frozen=True)
class _Header:
    settings: RunSettings


@dataclass(frozen=True)
class SavedRun:
    path: Path
    settings: RunSettings
    loaded: Loaded
    """As it was at the end."""
    questions: list[Question]
    """Of a report: its findings."""
    events: list[Event]
    size: int
    """In bytes, without a last line that was cut short."""
    is_report: bool = False

    @property
    def code(self) -> str:
        return "\n".join(step.code for question in self.questions for step in question.steps)

    @property
    def tables_used(self) -> list[TableRead]:
        """Those that the code can reach."""
        code, tables = self.code, self.loaded.tables
        if re.search(r"""\btables\b(?!\[["'][^"'\\]*["']\])|["']data\b""", code):
            return list(tables)
        names = set(re.findall(r"""\btables\[["']([^"']*)""", code))
        if re.search(r"\b(sql|duckdb)\b", code) and any(t.held != "pandas" for t in tables):
            return list(tables)
        is_df_used = re.search(r"\bdf\b", code)
        return [t for t in tables if t.name in names or (t is tables[0] and is_df_used)]


def read_run(name: str | os.PathLike[str]) -> SavedRun:
    """The text `last` names the newest kept run."""
    path = kept.newest() if name == "last" else Path(os.path.expanduser(name))  # noqa: PTH111
    try:
        with path.open("rb") as file:
            first = file.readline(2**20)
            _check_version(path, first)
            rest = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(
            f"Cannot read the run {path} ({error.strerror}). Name a file from --save, or `last`."
        ) from error
    if len(rest) > MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_BYTES // 2**20} MB for a run.")
    lines, number = rest.split(b"\n"), 1
    events: list[Event] = []
    size = len(first) + len(rest)
    try:
        header = TypeAdapter(_Header).validate_json(first.removeprefix(b"\xef\xbb\xbf"))
        for number, line in enumerate(lines, 2):  # noqa: B007
            if line.strip() and (adapter := _adapters().get(json.loads(line)["event"])):
                events.append(adapter.validate_json(line))
    except (ValueError, KeyError, TypeError, RecursionError):
        if number <= len(lines):  # a crash may cut the last line short
            raise InputError(f"Line {number} of the run {path} is damaged. Use a copy.") from None
        size -= len(lines[-1])
    loaded = next((event for event in reversed(events) if isinstance(event, Loaded)), None)
    is_report, questions = any(isinstance(e, Commissioned) for e in events), questions_in(events)
    if not loaded or not (loaded.tables or is_report) or not questions:
        raise InputError(f"The run {path} ended before any question was asked.")
    questions = findings_in(questions) if is_report else questions
    return SavedRun(path, header.settings, loaded, questions, events, size, is_report)


@functools.cache
def _adapters() -> dict[str, TypeAdapter[Event]]:
    return {kind.__name__: TypeAdapter(kind) for kind in typing.get_args(Event)}


def _check_version(path: Path, first: bytes) -> None:
    try:
        header = json.loads(first)
    except (ValueError, RecursionError):
        header = None
    if not isinstance(header, dict) or header.get("format") != FORMAT:
        raise InputError(f"{path} is not a saved run. Name a file from --save, or `last`, first.")
    if header.get("version") != VERSION:
        raise InputError(
            f"{path} is a run of version {header.get('version')}, and this codeact reads "
            f"version {VERSION}. Upgrade codeact."
        )
