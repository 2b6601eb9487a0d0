"""A Spark Connect session of codeact's own, in which every job has a deadline."""

import contextlib
import logging
import re
import secrets
import warnings
from collections.abc import Callable
from typing import Any, TypeVar
from urllib.parse import urlsplit

import pyarrow as pa
from pyspark.errors import PySparkException
from pyspark.sql.connect.client.retries import DefaultPolicy
from pyspark.sql.connect.session import SparkSession

from codeact.core.errors import SandboxError, one_line
from codeact.core.network import bypass_proxy_if_local
from codeact.core.threads import in_background
from codeact.tables.engines.limits import CANCEL_SECONDS, Refused, cancel, check_size, wait_for

T = TypeVar("T")

CONNECT_SECONDS = 60
_IS_GONE = re.compile(r"StatusCode\.UNAVAILABLE|\[INVALID_HANDLE\.SESSION_")
_SETTINGS = {
    "spark.sql.ansi.enabled": "true",  # Without it, what cannot be cast is silently missing.
    "spark.sql.ansi.doubleQuotedIdentifiers": "false",
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.variable.substitute": "false",  # ${env:NAME} would give the driver's secrets.
    "spark.sql.runSQLOnFiles": "false",
    "spark.sql.csv.parser.columnPruning.enabled": "false",  # This checks each record's length.
    "spark.sql.legacy.javaCharsets": "true",
}


class _Spark(SparkSession):  # type: ignore[misc]
    def __del__(self) -> None:
        """Do nothing. At exit, Spark's own would wait for a lock that a stopped thread may hold."""


class Session:
    def __init__(self, address: str) -> None:
        bypass_proxy_if_local(address)
        self.host = urlsplit(address).netloc
        self._secrets = re.findall(r"token=([^;]+)", address)
        for name in ("SQLQueryContextLogger", "DataFrameQueryContextLogger"):
            logging.getLogger(name).disabled = True  # They would print each error as JSON.
        warnings.filterwarnings("ignore", r"\[RETRIES_EXCEEDED")  # The error itself follows.
        try:
            self.spark: Any = in_background(lambda: _connected(address)).result(CONNECT_SECONDS)
        except Exception as error:
            raise self._absent(error) from None

    def run(self, work: Callable[[], T], seconds: float) -> T:
        """Run work whose jobs are cancelled at the deadline, with its cell, or by Ctrl-C."""
        tag = secrets.token_hex(8)

        def tagged() -> T:
            self.spark.addTag(tag)  # Each thread has its own tags.
            return work()

        result, has_ended = in_background(tagged), False
        try:
            value, has_ended = wait_for(result, seconds), True
        except PySparkException as error:
            if _IS_GONE.search(str(error)):
                has_ended = True
                raise self._absent(error) from None
            raise Refused(self._cause(error)) from None
        finally:
            if not has_ended:
                cancel(result, lambda: self.spark.interruptTag(tag))
        return value

    def fetch(self, frame: Any) -> pa.Table:
        """Download a result from within `run`, and stop once it is too large."""
        client, parts, size = self.spark.client, [], 0
        for part in client.to_table_as_iterator(frame._plan.to_proto(client), {}):
            if isinstance(part, pa.Table):
                parts.append(part)
                size += part.nbytes
                check_size(size)
        return pa.concat_tables(parts) if parts else frame.limit(0).toArrow()

    def close(self) -> None:
        with contextlib.suppress(Exception):
            in_background(self.spark.stop).result(CANCEL_SECONDS)

    def _absent(self, error: Exception) -> SandboxError:
        return SandboxError(
            f"No Spark answers at {self.host} ({self._cause(error) or 'no reply in time'}). "
            "Check --engine, and that Spark Connect is started there."
        )

    def _cause(self, error: Exception) -> str:
        said = str(error).partition("JVM stacktrace")[0]
        details = re.search(r'details = "(.*)"', said)
        said = re.split(r"SQLSTATE|\n\tat |;\n'", details[1] if details else said)[0]
        if inner := re.findall(r"\[MALFORMED_CSV_RECORD\] (.*)", str(error)):
            said = inner[0].partition("SQLSTATE")[0]
        for secret in self._secrets:
            said = said.replace(secret, "[token]")
        return one_line(said, 500)


def _connected(address: str) -> Any:
    spark = _Spark(address)
    spark.client.set_retry_policies([DefaultPolicy(max_retries=3)])  # The default takes minutes.
    try:
        for name, value in _SETTINGS.items():
            spark.conf.set(name, value)
    except BaseException:
        spark.client.close()
        raise
    return spark
