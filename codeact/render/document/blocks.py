"""What a document is made of. Every text in it is plain text, whoever wrote it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from codeact.core.graph import Graph

Tone = Literal["body", "lead", "aside", "label", "quote", "doubt"]
"""How a paragraph looks. A `lead` is a short answer in large type, and an `aside` small print."""


@dataclass(frozen=True)
class Words:
    """A stretch of text in one style."""

    text: str
    is_bold: bool = False
    anchor: str = ""
    """The anchor of the paragraph that these words link to."""
    url: str = ""


Line = Sequence[Words]


@dataclass(frozen=True)
class Heading:
    text: str
    level: Literal[1, 2] = 1
    starts_page: bool = False


@dataclass(frozen=True)
class Paragraph:
    words: Line
    tone: Tone = "body"
    anchor: str = ""


@dataclass(frozen=True)
class Items:
    items: Sequence[Line]
    is_numbered: bool = False


@dataclass(frozen=True)
class Alert:
    """A box with what the reader must know before all else."""

    text: str
    points: Sequence[str] = ()


@dataclass(frozen=True)
class Picture:
    png: bytes
    description: str
    caption: Line = ()


@dataclass(frozen=True)
class Grid:
    """A table."""

    names: Sequence[str]
    numeric: Sequence[bool]
    rows: Sequence[Sequence[str]]
    caption: Line = ()
    bars: Sequence[tuple[float, float]] = ()
    """For a time line: where each row's bar starts and how long it is, in percent."""
    on_paper: Sequence["Grid"] = ()
    """A shorter and rounded form in parts that fit a page, for formats that cannot scroll."""


@dataclass(frozen=True)
class Listing:
    """Text in a fixed-width font."""

    text: str
    kind: Literal["code", "output", "error", "columns"] = "output"


@dataclass(frozen=True)
class Flowchart:
    """A graph, for Markdown. The other formats have no Mermaid to draw it, and leave it out."""

    title: str
    graph: Graph


@dataclass(frozen=True)
class Fold:
    """Blocks that open on a click. Only HTML has them; the other formats leave them out."""

    title: str
    blocks: Sequence["Block"]


Block = Fold | Heading | Paragraph | Items | Alert | Picture | Grid | Listing | Flowchart


@dataclass(frozen=True)
class Document:
    title: str
    byline: str
    body: Sequence[Block]
    appendix: Sequence[Block] = ()


def plain(text: str, tone: Tone = "body") -> Paragraph:
    return Paragraph([Words(text)], tone)


def bullets(texts: Sequence[str]) -> list[Block]:
    return [Items([[Words(text)] for text in texts])] if texts else []


def text_of(line: Line) -> str:
    return "".join(words.text for words in line)
