"""RIPPER's inner loop: the search for the next condition of a rule."""

import numpy as np

from algorank.core.arrays import Floats, Ints, Mask
from algorank.core.learners.compilation import compiled

MIN_COVERED_POSITIVES = 2


@compiled()
def best_condition(
    order: Ints, values: Floats, log2: Floats, active: Mask, positive: Mask
) -> tuple[int, bool, float]:
    """The (feature, at_most, threshold) with the highest FOIL gain on the active rows.

    `order` and `values` are (p, n): each feature's rows and values, ascending, with NaN last.
    `log2[k]` is the logarithm of k. The feature is -1 if no condition gains anything.
    """
    total = hits = 0
    for row in range(len(active)):
        total += active[row]
        hits += active[row] & positive[row]
    best, best_gain = (-1, False, 0.0), 1e-9
    if hits < MIN_COVERED_POSITIVES or hits == total:
        return best
    before = log2[hits] - log2[total]
    kept_values = np.empty(len(active) + 1)
    hits_up_to = np.empty(len(active) + 1, np.int64)

    for feature in range(len(order)):
        # Write every row and advance only past the active ones: no branch to mispredict.
        known = known_hits = 0
        for place in range(len(active)):
            row, value = order[feature, place], values[feature, place]
            keep = active[row] & (value == value)
            known_hits += keep & positive[row]
            kept_values[known], hits_up_to[known] = value, known_hits
            known += keep

        for count in range(1, known):
            low, high = kept_values[count - 1], kept_values[count]
            below = hits_up_to[count - 1]
            above = known_hits - below
            gain_below = below * (log2[below] - log2[count] - before)
            gain_above = above * (log2[above] - log2[known - count] - before)
            if max(gain_below, gain_above) <= best_gain or low == high:
                continue
            middle = low / 2 + high / 2
            threshold = middle if middle < high else low
            if gain_below > best_gain and below >= MIN_COVERED_POSITIVES:
                best, best_gain = (feature, True, threshold), gain_below
            if gain_above > best_gain and above >= MIN_COVERED_POSITIVES:
                best, best_gain = (feature, False, threshold), gain_above
    return best
