"""What a worker can do. Each may be repeated safely."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from algorank.records import Status

# A "cancelled" test is offered again. A "skipped" one is not, and uses no budget.
ToldStatus = Literal[Status, "cancelled", "skipped"]


@dataclass(frozen=True, slots=True)
class Begin:
    """Lease the first test. A retry gets the same answer, so it renews nothing."""

    worker: str | None = None


@dataclass(frozen=True, slots=True)
class Ask:
    """Lease a test, or renew the lease on the one that the worker has."""

    worker: str | None = None
    space: Mapping[str, Any] | None = None  # to choose this one test from


@dataclass(frozen=True, slots=True)
class Renew:
    """Renew the worker's lease, and take no new one."""

    worker: str | None = None


@dataclass(frozen=True, slots=True)
class Look:
    """See how the session stands, and which test the worker has."""

    worker: str | None = None


@dataclass(frozen=True, slots=True)
class Tell:
    """Report how a test ended and, with `ask`, take the next. It needs a name or parameters."""

    algorithm: str | None
    score: float | None = None
    runtime: float | None = None
    status: ToldStatus = "ok"
    sample_size: int | None = None
    worker: str | None = None
    ask: bool = True
    replace: bool = False
    parameters: Mapping[str, Any] | None = None
    metrics: Mapping[str, float | None] | None = None
    fold_scores: Sequence[float] | None = None
    note: str | None = None


@dataclass(frozen=True, slots=True)
class Finish:
    """Hand out no more tests."""

    worker: str | None = None


Event = Begin | Ask | Renew | Look | Tell | Finish
