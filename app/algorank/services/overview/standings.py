"""The algorithms in the order of `average_rank`, with their record."""

from dataclasses import dataclass

import numpy as np

from algorank.core.arrays import Floats, Ints, known_max, known_mean
from algorank.core.history import History
from algorank.core.rankers.average_rank import pool_ranks
from algorank.core.scales import log_seconds


@dataclass(frozen=True, slots=True)
class Standing:
    place: int
    algorithm: str
    average_rank: float | None  # None without results
    wins: int  # the datasets on which no other algorithm scored better
    failures: int
    coverage: float
    partial: int  # the datasets on which it has fewer folds than a rival
    retired: bool
    runtime: float | None  # the geometric mean, in seconds


def standings(history: History, merits: Floats) -> tuple[Ints, list[Standing]]:
    """The history's columns and their standings, both best first. `merits` is `rank_merit`."""
    n, results = len(history.datasets), history.result_counts
    ranked = np.count_nonzero(results)
    # Pooling counts one imagined dataset more. Without it, a complete history gives mean ranks.
    pooled = pool_ranks(merits) * (n + 1) / n
    ranks = np.where(results > 0, np.clip((ranked + 1) * (0.5 - pooled), 1, ranked), np.nan)
    order = np.lexsort((-pooled, results == 0))

    wins = ((merits == known_max(merits, 1)[:, None]) & ~history.failed).sum(0)
    failures = history.failed.sum(0)
    runtimes = np.exp(known_mean(log_seconds(history.runtimes), 0))
    return order, [
        Standing(
            place=place,
            algorithm=history.algorithms[column].name,
            average_rank=_known(ranks[column]),
            wins=int(wins[column]),
            failures=int(failures[column]),
            coverage=float(history.coverage[column]),
            partial=int(history.partial_counts[column]),
            retired=history.algorithms[column].retired,
            runtime=_known(runtimes[column]),
        )
        for place, column in enumerate(order, 1)
    ]


def _known(value: float) -> float | None:
    return None if np.isnan(value) else float(value)
