"""Reads files and frames as typed Arrow tables, with a note of each change.

The steps are `inputs` (bytes), `readers` (a `Grid` of cells), `layout` (a `Block` for each
table), `columns` (types) and `build`. `bulk` and `streamed` are short cuts for large files,
which property tests hold to the same result. `open` is where a question gets its tables.
"""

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
