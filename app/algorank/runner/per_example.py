"""Per-example prediction (Tsuda and others, 2001): how an algorithm will do on unlabelled rows.

Cross-validation shows which labelled rows it gets right, or by how much it misses them. A
meta-model learns that from signs of difficulty that need no label, and applies it to the new rows.
"""

import warnings
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu
from sklearn.base import clone
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.neighbors import NearestNeighbors

from algorank.metafeatures.problem import Problem
from algorank.runner.pipelines import build_pipeline
from algorank.runner.splits import make_splits, sample_rows

_FOLDS = 5
_TREES = 60
_NEIGHBOURS = 10
_MOST_WITNESS_ROWS = 10_000
_FAMILIAR_SHARE = 0.99
_MOST_COMPARED_ROWS = 2000
_SHIFT_SIGNIFICANCE = 0.01
_Z_OF_80_PERCENT = 1.2816


@dataclass(frozen=True, eq=False)
class Estimate:
    """Outcomes are accuracies for classification, and absolute errors for regression."""

    predictions: np.ndarray  # for the new rows, from a fit on all labelled ones
    outcomes: np.ndarray  # expected, for each new row
    cross_validated: float  # the mean outcome on the labelled rows
    interval: tuple[float, float] | None  # 80%, of the new rows' mean; None if they are shifted

    @property
    def mean(self) -> float:
        return float(self.outcomes.mean())


@dataclass(frozen=True, eq=False)
class _Witnesses:
    """What a forest and the nearest training rows say of some rows, whatever the algorithm."""

    forest: np.ndarray  # a row's share of each class, or each tree's prediction
    neighbours: np.ndarray  # their targets
    distance: np.ndarray  # the mean, to them


