"""The columns from which runtimes are predicted. Drivers are metafeatures such as the row count."""

from collections.abc import Sequence

import numpy as np

from algorank.core.arrays import Floats, known_mean
from algorank.core.history import History
from algorank.core.neighbours import QuantileSpace
from algorank.core.strategies.planning.ridge import RadialBasis

MOST_DRIVERS = 6
DRIVER_GAIN = 0.05  # the share of the error that one more driver must remove
DRIVER_SCALE = 0.5  # a larger column is penalised less


class Design:
    """Linear and smooth functions of the drivers' logs, and of all metafeatures' quantiles."""

    def __init__(self, history: History, drivers: Sequence[int]) -> None:
        self._drivers = list(drivers)
        logs = _signed_log(history.metafeatures)
        self._centre = known_mean(logs, 0)
        self._deviation = np.maximum(np.sqrt(known_mean((logs - self._centre) ** 2, 0)), 1e-6)
        self._space = QuantileSpace(history.metafeatures)
        self._overall = RadialBasis(self._space.points)
        self._basis = RadialBasis(self.magnitudes(history.metafeatures)[:, self._drivers])

    def __call__(self, features: Floats) -> Floats:
        drivers = self.magnitudes(features)[..., self._drivers]
        quantiles = self._space.locate(features)
        standard = quantiles * np.sqrt(12 / quantiles.shape[-1])  # a variance of 1 in sum
        blocks = [DRIVER_SCALE * drivers, self._basis(drivers), standard, self._overall(quantiles)]
        return np.concatenate(blocks, axis=-1)

    def magnitudes(self, features: Floats) -> Floats:
        standard = (_signed_log(features) - self._centre) / self._deviation
        return np.clip(np.nan_to_num(standard), -10, 10)

    def can_read(self, vector: Floats) -> bool:
        """The chief driver is known, or any metafeature where there are no drivers."""
        return not np.isnan(vector[self._drivers[:1] or slice(None)]).all()


def find_drivers(history: History, level: Floats) -> list[int]:
    """Forward selection of the metafeatures that explain how slow each dataset is."""
    magnitudes = Design(history, []).magnitudes(history.metafeatures)
    columns, left = magnitudes - magnitudes.mean(0), level - level.mean()
    drivers: list[int] = []
    # The best of many useless columns removes some error too.
    needed = max(DRIVER_GAIN, 2 * np.log(1 + columns.shape[1]) / len(columns))
    while len(drivers) < MOST_DRIVERS:
        removed = (left @ columns) ** 2 / np.maximum((columns**2).sum(0), 1e-6)
        if removed.max() <= needed * (left @ left) + 1e-9:
            break
        drivers.append(int(removed.argmax()))
        direction = columns[:, drivers[-1]] / np.linalg.norm(columns[:, drivers[-1]])
        left = left - direction * (direction @ left)
        columns = columns - np.outer(direction, direction @ columns)
    return drivers


def _signed_log(values: Floats) -> Floats:
    return np.sign(values) * np.log1p(np.abs(values))
