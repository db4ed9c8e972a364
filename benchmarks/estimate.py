"""How close `algorank estimate` comes to the truth on unlabelled rows, beside cross-validation.

python benchmarks/estimate.py PACKAGES    (the folder that public_datasets.py describes)
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from algorank.metafeatures import Problem, define_problem
from algorank.runner.per_example import RowDifficulty
from public_datasets import TARGET, public_datasets

ROWS = 1000
ALGORITHMS = {
    "classification": ("linear_model.LogisticRegression", "tree.DecisionTreeClassifier", "svm.SVC"),
    "regression": ("linear_model.Ridge", "tree.DecisionTreeRegressor"),
}


def choose_unlabelled(problem: Problem) -> Iterator[tuple[str, np.ndarray]]:
    """Half of the rows: at random, and by a noisy cut along the first principal component."""
    numbers = problem.X.select_dtypes("number").rank(pct=True).fillna(0.5)
    component = np.linalg.svd(numbers - numbers.mean(), full_matrices=False)[0][:, 0]
    noise = np.random.default_rng(0).normal(size=len(component))
    for shift, order in (("none", noise), ("shifted", component / component.std() + noise)):
        yield shift, order > np.median(order)


def measure(table: pd.DataFrame, task: str) -> Iterator[dict[str, object]]:
    for shift, hidden in choose_unlabelled(define_problem(table, TARGET, task)):
        problem = define_problem(table[~hidden], TARGET, task)
        truth = define_problem(table[hidden], TARGET, task).y.to_numpy()
        difficulty = RowDifficulty(problem, table[hidden].drop(columns=TARGET))
        for name in ALGORITHMS[task]:
            found = difficulty.estimate({"class": f"sklearn.{name}"})
            classifies = task == "classification"
            actual = np.mean(
                found.predictions == truth if classifies else np.abs(found.predictions - truth)
            )
            unit = 0.01 if classifies else actual / 100  # points, or percent of the true error
            low, high = found.interval or (np.nan, np.nan)
            yield {
                "task": task,
                "rows": shift,
                "estimate is off by": abs(found.mean - actual) / unit,
                "cross-validation is off by": abs(found.cross_validated - actual) / unit,
                "has an interval, %": 100 * bool(found.interval),
                "which holds, %": 100 * (low <= actual <= high) if found.interval else np.nan,
            }


def main(packages: Path) -> None:
    with threadpool_limits(1):
        measured = pd.DataFrame(
            row
            for dataset in public_datasets("benchmark")
            for row in measure(dataset.load(packages).head(ROWS), dataset.task)
        )
    print(measured.groupby(["task", "rows"]).mean().round(1).to_string())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
