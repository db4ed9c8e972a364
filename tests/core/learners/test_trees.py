"""Trees against independent implementations and brute force."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.tree import DecisionTreeRegressor

from algorank.core.learners.bagging import bootstrap, out_of_bag_weights
from algorank.core.learners.trees import Growth, SortedTable, Trees

seeds = pytest.mark.parametrize("seed", range(3))


def grow(values, targets, growth, samples=None, directions=None):
    samples = samples or [np.arange(len(values))]
    rng = np.random.default_rng(0)
    return Trees.grow(SortedTable(values), targets, samples, growth, rng, directions)


@seeds
def test_best_splits_make_scikit_learns_tree(seed):
    rng = np.random.default_rng(seed)
    values, targets = rng.integers(30, size=(120, 4)).astype(float), rng.normal(size=(120, 3))
    tree = grow(values, targets, Growth(min_leaf=5, max_depth=4))
    theirs = DecisionTreeRegressor(min_samples_leaf=5, max_depth=4).fit(values, targets)
    assert_allclose([tree.weights(row, 120) @ targets for row in values], theirs.predict(values))


@seeds
def test_art_splits_at_the_median_with_the_best_r_squared(seed):
    rng = np.random.default_rng(seed)
    values, m = rng.normal(size=(41, 6)), 5
    ranks = stats.rankdata(rng.normal(size=(41, m)), axis=1)
    h = m * (m + 1) * (2 * m + 1) / 3

    def spread(rows):  # the slides' eq. 2
        return rows.sum() * (h - 2 * (ranks[rows].mean(0) ** 2).sum())

    sides = (values <= np.median(values, 0)).T
    r_squared = [1 - (spread(left) + spread(~left)) / spread(left | ~left) for left in sides]
    tree = grow(values, ranks, Growth("median", max_depth=1))
    assert tree.feature[0] == np.argmax(r_squared)
    assert sorted(tree.rows_of(1)) == np.flatnonzero(sides[tree.feature[0]]).tolist()


def test_a_median_that_is_the_highest_value_still_splits():
    values = np.array([[0.0], [1], [1], [1]])
    assert grow(values, values, Growth("median")).size.tolist() == [4, 1, 3]


def test_an_unknown_value_follows_both_branches():
    values = np.array([[0.0, 0], [0, 1], [0, 1], [1, 0], [1, 1]])
    tree = grow(values, values @ [[10], [1]], Growth())
    assert_allclose(tree.weights(np.array([np.nan, 0]), 5), [0.6, 0, 0, 0.4, 0])


def test_out_of_bag_weights_never_use_a_rows_own_group():
    rng = np.random.default_rng(0)
    values, groups = rng.normal(size=(40, 3)), np.arange(40) // 4
    trees = grow(values, values, Growth("random"), bootstrap(groups, 50, rng))
    weights = out_of_bag_weights(trees, values).toarray()
    assert_allclose(weights.sum(1), 1)
    assert not weights[groups[:, None] == groups].any()
