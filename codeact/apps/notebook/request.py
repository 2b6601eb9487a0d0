"""What follows `%ask` or `%%ask`: tables, options and a question, which is taken as it is typed."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import click

from codeact.apps.cli.options import parse_words
from codeact.apps.notebook.sources import (
    NamedTable,
    files_in,
    frames_in,
    is_file,
    is_table,
    source_named,
)
from codeact.core.errors import InputError
from codeact.core.settings.layers import READ_KEYWORDS
from codeact.core.settings.options import OPTIONS
from codeact.core.syntax import parse_cell
from codeact.core.text import closest

# A quote mark counts only around a whole word or an option's value, so an apostrophe is a letter.
_WORD = re.compile(r"""((?:--[\w-]+=)?)(["'])(.*?)\2(?=[:,]?(?:\s|$))[:,]?|\S+""")
_OPTION = re.compile(r"--[a-z][a-z-]*(=|$)")
_VARIABLE = re.compile(r"\$([^\W\d]\w*)|\{(\w+)\}")
_OWN_OPTIONS = [
    click.Option(["--new"], is_flag=True),
    click.Option(["--reset"], is_flag=True),
    click.Option(["--export"]),
    click.Option(["--force"], is_flag=True),
]
_VALUED = {"--export", *(option.flag for option in OPTIONS.values() if option.type.metavar)}
"""The flags whose value is the next word."""


@dataclass(frozen=True)
class Request:
    """One use of the magic, parsed."""

    question: str
    sources: list[NamedTable]
    mentioned: list[NamedTable]
    """The files that the question speaks of."""
    options: dict[str, Any]
    """The keywords of `Analyst`, and `tool`. A function is given by its name."""
    is_new: bool
    resets_tables: bool
    save: str | None
    export: str | None
    force: bool


@dataclass(frozen=True)
class _Word:
    """One word of the line, and where it lies."""

    text: str
    """The word without its quote marks, and without the colon or comma after it."""
    typed: str
    start: int
    end: int

    @property
    def is_option(self) -> bool:
        return bool(_OPTION.match(self.typed))


def read_request(line: str, cell: str | None, names: Mapping[str, Any]) -> Request:
    """Parse the magic's line and cell. `names` are the notebook's variables."""
    line = _with_tables_apart(line, names)
    words = [_word(found, names) for found in _WORD.finditer(line)]
    if cell is None:
        first, last = _question_among(words, names)
        question = line[words[first].start : words[last - 1].end] if first < last else ""
        if last - first == 1 and question[0] == question[-1] and question[0] in "\"'":
            question = question[1:-1]
        words = words[:first] + words[last:]
    elif not (question := cell.strip()):
        raise InputError("The question is empty. Write it under the line with %%ask.")
    if whole := _VARIABLE.fullmatch(question):
        name = whole[1] or whole[2]
        if not isinstance(question := names.get(name, 0), str):
            raise InputError(f"There is no text named {name!r}, to take the question from.")
    texts = [word.text for word in words]
    given, others = parse_words("%ask", texts, "`%ask?` lists the options.", _OWN_OPTIONS)
    tables = [word for word in others if word != ":"]
    reading = {key: given.pop(key) for key in READ_KEYWORDS if key in given}
    if reading and not tables:
        raise InputError(
            "An option for reading goes with its file, as in: %ask book.xlsx --sheet 2: How many?"
        )
    return Request(
        question,
        [source_named(table, names, reading) for table in tables],
        files_in(question),
        is_new=given.pop("new"),
        resets_tables=given.pop("reset"),
        save=given.pop("save", None),
        export=given.pop("export", None),
        force=given.pop("force"),
        options=given,
    )


def _with_tables_apart(line: str, names: Mapping[str, Any]) -> str:
    """Return the line with a space after `table:`, and refuse an expression in a table's place.

    Taken for words of the question, either would leave another table as df.
    """
    start, colon, rest = line.strip().partition(":")
    if colon and is_table(start, names) and not rest.startswith("//"):
        return f"{start}: {rest.lstrip()}"
    found = re.match(r"\s*(\w+)[.\[].*?(?=:\s|:$)", line)
    if found and found[1] in frames_in(names) and (code := found[0].strip()):
        is_expression = " " not in code or bool(parse_cell(code))
        if is_expression and not is_file(code.split()[0].rstrip(","), names):
            raise InputError(f"%ask takes tables by name. First run: part = {code}")
    return line


def _word(found: re.Match[str], names: Mapping[str, Any]) -> _Word:
    """Return the word, with the values of `$name` and `{name}` filled in."""

    def value_of(variable: re.Match[str]) -> str:
        name = variable[1] or variable[2]
        if isinstance(names.get(name), str | int | float | os.PathLike):
            return str(names[name])
        return name if is_table(name, names) and name in names else variable[0]

    bare = found[0][:-1] if found[0][1:].endswith((":", ",")) else found[0]
    text = found[1] + found[3] if found[2] else bare
    return _Word(_VARIABLE.sub(value_of, text), found[0], *found.span())


def _question_among(words: Sequence[_Word], names: Mapping[str, Any]) -> tuple[int, int]:
    """Return where the question starts and ends among the words.

    Before it stand options, files, and any tables up to a colon. After it stand options, and
    tables if it has ended in a question mark or is in quotes.
    """
    first, at, needs_colon = 0, 0, False
    while at < len(words):
        word = words[at]
        if word.is_option:
            if word.typed in _VALUED and at + 1 < len(words):
                at += 1
        elif word.typed != ":" and not is_file(word.text, names):
            if not is_table(word.text, names) and not _is_misspelt(words[at:], names):
                break
            # "sales by month" is a question, though it starts with a table's name.
            needs_colon = True
        at += 1
        if words[at - 1].typed.endswith(":"):
            first = at
            break
        if not needs_colon or word.is_option or at == len(words):
            first, needs_colon = at, False
    while first < len(words) and words[first].is_option:
        first = min(len(words), first + (2 if words[first].typed in _VALUED else 1))
    last = next((at for at in range(first, len(words)) if words[at].is_option), len(words))
    end = last
    while end > first + 1 and is_table(words[end - 1].text, names):
        end -= 1
    is_quoted = end == first + 1 and words[first].typed[0] in "\"'"
    return first, end if is_quoted or (end and words[end - 1].typed.endswith("?")) else last


def _is_misspelt(words: Sequence[_Word], names: Mapping[str, Any]) -> bool:
    """Return whether the first word is a table's name with a typo, which must get an error."""
    for word in words:
        is_alone = word is words[0] and word.typed.endswith(":") and word.text.isidentifier()
        is_near = not word.text.istitle() and (is_alone or closest(word.text, frames_in(names)))
        if not (is_near or word.typed == ":" or is_table(word.text, names)):
            return False
        if word.typed.endswith(":"):
            return True
    return False
