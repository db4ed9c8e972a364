"""A search's results in the layout of scikit-learn's `cv_results_`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy.stats import rankdata

from algorank.runner.search import Result


def as_cv_results(
    tests: Sequence[Result], params: Sequence[Mapping[str, Any]], splits: int
) -> dict[str, Any]:
    """A row for each test, with its `params`. One that failed has NaN, and ranks last."""
    figures = np.full((len(tests), splits, 3), np.nan)
    for row, test in enumerate(tests):
        for split, fold in enumerate(test.measurement.folds):
            figures[row, split] = fold.fit_seconds, fold.score_seconds, fold.score
    results: dict[str, Any] = {}
    for position, name in enumerate(("fit_time", "score_time", "test_score")):
        results[f"mean_{name}"] = figures[:, :, position].mean(axis=1)
        results[f"std_{name}"] = figures[:, :, position].std(axis=1)
    results |= {f"split{split}_test_score": figures[:, split, 2] for split in range(splits)}
    shortfall = np.nan_to_num(-results["mean_test_score"], nan=np.inf)
    results["rank_test_score"] = rankdata(shortfall, method="min").astype(np.int32)

    for row, given in enumerate(params):
        for name, value in given.items():
            column = results.setdefault(f"param_{name}", np.ma.masked_all(len(params), object))
            column[row] = value
    return results | {
        "params": list(params),
        "status": [test.measurement.status for test in tests],
        "error": [test.measurement.error for test in tests],
    }
