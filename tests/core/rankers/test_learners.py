"""The learners against independent implementations and brute force."""

from itertools import combinations, permutations

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.spatial.distance import cdist, pdist
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeRegressor

from algorank.core.features import Features
from algorank.core.learners import model_tree
from algorank.core.learners.bagging import bootstrap, out_of_bag_weights
from algorank.core.learners.classifiers import fit_classifiers, probabilities
from algorank.core.learners.gaussian_process import GaussianProcess
from algorank.core.learners.mallows_tree import concentration
from algorank.core.learners.projection import principal_columns
from algorank.core.learners.regressors import REGRESSORS, Task
from algorank.core.learners.signed_rank import t_test, wilcoxon
from algorank.core.learners.trees import Growth, SortedTable, Trees
from algorank.core.method import ignore_progress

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


def test_the_processs_closed_form_equals_refitting_without_the_group():
    rng = np.random.default_rng(0)
    points, targets, groups = rng.random((15, 2)), rng.normal(size=(15, 2)), np.arange(15) // 3
    seen = np.arange(15) < 11  # the last rows are asked about only
    process = GaussianProcess(points[seen], 1.5, 0.1)
    held_out = process.held_out(targets[seen], groups[seen], points, groups)
    kernel = np.exp(-1.5 * cdist(points, points, "cityblock"))
    for row in range(15):
        rest = seen & (groups != groups[row])
        duals = np.linalg.solve(kernel[rest][:, rest] + 0.1 * np.eye(rest.sum()), targets[rest])
        assert_allclose(held_out[row], kernel[row, rest] @ duals)


def test_principal_columns_keep_the_distances_of_a_low_rank_matrix():
    rng = np.random.default_rng(0)
    wide = rng.normal(size=(20, 4)) @ rng.normal(size=(4, 300))
    assert_allclose(pdist(principal_columns(wide, 8)), pdist(wide))


@pytest.mark.parametrize("folds", [6, 12, 80])
def test_paired_tests_agree_with_scipy(folds):
    differences = np.random.default_rng(folds).normal(0.3, 1, (20, folds))
    padded = np.column_stack([differences, np.full(20, np.nan)])
    method = "exact" if folds <= 50 else "asymptotic"
    assert_allclose(wilcoxon(padded)[1], stats.wilcoxon(differences, axis=1, method=method).pvalue)
    assert_allclose(t_test(padded)[1], stats.ttest_1samp(differences, 0, axis=1).pvalue)


@pytest.mark.parametrize("theta", [0.2, 1.0, 3.0])
def test_mallows_concentration_inverts_the_mean_kendall_distance(theta):
    distances = np.array(
        [sum(a > b for a, b in combinations(p, 2)) for p in permutations(range(5))]
    )
    mean = np.average(distances, weights=np.exp(-theta * distances))
    assert concentration(np.array([mean / 10]), 5)[0] == pytest.approx(theta, rel=0.01)


def test_logistic_columns_equal_separate_fits_on_their_known_labels():
    rng = np.random.default_rng(0)
    features = Features(["x", "y"], rng.normal(size=(80, 2)))
    labels = (features.values + rng.normal(size=(80, 2)) > 0).astype(float)
    labels[:30, 1] = np.nan
    state = fit_classifiers(features, labels, "logistic", 1, 0, ignore_progress)
    chances = probabilities(state, features, features.values[0], prior=0.5)
    for chance, column in zip(chances, labels.T, strict=True):
        known, points = ~np.isnan(column), features.space.points
        theirs = LogisticRegression().fit(points[known], column[known]).predict_proba(points[:1])
        assert chance == pytest.approx(theirs[0, 1], abs=0.01)


def held_out_error(learner, shape):
    values = np.random.default_rng(0).random((200, 3))
    target = shape(stats.rankdata(values, axis=0) / 200)[:, None]
    task = Task(Features(["x", "y", "z"], values), target, np.arange(200), k=5, trees=30, seed=0)
    return ((REGRESSORS[learner].fit_and_test(task)[1] - target) ** 2).mean() / target.var()


@pytest.mark.parametrize("learner", REGRESSORS)
def test_every_regressor_learns_a_slope_and_none_learns_noise(learner):
    assert held_out_error(learner, lambda x: x[:, 0] - x[:, 1]) < 0.25
    assert held_out_error(learner, lambda x: np.random.default_rng(1).normal(size=200)) > 0.9


def test_a_model_tree_fits_a_bent_line_better_than_a_line_or_steps():
    def error(learner):
        return held_out_error(learner, lambda x: np.abs(x[:, 0] - 0.5) + x[:, 1] / 2)

    assert error("model_tree") < min(error("linear"), error("tree"))


def test_a_model_tree_without_smoothing_recovers_two_planes(monkeypatch):
    monkeypatch.setattr(model_tree, "SMOOTHING", 0)
    assert (
        held_out_error("model_tree", lambda x: np.where(x[:, 0] < 0.5, x[:, 1], 2 + x[:, 2])) < 1e-3
    )
