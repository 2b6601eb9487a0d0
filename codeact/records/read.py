"""Reads a run file back. It may come from anyone, so every line is checked against its schema."""

import json
import os
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from codeact.core.errors import InputError, one_line
from codeact.core.events import Called, Commissioned, Event, Loaded, TableRead
from codeact.records import recent
from codeact.records.format import (
    FORMAT,
    VERSION,
    RunSettings,
    UnknownEventError,
    parse_event,
    parse_settings,
)
from codeact.records.recipe import Question, findings_in, questions_in

MAX_BYTES = 2**29


@dataclass(frozen=True)
class SavedRun:
    """A run file's content, with its questions."""

    path: Path
    settings: RunSettings
    loaded: Loaded
    """The data as it was at the end of the run."""
    questions: list[Question]
    """The run's questions, or a report's findings."""
    events: list[Event]
    size: int
    """The file's size in bytes when it was read."""
    is_report: bool = False

    @property
    def code(self) -> str:
        return "\n".join(step.code for question in self.questions for step in question.steps)

    @property
    def calls_sql(self) -> bool:
        """Whether the code calls codeact's `sql`, and not a tool of the user's with that name."""
        is_own = any(isinstance(one, Called) and one.call.tool == "sql" for one in self.events)
        return not is_own and bool(re.search(r"(?<![\w.])sql\(", self.code))

    @property
    def tables_used(self) -> list[TableRead]:
        """The tables that the run's code can reach."""
        code, tables = self.code, self.loaded.tables
        if re.search(
            r"""\btables\b(?!\[["'][^"'\\]*["']\])|["']data\b|\b(keep_table|table_as_read)\(""",
            code,
        ):
            return list(tables)
        names = set(re.findall(r"""\btables\[["']([^"']*)""", code))
        if re.search(r"\b(sql|duckdb)\b", code) and any(t.is_sql for t in tables):
            return list(tables)
        if self.calls_sql:
            names |= {t.name for t in tables if t.name.lower() in code.lower().replace('""', '"')}
        is_df_used = re.search(r"\bdf\b", code)
        return [t for t in tables if t.name in names or (t is tables[0] and is_df_used)]


def read_run(name: str | os.PathLike[str]) -> SavedRun:
    """Return the run in that file. A kept run goes by its id too, and the newest by `last`."""
    path = recent.named(name)
    return saved_run(path, *read_events(path))


def saved_run(path: Path, settings: RunSettings, events: list[Event], size: int) -> SavedRun:
    loaded = next((event for event in reversed(events) if isinstance(event, Loaded)), None)
    is_report, questions = any(isinstance(e, Commissioned) for e in events), questions_in(events)
    if not loaded or not (loaded.tables or is_report) or not questions:
        raise InputError(f"The run {path} ended before any question was asked.")
    questions = findings_in(questions) if is_report else questions
    settings = replace(settings, reading=loaded.reading or settings.reading)
    return SavedRun(path, settings, loaded, questions, events, size, is_report)


def read_events(path: Path) -> tuple[RunSettings, list[Event], int]:
    """Return a run file's settings, its events, and its size in bytes."""
    try:
        with path.open("rb") as file:
            first = file.readline(2**20)
            header = _checked_header(path, first)
            rest = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(
            f"Cannot read the run {path} ({error.strerror}). Name a file from --save, or `last`."
        ) from error
    if len(rest) > MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_BYTES // 2**20} MB for a run.")
    lines, number = rest.split(b"\n"), 1
    events: list[Event] = []
    try:
        settings = parse_settings(header)
        for number, line in enumerate(lines, 2):  # noqa: B007
            if line.strip():
                events.append(parse_event(line, header["version"]))
    except UnknownEventError as error:
        raise InputError(
            f"Line {number} of the run {path} holds an event that this codeact does not know "
            f"({one_line(error, 40)}). Upgrade codeact."
        ) from None
    except (ValueError, KeyError, TypeError, RecursionError):
        if number <= len(lines):  # Only the last line may be broken: a crash can cut it short.
            raise InputError(f"Line {number} of the run {path} is damaged. Use a copy.") from None
    return settings, events, len(first) + len(rest)


def _checked_header(path: Path, first: bytes) -> dict[str, Any]:
    try:
        header = json.loads(first)
    except (ValueError, RecursionError):
        header = None
    if not isinstance(header, dict) or header.get("format") != FORMAT:
        raise InputError(f"{path} is not a saved run. Name a file from --save, or `last`, first.")
    if header.get("version") not in range(1, VERSION + 1):
        raise InputError(
            f"{path} is a run of version {header.get('version')}, and this codeact reads "
            f"up to version {VERSION}. Upgrade codeact."
        )
    return header
