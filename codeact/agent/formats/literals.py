"""JSON as models write it: with trailing commas, comments, single quotes, or no quotes at all."""

import contextlib
import json
import re
from typing import Any

from codeact.agent.formats.actions import Bare

MAX_DEPTH = 20
_CLOSERS = {"[": "]", "{": "}"}
_GAP = re.compile(r"(?:\s++|(?://|#(?!\w))[^\n]*+|/\*.*?(?:\*/|\Z))*+", re.DOTALL)
STRING = re.compile(r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|“[^”]*+”|‘[^’]*+’""", re.DOTALL)
_WORDS = re.compile(r"""(?:(?<=\w)\[[^]\n]*+\]|\$\{\w++\}|(?! //| # )[^,\]}\n"`])++""")
_KEY = re.compile(r"""[^,:=[\]{}\n"'`]++""")
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,30})(\.\d+)?([eE][-+]?\d+)?")
_QUOTES = "\"'“‘"
_THOUSANDS = re.compile(r"(?<![\w.])\d{1,3},(\d{3})(?!\d)")
_CONSTANTS = {"true": True, "false": False, "null": None, "none": None}


class Malformed(Exception):
    """A plan cannot be read. The message quotes the place, for the model."""

    def __init__(self, problem: str, text: str, at: int) -> None:
        near = " ".join(text[max(0, at - 30) : at + 30].split())
        super().__init__(f"{problem}, near: {near}")
        self.at = at


class Unfinished(Exception):
    """A plan breaks off, but more of the reply may yet complete it."""


class Reader:
    """Reads one value from `at`. With `typed`, JSON's numbers are numbers, and not `Bare`."""

    def __init__(self, text: str, at: int, ended: bool, typed: bool) -> None:
        self._text, self.at, self._ended, self._typed = text, at, ended, typed

    def value(self, depth: int = 0) -> Any:
        first = self._peek()
        if first in _CLOSERS:
            if depth == MAX_DEPTH:
                raise self._malformed("it is nested too deeply")
            return self._compound(_CLOSERS[first], depth + 1)
        if first and first in _QUOTES:
            return self._string()
        word = self._take(_WORDS, "a value is missing").strip()
        if self._typed and _NUMBER.fullmatch(word):
            return json.loads(word)
        return _CONSTANTS.get(word.lower(), Bare(word)) if self._typed else Bare(word)

    def _compound(self, closer: str, depth: int) -> Any:
        start = self.at
        self.at += 1
        items: Any = [] if closer == "]" else {}
        # A reply that has ended may lack its last brackets.
        while (mark := self._peek()) not in (closer, "", "`"):
            if mark in "]}":
                if closer == "}" and self._typed:  # Models often forget a step's brace.
                    return items
                raise self._malformed(f"{closer} is missing")
            if closer == "]":
                items.append(self.value(depth))
            elif (key := self._key()) in items:
                raise self._malformed(f"the key {json.dumps(key)} stands twice")
            else:
                items[key] = self.value(depth)
            before = self.at
            if (mark := self._peek()) == ",":
                self.at += 1
            elif mark not in ("]", "}", "", "`", "{") and "\n" not in self._text[before : self.at]:
                raise self._malformed("a comma is missing, or a quote mark is not escaped")
        written = self._text[start : self.at].rstrip()
        if mark != closer and not self._typed:
            raise self._malformed(f"{closer} is missing")
        if mark != closer and written.endswith(","):
            raise self._malformed("it breaks off after a comma")
        if closer == "]" and _splits_a_number(written, items):
            raise self._malformed("a number in a list must have no comma in it")
        if mark == closer:
            self.at += 1
        return items

    def _key(self) -> str:
        is_quoted = self._peek() in _QUOTES
        key = self._string() if is_quoted else self._take(_KEY, "a key or } is missing").strip()
        if self._peek() not in (":", "="):
            raise self._malformed("a colon is missing")
        self.at += 1
        return key

    def _string(self) -> str:
        if not (found := STRING.match(self._text, self.at)):
            raise self._malformed("a quote mark is not closed") if self._ended else Unfinished()
        self.at = found.end()
        return unquoted(found[0])

    def _take(self, pattern: re.Pattern[str], problem: str) -> str:
        if not (found := pattern.match(self._text, self.at)):
            raise self._malformed(problem)
        self.at = found.end()
        return found[0]

    def _peek(self) -> str:
        gap = _GAP.match(self._text, self.at)
        self.at = gap.end() if gap else self.at
        if self._text[self.at : self.at + 2] in ("", "/") and not self._ended:
            raise Unfinished
        return self._text[self.at : self.at + 1]

    def _malformed(self, problem: str) -> Exception:
        is_open = not self._ended and "\n" not in self._text[self.at :]
        return Unfinished() if is_open else Malformed(problem, self._text, self.at)


def _splits_a_number(written: str, items: list[Any]) -> bool:
    """Whether a list has thousands separators, as `[1,000]` and `[1,200, 1,500]` do.

    `[1,200]` is two numbers, as it is in JSON.
    """
    if any(isinstance(item, list | dict) for item in items):
        return False
    plain = STRING.sub("", written)
    return any(group[0] == "0" or ", " in plain for group in _THOUSANDS.findall(plain))


def unquoted(string: str) -> str:
    """The text of a string. An escape that JSON does not know, as in a Windows path, is kept."""

    def plain(escape: re.Match[str]) -> str:
        return "'" if escape[0] == "\\'" else json.loads(f'"{escape[0]}"')

    text = re.sub(r"""(?:\\u[0-9a-fA-F]{4})+|\\["'\\/bfnrt]""", plain, string[1:-1])
    return text.encode(errors="replace").decode()


def inline(text: str) -> Any:
    """An argument of an XML or a text plan: text in quotes, or else `Bare`."""
    text = text.strip()
    if STRING.fullmatch(text):
        return unquoted(text)
    bare = Bare(text.strip("`") if re.fullmatch(r"`[^`]+`", text) else text)
    is_bracketed = bare[:1] in _CLOSERS
    if is_bracketed or "," in bare:
        is_tuple = bare[:1] + bare[-1:] == "()" and "(" not in STRING.sub("", bare[1:])
        whole = bare if is_bracketed else f"[{bare[1:-1] if is_tuple else bare}]"
        reader = Reader(whole, 0, ended=True, typed=False)
        with contextlib.suppress(Malformed):
            items = reader.value()
            if reader.at == len(whole):
                is_marked = all(type(i) is str or re.fullmatch(r"\$\d+", str(i)) for i in items)
                bare.items, bare.is_compound = items, is_bracketed or is_marked
    return bare
