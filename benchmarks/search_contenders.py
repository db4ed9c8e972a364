"""The contenders of search.py. Each clock starts once its libraries are imported."""

import contextlib
import random
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import wait
from dataclasses import dataclass
from typing import Any

import pandas as pd

from algorank import Advisor
from algorank.metafeatures import Problem, define_problem
from algorank.metafeatures.target import Task
from algorank.runner.budgeted_search import SearchSettings, start_search
from algorank.runner.catalogue import built_in_algorithms
from algorank.runner.evaluators import ProcessEvaluator
from algorank.runner.loop import FixedTrials
from algorank.runner.pipelines import build_pipeline
from algorank.runner.scoring import DEFAULT_METRICS
from algorank.runner.search import Search
from algorank.runner.validation import Validation
from algorank.starter import starter_for
from public_datasets import TARGET

# What predicts a table, or None if no model was ready in time; and the seconds that it took.
Entry = tuple[Callable[[pd.DataFrame], Any] | None, float]


@dataclass(frozen=True)
class Contest:
    train: pd.DataFrame
    task: Task
    seconds: float

    def problem(self) -> Problem:
        return define_problem(self.train, TARGET, self.task)


def algorank_search(contest: Contest) -> Entry:
    with _warm_evaluator(contest) as evaluator:
        started, settings = time.monotonic(), SearchSettings(contest.seconds)
        advisor = Advisor(starter_for(contest.task))
        search, session, _ = start_search(advisor, evaluator, contest.problem(), settings, started)
        search.follow(session)
        return search.model and search.model.predict, time.monotonic() - started


def random_search(contest: Contest) -> Entry:
    algorithms, settings = built_in_algorithms(contest.task), SearchSettings(contest.seconds)
    random.Random(f"{contest.train.shape}").shuffle(algorithms)
    with _warm_evaluator(contest) as evaluator:
        started = time.monotonic()
        validation = settings.validation(contest.problem(), DEFAULT_METRICS[contest.task])
        deadline = started + contest.seconds
        search = Search(validation, evaluator, deadline=deadline, time_limit=settings.test_seconds)
        search.run(FixedTrials(filter(None, map(search.plan, algorithms))))
        return search.model and search.model.predict, time.monotonic() - started


def flaml(contest: Contest) -> Entry:
    from flaml import AutoML

    started, problem = time.monotonic(), contest.problem()
    automl = AutoML(metric=DEFAULT_METRICS[contest.task], n_jobs=1, seed=0, verbose=0)
    with warnings.catch_warnings(action="ignore"):
        automl.fit(problem.X, problem.y.to_numpy(), task=contest.task, time_budget=contest.seconds)
    return lambda table: automl.predict(problem.schema.transform(table)), time.monotonic() - started


def random_forest(contest: Contest) -> Entry:
    started, problem = time.monotonic(), contest.problem()
    kind = "Classifier" if contest.task == "classification" else "Regressor"
    forest = {"class": f"sklearn.ensemble.RandomForest{kind}", "scale": "none"}
    pipeline = build_pipeline(forest, problem).fit(problem.X, problem.y.to_numpy())
    return pipeline.predict, time.monotonic() - started


@contextlib.contextmanager
def _warm_evaluator(contest: Contest) -> Iterator[ProcessEvaluator]:
    """One whose child has done its imports, and has no folds to test on yet."""
    with ProcessEvaluator() as evaluator:
        wait(evaluator.load(Validation(contest.problem(), [], DEFAULT_METRICS[contest.task])))
        yield evaluator


CONTENDERS: dict[str, Callable[[Contest], Entry]] = {
    "`algorank search`": algorank_search,
    "FLAML": flaml,
    "random search": random_search,
    "random forest": random_forest,
}
