"""Customers with a dataset each month, whose favourite algorithms follow them."""

from datetime import UTC, datetime

import numpy as np

from algorank.core.history import Results
from algorank.records import Dataset
from support.histories import results_frame


def month(number):
    return datetime(2025, 1 + number, 1, tzinfo=UTC)


def tastes(customers=12, months=4, algorithms=8, drift=0.0, noise=0.1, seed=0):
    """Shape (customers, months, algorithms). `drift` is a month's step, beside 1 at the start."""
    rng = np.random.default_rng(seed)
    steps = rng.normal(size=(customers, months, algorithms))
    steps[:, 1:] *= drift
    return 0.7 + 0.02 * (steps.cumsum(1) + rng.normal(0, noise, steps.shape))


def results_of(scores, grouped=True, described=False):
    """With `described`, the metafeatures tell the customers apart and say nothing else."""
    rng, rows, datasets = np.random.default_rng(0), [], []
    for customer, months in enumerate(scores):
        traits = rng.normal(size=5 if described else 0)
        for number, row in enumerate(months):
            name, group = f"c{customer:02} m{number}", f"c{customer:02}" if grouped else None
            features = {f"f{at}": value + rng.normal(0, 0.02) for at, value in enumerate(traits)}
            datasets.append(Dataset(name, features, group=group, time=month(number)))
            rows += [
                {"dataset": name, "algorithm": f"a{at}", "score": score}
                for at, score in enumerate(row)
                if not np.isnan(score)
            ]
    return Results.of([results_frame(rows)], datasets, (), metric="score", direction="maximize")
