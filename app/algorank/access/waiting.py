"""Where a request waits for other work: in a line, holding neither a thread nor a connection."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import TypeVar
from weakref import WeakValueDictionary

from fastapi import Request

from algorank.db.store import busy_on_locks
from algorank.errors import Busy

T = TypeVar("T")
PAUSE_SECONDS = 0.1


@dataclass
class _Line:
    front: asyncio.Lock = field(default_factory=asyncio.Lock)
    moved_at: float = 0.0


_lines: WeakValueDictionary[tuple[object, ...], _Line] = WeakValueDictionary()


async def in_turn(request: Request, attempt: Callable[[], Awaitable[T]]) -> T:
    """Repeats an attempt that ends in `Busy`, until its line has stood still for too long.

    Requests to one address share a line, and only the first of them tries again. So however many
    wait for an import, they borrow one connection between them.
    """
    try:
        with busy_on_locks():
            return await attempt()
    except Busy as busy:
        refusal = busy
    cause = (request.app, request.method, request.scope["path"], str(refusal))
    line = _lines.setdefault(cause, _Line())
    joined_at = time.monotonic()
    async with line.front:
        while time.monotonic() < max(joined_at, line.moved_at) + refusal.patience:
            try:
                with busy_on_locks():
                    answer = await attempt()
            except Busy as busy:
                refusal = busy
                await asyncio.sleep(PAUSE_SECONDS)
            else:
                line.moved_at = time.monotonic()
                return answer
    try:
        raise refusal
    finally:
        del refusal  # its traceback holds this frame, and so the request's body
