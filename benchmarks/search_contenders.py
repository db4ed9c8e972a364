"""The contenders of search.py. Each clock starts once its libraries are imported."""

import contextlib
import random
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd
from algorank.runner.tester import Tester

from algorank.client import Client
from algorank.metafeatures import Problem, define_problem
from algorank.metafeatures.target import Task
from algorank.runner.catalogue import built_in_algorithms
from algorank.runner.opening import SearchSettings, load_problem, open_search
from algorank.runner.pipelines import build_pipeline
from algorank.runner.scoring import DEFAULT_METRICS
from algorank.runner.search import PipelineSearch
from algorank.runner.validation import Validation
from public_datasets import TARGET

# What predicts a table, or None if no model was ready in time; and the seconds that it took.
Entry = tuple[Callable[[pd.DataFrame], Any] | None, float]


@dataclass(frozen=True)
class Contest:
    train: pd.DataFrame
    task: Task
    seconds: float
    url: str

    def problem(self) -> Problem:
        return define_problem(self.train, TARGET, self.task)

    def settings(self) -> SearchSettings:
        return SearchSettings(self.seconds, f"starter-{self.task}")


def algorank_search(contest: Contest) -> Entry:
    with Client(contest.url) as client, _warm_tester(contest) as tester:
        started = time.monotonic()
        search, session, _ = open_search(
            client, tester, contest.problem(), contest.settings(), started
        )
        list(search.follow(session))
        session.finish()
        return search.pipeline and search.pipeline.predict, time.monotonic() - started


def random_search(contest: Contest) -> Entry:
    algorithms, settings = built_in_algorithms(contest.task), contest.settings()
    random.Random(f"{contest.train.shape}").shuffle(algorithms)
    with _warm_tester(contest) as tester:
        started = time.monotonic()
        load_problem(tester, contest.problem(), DEFAULT_METRICS[contest.task], settings)
        search = PipelineSearch(
            tester, deadline=started + contest.seconds, time_limit=settings.test_seconds
        )
        for algorithm in algorithms:
            if search.has_time:
                search.attempt(algorithm.name, algorithm.estimator)
        return search.pipeline and search.pipeline.predict, time.monotonic() - started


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
def _warm_tester(contest: Contest) -> Iterator[Tester]:
    """A tester whose child has done its imports, and has no folds to test on yet."""
    with Tester() as tester:
        tester.load(Validation(contest.problem(), [], DEFAULT_METRICS[contest.task]))
        tester.wait_until_ready()
        yield tester


CONTENDERS: dict[str, Callable[[Contest], Entry]] = {
    "`algorank search`": algorank_search,
    "FLAML": flaml,
    "random search": random_search,
    "random forest": random_forest,
}
