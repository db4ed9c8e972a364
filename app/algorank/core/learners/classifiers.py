"""A probabilistic classifier for each column of labels: 1 is yes, 0 no, 1/2 a tie, NaN unknown."""

from collections.abc import Iterator
from math import isqrt
from typing import Literal

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from algorank.core.arrays import Floats
from algorank.core.features import Features
from algorank.core.learners.per_target_trees import PerTargetTrees
from algorank.core.learners.trees import Growth, SortedTable, Trees
from algorank.core.method import Progress, State

Learner = Literal["forest", "logistic"]

PENALTY = 1.0  # on slopes per quantile range, as scikit-learn's C=1
INTERCEPT_PENALTY = 0.01  # keeps it finite where all labels agree


def fit_classifiers(
    features: Features, labels: Floats, learner: Learner, trees: int, seed: int, progress: Progress
) -> State:
    state: State = {"labelled": (~np.isnan(labels)).sum(0)}
    if learner == "logistic":
        return state | {"coefficients": _fit_logistic(_design(features.space.points), labels)}
    forests = _grow_forests(features, labels, trees, np.random.default_rng(seed), progress)
    return state | {"forests": PerTargetTrees.join(forests).state()}


def probabilities(state: State, features: Features, vector: Floats, prior: float) -> Floats:
    """The chance of a yes in each column. The `prior` counts as one label more."""
    if "forests" in state:
        chances = PerTargetTrees(**state["forests"]).predict(features.fill(vector)[None])[0]
    else:
        chances = expit(_design(features.scale(vector)[None])[0] @ state["coefficients"])
    return (state["labelled"] * chances + prior) / (state["labelled"] + 1)


def _grow_forests(
    features: Features, labels: Floats, count: int, rng: np.random.Generator, progress: Progress
) -> Iterator[tuple[Trees, Floats]]:
    """Extremely randomised trees (Geurts and others, 2006), each on all the labelled rows."""
    table = SortedTable(features.filled)
    growth = Growth("random", features=isqrt(len(features.names)), min_leaf=2)
    for done, column in enumerate(labels.T, start=1):
        rows, target = np.flatnonzero(~np.isnan(column)), np.nan_to_num(column)
        # A column without labels gets a stump, whose answer has no weight beside the prior.
        samples = [rows if len(rows) else np.arange(1)] * count
        trees = Trees.grow(table, target[:, None], samples, growth, rng)
        yield trees, trees.leaf_means(target)
        progress(done / labels.shape[1])


def _design(points: Floats) -> Floats:
    return np.column_stack([points - 0.5, np.ones(len(points))])


def _fit_logistic(design: Floats, labels: Floats) -> Floats:
    """The columns' losses are independent, so one minimisation of their sum fits them all."""
    known, yes = ~np.isnan(labels), np.nan_to_num(labels)
    shape = (design.shape[1], labels.shape[1])
    penalty = np.append(np.full(shape[0] - 1, PENALTY), INTERCEPT_PENALTY)[:, None]

    def loss_and_gradient(flat: Floats) -> tuple[float, Floats]:
        coefficients = flat.reshape(shape)
        logits, pull = design @ coefficients, penalty * coefficients
        loss = (np.logaddexp(0, logits) - yes * logits)[known].sum() + np.vdot(pull, flat) / 2
        return loss, (design.T @ ((expit(logits) - yes) * known) + pull).ravel()

    found = minimize(
        loss_and_gradient,
        np.zeros(shape).ravel(),
        jac=True,
        method="L-BFGS-B",
        options={"maxiter": 200, "ftol": 1e-7},
    )
    return found.x.reshape(shape)
