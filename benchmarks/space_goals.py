"""Constraints and fronts in a search space beside Optuna, and the calibration of `chance_allowed`.

pip install onnxruntime
python benchmarks/space_goals.py RUNS DATA/spaces/xgboost

RUNS keeps the finished searches; empty it after a change.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from algorank.core.spaces.cube import Cube
from algorank.core.spaces.space import parse_space
from space_runs import TRIALS, Contender, advisor_of, regrets, runs, with_error
from surrogates import Surrogate

RANDOM_POINTS = 10_000
RANKED = 10


def describe(problem: Surrogate) -> None:
    """Add each dataset's limit, its median runtime, and rescale its regret to what that allows."""
    cube = Cube(parse_space(problem.space))
    points = [cube.decode(each) for each in cube.draw(RANDOM_POINTS, np.random.default_rng(0))]
    for dataset, code in problem.datasets["code"].items():
        metrics = problem.measure_many(code, points)
        limit = np.median(metrics["runtime"])
        allowed = np.sort(metrics["accuracy"][metrics["runtime"] <= limit])
        problem.datasets.loc[dataset, ["most_seconds", "top", "median", "worst", "slowest"]] = [
            limit,
            allowed[-len(allowed) // 1000],
            np.median(allowed),
            metrics["accuracy"].min(),
            metrics["runtime"].max(),
        ]


def hypervolume(accuracy: np.ndarray, cost: np.ndarray, worst: float, dearest: float) -> float:
    order = np.argsort(cost)
    heights = np.maximum.accumulate(accuracy[order]) - worst
    return float(heights.clip(0) @ np.diff(np.append(cost[order], dearest).clip(max=dearest)))


def print_calibration(title: str, chances: pd.Series, allowed: pd.Series) -> None:
    bins = pd.DataFrame({"chance": chances, "allowed": allowed}).astype(float).dropna()
    by_bin = bins.groupby((bins["chance"] * 5).clip(upper=4).astype(int))
    cells = (f"{b['chance'].mean():.0%} → {b['allowed'].mean():.0%} ({len(b)})" for _, b in by_bin)
    print(f"{title}: {', '.join(cells)}")


def report_limited(problem: Surrogate, seeds: int, folder: Path) -> None:
    datasets, found = problem.datasets, {}
    for name, searcher, studies in [("TPE", "tpe", 0), ("auto", "auto", None)]:
        rows = runs(problem, Contender(searcher, studies, goal="limited"), seeds, folder)
        allowed = rows["runtime"] <= rows["dataset"].map(datasets["most_seconds"])
        found[name] = regrets(rows.assign(accuracy=rows["accuracy"].where(allowed, 0)), datasets)
        regret = found[name]
        print(
            f"{name}: mean regret {regret.stack().mean():.2f}, last {regret[TRIALS - 1].mean():.2f}"
        )
    print("Paired difference:", with_error((found["auto"] - found["TPE"]).mean(axis=1)))
    print_calibration("Tests in those sessions", rows["chance_allowed"], allowed)


def report_fronts(problem: Surrogate, seeds: int, folder: Path) -> None:
    contenders = Contender("auto", goal="front"), Contender("tpe", 0, goal="front")
    searches = [
        runs(problem, each, seeds, folder).groupby(["dataset", "seed"]) for each in contenders
    ]
    for title, scale, floor in [
        ("seconds, above the worst accuracy", np.abs, "worst"),
        ("log seconds, above the worst accuracy", np.log, "worst"),
        ("log seconds, above the median accuracy", np.log, "median"),
    ]:
        ours, theirs = (
            pd.Series(
                {
                    key: hypervolume(
                        run["accuracy"].to_numpy(),
                        scale(run["runtime"].to_numpy().clip(1e-3)),
                        problem.datasets.at[key[0], floor],
                        scale(problem.datasets.at[key[0], "slowest"]),
                    )
                    for key, run in each
                }
            )
            .groupby(level=0)
            .mean()
            for each in searches
        )
        print(f"Hypervolume in {title}: larger on {(ours > theirs).sum()} of {len(ours)} datasets")


def report_rankings(problem: Surrogate) -> None:
    """Limits that are set without a look at the new dataset, and then its own median."""
    rows, datasets = [], problem.datasets
    for _, held_out in datasets.groupby("fold"):
        studies = problem.studies[~problem.studies["dataset"].isin(held_out.index)]
        advisor = advisor_of(problem, studies)
        fixed = studies["runtime"].quantile(np.arange(0.05, 0.9, 0.1))
        questions = [("A fixed limit", limit, held_out.index) for limit in fixed]
        questions += [("Its own median", at, [d]) for d, at in held_out["most_seconds"].items()]
        for kind, limit, names in questions:
            ranking = advisor.rank(top=RANKED, constraints={"runtime": {"max": limit}}).ranking
            rows += [
                (
                    kind,
                    entry.chance_allowed,
                    problem.measure(name, entry.parameters)["runtime"] <= limit,
                )
                for entry in ranking
                for name in names
            ]
    for kind, part in pd.DataFrame(rows, columns=["kind", "chance", "allowed"]).groupby("kind"):
        print_calibration(f"Rankings. {kind}", part["chance"], part["allowed"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=Path)
    parser.add_argument("space", type=Path)
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    arguments.runs.mkdir(exist_ok=True)
    problem = Surrogate(arguments.space)
    describe(problem)
    report_limited(problem, arguments.seeds, arguments.runs)
    report_fronts(problem, arguments.seeds, arguments.runs)
    report_rankings(problem)


if __name__ == "__main__":
    main()
