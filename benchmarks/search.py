"""Compares `algorank search` with FLAML and AutoGluon, and with itself without a history.

    python -m venv PEERS
    PEERS/bin/pip install 'flaml[automl]' 'autogluon.tabular[lightgbm,catboost,xgboost]'
    python benchmarks/search.py PACKAGES PEERS WORK [--seconds 10 30 120] [--tables NAME...]

PACKAGES is described in public_datasets.py. WORK keeps each run as it ends, so a second call goes
on where the first one stopped. Budgets are on the clock, so the core must be otherwise idle.
"""

import argparse
import json
import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import gmean
from sklearn.model_selection import train_test_split

from public_datasets import TARGET, PublicDataset, public_datasets
from search_contenders import CONTENDERS, Contest


def write_files(table: PublicDataset, packages: Path, folder: Path) -> None:
    frame = table.load(packages)
    classes = frame[TARGET] if table.task == "classification" else None
    train, test = train_test_split(frame, test_size=1 / 3, random_state=0, stratify=classes)
    folder.mkdir(parents=True, exist_ok=True)
    train.to_csv(folder / "train.csv", index=False)
    test.drop(columns=TARGET).to_csv(folder / "test.csv", index=False)
    test[[TARGET]].to_csv(folder / "truth.csv", index=False)


def held_out(truth: np.ndarray, predicted: np.ndarray, task: str) -> dict[str, float]:
    """The error (1 − accuracy, or the RMSE), and accuracy or R² with its standard error."""
    if task == "classification":
        wrong = truth != predicted
        spread = wrong.std() / len(truth) ** 0.5
        return {"error": wrong.mean(), "held_out": 1 - wrong.mean(), "held_out_error": spread}
    squares, total = (truth - predicted) ** 2, (truth - truth.mean()) ** 2
    unexplained = squares.mean() / total.mean()
    spread = (squares - unexplained * total).std() / total.mean() / len(truth) ** 0.5
    return {"error": squares.mean() ** 0.5, "held_out": 1 - unexplained, "held_out_error": spread}


def compete(name: str, contest: Contest) -> dict:
    kept = contest.folder / f"{name}-{contest.seconds:g}.json"
    if not kept.exists():
        predicted, facts = CONTENDERS[name](contest)
        truth = pd.read_csv(contest.folder / "truth.csv")[TARGET].to_numpy()
        facts |= held_out(truth, predicted, contest.task)
        kept.write_text(json.dumps(facts))
        print(f"{kept}: {facts['error']:.5g} in {facts['seconds']:.1f} s", file=sys.stderr)
    return {**json.loads(kept.read_text()), "table": contest.folder.name, "by": name}


def print_table(seconds: float, runs: pd.DataFrame) -> None:
    names = list(runs["by"].unique())
    errors, spent = (
        runs.pivot(index="table", columns="by", values=values)[names]
        for values in ("error", "seconds")
    )
    print(f"\n| Error in {seconds:g} s | {' | '.join(names)} |\n|---|{'--:|' * len(names)}")
    for table, row in errors.iterrows():
        cells = [f"**{error:.4g}**" if error == row.min() else f"{error:.4g}" for error in row]
        print(f"| {table} | {' | '.join(cells)} |")
    ours = errors[names[0]]
    footer = {
        f"{names[0]}'s error over its": [f"{gmean(ours / errors[name]):.3f}" for name in names],
        "wins, losses": [f"{sum(ours < errors[n])}, {sum(ours > errors[n])}" for n in names],
        "mean seconds": [f"{spent[name].mean():.1f}" for name in names],
        "most seconds": [f"{spent[name].max():.1f}" for name in names],
    }
    for label, cells in footer.items():
        print(f"| {label} | {' | '.join(cells)} |")


def print_honesty(runs: pd.DataFrame) -> None:
    gap = runs["score"] - runs["held_out"]
    of_gap = np.hypot(runs["standard_error"], runs["held_out_error"])
    print(
        f"\nOf {len(runs)} reported scores, {sum(gap.abs() <= 2 * of_gap)} are within two standard "
        f"errors of the held-out score, and {sum(gap.abs() <= 2 * runs['held_out_error'])} within "
        f"two of the held-out score's alone. The mean gap is {(gap / of_gap).mean():+.2f} of one."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for folder in ("packages", "peers", "work"):
        parser.add_argument(folder, type=Path)
    parser.add_argument("--seconds", type=float, nargs="+", default=[10, 30, 120])
    parser.add_argument("--tables", nargs="+", help="only these")
    parser.add_argument("--by", nargs="+", choices=CONTENDERS, default=list(CONTENDERS))
    parser.add_argument("--use", default="benchmark", help="'starter' has those for development")
    args = parser.parse_args()
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    tables = [t for t in public_datasets(args.use) if t.name in (args.tables or [t.name])]
    for seconds in args.seconds:
        runs = []
        for table in tables:
            folder = args.work / table.name
            if not folder.exists():
                write_files(table, args.packages, folder)
            contest = Contest(folder, table.task, seconds, args.peers / "bin" / "python")
            runs += [compete(name, contest) for name in args.by]
        print_table(seconds, pd.DataFrame(runs))
        if "search" in args.by:
            print_honesty(pd.DataFrame([run for run in runs if run["by"] == "search"]))


if __name__ == "__main__":
    main()
