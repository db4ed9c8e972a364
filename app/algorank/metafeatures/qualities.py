"""OpenML's data qualities, under its names and definitions.

Each function takes predictors and a target in which nominal columns are categorical.
"""

import numpy as np
import pandas as pd

from algorank.core.arrays import Ints
from algorank.metafeatures.measures import (
    Moments,
    Values,
    count_codes,
    entropy,
    is_nominal,
    moments,
    mutual_information,
    ratio,
    summarize,
)


def count_qualities(predictors: pd.DataFrame, target: pd.Series) -> Values:
    """Sizes, kinds and gaps. They are cheap, so they never come from a sample."""
    dtypes = [*predictors.dtypes, target.dtype]
    rows, width = len(target), len(dtypes)
    nominal = [column.array for _, column in predictors.select_dtypes("category").items()]
    nominal += [target.array] if is_nominal(target) else []
    # OpenML calls a column binary by the levels it declares, but counts only those that occur.
    declared = [len(column.categories) for column in nominal]
    levels = [len(count_codes(column.codes[column.codes >= 0])) for column in nominal]
    gaps = predictors.isna().to_numpy()
    counts = {
        "NumericFeatures": (sum(dtype.kind == "f" for dtype in dtypes), width),
        "SymbolicFeatures": (len(levels), width),
        "BinaryFeatures": (declared.count(2), width),
        "MissingValues": (gaps.sum(), rows * width),
        "InstancesWithMissingValues": (gaps.any(axis=1).sum(), rows),
    }
    return {
        "NumberOfInstances": rows,
        "NumberOfFeatures": width,
        "Dimensionality": width / rows,
        **{f"NumberOf{name}": count for name, (count, _) in counts.items()},
        **{f"PercentageOf{name}": 100 * count / whole for name, (count, whole) in counts.items()},
        **summarize("NominalAttDistinctValues", levels),
        "StdvNominalAttDistinctValues": moments(np.array(levels, dtype=np.float64)).std,
    }


def target_qualities(target: pd.Series) -> Values:
    if not is_nominal(target):
        steps = np.abs(np.diff(target.to_numpy()))
        return {"NumberOfClasses": 0, "AutoCorrelation": 1 - steps.mean()}
    classes = _codes(target)
    sizes = np.bincount(classes)
    return {
        "NumberOfClasses": len(sizes),
        "AutoCorrelation": (np.diff(classes) == 0).mean(),
        "ClassEntropy": entropy(classes),
        "MajorityClassSize": sizes.max(),
        "MinorityClassSize": sizes.min(),
        "MajorityClassPercentage": 100 * sizes.max() / len(classes),
        "MinorityClassPercentage": 100 * sizes.min() / len(classes),
    }


def moment_qualities(predictors: pd.DataFrame, target: pd.Series) -> Values:
    columns = [*(column for _, column in predictors.items()), target]
    measured = [moments(column.to_numpy()) for column in columns if column.dtype == "float64"]
    by_moment = zip(*(measured or [Moments()]), strict=True)
    qualities: Values = {}
    for name, values in zip(("Means", "StdDev", "Skewness", "Kurtosis"), by_moment, strict=True):
        qualities |= summarize(f"{name}OfNumericAtts", values, quartiles=True)
    return qualities


def information_qualities(predictors: pd.DataFrame, target: pd.Series) -> Values:
    """What the nominal predictors say of the class. OpenML defines none of it for regression."""
    if not is_nominal(target):
        return {}
    classes = _codes(target)
    nominal = [_codes(column) for _, column in predictors.items() if is_nominal(column)]
    shared = (mutual_information(codes, classes) for codes in nominal)
    qualities = {
        **summarize("AttributeEntropy", map(entropy, nominal), quartiles=True),
        **summarize("MutualInformation", shared, quartiles=True),
    }
    signal = qualities["MeanMutualInformation"]
    return qualities | {
        "EquivalentNumberOfAtts": ratio(entropy(classes), signal),
        "MeanNoiseToSignalRatio": ratio(qualities["MeanAttributeEntropy"] - signal, signal),
    }


def _codes(column: pd.Series) -> Ints:
    """OpenML counts a missing value as the first level."""
    return np.maximum(column.cat.codes.to_numpy(np.int64), 0)
