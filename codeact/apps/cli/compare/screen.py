"""A comparison's tables on a terminal. No figure is cut or wrapped: a wide table comes in parts."""

import textwrap
from collections.abc import Iterator

from rich.cells import cell_len
from rich.text import Text

from codeact.core.text import printable
from codeact.workflows.compare.result_tables import Naming, ResultTable, result_tables
from codeact.workflows.compare.summary import JsonDict

GAP = 2
MAX_ANSWER = 300


def lines(summary: JsonDict, width: int) -> list[Text]:
    blocks = [[*_table(grid, width)] for grid in result_tables(summary)]
    if summary["questions"] == 1 and summary["trials"]:
        blocks.insert(0, [*_answers(summary, width)])
    return [line for block in blocks for line in (Text(), *block)][1:]


def _answers(summary: JsonDict, width: int) -> Iterator[Text]:
    def cells(trial: JsonDict) -> list[str]:
        return ["right" if trial["right"] else trial["cause"] or trial["status"], trial["answer"]]

    groups = Naming(summary["results"]).rows(summary["trials"], cells)
    rows = [row for some in groups.values() for row in some]
    sizes = [max(cell_len(row[at]) for row in rows) + GAP for at in (0, 1)]
    yield Text("Answers", "bold")
    for heading, some in groups.items():
        yield from _heading(heading)
        for name, verdict, answer in some:
            start = f"{_indent(heading)}{name:{sizes[0]}}{verdict:{sizes[1]}}"
            shown = printable(answer[:MAX_ANSWER] + "…" if len(answer) > MAX_ANSWER else answer)
            room = max(width - len(start), 20)
            parts = [part for line in shown.split("\n") for part in textwrap.wrap(line, room)]
            for at, part in enumerate(parts or [""]):
                yield Text((" " * len(start) if at else printable(start)) + part)


def _table(grid: ResultTable, width: int) -> Iterator[Text]:
    rows = [
        [_indent(name) + row[0], *row[1:]] for name, some in grid.groups.items() for row in some
    ]
    first, *sizes = (
        max(map(cell_len, column)) for column in zip([grid.title, *grid.names], *rows, strict=True)
    )
    # A label that would crowd the figures out has a line to itself.
    first = min(first, max(width - sum(sizes) - GAP * len(sizes), width // 4, len(grid.title)))

    def line(label: Text, cells: list[str], part: list[int], style: str = "") -> Text:
        text = "".join(" " * (GAP + sizes[at] - cell_len(cells[at])) + cells[at] for at in part)
        return Text.assemble(label, " " * (first - label.cell_len), (printable(text), style))

    for part in _parts(sizes, width - first):
        if part[0] > 0:
            yield Text()
        yield line(Text(grid.title, "bold"), grid.names, part, "cyan")
        for heading, some in grid.groups.items():
            yield from _heading(heading)
            for name, *cells in some:
                label = Text(printable(_indent(heading) + name))
                if label.cell_len > first:
                    yield label
                    label = Text()
                yield line(label, cells, part)
    yield from (Text(note, "dim") for note in textwrap.wrap(grid.note, width))


def _parts(sizes: list[int], room: int) -> list[list[int]]:
    """Return the columns' positions, in groups that each fit the room."""
    parts: list[list[int]] = []
    for at, size in enumerate(sizes):
        if not parts or sum(GAP + sizes[one] for one in parts[-1]) + GAP + size > room:
            parts.append([])
        parts[-1].append(at)
    return parts


def _heading(heading: str) -> list[Text]:
    return [Text(printable(heading), "cyan")] if heading else []


def _indent(heading: str) -> str:
    return " " * GAP if heading else ""
