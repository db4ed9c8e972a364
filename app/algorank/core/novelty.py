"""Whether a dataset is unlike all past ones, so that they say less about it than usual."""

from dataclasses import dataclass
from math import log10

import numpy as np

from algorank.core.arrays import Floats, known_max, known_min
from algorank.core.growth import SIZES, new_sizes, past_sizes
from algorank.core.history import History
from algorank.core.query import Query
from algorank.errors import quote_names

UNLIKE = "This dataset is unlike the history"
MAJORITY = "MajorityClassPercentage"
TOLERATED_FACTOR = 2  # by which a size may lie outside the history's
TOLERATED_OVERSHOOT = 0.25  # of its range, by which any other metafeature may
TOLERATED_SHARE = 0.2  # of the metafeatures, that may lie further out still
FEWEST_DATASETS = 5  # whose range says anything


@dataclass(frozen=True)
class Novelty:
    widening: float = 1.0  # of an interval
    warnings: tuple[str, ...] = ()


class Extent:
    """The ranges that the history's metafeatures span."""

    def __init__(self, history: History) -> None:
        self._history = history
        self._sizes = _ranges(past_sizes(history))
        self._metafeatures = _ranges(history.metafeatures)

    def novelty(self, query: Query) -> Novelty:
        """Each finding widens an interval once more for every factor of ten by which it is out."""
        found = [*self._odd_sizes(query), *self._rare_classes(query)] or self._far_out(query)
        if not found:
            return Novelty()
        widening = 1 + sum(min(log10(factor), 2) for factor, _ in found)
        warning = (
            f"{UNLIKE}: {'; '.join(text for _, text in found)}. So its forecasts are "
            "extrapolations, and any intervals are wider."
        )
        return Novelty(widening, (warning,))

    def _odd_sizes(self, query: Query) -> list[tuple[float, str]]:
        found = []
        for noun, size, low, high in zip(
            SIZES.values(), *np.exp([new_sizes(query), *self._sizes]), strict=True
        ):
            if (factor := max(size / high, low / size)) > TOLERATED_FACTOR:
                text = f"it has {size:,.0f} {noun}, and past ones have {low:,.0f} to {high:,.0f}"
                found.append((factor, text))
        return found

    def _rare_classes(self, query: Query) -> list[tuple[float, str]]:
        names, own = self._history.metafeature_names, query.metafeatures.get(MAJORITY)
        if own is None or MAJORITY not in names:
            return []
        rest, least = 100 - own, 100 - self._metafeatures[1, names.index(MAJORITY)]
        if not least > TOLERATED_FACTOR * rest > 0:
            return []
        text = (
            f"{rest:.2g}% of its rows are outside the largest class, and {least:.2g}% or more there"
        )
        return [(least / rest, text)]

    def _far_out(self, query: Query) -> list[tuple[float, str]]:
        vector, (low, high) = query.vector(self._history), self._metafeatures
        margin = 2 * TOLERATED_OVERSHOOT * (high / 2 - low / 2)  # in halves, which cannot overflow
        is_out = (vector / 2 < low / 2 - margin / 2) | (vector / 2 > high / 2 + margin / 2)
        is_out &= ~np.isin(self._history.metafeature_names, list(SIZES))
        if (share := is_out.sum() / max((~np.isnan(vector)).sum(), 1)) <= TOLERATED_SHARE:
            return []
        names = quote_names([self._history.metafeature_names[at] for at in np.flatnonzero(is_out)])
        return [(10**share, f"it lies far outside the past values of {names}")]


def _ranges(values: Floats) -> Floats:
    """Shape (2, columns). NaN where too few are known."""
    enough = (~np.isnan(values)).sum(0) >= FEWEST_DATASETS
    return np.where(enough, [known_min(values, 0), known_max(values, 0)], np.nan)
