"""A question's spans as a tree with aligned figures. No figure is cut: names and remarks are."""

from rich.cells import cell_len
from rich.text import Text

from codeact.records.transcript import Span
from codeact.render.outline import FIGURES, Line, name_of, outline

MAX_LINES = 50
_STYLES = {"kept": "green", "failed": "red", "skipped": "yellow", "unfinished": "yellow"}


def tree(root: Span, width: int) -> list[Text]:
    every = outline(root)
    lines = every[:MAX_LINES]
    figures = [line.figures for line in lines]
    sizes = [max(map(len, column)) for column in zip(FIGURES, *figures, strict=True)]
    names = [_name(line) for line in lines]
    first = max(cell_len(name_of(root)), *(name.cell_len for name in names))
    first = min(first, max(12, width - sum(sizes) - 2 * len(sizes) - len("  unfinished")))

    def row(name: Text, cells: tuple[str, ...], remarks: Text) -> Text:
        name.truncate(first, overflow="ellipsis", pad=True)
        *numbers, last = zip(cells, sizes, strict=True)
        aligned = "".join(f"  {text:>{size}}" for text, size in numbers) + f"  {last[0]:{last[1]}}"
        remarks.truncate(max(1, width - first - len(aligned) - 2), overflow="ellipsis")
        made = Text.assemble(name, (aligned, "dim"), "  ", remarks)
        made.rstrip()
        return made

    rows = [row(Text(name_of(root), "bold"), FIGURES, Text())]
    rows += map(row, names, figures, map(_remarks, lines))
    if more := len(every) - len(lines):
        rows.append(Text(f"And {more:,} more; `codeact export last run.html` shows them.", "dim"))
    return rows


def _name(line: Line) -> Text:
    *outer, is_last = line.lasts
    branches = "".join("  " if ended else "│ " for ended in outer) + ("└ " if is_last else "├ ")
    style = "bold green" if line.is_kept else "dim" if line.outcome == "abandoned" else ""
    return Text.assemble((branches, "dim"), (line.name, style))


def _remarks(line: Line) -> Text:
    remarks = [Text(text, "" if line.is_kept else "dim") for text in line.remarks]
    # In a search, nearly every node is abandoned: the few that are kept say it all.
    if line.outcome and (line.outcome, line.span.opened.kind) != ("abandoned", "node"):
        remarks.insert(1 if line.score else 0, Text(line.outcome, _STYLES.get(line.outcome, "dim")))
    return Text.assemble((" · ", "dim")).join(remarks)
