"""Where a message advises `--match`, the page has a button for it."""

import re
import shlex
from dataclasses import dataclass

from codeact.core.text import quoted

_ADVISED = re.compile(r"""--match ((?:'[^']*'|"'")+|[\w@%+=:,./-]+?(?=[.;,]?(?:\s|$)))""")


@dataclass(frozen=True)
class Match:
    new: str
    old: str
    label: str


def matches_in(message: str) -> list[Match]:
    """Return the matches that `match_option` has written into a message."""
    given = (shlex.split(found)[0] for found in _ADVISED.findall(message) if found != "NEW=OLD")
    pairs = dict.fromkeys(one.partition("=")[::2] for one in given if "=" in one)
    return [Match(new, old, _label(new, old)) for new, old in pairs]


def _label(new: str, old: str) -> str:
    if new == old:
        return f"Take {quoted(old)} as it is"
    return f"{quoted(new)} is the same as {quoted(old)}"
