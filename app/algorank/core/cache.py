"""What one process remembers of rows that never change."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import cachetools

from algorank.errors import Busy

T = TypeVar("T")
LOAD_PATIENCE_SECONDS = 60


class Cache:
    """Keeps the most recently used values, up to a number of bytes.

    A thread that would wait more than `wait_seconds` for another's load gets `Busy`.
    """

    def __init__(self, max_bytes: int, wait_seconds: float | None = None) -> None:
        # A value past the limit pushes all others out, but stays: reloading it would cost more.
        self._entries: cachetools.LRUCache[Hashable, tuple[Any, int]] = cachetools.LRUCache(
            max_bytes, getsizeof=lambda entry: min(entry[1], max_bytes)
        )
        self._wait_seconds = wait_seconds
        self._loading: set[Hashable] = set()
        self._changed = threading.Condition()

    def get(self, key: Hashable, load: Callable[[], tuple[T, int]]) -> T:
        """`load` gives the value and its size. Threads that want the same key share one load."""
        with self._changed:
            if not self._changed.wait_for(lambda: key not in self._loading, self._wait_seconds):
                raise Busy("The model is being loaded. Try again shortly.", LOAD_PATIENCE_SECONDS)
            if key in self._entries:
                return self._entries[key][0]
            self._loading.add(key)
        try:
            entry = load()
            with self._changed:
                self._entries[key] = entry
            return entry[0]
        finally:
            with self._changed:
                self._loading.remove(key)
                self._changed.notify_all()
