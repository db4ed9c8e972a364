"""Choosing an ensemble, a decision rule and a portfolio from out-of-fold predictions."""

import numpy as np
import pytest
from scipy.special import softmax
from sklearn import metrics

from algorank.records import Algorithm
from algorank.runner.ensembles.decisions import class_factors, decide
from algorank.runner.ensembles.losses import Loss
from algorank.runner.ensembles.portfolio import (
    PastDataset,
    choose_portfolio,
    portfolio_of,
    with_places,
)
from algorank.runner.ensembles.selection import select
from algorank.runner.predictions import Scoring


def calibrated(classes, bias=0.0, rows=3000, seed=0):
    """Classes, and the probabilities that they were drawn from. `bias` favours the first."""
    rng = np.random.default_rng(seed)
    chances = softmax(rng.normal(size=(rows, classes)) + bias * (np.arange(classes) == 0), axis=1)
    return (chances.cumsum(axis=1) < rng.random((rows, 1))).sum(axis=1), chances


@pytest.mark.parametrize("scoring", ["accuracy", "neg_log_loss", "r2", "neg_mean_absolute_error"])
@pytest.mark.parametrize("seed", range(3))
def test_the_loss_of_an_addition_is_that_of_the_mixed_predictions(scoring, seed):
    rng, classifies = np.random.default_rng(seed), scoring in ("accuracy", "neg_log_loss")
    y = rng.integers(2 + seed, size=50)
    predicted = rng.dirichlet(np.ones(2 + seed), (4, 50)) if classifies else rng.random((4, 50))
    loss, counts = Loss.of(scoring, y, rng.random(50), classifies), rng.integers(3, size=4)
    mixtures = (np.tensordot(counts, predicted, 1) + predicted) / (counts.sum() + 1)
    found = loss.additions(np.stack([loss.errors(each) for each in predicted]))(counts)
    np.testing.assert_allclose(found, [loss.mean(loss.errors(m)) for m in mixtures], rtol=1e-4)


def regressors(rows=500, seed=0):
    """Two that err independently, a near copy of the first, and a useless one."""
    rng = np.random.default_rng(seed)
    y, first, second, blur = rng.normal(size=(4, rows))
    loss = Loss.of("r2", y, None, classifies=False)
    noises = {"first": first, "second": 1.1 * second, "copy": 1.02 * first, "useless": 30 * blur}
    return loss, {name: loss.errors(y + noise) for name, noise in noises.items()}


def test_members_are_those_that_err_differently_and_fit_the_cost():
    loss, errors = regressors()
    additions = loss.additions(np.stack(list(errors.values())))
    assert select(additions, np.zeros(4)) == pytest.approx([0.55, 0.45, 0, 0], abs=0.1)
    assert select(additions, np.array([2, 2, 1, 1]), most_cost=2).tolist() == [1, 0, 0, 0]
    assert select(additions, np.array([3, 1, 1, 1]), most_cost=2)[0] == 0


def test_a_portfolio_prefers_a_complement_to_a_better_twin_and_a_quick_twin_to_a_slow_one():
    seconds = {"first": 30, "second": 1, "copy": 1, "useless": 1}
    past = [PastDataset(*regressors(seed=seed), seconds, 500) for seed in range(4)]
    chosen = choose_portfolio(past, list(seconds))
    assert set(chosen[:2]) == {"copy", "second"}
    marked = with_places([Algorithm(name) for name in seconds], chosen)
    assert [algorithm.name for algorithm in portfolio_of(marked)] == chosen


@pytest.mark.parametrize(
    ("name", "classes"), [("f1", 2), ("f1", 4), ("balanced_accuracy", 2), ("balanced_accuracy", 4)]
)
def test_a_decision_rule_beats_the_likeliest_class_on_new_rows_where_classes_are_rare(
    name, classes
):
    scoring, (y, chances) = Scoring(name, np.arange(classes)), calibrated(classes, 3, seed=1)
    factors = class_factors(scoring, *calibrated(classes, 3), None)
    assert scoring(y, chances, None, decide(chances, factors)) > scoring(y, chances) + 0.03


@pytest.mark.parametrize("classes", [2, 3])
def test_scores_are_scikit_learns(classes):
    (y, chances), weights = calibrated(classes, rows=200), np.linspace(1, 3, 200)
    labels, average = chances.argmax(axis=1), "binary" if classes == 2 else "macro"
    ranked = chances[:, 1] if classes == 2 else chances
    weighted = {"sample_weight": weights}
    expected = {
        "accuracy": metrics.accuracy_score(y, labels, **weighted),
        "balanced_accuracy": metrics.balanced_accuracy_score(y, labels, **weighted),
        "f1": metrics.f1_score(y, labels, average=average, **weighted),
        "neg_log_loss": -metrics.log_loss(y, chances, **weighted),
        "roc_auc": metrics.roc_auc_score(y, ranked, multi_class="ovr", **weighted),
        "average_precision": metrics.average_precision_score(y, ranked, **weighted),
    }
    found = {name: Scoring(name, np.arange(classes))(y, chances, weights) for name in expected}
    assert found == pytest.approx(expected)


def test_of_the_labels_1_and_2_the_positive_one_is_1():
    y, chances = calibrated(2, bias=2)
    expected = metrics.f1_score(y + 1, chances.argmax(axis=1) + 1)
    assert Scoring("f1", np.array([1, 2]))(y, chances) == pytest.approx(expected)
