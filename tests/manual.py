"""Reads the examples, commands, links and anchors out of the project's Markdown pages."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), ROOT / "CHANGELOG.md"]


@dataclass(frozen=True)
class Block:
    """A fenced block. `excuse` is the reason in a `<!-- not run: REASON -->` line above it."""

    language: str
    code: str
    line: int
    excuse: str | None


def _tokens(markdown):
    return MarkdownIt().enable("table").parse(markdown)


def _inline_tokens(markdown):
    return [child for token in _tokens(markdown) for child in token.children or ()]


def blocks_in(markdown):
    blocks, previous = [], ""
    for token in _tokens(markdown):
        if token.type == "fence":
            excuse = re.fullmatch(r"<!-- not run: (.+) -->\s*", previous)
            blocks.append(Block(token.info, token.content, token.map[0] + 1, excuse and excuse[1]))
        previous = token.content
    return blocks


def commands_in(markdown):
    """The arguments of each `codeact COMMAND ...`, in shell blocks and in running text."""
    lines = [token.content for token in _inline_tokens(markdown) if token.type == "code_inline"]
    for block in blocks_in(markdown):
        if block.language == "sh":
            lines += block.code.replace("\\\n", " ").splitlines()
    found = (re.match(r"(?:\w+=\S+ +)*codeact ([a-z].*)", line) for line in lines)
    return [shlex.split(match[1], comments=True) for match in found if match]


def links_in(markdown):
    """The targets of the links and pictures that lie within the project."""
    tokens = [token for token in _inline_tokens(markdown) if token.type in ("link_open", "image")]
    targets = [token.attrs.get("href") or token.attrs["src"] for token in tokens]
    return [target for target in targets if not target.startswith(("http://", "https://"))]


def anchors_in(markdown):
    """The headings' anchors, as GitHub makes them."""
    tokens = _tokens(markdown)
    titles = [tokens[at + 1].content for at, one in enumerate(tokens) if one.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def broken_links(markdown, page):
    """The targets that name a missing file or heading, where `markdown` is the text of `page`."""
    broken = []
    for target in links_in(markdown):
        name, _, anchor = target.partition("#")
        path = page.parent / name if name else page
        if not path.exists() or (anchor and anchor not in anchors_in(path.read_text())):
            broken.append(target)
    return broken
