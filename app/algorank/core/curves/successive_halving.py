"""Successive halving (§5.4.1): best on sample, again and again, with fewer on larger samples."""

from collections.abc import Iterable
from math import ceil
from typing import Annotated

import numpy as np
from pydantic import Field

from algorank.core.arrays import Ints
from algorank.core.curves.base import SampleMethod, SampleSize
from algorank.core.curves.samples import Samples
from algorank.core.method import Options, Prediction
from algorank.core.query import Pick, Query, Search

LARGEST_SAMPLE = 2**31 - 1


class SuccessiveHalvingOptions(Options):
    first_size: Annotated[
        SampleSize, Field(description="The rows of a session's first sample.")
    ] = 91
    factor: int = Field(
        2,
        ge=2,
        le=16,
        description="One in this many survives a round, and the next sample is this much larger.",
    )


class SuccessiveHalving(SampleMethod[SuccessiveHalvingOptions]):
    """Tries all algorithms on a small sample, the better half on one twice as large, and so on.

    The longer an algorithm survives, the higher it ranks. Posted curves give one round for each
    of their sizes. Needs no past results.
    """

    name = "successive_halving"
    options_type = SuccessiveHalvingOptions
    needs_results = False

    def wanted_samples(self, search: Search) -> Iterable[Pick]:
        samples = Samples(search.query, search.outcomes)
        survivors = self.usual_order[search.candidates[self.usual_order]]
        size = self.options.first_size
        while len(survivors) > 1 and size < (search.query.rows or LARGEST_SAMPLE):
            if missing := list(self.missing_samples(search, survivors, [size])):
                return missing
            survivors = _sorted_at(size, survivors, samples)[: self._kept(len(survivors))]
            size *= self.options.factor
        return []

    def rank(self, samples: Samples, query: Query) -> Prediction:
        order = self.usual_order[np.isin(self.usual_order, samples.algorithms)]
        surviving, reasons = len(order), []
        for size in np.unique(samples.size).tolist():
            order[:surviving] = _sorted_at(size, order[:surviving], samples)
            reasons.append(f"{surviving} algorithms were compared at {size} rows.")
            if (surviving := self._kept(surviving)) == 1:
                break
        return Prediction(self.merit_of(samples, order), reasons=reasons)

    def _kept(self, entrants: int) -> int:
        return ceil(entrants / self.options.factor)


def _sorted_at(size: int, algorithms: Ints, samples: Samples) -> Ints:
    """Best first. A tie, or a round in which all fail, keeps the order that they came in."""
    scores = samples.near(size)
    losses = [-scores.get(algorithm, -np.inf) for algorithm in algorithms.tolist()]
    return algorithms[np.argsort(losses, kind="stable")]
