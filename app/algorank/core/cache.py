"""What one process remembers of rows that never change."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import cachetools

T = TypeVar("T")


class Cache:
    """Keeps the most recently used values, up to a number of bytes."""

    def __init__(self, max_bytes: int) -> None:
        # A value past the limit pushes all others out, but stays: reloading it would cost more.
        entries: cachetools.LRUCache[Hashable, tuple[Any, int]] = cachetools.LRUCache(
            max_bytes, getsizeof=lambda entry: min(entry[1], max_bytes)
        )

        @cachetools.cached(entries, key=lambda key, _: key, condition=threading.Condition())
        def entry(_: Hashable, load: Callable[[], tuple[Any, int]]) -> tuple[Any, int]:
            return load()

        self._entry = entry

    def get(self, key: Hashable, load: Callable[[], tuple[T, int]]) -> T:
        """`load` gives the value and its size. Threads that want the same key share one load."""
        return self._entry(key, load)[0]
