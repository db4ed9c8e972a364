"""Regressors from metafeatures to every column of a matrix of targets without gaps."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from math import isqrt
from typing import ClassVar, Self

import numpy as np

from algorank.core.arrays import Floats, Ints, Mask
from algorank.core.features import Features
from algorank.core.learners.bagging import bootstrap, out_of_bag_weights
from algorank.core.learners.gaussian_process import GaussianProcess, most_likely_exponential
from algorank.core.learners.kernels import Exponential
from algorank.core.learners.model_tree import to_model_tree
from algorank.core.learners.per_target_trees import PerTargetTrees
from algorank.core.learners.ridge import Ridge
from algorank.core.learners.trees import Growth, SortedTable, Trees
from algorank.core.method import State

INNER_FOLDS = 5
PENALTIES = np.geomspace(1e-3, 1e4, 22)


@dataclass(frozen=True, eq=False)
class Task:
    features: Features
    targets: Floats  # (n, columns)
    groups: Ints  # numbered from 0; a group is held out whole
    k: int
    trees: int
    seed: int

    def take(self, rows: Mask) -> Self:
        groups = np.unique(self.groups[rows], return_inverse=True)[1]
        features = self.features.take(rows)
        return replace(self, features=features, targets=self.targets[rows], groups=groups)


class Regressor:
    """`fit` returns plain data, from which an instance predicts."""

    def __init__(self, task: Task, state: State) -> None:
        self.task, self.features, self.state = task, task.features, state

    @classmethod
    def fit(cls, task: Task) -> State:
        return {}

    def predict(self, queries: Floats) -> Floats:
        """Shape (queries, columns), from rows of metafeatures with NaN for unknown values."""
        raise NotImplementedError

    @classmethod
    def fit_and_test(cls, task: Task) -> tuple[State, Floats]:
        """Also predicts each row without having seen its group. Needs two groups or more."""
        held_out = np.empty(task.targets.shape)
        folds = np.random.default_rng(task.seed).permutation(task.groups.max() + 1) % INNER_FOLDS
        for fold in np.unique(folds):
            tested = folds[task.groups] == fold
            rest = task.take(~tested)
            held_out[tested] = cls(rest, cls.fit(rest)).predict(task.features.values[tested])
        return cls.fit(task), held_out


class Linear(Regressor):
    """Ridge regression on quantiles, with the penalty that generalised cross-validation picks."""

    @classmethod
    def fit(cls, task: Task) -> State:
        ridge, level = Ridge(task.features.space.points), task.targets.mean(0)
        penalty = ridge.penalty_by_gcv(task.targets, PENALTIES)
        slopes = ridge.coefficients(task.targets - level, penalty)
        return {"slopes": slopes, "intercepts": level - ridge.centre @ slopes}

    def predict(self, queries: Floats) -> Floats:
        return self.features.scale(queries) @ self.state["slopes"] + self.state["intercepts"]


class Neighbours(Regressor):
    def predict(self, queries: Floats) -> Floats:
        nearest = (self.features.space.nearest(query, self.task.k) for query in queries)
        return np.array([self.task.targets[rows].mean(0) for rows in nearest])


class Process(Regressor):
    @classmethod
    def fit(cls, task: Task) -> State:
        return {"kernel": list(most_likely_exponential(task.features.space.points, task.targets))}

    def predict(self, queries: Floats) -> Floats:
        return self._process.weights_around_mean(self.features.scale(queries)) @ self.task.targets

    @classmethod
    def fit_and_test(cls, task: Task) -> tuple[State, Floats]:
        state, level, points = cls.fit(task), task.targets.mean(0), task.features.space.points
        process = cls(task, state)._process
        return state, level + process.held_out(
            task.targets - level, task.groups, points, task.groups
        )

    @cached_property
    def _process(self) -> GaussianProcess:
        decay, noise = self.state["kernel"]
        return GaussianProcess(Exponential(decay), self.features.space.points, noise)


class Tree(Regressor):
    growth: ClassVar[Growth] = Growth(min_leaf=10, max_depth=6)

    @classmethod
    def fit(cls, task: Task) -> State:
        return PerTargetTrees.join(
            (tree, tree.leaf_means(y)) for tree, y in cls._grow(task)
        ).state()

    def predict(self, queries: Floats) -> Floats:
        return PerTargetTrees(**self.state).predict(self.features.fill(queries))

    @classmethod
    def _grow(cls, task: Task) -> Iterator[tuple[Trees, Floats]]:
        table, rng = SortedTable(task.features.filled), np.random.default_rng(task.seed)
        for target in task.targets.T:
            every_row = [np.arange(len(target))]
            yield Trees.grow(table, target[:, None], every_row, cls.growth, rng), target


class ModelTree(Tree):
    growth = Growth(min_leaf=10, max_depth=4)

    @classmethod
    def fit(cls, task: Task) -> State:
        points = task.features.space.points
        trees = (to_model_tree(tree, points, target) for tree, target in cls._grow(task))
        return PerTargetTrees.join(trees).state()

    def predict(self, queries: Floats) -> Floats:
        models, points = super().predict(queries), self.features.scale(queries)
        return np.einsum("qcp,qp->qc", models[..., :-1], points) + models[..., -1]


class Forest(Tree):
    @classmethod
    def _grow(cls, task: Task) -> Iterator[tuple[Trees, Floats]]:
        table, rng = SortedTable(task.features.filled), np.random.default_rng(task.seed)
        growth = Growth(features=isqrt(len(table.codes)), min_leaf=3)
        # With the same samples for all columns, their errors mostly cancel in a comparison.
        samples = bootstrap(task.groups, task.trees, rng)
        for target in task.targets.T:
            yield Trees.grow(table, target[:, None], samples, growth, rng), target

    @classmethod
    def fit_and_test(cls, task: Task) -> tuple[State, Floats]:
        columns, held_out = [], []
        for trees, target in cls._grow(task):
            weights = out_of_bag_weights(trees, task.features.filled)
            held_out.append(target.mean() + weights @ (target - target.mean()))
            columns.append((trees, trees.leaf_means(target)))
        return PerTargetTrees.join(columns).state(), np.column_stack(held_out)


REGRESSORS: dict[str, type[Regressor]] = {
    "linear": Linear,
    "tree": Tree,
    "model_tree": ModelTree,
    "knn": Neighbours,
    "gp": Process,
    "forest": Forest,
}
