"""A small cache."""

import threading
from typing import Generic, TypeVar

T = TypeVar("T")


class Latest(Generic[T]):
    """The few values that were stored last, by key. Any thread may use it."""

    def __init__(self, size: int) -> None:
        self._size, self._lock = size, threading.Lock()
        self._values: dict[str, T] = {}

    def get(self, key: str) -> T | None:
        return self._values.get(key)

    def put(self, key: str, value: T) -> T:
        with self._lock:
            others = [pair for pair in self._values.items() if pair[0] != key]
            self._values = dict([*others, (key, value)][-self._size :])
        return value
