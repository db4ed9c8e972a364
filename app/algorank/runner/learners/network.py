"""A small neural network in NumPy.

scikit-learn's cannot stop on given rows or at a deadline, and has neither a smooth activation nor
averaged weights, to which this one owes its lower error.
"""

from itertools import pairwise
from math import ceil
from typing import Literal

import numpy as np
from scipy.special import softmax

from algorank.runner.learners.base import Classifier, IterativeLearner, Regressor, Rows, Stopping

_MOMENTUM, _SQUARES_MOMENTUM = 0.9, 0.98  # Adam's
_SMALLEST_BATCH, _LARGEST_BATCH, _STEPS_PER_EPOCH = 32, 256, 40
_MOST_STEPS_PER_ROUND = 200
_AVERAGED_SHARE = 0.1  # of the steps so far, over which the weights are averaged
_LEAST_ROUNDS, _MOST_ROUNDS, _PATIENCE = 3, 100, 6
_CLIP = 4.0  # standard deviations, which inputs approach and never pass
_ROWS_AT_ONCE = 1024  # so that the activations stay in the cache

Layers = list[tuple[np.ndarray, np.ndarray]]  # weights and biases, as views of one flat vector


class _Network(IterativeLearner):
    def __init__(
        self,
        width: int = 96,
        depth: int = 2,
        learning_rate: float = 0.005,
        weight_decay: float = 0.02,
        dropout: float = 0.0,
        loss: Literal["squared", "absolute"] = "squared",
        rounds: int | None = None,
        random_state: int | None = None,
    ) -> None:
        self.width, self.depth, self.learning_rate = width, depth, learning_rate
        self.weight_decay, self.dropout, self.loss = weight_decay, dropout, loss
        self.rounds, self.random_state = rounds, random_state

    def _limits(self, rows: Rows) -> tuple[int, int, int]:
        return _LEAST_ROUNDS, _MOST_ROUNDS, _PATIENCE

    def _train(self, rows: Rows, held_out: Rows | None, stopping: Stopping) -> None:
        """AdamW at a constant rate. What is kept is a moving average of the weights."""
        rng, count = np.random.default_rng(self.random_state), len(rows.y)
        self.widths_ = [rows.X.shape[1], *[self.width] * self.depth, max(self._class_count, 1)]
        weights = np.zeros(sum((m + 1) * n for m, n in pairwise(self.widths_)), np.float32)
        gradient, momentum, squares = (np.zeros_like(weights) for _ in range(3))
        layers, slopes = self._layers(weights), self._layers(gradient)
        for matrix, bias in layers[:-1]:
            matrix[:] = rng.normal(0, (2 / len(matrix)) ** 0.5, matrix.shape)
            bias[:] = rng.uniform(-1, 1, len(bias))
        if self._class_count:
            layers[-1][1][:] = np.log(np.bincount(rows.y, minlength=self._class_count) + 1.0)
        average, step = weights.copy(), 0
        batch = int(np.clip(count // _STEPS_PER_EPOCH, _SMALLEST_BATCH, _LARGEST_BATCH))
        rows = rows._replace(X=_clipped(rows.X))
        while True:
            drawn = rng.choice(count, min(count, _MOST_STEPS_PER_ROUND * batch), replace=False)
            for chosen in np.array_split(drawn, ceil(len(drawn) / batch)):
                step += 1
                self._backpropagate(layers, slopes, rows.take(chosen), rng)
                gradient += 1e-15  # subnormal numbers would slow each step down tenfold
                momentum += (1 - _MOMENTUM) * (gradient - momentum)
                squares += (1 - _SQUARES_MOMENTUM) * (gradient * gradient - squares)
                rate = self.learning_rate * (1 - _SQUARES_MOMENTUM**step) ** 0.5
                weights *= 1 - rate * self.weight_decay
                weights -= rate * momentum / (np.sqrt(squares) + 1e-8)
                average += (weights - average) / (1 + _AVERAGED_SHARE * step)
            ends = stopping.ends_after(self._loss(average, held_out) if held_out else None)
            if stopping.best_round == stopping.rounds:
                self.weights_ = average.copy()
            if ends:
                return

    def _backpropagate(
        self, layers: Layers, slopes: Layers, batch: Rows, rng: np.random.Generator
    ) -> None:
        """Writes the gradient of the batch's mean loss into `slopes`."""
        inputs, derivatives = [batch.X], []
        for matrix, bias in layers[:-1]:
            linear = inputs[-1] @ matrix + bias
            gate = _sigmoid(linear)
            active = linear * gate
            derivative = gate + active * (1 - gate)
            if self.dropout:
                kept = rng.random(active.shape, np.float32) >= self.dropout
                mask = kept * np.float32(1 / (1 - self.dropout))
                active *= mask
                derivative *= mask
            inputs.append(active)
            derivatives.append(derivative)
        error = self._error(inputs[-1] @ layers[-1][0] + layers[-1][1], batch.y) / len(batch.y)
        if batch.weights is not None:
            error *= batch.weights[:, None]
        for index in reversed(range(len(layers))):
            np.matmul(inputs[index].T, error, out=slopes[index][0])
            error.sum(axis=0, out=slopes[index][1])
            if index:
                error = (error @ layers[index][0].T) * derivatives[index - 1]

    def _error(self, outputs: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The loss's derivative by the outputs."""
        if self._class_count:
            error = np.exp(np.maximum(outputs - outputs.max(axis=1, keepdims=True), -25))
            error /= error.sum(axis=1, keepdims=True)
            error[np.arange(len(y)), y] -= 1
            return error
        error = outputs - y[:, None].astype(np.float32)
        return np.sign(error) if self.loss == "absolute" else error

    def _loss(self, weights: np.ndarray, rows: Rows) -> float:
        predicted = self._apply(weights, rows.X)
        if self._class_count:  # the Brier score, which a few confident errors cannot dominate
            predicted[np.arange(len(rows.y)), rows.y] -= 1
            losses = (predicted**2).sum(axis=1)
        else:
            losses = np.abs(predicted - rows.y) ** (1 if self.loss == "absolute" else 2)
        return float(np.average(losses, weights=rows.weights))

    def _predict(self, X: np.ndarray) -> np.ndarray:
        return self._apply(self.weights_, X)

    def _apply(self, weights: np.ndarray, X: np.ndarray) -> np.ndarray:
        *hidden, (last, last_bias) = self._layers(weights)
        parts = []
        for active in np.array_split(_clipped(X), len(X) // _ROWS_AT_ONCE + 1):
            for matrix, bias in hidden:
                active = active @ matrix + bias
                active *= _sigmoid(active)
            parts.append(active @ last + last_bias)
        outputs = np.concatenate(parts).astype(np.float64)
        return softmax(outputs, axis=1) if self._class_count else outputs[:, 0]

    def _layers(self, flat: np.ndarray) -> Layers:
        layers, start = [], 0
        for inputs, outputs in pairwise(self.widths_):
            block = flat[start : (start := start + (inputs + 1) * outputs)].reshape(-1, outputs)
            layers.append((block[:-1], block[-1]))
        return layers


def _sigmoid(linear: np.ndarray) -> np.ndarray:
    gate = np.tanh(0.5 * linear)  # NumPy vectorises this, and SciPy's `expit` is slower
    gate += 1
    gate *= 0.5
    return gate


def _clipped(X: np.ndarray) -> np.ndarray:
    return X * (_CLIP / np.hypot(X, np.float32(_CLIP)))


class NetworkClassifier(Classifier, _Network):
    """Dense layers with SiLU activations, for standardised columns. A round is about an epoch."""


class NetworkRegressor(Regressor, _Network):
    """Dense layers with SiLU activations, for standardised columns. A round is about an epoch."""
