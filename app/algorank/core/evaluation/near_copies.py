"""Datasets so alike that one gives another's answer away, though no group says so."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist

from algorank.core.arrays import Floats, Ints, known_mean
from algorank.core.learners.pca import principal_columns
from algorank.core.neighbours import QuantileSpace
from algorank.core.rankers.targets import standardize_rows

MOST_DATASETS = 5000  # all pairs are compared
COMPONENTS = 32
FEWEST_SCORES = 5  # of a dataset, for its scores alone to show a copy
WIDEST, FINEST = 0.6, 0.02  # of the median distance: no longer near, and as good as equal
LEAST_GAP = 1.3  # to the nearest outsider, relative to the longest link within
LARGEST = 0.25  # of the history. A larger cluster is a kind of dataset
BY_CHANCE = 0.01  # how often scattered datasets may show a cluster
AGREEMENT = 0.6  # the most of the scores' variance that may be left within sets by metafeatures


@dataclass(frozen=True, eq=False)
class Likeness:
    """What n datasets can be alike in. NaN is unknown."""

    scores: Floats  # (n, m)
    metafeatures: Floats  # (n, p)


def near_copies(likeness: Likeness) -> Iterator[Ints]:
    """Sets of rows, which may overlap: tight clusters in the scores, or in the metafeatures.

    Those in the metafeatures count only if their scores are alike too.
    """
    shapes, counts = _shapes(likeness.scores), (~np.isnan(likeness.scores)).sum(1)
    telling = np.flatnonzero(counts >= FEWEST_SCORES)
    telling = telling[np.nanstd(likeness.scores[telling], axis=1) > 0]
    for points in (shapes[telling], _with_levels(shapes[telling], likeness.scores[telling])):
        yield from (telling[rows] for rows in _tight_clusters(points))

    described = np.flatnonzero(~np.isnan(likeness.metafeatures).all(1))
    points = QuantileSpace(likeness.metafeatures[described]).points
    if (points != points[:1]).any(0).sum() < 2:  # one alone, such as the task, tells a kind
        return
    found = [described[rows] for rows in _tight_clusters(points)]
    within = sum(len(rows) * shapes[rows].var(0).sum() for rows in found)
    if within < AGREEMENT * shapes.var(0).sum() * sum(len(rows) - 1 for rows in found):
        yield from found


def _shapes(scores: Floats) -> Floats:
    """Which algorithms suit each dataset, whatever its level and spread. A gap is the usual."""
    centred = scores - known_mean(scores, 1)[:, None]
    spreads = np.sqrt(known_mean(centred**2, 1))[:, None]
    scaled = centred / np.where(spreads > 0, spreads, 1)
    return standardize_rows(np.where(np.isnan(scaled), known_mean(scaled, 0, default=0), scaled))


def _with_levels(shapes: Floats, scores: Floats) -> Floats:
    """With each dataset's level and spread, which tell copies where few things move the shapes."""
    if not len(scores):
        return shapes
    sizes = QuantileSpace(np.column_stack([np.nanmean(scores, 1), np.nanstd(scores, 1)])).points
    return np.column_stack([shapes, sizes * np.sqrt(6 * shapes.var(0).sum())])  # half each


def _tight_clusters(points: Floats) -> list[Ints]:
    """The clusters of single linkage that stand further apart than chance would leave them.

    Among scattered points in d dimensions, k of them are r times nearer to each other than to any
    other with a chance of about r^(−d · (k − 1)). Of nested clusters, the less likely ones count.
    """
    if (n := len(points)) < 3 or not np.ptp(points, axis=0).any():
        return []
    points = principal_columns(points - points.mean(0), COMPONENTS)
    variances = np.linalg.svd(points, compute_uv=False) ** 2
    dimensions = variances.sum() ** 2 / (variances**2).sum()
    distances = pdist(points)
    typical, merges = np.median(distances[distances > 0]), linkage(distances, "single")
    children, links = merges[:, :2].astype(int), np.maximum(merges[:, 2] / typical, FINEST)
    exits = np.zeros(2 * n - 1)
    exits[children] = links[:, None]

    members = {row: [row] for row in range(n)}
    chosen: dict[int, tuple[float, list[Ints]]] = {row: (0.0, []) for row in range(n)}
    for node, (left, right), link in zip(range(n, 2 * n), children.tolist(), links, strict=False):
        rows = members[node] = members.pop(left) + members.pop(right)
        (one, first), (other, second) = chosen.pop(left), chosen.pop(right)
        chosen[node], gap = (one + other, first + second), exits[node] / link
        if gap >= LEAST_GAP and link <= WIDEST and len(rows) <= max(LARGEST * n, 2):
            surprise = (len(rows) - 1) * dimensions * np.log(gap)
            if surprise > max(np.log(n / BY_CHANCE), one + other):
                chosen[node] = surprise, [np.array(rows)]
    return chosen[2 * n - 2][1]
