"""What a ranking or a session is after, where that is more than the best score."""

from collections.abc import Mapping
from math import inf

from pydantic import BaseModel, ConfigDict

from algorank.records import Direction

RUNTIME = "runtime"  # a metric of every history, to minimise


class Bounds(BaseModel):
    """Both are included."""

    model_config = ConfigDict(frozen=True, from_attributes=True)

    min: float | None = None
    max: float | None = None

    @property
    def interval(self) -> tuple[float, float]:
        return -inf if self.min is None else self.min, inf if self.max is None else self.max

    def __contains__(self, value: float | None) -> bool:
        """A value that was not measured is not known to lie within them."""
        low, high = self.interval
        return value is not None and low <= value <= high


class Goal(BaseModel):
    model_config = ConfigDict(frozen=True, from_attributes=True)

    metric: str  # the one that `score` means
    direction: Direction
    constraints: dict[str, Bounds] = {}
    objectives: dict[str, Direction] = {}  # further metrics, to trade off against `metric`

    def allows(self, values: Mapping[str, float | None]) -> bool:
        return all(values.get(name) in bounds for name, bounds in self.constraints.items())


def sign_of(direction: Direction) -> int:
    """What makes higher better."""
    return 1 if direction == "maximize" else -1
