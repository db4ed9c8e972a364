"""What each kind of learner adds to an ensemble, on the starters' out-of-fold predictions.

    python benchmarks/catalogue.py PACKAGES WORK

It reads the journal that starter.py has filled, and prints Markdown. A figure is the geometric mean
of the ensemble's error (1 − accuracy, or the RMSE), over that with the default install.
"""

import sys
from pathlib import Path

import numpy as np
from scipy.stats import gmean

from algorank.runner.ensembles.portfolio import PastDataset
from algorank.runner.ensembles.selection import select
from algorank.runner.scoring import DEFAULT_METRICS
from public_datasets import public_datasets
from search_contenders import in_default_install
from starter import plan

PARTS = 4  # each is scored by the ensemble that the others choose
CHANGES = ["+xgboost", "+catboost", "-lightgbm", "-mlp", "-kernel_ridge", "-extra_trees"]


def ensemble_error(dataset: PastDataset, names: list[str], task: str) -> float:
    loss = dataset.loss
    errors = np.stack([dataset.errors[name] for name in names if name in dataset.errors])
    mixed = np.empty_like(errors[0])
    for part in range(PARTS):
        scored = np.arange(len(mixed)) % PARTS == part
        weights = select(loss.take(~scored).additions(errors[:, ~scored]), np.zeros(len(errors)))
        mixed[scored] = np.tensordot(weights, errors[:, scored], 1)
    if task == "regression":
        return float(np.sqrt(loss.mean(mixed)))
    if mixed.shape[1] == 1:
        wrong = np.abs(mixed[:, 0]) > 0.5
    else:
        wrong = (mixed + np.eye(mixed.shape[1])[loss.y]).argmax(axis=1) != loss.y
    return (wrong.sum() + 1) / len(wrong)  # one more, since some ensembles make no error


def figures(task: str, packages: Path, work: Path) -> list[str]:
    build = plan([each for each in public_datasets("starter") if each.task == task], packages, work)
    datasets = [build.past_dataset(file) for file in dict.fromkeys(t.file for t in build.tests)]
    default = [each.name for each in build.algorithms if in_default_install(each)]
    cells = []
    for change in CHANGES:
        kind = {each.name for each in build.algorithms if each.name.startswith(change[1:])}
        names = sorted(kind.symmetric_difference(default))
        ratios = [
            ensemble_error(dataset, names, task) / ensemble_error(dataset, default, task)
            for dataset in datasets
            if kind & dataset.errors.keys()
        ]
        cells.append(f"{gmean(ratios):.3f} ({len(ratios)})")
    return cells


if __name__ == "__main__":
    columns = [figures(task, *map(Path, sys.argv[1:3])) for task in DEFAULT_METRICS]
    print(f"| Change | {' | '.join(DEFAULT_METRICS)} |\n|---|--:|--:|")
    for row in zip(CHANGES, *columns, strict=True):
        print(f"| {' | '.join(row)} |")
