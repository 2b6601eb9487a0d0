"""Tables that pandas does not hold, and the SQL that reaches them."""

import os
import sys
from pathlib import Path
from typing import Any, NoReturn

import pandas as pd

BYTES_PER_CELL = 100
"""What a result may take of the memory, with pandas' copies of it."""
_MAX_CELLS = int(os.environ.get("CODEACT_MEMORY", 2**32)) // BYTES_PER_CELL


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
    most = _MAX_CELLS // len(result.columns)
    frame: pd.DataFrame = result.limit(most + 1).df()
    if len(frame) > most:
        raise ValueError(f"the result has over {most:,} rows: aggregate, or filter, in the query")
    return frame


def sql_over(tables: dict[str, Any]) -> Any:
    def sql(query: str) -> pd.DataFrame:
        """Run DuckDB's SQL on the tables and your frames, by their names."""
        import duckdb

        caller = sys._getframe(1)
        for name, table in {**caller.f_globals, **caller.f_locals, **tables}.items():
            is_table = isinstance(table, pd.DataFrame) or is_relation(table)
            if is_table and name.lower() in query.lower().replace('""', '"'):
                duckdb.register(name, table)
        result = duckdb.sql(query)
        return pd.DataFrame() if result is None else fetched(result)

    return sql
