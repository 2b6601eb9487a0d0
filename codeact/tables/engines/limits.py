"""What keeps a remote query from hanging or flooding: a deadline, and limits on its result."""

import concurrent.futures
import time
from collections.abc import Callable
from typing import Any, TypeVar

from codeact.core.errors import InputError
from codeact.core.table.engine import Engine
from codeact.core.threads import in_background, stopping

T = TypeVar("T")

CANCEL_SECONDS = 10
MAX_CELLS = 100_000
MAX_BYTES = 3 * 2**20


class Refused(InputError):
    """An engine has refused a query, or the query is past a limit."""


def most_rows(engine: Engine, columns: int) -> int:
    return min(engine.max_rows or MAX_CELLS, MAX_CELLS // max(1, columns))


def check_rows(rows: int, most: int) -> None:
    if rows > most:
        raise Refused(f"the result has over {most:,} rows: aggregate, or filter, in the query")


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise Refused(f"the result is over {MAX_BYTES >> 20} MB: select less")


def wait_for(job: concurrent.futures.Future[T], seconds: float) -> T:
    """Return a job's result, unless its time runs out or its cell is stopped first."""
    deadline, stop = time.monotonic() + seconds, stopping.get(None)
    while not concurrent.futures.wait([job], 0.05).done:
        if time.monotonic() > deadline or (stop and stop.is_set()):
            raise Refused("it took too long, and its job is cancelled")
    return job.result()


def cancel(job: concurrent.futures.Future[Any], interrupt: Callable[[], object]) -> None:
    """Interrupt a job repeatedly until it ends, since it may not have reached the engine yet."""
    deadline = time.monotonic() + CANCEL_SECONDS
    while time.monotonic() < deadline:
        concurrent.futures.wait([in_background(interrupt)], CANCEL_SECONDS)
        if concurrent.futures.wait([job], 0.5).done:
            return
