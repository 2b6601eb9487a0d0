"""Reads a writer's Markdown into passages of plain text, and writes them back.

Headings, lists and bold type are the only markup that is kept.
"""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

from codeact.core.events import Passage
from codeact.records.report_state import JOINER, MARK
from codeact.review.grounding.sentences.sentence import sentence_ends

MAX_CHARS = 40_000
HEADINGS, LISTED, PLACED = ("heading", "subheading"), ("bullet", "numbered"), ("chart", "table")
_FENCED = re.compile(r"(?s)\A[^#]{0,300}?^(`{3,})(?:markdown|md)?\s*\n(#.*)\n\1[^`]*\Z", re.M)
_REFERENCES = re.compile(
    r"(?i)\W*(\d+\W+)?(references|sources|bibliography|citations|works cited|further reading)\W*"
)
_PLACED = re.compile(r"(?i)!?\[(chart|table|figure):? ?(?:from |of )?cell:? ?(\d{1,9})\]")
_CITED = re.compile(
    r"(?i)[\[(【](?:see |from )?((?:(?:cells?|sources?):? ?\d{1,9}(?:(?:[-–,;&]| |and)+\d{1,9})*"
    r"(?:[,;&]| |and)*)+)[\])】]"
)
_MARKS = rf"(?: ?{MARK.pattern})+"
_PLEASANTRY = re.compile(r"(?i)(?:please )?let me know\b|i hope this|would you like (?:me|any)")


@dataclass
class ReportDraft:
    title: str = ""
    passages: list[Passage] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)


def read_draft(reply: str) -> ReportDraft:
    reply = reply[:MAX_CHARS].replace(JOINER, "")
    fenced = _FENCED.match(reply)
    parser = MarkdownIt("commonmark", {"html": False}).enable("table")
    parser.disable(["reference", "code"])
    parser.validateLink = lambda url: True  # type: ignore[method-assign]  # The check sees all.
    draft, within = ReportDraft(), list[Token]()
    opens_item = False
    for token in parser.parse(fenced[2] if fenced else reply):
        within = [*within, token] if token.nesting > 0 else within[: len(within) + token.nesting]
        tags = [outer.tag for outer in within]
        opens_item |= token.type == "list_item_open"
        if token.type == "table_open":
            draft.faults.append("A table was typed. Set one with [table: cell N].")
        elif token.type == "fence":
            draft.faults.append("A block of code or output was typed.")
        if token.type != "inline" or "table" in tags:
            continue
        text = _plain_text(token)
        if tags[-1] == "h1" and not draft.title and _is_preamble(draft.passages):
            draft.title, draft.passages = text.replace("**", ""), []
        elif re.fullmatch(r"h\d", tags[-1]) or _REFERENCES.fullmatch(text):
            kind: Any = "heading" if tags[-1] in ("h1", "h2") else "subheading"
            draft.passages.append(Passage(kind, with_plain_marks(text.replace("**", ""))))
        elif not _PLEASANTRY.match(text):
            lists = [tag for tag in tags if tag in ("ul", "ol")]
            kind = "numbered" if lists[:1] == ["ol"] else "bullet" if lists else "paragraph"
            # What hangs under an item joins it, or a numbered list would begin anew.
            is_under = len(lists) > 1 or (bool(lists) and not opens_item)
            _add(draft.passages, kind, text, is_under)
        opens_item = False
    draft.passages = [*_without_references(draft.passages)]
    return draft


def _is_preamble(passages: Sequence[Passage]) -> bool:
    """Whether the passages are only a lead-in, such as "Here is the report:"."""
    return len(passages) < 2 and all(
        p.kind == "paragraph" and not MARK.search(p.text) for p in passages
    )


def _without_references(passages: Sequence[Passage]) -> Iterator[Passage]:
    """Drop the writer's list of sources, which codeact makes itself. Findings under it stay."""
    heading: Passage | None = None
    is_listing = False
    for passage in passages:
        if passage.kind in HEADINGS:
            is_listing = bool(_REFERENCES.fullmatch(passage.text))
            heading = passage if is_listing else None
            yield from [] if is_listing else [passage]
        elif is_listing and re.match(r"[^[]+\[cell ", passage.text):
            yield from filter(None, (heading, passage))
            heading = None
        elif not is_listing or (passage.kind not in LISTED and not passage.text.startswith("[")):
            yield passage


