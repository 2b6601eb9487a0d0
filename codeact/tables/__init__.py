"""Files and frames as typed Arrow tables, with a report of each change made in reading them."""

from codeact.tables.facts import Facts, is_text
from codeact.tables.inputs import Input, Source
from codeact.tables.meanings import read_meanings
from codeact.tables.names import closest, distinct_names, words
from codeact.tables.notes import Note, counted, listed, quoted
from codeact.tables.sources import pick_table, read_tables
from codeact.tables.store import Store
from codeact.tables.table import Table

__all__ = [
    "Facts",
    "Input",
    "Note",
    "Source",
    "Store",
    "Table",
    "closest",
    "counted",
    "distinct_names",
    "is_text",
    "listed",
    "pick_table",
    "quoted",
    "read_meanings",
    "read_tables",
    "words",
]
