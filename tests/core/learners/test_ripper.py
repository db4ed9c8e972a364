"""RIPPER against brute force, and on rules that are known."""

from math import log2

import numpy as np
import pytest

from algorank.core.learners.ripper import Ripper, exception_bits
from algorank.core.learners.ripper_conditions import best_condition
from support.worlds import slides_rules


def learn(values, labels):
    return Ripper(values).learn(labels, ~labels, np.random.default_rng(0))


def covered(rules, values):
    fired = [np.all([test.holds(values) for test in rule.conditions], 0) for rule in rules]
    return np.any(fired, 0)


@pytest.mark.parametrize("seed", range(5))
def test_the_next_condition_has_the_highest_foil_gain(seed):
    rng = np.random.default_rng(seed)
    values = rng.integers(8, size=(40, 3)).astype(float)
    values[rng.random(values.shape) < 0.1] = np.nan
    active, positive = rng.random(40) < 0.8, rng.random(40) < 0.4

    def gain(feature, at_most, threshold):
        column = values[:, feature]
        kept = active & (column <= threshold if at_most else column > threshold)
        hits = (kept & positive).sum()
        return hits * log2(hits / kept.sum() / positive[active].mean()) if hits >= 2 else 0

    table = Ripper(values)
    found = best_condition(table.order, table.sorted, table.log2, active, positive)
    between = ((f, t) for f in range(3) for t in np.unique(values[active, f])[:-1] if t < 7)
    best = max(gain(f, side, t) for f, t in between for side in (True, False))
    assert gain(*found) == pytest.approx(best)


@pytest.mark.parametrize("noise", [0, 0.05])
def test_ripper_recovers_two_rules_among_idle_features(noise):
    rng = np.random.default_rng(0)
    values, unseen = rng.random((600, 10)), rng.random((2000, 10))
    rules = learn(values, slides_rules(values) ^ (rng.random(600) < noise))
    assert (covered(rules, unseen) == slides_rules(unseen)).mean() > 0.96
    assert sorted(sorted({c.feature for c in rule.conditions}) for rule in rules) == [
        [0, 1],
        [2, 3],
    ]


def test_description_length_keeps_ripper_from_learning_noise():
    rng = np.random.default_rng(0)
    counts = [len(learn(rng.random((200, 10)), rng.random(200) < 0.3)) for _ in range(10)]
    assert np.mean(counts) < 2  # covering the 60 positives would take a dozen rules


def test_exceptions_cost_more_bits_than_none():
    assert exception_bits(30, 0, 70, 0) == pytest.approx(log2(101))
    assert (
        exception_bits(30, 0, 70, 0) < exception_bits(30, 2, 70, 0) < exception_bits(30, 2, 70, 5)
    )
