"""One metric of a history, as dense matrices in which higher is always better."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np

from algorank.core.arrays import Floats, Ints, Mask
from algorank.records import Algorithm, Dataset, Direction, Task

# Tuners report the largest float as a penalty, and arithmetic on that overflows.
MAX_SCORE = 1e30


def orient(scores: Floats | float, sign: int) -> Floats:
    """Users' scores as methods see them."""
    # Adding 0.0 turns -0.0 into 0.0, so that both directions give the same bits.
    return np.clip(scores, -MAX_SCORE, MAX_SCORE) * sign + 0.0


@dataclass(frozen=True, eq=False)
class Points:
    """Scores below the level of a whole test, in long form, sorted by the first three fields."""

    dataset: Ints
    algorithm: Ints
    at: Ints  # the sample size of a curve point; for a fold score, a number that pairs like folds
    score: Floats
    runtime: Floats

    def __len__(self) -> int:
        return len(self.dataset)

    def take(self, positions: Ints, of: Literal["dataset", "algorithm"] = "dataset") -> "Points":
        """Keep the points of these ascending datasets or algorithms, renumbered from 0."""
        keep = np.isin(getattr(self, of), positions)
        kept = Points(*(getattr(self, field.name)[keep] for field in fields(self)))
        return replace(kept, **{of: np.searchsorted(positions, getattr(kept, of))})


@dataclass(frozen=True, eq=False)
class History:
    """Results of m algorithms on n datasets.

    Datasets, algorithms and metafeatures are sorted by name, so no method can depend on the order
    of its input, and `argmax` gives a tie to the first name. Every dataset has at least one full
    result; an algorithm may have none.
    """

    datasets: tuple[Dataset, ...]
    algorithms: tuple[Algorithm, ...]
    scores: Floats  # (n, m); NaN is unknown; a failed run holds the score that it counts as
    failed: Mask  # (n, m)
    runtimes: Floats  # (n, m) seconds; NaN is unknown
    curves: Points
    fold_scores: Points
    sign: int  # a score here is `sign` times the user's
    failure_score: float | None  # with the sign applied
    metric: str
    task: Task | None
    # (n, m); below 1 where a score is the mean of fewer folds than a rival's. None where none is.
    fold_shares: Floats | None = None
    # (n, m), for tests of which only some runs failed: their share, and the others' mean score.
    mixed_shares: Floats | None = None
    mixed_scores: Floats | None = None

    def __post_init__(self) -> None:
        for matrix in (self.scores, self.failed, self.runtimes):
            matrix.flags.writeable = False

    @property
    def direction(self) -> Direction:
        return "maximize" if self.sign > 0 else "minimize"

    @cached_property
    def known(self) -> Mask:
        return ~np.isnan(self.scores)

    @property
    def successes(self) -> Floats:
        """Shape (n, m): the scores without any failed run. NaN where no run succeeded."""
        scores = np.where(self.failed, np.nan, self.scores)
        mixed = self.mixed_scores
        return scores if mixed is None else np.where(np.isnan(mixed), scores, mixed)

    def failure_shares(self, rows: Ints) -> Floats:
        """For these datasets, the share of each test's runs that failed; 0 where none ran."""
        mixed = np.nan if self.mixed_shares is None else self.mixed_shares[rows]
        return np.where(np.isnan(mixed), self.failed[rows], mixed)

    @cached_property
    def result_counts(self) -> Ints:
        """For each algorithm, the datasets on which it has a result."""
        return self.known.sum(0)

    @cached_property
    def partial_counts(self) -> Ints:
        """For each algorithm, the datasets on which it has fewer folds than a rival."""
        if self.fold_shares is None:
            return np.zeros(len(self.algorithms), dtype=np.int64)
        return (self.known & (self.fold_shares < 1)).sum(0)

    @cached_property
    def coverage(self) -> Floats:
        """For each algorithm, the share of datasets with a result; missing folds count against."""
        shares = self.known if self.fold_shares is None else self.known * self.fold_shares
        return shares.sum(0) / max(len(self.datasets), 1)

    @cached_property
    def has_runtimes(self) -> bool:
        return not np.isnan(self.runtimes).all()

    @cached_property
    def algorithm_index(self) -> dict[str, int]:
        return {algorithm.name: index for index, algorithm in enumerate(self.algorithms)}

    @cached_property
    def metafeature_names(self) -> tuple[str, ...]:
        """The metafeatures that have a value on at least one dataset."""
        described = (dataset.metafeatures.items() for dataset in self.datasets)
        return tuple(sorted({k for items in described for k, v in items if v is not None}))

    @cached_property
    def metafeatures(self) -> Floats:
        """Shape (n, len(metafeature_names)); NaN is unknown."""
        names = self.metafeature_names
        rows = [[dataset.metafeatures.get(name) for name in names] for dataset in self.datasets]
        return np.array(rows, dtype=np.float64).reshape(len(rows), len(names))

    def take(self, rows: Ints | Sequence[int]) -> Self:
        """The history of these datasets alone, in name order. All algorithms stay."""
        kept = np.unique(np.asarray(rows, dtype=np.int64))
        return replace(
            self,
            datasets=tuple(self.datasets[row] for row in kept),
            scores=self.scores[kept],
            failed=self.failed[kept],
            runtimes=self.runtimes[kept],
            curves=self.curves.take(kept),
            fold_scores=self.fold_scores.take(kept),
            fold_shares=None if self.fold_shares is None else self.fold_shares[kept],
            mixed_shares=None if self.mixed_shares is None else self.mixed_shares[kept],
            mixed_scores=None if self.mixed_scores is None else self.mixed_scores[kept],
        )
