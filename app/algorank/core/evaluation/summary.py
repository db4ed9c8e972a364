"""From values per dataset to one column of the report."""

from collections.abc import Collection, Mapping

import numpy as np

from algorank.core.arrays import Floats, Ints, Mask
from algorank.core.evaluation.report import Estimate, Measure
from algorank.core.evaluation.scorecard import Scorecard
from algorank.core.evaluation.statistics import bootstrap_interval, compare_ranks, paired_p_value

REFERENCE, SINGLE_BEST, ORACLE = "average_rank", "single_best", "oracle"
BASELINES = (SINGLE_BEST, ORACLE)


class Column:
    """One measure over all scorecards, by label. They include the reference and the baselines."""

    def __init__(self, measure: Measure, cards: Mapping[str, Scorecard], groups: Ints) -> None:
        self._measure, self._groups = measure, groups
        source = "top_loss" if measure.name == "gap_closed" else measure.name
        self._values = {label: card.values[source] for label, card in cards.items()}
        if measure.name == "share":  # a ratio, so it is averaged and tested in logs
            self._values = {label: np.log(values) for label, values in self._values.items()}
        self._lower_is_better = source != measure.name or measure.higher_is_better is False

    def summarise(self, seed: int) -> tuple[Measure, dict[str, Estimate]]:
        found = {label: self._estimate(label, seed) for label in self._values}
        estimates = {label: estimate for label, estimate in found.items() if estimate}
        ranked = [label for label in estimates if label not in BASELINES]
        shared = self._known(ranked)
        if len(ranked) < 2 or self._measure.higher_is_better is None or not shared.any():
            return self._measure, estimates
        values = np.column_stack([self._values[label][shared] for label in ranked])
        ranks = compare_ranks(-values if self._lower_is_better else values, self._groups[shared])
        for label, rank in zip(ranked, ranks.mean_ranks.tolist(), strict=True):
            estimates[label] = estimates[label].model_copy(update={"mean_rank": rank})
        tests = {
            "critical_difference": ranks.critical_difference,
            "friedman_p_value": ranks.friedman_p_value,
        }
        return self._measure.model_copy(update=tests), estimates

    def _estimate(self, label: str, seed: int) -> Estimate | None:
        rows = self._known([label])
        if not rows.any() or np.isnan(value := self._value(label, rows)):
            return None
        low, high = bootstrap_interval(
            self._inputs(label, rows), self._groups[rows], self._statistic, seed
        )
        difference = p_value = None
        if label != REFERENCE and (paired := self._known([label, REFERENCE])).any():
            difference = self._value(label, paired) - self._value(REFERENCE, paired)
            gaps = self._values[label] - self._values[REFERENCE]
            p_value = paired_p_value(gaps[paired], self._groups[paired])
        return Estimate(
            value=value,
            low=low,
            high=high,
            datasets=int(rows.sum()),
            difference=difference,
            p_value=p_value,
        )

    def _known(self, labels: Collection[str]) -> Mask:
        return np.all([~np.isnan(self._values[label]) for label in labels], axis=0)

    def _value(self, label: str, rows: Mask) -> float:
        return float(self._statistic(self._inputs(label, rows).mean(0)))

    def _inputs(self, label: str, rows: Mask) -> Floats:
        labels = [label, SINGLE_BEST] if self._measure.name == "gap_closed" else [label]
        return np.column_stack([self._values[each][rows] for each in labels])

    def _statistic(self, means: Floats) -> Floats:
        if self._measure.name == "gap_closed":  # undefined where the single best is the oracle
            return 1 - means[..., 0] / np.where(means[..., 1] > 0, means[..., 1], np.nan)
        return np.exp(means[..., 0]) if self._measure.name == "share" else means[..., 0]
