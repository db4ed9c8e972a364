"""Searches of a space on held-out datasets, by algorank and by Optuna, kept in a folder."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np
import pandas as pd

from algorank import Advisor
from space_peers import Measure, past_winners, run_optuna

TRIALS = 50
Problem = Any  # a `Surrogate` or `RealRuns`


@dataclass(frozen=True)
class Contender:
    searcher: str  # "auto", "tpe" or "random"
    studies: int | None = None  # how many past ones it has; None for all of the other folds
    is_reversed: bool = False  # the history's scores are negated
    goal: str = "accuracy"  # or "limited", to `most_seconds`, or "front", against runtime

    @property
    def key(self) -> str:
        return "-".join(str(part) for part in vars(self).values())


def runs(problem: Problem, contender: Contender, seeds: int, folder: Path) -> pd.DataFrame:
    """A row for each seed, dataset and trial. Only what `folder` lacks is run."""
    parts = []
    for seed in range(seeds):
        if not (path := folder / f"{problem.name}-{contender.key}-{seed}.parquet").exists():
            pd.DataFrame(_run_folds(problem, contender, seed)).to_parquet(path)
        parts.append(pd.read_parquet(path).assign(seed=seed))
    return pd.concat(parts, ignore_index=True)


def advisor_of(problem: Problem, studies: pd.DataFrame) -> Advisor:
    source = studies[["dataset", "trial", *problem.space, "accuracy", "runtime"]]
    source = source if len(source) else None
    return Advisor(source, metric="accuracy", direction="maximize", space=problem.space)


def _run_folds(problem: Problem, contender: Contender, seed: int) -> Iterator[dict]:
    for fold, held_out in problem.datasets.groupby("fold"):
        others = np.random.default_rng([seed, fold]).permutation(
            problem.datasets.index.difference(held_out.index)
        )
        studies = problem.studies[problem.studies["dataset"].isin(others[: contender.studies])]
        if contender.is_reversed:
            studies = studies.assign(accuracy=1 - studies["accuracy"])
        search = _searcher(problem, contender, studies)
        for dataset in held_out.index:
            limit = held_out.at[dataset, "most_seconds"] if contender.goal == "limited" else None
            # From the top on the regret is 0, so searches end there, but for one full set.
            may_end = contender.goal == "accuracy" and (seed, contender) != (0, Contender("auto"))
            target = float(held_out.at[dataset, "top"]) if may_end else None
            own_seed = crc32(f"{dataset} {seed}".encode()) // 2
            for row in search(partial(problem.measure, dataset), own_seed, limit, target):
                yield {
                    "dataset": dataset,
                    **{k: v for k, v in row.items() if k not in problem.space},
                }


def _searcher(
    problem: Problem, contender: Contender, studies: pd.DataFrame
) -> Callable[[Measure, int, float | None, float | None], list[dict]]:
    also_runtime = contender.goal == "front"
    if contender.searcher == "auto":
        return partial(_run_session, advisor_of(problem, studies), also_runtime)
    return lambda measure, seed, limit, target: run_optuna(
        problem.space,
        measure,
        TRIALS,
        seed,
        first=past_winners(studies, problem.space, seed),
        is_random=contender.searcher == "random",
        most_seconds=limit,
        also_runtime=also_runtime,
        target=target,
    )


def _run_session(
    advisor: Advisor,
    also_runtime: bool,
    measure: Measure,
    seed: int,
    limit: float | None,
    target: float | None,
) -> list[dict]:
    session = advisor.start_session(
        budget={"tests": TRIALS, "target": target},
        seed=seed,
        constraints=None if limit is None else {"runtime": {"max": float(limit)}},
        objectives=["runtime"] if also_runtime else None,
    )
    rows = []
    for number, test in enumerate(session):
        metrics = measure(test.parameters)
        session.tell(test.algorithm, metrics["accuracy"], runtime=metrics["runtime"])
        forecasts = {
            "expected_gain": test.expected_gain,
            "chance_allowed": test.chance_allowed,
            "expected_loss": session.step.expected_loss,
        }
        rows.append({"trial": number, **metrics, **forecasts})
    return rows


def regrets(rows: pd.DataFrame, datasets: pd.DataFrame) -> pd.DataFrame:
    """For each dataset and trial, the mean over seeds of 100 · (top − best) / (top − median)."""
    best = rows.groupby(["seed", "dataset"])["accuracy"].cummax()
    top, median = (rows["dataset"].map(datasets[name]) for name in ("top", "median"))
    regret = (100 * (top - best) / (top - median)).clip(0, 100)
    by_run = rows.assign(regret=regret).pivot_table("regret", ["dataset", "seed"], "trial")
    return by_run.reindex(columns=range(TRIALS)).ffill(axis=1).groupby("dataset").mean()


def with_error(values: pd.Series) -> str:
    return f"{values.mean():.2f} ± {values.sem():.2f}"
