"""Finds Spark SQL's literals and comments.

Libraries disagree on where these end, so no parser but Spark's may see what they hold.
"""

import re

from codeact.core.errors import InputError

_PIECE = re.compile(
    r"""(?sx) (?P<gap> (?: \s | --[^\r\n]* | /\*.*?\*/ )+ )
    | (?P<raw> [rR] (?: '[^']*' | "[^"]*" ) )
    | (?P<text> '(?: [^'\\] | \\. | '' )*' | "(?: [^"\\] | \\. | "" )*" )
    | (?P<hex> [xX]'[0-9a-fA-F]*' )
    | (?P<name> `(?: [^`] | `` )*` )
    | (?P<plain> \w+ | (?!/\*) [-+*/%&|^~!<>=.,;:()\[\]] )"""
)


def mask_literals(query: str) -> tuple[str, str]:
    """Return the query without comments and hints, and a copy with quoted text blotted out."""
    clean, masked, at = [], [], 0
    while at < len(query):
        if not (found := _PIECE.match(query, at)):
            raise InputError(f"the query is not understood from {query[at : at + 30]!r}")
        kind, piece, at = found.lastgroup, found[0], found.end()
        if kind == "raw":
            piece = piece[1:].replace("\\", "\\\\")
        if kind in ("raw", "text"):  # The space parts it from a letter that would make it raw.
            clean.append(f" {piece}")
            masked.append(f" '{'0' * (len(piece) - 2)}'")
        else:
            clean.append(piece := " " if kind == "gap" else piece)
            masked.append(f"`{'x' * (len(piece) - 2)}`" if kind == "name" else piece)
    return "".join(clean), "".join(masked)


def unquoted(name: str) -> str:
    """Return an identifier without its backticks, in lower case."""
    return (name[1:-1].replace("``", "`") if name.startswith("`") else name).lower()
