"""What a document is made of. Every text in it is plain text, whoever wrote it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Words:
    text: str
    is_bold: bool = False
    anchor: str = ""
    """Of the heading or paragraph that these words cite."""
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
    tone: Literal["body", "aside", "label", "quote"] = "body"
    anchor: str = ""


@dataclass(frozen=True)
class Items:
    items: Sequence[Line]
    is_numbered: bool = False


@dataclass(frozen=True)
class Alert:
    """What the reader must know before all else."""

    text: str
    points: Sequence[str] = ()


@dataclass(frozen=True)
class Picture:
    png: bytes
    description: str
    caption: Line


@dataclass(frozen=True)
class Grid:
    names: Sequence[str]
    numeric: Sequence[bool]
    rows: Sequence[Sequence[str]]
    caption: Line = ()


@dataclass(frozen=True)
class Listing:
    text: str
    is_code: bool = False


Block = Heading | Paragraph | Items | Alert | Picture | Grid | Listing


@dataclass(frozen=True)
class Document:
    title: str
    byline: str
    body: Sequence[Block]
    appendix: Sequence[Block] = ()


def said(text: str, tone: Literal["body", "aside", "label", "quote"] = "body") -> Paragraph:
    return Paragraph([Words(text)], tone)


def listed_as(texts: Sequence[str]) -> list[Block]:
    return [Items([[Words(text)] for text in texts])] if texts else []


def text_of(line: Line) -> str:
    return "".join(words.text for words in line)
