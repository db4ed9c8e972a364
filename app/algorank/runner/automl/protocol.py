"""How much of a table each test gets to see. It is settled once, so that tests can be compared."""

from dataclasses import dataclass

import numpy as np

from algorank.metafeatures.problem import Problem
from algorank.runner.splits import Split, sample_rows

# Training rows of a narrow table that one test may take, for each second of the whole search.
_ROWS_FOR_FOLDS, _ROWS_FOR_ONE_FOLD, _ROWS_FOR_SAMPLE = 850, 2200, 500
_NARROW_COLUMNS = 60  # this many columns double the cost of a row
_MOST_USEFUL_CORES = 6
_SMALLEST_SAMPLE, _SAMPLED_PER_CLASS = 2000, 20
_FEW_TEST_ROWS, _MOST_TEST_ROWS, _MOST_PREDICTIONS = 5000, 25_000, 500_000  # of one fold


@dataclass(frozen=True)
class Protocol:
    splits: list[Split]
    sample_size: int | None  # of the first tests, if all rows would take too long


def choose_protocol(
    problem: Problem, splits: list[Split], seconds: float, cores: int, seed: int, all_folds: bool
) -> Protocol:
    """All folds on a small table, the first few on a larger one, and then a sample of the first."""
    classes = problem.y.nunique() if problem.task == "classification" else 1
    effort = seconds * min(cores, _MOST_USEFUL_CORES) / (1 + problem.X.shape[1] / _NARROW_COLUMNS)
    rows = len(splits[0][0])
    sample = max(int(effort * _ROWS_FOR_SAMPLE), _SMALLEST_SAMPLE, _SAMPLED_PER_CLASS * classes)
    is_sampled = not all_folds and rows > max(effort * _ROWS_FOR_ONE_FOLD, 2 * sample)
    count = len(splits) if all_folds else max(round(effort * _ROWS_FOR_FOLDS / rows), 1)
    most = min(_MOST_TEST_ROWS, _MOST_PREDICTIONS // classes)
    if is_sampled:  # or predicting would take longer than fitting
        most = min(most, max(sample, _FEW_TEST_ROWS))
    kept = [
        (train, _at_most(test, most, seed)) for train, test in splits[: 1 if is_sampled else count]
    ]
    return Protocol(kept, sample if is_sampled else None)


def _at_most(rows: np.ndarray, most: int, seed: int) -> np.ndarray:
    return rows if len(rows) <= most else np.sort(sample_rows(rows, None, most, seed))
