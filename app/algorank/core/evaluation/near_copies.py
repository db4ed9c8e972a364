"""Datasets so alike that one gives another's answer away, though no group says so."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist
from scipy.stats import false_discovery_control

from algorank.core.arrays import Floats, Ints, known_mean
from algorank.core.learners.pca import principal_columns
from algorank.core.neighbours import QuantileSpace
from algorank.core.rankers.targets import standardize_rows

MOST_DATASETS = 5000  # all pairs are compared
COMPONENTS = 32
FEWEST_SCORES = 5  # of a dataset, for its scores alone to show a copy
WIDEST, FINEST = 0.6, 0.02  # of the median distance: no longer near, and as good as equal
LEAST_GAP = 1.2  # to the nearest outsider, relative to the longest link within
LARGEST = 0.25  # of the history. A larger cluster is a kind of dataset
FALSE_DISCOVERIES = 0.02  # the share of the clusters that may be due to chance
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

    Among scattered points in d dimensions, a point lies r times further from a neighbour than usual
    with a chance of about r^(−d). A cluster of k needs that of the (k − 1)^(1 − 1/d) points on
    its surface. Of nested clusters, the less likely ones count.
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
    chosen: dict[int, list[tuple[float, list[int]]]] = {row: [] for row in range(n)}
    for node, (left, right), link in zip(range(n, 2 * n), children.tolist(), links, strict=False):
        rows = members[node] = members.pop(left) + members.pop(right)
        chosen[node], gap = chosen.pop(left) + chosen.pop(right), exits[node] / link
        if gap >= LEAST_GAP and link <= WIDEST and len(rows) <= max(LARGEST * n, 2):
            surprise = (len(rows) - 1) ** (1 - 1 / dimensions) * dimensions * np.log(gap)
            if surprise > sum(each for each, _ in chosen[node]):
                chosen[node] = [(surprise, rows)]
    clusters = chosen[2 * n - 2]
    chances = np.exp([-surprise for surprise, _ in clusters])
    adjusted = false_discovery_control(np.append(chances, np.ones(n - len(clusters))))
    found = zip(clusters, adjusted, strict=False)
    return [np.array(rows) for (_, rows), rate in found if rate <= FALSE_DISCOVERIES]
