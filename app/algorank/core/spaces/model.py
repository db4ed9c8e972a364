"""`auto` for search spaces: where to look next, given past studies and a session's results."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import chain
from math import inf
from typing import Literal, Self, get_args

import numpy as np

from algorank.core.arrays import Floats
from algorank.core.configuration import Configuration
from algorank.core.goal import RUNTIME, Goal
from algorank.core.history import Results
from algorank.core.history.matrix import MAX_SCORE
from algorank.core.spaces.acquisition import Acquisition
from algorank.core.spaces.constants import CONSTANTS, Constants
from algorank.core.spaces.cube import Cube, Parameters, coincide
from algorank.core.spaces.evidence import Evidence
from algorank.core.spaces.experience import Experience
from algorank.core.spaces.space import Space
from algorank.core.spaces.studies import Trials, past_studies
from algorank.errors import InvalidInput, LimitExceeded
from algorank.records import Cost, Status

MAX_STUDIES = 5000
MAX_TRIALS = 10_000  # of one session
MAX_RANKED = 100
NAME_LENGTH = 2000
STUDIES_NAMED = 5

SpaceMethod = Literal["auto", "no_history", "random", "last_best"]
SPACE_METHODS: tuple[SpaceMethod, ...] = get_args(SpaceMethod)


@dataclass(frozen=True, slots=True)
class Observation:
    parameters: Parameters
    status: Status
    score: float | None = None  # in the metric's own direction
    runtime: float | None = None
    metrics: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class SpaceSearch:
    observations: Sequence[Observation] = ()  # in order of arrival
    pending: Sequence[Parameters] = ()
    excluded: frozenset[str] = frozenset()  # the names of points
    seed: int = 0
    cost: Cost = "tests"
    seconds_left: float = inf
    group: str | None = None  # of the new dataset
    time: datetime | None = None


@dataclass(frozen=True, slots=True)
class SpaceProposal:
    """Gains and losses are in score units."""

    parameters: Parameters | None  # None if no point is left, or none fits the time that is
    expected_gain: float | None = None
    expected_runtime: float | None = None
    expected_loss: float | None = None
    exhausted: bool = False
    leans_on: Mapping[str, float] = field(default_factory=dict)  # what is short of 1: no study
    chance_allowed: float | None = None


@dataclass(frozen=True, slots=True)
class RankedPoint:
    parameters: Parameters
    expected_score: float | None
    low: float | None  # with `high`, an 80% interval
    high: float | None
    expected_runtime: float | None
    chance_allowed: float | None


def point_name(parameters: Parameters) -> str:
    return Configuration.of(None, parameters).name(NAME_LENGTH)


class SpaceModel:
    """Its answers are pure functions of their arguments, and it may be shared between threads."""

    def __init__(self, experience: Experience, method: str = "auto") -> None:
        self._experience, self._method = experience, method
        self._is_baseline = method in ("random", "last_best")
        self._cube, self._goal = experience.cube, experience.goal

    @classmethod
    def fit(
        cls,
        results: Results,
        space: Space,
        goal: Goal,
        method: str = "auto",
        constants: Constants = CONSTANTS,
    ) -> Self:
        if method not in SPACE_METHODS:
            raise InvalidInput(
                f"{method} cannot search a space. Use one of: {', '.join(SPACE_METHODS)}."
            )
        learns = method in ("auto", "last_best")
        if learns and len(results.datasets) > MAX_STUDIES:
            raise LimitExceeded(
                f"A space is searched with at most {MAX_STUDIES:,} past studies, and this history "
                f"has {len(results.datasets):,}. Delete the oldest, or split the scenario."
            )
        cube = Cube(space)
        studies = past_studies(results, cube, _metrics(goal)) if learns else {}
        return cls(Experience(studies, results.datasets, cube, goal, constants), method)

    @property
    def nbytes(self) -> int:
        return self._experience.nbytes

    @property
    def studies(self) -> list[str]:
        """The past datasets that it learned from."""
        return self._experience.names

    def profiles(self) -> Floats:
        """A row for each of those: its fitted standard scores at the same few hundred points."""
        return self._experience.scores.at_landmarks()

    def propose(self, search: SpaceSearch) -> SpaceProposal:
        trials, pending = self._trials(search.observations), self._cube.encode(search.pending)
        started = np.concatenate([trials.points, pending])
        rng = np.random.default_rng([search.seed % 2**64, len(started), len(search.excluded)])
        experience = self._experience.for_group(search.group, search.time)
        evidence = Evidence(experience, trials, pending)
        acquisition = Acquisition(evidence, search.cost, search.seconds_left, rng)
        candidates = (
            self._of_baseline(search, rng) if self._is_baseline else acquisition.best_first()
        )
        # If every candidate has been started, the space is small, and a walk finds what is left.
        points = chain(map(self._cube.decode, candidates), self._cube.every_point())
        found, point = self._first_new(points, started, search.excluded)
        loss = None if self._is_baseline else acquisition.expected_loss()
        if found is None:
            return SpaceProposal(None, expected_loss=loss, exhausted=True)
        features = self._cube.features(point)
        if search.seconds_left < inf:
            quickly = evidence.quantiles(RUNTIME, features, 0.25) if len(trials) else None
            if search.seconds_left <= (0 if quickly is None else quickly[0]):
                return SpaceProposal(None, expected_loss=loss)
        weights = acquisition.belief.leaning
        leaning = (experience.coming.credit(weights) if experience.coming else weights).round(3)
        leaders = np.argsort(-leaning, kind="stable")[:STUDIES_NAMED]
        return SpaceProposal(
            found,
            expected_gain=None if self._is_baseline else acquisition.expected_gain(features),
            expected_runtime=_figures(evidence.quantiles(RUNTIME, features, 0.5), 1)[0],
            expected_loss=loss,
            leans_on={self.studies[at]: float(leaning[at]) for at in leaders if leaning[at]},
            chance_allowed=_figures(self._chances_allowed(evidence, features), 1)[0],
        )

    def rank(
        self,
        top: int,
        excluded: frozenset[str] = frozenset(),
        seed: int = 0,
        group: str | None = None,
        time: datetime | None = None,
    ) -> list[RankedPoint]:
        """A portfolio: each point is the best addition to those before it."""
        if top > MAX_RANKED:
            raise LimitExceeded(f"top: a ranking in a space has at most {MAX_RANKED} points.")
        chosen: list[Parameters] = []
        for _ in range(top):
            point = self.propose(
                SpaceSearch((), chosen, excluded, seed, group=group, time=time)
            ).parameters
            if point is None:
                break
            chosen.append(point)
        return self.predict(chosen, group, time)

    def predict(
        self, points: Sequence[Parameters], group: str | None = None, time: datetime | None = None
    ) -> list[RankedPoint]:
        """On a new dataset, of which no result is known."""
        features, nothing = self._cube.features(self._cube.encode(points)), self._trials(())
        evidence = Evidence(self._experience.for_group(group, time), nothing, nothing.points)
        columns = [
            *(evidence.quantiles(self._goal.metric, features, share) for share in (0.5, 0.1, 0.9)),
            evidence.quantiles(RUNTIME, features, 0.5),
            self._chances_allowed(evidence, features),
        ]
        figures = zip(*(_figures(column, len(points)) for column in columns), strict=True)
        return [RankedPoint(point, *row) for point, row in zip(points, figures, strict=True)]

    def _of_baseline(self, search: SpaceSearch, rng: np.random.Generator) -> Floats:
        """The group's latest trials, the best on average of all studies' best, and random points.

        A random search has learned none of the first two.
        """
        experience, cube = self._experience, self._cube
        leaders, prior = experience.leaders, experience.scores
        means = prior.basis(cube.features(leaders)) @ prior.mean
        last = experience.last_points(search.group, search.time)
        past = np.concatenate([last, leaders[np.argsort(-means, kind="stable")]])
        drawn = cube.draw(64, rng)
        return np.concatenate([cube.settle(past, rng), drawn])

    def _trials(self, observations: Sequence[Observation]) -> Trials:
        metrics, main = _metrics(self._goal), self._goal.metric
        measured = [
            {RUNTIME: each.runtime, **each.metrics, main: each.score} if each.status == "ok" else {}
            for each in observations
        ]
        values = {
            name: np.array([each.get(name) for each in measured], float).clip(-MAX_SCORE, MAX_SCORE)
            for name in metrics
        }
        return Trials(
            self._cube.encode([each.parameters for each in observations]),
            values,
            pruned=np.array([each.status == "pruned" for each in observations], bool),
            failed=np.array([each.status not in ("ok", "pruned") for each in observations], bool),
        )

    def _chances_allowed(self, evidence: Evidence, features: Floats) -> Floats | None:
        """None without constraints, or while nothing is known of one's metric."""
        constraints = self._goal.constraints
        is_known = constraints and all(evidence.forecast(name) for name in constraints)
        return evidence.chances_allowed(features) if is_known else None

    def _first_new(
        self, candidates: Iterable[Parameters], started: Floats, excluded: frozenset[str]
    ) -> tuple[Parameters | None, Floats]:
        """Its parameters, and its place in the cube, of shape (1, p)."""
        for candidate in candidates:
            point = self._cube.encode([candidate])
            is_excluded = excluded and point_name(candidate) in excluded
            if not (is_excluded or coincide(point[0], started).any()):
                return candidate, point
        return None, started[:0]


def _metrics(goal: Goal) -> list[str]:
    return list(dict.fromkeys([goal.metric, RUNTIME, *goal.constraints, *goal.objectives]))


def _figures(values: Floats | None, count: int) -> list[float | None]:
    return [None] * count if values is None else values.tolist()
