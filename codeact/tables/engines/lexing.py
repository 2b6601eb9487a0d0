"""Spark SQL's literals and comments. Libraries disagree on where they end, so they are found here,
and no parser but Spark's sees what they hold."""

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


def lexed(query: str) -> tuple[str, str]:
    """The query without comments and hints; and the same with what stands in quotes blotted out."""
    clean, masked, at = [], [], 0
    while at < len(query):
        if not (found := _PIECE.match(query, at)):
            raise InputError(f"the query is not understood from {query[at : at + 30]!r}")
        kind, piece, at = found.lastgroup, found[0], found.end()
        if kind == "raw":
            piece = piece[1:].replace("\\", "\\\\")
        if kind in ("raw", "text"):  # the space parts it from a letter that would make it raw
            clean.append(f" {piece}")
            masked.append(f" '{'0' * (len(piece) - 2)}'")
        else:
            clean.append(piece := " " if kind == "gap" else piece)
            masked.append(f"`{'x' * (len(piece) - 2)}`" if kind == "name" else piece)
    return "".join(clean), "".join(masked)


def unquoted(name: str) -> str:
    """In lower case."""
    return (name[1:-1].replace("``", "`") if name.startswith("`") else name).lower()
