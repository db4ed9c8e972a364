"""Case-based ranking on sets of column descriptions, and on wanted algorithm traits (§5.9)."""

from functools import cached_property
from typing import Literal

import numpy as np
from pydantic import Field
from scipy.spatial.distance import cdist

from algorank.core.arrays import Floats, Mask
from algorank.core.columns.descriptions import NO_COLUMNS, DescribedDatasets
from algorank.core.history import History
from algorank.core.method import Method, Options, Prediction, Progress, State
from algorank.core.neighbours import QuantileSpace
from algorank.core.query import Query
from algorank.core.rankers.average_rank import average_merit, pool_ranks
from algorank.core.rankers.base import Neighbours
from algorank.core.scales import rank_merit
from algorank.errors import quote_names
from algorank.records import Scalar

MOST_COLUMNS = 100  # of one dataset; a wider one is thinned evenly
CASES_SHOWN = 3

Linkage = Literal["nearest", "hausdorff", "average", "single"]


class CaseBasedOptions(Options):
    k: Neighbours = 10
    linkage: Linkage = Field(
        "nearest",
        description="The distance between two sets of columns: the mean or (hausdorff) the "
        "largest distance from a column to its nearest counterpart, the average over all pairs, "
        "or that of the single nearest pair.",
    )
    trait_weight: float = Field(
        1.0,
        ge=0,
        le=1,
        description="What each wanted trait is worth, as a share of the way from the last place "
        "to the first. At 1, an algorithm with more of them always comes first.",
    )


class CaseBased(Method[CaseBasedOptions]):
    """Ranks by the past datasets whose columns are most alike, and prefers the wanted traits."""

    name = "case_based"
    options_type = CaseBasedOptions

    @classmethod
    def learn(cls, history: History, options: CaseBasedOptions, progress: Progress) -> State:
        DescribedDatasets(history).require(cls.name)
        return {"merit": average_merit(history)}

    def predict(self, query: Query) -> Prediction:
        matched, warnings = self._match_traits(query)
        vocabulary = self._described.vocabulary
        if not query.columns or not vocabulary.understands(query.columns):
            merit = self._favour(self.state["merit"], matched)
            return Prediction(merit, warnings=[NO_COLUMNS, *warnings])
        new = _thinned(self._embed(*vocabulary.read(query.columns)))
        given = set().union(*query.columns)
        shared = [key in given for key in vocabulary.keys]
        distances = np.array(
            [
                set_distance(cdist(new[:, shared], case[:, shared]), self.options.linkage)
                for case in self._cases
            ]
        ).round(10)
        nearest = np.argsort(distances, kind="stable")[: self.options.k]
        rows = self._described.rows[nearest]
        merit = pool_ranks(rank_merit(self.history.scores[rows], self.history.failed[rows]))
        reasons = [
            f"The columns of {self.history.datasets[row].name} are at distance {distance:.3f}."
            for row, distance in zip(rows[:CASES_SHOWN], distances[nearest], strict=False)
        ]
        return Prediction(
            self._favour(merit, matched),
            dataset_weights=np.bincount(rows, minlength=len(self.history.datasets)) / len(rows),
            reasons=reasons,
            warnings=[*vocabulary.warnings(query.columns), *warnings],
        )

    @cached_property
    def _described(self) -> DescribedDatasets:
        return DescribedDatasets(self.history)

    @cached_property
    def _space(self) -> QuantileSpace:
        return QuantileSpace(self._described.numbers)

    @cached_property
    def _cases(self) -> list[Floats]:
        points = self._embed(self._described.numbers, self._described.labels)
        return [_thinned(case) for case in np.split(points, self._described.starts[1:])]

    def _embed(self, numbers: Floats, labels: Mask) -> Floats:
        """Another label is as far away as the other end of a number's range."""
        return np.hstack([self._space.locate(numbers), labels * 0.5**0.5])

    def _match_traits(self, query: Query) -> tuple[Floats, list[str]]:
        """How many of the wanted traits each algorithm has, and a warning for those none has."""
        algorithms = self.history.algorithms
        matched, unmet = np.zeros(len(algorithms)), []
        for trait, wanted in query.traits.items():
            has = [_folded(each.traits.get(trait)) == _folded(wanted) for each in algorithms]
            matched += has
            if not any(has):
                unmet.append(f"{trait}={wanted}")
        if not unmet:
            return matched, []
        known = sorted({trait for algorithm in algorithms for trait in algorithm.traits})
        remedy = f"Their traits are {quote_names(known)}." if known else "Add their traits."
        return matched, [f"No algorithm has {quote_names(unmet)}. {remedy}"]

    def _favour(self, merit: Floats, matched: Floats) -> Floats:
        return merit + self.options.trait_weight * matched * (np.ptp(merit) + 1e-6)


def set_distance(pairs: Floats, linkage: Linkage) -> float:
    """From the distances between each column of one dataset and each of the other."""
    if linkage == "single":
        return float(pairs.min())
    if linkage == "average":
        return float(pairs.mean())
    there, back = pairs.min(0), pairs.min(1)
    if linkage == "hausdorff":
        return float(max(there.max(), back.max()))
    return float(there.mean() + back.mean()) / 2


def _thinned(points: Floats) -> Floats:
    """Sorted first, so that the order of a dataset's columns does not matter."""
    kept = np.linspace(0, len(points) - 1, min(len(points), MOST_COLUMNS)).round().astype(int)
    return points[np.lexsort(points.T)[kept]]


def _folded(value: Scalar) -> Scalar:
    return value.casefold() if isinstance(value, str) else value
