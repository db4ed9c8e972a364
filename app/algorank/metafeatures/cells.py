"""Reads a column of any dtype as numbers or as labels."""

import numpy as np
import pandas as pd
from pandas.api import types


def holds_numbers(values: pd.Series) -> bool:
    """Whether the dtype is one of quantities, which booleans are not."""
    if types.is_timedelta64_dtype(values):
        return True
    return types.is_numeric_dtype(values) and not types.is_bool_dtype(values)


def as_numbers(values: pd.Series) -> pd.Series:
    """Floats, with NaN for whatever is no number. Durations are in seconds."""
    if types.is_timedelta64_dtype(values):
        return values.dt.total_seconds()
    if not types.is_numeric_dtype(values):
        values = pd.to_numeric(values.astype(object), errors="coerce")
    return values.astype("float64")


def as_finite_numbers(values: pd.Series) -> pd.Series:
    numbers = as_numbers(values)
    infinite = np.isinf(numbers.to_numpy())
    return numbers.mask(infinite) if infinite.any() else numbers  # masking is slow on wide tables


def as_labels(values: pd.Series) -> pd.Series:
    """Categories of text that do not depend on the dtype: 1, 1.0 and " 1" are one label.

    Declared categories keep their order; others are sorted. A blank cell is missing.
    """
    if isinstance(values.dtype, pd.CategoricalDtype):
        codes, distinct = values.cat.codes.to_numpy(), values.cat.categories
    else:
        # Through text, because cells may be lists or dicts, which cannot be hashed.
        hashable = values.map(_label, na_action="ignore") if values.dtype == object else values
        codes, distinct = pd.factorize(hashable, sort=True)
    labels = pd.Series([_label(value) or None for value in distinct.tolist()], dtype="str")
    merged, levels = pd.factorize(labels)
    categories = pd.Categorical.from_codes(np.append(merged, -1)[codes], levels)
    return pd.Series(categories, index=values.index, name=values.name)


def _label(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    text = str(value).strip()
    return text.capitalize() if text.lower() in ("true", "false") else text
