"""Kernel ridge regression with a learned metric, in time that is linear in the rows.

The metric is the average outer product of a first fit's gradients (Radhakrishnan, Beaglehole,
Pandit and Belkin, "Mechanism for feature learning in neural networks and backpropagation-free
machine learning models", Science 383, 2024). A large table is halved along its main axis until the
parts are small, and each part has a fit of its own.
"""

import time
from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from algorank.runner.learners.base import Classifier, Learner, Regressor, Rows

_PART_ROWS, _HURRIED_PART_ROWS = 3600, 500
_METRIC_ROWS = 1500
_MOST_METRIC_COLUMNS = 400  # beyond them, only each column's scale is learned
_OVERLAP = 0.1  # of a node's rows go to both halves, so that no fit ends at a border
_LEAST_ALPHA = 1e-5
_CLIP = 5.0
_ROWS_AT_ONCE = 256
_LEAST_CHANCE = 1e-3  # shared among the classes


@dataclass(frozen=True)
class _Part:
    centres: np.ndarray
    coefficients: np.ndarray  # centres × outputs
    mean: np.ndarray

    def predict(self, X: np.ndarray) -> np.ndarray:
        blocks = np.array_split(X, len(X) // _ROWS_AT_ONCE + 1)
        kernels = (_kernel(block, self.centres) for block in blocks)
        return np.concatenate([kernel @ self.coefficients for kernel in kernels]) + self.mean


@dataclass(frozen=True)
class _Halves:
    axis: np.ndarray
    middle: float
    low: "_Part | _Halves"
    high: "_Part | _Halves"

    def predict(self, X: np.ndarray) -> np.ndarray:
        is_low = X @ self.axis <= self.middle
        parts = np.concatenate([self.low.predict(X[is_low]), self.high.predict(X[~is_low])])
        return parts[np.argsort(np.argsort(~is_low, kind="stable"))]


class _KernelRidge(Learner):
    def __init__(
        self,
        alpha: float = 0.01,
        bandwidth: float = 3.0,
        metric_rounds: int = 2,
        random_state: int | None = None,
    ) -> None:
        self.alpha, self.bandwidth, self.metric_rounds = alpha, bandwidth, metric_rounds
        self.random_state = random_state

    def _fit(self, rows: Rows, deadline: float) -> None:
        targets = rows.y[:, None]
        if self._class_count:
            targets = targets == np.arange(self._class_count)
        order = np.random.default_rng(self.random_state).permutation(len(targets))
        rows = Rows(rows.X.clip(-_CLIP, _CLIP), targets.astype(np.float32), rows.weights).take(
            order
        )
        self.centre_ = rows.X.mean(axis=0)
        sample = rows.take(np.arange(min(len(order), _METRIC_ROWS)))
        self._set_metric(np.ones(rows.X.shape[1], np.float32), sample.X)
        for _ in range(self.metric_rounds):
            self._learn_metric(sample)
        self.root_ = self._grow(rows._replace(X=self._embed(rows.X)), deadline)

    def _set_metric(self, metric: np.ndarray, X: np.ndarray) -> None:
        """Scales it so that a typical distance is 1 / `bandwidth`."""
        self.metric_ = metric
        spread = float(np.sqrt(2 * self._embed(X).var(axis=0).sum()))
        self.metric_ = metric / ((spread or 1.0) * self.bandwidth)

    def _embed(self, X: np.ndarray) -> np.ndarray:
        return _times(X - self.centre_, self.metric_)

    def _learn_metric(self, sample: Rows) -> None:
        points = self._embed(sample.X)
        distances = _distances(points, points)
        pull = (
            np.exp(-distances) / np.maximum(distances, 1e-6) * (distances > 1e-3 / self.bandwidth)
        )
        coefficients = self._solve(sample._replace(X=points)).coefficients
        gradients = np.concatenate(
            [
                pull @ (column[:, None] * points) - (pull @ column)[:, None] * points
                for column in coefficients.T[: 1 if self._class_count == 2 else 12]
            ]
        )
        gradients = _times(gradients, self.metric_.T).astype(np.float64)
        if not gradients.any():
            return
        if gradients.shape[1] > _MOST_METRIC_COLUMNS:
            metric = np.sqrt((gradients**2).sum(axis=0))
        else:
            values, vectors = np.linalg.eigh(gradients.T @ gradients)
            metric = vectors * np.sqrt(values.clip(0))
        self._set_metric((metric / np.abs(metric).max()).astype(np.float32), sample.X)

    def _grow(self, rows: Rows, deadline: float) -> _Part | _Halves:
        if time.monotonic() >= deadline:
            return self._solve(rows.take(np.arange(min(len(rows.y), _HURRIED_PART_ROWS))))
        if len(rows.y) <= _PART_ROWS:
            return self._solve(rows)
        sample = rows.X[:_HURRIED_PART_ROWS]
        axis = np.linalg.svd(sample - sample.mean(axis=0), full_matrices=False)[2][0]
        position = rows.X @ axis
        order, size = np.argsort(position, kind="stable"), int(len(position) * (1 + _OVERLAP) / 2)
        halves = (rows.take(np.sort(half)) for half in (order[:size], order[-size:]))
        return _Halves(axis, float(np.median(position)), *(self._grow(h, deadline) for h in halves))

    def _solve(self, rows: Rows, alpha: float | None = None) -> _Part:
        alpha = alpha or max(self.alpha, _LEAST_ALPHA)
        kernel, mean = _kernel(rows.X, rows.X), np.average(rows.y, axis=0, weights=rows.weights)
        weights = 1.0 if rows.weights is None else rows.weights.clip(1e-6)
        np.fill_diagonal(kernel, 1 + alpha / weights)
        try:
            factor = cho_factor(kernel.T, overwrite_a=True, check_finite=False)
        except np.linalg.LinAlgError:  # many equal rows, whose distances are rounding errors
            if alpha > len(kernel):
                raise
            return self._solve(rows, 10 * alpha)
        centred = (rows.y - mean).astype(np.float32)
        return _Part(rows.X, cho_solve(factor, centred, check_finite=False), mean)

    def _predict(self, X: np.ndarray) -> np.ndarray:
        outputs = self.root_.predict(self._embed(X.clip(-_CLIP, _CLIP))).astype(np.float64)
        if not self._class_count:
            return outputs[:, 0]
        # The nearest probabilities: one amount comes off every output, as far as it has it.
        ordered = -np.sort(-outputs, axis=1)
        excess = (ordered.cumsum(axis=1) - 1) / np.arange(1, self._class_count + 1)
        chances = (outputs - excess.max(axis=1, keepdims=True)).clip(0)
        return (chances + _LEAST_CHANCE / self._class_count) / (1 + _LEAST_CHANCE)


def _times(X: np.ndarray, metric: np.ndarray) -> np.ndarray:
    return X * metric if metric.ndim == 1 else X @ metric


def _distances(X: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Euclidean. scikit-learn's go through float64, which takes longer than the whole solve."""
    squares = X @ (-2 * centres.T)
    squares += (X * X).sum(axis=1)[:, None]
    squares += (centres * centres).sum(axis=1)
    return np.sqrt(np.maximum(squares, 0, out=squares), out=squares)


def _kernel(X: np.ndarray, centres: np.ndarray) -> np.ndarray:
    distances = _distances(X, centres)
    return np.exp(np.negative(distances, out=distances), out=distances)


class KernelRidgeClassifier(Classifier, _KernelRidge):
    """Regresses each class's indicator, with the kernel exp(−distance), on standardised columns."""


class KernelRidgeRegressor(Regressor, _KernelRidge):
    """Uses the kernel exp(−distance), on standardised columns."""
