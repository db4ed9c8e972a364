"""Covariance functions. Each takes (q, d) and (n, d) points, and gives a new (q, n) matrix."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from algorank.core.arrays import Floats

Kernel = Callable[[Floats, Floats], Floats]


@dataclass(frozen=True)
class Exponential:
    """k(a, b) = exp(−decay · ‖a − b‖₁)"""

    decay: float

    def __call__(self, left: Floats, right: Floats) -> Floats:
        return np.exp(-self.decay * cdist(left, right, "cityblock"))


@dataclass(frozen=True)
class Matern:
    """k(a, b) = (1 + r + r² / 3) · exp(−r), with r = √5 · ‖a − b‖ / length. Smoothness 5/2."""

    length: float

    def __call__(self, left: Floats, right: Floats) -> Floats:
        scaled = np.sqrt(5) * cdist(left, right) / self.length
        return (1 + scaled + scaled**2 / 3) * np.exp(-scaled)


@dataclass(frozen=True)
class SquaredExponential:
    """k(a, b) = exp(−‖a − b‖² / width) + offset. `left` may also be a single point."""

    width: float
    offset: float = 0.0

    def __call__(self, left: Floats, right: Floats) -> Floats:
        lengths = (left**2).sum(-1, keepdims=True) + (right**2).sum(1)
        return np.exp((2 * left @ right.T - lengths) / self.width) + self.offset


@dataclass(frozen=True, eq=False)
class DotProduct:
    """k(a, b) = Σ weightsᵢ · aᵢ · bᵢ + offset. On centred samples, their empirical covariance."""

    weights: Floats | float
    offset: float = 0.0

    def __call__(self, left: Floats, right: Floats) -> Floats:
        return (left * self.weights) @ right.T + self.offset
