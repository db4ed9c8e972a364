"""Sets up the search for one problem: its folds, its child process and its session."""

import time
from collections.abc import Collection
from concurrent.futures import wait
from dataclasses import dataclass
from typing import TYPE_CHECKING
from uuid import UUID

from algorank.errors import InvalidInput
from algorank.interface.session import Session
from algorank.metafeatures import Problem, extract
from algorank.runner.evaluators import ProcessEvaluator
from algorank.runner.scoring import scorer_name
from algorank.runner.search import Search
from algorank.runner.splits import split_problem
from algorank.runner.validation import Validation

if TYPE_CHECKING:
    from algorank.client import Client

_SHARE_OF_ONE_TEST = 0.5  # of the budget, so that one slow algorithm cannot take it all
_LEAST_TESTING_SECONDS = 3.0


@dataclass(frozen=True)
class SearchSettings:
    seconds: float
    scenario: str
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


def open_search(
    client: "Client",
    evaluator: ProcessEvaluator,
    problem: Problem,
    settings: SearchSettings,
    started: float,
) -> tuple[Search, Session, list[str]]:
    """A search that ends `settings.seconds` after `started`, its session, and warnings."""
    scenario = client.scenario(settings.scenario)
    scoring = scorer_name(scenario.metric, scenario.direction)
    candidates = _runnable(client, scenario.name)
    validation = settings.validation(problem, scoring)
    loading = evaluator.load(validation)
    described = extract(problem)
    wait(loading)

    warnings, now = list(described.warnings), time.monotonic()
    left, least = started + settings.seconds - now, min(settings.seconds, _LEAST_TESTING_SECONDS)
    if left < least:
        left = least
        warnings.append(
            f"Starting up and reading the file took {now - started:.1f} s, so the search gets "
            f"{least:g} s from there and may overrun the budget."
        )
    session = client.start_session(
        scenario.name,
        model=settings.model,
        metafeatures=described.metafeatures,
        columns=described.columns,
        candidates=candidates,
        budget={"wall_seconds": left},
        lease_seconds=2 * left,
    )
    search = Search(validation, evaluator, deadline=now + left, time_limit=settings.test_seconds)
    return search, session, warnings + session.step.warnings


def _runnable(client: "Client", scenario: str) -> list[str] | None:
    """The algorithms that have an estimator description, or None if all have."""
    algorithms = list(client.algorithms(scenario))
    described = [algorithm.name for algorithm in algorithms if algorithm.estimator]
    if not described:
        raise InvalidInput(
            f"No algorithm of {scenario!r} has an `estimator` description, so there is nothing to "
            "run. Add descriptions, or use a scenario that `algorank build-history` made."
        )
    return described if len(described) < len(algorithms) else None
