"""From a dataset's metafeatures to each algorithm's log runtime, or to another warped metric."""

from collections.abc import Sequence

import numpy as np

from algorank.core.arrays import Floats, known_max, known_mean, known_min
from algorank.core.auto.completion import complete
from algorank.core.auto.constants import Constants
from algorank.core.history import History
from algorank.core.learners.nystroem import Nystroem
from algorank.core.learners.ridge import Ridge
from algorank.core.method import State
from algorank.core.neighbours import QuantileSpace
from algorank.core.query import Query


class Regression:
    """Ridge regression of all algorithms' values on the `_Features` of the dataset.

    How slow a dataset is can be told far better than which algorithms it slows down most. So a
    dataset's mean value and the departures from it each get a penalty of their own. With few
    measured datasets, or without metafeatures, the forecast is each algorithm's mean. Unless it
    `extrapolates`, a metafeature beyond the history's range counts as at its end.
    """

    def __init__(
        self, history: History, constants: Constants, state: State, extrapolates: bool = True
    ) -> None:
        self._history, self._state = history, state
        seen = known_min(history.metafeatures, 0), known_max(history.metafeatures, 0)
        self._bounds = (None, None) if extrapolates else seen
        self._means = state["logs"].mean(0, dtype=np.float64)
        self._departures = (state["logs"] - self._means).astype(np.float32)
        self._features = None
        if "drivers" in state:
            projections = state.get("projections")  # a model stored by 0.1.0 has none
            self._features = _Features(history, constants, state["drivers"], projections)

    @staticmethod
    def learn(history: History, constants: Constants, values: Floats, parameters: Floats) -> State:
        """From (n, m) `values`, with NaN for unknown, and the (m, d) encoded `parameters`."""
        measured = ~np.isnan(values).all(1)
        values = complete(values, parameters, constants.runtime_factors, constants)
        state = {"logs": values.astype(np.float32)}
        if measured.sum() < constants.runtime_min_datasets or not history.metafeature_names:
            return state
        predictors = _select_predictors(history, constants, values.mean(1))
        features = _Features(history, constants, predictors)
        ridge = Ridge(features(history.metafeatures))

        def penalty(targets: Floats) -> float:
            some = targets[:, :: 1 + targets.shape[1] // constants.runtime_tuning_algorithms]
            return ridge.penalty_by_leave_one_out(some, constants.runtime_penalties)

        level = values.mean(1, keepdims=True)
        parts = [(part, penalty(part)) for part in (level, values - level)]
        slopes = np.add(*(ridge.coefficients(*part) for part in parts))
        errors = np.add(*(ridge.leave_one_out_errors(*part) for part in parts))
        return state | {
            "drivers": predictors,
            "projections": features.projections,
            "centre": ridge.centre,
            "slopes": slopes.astype(np.float32),
            "errors": errors.astype(np.float32),
        }

    def knows_predictors(self, query: Query) -> bool:
        """Whether any were selected, and the query gives most of them."""
        is_known = ~np.isnan(query.vector(self._history)[self._state.get("drivers", [])])
        return bool(2 * is_known.sum() > len(is_known))

    def predict(self, query: Query) -> tuple[Floats, Floats]:
        """The (m,) forecast, and the (n, m) errors of such a forecast on the past datasets."""
        vector = np.clip(query.vector(self._history), *self._bounds)
        if self._features is None or not self._features.can_read(vector):
            return self._means, self._departures
        offsets = (self._features(vector) - self._state["centre"]) @ self._state["slopes"]
        return self._means + offsets, self._state["errors"]


class _Features:
    """Linear and smooth functions of a few predictors' logs, and of all metafeatures' quantiles.

    The `predictors` are the columns of the metafeatures that explain the values best, such as the
    number of rows. Their linear terms give power laws, which hold beyond the history's sizes.
    `projections` are those of an earlier instance, whose features these must equal.
    """

    def __init__(
        self,
        history: History,
        constants: Constants,
        predictors: Sequence[int],
        projections: Sequence[Floats] | None = None,
    ) -> None:
        self._predictors, self._scale = list(predictors), constants.predictor_scale
        self._logs = _StandardLogs(history.metafeatures)
        self._space = QuantileSpace(history.metafeatures)
        logs = self._logs(history.metafeatures)[:, self._predictors]
        of_logs, of_quantiles = projections or (None, None)
        self._smooth_logs = Nystroem(logs, constants.landmarks, of_logs)
        self._smooth_quantiles = Nystroem(self._space.points, constants.landmarks, of_quantiles)
        self.projections = [self._smooth_logs.projection, self._smooth_quantiles.projection]

    def __call__(self, metafeatures: Floats) -> Floats:
        """From shape (..., p), with NaN for an unknown value, to shape (..., features)."""
        logs = self._logs(metafeatures)[..., self._predictors]
        quantiles = self._space.locate(metafeatures)
        blocks = [
            self._scale * logs,
            self._smooth_logs(logs),
            quantiles * np.sqrt(12 / quantiles.shape[-1]),  # a variance of 1 in sum
            self._smooth_quantiles(quantiles),
        ]
        return np.concatenate(blocks, axis=-1)

    def can_read(self, vector: Floats) -> bool:
        """The first predictor is known, or any metafeature where there are no predictors."""
        return not np.isnan(vector[self._predictors[:1] or slice(None)]).all()


def _select_predictors(history: History, constants: Constants, levels: Floats) -> list[int]:
    """Forward selection of the metafeatures whose logs explain the (n,) mean values."""
    logs = _StandardLogs(history.metafeatures)(history.metafeatures)
    columns, residuals = logs - logs.mean(0), levels - levels.mean()
    selected: list[int] = []
    # The best of many useless columns removes some error too.
    needed = max(constants.predictor_min_gain, 2 * np.log(1 + columns.shape[1]) / len(columns))
    while len(selected) < constants.max_predictors:
        removed = (residuals @ columns) ** 2 / np.maximum((columns**2).sum(0), 1e-6)
        if removed.max() <= needed * (residuals @ residuals) + 1e-9:
            break
        selected.append(int(removed.argmax()))
        direction = columns[:, selected[-1]] / np.linalg.norm(columns[:, selected[-1]])
        residuals = residuals - direction * (direction @ residuals)
        columns = columns - np.outer(direction, direction @ columns)
    return selected


class _StandardLogs:
    """Signed logs, standardised on the past datasets. An unknown value becomes the mean."""

    def __init__(self, metafeatures: Floats) -> None:
        logs = _signed_log(metafeatures)
        self._centre = known_mean(logs, 0)
        self._deviation = np.maximum(np.sqrt(known_mean((logs - self._centre) ** 2, 0)), 1e-6)

    def __call__(self, metafeatures: Floats) -> Floats:
        standard = (_signed_log(metafeatures) - self._centre) / self._deviation
        return np.clip(np.nan_to_num(standard), -10, 10)


def _signed_log(values: Floats) -> Floats:
    return np.sign(values) * np.log1p(np.abs(values))
