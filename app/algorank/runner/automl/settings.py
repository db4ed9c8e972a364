"""What a user asks of a search."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from math import inf, isfinite
from uuid import UUID

from algorank.errors import InvalidInput

_LONGEST_SEARCH = 1e8
_SHARE_OF_ONE_TEST = 0.5  # of the budget, so that one slow algorithm cannot take it all


@dataclass(frozen=True)
class SearchSettings:
    """The fields are the options of `algorank search`."""

    seconds: float
    metric: str | None = None
    ensemble: bool = True
    max_predict_ms: float | None = None
    only: Sequence[str] = ()
    model: UUID | None = None
    folds: int | None = None
    time_limit: float | None = None
    allow: Collection[str] = ()
    seed: int = 0
    group: str | None = None
    time: str | None = None

    def __post_init__(self) -> None:
        if not (isfinite(self.seconds) and 0 < self.seconds <= _LONGEST_SEARCH):
            raise InvalidInput(f"--seconds must be above 0 and at most {_LONGEST_SEARCH:,.0f}.")
        if not self.predict_seconds > 0:
            raise InvalidInput("--max-predict-ms must be above 0.")

    @property
    def test_seconds(self) -> float:
        return self.time_limit or max(_SHARE_OF_ONE_TEST * self.seconds, 3.0)

    @property
    def predict_seconds(self) -> float:
        """For 1,000 rows."""
        return inf if self.max_predict_ms is None else self.max_predict_ms / 1000
