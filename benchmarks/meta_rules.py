"""Do Sun and Pfahringer's two findings hold here? python benchmarks/meta_rules.py DATA

Their seven rankers and eight measures, on the two tables that are like theirs: classification
datasets with dozens of metafeatures, and 20 to 30 algorithms.
"""

import argparse
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from algorank.core.arrays import Floats
from algorank.core.evaluation.folds import assign_folds
from algorank.core.evaluation.holdout import Holdout
from algorank.core.evaluation.report import BacktestSettings
from algorank.core.evaluation.statistics import ALPHA, paired_p_value
from algorank.core.groups import group_codes
from algorank.core.history import History
from algorank.core.model import Model
from histories import load_history

TABLES = ("aslib/OPENML-WEKA-2017", "lcdb")
RANKERS = ("knn", "label_ranking_tree", "pairwise", "clustering_tree", "adarank", "art_forest")
VARIANTS = ("per_rule", "per_pair")
MEASURES = (
    "spearman",
    "weighted_rank_correlation",
    *(f"{measure}_{depth}" for measure in ("loose_accuracy", "ndcg") for depth in (1, 3, 5)),
)

# By ranker and variant: shape (measures, datasets).
Judged = dict[tuple[str, str], Floats]


def judge(history: History) -> Judged:
    holdout = Holdout(history, assign_folds(history), BacktestSettings(sessions=False))
    folds: dict[tuple[str, ...], History] = {}

    def fit(training: History, name: str, variant: str) -> Model:
        # Rules are kept with the history object, so each fold learns its own only once.
        training = folds.setdefault(tuple(each.name for each in training.datasets), training)
        return Model.fit(training, name, {} if variant == "none" else {"meta_rules": variant})

    entries = [(name, variant) for name in RANKERS for variant in ("none", *VARIANTS)]
    judged = {}
    for name, variant in [("average_rank", "none"), *entries]:
        values = holdout.judge(partial(fit, name=name, variant=variant)).values
        judged[name, variant] = np.array([values[measure] for measure in MEASURES])
    return judged


def report_rules(history: History, judged: Judged) -> None:
    groups = group_codes(history)
    for variant in VARIANTS:
        tally: Counter[str] = Counter()
        for name in RANKERS:
            for change in np.nan_to_num(judged[name, variant] - judged[name, "none"]):
                verdict = ("worse", "equal", "better")[int(np.sign(change.mean().round(9))) + 1]
                tally[verdict] += 1
                tally[f"significantly {verdict}"] += paired_p_value(change, groups) < ALPHA
        print(f"{variant}, of {len(RANKERS) * len(MEASURES)}: {dict(sorted((+tally).items()))}")
    for name in RANKERS:
        means = (f"{v} {np.nanmean(judged[name, v][0]):.3f}" for v in ("none", *VARIANTS))
        print(f"  Spearman of {name}: {', '.join(means)}")


def report_winners(judged: Judged) -> None:
    """Each ranker enters with its best set of metafeatures, as in the slides."""
    means = {entry: np.nanmean(values, 1).round(9) for entry, values in judged.items()}
    firsts: Counter[str] = Counter()
    for best, index in zip(np.max(list(means.values()), 0), range(len(MEASURES)), strict=True):
        firsts.update({name for (name, _), own in means.items() if own[index] == best})
    print(f"First places on {len(MEASURES)} measures, ties included: {dict(firsts.most_common())}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    for table in TABLES:
        history = load_history(data / table)
        judged = judge(history)
        print(f"\n{Path(table).name}")
        report_rules(history, judged)
        report_winners(judged)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
