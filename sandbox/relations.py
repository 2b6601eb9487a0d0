"""Tables that pandas does not hold, and the SQL that reaches them."""

import itertools
import os
import re
import sys
from pathlib import Path
from typing import Any, NoReturn

import pandas as pd

_MAX_BYTES = int(os.environ.get("CODEACT_MEMORY", 2**32)) // 10
"""The largest result of a query. On its way to pandas it is copied several times."""
_BYTES_PER_CELL = 10
_BATCH_ROWS = 10_000


class OnCluster:
    def __init__(self, name: str) -> None:
        self._advice = f'{name} is on the cluster, so query it: sql("SELECT ... FROM {name}")'

    def __repr__(self) -> str:
        return f"<{self._advice}>"

    def __getattr__(self, _: str) -> NoReturn:
        raise AttributeError(self._advice)

    def _refuse(self, *_: object) -> NoReturn:
        raise TypeError(self._advice)

    __getitem__ = __setitem__ = __len__ = _refuse


def relation(parts: list[Path]) -> Any:
    import duckdb

    return duckdb.read_parquet([*map(str, parts)], hive_partitioning=False)


def is_relation(value: object) -> bool:
    return type(value).__name__ == "DuckDBPyRelation"


def fetched(result: Any) -> pd.DataFrame:
    import duckdb
    import pyarrow as pa

    batches, size, rows = [], 0, 0
    with result.to_arrow_reader(_BATCH_ROWS) as reader:
        for batch in reader:
            size += max(batch.nbytes, len(batch) * batch.num_columns * _BYTES_PER_CELL)
            if size > _MAX_BYTES:
                raise ValueError(
                    f"the result has over {rows:,} rows, which is too large for pandas: "
                    "aggregate, or filter, in the query"
                )
            batches.append(batch)
            rows += len(batch)
        whole = pa.Table.from_batches(batches, reader.schema)
    frame: pd.DataFrame = duckdb.from_arrow(whole).df()  # Arrow's own way gives Decimal objects.
    return frame


def sql_over(tables: dict[str, Any]) -> Any:
    def sql(query: str) -> pd.DataFrame:
        """Run DuckDB's SQL on the tables and your frames, by their names."""
        import duckdb

        caller = sys._getframe(1)
        own = _named(query, {**caller.f_globals, **caller.f_locals})
        given = _named(query, tables)
        for (name, mine), (known, table) in itertools.product(own.items(), given.items()):
            if name.lower() == known.lower() and mine is not table:
                raise ValueError(
                    f"{name} is both a table and a variable of yours. "
                    "Give the variable another name, and del the old one"
                )
        named = own | given
        try:
            for name, table in named.items():
                duckdb.register(name, table)
            result = duckdb.sql(query)
            return pd.DataFrame() if result is None else fetched(result)
        finally:
            for name in named.keys() - given.keys():  # A later query must not find the old frame.
                duckdb.unregister(name)

    return sql


def _named(query: str, known: dict[str, Any]) -> dict[str, Any]:
    """Return the frames and relations whose names a query holds."""
    text = query.replace('""', '"')
    return {
        name: table
        for name, table in known.items()
        if isinstance(table, pd.DataFrame) or is_relation(table)
        if re.search(rf"(?i)(?<!\w){re.escape(name)}(?!\w)", text)
    }
