"""Whether a file is read in parts: it is delimited text or Parquet, and too large once unpacked."""

from codeact.core.table.origin import Input
from codeact.tables.files import form_of
from codeact.tables.inputs import open_input, size_of

_START_BYTES = 2**22


def is_streamed(file: Input, room: int, delimiter: str | None) -> bool:
    with open_input(file) as (stream, raw):
        start = stream.read(2**16 if stream is raw else _START_BYTES)
        size = size_of(file) * len(start) // max(1, raw.tell())
        is_packed = stream is not raw
    if (form := form_of(file, start, delimiter)) == "parquet" and not is_packed:
        from codeact.tables.streamed.parquet import ParquetParts

        return ParquetParts(file).size > room
    return form == "delimited" and size > room
