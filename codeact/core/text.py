"""Small helpers that put values into words, and make text safe to print."""

import difflib
import json
import os
import re
import textwrap
import unicodedata
from collections.abc import Iterable, Sequence, Sized
from typing import IO

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Return the text with control characters escaped, so that it cannot steer a terminal."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def wrapped(text: str, stream: IO[str]) -> str:
    """Return the text wrapped to a terminal's width. The rows of a table stay whole."""
    if not stream.isatty() or not (width := os.get_terminal_size(stream.fileno()).columns):
        return text
    wrapper = textwrap.TextWrapper(width, break_long_words=False, break_on_hyphens=False)
    return "\n".join(line if "  " in line else wrapper.fill(line) for line in text.split("\n"))


def quoted(text: str, limit: int = 60) -> str:
    """Return a value in quotes, on one line and cut short, so that it is visibly data."""
    return json.dumps(text[:limit], ensure_ascii=False) + ("…" if len(text) > limit else "")


def listed(items: Sequence[object], limit: int = 6) -> str:
    """Return the items as in a sentence: `a, b and 3 more`."""
    shown = [str(item) for item in items[:limit]]
    if len(items) > limit:
        shown.append(f"{len(items) - limit:,} more")
    return " and ".join(filter(None, (", ".join(shown[:-1]), *shown[-1:])))


def counted(count: int, noun: str) -> str:
    """Return the count with its noun: `1 row`, `1,200 rows`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def plural(noun: str, items: Sized) -> str:
    """The noun, with an s if there are several items."""
    return f"{noun}s" if len(items) > 1 else noun


def words(name: str) -> list[str]:
    """Return a name's words, which are the same for `orderDate`, `order_date` and `Order date`."""
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def without_accents(text: str) -> str:
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))


def closest(wanted: str, names: Iterable[str]) -> str | None:
    """Return the name that `wanted` is probably a typo of, if any."""
    folded = {name.casefold(): name for name in names}
    return next((folded[n] for n in difflib.get_close_matches(wanted.casefold(), folded, 1)), None)


def nearest(wanted: str, names: Iterable[str]) -> str:
    """Return a list of names to offer for a wrong one: all if they are few, else the likeliest."""
    offered = list(names)
    if len(offered) > 15:
        offered = difflib.get_close_matches(wanted, offered, len(offered), 0)
    return listed([quoted(name) for name in offered], 15)


def start_of(text: str, length: int) -> str:
    """Return the text's start, cut between words, since half a figure is another figure."""
    return re.sub(r"[\w.,]{0,40}\Z", "", text[:length])
