"""Decision trees as flat arrays. Reading them needs NumPy alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from algorank.core.arrays import Floats, Ints
from algorank.core.method import State


@dataclass(frozen=True)
class Growth:
    split: Literal["median", "random", "best"] = "best"
    features: int | None = None  # drawn at each node; None is all
    min_leaf: int = 1
    max_depth: int | None = None
    agreement: float = 1.0  # the mean cosine between a node's `directions` that makes it a leaf


class SortedTable:
    """Features without gaps, as places among their distinct values. Many fits can share one."""

    def __init__(self, values: Floats) -> None:
        self.codes = np.empty(values.T.shape, dtype=np.int32)
        self.thresholds = np.zeros(values.T.shape)  # between each distinct value and the next
        for feature, column in enumerate(values.T):
            distinct, self.codes[feature] = np.unique(column, return_inverse=True)
            low, high = distinct[:-1], distinct[1:]
            middle = low / 2 + high / 2
            self.thresholds[feature, : len(low)] = np.where(middle < high, middle, low)


@dataclass(frozen=True, eq=False)
class Nodes:
    """The nodes of any number of trees. A child comes after its parent."""

    feature: Ints  # -1 in a leaf
    threshold: Floats
    left: Ints  # takes the values up to the threshold; the other child is the next node
    size: Ints  # training rows

    def state(self) -> State:
        """The keyword arguments that build this object again."""
        return dict(vars(self))

    def descend(self, queries: Floats, query: Ints, node: Ints) -> tuple[Ints, Ints, Floats]:
        """Send row `query[i]` of the queries down from `node[i]`. Returns arrays (i, leaf, share).

        An unknown value follows both branches, in the shares that the training rows did.
        """
        walk, share = np.arange(len(node)), np.ones(len(node))
        arrived = []
        while True:
            in_leaf = self.feature[node] < 0
            arrived.append((walk[in_leaf], node[in_leaf], share[in_leaf]))
            if in_leaf.all():
                walks, leaves, shares = map(np.concatenate, zip(*arrived, strict=True))
                return walks, leaves, shares
            walk, parent, share = walk[~in_leaf], node[~in_leaf], share[~in_leaf]
            values = queries[query[walk], self.feature[parent]]
            node = self.left[parent] + (values > self.threshold[parent])
            if (unknown := np.isnan(values)).any():
                rest = share[unknown] * self.size[node[unknown] + 1] / self.size[parent[unknown]]
                share[unknown] -= rest
                walk, share = np.append(walk, walk[unknown]), np.append(share, rest)
                node = np.append(node, node[unknown] + 1)


@dataclass(frozen=True, eq=False)
class Trees(Nodes):
    """Trees that remember their training rows. Node t is the root of tree t."""

    count: int
    start: Ints  # where each node's rows begin in `rows`
    rows: Ints

    @classmethod
    def grow(
        cls,
        table: SortedTable,
        targets: Floats,
        samples: Sequence[Ints],
        growth: Growth,
        rng: np.random.Generator,
        directions: Floats | None = None,
    ) -> Self:
        """One tree for each sample of rows, splitting so that the (n, d) targets vary least."""
        # Loading numba takes a while, and a process that only answers queries never needs it.
        from algorank.core.learners import tree_growing as loops

        rows = np.concatenate(samples).astype(np.uint32)
        nodes = np.empty((len(samples) + 2 * len(rows) // growth.min_leaf, 6), dtype=np.int32)
        centred = np.ascontiguousarray(targets - targets.mean(0), dtype=np.float64)
        used = loops.grow_trees(
            table.codes,
            centred,
            centred[:, :0].copy() if directions is None else np.array(directions, order="C"),
            rows,
            np.cumsum([0, *map(len, samples)]),
            nodes,
            {"median": loops.MEDIAN, "random": loops.RANDOM, "best": loops.BEST}[growth.split],
            growth.features or len(table.codes),
            growth.min_leaf,
            -1 if growth.max_depth is None else growth.max_depth,
            float(growth.agreement),
            rng,
        )
        feature, cut, left, start, stop, _ = nodes[:used].T.copy()
        rows = rows.astype(np.min_scalar_type(len(targets)))
        threshold = table.thresholds[feature, cut]
        return cls(feature, threshold, left, stop - start, len(samples), start, rows)

    def rows_of(self, node: int) -> Ints:
        return self.rows[self.start[node] : self.start[node] + self.size[node]]

    def members(self, nodes: Ints) -> Ints:
        """The training rows of these nodes, one node after the other."""
        sizes = self.size[nodes]
        offsets = np.repeat(self.start[nodes] - (sizes.cumsum() - sizes), sizes)
        return self.rows[offsets + np.arange(len(offsets))]

    def leaf_means(self, target: Floats) -> Floats:
        """For each node: the mean target of its rows if it is a leaf, and else 0."""
        leaves, means = np.flatnonzero(self.feature < 0), np.zeros(len(self.feature))
        sizes = self.size[leaves]
        means[leaves] = (
            np.add.reduceat(target[self.members(leaves)], sizes.cumsum() - sizes) / sizes
        )
        return means

    def leaves(self, vector: Floats) -> tuple[Ints, Ints, Floats]:
        """Where one query ends in every tree: arrays (tree, leaf, share)."""
        roots = np.arange(self.count)
        return self.descend(vector[None], np.zeros_like(roots), roots)

    def weights(self, vector: Floats, n: int) -> Floats:
        """The say of each of the n training rows in the trees' mean answer. Sums to 1."""
        _, leaves, shares = self.leaves(vector)
        sizes = self.size[leaves]
        return np.bincount(self.members(leaves), np.repeat(shares / sizes, sizes), n) / self.count
