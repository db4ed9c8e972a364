"""Small measures of one or two columns, shared by the groups of metafeatures."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from algorank.core.arrays import Floats, Ints

Values = dict[str, float]  # metafeatures by name; NaN where undefined


class Moments(NamedTuple):
    mean: float = np.nan
    std: float = np.nan
    skewness: float = np.nan
    kurtosis: float = np.nan


def is_nominal(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.CategoricalDtype)


def moments(values: Floats) -> Moments:
    """Of the values present: the sample deviation, and bias-corrected skew and excess kurtosis."""
    present = values[~np.isnan(values)]
    n = len(present)
    if n == 0:
        return Moments()
    if present.min() == present.max():
        return Moments(present[0], 0.0)
    scale = np.abs(present).max()  # keeps the powers of huge and tiny numbers in range
    scaled = present / scale
    mean, std = scaled.mean(), scaled.std(ddof=1)
    if n < 4:
        return Moments(mean * scale, std * scale)
    z = (scaled - mean) / std
    squares = z * z
    skewness = n * (squares @ z) / ((n - 1) * (n - 2))
    kurtosis = (n * (n + 1) * (squares @ squares) / (n - 1) - 3 * (n - 1) ** 2) / (n - 2) / (n - 3)
    return Moments(mean * scale, std * scale, skewness, kurtosis)


def standardize(values: Floats) -> Floats:
    """Z-scores. A missing value, and every value of a constant column, becomes 0."""
    mean, std, *_ = moments(values)
    return np.nan_to_num(values / std - mean / std) if std > 0 else np.zeros(len(values))


def count_codes(codes: Ints) -> Ints:
    """How often each code from 0 occurs, for those that do."""
    if int(codes.max(initial=0)) > 10 * len(codes):  # pairs of codes can be far apart
        return np.unique(codes, return_counts=True)[1]
    counts = np.bincount(codes)
    return counts[counts > 0]


def entropy(codes: Ints) -> float:
    """In bits."""
    shares = count_codes(codes) / len(codes)
    return float(shares @ np.log2(1 / shares))


def mutual_information(first: Ints, second: Ints) -> float:
    """In bits, between two columns of codes from 0."""
    joint = first.astype(np.int64) * (int(second.max()) + 1) + second
    return max(0.0, entropy(first) + entropy(second) - entropy(joint))


def discretize(column: pd.Series) -> Ints:
    """Codes from 0: a nominal column's levels, or up to ten equally full bins. Missing is 0."""
    if is_nominal(column):
        return column.cat.codes.to_numpy(np.int64) + 1
    values = column.to_numpy()
    present = np.sort(values[~np.isnan(values)])
    bins = int(np.clip(np.cbrt(len(present)), 2, 10))
    cuts = (
        np.unique(present[np.arange(1, bins) * len(present) // bins]) if len(present) else present
    )
    # A value that fills a bin alone, as the zeros of a sparse column do, gets its own code.
    heavy = cuts[np.searchsorted(present, cuts, "right") - np.searchsorted(present, cuts) > 1]
    codes = (~np.isnan(values)).astype(np.int8)
    for passed in [*(values >= cut for cut in cuts), *(values > cut for cut in heavy)]:
        codes += passed
    return codes.astype(np.int64)


def summarize(name: str, values: Iterable[float], *, quartiles: bool = False) -> Values:
    """One measure over all columns where it is defined, under OpenML's prefixes."""
    defined = np.fromiter(values, dtype=np.float64)
    defined = defined[np.isfinite(defined)]
    if not defined.size:
        defined = np.array([np.nan])
    summary = {"Min": defined.min(), "Mean": defined.mean(), "Max": defined.max()}
    if quartiles:
        cuts = np.quantile(defined, [0.25, 0.5, 0.75], method="weibull")
        summary |= {f"Quartile{number}": cut for number, cut in enumerate(cuts, start=1)}
    return {prefix + name: value for prefix, value in summary.items()}


def ratio(numerator: float, denominator: float) -> float:
    return numerator / denominator if denominator else np.nan
