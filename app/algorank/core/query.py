"""What a method is told about the new dataset. Algorithms are columns of the history."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from math import inf, isnan, nan

import numpy as np

from algorank.core.arrays import Floats, Mask
from algorank.core.goal import Goal
from algorank.core.history import History
from algorank.records import ColumnDescription, Cost, Scalar

LIKELY = 0.5  # a chance of being allowed, from which on a method's own order decides


@dataclass(frozen=True)
class Pick:
    """An algorithm to cross-validate, on the full dataset or on a sample of its rows."""

    algorithm: int
    sample_size: int | None = None


@dataclass(frozen=True)
class Outcome:
    """A finished pick. The score has the history's sign applied, and is NaN for a failure."""

    algorithm: int
    score: float
    runtime: float = nan
    sample_size: int | None = None
    # Every metric that was measured, as the caller gave it: what `Goal.allows` takes.
    values: Mapping[str, float] = field(default_factory=dict, hash=False)
    pruned: bool = False  # it has no score because it was unpromising, and did not crash

    @property
    def failed(self) -> bool:
        return isnan(self.score)


@dataclass(frozen=True, eq=False)
class Query:
    """What is known of a dataset before any full test."""

    metafeatures: Mapping[str, float | None] = field(default_factory=dict)
    columns: Sequence[ColumnDescription] | None = None
    curves: tuple[Outcome, ...] = ()
    traits: Mapping[str, Scalar] = field(default_factory=dict)  # wanted of the algorithm
    rows: int | None = None  # the size of the full dataset
    group: str | None = None  # as in `Dataset`
    time: datetime | None = None

    def vector(self, history: History) -> Floats:
        """The metafeatures in the history's order; NaN where absent."""
        values = [self.metafeatures.get(name) for name in history.metafeature_names]
        return np.array(values, dtype=np.float64)


@dataclass(frozen=True, eq=False)
class Search:
    """All that a strategy may know of a session, live or replayed."""

    query: Query
    candidates: Mask
    outcomes: tuple[Outcome, ...] = ()  # in order of arrival, samples included
    pending: tuple[Pick, ...] = ()
    cost: Cost = "tests"
    seconds_left: float = inf  # the most that the next test may take
    allow_samples: bool = False  # binds only strategies that can do without samples
    min_gain: float = 0.0  # the session ends at a proposal that is expected to gain less
    goal: Goal | None = None
    # (limits, m): each algorithm's chance to be within each limit of the goal; 0 or 1 once it has
    # run. The first limit is the constraints alone. `Model` works them out; None means no limit.
    chances: Floats | None = None

    @cached_property
    def full_outcomes(self) -> tuple[Outcome, ...]:
        return tuple(outcome for outcome in self.outcomes if outcome.sample_size is None)

    @cached_property
    def allowed(self) -> tuple[Outcome, ...]:
        """The full results that succeeded and meet the goal's constraints."""
        succeeded = (outcome for outcome in self.full_outcomes if not outcome.failed)
        return tuple(each for each in succeeded if not self.goal or self.goal.allows(each.values))

    @cached_property
    def best(self) -> Outcome | None:
        """The first of the best allowed results; None until there is one."""
        return max(self.allowed, key=lambda outcome: outcome.score, default=None)

    @cached_property
    def untried(self) -> Mask:
        """Candidates with no full test, finished or pending."""
        untried = self.candidates.copy()
        untried[[outcome.algorithm for outcome in self.full_outcomes]] = False
        untried[[pick.algorithm for pick in self.pending if pick.sample_size is None]] = False
        return untried

    def among_likely(self) -> "Search":
        """Without the untried candidates that are far less likely to be allowed than another."""
        if self.chances is None:
            return self
        chances = self.chances[0]
        unlikely = self.untried & (chances < LIKELY * chances[self.untried].max(initial=0))
        return replace(self, candidates=self.candidates & ~unlikely)
