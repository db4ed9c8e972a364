"""The inputs of the regression of log runtimes."""

from collections.abc import Sequence

import numpy as np

from algorank.core.arrays import Floats, known_mean
from algorank.core.auto.constants import Constants
from algorank.core.history import History
from algorank.core.learners.nystroem import Nystroem
from algorank.core.neighbours import QuantileSpace


class RuntimeFeatures:
    """Linear and smooth functions of a few predictors' logs, and of all metafeatures' quantiles.

    The `predictors` are the columns of the metafeatures that explain runtimes best, such as the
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


def select_predictors(history: History, constants: Constants, levels: Floats) -> list[int]:
    """Forward selection of the metafeatures whose logs explain the (n,) mean log runtimes."""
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
