"""Separate trees for each column of a matrix of targets, joined so that one pass reads them all."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from algorank.core.arrays import Floats, Ints
from algorank.core.learners.trees import Nodes, Trees


@dataclass(frozen=True, eq=False)
class PerTargetTrees(Nodes):
    roots: Ints  # (columns, trees for each)
    value: Floats  # what each leaf answers, along the first axis

    @classmethod
    def join(cls, columns: Iterable[tuple[Trees, Floats]]) -> Self:
        """Takes each column's trees with the value of their nodes, and drops the training rows."""
        parts, offset = [], 0
        for trees, value in columns:
            roots = offset + np.arange(trees.count)[None]
            left = offset + trees.left
            parts.append((trees.feature, trees.threshold, left, trees.size, roots, value))
            offset += len(value)
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def predict(self, queries: Floats) -> Floats:
        """Shape (queries, columns, ...): the mean value of the leaves that each query reaches."""
        query = np.repeat(np.arange(len(queries)), self.roots.size)
        walks, leaves, shares = self.descend(
            queries, query, np.tile(self.roots.ravel(), len(queries))
        )
        columns, count = self.roots.shape
        sums = np.zeros((len(queries) * columns, *self.value.shape[1:]))
        np.add.at(sums, walks // count, (self.value[leaves].T * shares).T)
        return sums.reshape(len(queries), columns, *self.value.shape[1:]) / count
