"""Cheng, Hühn and Hüllermeier's (2009) tree: split where Mallows' model fits tightest."""

from functools import cache

import numpy as np

from algorank.core.arrays import Floats, Ints, Mask
from algorank.core.learners.trees import SortedTable, Trees
from algorank.core.method import Progress

CUTS = 16  # tried on each feature of a node, evenly over its rows
CELLS_AT_ONCE = 2_000_000
CONCENTRATIONS = np.geomspace(1e-4, 30, 400)


def concentration(disagreement: Floats, labels: int) -> Floats:
    """Mallows' θ of the highest likelihood, from the share of pairs that oppose the centre."""
    return np.interp(-disagreement, -_expected_disagreement(labels), CONCENTRATIONS)


@cache
def _expected_disagreement(labels: int) -> Floats:
    """The mean Kendall distance from the centre at each θ, as a share of the pairs."""
    theta, j = CONCENTRATIONS[:, None], np.arange(1, labels + 1)
    distances = 1 / np.expm1(theta) - j / np.expm1(np.minimum(j * theta, 700))
    return distances.sum(1) / (labels * (labels - 1) / 2)


class MallowsTree:
    """Takes (n, m) `merits` without gaps, and each row's verdict on every pair of labels.

    A verdict is 1 if the first wins, -1 if it loses, and 0 for a tie or an unknown result.
    """

    def __init__(self, values: Floats, merits: Floats, pairs: Ints, verdicts: Floats) -> None:
        self._table, self._pairs = SortedTable(values), pairs
        self._labels = merits.shape[1]
        # Summed over a node, these give its Borda count, each pair's balance and its evidence.
        evidence = np.abs(verdicts).sum(1)
        self._terms = np.column_stack([merits, verdicts, evidence]).astype(np.float32)

    def grow(self, min_leaf: int, max_depth: int, progress: Progress) -> Trees:
        rows = np.arange(len(self._terms))
        spans, splits, settled = [(0, len(rows), 0)], [], 0
        for start, size, depth in spans:  # grows while it is read
            own = rows[start : start + size]
            split = self._best_split(own, min_leaf) if depth < max_depth else None
            if split is None:
                splits.append((-1, 0, 0))
                settled += size
                progress(settled / len(rows))
                continue
            goes_left = self._table.codes[split[0], own] <= split[1]
            own[:], left = own[np.argsort(~goes_left, kind="stable")], int(goes_left.sum())
            splits.append((*split, len(spans)))
            spans += [(start, left, depth + 1), (start + left, size - left, depth + 1)]
        (features, cuts, lefts), (starts, sizes, _) = np.array(splits).T, np.array(spans).T
        return Trees(
            features, self._table.thresholds[features, cuts], lefts, sizes, 1, starts, rows
        )

    def _best_split(self, rows: Ints, min_leaf: int) -> tuple[int, int] | None:
        """The feature and code with the highest mean θ on the two sides, weighted by size."""
        terms, codes = self._terms[rows], self._table.codes[:, rows]
        total = terms.sum(0)
        is_pure = np.abs(total[self._labels : -1]).sum(dtype=np.float64) >= total[-1]
        if len(rows) < 2 * min_leaf or is_pure:
            return None
        features, below, above = _cuts(codes, min_leaf)
        if not len(features):
            return None
        step, fits = max(CELLS_AT_ONCE // max(terms.shape), 1), []
        for begin in range(0, len(features), step):
            batch = slice(begin, begin + step)
            sides: Mask = codes[features[batch]] <= below[batch, None]
            left, sizes = sides.astype(np.float32) @ terms, sides.sum(1)
            fits.append(sizes * self._theta(left) + (len(rows) - sizes) * self._theta(total - left))
        best = np.concatenate(fits).argmax()
        return int(features[best]), int(below[best] + above[best] - 1) // 2

    def _theta(self, sums: Floats) -> Floats:
        borda, balance, evidence = sums[:, : self._labels], sums[:, self._labels : -1], sums[:, -1]
        centre = np.sign(borda[:, self._pairs[:, 0]] - borda[:, self._pairs[:, 1]])
        opposed = (evidence - (centre * balance).sum(1)) / 2
        # Half an imagined dissenting pair keeps θ finite where all rankings agree.
        return concentration((opposed + 0.5) / (evidence + 1), self._labels)


def _cuts(codes: Ints, min_leaf: int) -> tuple[Ints, Ints, Ints]:
    """Features, each with two neighbouring codes between which a cut leaves enough rows."""
    ordered, size = np.sort(codes, axis=1), codes.shape[1]
    features, places = (ordered[:, 1:] > ordered[:, :-1]).nonzero()
    allowed = (min_leaf <= places + 1) & (places + 1 <= size - min_leaf)
    features, places = features[allowed], places[allowed]
    _, first_in_stretch = np.unique(features * CUTS + places * CUTS // size, return_index=True)
    features, places = features[first_in_stretch], places[first_in_stretch]
    return features, ordered[features, places], ordered[features, places + 1]
