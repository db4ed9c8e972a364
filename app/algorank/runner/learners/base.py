"""What the learners share: coded targets, a deadline, and early stopping."""

import time
from dataclasses import dataclass
from math import inf
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

_HELD_OUT = 0.2  # to stop on, where the caller gives no rows for that
_FURTHER = 1.15  # a slow descent gets this many times its rounds to gain again
_LEAST_GAIN = 0.0005  # of the loss


class Rows(NamedTuple):
    X: np.ndarray  # float32
    y: np.ndarray  # the classes' codes, or the scaled target
    weights: np.ndarray | None  # with a mean of 1

    def take(self, rows: np.ndarray) -> "Rows":
        return Rows(
            self.X[rows], self.y[rows], None if self.weights is None else self.weights[rows]
        )


class Learner(BaseEstimator):
    """`fit` takes a `deadline`, a time of `time.monotonic`, at which it keeps what it has."""

    random_state: int | None

    def fit(self, X: Any, y: Any, sample_weight: Any = None, deadline: float = inf) -> Self:
        self._fit(self._training_rows(X, y, sample_weight), deadline)
        return self

    def settled(self) -> dict[str, Any]:
        """The parameters with which another fit goes as far as this one, and no further."""
        return {}

    @property
    def _class_count(self) -> int:
        """0 for a regressor."""
        return len(getattr(self, "classes_", ()))

    def _training_rows(self, X: Any, y: Any, weights: Any) -> Rows:
        self._learn_coding(np.asarray(y))
        self.n_features_in_ = np.shape(X)[1]
        return self._rows(X, y, weights)

    def _rows(self, X: Any, y: Any, weights: Any) -> Rows:
        weights = None if weights is None else np.asarray(weights) / np.mean(weights)
        return Rows(as_float32(X), self._encode(np.asarray(y)), weights)

    def _learn_coding(self, y: np.ndarray) -> None:
        raise NotImplementedError

    def _encode(self, y: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _fit(self, rows: Rows, deadline: float) -> None:
        raise NotImplementedError

    def _predict(self, X: np.ndarray) -> np.ndarray:
        """The scaled target, each class's probability, or of two classes just the second's."""
        raise NotImplementedError


class Classifier(ClassifierMixin, Learner):
    def predict_proba(self, X: Any) -> np.ndarray:
        chances = np.asarray(self._predict(as_float32(X)), dtype=np.float64)
        return np.column_stack([1 - chances, chances]) if chances.ndim == 1 else chances

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def _learn_coding(self, y: np.ndarray) -> None:
        self.classes_ = np.unique(y)
        if len(self.classes_) < 2:
            raise ValueError("the training rows have only one class")

    def _encode(self, y: np.ndarray) -> np.ndarray:
        return pd.Index(self.classes_).get_indexer(y)


class Regressor(RegressorMixin, Learner):
    """Learns the target in standard deviations, so that one setting suits any unit."""

    def predict(self, X: Any) -> np.ndarray:
        return self.origin_ + self.unit_ * np.asarray(self._predict(as_float32(X)), np.float64)

    def _learn_coding(self, y: np.ndarray) -> None:
        is_positive = getattr(self, "loss", None) == "poisson"
        self.origin_ = float(min(y.min(), 0) if is_positive else y.mean())
        self.unit_ = float(y.std()) or 1.0

    def _encode(self, y: np.ndarray) -> np.ndarray:
        return (y - self.origin_) / self.unit_


@dataclass
class Stopping:
    """Counts the rounds of a fit, and says when to end it."""

    least: int
    most: int
    patience: int
    deadline: float
    rounds: int = 0
    best_round: int = 0
    best_loss: float = inf
    _last_gain: tuple[int, float] = (0, inf)  # the round and the loss

    def ends_after(self, loss: float | None) -> bool:
        """Call it once a round, with the loss on the validation rows if there are any."""
        self.rounds += 1
        if loss is None or loss < self.best_loss or self.rounds <= self.least:
            self.best_round, self.best_loss = self.rounds, inf if loss is None else loss
            if loss is None or loss < (1 - _LEAST_GAIN) * self._last_gain[1]:
                self._last_gain = self.rounds, self.best_loss
        is_stuck = self.rounds >= _FURTHER * self._last_gain[0] + self.patience
        return is_stuck or self.rounds >= self.most or time.monotonic() >= self.deadline


class IterativeLearner(Learner):
    """Trains for `rounds`, or if that is None for as many as lower the loss on other rows.

    Those are `validation`, a tuple of X, y and weights. Without it, a first fit holds out a fifth
    of the rows, and a second uses all. `rounds_` is the number that was kept.
    """

    rounds: int | None

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        deadline: float = inf,
        validation: tuple[Any, Any, Any] | None = None,
    ) -> Self:
        rows, rounds = self._training_rows(X, y, sample_weight), self.rounds
        if rounds is None and validation:
            held_out = self._rows(*validation)
            if self._class_count:
                held_out = held_out.take(held_out.y >= 0)
            self._run(rows, held_out, Stopping(*self._limits(rows), deadline))
            return self
        if rounds is None:
            order = np.random.default_rng(self.random_state).permutation(len(rows.y))
            test, train = np.split(order, [int(_HELD_OUT * len(order))])
            halfway = (time.monotonic() + deadline) / 2
            self._run(rows.take(train), rows.take(test), Stopping(*self._limits(rows), halfway))
            rounds = self.rounds_
        self._run(rows, None, Stopping(rounds, rounds, rounds, deadline))
        return self

    def settled(self) -> dict[str, Any]:
        return {"rounds": self.rounds_}

    def _run(self, rows: Rows, held_out: Rows | None, stopping: Stopping) -> None:
        if held_out and not len(held_out.y):
            held_out, stopping.most = None, stopping.least + stopping.patience
        self._train(rows, held_out, stopping)
        self.rounds_ = stopping.best_round

    def _limits(self, rows: Rows) -> tuple[int, int, int]:
        """The least and the most rounds, and how many may pass without a gain."""
        raise NotImplementedError

    def _train(self, rows: Rows, held_out: Rows | None, stopping: Stopping) -> None:
        """Leaves the model as it was after `stopping.best_round`."""
        raise NotImplementedError


def as_float32(X: Any) -> np.ndarray:
    largest = np.finfo(np.float32).max
    X = np.asarray(X)
    return X if X.dtype == np.float32 else X.clip(-largest, largest).astype(np.float32)
