"""A made-up scenario with all that any method can ask for, and ways to bend it."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from algorank.records import Algorithm, Dataset
from support.histories import matrix_of, results_frame

FOLDS = 7
SAMPLE_SIZES = (91, 128, 181, 256)
ROWS = 1000


@dataclass(frozen=True, eq=False)
class World:
    results: pd.DataFrame
    datasets: list[Dataset]
    algorithms: list[Algorithm]
    direction: str = "maximize"

    def history(self):
        return matrix_of(self.results, self.datasets, self.algorithms, direction=self.direction)

    def where(self, keep):
        return replace(self, results=self.results[keep])

    def having(self, **columns):
        return replace(self, results=self.results.assign(**columns))

    def described(self, **fields):
        return replace(self, datasets=[replace(dataset, **fields) for dataset in self.datasets])

    def flipped(self):
        return replace(self.having(score=-self.results["score"]), direction="minimize")

    def shuffled(self):
        datasets = [
            replace(dataset, metafeatures=dict(reversed(dataset.metafeatures.items())))
            for dataset in reversed(self.datasets)
        ]
        algorithms = [
            replace(algorithm, parameters=dict(reversed(algorithm.parameters.items())))
            for algorithm in reversed(self.algorithms)
        ]
        return World(self.results.sample(frac=1, random_state=0), datasets, algorithms)

    def some_cells(self, share, seed):
        """A mask over the results that takes or leaves all rows of a dataset and an algorithm."""
        cells = self.results.groupby(["dataset", "algorithm"], observed=True).ngroup().to_numpy()
        return (np.random.default_rng(seed).random(cells.max() + 1) < share)[cells]

    def failing(self, failed):
        status = np.where(failed, "crash", "ok")
        return self.having(status=status, score=self.results["score"].mask(failed))


def make_world(n_datasets, n_algorithms=5, seed=0):
    """The later algorithms win where `signal` is high, and the earlier ones where it is low."""
    rng = np.random.default_rng(seed)
    algorithms = [
        Algorithm(
            f"a{j}", f"family{j % 2}", {"depth": j + 1, "bias": j < 2}, traits={"fast": j < 2}
        )
        for j in range(n_algorithms)
    ]
    leanings, rows, datasets = np.linspace(-1, 1, n_algorithms), [], []
    for i in range(n_datasets):
        name, signal = f"d{i:03}", float(rng.uniform(-1, 1))
        metafeatures = {"signal": signal, "noise": float(rng.normal()), "NumberOfInstances": ROWS}
        columns = [
            {"name": "x", "kind": "numeric", "missing": 0.0, "skewness": float(rng.normal())},
            {"name": "y", "kind": "nominal", "missing": (signal + 1) / 10},
        ]
        datasets.append(Dataset(name, metafeatures, columns))
        level = rng.uniform(0.6, 0.8)
        for algorithm, leaning in zip(algorithms, leanings, strict=True):
            cell = {"dataset": name, "algorithm": algorithm.name}
            score = level + 0.1 * signal * leaning + rng.normal(0, 0.005)
            runtime = float(np.exp(leaning + rng.normal(0, 0.3)))
            rows.append(cell | {"score": score, "runtime": runtime})
            for fold in range(1, FOLDS + 1):
                rows.append(cell | {"score": score + rng.normal(0, 0.005), "fold": fold})
            for size in SAMPLE_SIZES:
                point = {"score": score - 1 / np.sqrt(size), "runtime": runtime * size / ROWS}
                rows.append(cell | point | {"sample_size": size})
    return World(results_frame(rows), datasets, algorithms)


def slides_rules(values):
    """Shaped like the slides' example, of when SGD beats Naive Bayes."""
    first = (values[:, 0] <= 0.55) & (values[:, 1] <= 0.3)
    return first | (values[:, 2] <= 0.53) & (values[:, 3] <= 0.4)
