"""Starts a search within a budget of seconds: its folds, its children's data and its session."""

import time
from collections.abc import Collection
from concurrent.futures import wait
from dataclasses import dataclass
from uuid import UUID

from algorank.errors import InvalidInput
from algorank.interface.recommender import Recommender
from algorank.interface.session import Session
from algorank.metafeatures import Problem, extract
from algorank.runner.evaluators import ProcessEvaluator
from algorank.runner.scoring import scorer_name
from algorank.runner.search import Search
from algorank.runner.splits import split_problem
from algorank.runner.validation import Validation

_SHARE_OF_ONE_TEST = 0.5  # of the budget, so that one slow algorithm cannot take it all
_LEAST_TESTING_SECONDS = 3.0


@dataclass(frozen=True)
class SearchSettings:
    seconds: float
    model: UUID | None = None
    folds: int | None = None
    time_limit: float | None = None
    allow: Collection[str] = ()
    seed: int = 0

    @property
    def test_seconds(self) -> float:
        return self.time_limit or _SHARE_OF_ONE_TEST * self.seconds

    def validation(self, problem: Problem, scoring: str) -> Validation:
        splits = split_problem(problem, self.folds, self.seed)
        return Validation(problem, splits, scoring, self.allow, self.seed)


def start_search(
    recommender: Recommender,
    evaluator: ProcessEvaluator,
    problem: Problem,
    settings: SearchSettings,
    started: float,
) -> tuple[Search, Session, list[str]]:
    """A search that ends `settings.seconds` after `started`, its session, and warnings."""
    scenario = recommender.scenario
    scoring = scorer_name(scenario.metric, scenario.direction)
    candidates = described_algorithms(recommender)
    validation = settings.validation(problem, scoring)
    loading = evaluator.load(validation)
    described = extract(problem)
    wait(loading)

    end, least = started + settings.seconds, min(settings.seconds, _LEAST_TESTING_SECONDS)
    session = recommender.start_session(
        task=problem.task,
        model=settings.model,
        metafeatures=described.metafeatures,
        columns=described.columns,
        candidates=candidates,
        budget={"wall_seconds": max(end - time.monotonic(), least)},
    )
    warnings = [*described.warnings, *session.step.warnings]
    now = time.monotonic()  # only now, since starting the session may have fitted its model
    if end - now < least:
        end = now + least
        warnings.append(
            f"Starting up and reading the file took {now - started:.1f} s, so the search gets "
            f"{least:g} s from there and may overrun the budget."
        )
    search = Search(validation, evaluator, deadline=end, time_limit=settings.test_seconds)
    return search, session, warnings


def described_algorithms(recommender: Recommender) -> list[str] | None:
    """The algorithms that have an estimator description, or None if a session takes just those."""
    algorithms = recommender.algorithms()
    described = [algorithm.name for algorithm in algorithms if algorithm.estimator]
    if not described:
        raise InvalidInput(
            f"No algorithm of {recommender.scenario.name!r} has an `estimator` description, so "
            "there is nothing to run. Add descriptions, or use a history that "
            "`algorank build-history` made."
        )
    # With a space, a session that names no candidates makes up points, which have none.
    return described if len(described) < len(algorithms) or recommender.scenario.space else None
