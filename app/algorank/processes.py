"""A child process that runs functions under limits of time and memory, for tests and for jobs.

loky starts it, without forking beside threads and without running the user's script again. The
watching is ours, since no pool does it: loky's and pebble's have no limit on memory and outlive a
killed parent, loky's replaces a worker that has grown by 300 MB, data and all, and pebble's kills
one at each timeout, which costs a search a second of imports.

Pickles pass only through the private pipe between a process and its own child.
"""

import contextlib
import gc
import multiprocessing
import multiprocessing.connection
import multiprocessing.forkserver
import multiprocessing.resource_tracker
import os
import pickle
import signal
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from math import inf
from multiprocessing.connection import Connection
from typing import Any, Literal, Self, TypeVar

import psutil

from algorank.errors import AlgorankError

T = TypeVar("T")
Start = Literal["spawn", "forkserver", "fork"]

_WATCH_SECONDS = 0.05
_GRACE_SECONDS = 0.2  # for the child to stop by itself, which saves starting another
_starting = threading.Lock()


class OutOfTime(BaseException):
    """Ends a call. It is no `Exception`, so that the code that it passes does not swallow it."""


class CallFailed(AlgorankError):
    def __init__(self, status: Literal["timeout", "memout", "crash"], message: str) -> None:
        super().__init__(status, message)
        self.status, self.message = status, message

    def __str__(self) -> str:
        return self.message

    @classmethod
    def from_error(cls, error: Exception | OutOfTime) -> Self:
        if isinstance(error, OutOfTime):
            return cls("timeout", "out of time")
        if isinstance(error, MemoryError):
            return cls("memout", "out of memory")
        return cls("crash", f"{type(error).__name__}: {error}")


class ChildDied(CallFailed):
    """The process ended in mid-call, and not for passing a limit."""


class Child:
    """Starts at once, runs one call after another, and ends with its parent.

    A failed call may end it: see `alive`. `start` makes it a new interpreter, or a copy of
    `start_fork_server`'s process, or a copy of this one, which must have no threads. Only the first
    gets the `environment`. `last_words` runs in it if the parent vanishes.
    """

    def __init__(
        self,
        memory_bytes: float,
        *,
        environment: Mapping[str, str] | None = None,
        start: Start = "spawn",
        last_words: Callable[[], object] | None = None,
    ) -> None:
        self._memory_bytes = memory_bytes
        self._calls, calls = multiprocessing.Pipe()
        lifeline, self._lifeline = multiprocessing.Pipe(duplex=False)
        with calls, lifeline:
            # A copy holds both ends of the lifeline, and watches multiprocessing's own instead.
            watched = None if start == "fork" else lifeline
            self._process = _start((calls, watched, last_words), environment or {}, start)
        self._gauge = psutil.Process(self._process.pid)
        self._watcher = ThreadPoolExecutor(1, "algorank-child")
        self._ending = threading.Lock()
        self.alive = True

    def submit(self, function: Callable[..., T], *args: Any, seconds: float = inf) -> Future[T]:
        """Call a function in the child. Unless it returns in time, the future has `CallFailed`."""
        return self._watcher.submit(self._call, function, args, seconds)

    def close(self) -> None:
        self._kill()
        self._watcher.shutdown()
        self._calls.close()
        self._lifeline.close()

    def _call(self, function: Callable[..., T], args: tuple[Any, ...], seconds: float) -> T:
        request, deadline = pickle.dumps((function, args)), time.monotonic() + seconds
        try:
            self._calls.send_bytes(request)
            self._watch(deadline)
            reply = self._calls.recv_bytes()
        except (EOFError, OSError, psutil.NoSuchProcess):
            raise self._cause_of_death() from None
        result = pickle.loads(reply)
        if isinstance(result, CallFailed):
            raise result
        return result

    def _watch(self, deadline: float) -> None:
        """Until the reply is there."""
        while not self._calls.poll(min(_WATCH_SECONDS, max(deadline - time.monotonic(), 0))):
            if self._gauge.memory_info().rss > self._memory_bytes:
                self._kill()
                raise CallFailed("memout", f"used over {self._memory_bytes / 1e6:,.0f} MB")
            if time.monotonic() >= deadline:
                self._interrupt()
                raise CallFailed.from_error(OutOfTime())

    def _interrupt(self) -> None:
        with contextlib.suppress(EOFError, OSError, psutil.NoSuchProcess):
            self._gauge.send_signal(signal.SIGUSR1)
            if self._calls.poll(_GRACE_SECONDS):
                self._calls.recv_bytes()
                return
        self._kill()  # it is in native code, which a signal does not stop

    def _cause_of_death(self) -> ChildDied:
        code = self._kill(after=_GRACE_SECONDS)
        if code == -signal.SIGKILL:
            return ChildDied("memout", "killed by the system, as happens when memory runs out")
        return ChildDied("crash", f"the process ended with code {code}")

    def _kill(self, after: float = 0) -> int | None:
        with self._ending:
            self.alive = False
            self._process.join(after)
            with contextlib.suppress(psutil.NoSuchProcess):
                self._gauge.kill()
            self._process.join()
            return self._process.exitcode


