"""What Tab offers: commands, files, and the names and labels of the tables."""

import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc
from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document

from codeact.agent.prompting.profile.columns import kind_of
from codeact.apps.cli.chat.commands import COMMANDS
from codeact.apps.cli.chat.screen import ChatScreen
from codeact.core.table.record import Table

MAX_LABELS = 200
"""A column with more distinct texts holds no categories."""
SEARCHED_ROWS = 100_000
MAX_NAME_CHARS = 200
MAX_OFFERS = 200


class ChatCompleter(Completer):
    def __init__(self, screen: ChatScreen) -> None:
        self._screen = screen
        self._known: dict[str, dict[str, str]] = {}
        """Each table's columns and labels, with their descriptions."""

    def get_completions(self, document: Document, event: CompleteEvent) -> Iterable[Completion]:
        text, conversation = document.text_before_cursor.lstrip(), self._screen.conversation
        command = re.match(r"/(\S*)(\s*)", text)
        if command and not command[2]:
            names = [name for name in COMMANDS if name.startswith(command[1].lower())]
            return [
                Completion(f"/{n}", -len(text), display_meta=COMMANDS[n].purpose) for n in names
            ]
        if not event.completion_requested:  # A menu at every word would be a nuisance.
            return []
        tables = dict.fromkeys((table.name for table in conversation.tables), "table")
        match command and command[1].lower():
            case "load" | "save" | "export":
                return _paths(text[command.end() :] if command else "", event)
            case "tables":
                return _offers(text, tables)
            case "py" if not re.search(r"""(\.|["'][\w ]*)\w*$""", text):
                return _offers(text, {"df": "", "tables": "", **conversation.state.variables})
        return _offers(text, {**tables, **self._names_in(conversation.tables)})

    def _names_in(self, tables: Sequence[Table]) -> dict[str, str]:
        for table in tables:
            if table.name not in self._known:
                self._known[table.name] = dict(_names(table))
        return {n: what for table in tables for n, what in self._known[table.name].items()}


def _names(table: Table) -> Iterator[tuple[str, str]]:
    """Yield the table's column names and category labels, each with a description."""
    columns = [*zip(table.data.column_names, table.data.columns, strict=True)]
    for name, cells in columns:
        yield name, f"{kind_of(cells.type)} column of {table.name}"
    for name, cells in columns:
        if kind_of(cells.type) in ("str", "category"):
            labels = pc.unique(cells[:SEARCHED_ROWS].cast(pa.large_string())).drop_null()
            for label in labels.to_pylist() if len(labels) <= MAX_LABELS else ():
                if label not in table.data.column_names:
                    yield label.strip(), f"in {name}"


def _offers(text: str, names: dict[str, str]) -> list[Completion]:
    """Return the names that the end of the text begins, or else those that hold its last word.

    A name may be several words, so the longest end that fits is taken.
    """
    text = text[-MAX_NAME_CHARS:]
    usable = {n: what for n, what in names.items() if n.isprintable() and len(n) <= MAX_NAME_CHARS}
    ends = [text[found.start() :] for found in re.finditer(r"(?<!\w)\S", text)]
    tries: list[tuple[str, Callable[[str, str], bool]]] = [(end, str.startswith) for end in ends]
    word = re.search(r"\w*$", text)
    tries.append((word[0] if word else "", str.__contains__))
    for end, fits in tries:
        if found := [name for name in usable if fits(name.casefold(), end.casefold())]:
            return [Completion(n, -len(end), display_meta=usable[n]) for n in found[:MAX_OFFERS]]
    return []


def _paths(text: str, event: CompleteEvent) -> Iterator[Completion]:
    """Yield the paths that complete the last word, with their spaces escaped as in a shell."""
    typed = re.split(r"(?<!\\)\s", text)[-1]
    path = re.sub(r"\\(.)", r"\1", typed)
    for found in PathCompleter(expanduser=True).get_completions(Document(path), event):
        rest = found.text + "/" if found.display_text.endswith("/") else found.text
        if rest.isprintable():
            escaped = (
                rest if shlex.quote(rest) == rest else re.sub(r"""([\s"'\\])""", r"\\\1", rest)
            )
            yield Completion(escaped, 0, display=found.display)
