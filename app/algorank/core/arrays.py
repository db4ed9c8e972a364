"""Array types, and the reductions that must stay quiet on rows without data."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]


def known_mean(values: Floats, axis: int | None = None, default: float = np.nan) -> Floats:
    """Mean of the values that are not NaN, or `default` where there are none."""
    count = (~np.isnan(values)).sum(axis)
    return np.where(count > 0, np.nansum(values, axis) / np.maximum(count, 1), default)


def known_min(values: Floats, axis: int) -> Floats:
    return np.fmin.reduce(values, axis, initial=np.nan)


def known_max(values: Floats, axis: int) -> Floats:
    return np.fmax.reduce(values, axis, initial=np.nan)


def highest(values: Floats | Ints, most: int) -> Ints:
    """The places of the highest values, from the top down. Ties are `scattered`."""
    order = scattered(len(values))
    return order[np.argsort(-values[order], kind="stable")[:most]]


@lru_cache(maxsize=16)
def scattered(count: int) -> Ints:
    """A shuffled order that is the same each time, since like things have like names."""
    return np.random.default_rng(0).permutation(count)


def average_ranks(values: Floats) -> Floats:
    """Ranks from 1 along the last axis, where ties share their mean. There must be no NaN.

    This is SciPy's `rankdata`, whose module takes longer to import than a starter may to answer.
    """
    order = np.argsort(values, axis=-1)
    ordered = np.take_along_axis(values, order, -1)
    opens_tie = np.ones(values.shape, dtype=bool)
    opens_tie[..., 1:] = ordered[..., 1:] != ordered[..., :-1]
    starts = np.flatnonzero(opens_tie)
    sizes = np.diff(starts, append=values.size)
    means = starts % max(values.shape[-1], 1) + (sizes + 1) / 2
    ranks = np.empty(values.shape)
    np.put_along_axis(ranks, order, np.repeat(means, sizes).reshape(values.shape), -1)
    return ranks
