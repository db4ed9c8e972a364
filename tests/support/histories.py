"""Small histories for tests, from literal matrices."""

from dataclasses import fields

import numpy as np
import pandas as pd

from algorank.core.history import Points, Results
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


def random_rows(count, seed=0):
    """Results of every kind, among which many have the same key."""
    rng = np.random.default_rng(seed)
    return [
        {
            "dataset": f"d{rng.integers(4)}",
            "algorithm": f"a{rng.integers(3)}",
            "score": rng.random(),
            "runtime": rng.choice([rng.random(), np.nan]),
            "status": str(rng.choice(["ok", "timeout"], p=[0.8, 0.2])),
            "repetition": rng.choice([1, 2, 2**31 - 1]),
            "fold": rng.choice([None, 0, 1]),
            "sample_size": rng.choice([None, None, 200]),
        }
        for _ in range(count)
    ]


def assert_same_history(found, expected):
    for field in fields(expected):
        one, other = getattr(found, field.name), getattr(expected, field.name)
        if isinstance(other, Points):
            one, other = vars(one), vars(other)
        np.testing.assert_equal(one, other, err_msg=field.name)
