"""The clean copy of a document: what a reader needs, with no code and no marks of cells."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from codeact.render.document import blocks as b

_MARK = re.compile(r"(?i) ?\[cells? \d[^]\n]{0,60}\]| ?\(cell \d+\)")


def without_marks(text: str) -> str:
    return _MARK.sub("", text)


def clean_copy(document: b.Document) -> b.Document:
    """Return the document without its appendix, and without the marks that point there."""
    return replace(document, body=[*_cleaned(document.body)], appendix=())


def _cleaned(blocks: Sequence[b.Block]) -> Iterator[b.Block]:
    for block in blocks:
        match block:
            case b.Paragraph():
                yield replace(block, words=_line(block.words))
            case b.Items():
                yield replace(block, items=[*map(_line, block.items)])
            case b.Picture() | b.Grid():
                yield replace(block, caption=_line(block.caption))
            case b.Alert():
                yield replace(block, points=[*map(without_marks, block.points)])
            case b.Listing():
                yield replace(block, text=without_marks(block.text))
            case _:
                yield block


def _line(line: b.Line) -> b.Line:
    kept: list[b.Words] = []
    for words in line:
        plain = replace(words, anchor="") if _MARK.fullmatch(words.text) else words
        if kept and replace(kept[-1], text=plain.text) == plain:
            plain = replace(plain, text=kept.pop().text + plain.text)
        kept.append(plain)
    return [replace(words, text=text) for words in kept if (text := without_marks(words.text))]
