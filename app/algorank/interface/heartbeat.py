"""Keeps a worker's lease alive while it runs a test."""

import contextlib
import threading
import weakref
from collections.abc import Callable

from algorank.errors import AlgorankError

SHORTEST_PAUSE = 0.02


class Heartbeat:
    """Calls a bound method now and then, until it is stopped or the method's object is gone."""

    def __init__(self, beat: Callable[[], None], first_pause: float, pause: float) -> None:
        self._stopped = threading.Event()
        self._beat = weakref.WeakMethod(beat, lambda _: self.stop())
        pauses = max(first_pause, 0.0), max(pause, SHORTEST_PAUSE)
        threading.Thread(target=self._run, args=pauses, name="algorank-lease", daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()

    def _run(self, wait: float, pause: float) -> None:
        while not self._stopped.wait(wait):
            self._call()
            wait = pause

    def _call(self) -> None:
        # The worker's own next call will tell it of any trouble that lasts.
        with contextlib.suppress(AlgorankError):
            if beat := self._beat():
                beat()
