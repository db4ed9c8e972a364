"""RIPPER, and its rules as metafeatures."""

from math import log2

import numpy as np
import pytest

from algorank.core.learners.ripper import Ripper, exception_bits
from algorank.core.learners.ripper_kernel import best_condition
from algorank.core.model import Model
from algorank.core.query import Query
from algorank.errors import LimitExceeded
from support.histories import history_of


def slides_rules(values):
    """Shaped like the slides' example, of when SGD beats Naive Bayes."""
    first = (values[:, 0] <= 0.55) & (values[:, 1] <= 0.3)
    return first | (values[:, 2] <= 0.53) & (values[:, 3] <= 0.4)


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


@pytest.fixture(scope="module")
def history():
    values = np.random.default_rng(0).random((300, 4))
    return history_of(np.column_stack([slides_rules(values), [0.5] * 300]), metafeatures=values)


def test_variant_1_adds_a_metafeature_per_rule_and_variant_2_per_pair(history):
    per_rule, per_pair = (
        Model.fit(history, "knn", {"meta_rules": variant}).method.features
        for variant in ("per_rule", "per_pair")
    )
    assert len(per_rule.names) == 4 + 2
    assert per_pair.names[4:] == ["[a000 beats a001]"]
    assert (per_pair.values[:, 4] == per_rule.values[:, 4:].max(1)).all()
    assert (per_pair.values[:, 4] == history.scores[:, 0]).mean() > 0.98


def test_rules_can_be_read_and_those_that_fire_are_the_reasons(history):
    model = Model.fit(history, "clustering_tree", {"meta_rules": "per_pair"})
    text = model.method.describe()
    assert text.startswith("if [a000 beats a001] <= 0.5:")
    assert text.count("then a000 is better") == 2
    assert text.endswith("otherwise a001 is better")

    def fired(*values):
        query = Query({f"f{index:02}": value for index, value in enumerate(values)})
        return [reason for reason in model.predict(query).reasons if "because" in reason]

    (reason,) = fired(0.1, 0.1, 0.9, 0.9)
    assert reason.startswith("a000 beats a001 because f0")
    assert "f02" not in reason
    assert fired(0.9, 0.9, 0.9, 0.9) == fired(0.1, None, 0.9, 0.9) == []


def test_many_algorithms_use_pivots_and_too_many_pairs_are_refused():
    values = np.arange(24.0)[:, None]
    history = history_of(np.where(values < 9, 1, -1) * np.arange(120), metafeatures=values)
    model = Model.fit(history, "knn", {"meta_rules": "per_pair"})
    assert len(model.method.features.names) == 1 + 4 * 116 + 6
    with pytest.raises(LimitExceeded, match="7,140 rule lists"):
        Model.fit(history, "knn", {"meta_rules": "per_pair", "pivots": 120})
