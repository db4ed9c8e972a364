"""The folds of a search. They are drawn once, so that all candidates meet the same."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold, check_cv
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import _num_samples

from algorank.errors import InvalidInput
from algorank.runner.splits import DEFAULT_FOLDS, Split, make_splits, shuffled_splits


def is_count(cv: Any) -> bool:
    return cv is None or isinstance(cv, Integral)


def class_labels(y: Any) -> np.ndarray | None:
    """A classifier's target, if folds can be stratified by it."""
    has_classes = y is not None and type_of_target(y, input_name="y") in ("binary", "multiclass")
    return np.ravel(y) if has_classes else None


def draw_folds(
    cv: Any, X: Any, y: Any, labels: np.ndarray | None, params: Mapping[str, Any], seed: int | None
) -> list[Split]:
    """`params` are the splitter's. A count is shuffled by `seed`, or with None is scikit-learn's.

    Unlike scikit-learn's, a count keeps groups whole.
    """
    stratify, groups = labels is not None, params.get("groups")
    if is_count(cv) and groups is not None:
        folds = min(DEFAULT_FOLDS, len(pd.unique(np.ravel(groups)))) if cv is None else cv
        cv = StratifiedGroupKFold(folds) if stratify else GroupKFold(folds)
    elif is_count(cv) and seed is not None:
        target = np.zeros(_num_samples(X)) if labels is None else labels
        if cv is None:
            return make_splits(target, stratify, DEFAULT_FOLDS, seed)
        return shuffled_splits(target, stratify, cv, seed)
    if splits := list(check_cv(cv, y, classifier=stratify).split(X, y, **params)):
        return splits
    raise InvalidInput("cv gave no splits. A generator of them can be used only once.")
