"""Which pairs of algorithms to compare, and who won each of them."""

from typing import Annotated

import numpy as np
from pydantic import Field

from algorank.core.arrays import Floats, Ints
from algorank.core.history import History
from algorank.core.rankers.average_rank import average_merit

ALL_PAIRS_UP_TO = 30
DEFAULT_PIVOTS = 4

Pivots = Annotated[
    int | None,
    Field(
        ge=1,
        le=1000,
        description="Compare every algorithm with this many pivots only. By default all pairs "
        f"are compared up to {ALL_PAIRS_UP_TO} algorithms, and {DEFAULT_PIVOTS} pivots beyond.",
    ),
]


def count_pivots(algorithms: int, wanted: int | None) -> int:
    """Where every algorithm is a pivot, all pairs are compared."""
    if wanted is None:
        return algorithms if algorithms <= ALL_PAIRS_UP_TO else DEFAULT_PIVOTS
    return min(wanted, algorithms)


def count_pairs(algorithms: int, wanted_pivots: int | None) -> int:
    pivots = count_pivots(algorithms, wanted_pivots)
    return pivots * (pivots - 1) // 2 + pivots * (algorithms - pivots)


def choose_pivots(history: History, wanted: int | None) -> Ints:
    """Often-run algorithms, spread evenly over the average ranking from its top down."""
    count = count_pivots(len(history.algorithms), wanted)
    results = history.result_counts
    enough = min(np.sort(results)[-count], results.max() / 2)
    ranking = np.argsort(-average_merit(history), kind="stable")
    ranking = ranking[results[ranking] >= enough]
    return np.sort(ranking[np.arange(count) * len(ranking) // count])


def pairs_with(pivots: Ints, algorithms: int) -> Ints:
    """Shape (pairs, 2): every pair that holds a pivot, once, with a pivot first."""
    first, second = (grid.ravel() for grid in np.meshgrid(pivots, np.arange(algorithms)))
    keep = (first < second) | ~np.isin(second, pivots)
    return np.column_stack([first[keep], second[keep]])


def all_pairs(history: History) -> Ints:
    """Shape (pairs, 2), with the lower column first."""
    return np.column_stack(np.triu_indices(len(history.algorithms), 1))


def duels(history: History, pairs: Ints) -> Floats:
    """Shape (n, pairs): 1 where the first won, 0 where it lost, 1/2 for a tie, NaN if unknown."""
    first, second = (
        np.where(history.failed[:, side], -np.inf, history.scores[:, side]) for side in pairs.T
    )
    return np.select([first > second, first < second, first == second], [1.0, 0.0, 0.5], np.nan)
