"""How far the starters' forecasts hold: python benchmarks/forecasts.py PART

held-out    each metric's error and coverage on the starters' own datasets, in ten folds
unlike      the first pick's forecast beside its score, on made tables that are unlike those
runtimes    the first three picks' forecasts beside the CPU time of one fold, times five
"""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.datasets import make_friedman1
from threadpoolctl import threadpool_limits

from algorank import Advisor
from algorank.core.evaluation.folds import assign_folds, splits
from algorank.core.explain import explain
from algorank.core.model import Model
from algorank.core.query import Query
from algorank.core.yardstick import Yardstick
from algorank.formats import read_results
from algorank.metafeatures import Problem, define_problem, extract
from algorank.runner.scoring import scorer_name
from algorank.runner.splits import split_problem
from algorank.runner.validation import Validation
from algorank.starter import STARTERS

FOLDS = 5
MOST_SECONDS = 20  # boosting 500 classes takes many minutes
Rows = Iterator[dict[str, Any]]


def held_out(folders: dict[str, Path], metrics: list[str] | None) -> Rows:
    for folder in folders.values():
        results = read_results(folder)[0]
        for metric in (name for name in results.directions if name in (metrics or [name])):
            history, found = results.matrix(metric), []
            blind_errors = Yardstick(history).past.blind_error
            for training, tested in splits(assign_folds(history)):
                model = Model.fit(history.take(training), "auto")
                for row in tested:
                    query, truth = Query(history.datasets[row].metafeatures), history.successes[row]
                    said, ran = (
                        explain(model, query, history.known[row]).prediction,
                        ~np.isnan(truth),
                    )
                    inside = (said.low <= truth) & (truth <= said.high)
                    miss = np.abs(said.expected - truth) / blind_errors[row]
                    in_time = np.abs(np.log(said.runtime / history.runtimes[row])) < np.log(3)
                    found.append([inside[ran].mean(), np.median(miss[ran]), in_time[ran].mean()])
            names = "interval holds", "miss / blind error", "runtime within 3×"
            yield {"metric": metric, **dict(zip(names, np.mean(found, 0), strict=True))}


def unlike_tables() -> Iterator[tuple[str, Problem]]:
    rng = np.random.default_rng(0)
    for share in 0.03, 0.12:
        X = rng.normal(size=(4000, 10))
        risk = 0.05 * X[:, 0] + rng.normal(size=len(X))
        yield f"a class of {share:.0%}", problem_of(X, risk > np.quantile(risk, 1 - share))
    y = np.arange(5000) % 500
    X = 0.55 * rng.normal(size=(500, 10))[y] + rng.normal(size=(len(y), 10))
    yield "500 classes", problem_of(X, y)
    X = rng.normal(size=(4000, 10))
    yield "noise in millions", problem_of(X, 1e6 * (0.05 * X[:, 0] + rng.normal(size=len(X))))
    X, y = make_friedman1(4000, noise=1, random_state=0)
    yield "signal in thousandths", problem_of(X, y / 1000)


def problem_of(X: np.ndarray, y: np.ndarray) -> Problem:
    task = "regression" if y.dtype.kind == "f" else "classification"
    return define_problem(pd.DataFrame(X).assign(y=y), "y", task)


def unlike(advisors: dict[str, Advisor]) -> Rows:
    """Of the first quick algorithm by the main metric. Many classes get one fold."""
    for name, problem in unlike_tables():
        advisor, described = advisors[problem.task], extract(problem).metafeatures
        scenario, ranking = advisor.scenario, advisor.rank(metafeatures=described).ranking
        first = next(entry for entry in ranking if entry.expected_runtime < MOST_SECONDS)
        folds = split_problem(problem, FOLDS, 0)[: 1 if described["NumberOfClasses"] > 2 else FOLDS]
        scoring, metrics = (
            scorer_name(scenario.metric, "maximize"),
            [scenario.metric, *scenario.metrics],
        )
        tested = Validation(problem, folds, scoring, metrics=metrics).cross_validate(
            first.estimator
        )
        for metric in metrics:
            answer = advisor.rank(
                metafeatures=described, metric=metric, candidates=[first.algorithm]
            )
            (entry,) = answer.ranking
            yield {
                "table": name,
                "family": first.family,
                "metric": metric,
                "expected": entry.expected_score,
                **entry.interval.model_dump(),
                "measured": np.mean([fold.metrics[metric] for fold in tested]),
                "widened": any("unlike" in warning for warning in answer.warnings),
            }


def runtimes(advisors: dict[str, Advisor], sizes: list[int]) -> Rows:
    for rows in sizes:
        X, y = make_friedman1(rows, noise=3, random_state=0)
        for problem in problem_of(X, y > np.median(y)), problem_of(X, y):
            described, folds = extract(problem).metafeatures, split_problem(problem, FOLDS, 0)
            advisor = advisors[problem.task]
            for entry in advisor.rank(metafeatures=described, top=3).ranking:
                validation = Validation(
                    problem, folds, scorer_name(advisor.scenario.metric, "maximize")
                )
                began = time.process_time()
                next(validation.folds(entry.estimator, None))
                seconds = FOLDS * (time.process_time() - began)
                yield {
                    "rows": rows,
                    "task": problem.task,
                    "algorithm": entry.algorithm[:40],
                    "expected": entry.expected_runtime,
                    "measured": seconds,
                    "ratio": entry.expected_runtime / seconds,
                }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["held-out", "unlike", "runtimes"])
    parser.add_argument("--starters", type=Path, help="a folder with others than the package's")
    parser.add_argument("--metrics", nargs="+")
    parser.add_argument("--rows", type=int, nargs="+", default=[50_000, 600_000])
    given = parser.parse_args()
    folders = {
        name.removeprefix("starter-"): given.starters / name if given.starters else starter.folder
        for name, starter in STARTERS.items()
    }
    if given.part == "held-out":
        rows = held_out(folders, given.metrics)
    else:
        advisors = {task: Advisor(folder) for task, folder in folders.items()}
        rows = unlike(advisors) if given.part == "unlike" else runtimes(advisors, given.rows)
    for place, row in enumerate(rows):
        if not place:
            print(*row, sep=" | ")
        print(
            *(f"{v:.4g}" if isinstance(v, float) else v for v in row.values()),
            sep=" | ",
            flush=True,
        )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
