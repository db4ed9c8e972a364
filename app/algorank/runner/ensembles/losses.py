"""Smooth stand-ins for the metrics.

Accuracy and its kin move in steps, so weights that are chosen by them follow the noise of a few
rows. The Brier score and the log loss hear every row.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

_FLOOR = 1e-4  # of a probability, so that one row cannot decide
_BY_LOG_LOSS = ("log_loss", "balanced_accuracy", "average_precision", "f1")

# From how often each candidate is in a mixture: the loss with each of them added once more.
Additions = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True, eq=False)
class Loss:
    """On fixed rows. `errors` are linear in predictions, so a mixture's are the mixture of them."""

    kind: Literal["squared", "absolute", "log"]
    y: np.ndarray
    weights: np.ndarray
    unit: float = 1.0  # of a regression's target, so that its errors fit into float32

    @classmethod
    def of(cls, scoring: str, y: np.ndarray, weights: np.ndarray | None, classifies: bool) -> Self:
        weights = np.ones(len(y)) if weights is None else weights
        if not classifies:
            kind: Literal["squared", "absolute"] = (
                "absolute" if "absolute" in scoring else "squared"
            )
            return cls(kind, y, weights, float(y.std()) or 1.0)
        return cls("log" if any(m in scoring for m in _BY_LOG_LOSS) else "squared", y, weights)

    def take(self, rows: np.ndarray | slice) -> "Loss":
        return Loss(self.kind, self.y[rows], self.weights[rows], self.unit)

    def errors(self, predicted: np.ndarray) -> np.ndarray:
        """Rows × parts. For the log loss, the one part is the true class's probability."""
        if predicted.ndim == 1:
            errors = ((predicted - self.y) / self.unit).clip(-1e9, 1e9)[:, None]
        elif self.kind == "log":
            errors = np.take_along_axis(predicted, self.y[:, None], axis=1)
        else:
            errors = predicted - (self.y[:, None] == np.arange(predicted.shape[1]))
            errors = errors[:, :1] if predicted.shape[1] == 2 else errors
        return errors.astype(np.float32)

    def of_rows(self, errors: np.ndarray) -> np.ndarray:
        if self.kind == "squared":
            return np.einsum("...j,...j", errors, errors)
        errors = errors[..., 0]
        return -np.log(errors + _FLOOR) + _FLOOR if self.kind == "log" else np.abs(errors)

    def mean(self, errors: np.ndarray) -> np.ndarray:
        return self.of_rows(errors) @ self._shares

    def additions(self, errors: np.ndarray) -> Additions:
        """`errors` are candidates × rows × parts."""
        if self.kind != "squared":
            return lambda counts: self.mean(
                (errors + np.tensordot(counts.astype(np.float32), errors, 1))
                / float(counts.sum() + 1)
            )
        flat = (errors * np.sqrt(self._shares)[:, None]).reshape(len(errors), -1)
        gram = (flat @ flat.T).astype(np.float64)
        return lambda counts: (
            (counts @ gram @ counts + 2 * gram @ counts + gram.diagonal()) / (counts.sum() + 1) ** 2
        )

    @property
    def _shares(self) -> np.ndarray:
        return (self.weights / self.weights.sum()).astype(np.float32)
