"""A table as `inspect` and chat's `/tables` show it: for a person, or as a JSON record."""

import sys
from collections.abc import Sequence
from dataclasses import asdict

import pyarrow as pa
import rich.table
from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from codeact.agent.prompting.profile.columns import cell_text, contents
from codeact.core.settings.read_options import TYPES
from codeact.core.table.catalog import Catalog
from codeact.core.table.facts import column_type
from codeact.core.table.record import Table
from codeact.core.text import counted, listed, printable, quoted

SHOWN_ROWS = 5
SHOWN_NOTES = 20
_DELIMITERS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
_FORMATS = {"delimited": "text", "json": "JSON", "parquet": "Parquet"}


def _type(kind: pa.DataType) -> str:
    """Return a column's type in the words of --type."""
    name = "text" if pa.types.is_null(kind) else column_type(kind)
    return name if name in TYPES else "other"


def as_record(table: Table) -> dict[str, object]:
    """Return the table's entry in `inspect --json`."""
    origin = table.origin
    columns = zip(table.data.column_names, table.data.columns, strict=True)
    return {
        "name": table.name,
        "file": origin.file and origin.file.label,
        "sheet": origin.sheet,
        "stacked": [
            {"file": one.file and one.file.label, "sheet": one.sheet, "rows": len(one.lines or ())}
            for one in origin.stacked
        ],
        "format": origin.format,
        "encoding": origin.encoding,
        "delimiter": origin.delimiter,
        "header_rows": origin.header_lines,
        "rows": table.rows,
        "columns": [
            {"name": name, "type": _type(cells.type), "unit": table.units.get(name)}
            | {"missing": table.facts(name).missing}
            for name, cells in columns
        ],
        "notes": [str(note) for note in table.notes],
        "warnings": table.warnings,
        "database": table.catalog and _catalog_record(table.catalog),
    }


def _catalog_record(catalog: Catalog[Table]) -> dict[str, object]:
    return {
        "name": catalog.database,
        "is_view": catalog.is_view,
        "count": catalog.count,
        "comment": catalog.comment,
        "types": catalog.types,
        "primary_key": catalog.primary_key,
        "foreign_keys": [*map(asdict, catalog.foreign_keys)],
    }


def show_tables(tables: Sequence[Table], meanings: str) -> None:
    console = Console(highlight=False, width=None if sys.stdout.isatty() else 160)
    with console.capture() as page:
        for table in tables:
            console.line(table is not tables[0])
            _describe(console, table)
        _list(
            console,
            "Notes for the model",
            [line.removeprefix("- ") for line in meanings.splitlines() if line],
            "",
        )
    print(*map(str.rstrip, page.get().splitlines()), sep="\n")


def _describe(console: Console, table: Table) -> None:
    rows = table.catalog.size(table.rows) if table.catalog else counted(table.rows, "row")
    size = f"{rows}, {counted(table.data.num_columns, 'column')}"
    console.print(_text(table.name, "bold"), _text(f" {size}"), soft_wrap=True)
    console.print(_text(_origin(table), "dim"), soft_wrap=True)
    for part in (_columns, _rows) if len(table.data) else (_columns,):
        console.print(Padding(part(table, console.width - 2), (1, 0, 0, 2), expand=False))
    changes = [str(note) for note in table.notes if not note.doubt]
    if len(changes) > SHOWN_NOTES:
        changes[SHOWN_NOTES:] = [f"And {len(changes) - SHOWN_NOTES} more; --json lists all."]
    doubts = [str(note) for note in table.notes if note.doubt]
    if table.catalog:
        _list(console, "Keys", _keys(table.catalog), "")
        _list(console, "Notes", [*filter(None, [table.catalog.comment]), *changes], "")
    else:
        _list(console, "Changes", changes or ([] if doubts else ["None."]), "")
    _list(console, "Warnings", doubts, "yellow")


def _keys(catalog: Catalog[Table]) -> list[str]:
    keys = [f"Primary: {', '.join(catalog.primary_key)}"] if catalog.primary_key else []
    return keys + [
        f"{', '.join(key.columns)} → {key.table} ({', '.join(key.targets)})"
        for key in catalog.foreign_keys
    ]


def _origin(table: Table) -> str:
    """Return the line that says where the table came from, and how it was read."""
    origin, lines = table.origin, table.origin.header_lines
    elsewhere = origin.label if table.is_elsewhere or origin.stacked else ""
    facts = [
        origin.file.label if origin.file else elsewhere,
        origin.sheet and f"sheet {origin.sheet}",
    ]
    facts += [_FORMATS.get(origin.format, origin.format), origin.encoding]
    facts += [origin.delimiter and _DELIMITERS.get(origin.delimiter, quoted(origin.delimiter))]
    if table.catalog:
        facts += ["a view" if table.catalog.is_view else None]
    elif table.engine:
        facts.append(table.engine.location)
    if table.totals_of:
        facts.append(f"the totals of {table.totals_of}")
    elif lines:
        word = "line" if origin.sheet is None else "row"
        facts.append(f"header on {word}{'s' if len(lines) > 1 else ''} {listed(lines)}")
    return " · ".join(filter(None, facts))


def _columns(table: Table, width: int) -> rich.table.Table:
    grid = _grid("column", "type", "missing", "values")
    grid.columns[0].overflow, grid.columns[0].no_wrap = "fold", False
    grid.columns[2].justify = "right"
    names = min(max(map(len, ["column", *table.data.column_names])), width // 2)
    grid.columns[0].max_width, grid.columns[3].max_width = names, max(12, width - names - 26)
    for name, cells in zip(table.data.column_names, table.data.columns, strict=True):
        kind = _type(cells.type) + (f" ({table.units[name]})" if name in table.units else "")
        missing = f"{gaps:,}" if (gaps := table.facts(name).missing) else ""
        grid.add_row(*map(_text, (name, kind, missing, contents(table, name, private=False))))
    return grid


def _rows(table: Table, width: int) -> rich.table.Table:
    """Return the first rows, in as many columns as fit."""
    head, grid = table.data.slice(0, SHOWN_ROWS), _grid()
    columns: list[list[str]] = []
    for name, cells in zip(head.column_names, head.columns, strict=True):
        texts = [
            v if isinstance(v, str) else "" if v is None else cell_text(v)
            for v in cells.to_pylist()
        ]
        needed = min(28, max(_text(text[:40]).cell_len for text in (name, *texts)))
        if (width := width - needed - 2) < 1 and columns:
            grid.add_column("…")
            break
        numeric = _type(cells.type) in ("integer", "number")
        grid.add_column(
            _text(name), justify="right" if numeric else "left", no_wrap=True, max_width=28
        )
        columns.append(texts)
    for row in zip(*columns, strict=True):
        grid.add_row(*(_text(text[:200]) for text in row))
    return grid


def _grid(*names: str) -> rich.table.Table:
    grid = rich.table.Table(box=None, pad_edge=False, header_style="cyan")
    for name in names:
        grid.add_column(name, no_wrap=True)
    return grid


def _list(console: Console, title: str, items: list[str], style: str) -> None:
    if items:
        console.print(Text(f"\n  {title}", f"bold {style}"))
    for item in items:
        if console.is_terminal:
            row = rich.table.Table.grid(padding=(0, 1))
            row.add_row("  -", _text(item, style))
            row.columns[1].overflow = "fold"
            console.print(row)
        else:
            console.print(_text(f"  - {item}"), soft_wrap=True)


def _text(text: str, style: str = "") -> Text:
    return Text(printable(text).replace("\n", "\\n").replace("\t", "\\t"), style)
