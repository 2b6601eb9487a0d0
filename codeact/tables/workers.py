"""Runs work on all cores. Threads suffice, as Arrow and NumPy release Python's lock."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import pyarrow as pa

Item = TypeVar("Item")
Result = TypeVar("Result")


def map_parallel(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Return the result for each item. An error cancels the items that have not started."""
    with ThreadPoolExecutor(_threads()) as pool:
        return list(pool.map(work, items))


def map_ahead(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Yield the result for each item, working only a few ahead, so that memory stays small."""
    with ThreadPoolExecutor(_threads()) as pool:
        waiting: deque[Future[Result]] = deque()
        for item in items:
            waiting.append(pool.submit(work, item))
            if len(waiting) > _threads() + 1:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()


def _threads() -> int:
    return int(min(8, pa.cpu_count()))
