"""What a session is told of a trial. A test that is not reported on is cancelled."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Report:
    algorithm: str
    fields: dict[str, Any]  # the other arguments of `Session.tell`
    warning: str | None = None
