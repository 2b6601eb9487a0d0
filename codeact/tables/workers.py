from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import pyarrow as pa

Item = TypeVar("Item")
Result = TypeVar("Result")


def each(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """On all cores: Arrow and NumPy work without Python's lock. An error stops what is left."""
    with ThreadPoolExecutor(min(8, pa.cpu_count())) as pool:
        return list(pool.map(work, items))
