"""All that one method learns from one history. Each model is fitted when it is first needed."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import compress
from typing import Any
from uuid import UUID

import numpy as np

from algorank.core.cache import Cache
from algorank.core.goal import Goal
from algorank.core.history import History, Results
from algorank.core.history.columns import compact
from algorank.core.model import Model
from algorank.core.shipped import shipped_model
from algorank.core.spaces.model import SpaceModel
from algorank.core.spaces.space import Space
from algorank.errors import InvalidInput

SPACE_METHOD = "auto"  # the others choose among listed algorithms
WITHOUT_RESULTS = "surrogate"  # needs only the algorithms' parameters
RECORD_BYTES = 1500  # of an algorithm with a dozen parameters


class ModelSet:
    """A model for each metric and for each search space.

    Only the `main` one is ever stored. The others are pure functions of the results, so every
    process fits the same ones, and a cache may drop them.
    """

    def __init__(
        self,
        id: UUID,
        results: Results,
        choice: Mapping[str, Any],
        cache: Cache,
        restore: Callable[[History], Model | None] = lambda _: None,
        history_key: Hashable = None,
    ) -> None:
        """`choice` has the method, its options and maybe a metric. `restore` saves the main fit.

        Sets with one cache and one `history_key` have the same results, and share their spaces.
        """
        self._history_key = history_key or id
        self.id, self.results, self._cache, self._restore = id, results, cache, restore
        self.method: str = choice["method"]
        self.metric: str = choice.get("metric") or results.metric
        self._options = choice["options"]
        self.fitted: Model | None = None  # the main one
        self._fit_key = object()

    @property
    def main(self) -> Model:
        """Of all listed algorithms, for the set's own metric."""

        def fit() -> tuple[None, int]:
            history = self.results.matrix(self.metric)
            model = self._restore(history) or self._fit(history)
            self.fitted = replace(model, results=self.results)
            return None, RECORD_BYTES

        if self.fitted is None:  # the set keeps it: the cache only has other threads share the fit
            self._cache.get(self._fit_key, fit)
        assert self.fitted is not None
        return self.fitted

    @cached_property
    def retired(self) -> frozenset[str]:
        """As of these results."""
        return frozenset(each.name for each in self.results.algorithms if each.retired)

    def listed(self, metric: str, among: frozenset[str] | None = None) -> Model:
        """Past studies share few points, so their matrix has only the columns `among`."""
        among = among if searches_space(self.results, self.method) else None
        if metric == self.metric and among is None:
            return self.main

        def fit() -> tuple[Model, int]:
            results = self.results if among is None else _of_algorithms(self.results, among)
            history = results.matrix(metric)
            model = self._fit(history) if history.datasets else Model.fit(history, WITHOUT_RESULTS)
            return replace(model, results=results), results_bytes(results, has_matrix=True)

        return self._cache.get((self.id, metric, among), fit)

    def in_space(self, space: Space, goal: Goal) -> SpaceModel:
        def fit() -> tuple[SpaceModel, int]:
            model = SpaceModel.fit(self.results, space, goal)
            return model, model.nbytes

        return self._cache.get(
            (self._history_key, space.model_dump_json(), goal.model_dump_json()), fit
        )

    def _fit(self, history: History) -> Model:
        return shipped_model(history, self.method) or Model.fit(history, self.method, self._options)


def searches_space(results: Results, method: str) -> bool:
    """If so, nothing is fitted in advance, and no matrix of all results is built."""
    return results.space is not None and method == SPACE_METHOD


def check_searches_spaces(method: str) -> None:
    if method != SPACE_METHOD:
        raise InvalidInput(
            f"space: {method} chooses among listed algorithms. Only {SPACE_METHOD}, the default, "
            "searches a space."
        )


def _of_algorithms(results: Results, names: frozenset[str]) -> Results:
    is_kept = np.array([each.name in names for each in results.algorithms], dtype=bool)
    rows = is_kept[results.columns.algorithm]
    columns = results.columns.map(lambda column: column[rows])
    columns = replace(columns, algorithm=(is_kept.cumsum() - 1)[columns.algorithm]).map(compact)
    return replace(
        results, algorithms=tuple(compress(results.algorithms, is_kept)), columns=columns
    )


def results_bytes(results: Results, *, has_matrix: bool) -> int:
    """What a cache reckons. Methods derive a few matrices from a history when they first answer."""
    cells = len(results.datasets) * len(results.algorithms) if has_matrix else 0
    return results.nbytes + RECORD_BYTES * len(results.algorithms) + 64 * cells + 2**16
