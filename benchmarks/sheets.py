"""How well the loader finds the structure of real sheets, and how its search for sums grows.

Usage: python benchmarks/sheets.py FOLDER, where FOLDER has statistics/ and the clean tables of
dabench/, databench/ and wtq/.
"""

import csv
import hashlib
import json
import re
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from codeact.core.settings.read_options import ReadOptions
from codeact.core.table.record import Table
from codeact.tables import read_tables

Numbers = Counter[str]
FOUND = 0.95
"""The share of a sheet's rows that must be found, since its labels have faults of their own."""


def read(path: Path) -> list[Table]:
    return read_tables([path], {}, ReadOptions())


def labelled_rows(folder: Path, sheet: dict[str, Any]) -> dict[int, Numbers]:
    """Return the numbers of each record that has two or more, to the right of its label."""
    with (folder / sheet["file"]).open(encoding="utf-8", newline="") as file:
        records = [*csv.reader(file)]
    ignored = r"[\s$%]" if sheet["decimal"] == "," else r"[\s$%,]"
    rows = {}
    for row, columns in sheet["values"].items():
        cells = (records[int(row) - 1][at - 1] for at in columns if at > 1)
        texts = (re.sub(ignored, "", cell).replace(",", ".") for cell in cells)
        numbers = [float(text) for text in texts if re.fullmatch(r"-?\d*\.?\d+", text)]
        if (found := Counter(f"{number:.8g}" for number in numbers if number)).total() > 1:
            rows[int(row)] = found
    return rows


def is_right(rows: dict[int, Numbers], sums: dict[int, list[int]], tables: list[Table]) -> bool:
    """Whether the rows are read as numbers, and no sum shares a table with two of its parts."""
    held = []
    for table in tables:
        cells = table.to_frame().select_dtypes("number").astype(float).to_numpy()
        own = [Counter(f"{number:.8g}" for number in row) for row in cells]
        held.append({row for row, numbers in rows.items() if any(numbers <= one for one in own)})
    records = rows.keys() - sums.keys()
    for total in sums.keys() & rows.keys():
        parts = {row for row in records.intersection(sums[total]) if rows[row] != rows[total]}
        if any(total in found and len(parts & found) > 1 for found in held):
            return False
    return len(records & set().union(*held)) >= FOUND * len(records)


def statistical_sheets(folder: Path) -> None:
    """Score the sheets in two halves, split by a hash of their names."""
    halves = [Counter[str](), Counter[str]()]
    for line in (folder / "files.jsonl").read_text(encoding="utf-8").splitlines():
        sheet = json.loads(line)
        tables = read(folder / sheet["file"])
        sums = {int(row): parts for row, parts in sheet["sums"].items()}
        right = is_right(labelled_rows(folder, sheet), sums, tables)
        warned = any(table.warnings for table in tables)
        half = halves[hashlib.sha256(sheet["file"].encode()).digest()[0] % 2]
        half.update(all=1, right=right, silent=not (right or warned), warned=right and warned)
    print("| Sheets | All | Right | Wrong in silence | Right but warned |\n|---|---|---|---|---|")
    for name, half in zip(("First half", "Second half"), halves, strict=True):
        counts = (int(half[key]) for key in ("all", "right", "silent", "warned"))
        print(f"| {name} | {' | '.join(map(str, counts))} |")


def clean_tables(folder: Path) -> None:
    """List every row that a clean table loses, for a reader to judge."""
    paths = sorted(p for s in ("dabench", "databench", "wtq") for p in folder.glob(f"{s}/*/*.csv"))
    print(f"\nRows set aside as totals in {len(paths)} clean tables:")
    for path in paths:
        for totals in (table for table in read(path) if table.totals_of):
            rows = (" ".join(map(str, row.values()))[:24] for row in totals.data.to_pylist())
            print(f"- {path.name}: {'; '.join(rows)}")


def grouped_sales(groups: int) -> str:
    """Return groups of nine shops, each under a row of their sums that nothing marks as one."""
    lines = ["place,cups,takings,costs"]
    for group, shops in enumerate(np.random.default_rng(0).integers(10, 9000, (groups, 9, 3))):
        for at, numbers in enumerate([shops.sum(axis=0), *shops]):
            lines.append(f"P{group}-{at},{','.join(map(str, numbers))}")
    return "\n".join(lines)


def growth() -> None:
    print("\n| Rows | CPU seconds | Totals found |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for groups in (2000, 20_000):
            (path := Path(folder, "sales.csv")).write_text(grouped_sales(groups))
            began = time.process_time()
            totals = read(path)[-1]
            print(f"| {groups * 10:,} | {time.process_time() - began:.2f} | {totals.rows:,} |")


if __name__ == "__main__":
    statistical_sheets(Path(sys.argv[1], "statistics"))
    clean_tables(Path(sys.argv[1]))
    growth()
