"""Compares `algorank search` with FLAML, random search and a default random forest.

    pip install --no-deps --target PACKAGES flaml==2.8.0 lightgbm==4.7.0 xgboost-cpu==3.2.0
    python benchmarks/search.py PACKAGES [--jobs 2] [--seconds 10 30] [--datasets NAME...]

PACKAGES also holds the packages named in public_datasets.py. The script prints Markdown.
Budgets are on the clock, so run it on an otherwise idle Linux machine.
"""

import argparse
import multiprocessing
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from math import nan
from pathlib import Path

import pandas as pd
from sklearn.metrics import accuracy_score, r2_score
from sklearn.model_selection import train_test_split

from public_datasets import TARGET, PublicDataset, public_datasets
from search_contenders import CONTENDERS, Contest

ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


def claim_core(cores: "multiprocessing.Queue[int]", packages: Path) -> None:
    """Pin this worker, and with it the runner's child process, to a core of its own."""
    os.sched_setaffinity(0, {cores.get()})
    sys.path.append(str(packages))


def compete(packages: Path, dataset: PublicDataset, seconds: float) -> list[dict]:
    frame, classifies = dataset.load(packages), dataset.task == "classification"
    train, test = train_test_split(
        frame, test_size=1 / 3, random_state=0, stratify=frame[TARGET] if classifies else None
    )
    metric, rows = accuracy_score if classifies else r2_score, []
    for name, contender in CONTENDERS.items():
        predict, spent = contender(Contest(train, dataset.task, seconds))
        score = 100 * metric(test[TARGET], predict(test.drop(columns=TARGET))) if predict else nan
        print(f"{dataset.name} {seconds:g} s: {name} {score:.2f} in {spent:.1f} s", file=sys.stderr)
        rows.append(
            {"budget": seconds, "dataset": dataset.name, "by": name, "score": score, "spent": spent}
        )
    return rows


def print_table(seconds: float, runs: pd.DataFrame) -> None:
    scores, spent = (
        runs.pivot(index="dataset", columns="by", values=values)[list(CONTENDERS)]
        for values in ("score", "spent")
    )
    ranks = scores.round(9).rank(axis="columns", ascending=False, na_option="bottom")
    print(f"\n| {seconds:g} seconds | {' | '.join(CONTENDERS)} |\n|---|{'--:|' * len(CONTENDERS)}")
    for name, row in scores.iterrows():
        cells = [f"**{score:.2f}**" if score == row.max() else f"{score:.2f}" for score in row]
        print(f"| {name} | {' | '.join(cells)} |")
    footer = {"**mean rank**": ranks, "mean score": scores, "mean seconds used": spent}
    for label, table in footer.items():
        print(f"| {label} | {' | '.join(f'{mean:.2f}' for mean in table.mean())} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", type=Path)
    parser.add_argument("--jobs", type=int, default=1, help="at most one for each core")
    parser.add_argument("--seconds", type=float, nargs="+", default=[10, 30])
    parser.add_argument("--datasets", nargs="+", help="only these")
    args = parser.parse_args()
    cores = sorted(os.sched_getaffinity(0))
    if not 1 <= args.jobs <= len(cores):
        parser.error(f"--jobs must be from 1 to {len(cores)}")
    datasets = [d for d in public_datasets("benchmark") if d.name in (args.datasets or [d.name])]

    os.environ.update(ONE_THREAD)
    context = multiprocessing.get_context("spawn")
    free_cores = context.Queue()
    for core in cores:
        free_cores.put(core)
    workers = ProcessPoolExecutor(args.jobs, context, claim_core, (free_cores, args.packages))
    with workers:
        for seconds in args.seconds:
            contests = workers.map(partial(compete, args.packages, seconds=seconds), datasets)
            print_table(seconds, pd.DataFrame([row for rows in contests for row in rows]))
            sys.stdout.flush()


if __name__ == "__main__":
    main()
