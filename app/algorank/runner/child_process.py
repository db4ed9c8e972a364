"""What runs inside the child process, and the messages between it and its parent."""

import _thread
import contextlib
import os
import pickle
import queue
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from typing import IO, Any, Literal, Self

from algorank.errors import AlgorankError
from algorank.records import Status

Ending = Status | Literal["cancelled"]
STOP = b""  # asks the child to give up its present call


class OutOfTime(BaseException):
    """Ends a call in the child. It is no `Exception`, so that estimators do not swallow it."""


class CallFailed(AlgorankError):
    def __init__(self, status: Ending, message: str) -> None:
        super().__init__(status, message)
        self.status = status
        self.message = message

    def __str__(self) -> str:
        return self.message

    @classmethod
    def from_error(cls, error: Exception) -> Self:
        if isinstance(error, MemoryError):
            return cls("memout", "out of memory")
        return cls("crash", f"{type(error).__name__}: {error}")


def write_message(pipe: IO[bytes], message: bytes) -> None:
    # Pickles travel wrapped, so that reading takes no imports and cannot fail on the content.
    pickle.dump(message, pipe)
    pipe.flush()


def read_messages(pipe: IO[bytes]) -> Iterator[bytes]:
    with pipe, contextlib.suppress(EOFError, pickle.UnpicklingError):
        while True:
            yield pickle.load(pipe)


def serve() -> None:
    """The child's whole life: keep one object, and call the methods that the parent names."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # what estimators print must not join the replies
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    signal.signal(signal.SIGINT, _ignore)
    threading.Thread(target=_listen, args=[requests], daemon=True).start()
    subject = None
    while True:
        request = requests.get()
        try:
            method, payload = pickle.loads(request)
            if method is None:
                subject, reply = payload, pickle.dumps(None)
            else:
                reply = pickle.dumps(_call_until_stopped(getattr(subject, method), payload))
        except OutOfTime:
            reply = pickle.dumps(CallFailed("timeout", "out of time"))
        except Exception as error:
            reply = pickle.dumps(CallFailed.from_error(error))
        write_message(replies, reply)


def _listen(requests: queue.SimpleQueue[bytes]) -> None:
    for request in read_messages(sys.stdin.buffer):
        if request == STOP:
            _thread.interrupt_main()
        else:
            requests.put(request)
    os._exit(0)  # the parent is gone, however it went


def _call_until_stopped(function: Callable[..., Any], args: tuple[Any, ...]) -> Any:
    """A stop reaches Python code only. Native code that runs on is killed by the parent."""
    signal.signal(signal.SIGINT, _raise_out_of_time)
    try:
        return function(*args)
    finally:
        signal.signal(signal.SIGINT, _ignore)


def _raise_out_of_time(*_: object) -> None:
    raise OutOfTime


def _ignore(*_: object) -> None:
    """A stop that comes after its call has ended."""
