"""What `build-history --tune pso` gains over scikit-learn's defaults, on ten two-class datasets.

    python benchmarks/swarm.py PACKAGES WORK [--jobs N]

PACKAGES is described in public_datasets.py. WORK keeps the data files and the journal.
"""

import argparse
from pathlib import Path

import pandas as pd

from algorank.records import Algorithm
from algorank.runner.default_spaces import with_swarm
from algorank.runner.evaluators import ProcessEvaluator
from algorank.runner.history.build import HistoryBuild
from algorank.runner.history.protocol import DataFile, Protocol
from public_datasets import TARGET, public_datasets

DATASETS = (
    "sonar ionosphere heart-statlog saheart cylinder-bands spectf credit-approval breast-wdbc "
    "pima tic-tac-toe"
)
CLASSES = {
    "tree": "sklearn.tree.DecisionTreeClassifier",
    "knn": "sklearn.neighbors.KNeighborsClassifier",
    "naive Bayes": "sklearn.naive_bayes.GaussianNB",
    "logistic": "sklearn.linear_model.LogisticRegression",
    "svm": "sklearn.svm.SVC",
}


def measure(packages: Path, work: Path, jobs: int) -> pd.DataFrame:
    """AUC × 100, with a row for each dataset and a column for each algorithm."""
    plain = [Algorithm(name, estimator={"class": path}) for name, path in CLASSES.items()]
    tuned = [with_swarm(algorithm, particles=6, rounds=4) for algorithm in plain]
    protocol = Protocol("classification", "roc_auc", curves=False)
    build = HistoryBuild([*plain, *filter(None, tuned)], protocol, work / "journal")
    (work / "data").mkdir(parents=True, exist_ok=True)
    for dataset in public_datasets("starter"):
        if dataset.name in DATASETS.split():
            path = work / "data" / f"{dataset.name}.parquet"
            if not path.exists():
                dataset.load(packages).to_parquet(path)
            build.add(DataFile(dataset.name, path, TARGET))
    with ProcessEvaluator(jobs) as evaluator:
        build.run(evaluator)
    scores = {(t.file.name, t.algorithm.name): m.score for t, m in build.measurements()}
    return 100 * pd.Series(scores).unstack()


def report(scores: pd.DataFrame) -> None:
    plain = scores[list(CLASSES)]
    tuned = scores[[f"{name} + pso" for name in CLASSES]].set_axis(plain.columns, axis="columns")
    gains = (tuned - plain).assign(**{"best of the five": tuned.max(axis=1) - plain.max(axis=1)})
    gains.loc["**mean**"] = gains.mean()
    print(f"| Dataset | {' | '.join(gains.columns)} |\n|---|{'--:|' * gains.shape[1]}")
    for name, row in gains.iterrows():
        print(f"| {name} | {' | '.join(f'{gain:+z.1f}' for gain in row)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--jobs", type=int, default=1)
    args = parser.parse_args()
    report(measure(args.packages, args.work, args.jobs))


if __name__ == "__main__":
    main()
