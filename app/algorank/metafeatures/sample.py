"""The small numeric matrix on which landmarkers run, so that their cost has a ceiling."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from algorank.core.arrays import Floats, Ints
from algorank.metafeatures.measures import is_nominal, standardize

MOST_ROWS = 1200
MOST_COLUMNS = 200
MOST_CLASSES = 30
_MOST_LEVELS = 20
_ROWS_OF_A_RARE_CLASS = 6


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows in random order. Numeric predictors are standardised and nominal ones one-hot."""

    X: Floats
    y: Floats | Ints  # standardised quantities, or classes from 0
    has_classes: bool
    cuts: list[str]  # what was left out to fit the limits


def draw_sample(predictors: pd.DataFrame, target: pd.Series) -> Sample:
    rng = np.random.default_rng(0)
    rows: Ints = rng.permutation(len(target))
    cuts = []
    if is_nominal(target):
        # Classes are numbered by size, then by first row, so that their spelling cannot matter.
        classes = _by_frequency(pd.factorize(target)[0])
        if classes.max() >= MOST_CLASSES:
            cuts.append(f"the {MOST_CLASSES} largest of {classes.max() + 1:,} classes")
        rows = _keep_rare_classes(rows[classes[rows] < MOST_CLASSES], classes)
        y: Floats | Ints = classes[rows]
    else:
        rows = rows[:MOST_ROWS]
        y = standardize(target.to_numpy()[rows])
    if len(rows) < len(target):
        cuts.append(f"{len(rows):,} of {len(target):,} rows")

    X, width = encode_rows(predictors, rows)
    if max(width, predictors.shape[1]) > MOST_COLUMNS:
        cuts.append(f"{MOST_COLUMNS} of the encoded columns")
    return Sample(X, y, is_nominal(target), cuts)


def encode_rows(predictors: pd.DataFrame, rows: Ints) -> tuple[Floats, int]:
    """At most `MOST_COLUMNS` encoded columns, and how many there were to choose from."""
    chosen = predictors.iloc[rows, pick(predictors.shape[1], MOST_COLUMNS)]
    X = np.hstack([_encode(column) for _, column in chosen.items()])
    # Trees draw columns by position, so order them by content: the file's order must not matter.
    X = X[:, np.lexsort(X[:MOST_ROWS].round(6))]
    return X[:, pick(X.shape[1], MOST_COLUMNS)], X.shape[1]


def pick(count: int, most: int) -> Ints:
    """At most `most` of `count` positions, ascending, and the same on every run."""
    return np.sort(np.random.default_rng(0).choice(count, min(count, most), replace=False))


def _keep_rare_classes(shuffled: Ints, classes: Ints) -> Ints:
    """The first rows, but with a few of every class, which a plain sample could miss."""
    seen_before = pd.Series(classes[shuffled]).groupby(classes[shuffled]).cumcount().to_numpy()
    needed_first = np.argsort(seen_before >= _ROWS_OF_A_RARE_CLASS, kind="stable")
    return shuffled[np.sort(needed_first[:MOST_ROWS])]


def _by_frequency(codes: Ints) -> Ints:
    return np.argsort(np.argsort(-np.bincount(codes), kind="stable"))[codes]


def _encode(column: pd.Series) -> Floats:
    if not is_nominal(column):
        return standardize(column.to_numpy())[:, None]
    levels = _by_frequency(pd.factorize(column, use_na_sentinel=False)[0])
    count = int(levels.max()) + 1
    return (levels[:, None] == np.arange(1 if count == 2 else min(count, _MOST_LEVELS))) * 1.0
