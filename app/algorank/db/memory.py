"""One budget for the memory that the requests of a process take while they work."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from algorank.errors import Busy

PATIENCE_SECONDS = 30


class MemoryBudget:
    def __init__(self, total_bytes: int) -> None:
        self.total_bytes = total_bytes
        # An export or an upload streams, but holds a connection, so only so many may run at once.
        self.transfer_bytes = total_bytes // 8
        self.data_file_bytes = total_bytes * 3 // 4
        self.small_data_file_bytes = self.data_file_bytes // 4
        self._free = total_bytes
        self._counting = threading.Lock()

    @contextmanager
    def reserve(self, wanted: int) -> Iterator[None]:
        """It never waits. Work that wants more than the whole budget runs alone."""
        wanted = min(wanted, self.total_bytes)
        with self._counting:
            if wanted > self._free:
                raise Busy(
                    "Other large requests hold this server's memory "
                    "(ALGORANK_REQUEST_MEMORY_BYTES). Try again shortly.",
                    PATIENCE_SECONDS,
                )
            self._free -= wanted
        try:
            yield
        finally:
            with self._counting:
                self._free += wanted
