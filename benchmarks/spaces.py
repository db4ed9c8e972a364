"""Regret in search spaces beside Optuna, with all, few, no and misleading past studies.

pip install onnxruntime
python benchmarks/spaces.py RUNS DATA/spaces/xgboost DATA/spaces/lcbench --real PACKAGES

RUNS keeps the finished searches; empty it after a change. public_datasets.py explains PACKAGES.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from real_spaces import RealRuns
from space_runs import TRIALS, Contender, Problem, regrets, runs, with_error
from surrogates import Surrogate

TPE = Contender("tpe", 0)
# Each of ours, and the peer that it is paired with.
ROWS = {
    "all": (Contender("auto"), Contender("tpe")),
    "8": (Contender("auto", 8), Contender("tpe", 8)),
    "3": (Contender("auto", 3), Contender("tpe", 3)),
    "none": (Contender("auto", 0), TPE),
    "all, reversed": (Contender("auto", is_reversed=True), TPE),
}
LAST_FOLD_OF_CONSTANTS = 2


def summary(regret: pd.DataFrame) -> str:
    return f"{regret.stack().mean():.2f}, {regret[4].mean():.1f}, {regret[TRIALS - 1].mean():.2f}"


def report(problem: Problem, seeds: int, folder: Path) -> None:
    print(f"\n{problem.name}: {len(problem.datasets)} datasets, {seeds} seeds")
    print("| Past studies | auto: mean, at 5, at 50 | TPE | Paired difference | On folds 3 to 5 |")
    print("|---|---|---|---|---|")
    is_unseen = problem.datasets["fold"] > LAST_FOLD_OF_CONSTANTS
    for name, pair in ROWS.items():
        ours, theirs = (regrets(runs(problem, c, seeds, folder), problem.datasets) for c in pair)
        unseen = " against ".join(summary(each.loc[is_unseen]) for each in (ours, theirs))
        cells = [summary(ours), summary(theirs), with_error((ours - theirs).mean(axis=1)), unseen]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)

    ours, theirs = (
        regrets(runs(problem, c, seeds, folder), problem.datasets) for c in (ROWS["all"][0], TPE)
    )
    has_matched = ours.mean() <= theirs[TRIALS - 1].mean()
    print(f"Trials to reach plain TPE's regret at {TRIALS}: {(~has_matched).sum() + 1}")
    rows = runs(problem, Contender("auto"), 1, folder)
    best = rows.groupby("dataset")["accuracy"].cummax()
    top = np.maximum(
        best.groupby(rows["dataset"]).transform("max"), rows["dataset"].map(problem.datasets["top"])
    )
    losses = rows.assign(loss=top - best).groupby("trial")[["expected_loss", "loss"]].mean()
    print(
        "In points, after so many trials:",
        100 * losses.iloc[[2, 4, 9, 19]].rename(lambda t: t + 1),
        sep="\n",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=Path)
    parser.add_argument("spaces", type=Path, nargs="*")
    parser.add_argument("--real", type=Path, metavar="PACKAGES")
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    arguments.runs.mkdir(exist_ok=True)
    for folder in arguments.spaces:
        report(Surrogate(folder), arguments.seeds, arguments.runs)
    if arguments.real:
        report(RealRuns(arguments.real, arguments.runs), arguments.seeds, arguments.runs)


if __name__ == "__main__":
    main()
