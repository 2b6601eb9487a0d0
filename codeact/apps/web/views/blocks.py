"""A document's blocks as JSON. Every text stays text: the page never gets markup."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from pygments.lexers.python import PythonLexer
from pygments.token import Comment, Keyword, Number, Operator, String

from codeact.core.events import Citation
from codeact.core.text import printable
from codeact.render.document import blocks as b

Json = dict[str, Any]

MAX_COLOURED_CHARS = 20_000
_LEXER = PythonLexer(stripnl=False, ensurenl=False)
_COLOURS: dict[Any, str] = {
    Comment: "comment",
    String: "string",
    Number: "number",
    Keyword: "keyword",
}
_COLOURS[Operator.Word] = "keyword"


class Figures:
    """Finds an answer's cited figures in its words, so that each can be clicked."""

    def __init__(self, citations: Sequence[Citation] = (), shown: Mapping[str, str] = {}) -> None:
        """`shown` has the figures that are written in a format, by their citations' texts."""
        self._citations = citations
        self._places: dict[str, list[int]] = {}
        for index, citation in enumerate(citations):
            # A mere label, such as a product's name, is marked only if nothing supports it.
            is_number = any(map(str.isdigit, citation.figure))
            is_computed = is_number and citation.source not in ("question", "code")
            if is_computed or (citation.figure.strip() and citation.source is None):
                for text in {citation.figure, shown.get(citation.figure, citation.figure)}:
                    self._places.setdefault(text, []).append(index)
        longest_first = map(re.escape, sorted(self._places, key=len, reverse=True))
        self._pattern = re.compile(rf"(?<![\w.,])({'|'.join(longest_first)})(?!\w|[.,]\d)")

    def marked(self, words: b.Words) -> list[Json]:
        pieces = self._pattern.split(words.text) if self._places else [words.text]
        marked = []
        for at, text in enumerate(pieces):
            piece: Json = {"text": text, "bold": words.is_bold}
            if words.anchor:
                piece["mark"] = words.anchor
            if at % 2:
                places = self._places[text]  # A figure that is written twice may be cited twice.
                piece |= self.mark(places.pop(0) if len(places) > 1 else places[0])
            if text:
                marked.append(piece)
        return marked

    def mark(self, index: int) -> Json:
        return {"figure": index, "unsupported": self._citations[index].source is None}


def blocks_view(
    blocks: Iterable[b.Block], figures: Figures, picture_address: str = ""
) -> list[Json]:
    """Return the blocks. Pictures are fetched by their number after `picture_address`."""

    def line(words: b.Line) -> list[Json]:
        return [piece for some in words for piece in figures.marked(some)]

    views: list[Json] = []
    pictures = 0
    for block in blocks:
        match block:
            case b.Heading():
                views.append({"kind": "heading", "text": block.text, "level": block.level})
            case b.Paragraph():
                views.append({"kind": "paragraph", "words": line(block.words), "tone": block.tone})
            case b.Items():
                items = [*map(line, block.items)]
                views.append({"kind": "items", "items": items, "numbered": block.is_numbered})
            case b.Alert():
                views.append({"kind": "alert", "text": block.text, "points": [*block.points]})
            case b.Listing():
                views.append({"kind": "listing", "words": line([b.Words(block.text)])})
            case b.Grid():
                cells = [[line([b.Words(text)]) for text in row] for row in block.rows]
                views.append({"kind": "table", **grid_view(block), "cells": cells})
            case b.Picture():
                address = f"{picture_address}/{pictures}"
                views.append({"kind": "picture", **picture_view(block, address)})
                pictures += 1
    return views


def grid_view(grid: b.Grid) -> Json:
    rows, caption = [[*row] for row in grid.rows], _unmarked(grid.caption)
    return {"names": [*grid.names], "numeric": [*grid.numeric], "rows": rows, "caption": caption}


def picture_view(picture: b.Picture, address: str) -> Json:
    """Return a picture with its size from the PNG header, so that the page does not jump."""
    width, height = (int.from_bytes(picture.png[at : at + 4]) for at in (16, 20))
    size = {"width": width, "height": height}
    caption = _unmarked(picture.caption)
    return {"address": address, "description": picture.description, "caption": caption, **size}


def _unmarked(line: b.Line) -> list[Json]:
    return [piece for words in line for piece in Figures().marked(words)]


def code_view(code: str) -> list[tuple[str, str]]:
    """Return Python as stretches of text, each with the name of its colour."""
    code, stretches = printable(code), list[tuple[str, str]]()
    if len(code) > MAX_COLOURED_CHARS:
        return [("", code)]
    for token, text in _LEXER.get_tokens(code):
        colour = next((name for kind, name in _COLOURS.items() if token in kind), "")
        if stretches and stretches[-1][0] == colour:
            text = stretches.pop()[1] + text
        stretches.append((colour, text))
    return stretches
