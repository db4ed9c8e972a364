"""Describes each column in terms that do not depend on its unit, and sums the descriptions up."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from algorank.core.arrays import Floats, Ints
from algorank.metafeatures.measures import (
    Values,
    count_codes,
    discretize,
    entropy,
    is_nominal,
    moments,
    mutual_information,
    ratio,
    standardize,
    summarize,
)

FIELDS = (
    *("missing", "distinct", "distinct_share", "mode_share", "entropy"),
    *("skewness", "kurtosis", "outliers", "information", "correlation"),
)
_SUMMARY_NAMES = {
    "distinct_share": "DistinctShare",
    "mode_share": "ModeShare",
    "entropy": "BinnedEntropy",
    "outliers": "OutlierShare",
    "information": "TargetInformation",
    "correlation": "TargetCorrelation",
}


def describe_columns(predictors: pd.DataFrame, target: pd.Series) -> dict[str, Values]:
    target_codes = discretize(target)
    target_entropy = entropy(target_codes)
    described = {}
    for name, column in predictors.items():
        codes = discretize(column)
        described[name] = _describe_alone(column, codes) | {
            "information": ratio(_information_beyond_chance(codes, target_codes), target_entropy),
            "correlation": _correlation(column, codes, target, target_codes),
        }
    return described


def summarize_columns(described: Sequence[Values]) -> Values:
    summary: Values = {}
    for field, name in _SUMMARY_NAMES.items():
        summary |= summarize(name, (column[field] for column in described))
    information = np.nan_to_num([column["information"] for column in described])
    return summary | {
        "TotalTargetInformation": information.sum(),
        "TopFeatureInformationShare": ratio(information.max(initial=0), information.sum()),
        "PercentageOfInformativeFeatures": 100
        * ratio((information > 0.01).sum(), len(information)),
    }


def describe_numeric_target(target: pd.Series) -> Values:
    described = _describe_alone(target, discretize(target))
    return {
        "TargetSkewness": described["skewness"],
        "TargetKurtosis": described["kurtosis"],
        "TargetOutlierShare": described["outliers"],
        "TargetDistinctShare": described["distinct_share"],
        "TargetModeShare": described["mode_share"],
    }


def _describe_alone(column: pd.Series, codes: Ints) -> Values:
    present = (codes if is_nominal(column) else column.to_numpy())[codes > 0]
    counts = np.unique(present, return_counts=True)[1]
    quantities = np.empty(0) if is_nominal(column) else present.astype(np.float64)
    shape = moments(quantities)
    return {
        "missing": 1 - len(present) / len(column),
        "distinct": len(counts),
        "distinct_share": ratio(len(counts), len(present)),
        "mode_share": ratio(counts.max(initial=0), len(present)),
        "entropy": entropy(codes),
        "skewness": shape.skewness,
        "kurtosis": shape.kurtosis,
        "outliers": _outlier_share(quantities),
    }


def _outlier_share(values: Floats) -> float:
    """The share outside Tukey's fences."""
    if not values.size:
        return np.nan
    low, high = np.quantile(values, [0.25, 0.75])
    reach = 1.5 * (high - low)
    return float(((values < low - reach) | (values > high + reach)).mean())


def _information_beyond_chance(first: Ints, second: Ints) -> float:
    """Mutual information less the Miller-Madow bias, which makes many levels look informative."""
    freedom = (len(count_codes(first)) - 1) * (len(count_codes(second)) - 1)
    return max(0.0, mutual_information(first, second) - freedom / (2 * len(first) * np.log(2)))


def _correlation(column: pd.Series, codes: Ints, target: pd.Series, target_codes: Ints) -> float:
    """Absolute Pearson correlation, or the correlation ratio where one side is nominal."""
    if is_nominal(column) and is_nominal(target):
        return np.nan
    if is_nominal(target):
        return _correlation_ratio(standardize(column.to_numpy()), target_codes)
    y = standardize(target.to_numpy())
    if is_nominal(column):
        return _correlation_ratio(y, codes)
    x = standardize(column.to_numpy())
    return ratio(abs(np.dot(x, y)), np.sqrt(np.dot(x, x) * np.dot(y, y)))


def _correlation_ratio(centred: Floats, groups: Ints) -> float:
    between = np.bincount(groups, centred) ** 2 / np.maximum(np.bincount(groups), 1)
    return float(np.sqrt(ratio(between.sum(), np.dot(centred, centred))))
