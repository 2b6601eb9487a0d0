"""Where a message advises an option of the command line, the page has a button for it."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import Literal, cast

from codeact.core.errors import InputError
from codeact.core.settings.read_options import ReadingKeywords, ReadOptions, checked_reading
from codeact.core.table.facts import is_text
from codeact.core.table.notes import Note
from codeact.core.table.record import Table
from codeact.core.text import listed, quoted

Option = Literal["encoding", "delimiter", "sheet", "header_row", "keep_totals", "types"]

_PAIR = r"""((?:'[^']*'|"[^"\\]*")+|[\w@%+=:,./-]+?(?=[.;,]?(?:\s|$)))"""
_TEXT_SUFFIXES = ("", ".csv", ".tsv", ".tab", ".txt", ".dat", ".json", ".jsonl", ".gz")
_SCRIPTS = {
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "mac-roman": "Macintosh",
}
_DELIMITERS = ("comma", "semicolon", "tab")


@dataclass(frozen=True)
class Way:
    """A way out of a refusal or a doubt. A page sends back those that the user has chosen."""

    label: str
    reading: dict[Option, str | list[str] | dict[str, str]] = field(default_factory=dict)
    matches: dict[str, str] = field(default_factory=dict)
    places: tuple[str, ...] = ()
    """The files or sheets that `reading` is for, by name. With none, it is for all."""


def reading_with(reading: ReadOptions, ways: Sequence[Way]) -> ReadOptions:
    for way in ways:
        keywords = cast(ReadingKeywords, way.reading)
        given: ReadingKeywords = {"per_file": dict.fromkeys(way.places, keywords)}
        if way.reading:
            reading = reading.overridden_by(checked_reading(given if way.places else keywords))
    return reading


def matches_of(ways: Sequence[Way]) -> dict[str, str]:
    return {new: old for way in ways for new, old in way.matches.items()}


def ways_out(error: InputError) -> list[Way]:
    ways = [*ways_in(str(error))]
    is_text_file = all(PurePath(one).suffix.lower() in _TEXT_SUFFIXES for one in error.places)
    if "--encoding" in str(error) and is_text_file:
        ways += [Way(f"As {_SCRIPTS[name]} text", {"encoding": name}) for name in _SCRIPTS]
    if error.other_sheets:
        others = [*error.other_sheets]
        ways.append(Way(f"Read only {listed([*map(quoted, others)], 3)}", {"sheet": others}))
    return [replace(way, places=(*error.places,)) for way in ways]


def ways_to_settle(note: Note, table: Table, tables: Sequence[Table]) -> list[Way]:
    """Return the buttons for a doubt to which the loader has given no choices."""
    origin = table.origin
    if "--sheet" in note.advice and origin.hidden_sheets and origin.file:
        of_file = (one for other in tables for one in other.origins if one.file is origin.file)
        read = [*dict.fromkeys(str(one.sheet) for one in of_file)]
        hidden = [name for name in origin.hidden_sheets if name not in read]
        ways = [Way("Leave them out", {"sheet": read})]
        ways += [Way(f"Read {listed([*map(quoted, hidden)], 3)} too", {"sheet": read + hidden})]
        return [replace(way, places=(origin.file.name,)) for way in ways] if hidden else []
    ways = [*ways_in(note.advice)]
    if "--delimiter" in note.advice and origin.delimiter:
        ways.insert(0, Way("Keep it so", {"delimiter": origin.delimiter}))
    places = tuple(one.place for one in table.origins if one.place)
    return [replace(way, places=places) for way in ways if places or not way.reading]


def ways_in(message: str) -> Iterator[Way]:
    """Yield a way for each option that a message spells out."""
    for new, old in _pairs("--match", message):
        same = f"{quoted(new)} is the same as {quoted(old)}"
        yield Way(f"Take {quoted(old)} as it is" if new == old else same, matches={new: old})
    for name, kind in _pairs("--type", message):
        how = "text" if kind == "text" else f"{kind}s, and the rest as missing"
        yield Way(f"Read {quoted(name)} as {how}", {"types": {name: kind}})
    for rows in dict.fromkeys(re.findall(r"--header-row (\d+(?:-\d+)?|none)", message)):
        said = f"The names are in row {rows}"
        if "--private" in message:
            said = "They are column names, and may be sent"
        yield Way("There are no column names" if rows == "none" else said, {"header_row": rows})
    if "--keep-totals" in message:
        yield Way("Read every row as a record", {"keep_totals": "true"})
    if "--delimiter" in message:
        yield from (Way(f"Split at each {name}", {"delimiter": name}) for name in _DELIMITERS)


def _pairs(flag: str, message: str) -> dict[tuple[str, str], None]:
    found = re.findall(f"{flag} {_PAIR}", message)
    given = (shlex.split(one)[0] for one in found if one != "NEW=OLD")
    return dict.fromkeys(one.partition("=")[::2] for one in given if "=" in one)


def doubts_like(note: Note, table: Table) -> list[Note]:
    """Return a doubt and the table's others about the same words, which one choice settles."""
    if not (note.choices and note.choices[0].option == "types"):
        return [note]

    def matter(one: Note) -> object:
        return one.choices, re.findall(r'"[^"]*"', one.text) or one.text

    return [other for other in table.notes if matter(other) == matter(note)]


def choice_labels(note: Note, table: Table) -> list[str]:
    """Return the labels of a note's choices. An encoding is shown by what it makes of a word."""
    if not note.choices or note.choices[0].option != "encoding":
        return [choice.label for choice in note.choices]
    rows = table.data.slice(0, 2000)
    texts = [*rows.column_names]
    texts += [
        text for one in rows.columns if is_text(one.type) for text in one.unique().to_pylist()
    ]
    words = dict.fromkeys(w for text in texts if text and not text.isascii() for w in text.split())
    names = [choice.value for choice in note.choices]
    readings = [
        [word[:20].encode(names[0], "replace").decode(name, "replace") for name in names]
        for word in words
        if not word.isascii()
    ]
    scripts = [_SCRIPTS.get(name, name) for name in names]
    if not readings:
        return scripts
    telling = max(readings, key=lambda ways: len(set(ways)))
    return [f"{word} ({script})" for word, script in zip(telling, scripts, strict=True)]
