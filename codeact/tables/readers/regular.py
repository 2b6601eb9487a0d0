"""Parses text with Arrow's CSV reader, where the text leaves it no room to guess."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from codeact.tables.grid import as_one_value
from codeact.tables.inputs import Bytes
from codeact.tables.readers.dialect import Dialect


def read_regular(
    data: Bytes, part: range, dialect: Dialect, kinds: Sequence[pa.DataType], in_lines: bool
) -> pa.Table | None:
    """Parse a part, or return None unless all rows have these columns and RFC 4180's quotes.

    Arrow itself would let an unclosed quote swallow the rest. `in_lines` is for a small part
    with one row to a line, which is read on this thread.
    """
    held = pa.py_buffer(data).slice(part.start, len(part))
    quote, ends = dialect.quote, rf"\x{ord(dialect.delimiter):02x}\r\n"
    quoted = data.find(quote.encode(), part.start, part.stop) >= 0
    if quoted:
        inside = f"[^{quote}\r\n]" if in_lines else f"[^{quote}]"
        field = rf"(?:{quote}(?:{inside}|{quote}{quote})*{quote}|[^{quote}{ends}][^{ends}]*)?"
        if not pc.match_substring_regex(
            as_one_value(held), rf"\A(?:{field}[{ends}])*{field}\z"
        ).true_count:
            return None
    types = {str(position): kind for position, kind in enumerate(kinds)}
    read_options = pyarrow.csv.ReadOptions(
        column_names=list(types), block_size=2**22, use_threads=not in_lines
    )
    parsing = pyarrow.csv.ParseOptions(
        delimiter=dialect.delimiter,
        quote_char=quoted and quote,
        newlines_in_values=quoted and not in_lines,
        ignore_empty_lines=False,
    )
    converting = pyarrow.csv.ConvertOptions(check_utf8=False, column_types=types, null_values=[""])
    try:
        return pyarrow.csv.read_csv(held, read_options, parsing, converting)
    except pa.ArrowInvalid:
        return None
