"""The connection to Spark: the tables that the user named there, and the queries on them."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath, PurePosixPath
from typing import Any

import pandas as pd
import pyarrow as pa
from pyspark.sql.connect import functions as f

from codeact.core.errors import InputError
from codeact.core.settings.read_options import ReadOptions
from codeact.core.table.notes import grouped
from codeact.core.table.origin import Origin
from codeact.core.table.record import Table
from codeact.tables.engines.duckdb import for_sql
from codeact.tables.engines.guard import PREFIX
from codeact.tables.engines.limits import Refused, check_rows, most_rows
from codeact.tables.engines.spark import SPARK
from codeact.tables.engines.spark.guard import Functions, check_plan, checked
from codeact.tables.engines.spark.session import Session
from codeact.tables.engines.spark.survey import survey_table
from codeact.tables.engines.spark.text_files import read_text
from codeact.tables.names import distinct_names

FIRST_ROWS = 100
SURVEY_SECONDS = 600
_FORMATS = {
    ".parquet": "parquet",
    ".pq": "parquet",
    ".orc": "orc",
    ".jsonl": "json",
    ".json": "json",
    ".ndjson": "json",
}
_OF_MONTHS = re.compile(r"\binterval\b(?! (day|hour|minute|second)|:)")
_PACKED = re.compile(r"\.(gz|bz2)$")


class Cluster:
    def __init__(self, address: str, timeout: float) -> None:
        self._session, self._timeout = Session(address), timeout
        self._names: dict[str, str] = {}
        self._functions = self._session.run(
            lambda: Functions(self._listed("SYSTEM"), self._listed("USER")), SURVEY_SECONDS
        )

    def _listed(self, kind: str) -> set[str]:
        rows = self._session.spark.sql(f"SHOW {kind} FUNCTIONS").collect()
        return {row[0].rpartition(".")[2].strip("`").lower() for row in rows}

    def attach(
        self, source: object, options: ReadOptions, taken: Sequence[str], name: str = ""
    ) -> Table:
        """Describe a table, given its name in the catalogue or a path that the cluster can read."""
        label = str(source)
        if not isinstance(source, str | PurePath) or label == "-":
            raise InputError("With --engine, name tables or files that are on the cluster.")
        if re.search(r"(?i)://[^/]*:[^/]*@|[?&;][\w-]*(password|token|key|secret|sig)=", label):
            raise InputError("A path may hold no password. Give it to the cluster's own settings.")
        try:
            seconds = max(self._timeout, SURVEY_SECONDS)
            return self._session.run(lambda: self._attached(label, options, taken, name), seconds)
        except Refused as error:
            if "PATH_NOT_FOUND" in str(error):
                raise InputError(
                    f"The cluster at {self._session.host} has no table or file {label}. Name a "
                    "table in its catalogue, or a full path that every executor can read."
                ) from None
            cause = re.sub(r"\[USER_RAISED_EXCEPTION\] ", "", str(error))
            raise InputError(f"{label} cannot be read on the cluster: {cause}.") from None

    def sql(self, query: str, seconds: float) -> pd.DataFrame:
        sent, session = checked(query, self._names, self._functions), self._session

        def work() -> pa.Table:
            check_plan(session.spark.sql(f"EXPLAIN EXTENDED {sent}").collect()[0][0])
            frame = _portable(session.spark.sql(sent))
            most = most_rows(SPARK, len(frame.columns))
            result = session.fetch(frame.limit(most + 1))
            check_rows(len(result), most)
            return result

        try:
            result = _plain(session.run(work, seconds))
        except Refused as error:
            raise InputError(str(error).replace(PREFIX, "")) from None
        return Table("", result, Origin("", "")).to_frame()

    def close(self) -> None:
        self._session.close()

    def _attached(self, label: str, options: ReadOptions, taken: Sequence[str], name: str) -> Table:
        spark, table = self._session.spark, Table("", pa.table({}), Origin(label, "table"))
        path = PurePosixPath(_PACKED.sub("", label.rstrip("/*")))
        may_be_name = bool(re.fullmatch(r"\w+(\.\w+){0,2}", label))
        if is_named := may_be_name and spark.catalog.tableExists(label):
            frame, stem = spark.table(label), label.rpartition(".")[2]
        elif form := _FORMATS.get(self._suffix(label)):
            frame = spark.read.load(label, form, mode="FAILFAST", mergeSchema=True)
            stem, table = path.stem, replace(table, origin=Origin(label, form))
        else:
            (frame, table), stem = read_text(spark, label, options), path.stem
        if not is_named:
            self._check_whole(label, frame)
        if table.origin.format != "delimited" and not {*options.types}.isdisjoint(frame.columns):
            raise InputError(f"{label} has types of its own on the cluster. Leave out --type.")
        wanted = name or re.sub(r"\W+", "_", stem).strip("_").lower() or "data"
        name = name or distinct_names([*map(str.lower, taken), wanted])[-1]
        frame.createOrReplaceTempView(f"`{PREFIX}{name}`")
        frame = _portable(frame)
        first = _plain(frame.limit(FIRST_ROWS).toArrow())
        rows, facts, notes = survey_table(
            frame, first, lambda one: _plain(self._session.fetch(one))
        )
        self._names |= dict.fromkeys([label.lower(), name] if is_named else [name], name)
        # The rows cannot be hashed from here, so the fingerprint is of what the survey found.
        outline = [(column, one.missing, one.ends, one.distinct) for column, one in facts.items()]
        fingerprint = hashlib.sha256(ascii((label, rows, outline)).encode()).hexdigest()
        return replace(
            table,
            name=name,
            data=first,
            origin=replace(table.origin, label=label, file=None, sha256=fingerprint),
            notes=grouped([*table.notes, *notes]),
            engine=SPARK,
            length=rows,
            known=facts,
        )

    def _files(self, path: str) -> list[str]:
        files = self._session.spark.read.format("binaryFile").option("recursiveFileLookup", True)
        return sorted(files.load(path).inputFiles())

    def _suffix(self, path: str) -> str:
        """Return a file's suffix, or for a folder that of its first file."""
        if not (found := self._files(path)):
            raise InputError(f"{path} holds no file with anything in it.")
        return PurePosixPath(_PACKED.sub("", found[0])).suffix.lower()

    def _check_whole(self, path: str, frame: Any) -> None:
        if left := sorted({*self._files(path)} - {*frame.inputFiles()}):
            raise InputError(
                f"Of {path}, Spark would leave out {left[0]}, as it reads only subfolders with "
                "names such as year=2025. Name each folder, or a pattern for all of them."
            )


def _portable(frame: Any) -> Any:
    """Cast intervals of months to text, since pandas has no type for them."""
    odd = [bool(_OF_MONTHS.search(field.dataType.simpleString())) for field in frame.schema]
    if not any(odd):
        return frame
    cells = (f.col(str(at)).cast("string") if one else f.col(str(at)) for at, one in enumerate(odd))
    return frame.toDF(*map(str, range(len(odd)))).select(*cells).toDF(*frame.columns)


def _plain(table: pa.Table) -> pa.Table:
    """Convert a result to the types that a table read from a file has."""

    def plain(column: Any) -> Any:
        if pa.types.is_decimal(column.type):  # A direct cast rounds badly.
            is_whole = not column.type.scale and column.type.precision <= 18
            return column.cast(pa.string()).cast(pa.int64() if is_whole else pa.float64())
        return for_sql(column)

    names = distinct_names(name.replace(PREFIX, "") for name in table.column_names)
    return pa.table([*map(plain, table.columns)], names)