class RowDifficulty:
    """How hard the rows of `unlabelled` are, beside those of `problem`."""

    def __init__(self, problem: Problem, unlabelled: pd.DataFrame, seed: int = 0) -> None:
        self._classifies = problem.task == "classification"
        self._labels = problem.y.to_numpy()
        self._y = pd.factorize(self._labels)[0] if self._classifies else self._labels
        self._problem, self._seed = replace(problem, y=pd.Series(self._y)), seed
        splits = make_splits(self._y, self._classifies, _FOLDS, seed)
        self._tested = np.concatenate([test for _, test in splits])
        # Training rows, and the rows to predict from them. The new rows are the last round.
        self._rounds = [(train, problem.X.iloc[test]) for train, test in splits]
        self._rounds.append((np.arange(len(self._y)), problem.schema.transform(unlabelled)))
        self._witnesses = [self._hear_witnesses(*round_) for round_ in self._rounds]

    @property
    def unfamiliar_share(self) -> float:
        """The share of new rows that are further from the labelled ones than 99% of those are."""
        *usual, new = (witnesses.distance for witnesses in self._witnesses)
        return float((new > np.quantile(np.concatenate(usual), _FAMILIAR_SHARE)).mean())

    @cached_property
    def is_shifted(self) -> bool:
        """Whether a forest tells new rows from labelled ones: a classifier two-sample test."""
        parts = [
            rows.sample(min(len(rows), _MOST_COMPARED_ROWS), random_state=self._seed)
            for rows in (self._problem.X, self._rounds[-1][1])
        ]
        prepare = self._preparation().fit(self._problem.X, self._y)
        X = np.vstack([prepare.transform(rows) for rows in parts])
        is_new = np.arange(len(X)) >= len(parts[0])
        chances = self._meta_model().fit(X, is_new).oob_prediction_
        test = mannwhitneyu(chances[is_new], chances[~is_new], alternative="greater")
        return bool(test.pvalue < _SHIFT_SIGNIFICANCE)

    def estimate(self, estimator: Mapping[str, Any], allow: Collection[str] = ()) -> Estimate:
        pipeline = build_pipeline(estimator, self._problem, allow, seed=self._seed)
        predicted, signs = [], []
        for (train, rows), witnesses in zip(self._rounds, self._witnesses, strict=True):
            with warnings.catch_warnings(action="ignore"):
                fitted = clone(pipeline).fit(self._problem.X.iloc[train], self._y[train])
                predicted.append(fitted.predict(rows))
                signs.append(self._signs(fitted, rows, predicted[-1], witnesses))

        truth, guesses = self._y[self._tested], np.concatenate(predicted[:-1])
        outcomes = (truth == guesses) * 1.0 if self._classifies else np.abs(truth - guesses)
        meta_model = self._meta_model().fit(np.vstack(signs[:-1]), outcomes)
        expected = meta_model.predict(signs[-1])
        predictions = pd.unique(self._labels)[predicted[-1]] if self._classifies else predicted[-1]
        interval = self._interval(outcomes - meta_model.oob_prediction_, expected)
        return Estimate(predictions, expected, float(outcomes.mean()), interval)

    def _meta_model(self) -> ExtraTreesRegressor:
        return ExtraTreesRegressor(
            _TREES, min_samples_leaf=5, bootstrap=True, oob_score=True, random_state=self._seed
        )

    def _preparation(self) -> Any:
        kind = "Classifier" if self._classifies else "Regressor"
        forest = {"class": f"sklearn.ensemble.ExtraTrees{kind}"}
        return build_pipeline(forest, self._problem)["prepare"]

    def _hear_witnesses(self, train: np.ndarray, rows: pd.DataFrame) -> _Witnesses:
        labels = self._y if self._classifies else None
        train = sample_rows(train, labels, _MOST_WITNESS_ROWS, self._seed)
        kind = ExtraTreesClassifier if self._classifies else ExtraTreesRegressor
        prepare = self._preparation()
        X, y = prepare.fit_transform(self._problem.X.iloc[train]), self._y[train]
        asked = prepare.transform(rows)

        forest = kind(_TREES, max_features=0.3, random_state=self._seed).fit(X, y)
        if self._classifies:
            opinions = np.zeros((len(asked), self._y.max() + 1))
            opinions[:, forest.classes_] = forest.predict_proba(asked)
        else:
            opinions = np.column_stack([tree.predict(asked) for tree in forest.estimators_])
        search = NearestNeighbors(n_neighbors=min(_NEIGHBOURS, len(y))).fit(X)
        distances, nearest = search.kneighbors(asked)
        return _Witnesses(opinions, y[nearest], distances.mean(axis=1))

    def _signs(
        self, fitted: Any, rows: pd.DataFrame, predicted: np.ndarray, witnesses: _Witnesses
    ) -> np.ndarray:
        forest, neighbours = witnesses.forest, witnesses.neighbours
        if self._classifies:
            signs = [
                forest[np.arange(len(predicted)), predicted],
                forest.max(axis=1),
                (neighbours == predicted[:, None]).mean(axis=1),
                _confidence(fitted, rows),
            ]
        else:
            signs = [
                np.abs(forest.mean(axis=1) - predicted),
                np.abs(neighbours - predicted[:, None]).mean(axis=1),
                forest.std(axis=1),
                predicted,
            ]
        return np.column_stack([*signs, witnesses.distance])

    def _interval(self, misses: np.ndarray, expected: np.ndarray) -> tuple[float, float] | None:
        """Allows for the luck of both sets of rows. What a shift adds, no unlabelled row can tell.

        `misses` are the meta-model's on labelled rows that it did not see.
        """
        if self.is_shifted:
            return None
        mean, variance = float(expected.mean()), float(misses.var())
        if self._classifies:
            smoothed = (mean * len(misses) + 1) / (len(misses) + 2)  # never quite certain
            variance = smoothed * (1 - smoothed)
        reach = _Z_OF_80_PERCENT * (variance / len(misses) + variance / len(expected)) ** 0.5
        return max(0.0, mean - reach), min(1.0 if self._classifies else np.inf, mean + reach)


def _confidence(fitted: Any, rows: pd.DataFrame) -> np.ndarray:
    """The algorithm's own view: its top probability, or the margin of its decision."""
    if hasattr(fitted, "predict_proba"):
        return fitted.predict_proba(rows).max(axis=1)
    if not hasattr(fitted, "decision_function"):
        return np.zeros(len(rows))
    scores = fitted.decision_function(rows)
    return np.abs(scores) if scores.ndim == 1 else np.diff(np.sort(scores)[:, -2:])[:, 0]
