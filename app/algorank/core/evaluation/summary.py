"""From values per dataset to the columns of the report."""

from collections.abc import Collection, Mapping, Sequence
from math import isfinite

import numpy as np

from algorank.core.arrays import Floats, Mask
from algorank.core.evaluation.design import Design
from algorank.core.evaluation.report import Estimate, Measure
from algorank.core.evaluation.statistics import bootstrap_interval, compare_ranks, paired_p_value

SINGLE_BEST, ORACLE = "single_best", "oracle"
BASELINES = (SINGLE_BEST, ORACLE)
RATIOS = ("share", "trials_to_match")  # averaged and tested in logs

# By row and then by measure, one value for each dataset; NaN where there is none.
Values = Mapping[str, Mapping[str, Floats]]


def summarise(
    measures: Sequence[Measure], values: Values, design: Design, reference: str, seed: int
) -> tuple[list[Measure], dict[str, dict[str, Estimate]]]:
    """The measures that any row has, with their tests, and each row's estimates."""
    columns = [_Column(each, values, design, reference).summarise(seed) for each in measures]
    estimates = {
        label: {measure.name: found[label] for measure, found in columns if label in found}
        for label in values
    }
    return [measure for measure, found in columns if found], estimates


class _Column:
    def __init__(self, measure: Measure, rows: Values, design: Design, reference: str) -> None:
        self._measure, self._groups, self._reference = measure, design.groups, reference
        self._folds = design.folds
        source = "top_loss" if measure.name == "gap_closed" else measure.name
        self._values = {label: values[source] for label, values in rows.items()}
        if measure.name in RATIOS:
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
        if label != self._reference and (paired := self._known([label, self._reference])).any():
            difference = self._value(label, paired) - self._value(self._reference, paired)
            gaps = self._values[label] - self._values[self._reference]
            p_value = paired_p_value(gaps[paired], self._groups[paired])
        in_folds = (rows & (self._folds == fold) for fold in range(self._folds.max() + 1))
        by_fold = [self._value(label, each) if each.any() else np.nan for each in in_folds]
        return Estimate(
            value=value,
            low=low,
            high=high,
            datasets=int(rows.sum()),
            difference=difference,
            p_value=p_value,
            by_fold=_figures(np.array(by_fold)),
            by_dataset=_figures(self._statistic(self._inputs(label, self._folds >= 0))),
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
        return np.exp(means[..., 0]) if self._measure.name in RATIOS else means[..., 0]


def _figures(values: Floats) -> list[float | None]:
    return [value if isfinite(value) else None for value in values.tolist()]
