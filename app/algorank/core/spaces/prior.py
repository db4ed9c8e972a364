"""What past studies say of one metric, as functions on the whole space.

Study s has the values  level_s + mean(x) + deviation_s(x) + noise.  The mean and the deviations
are Gaussian processes with one kernel. The deviations' covariance is learned too, so a study
borrows from those like it where it has no trials (Yu, Tresp and Schwaighofer, 2005).

Each function is a combination of the kernel at a few hundred landmarks, so evaluating it costs
the same however many trials there were.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from algorank.core.arrays import Floats, Ints
from algorank.core.learners.gaussian_process import whitener
from algorank.core.learners.relevance import OFFSET_VARIANCE, Relevance, Sample
from algorank.core.spaces.constants import Constants


@dataclass(frozen=True, eq=False)
class Prior:
    """For m landmarks and s studies. A function is `basis(x) @ weights`."""

    kernel: Relevance
    levels: Floats  # (s,)
    landmarks: Floats  # (m, d)
    mean: Floats  # (m,)
    deviations: Floats  # (m, s)
    components: Floats  # (m, r), whose outer product is the deviations' covariance

    @classmethod
    def fit(cls, studies: Sequence[Sample], kernel: Relevance, constants: Constants) -> Self:
        """`kernel` is the guess to start from, and stays where there are no studies."""
        if not studies:
            nothing = np.empty((0, 0))
            no_points = np.empty((0, len(kernel.groups)))
            return cls(kernel, np.empty(0), no_points, np.empty(0), nothing, nothing)
        some = [studies[at] for at in spread(len(studies), constants.kernel_studies)]
        spreads = constants.length_spread, constants.noise_spread
        kernel = kernel.fitted(some, *spreads, constants.history_steps)
        landmarks = _landmarks(studies, kernel, constants.landmarks)
        # In these coordinates the kernel is the dot product.
        frame = whitener(kernel(landmarks, landmarks) + 1e-4 * np.eye(len(landmarks))).T
        components: Floats = np.empty((len(landmarks), 0))
        for share in constants.deviations:
            mean, deviations, levels = _decompose(
                studies, kernel, landmarks, frame, components, share
            )
            components = leading_components(deviations, kernel, constants)
        parts = landmarks, frame @ mean, frame @ deviations, frame @ components
        return cls(kernel, levels, *(part.astype(np.float32) for part in parts))

    def __len__(self) -> int:
        return len(self.levels)

    @property
    def nbytes(self) -> int:
        return self.landmarks.nbytes + self.deviations.nbytes + self.components.nbytes

    def basis(self, features: Floats) -> Floats:
        """In single precision, since it is most of a step's arithmetic."""
        return self.kernel(features.astype(np.float32), self.landmarks)

    def at_landmarks(self) -> Floats:
        """Shape (s, m): each study's function without its level."""
        return (self.mean + self.deviations.T) @ self.basis(self.landmarks)


def leading_components(deviations: Floats, kernel: Relevance, constants: Constants) -> Floats:
    """Of the covariance of the (m, s) deviations, relative to the kernel's variance."""
    directions, sizes, _ = np.linalg.svd(deviations, full_matrices=False)
    components = (directions * sizes)[:, : constants.components] / deviations.shape[1] ** 0.5
    return components / kernel.variance**0.5


def spread(count: int, most: int) -> Ints:
    """Up to `most` positions, evenly spaced."""
    return np.unique(np.linspace(0, count - 1, min(count, most)).astype(int))


def _landmarks(studies: Sequence[Sample], kernel: Relevance, count: int) -> Floats:
    """Past points that together explain the rest best, by a Cholesky factorisation with pivots."""
    points = np.concatenate([points for points, _ in studies])
    points = points[np.random.default_rng(0).permutation(len(points))[: 6 * count]]
    count, rng = min(count, len(points)), np.random.default_rng(0)
    factor, unexplained, chosen = np.zeros((count, len(points))), np.ones(len(points)), []
    for row in range(count):
        if unexplained.max() < 1e-4:
            break
        at = rng.choice(len(points), p=unexplained / unexplained.sum())
        column = kernel(points[at : at + 1], points)[0] - factor[:row, at] @ factor[:row]
        factor[row] = column / max(column[at], 1e-9) ** 0.5
        unexplained = np.maximum(unexplained - factor[row] ** 2, 0)
        chosen.append(at)
    return points[chosen]


def _decompose(
    studies: Sequence[Sample],
    kernel: Relevance,
    landmarks: Floats,
    frame: Floats,
    components: Floats,
    share: float,
) -> tuple[Floats, Floats, Floats]:
    """The posterior means of the mean (m,), the deviations (m, s) and the levels (s,).

    The deviations' covariance is that of the `components` plus `share` times the kernel.
    """

    def whitened(points: Floats, values: Floats) -> tuple[Floats, Floats, Floats]:
        coordinates = kernel(points, landmarks) @ frame
        shared = coordinates @ components
        covariance = share * kernel(points, points) + shared @ shared.T + OFFSET_VARIANCE
        white = whitener(covariance + kernel.noise * np.eye(len(points)))
        return white @ coordinates, white @ (values - values.mean()), white.sum(1)

    gram, moment = np.eye(len(landmarks)), np.zeros(len(landmarks))
    for study in studies:
        coordinates, values, _ = whitened(*study)
        gram += coordinates.T @ coordinates
        moment += coordinates.T @ values
    mean, deviations, levels = np.linalg.solve(gram, moment), [], []
    for study in studies:
        coordinates, values, ones = whitened(*study)
        residuals = values - coordinates @ mean
        pull = coordinates.T @ residuals
        deviations.append(share * pull + components @ (components.T @ pull))
        levels.append(study[1].mean() + OFFSET_VARIANCE * ones @ residuals)
    return mean, np.transpose(deviations), np.array(levels)
