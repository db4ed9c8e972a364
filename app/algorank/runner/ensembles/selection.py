"""Greedy ensemble selection (Caruana, Niculescu-Mizil, Crew and Ksikes, ICML 2004)."""

from math import inf

import numpy as np

from algorank.runner.ensembles.losses import Additions

_STEPS = 20
_LEAST_GAIN = 1e-5  # of the loss; a member that brings less is not worth its fit


def select(additions: Additions, costs: np.ndarray, most_cost: float = inf) -> np.ndarray:
    """Each candidate's weight. Each step adds the one that helps most, perhaps once again.

    The members' `costs` add up to at most `most_cost`, which one candidate at least must meet.
    """
    counts = best = np.zeros(len(costs))
    least = inf
    for _ in range(_STEPS):
        is_affordable = (counts > 0) | (costs <= most_cost - costs[counts > 0].sum())
        losses = np.where(is_affordable, additions(counts), inf)
        counts = counts + (np.arange(len(costs)) == losses.argmin())
        if losses.min() < least * (1 - _LEAST_GAIN):
            best, least = counts, losses.min()
    return best / best.sum()
