"""Whether to try an algorithm on a sample of the rows before paying for its full test."""

from dataclasses import dataclass

import numpy as np

from algorank.core.arrays import Floats
from algorank.core.curves.table import ROWS_METAFEATURE
from algorank.core.query import Search
from algorank.core.strategies.planning.scores import ScoreTable

SHRINK = 8  # a sample has at most one row in this many
FEWEST_DATASETS = 8  # the effective number of like curves that a decision needs
MARGIN = 2.0  # how many times the full test's gain per second a sample must promise
LEAST_COST = 1.0  # a test shorter than this share of the session so far is simply run


@dataclass(frozen=True)
class Sample:
    size: int
    share_of_runtime: float


class Sampler:
    def __init__(self, table: ScoreTable) -> None:
        self._table = table
        self._sizes = np.unique(table.history.curves.at)

    def sample_that_pays(
        self, search: Search, algorithm: int, seconds: float, weights: Floats
    ) -> Sample | None:
        """Replays the decision on like datasets: sample, then test only what is still in the race.

        `weights` has an entry for every past dataset.
        """
        rows = search.query.rows or search.query.metafeatures.get(ROWS_METAFEATURE) or 0
        sizes = self._sizes[self._sizes <= rows / SHRINK]
        spent = np.nansum([outcome.runtime for outcome in search.outcomes])
        if not len(sizes) or search.best is None or seconds < LEAST_COST * spent:
            return None
        table, point = self._table, (np.array([algorithm]), sizes[-1:])
        sampled = table.scale.to_units(table.curves.scores(*point))[:, 0]
        times = np.exp(table.curves.log_runtimes(*point))[:, 0]
        full_times = table.history.runtimes[:, algorithm]
        usable = ~np.isnan(sampled + times) & (full_times > 0)
        usable &= table.curves.full_sizes >= 2 * sizes[-1]
        weights = weights[usable]
        if weights.sum() ** 2 <= FEWEST_DATASETS * (weights @ weights):
            return None
        weights = weights / weights.sum()

        units, sampled = table.units[usable], sampled[usable]
        best = units[:, [outcome.algorithm for outcome in search.full_outcomes]].max(1)
        rises = units[:, algorithm] - sampled
        hoped_for = weights @ rises + np.sqrt(weights @ (rises - weights @ rises) ** 2)
        in_race = sampled + hoped_for > best
        gains = weights * np.maximum(units[:, algorithm] - best, 0)
        cost = float(weights @ np.minimum(times[usable] / full_times[usable], 1))
        pays = gains @ in_race > MARGIN * gains.sum() * (cost + weights @ in_race)
        return Sample(int(sizes[-1]), cost) if pays else None
