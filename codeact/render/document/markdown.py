"""A document as one Markdown file. Its pictures lie at its end, so that it reads well as text."""

import base64
import html
import re
from collections.abc import Iterable, Iterator
from urllib.parse import quote

from codeact.core.graph import mermaid
from codeact.core.text import printable
from codeact.render.document import blocks as b


def markdown(document: b.Document, seal: str = "") -> str:
    title = f"# {inline(document.title)}\n\n*{inline(document.byline)}*"
    parts = [title, markdown_of([*document.body, *document.appendix])]
    if seal:
        parts.append(f"<!-- {seal} -->")
    return printable("\n\n".join(parts)) + "\n"


def markdown_of(blocks: Iterable[b.Block]) -> str:
    pictures: list[bytes] = []
    parts = [part for block in blocks for part in _parts(block, pictures) if part]
    for number, png in enumerate(pictures, 1):
        parts.append(f"[chart-{number}]: data:image/png;base64,{base64.b64encode(png).decode()}")
    return "\n\n".join(parts)


def inline(text: str) -> str:
    """Return text on one line, escaped so that no link, picture, HTML or formula comes of it."""
    marked = re.sub(r"[\\`*\[\]|~#$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))
    # A list or a rule must not start here, nor a bare address become a link.
    starts = r"^(\d*)([-+=.)])(?=[\s=-]|$)|(?<=\w)(:)(?=//)|(?<=www)(\.)"
    marked = re.sub(starts, lambda found: f"{found[0][:-1]}\\{found[0][-1]}", marked)
    return html.escape(marked, quote=False)


def _fenced(text: str, language: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def _parts(block: b.Block, pictures: list[bytes]) -> Iterator[str]:
    match block:
        case b.Heading():
            yield f"{'#' * (block.level + 1)} {inline(block.text)}"
        case b.Paragraph(tone=tone, anchor=anchor):
            text = _line(block.words)
            # A heading is its own anchor in any viewer, if its words spell that anchor.
            if anchor and anchor != text.lower().replace(" ", "-"):
                text = f'<a id="{anchor}"></a>{text}'
            yield {"label": "#### ", "quote": "> ", "doubt": "> "}.get(tone, "") + text
        case b.Items():
            items = enumerate(map(_line, block.items), 1)
            yield "\n".join(f"{n}. {t}" if block.is_numbered else f"- {t}" for n, t in items)
        case b.Alert():
            points = (f"\n> - {inline(point)}" for point in block.points)
            yield f"> **{inline(block.text)}**{''.join(points)}"
        case b.Picture():
            pictures.append(block.png)
            yield f"![{inline(block.description)}][chart-{len(pictures)}]"
            yield _line(block.caption)
        case b.Grid():
            rule = "|" + "".join("--:|" if numeric else "---|" for numeric in block.numeric)
            head, *rows = (f"| {' | '.join(map(inline, r))} |" for r in (block.names, *block.rows))
            yield "\n".join([head, rule, *rows])
            yield _line(block.caption)
        case b.Listing():
            yield _fenced(block.text, "python" if block.kind == "code" else "text")
        case b.Flowchart():
            yield f"{inline(block.title)}:"
            yield _fenced(mermaid(block.graph), "mermaid")


def _line(line: b.Line) -> str:
    return "".join(map(_words, line)).strip()


def _words(words: b.Words) -> str:
    if not (text := inline(words.text)):
        return " " if words.text else ""
    if words.is_bold:
        text = f"**{text}**"
    elif text.endswith("!"):  # Before a link, it would make a picture of it.
        text = text.replace("!", "\\!")
    if target := f"#{words.anchor}" if words.anchor else quote(words.url, "%/:?=&#+,;@~"):
        text = f"[{text}]({target})"
    before, after = (" " if end.isspace() else "" for end in (words.text[0], words.text[-1]))
    return before + text + after