def start_fork_server(modules: Sequence[str]) -> None:
    """A process with these modules and no threads, from which children fork in milliseconds.

    Only for algorank's own commands, since each such child imports the main script again.
    """
    multiprocessing.set_forkserver_preload([__name__, *modules])
    with _starting, _safe_path():
        multiprocessing.forkserver.ensure_running()


def exit_with_parent(
    lifeline: Connection | None = None, last_words: Callable[[], object] | None = None
) -> None:
    """Even a parent that is killed outright closes its pipes, and so leaves no process behind."""
    parent: Any = multiprocessing.parent_process()

    def watch() -> None:
        multiprocessing.connection.wait([lifeline or parent.sentinel])
        if last_words:
            last_words()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _start(args: tuple[Any, ...], environment: Mapping[str, str], start: Start) -> Any:
    with _starting, _safe_path():
        if start != "spawn":
            context: Any = multiprocessing.get_context(start)
            process = context.Process(target=_serve, args=args)
        else:
            # joblib's own copy: a second loky would take the name of its start method from it.
            from joblib.externals.loky.backend import get_context, resource_tracker

            # Starting these unblocks Ctrl-C, so it must happen first.
            resource_tracker.ensure_running()
            multiprocessing.resource_tracker.ensure_running()
            process = get_context("loky").Process(target=_serve, args=args, env=environment)
        process.daemon = True  # or a parent that forgot to close it would wait for it at exit
        with _ctrl_c_blocked(), _children_allowed():
            process.start()
    return process


@contextlib.contextmanager
def _safe_path() -> Iterator[None]:
    """Or a new interpreter would run a `random.py` in the working folder for the real one."""
    before = os.environ.get("PYTHONSAFEPATH", "")  # empty is as good as unset
    os.environ["PYTHONSAFEPATH"] = "1"
    try:
        yield
    finally:
        os.environ["PYTHONSAFEPATH"] = before


@contextlib.contextmanager
def _ctrl_c_blocked() -> Iterator[None]:
    """A new child inherits this, and so is deaf to Ctrl-C from its first instruction."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


@contextlib.contextmanager
def _children_allowed() -> Iterator[None]:
    """A daemon, such as a Dask worker, may have none lest they be orphaned. Ours cannot be."""
    this = multiprocessing.current_process()
    was_daemon, this.daemon = this.daemon, False
    try:
        yield
    finally:
        this.daemon = was_daemon


def _serve(
    calls: Connection, lifeline: Connection | None, last_words: Callable[[], object]
) -> None:
    """The child's whole life."""
    gc.freeze()  # or a forked child's first collection would copy every page
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to act on
    signal.signal(signal.SIGUSR1, signal.SIG_IGN)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # what estimators print must not spoil `--json`
    exit_with_parent(lifeline, last_words)
    with contextlib.suppress(EOFError, OSError), _children_allowed():
        while True:
            calls.send_bytes(_answer(calls.recv_bytes()))
    threading.Event().wait()  # the parent is gone, and the last words are being said


def _answer(request: bytes) -> bytes:
    try:
        signal.signal(signal.SIGUSR1, _raise_out_of_time)
        try:
            function, args = pickle.loads(request)
            return pickle.dumps(function(*args))
        finally:
            signal.signal(signal.SIGUSR1, signal.SIG_IGN)
    except (Exception, OutOfTime) as error:
        return pickle.dumps(CallFailed.from_error(error))


def _raise_out_of_time(*_: object) -> None:
    raise OutOfTime
