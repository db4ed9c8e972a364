"""Small histories for tests, from literal matrices."""

import numpy as np
import pandas as pd

from algorank.core.history import Results
from algorank.records import RESULT_DTYPES, Dataset

DEFAULTS = {"score": np.nan, "runtime": np.nan, "status": "ok", "repetition": 1}


def results_frame(rows):
    """A frame of results from dicts that may leave out the optional keys."""
    filled = [DEFAULTS | row for row in rows]
    return pd.DataFrame(filled, columns=list(RESULT_DTYPES)).astype(RESULT_DTYPES)


def matrix_of(frame, datasets=(), algorithms=(), **settings):
    settings = {"metric": "score", "direction": "maximize"} | settings
    return Results.of([frame], datasets, algorithms, **settings).matrix()


def history_of(scores, runtimes=None, metafeatures=None, algorithms=(), **settings):
    """Datasets d000, d001... by algorithms a000, a001... NaN is missing and None a crash."""
    rows = [
        {"dataset": f"d{i:03}", "algorithm": f"a{j:03}"}
        | ({"status": "crash"} if score is None else {"score": score})
        | ({} if runtimes is None else {"runtime": runtimes[i][j]})
        for i, row in enumerate(scores)
        for j, score in enumerate(row)
        if score is None or not np.isnan(score)
    ]
    datasets = [
        Dataset(f"d{i:03}", {f"f{j:02}": None if np.isnan(v) else v for j, v in enumerate(row)})
        for i, row in enumerate(() if metafeatures is None else metafeatures)
    ]
    return matrix_of(results_frame(rows), datasets, algorithms, **settings)
