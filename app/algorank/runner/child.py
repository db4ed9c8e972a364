"""One object kept in a child process, whose methods are called under limits of time and memory.

`multiprocessing` does not serve here: forking is unsafe beside threads and OpenMP, spawning runs
the user's script again, and neither works inside a Dask worker. Pickles pass only through the
private pipes between a process and its own child.
"""

import contextlib
import os
import pickle
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from math import inf
from typing import Any

import psutil

from algorank.runner.child_process import STOP, CallFailed, read_messages, write_message

_POLL_SECONDS = 0.1
_GRACE_SECONDS = 0.2  # for the child to stop by itself, which saves starting another
_MEMORY_SHARE = 0.8
# It imports scikit-learn at once, while the parent is still reading its file.
_PROGRAM = "from algorank.runner import child_process, validation; child_process.serve()"
_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


class Child:
    """Starts at once and ends with its parent. A failed call may end it: see `alive`."""

    def __init__(self, memory_bytes: float | None = None) -> None:
        self._memory_bytes = memory_bytes or _MEMORY_SHARE * psutil.virtual_memory().available
        self._process = psutil.Popen(
            [sys.executable, "-P", "-c", _PROGRAM],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, **_ONE_THREAD, "PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            start_new_session=True,  # Ctrl-C is for the parent to act on
        )
        self._requests: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._replies: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._loads_pending = 0
        for relay in (self._deliver_requests, self._collect_replies):
            threading.Thread(target=relay, daemon=True).start()

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def load(self, subject: object) -> None:
        """Hand over the object that `call` addresses, without waiting."""
        self._requests.put(pickle.dumps((None, subject)))
        self._loads_pending += 1

    def wait_until_loaded(self, deadline: float = inf) -> None:
        while self._loads_pending:
            self._loads_pending -= 1
            try:
                self._receive(inf, deadline)
            except CallFailed:
                self.close()
                raise

    def call(self, method: str, *args: Any, seconds: float = inf, deadline: float = inf) -> Any:
        """The result of the loaded object's method. Raises `CallFailed` if there is none.

        A call that takes over `seconds`, not counting waits for a free core, is a timeout. One
        that meets the `deadline`, a time of `time.monotonic`, is cancelled.
        """
        self.wait_until_loaded(deadline)
        self._requests.put(pickle.dumps((method, args)))
        return self._receive(seconds, deadline)

    def close(self) -> None:
        with contextlib.suppress(psutil.NoSuchProcess):
            self._process.kill()
        self._process.wait()
        self._requests.put(None)

    def _receive(self, seconds: float, deadline: float) -> Any:
        try:
            reply = self._await_reply(seconds, deadline)
        except CallFailed:
            self._stop()
            raise
        except BaseException:  # such as Ctrl-C: a busy child is of no more use
            self.close()
            raise
        result = pickle.loads(reply)
        if isinstance(result, CallFailed):
            raise result
        return result

    def _await_reply(self, seconds: float, deadline: float) -> bytes:
        stopwatch = Stopwatch(self._process)
        while True:
            with contextlib.suppress(queue.Empty):
                wait = min(_POLL_SECONDS, max(deadline - time.monotonic(), 0))
                if reply := self._replies.get(timeout=wait):
                    return reply
                raise self._cause_of_death()
            if time.monotonic() >= deadline:
                raise CallFailed("cancelled", "the time ran out")
            with contextlib.suppress(psutil.NoSuchProcess):
                if stopwatch.read() >= seconds:
                    raise CallFailed("timeout", "out of time")
                if self._process.memory_info().rss > self._memory_bytes:
                    self.close()
                    raise CallFailed("memout", f"used over {self._memory_bytes / 1e6:,.0f} MB")

    def _stop(self) -> None:
        with contextlib.suppress(queue.Empty):
            if self.alive:
                self._requests.put(STOP)
                if self._replies.get(timeout=_GRACE_SECONDS):
                    return
        self.close()

    def _cause_of_death(self) -> CallFailed:
        code = int(self._process.wait())
        if code == -9:
            return CallFailed("memout", "killed by the system, as happens when memory runs out")
        return CallFailed("crash", f"the process ended with code {code}")

    def _deliver_requests(self) -> None:
        # `_await_reply` reports a dead child.
        with contextlib.suppress(OSError), self._process.stdin as pipe:
            while (request := self._requests.get()) is not None:
                write_message(pipe, request)

    def _collect_replies(self) -> None:
        for reply in read_messages(self._process.stdout):
            self._replies.put(reply)
        self._replies.put(None)


class Stopwatch:
    """Counts the time that a process computes or sleeps, but not its waits for a free core.

    So a busy machine causes no timeouts, and a process that hangs without computing still does.
    """

    def __init__(
        self, process: psutil.Process, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._process, self._clock = process, clock
        self._total = self._cpu = 0.0
        self._wall = clock()
        with contextlib.suppress(psutil.NoSuchProcess):
            self._cpu = self._read_cpu()

    def read(self) -> float:
        cpu, wall = self._read_cpu(), self._clock()
        hangs = cpu == self._cpu and self._process.status() != psutil.STATUS_RUNNING
        self._total += wall - self._wall if hangs else cpu - self._cpu
        self._cpu, self._wall = cpu, wall
        return self._total

    def _read_cpu(self) -> float:
        times = self._process.cpu_times()
        return times.user + times.system
