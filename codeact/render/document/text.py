"""A document's body as plain text, for a terminal."""

from collections.abc import Iterable, Iterator

from rich.cells import cell_len

from codeact.render.document import blocks as b


def plain_text(document: b.Document) -> str:
    return text_of(
        [b.Listing(f"{_underlined(document.title, '=')}\n{document.byline}"), *document.body]
    )


def text_of(blocks: Iterable[b.Block]) -> str:
    return "\n\n".join(part for block in blocks for part in _parts(block))


def _parts(block: b.Block) -> Iterator[str]:
    match block:
        case b.Heading():
            yield _underlined(block.text, "-") if block.level == 1 else block.text
        case b.Paragraph():
            yield "".join(f"{w.text} <{w.url}>" if w.url else w.text for w in block.words)
        case b.Items():
            items = enumerate(map(b.text_of, block.items), 1)
            yield "\n".join(f"{n}. {t}" if block.is_numbered else f"- {t}" for n, t in items)
        case b.Alert():
            yield "\n- ".join([block.text, *block.points])
        case b.Picture():
            yield f"({b.text_of(block.caption)})"
        case b.Grid():
            yield "\n".join([*_lined_up(block), b.text_of(block.caption)]).rstrip()
        case b.Listing():
            yield block.text


def _underlined(text: str, mark: str) -> str:
    return f"{text}\n{mark * min(cell_len(text), 80)}"


def _lined_up(grid: b.Grid) -> Iterator[str]:
    rows = [grid.names, *grid.rows]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        gaps = (" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True))
        cells = zip(row, gaps, grid.numeric, strict=True)
        yield "  ".join(gap + cell if right else cell + gap for cell, gap, right in cells).rstrip()
