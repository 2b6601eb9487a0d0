"""The names that a cell starts with."""

import functools
import random
import sys
import time
import warnings
from pathlib import Path
from typing import Any, NoReturn

import charts
import libraries
import numpy as np
import pandas as pd
import pyarrow as pa
import relations
import tools
import tracing
import undo
import watch_sql
from host_tools import stand_in
from kept_tables import KeptTables
from packing import Packer
from queries import Queries
from results import encode_answer, shortened

MAX_NOTE_CHARS = 10_000
_PACKED = Path(".answer").resolve()
"""The bridge sends this file after the cell's report, and removes it."""

tables: dict[str, Any] = {}
kept = KeptTables(tables, {})
_host: dict[str, Any] = {}
"""The host's own tools for databases."""
queries = Queries(tables, _host)
sql_watcher = watch_sql.Watcher()
_endings: list[dict[str, Any]] = []
_table_report: dict[str, Any] = {}


class Ended(BaseException):
    """Stops the cell. It is no Exception, so that the model's own `except` lets it pass."""


def final_answer(value: object, note: object = "") -> NoReturn:
    """End the run with this value. The note tells the user what was assumed."""
    known = [*tables.values(), *sys._getframe(1).f_globals.values()]
    frames = [frame for frame in known if isinstance(frame, pd.DataFrame)]
    if _endings:  # The cell has caught an earlier ending, which stands and owns the packed file.
        raise Ended
    value = charts.as_answer(libraries.plain(value))
    _end("answered", encode_answer(value, frames, Packer(_PACKED)), note or "")


def cannot_answer(reason: object) -> NoReturn:
    """End the run by saying why the tables cannot answer the question."""
    _end("unanswerable", None, reason)


def keep_table(name: str, table: object) -> None:
    """Let later questions find this frame as the table of that name.

    The frame must be in the table's place already. Otherwise the code that follows the call could
    mean either the old table or the new one, and would silently get one of them.
    """
    name = kept.full_name(name)
    if isinstance(kept.as_read[name], relations.InDatabase):
        raise TypeError(f"{name} is {kept.as_read[name].where}, where no cell can change it")
    is_first = name == next(iter(kept.as_read))
    is_df = is_first and table is sys._getframe(1).f_globals.get("df")
    if not (is_df or table is tables.get(name)):
        place = "df" if is_first else f"tables[{name!r}]"
        raise ValueError(f"first assign the frame to {place}; then keep_table({name!r}, {place})")
    kept.keep_table(name, table)


def sql(query: str) -> pd.DataFrame:
    """Run a query on the tables and your frames, by their names."""
    caller, began = sys._getframe(1), time.monotonic()
    route = queries.route(query, {**caller.f_globals, **caller.f_locals})
    result = queries.run_at(route, query)
    probe = functools.partial(queries.run_at, route)
    sql_watcher.check(query, route.syntax, result, time.monotonic() - began, probe)
    return result


def _end(status: str, value: object, note: object) -> NoReturn:
    line, said = tracing.current_line(), shortened(str(note), MAX_NOTE_CHARS)
    _endings.append({"status": status, "value": value, "note": said, "line": line})
    raise Ended


# These names are bound again before each cell, because models like to write `final_answer = ...`.
# IPython's own `exit` would end the kernel after a cell that counts as a success.
HELPERS: dict[str, Any] = {
    "final_answer": final_answer,
    "cannot_answer": cannot_answer,
    "exit": sys.exit,
    "quit": sys.exit,
}


def _frame(table: pa.Table) -> pd.DataFrame:
    """Return an Arrow table as a DataFrame, just as the host's `Table.to_frame` does."""
    frame: pd.DataFrame = table.to_pandas(date_as_object=False)
    for name, column in zip(table.column_names, table.columns, strict=True):
        if pa.types.is_nested(column.type):  # Arrow would make arrays of floats of lists.
            frame[name] = np.fromiter(column.to_pylist(), object)
    return frame


def _table(name: str, path: Path) -> Any:
    """Load a table from an Arrow file or a folder of parts, or refer to one in a database."""
    if path.suffix == ".json":
        HELPERS["sql"], stored = sql, relations.referred_to(name, path)
        if stored.place.syntax != "spark":
            HELPERS["describe_tables"] = _host["describe_tables"]
        return stored
    parts = sorted(path.iterdir()) if path.is_dir() else [path]
    if parts[0].suffix == ".parquet":
        HELPERS["sql"] = sql
        return relations.relation(parts)
    # pandas copies all but text. Those columns come from a mapping of their own, which then goes,
    # or their pages would count twice.
    table, copied = _mapped(parts), _mapped(parts)
    pairs = zip(table.columns, copied.columns, strict=True)
    columns = [text if pa.types.is_large_string(text.type) else own for text, own in pairs]
    return _frame(pa.Table.from_arrays(columns, schema=table.schema))


def _mapped(parts: list[Path]) -> pa.Table:
    def one(path: Path) -> pa.Table:
        with pa.memory_map(str(path)) as file:
            return pa.ipc.open_file(file).read_all()

    return pa.concat_tables(map(one, parts))


def prepare(namespace: dict[str, Any], sockets: Path) -> None:
    """Fill a new kernel's namespace. The host's first cell calls `_equip` and `_load`."""

    def equip(built_in: list[str], own: list[str], seed: int, cell_seconds: float) -> None:
        sql_watcher.cell_seconds = cell_seconds
        random.seed(seed)
        np.random.seed(seed)
        namespace.update({name: getattr(tools, name) for name in built_in})
        namespace.update({name: stand_in(name, sockets) for name in own})

    def load(paths: dict[str, str]) -> None:
        is_first = not tables
        for name, path in paths.items():
            kept.add(name, _table(name, Path(path)))
        if is_first:
            namespace["df"] = next(iter(tables.values()))
        namespace["tables"] = tables

    def end_question(keeps: str, number: int) -> None:
        _table_report.update(undo.end_question(namespace, kept, keeps, number))

    _host.update({name: stand_in(name, sockets) for name in ("sql", "_probe", "describe_tables")})
    kept.variables = namespace
    HELPERS["_end_question"] = end_question
    namespace.update(pd=pd, np=np, _equip=equip, _load=load)
    namespace.update(keep_table=keep_table, table_as_read=kept.table_as_read, sql=sql)
    if pd.__version__.startswith("2."):  # Undoing a cell depends on what pandas 3 always does.
        pd.set_option("mode.copy_on_write", True)
    for category in (DeprecationWarning, PendingDeprecationWarning, FutureWarning):
        warnings.simplefilter("ignore", category)  # They cost tokens, and change no result.
    np.set_printoptions(legacy="1.25", suppress=True)  # NumPy prints 3.5, not np.float64(3.5).
    pd.set_option("display.width", 200)
    pd.set_option("display.max_columns", 40)
    pd.set_option("display.max_colwidth", None)
    pd.set_option("display.float_format", "{:.12g}".format)


def finish(last_expression: object) -> dict[str, Any]:
    """Return the fields of a cell's report that say how it ended."""
    ending = _endings[0] if _endings else None
    _endings.clear()
    shape = getattr(last_expression, "shape", None)
    outline = type(last_expression).__name__
    if isinstance(shape, tuple) and shape:
        outline += f" of shape {shape}"
    report = {"ending": ending, "outline": outline[:200], "tables": {**_table_report} or None}
    _table_report.clear()
    return report
