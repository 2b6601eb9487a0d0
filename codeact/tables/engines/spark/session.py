"""A Spark Connect session of codeact's own, in which every job has a deadline."""

import concurrent.futures
import contextlib
import logging
import re
import secrets
import time
import warnings
from collections.abc import Callable
from typing import Any, TypeVar
from urllib.parse import urlsplit

import pyarrow as pa
from pyspark.errors import PySparkException
from pyspark.sql.connect.client.retries import DefaultPolicy
from pyspark.sql.connect.session import SparkSession

from codeact.core.errors import InputError, SandboxError, one_line
from codeact.core.network import bypass_proxy_if_local
from codeact.core.threads import in_background, stopping

T = TypeVar("T")

CONNECT_SECONDS = 60
CANCEL_SECONDS = 10
MAX_BYTES = 3 * 2**20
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


class Refused(InputError):
    """Spark has refused a query, or the query is past a limit."""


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
        tag, deadline, stop = secrets.token_hex(8), time.monotonic() + seconds, stopping.get(None)

        def tagged() -> T:
            self.spark.addTag(tag)  # Each thread has its own tags.
            return work()

        result, has_ended = in_background(tagged), False
        try:
            while not concurrent.futures.wait([result], 0.05).done:
                if time.monotonic() > deadline or (stop and stop.is_set()):
                    raise Refused("it took too long, and its job is cancelled")
            value, has_ended = result.result(), True
        except PySparkException as error:
            if _IS_GONE.search(str(error)):
                has_ended = True
                raise self._absent(error) from None
            raise Refused(self._cause(error)) from None
        finally:
            if not has_ended:
                self._cancel(tag, result)
        return value

    def fetch(self, frame: Any) -> pa.Table:
        """Download a result from within `run`, and stop once it is too large."""
        client, parts, size = self.spark.client, [], 0
        for part in client.to_table_as_iterator(frame._plan.to_proto(client), {}):
            if isinstance(part, pa.Table):
                parts.append(part)
                if (size := size + part.nbytes) > MAX_BYTES:
                    raise Refused(f"the result is over {MAX_BYTES >> 20} MB: select less")
        return pa.concat_tables(parts) if parts else frame.limit(0).toArrow()

    def close(self) -> None:
        with contextlib.suppress(Exception):
            in_background(self.spark.stop).result(CANCEL_SECONDS)

    def _cancel(self, tag: str, result: concurrent.futures.Future[Any]) -> None:
        """Cancel a job repeatedly, since it may not have reached the cluster yet."""
        deadline = time.monotonic() + CANCEL_SECONDS
        while time.monotonic() < deadline:
            cancelled = in_background(lambda: self.spark.interruptTag(tag))
            concurrent.futures.wait([cancelled], CANCEL_SECONDS)
            if concurrent.futures.wait([result], 0.5).done:
                return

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
