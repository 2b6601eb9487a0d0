"""Untidy files, in which each row's line is known from how the test wrote them."""

import gzip
import json
import random

import openpyxl
import pytest

from codeact.core.settings.options import Settings
from codeact.core.settings.read_options import ReadOptions
from codeact.core.trails import TableRows
from codeact.tables.open import Loader

HEADER = ["ref", "drink", "paid", "note"]


def made_up_rows(chance, prefix, count=24):
    """A report's rows: titles, sections with blank rows and repeated headers, and totals."""
    rows, total = [["Sales report"], []] * chance.randint(0, 2) + [HEADER], 0
    for number in range(count):
        if number and chance.random() < 4 / count:
            rows += chance.choice([[[]], [HEADER], [["", "", "", ""]]])
        note = chance.choice(["", "fine", "fine", "two\nlines", "a\n\nb"])
        paid = chance.randint(100, 999)
        rows.append([f"{prefix}-{number}", chance.choice(["Latte", "Tea"]), paid, note])
        total += paid
    return rows + chance.choice([[], [["Total", "", total, ""]], [[], ["Source: the till"]]])


def write_text(chance, path, rows):
    delimiter, end = chance.choice(",;\t"), chance.choice(["\n", "\r\n", "\r"])
    lines = [delimiter.join(f'"{c}"' if "\n" in str(c) else str(c) for c in row) for row in rows]
    text = chance.choice(["", "", "\n", f"sep={delimiter}\n"]) + "\n".join(lines) + "\n"
    data = text.replace("\n", end).encode(chance.choice(["utf-8", "utf-8-sig", "utf-16"]))
    path.write_bytes(chance.choice([data, data, gzip.compress(data)]))
    return {line.split(delimiter)[0]: at for at, line in enumerate(text.split("\n"), 1)}


def write_sheet(chance, path, rows):
    book, top, left = openpyxl.Workbook(), chance.randint(1, 4), chance.randint(1, 3)
    for at, row in enumerate(rows, top):
        for column, value in enumerate(row, left):
            book.active.cell(at, column, value or None)
    book.save(path)
    return {row[0]: at for at, row in enumerate(rows, top) if row}


def write_json_lines(chance, path, rows):
    records = [dict(zip(HEADER, row, strict=True)) for row in rows if row and "-" in row[0]]
    lines = [one for r in records for one in chance.choice([[r], [r], [r], [None, r]])]
    path.write_text("".join(f"{json.dumps(line) if line else ''}\n" for line in lines))
    return {line["ref"]: at for at, line in enumerate(lines, 1) if line}


def check(paths, lines, **settings):
    loader = Loader(Settings(**settings))
    try:
        tables = [t for t in loader.read(paths, {}, ReadOptions()) if "ref" in t.data.column_names]
        found = {}
        for table in tables:
            frame = TableRows.at(table, [], range(table.rows)).to_frame()
            for place, ref in frame.ref.items():
                file, line = place if table.origin.stacked else (table.origin.file.name, place)
                found[ref] = file, line
    finally:
        loader.close()
    wanted = {ref: (name, at) for name in lines for ref, at in lines[name].items() if "-" in ref}
    assert {ref: found.get(ref) for ref in wanted} == wanted


@pytest.mark.parametrize(
    ("suffix", "write"), [("csv", write_text), ("xlsx", write_sheet), ("jsonl", write_json_lines)]
)
def test_each_row_is_on_the_line_that_an_editor_shows(tmp_path, suffix, write):
    for seed in range(40 if suffix == "csv" else 8):
        chance, lines = random.Random(seed), {}
        for month in range(1, chance.randint(2, 4)):
            path = tmp_path / f"sales{seed}-2025-0{month}.{suffix}"
            lines[path.name] = write(chance, path, made_up_rows(chance, "ABC"[month - 1]))
        check([tmp_path / name for name in lines], lines)
