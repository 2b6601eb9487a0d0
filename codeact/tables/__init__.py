"""Files and frames as typed Arrow tables, with a report of each change made in reading them."""

from codeact.core.table.origin import Input
from codeact.tables.inputs import Source
from codeact.tables.meanings import read_meanings
from codeact.tables.names import distinct_names
from codeact.tables.sources import pick_table, read_tables
from codeact.tables.store import Store

__all__ = [
    "Input",
    "Source",
    "Store",
    "distinct_names",
    "pick_table",
    "read_meanings",
    "read_tables",
]