def _add(passages: list[Passage], kind: Any, text: str, is_under: bool) -> None:
    placed = [
        Passage("table" if found[1].lower() == "table" else "chart", f"[cell {int(found[2])}]")
        for found in _PLACED.finditer(text)
    ]
    # A chart that is placed inside a sentence is a citation too.
    is_alone = not re.search(r"\w", _PLACED.sub("", text))
    text = "" if is_alone else with_plain_marks(_PLACED.sub(r"[cell \2]", text))
    if text and is_under and passages and passages[-1].kind == kind:
        before = passages.pop().text
        text = f"{before}{'' if before.rstrip('*')[-1:] in '.:!?' else '.'} {text}"
    passages += [Passage(kind, text), *placed] if text else placed


def _plain_text(inline: Token) -> str:
    """Return a line's text. A link's address stands beside its words, for the check to find."""
    parts, address = [], ""
    for token in inline.children or ():
        match token.type:
            case "text" | "code_inline":
                parts.append(token.content.replace("**", f"*{JOINER}*"))
            case "softbreak" | "hardbreak":
                parts.append(" ")
            case "strong_open" | "strong_close":
                parts.append("**")
            case "link_open":
                address, start = str(token.attrs["href"]), len(parts)
            case "link_close":
                words = "".join(parts[start:])
                parts[start:] = [f"[{words}]" if _CITED.fullmatch(f"[{words}]") else words]
                if address != words and not address.startswith("#"):
                    parts.append(f" ({address})")
            case "image":
                placed = _PLACED.fullmatch(f"[{token.content}]")
                parts.append(placed[0] if placed else f"[picture {token.attrs['src']}]")
    return " ".join("".join(parts).split())


def with_plain_marks(text: str) -> str:
    """Return the text with each citation in its own brackets, before its sentence's full stop."""

    def apart(found: re.Match[str]) -> str:
        marks, kind = [], ""
        for part in re.finditer(r"(?i)(cell|source)|(\d+)(?:[-–](\d+))?", found[1]):
            kind = (part[1] or kind).lower()
            first = int(part[2] or 0)
            last = min(int(part[3] or first), first + 20)
            marks += [f"[{kind} {n}]" for n in range(first, max(first, last) + 1) if part[2]]
        return " ".join(marks)

    text = re.sub(
        r"(?<![\w\[])(cell|source) (\d{1,9})\b(?![.,]\d|\])", r"[\1 \2]", _CITED.sub(apart, text)
    )
    text = re.sub(
        rf"([.!?])(\**)({_MARKS})\.?(?=\s|\Z)", lambda m: f"{m[2]} {m[3].strip()}{m[1]}", text
    )
    return re.sub(rf"(?<=[^\s(])(?={MARK.pattern})", " ", text)


def sentences_in(text: str) -> Iterator[str]:
    """Yield a text's sentences. Each closes its own bold type, so that any can be left out."""
    ends = sentence_ends(text)
    open_bold = ""
    for start, end in zip([0, *ends], [*ends, len(text)], strict=True):
        sentence = open_bold + text[start:end].strip()
        open_bold = "**" if sentence.count("**") % 2 else ""
        if sentence.strip("*"):
            yield sentence + open_bold


def as_markdown(title: str, passages: Sequence[Passage]) -> str:
    """Return a draft as Markdown, for a model or the trace."""
    parts = [f"# {title}"]
    for kind, run in itertools.groupby(passages, lambda passage: passage.kind):
        texts = [passage.text.replace(JOINER, "") for passage in run]
        if kind in PLACED:
            parts += (f"[{kind}: {text[1:]}" for text in texts)
        elif kind in LISTED:
            items = enumerate(texts, 1)
            parts.append("\n".join(f"- {t}" if kind == "bullet" else f"{n}. {t}" for n, t in items))
        else:
            parts += ({"heading": "## ", "subheading": "### "}.get(kind, "") + t for t in texts)
    return "\n\n".join(parts)


def literal(text: str) -> str:
    """Escape text from the data or the web, so that it cannot pass for a citation or bold type."""
    return re.sub(r"\[(?=cell|source)|\*", rf"\g<0>{JOINER}", " ".join(text.split()))
