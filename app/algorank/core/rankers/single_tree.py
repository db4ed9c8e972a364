"""What the rankers with one readable tree share: their answer, its path, and the tree as text."""

from functools import cached_property
from typing import Annotated

import numpy as np
from pydantic import Field

from algorank.core.arrays import Floats, Ints
from algorank.core.learners.trees import Trees
from algorank.core.method import Prediction
from algorank.core.query import Query
from algorank.core.rankers.base import FeatureOptionsT, FeatureRanker

MaxDepth = Annotated[int, Field(ge=1, le=50, description="The most tests on the way to a leaf.")]
MinLeaf = Annotated[int, Field(ge=1, le=100_000, description="The fewest datasets in a leaf.")]

ALGORITHMS_SHOWN = 5


class SingleTree(FeatureRanker[FeatureOptionsT]):
    """A subclass's `fit` returns the state of its `Trees` under "tree"."""

    def pool(self, weights: Floats) -> Floats:
        """The merits that past datasets with these weights give."""
        raise NotImplementedError

    def rank(self, vector: Floats, query: Query) -> Prediction:
        vector = self.features.fill(vector)
        weights = self._tree.weights(vector, len(self.history.datasets))
        return Prediction(self.pool(weights), reasons=self._path(vector))

    def describe_fit(self) -> str:
        return "\n".join(self._lines(0, ""))

    @cached_property
    def _tree(self) -> Trees:
        return Trees(**self.state["tree"])

    def _path(self, vector: Floats) -> list[str]:
        tree, node = self._tree, 0
        steps: list[str] = []
        while (feature := tree.feature[node]) >= 0:
            if np.isnan(vector[feature]):
                name = self.features.names[feature]
                return [*steps, f"{name} is unknown, so both of its branches count"]
            at_most = vector[feature] <= tree.threshold[node]
            steps.append(self.features.condition(feature, at_most, tree.threshold[node]))
            node = tree.left[node] + (not at_most)
        return [*steps, self._leaf(tree.rows_of(node))]

    def _lines(self, node: int, indent: str) -> list[str]:
        tree = self._tree
        if tree.feature[node] < 0:
            return [indent + self._leaf(tree.rows_of(node))]
        lines = []
        for child, at_most in ((tree.left[node], True), (tree.left[node] + 1, False)):
            test = self.features.condition(tree.feature[node], at_most, tree.threshold[node])
            lines += [f"{indent}if {test}:", *self._lines(child, indent + "  ")]
        return lines

    def _leaf(self, rows: Ints) -> str:
        merit = self.pool(np.bincount(rows, minlength=len(self.history.datasets)) / len(rows))
        best = np.argsort(-merit, kind="stable")[:ALGORITHMS_SHOWN]
        order = " > ".join(self.history.algorithms[column].name for column in best)
        more = " > ..." if len(merit) > len(best) else ""
        return f"{order}{more} ({len(rows)} dataset{'s' * (len(rows) > 1)})"
