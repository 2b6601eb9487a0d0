"""Small files for the loader's tests, written into the test's own folder."""

import csv
import io
from pathlib import Path

import openpyxl

from codeact.core.settings.read_options import checked_reading
from codeact.tables import read_tables


def write(content, name="t.csv"):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def tables(*sources, frames=None, **options):
    return read_tables(sources, frames or {}, checked_reading(options))


def read(content, name="t.csv", **options):
    return tables(write(content, name), **options)[0]


def cells(table):
    return table.data.to_pydict()


def report(table):
    return "\n".join(map(str, table.notes))


def column(*values, name="x", delimiter=",", **options):
    """The values as read, and the warnings."""
    text = io.StringIO()
    rows = [(f"r{number}", value) for number, value in enumerate(values)]
    csv.writer(text, delimiter=delimiter).writerows([("row", name), *rows])
    table = read(text.getvalue(), **options)
    return table.data[name].to_pylist(), table.warnings


def workbook(name="book.xlsx", merge=(), formats=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        for span in merge:
            sheet.merge_cells(span)
        for cell, number_format in (formats or {}).items():
            sheet[cell].number_format = number_format
    book.save(name)
    return name
