"""A table on disk, in numbered files: Arrow for pandas to map, and Parquet for DuckDB to scan."""

from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa

from codeact.core.table.facts import is_text

PART_BYTES = 2**24


def write_arrow(folder: Path, number: int, data: pa.Table) -> Path:
    path = folder / f"{number:06}.arrow"
    path.unlink(missing_ok=True)  # An earlier file of this name may still be mapped.
    with pa.ipc.new_file(str(path), data.schema) as writer:
        writer.write_table(data.unify_dictionaries())
    return path


def map_arrow(paths: Sequence[Path]) -> pa.Table:
    """Map our own Arrow files as a table, which takes no memory and outlives the files' names."""

    def one(path: Path) -> pa.Table:
        with pa.memory_map(str(path)) as file:
            return pa.ipc.open_file(file).read_all()

    return pa.concat_tables(map(one, paths))


def write_parquet(folder: Path, number: int, data: pa.Table) -> Path:
    """Write a part, without dictionaries or ranges of texts, which would double the time."""
    import pyarrow.parquet

    path = folder / f"{number:06}.parquet"
    ranged = [field.name for field in data.schema if not is_text(field.type)]
    options = {"compression": "lz4", "use_dictionary": False, "write_statistics": ranged}
    pyarrow.parquet.write_table(data, path, row_group_size=2**18, **options)
    return path


def read_parquet_part(path: Path) -> pa.Table:
    import pyarrow.parquet

    with pyarrow.parquet.ParquetFile(path) as file:
        return file.read(use_threads=False)
