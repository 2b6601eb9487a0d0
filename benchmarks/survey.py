"""How many of Pollock's survey files each reader loads cell for cell, as text.

Usage: python benchmarks/survey.py FOLDER, where FOLDER has pollock/ and csv-spectrum/.
"""

import csv
import io
import json
import subprocess
import sys
import warnings
from collections.abc import Callable
from pathlib import Path

import clevercsv
import duckdb
import pandas as pd

Rows = list[list[str]]


def parsed(data: bytes) -> Rows:
    return list(csv.reader(io.StringIO(data.decode("utf-8-sig"), newline="")))


def with_codeact(path: Path) -> Rows:
    command = [sys.executable, "-m", "codeact", "inspect", str(path), "--raw", "--csv"]
    return parsed(subprocess.run(command, capture_output=True, check=True).stdout)


def with_pandas(path: Path) -> Rows:
    """Read a file with pandas at its best: it sniffs the delimiter, and renames no column."""
    frame = pd.read_csv(
        path, sep=None, engine="python", header=None, dtype=str, keep_default_na=False
    )
    return [list(row) for row in frame.fillna("").to_numpy()]


def with_clevercsv(path: Path) -> Rows:
    return list(clevercsv.read_table(str(path)))


def with_duckdb(path: Path) -> Rows:
    found = duckdb.read_csv(str(path), all_varchar=True)
    return [found.columns, *([cell or "" for cell in row] for row in found.fetchall())]


READERS: dict[str, Callable[[Path], Rows]] = {
    "codeact": with_codeact,
    "pandas": with_pandas,
    "CleverCSV": with_clevercsv,
    "DuckDB": with_duckdb,
}


def trimmed(rows: Rows) -> Rows:
    """Drop what a table cannot hold: blank rows, and blank cells at a row's end."""
    ends = (max((at for at, cell in enumerate(row, 1) if cell.strip()), default=0) for row in rows)
    return [row[:end] for row, end in zip(rows, ends, strict=True) if end]


def entries(folder: Path) -> list[dict[str, Path]]:
    lines = (folder / "files.jsonl").read_text().splitlines()
    return [{key: folder / path for key, path in json.loads(line).items()} for line in lines]


def attempt(read: Callable[[Path], Rows], path: Path) -> Rows:
    try:
        return read(path)
    except Exception:
        return []


def main(data: Path) -> None:
    warnings.simplefilter("ignore")
    survey, spectrum = entries(data / "pollock"), entries(data / "csv-spectrum")
    print(
        f"| Reader | Exact, of {len(survey)} | Apart from padding | csv-spectrum |\n"
        "|---|---|---|---|"
    )
    for name, read in READERS.items():
        exact = fair = marks = 0
        for entry in survey:
            rows, clean = attempt(read, entry["file"]), parsed(entry["clean"].read_bytes())
            exact += rows == clean
            if json.loads(entry["parameters"].read_text())["header_lines"] in ("0", 0):
                clean = clean[1:]  # Pollock's annotators made these column names up.
                rows = rows[len(rows) > len(clean) :]
            fair += trimmed(rows) == trimmed(clean)
        for entry in spectrum:
            names, *rows = attempt(read, entry["file"]) or [[]]
            records = [dict(zip(names, row, strict=False)) for row in rows]
            marks += records == json.loads(entry["expected"].read_bytes())
        print(f"| {name} | {exact} | {fair} | {marks} of {len(spectrum)} |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
