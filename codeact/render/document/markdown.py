"""A document as one Markdown file. Its pictures lie at its end, so that it reads well as text."""

import base64
from collections.abc import Iterator
from urllib.parse import quote

from codeact.core.text import printable
from codeact.render.document import blocks as b
from codeact.render.document.markup import fenced, inline


def markdown(document: b.Document, seal: str = "") -> str:
    pictures: list[bytes] = []
    parts = [f"# {inline(document.title)}", f"*{inline(document.byline)}*"]
    for block in (*document.body, *document.appendix):
        parts += _parts(block, pictures)
    for number, png in enumerate(pictures, 1):
        parts.append(f"[chart-{number}]: data:image/png;base64,{base64.b64encode(png).decode()}")
    return printable("\n\n".join([*parts, *[f"<!-- {seal} -->"] * bool(seal)])) + "\n"


def _parts(block: b.Block, pictures: list[bytes]) -> Iterator[str]:
    match block:
        case b.Heading():
            yield f"{'#' * (block.level + 1)} {inline(block.text)}"
        case b.Paragraph(anchor=anchor) if anchor.startswith("cell-"):
            yield f"#### {inline(b.text_of(block.words))}"  # a heading is its own anchor anywhere
        case b.Paragraph(tone=tone):
            anchor = f'<a id="{block.anchor}"></a>' * bool(block.anchor)
            yield f"{'> ' * (tone == 'quote')}{anchor}{_line(block.words)}"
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
            yield from filter(None, [_line(block.caption)])
        case b.Listing():
            yield fenced(block.text, "python" if block.is_code else "text")


def _line(line: b.Line) -> str:
    return "".join(map(_words, line)).strip()


def _words(words: b.Words) -> str:
    if not (text := inline(words.text)):
        return " " * bool(words.text)
    text = f"**{text}**" if words.is_bold else text.replace("!", "\\!") if text[-1] == "!" else text
    if target := f"#{words.anchor}" if words.anchor else quote(words.url, "%/:?=&#+,;@~"):
        text = f"[{text}]({target})"
    return f"{' ' * words.text[0].isspace()}{text}{' ' * words.text[-1].isspace()}"
