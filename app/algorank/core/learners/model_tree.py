"""Quinlan's (1992) M5: linear models in the nodes of a regression tree, pruned and smoothed."""

from dataclasses import replace

import numpy as np

from algorank.core.arrays import Floats
from algorank.core.learners.ridge import Ridge
from algorank.core.learners.trees import Trees

SMOOTHING = 15  # how many rows a parent's model counts for beside its child's
VARIANCE_FLOOR = 0.005  # keeps slopes finite where a feature in [0, 1] is nearly constant


def to_model_tree(tree: Trees, points: Floats, target: Floats) -> tuple[Trees, Floats]:
    """The pruned tree, and for each node a slope for every column of `points` and an intercept."""
    count, feature = len(tree.feature), tree.feature.copy()
    models, errors = np.zeros((count, points.shape[1] + 1)), np.zeros(count)
    tested = _tested_around(tree)
    for node in reversed(range(count)):
        children = [] if feature[node] < 0 else [tree.left[node], tree.left[node] + 1]
        rows, used = tree.rows_of(node), np.array(sorted(tested[node]), dtype=np.int64)
        slopes, intercept, errors[node] = _linear_model(points[rows[:, None], used], target[rows])
        models[node, used], models[node, -1] = slopes, intercept
        if children:
            below = errors[children] @ tree.size[children] / len(rows)
            if errors[node] <= below:
                feature[node] = -1
            errors[node] = min(errors[node], below)
    return replace(tree, feature=feature), _smoothed(tree, models)


def _tested_around(tree: Trees) -> list[set[int]]:
    """For each node, the features that are tested on the way to it or anywhere below it."""
    tested: list[set[int]] = [set() for _ in tree.feature]
    splits = np.flatnonzero(tree.feature >= 0)
    for node in splits:
        tested[tree.left[node]] = tested[tree.left[node] + 1] = tested[node] | {tree.feature[node]}
    for node in reversed(splits):
        tested[node] = tested[tree.left[node]] | tested[tree.left[node] + 1]
    return tested


def _linear_model(points: Floats, target: Floats) -> tuple[Floats, float, float]:
    """Slopes, intercept, and the mean absolute error, inflated for the number of terms."""
    (n, p), centre, level = points.shape, points.mean(0), target.mean()
    centred = points - centre
    scales = np.sqrt(centred.var(0) + VARIANCE_FLOOR)
    slopes = Ridge(centred / scales).coefficients(target - level, penalty=1.0) / scales
    error = np.abs(target - level - centred @ slopes).mean()
    return slopes, level - centre @ slopes, error * (n + p + 1) / max(n - p - 1, 0.1)


def _smoothed(tree: Trees, models: Floats) -> Floats:
    """Mix each node's model with those on its way up to the root."""
    inherited, own = np.zeros(models.shape), np.ones(len(models))
    for node in np.flatnonzero(tree.feature >= 0):
        for child in (tree.left[node], tree.left[node] + 1):
            parents_share = own[node] * SMOOTHING / (tree.size[child] + SMOOTHING)
            inherited[child] = inherited[node] + parents_share * models[node]
            own[child] = own[node] - parents_share
    return inherited + own[:, None] * models
