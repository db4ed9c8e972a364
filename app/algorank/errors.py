"""Errors whose message is written for the user: it names the cause and the remedy."""

from collections.abc import Iterable


class AlgorankError(Exception):
    """The base of every error that algorank raises on purpose. Its message names the cause."""


class InvalidInput(AlgorankError, ValueError):
    """A file, request or option cannot be used as it is."""


class MissingData(InvalidInput):
    """A method lacks what it needs. The message says what to add to the history."""


class LimitExceeded(InvalidInput):
    """The input is past a stated limit."""


class NotFound(AlgorankError, LookupError):
    """No scenario, model, session or job has that name."""


class Conflict(AlgorankError):
    """The request contradicts what is stored."""


class AccessDenied(AlgorankError):
    """The key is missing, revoked, expired, too weak or for other scenarios."""


class Unavailable(AlgorankError):
    """Nothing answers, the database is away, or too many jobs wait. It may succeed later."""


class NoAnswer(Unavailable):
    """Nothing answers at the server's address."""


class QueueFull(Unavailable):
    """Too many jobs are waiting."""


class DiskFull(Unavailable):
    """A disk is full, or refuses a write."""


class Busy(AlgorankError):
    """Other work stands in a request's way, and nothing was done.

    The server repeats the request for up to `patience` seconds, so its own code never catches this.
    """

    def __init__(self, message: str, patience: float) -> None:
        super().__init__(message)
        self.patience = patience


class JobFailed(AlgorankError):
    """A fit, import or evaluation failed or was cancelled."""


def quote_names(names: Iterable[object], most: int = 8) -> str:
    """List names in a message: `'a', 'b' and 3 more`."""
    quoted = [repr(str(name)) for name in names]
    rest = len(quoted) - most
    return ", ".join(quoted[:most]) + (f" and {rest} more" if rest > 0 else "")
