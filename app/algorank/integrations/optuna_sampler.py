"""An Optuna sampler whose trials are the tests of a session."""

import contextlib
import math
import threading
import time
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID, uuid4

from optuna import Study
from optuna.distributions import BaseDistribution, CategoricalDistribution, IntDistribution
from optuna.samplers import BaseSampler, TPESampler
from optuna.trial import FrozenTrial, TrialState

from algorank.connect import connect
from algorank.contract.sessions import NextTest
from algorank.errors import InvalidInput, NotFound
from algorank.interface.bodies import Budget, Rows, keywords
from algorank.interface.recommender import Recommender
from algorank.interface.session import Session
from algorank.records import Cost, Scalar, Task

_SESSION_ATTRIBUTE = "algorank_session"
_RESULT_ATTRIBUTE = "algorank:result"  # of a trial: what was posted for it
_UNAVAILABLE = object()


@dataclass
class _Lease:
    session: Session
    test: NextTest
    started: float
    fits: bool = True  # whether the objective's ranges hold the test's values

    @property
    def values(self) -> dict[str, Any]:
        return {"algorithm": self.test.algorithm, **self.test.parameters}


class AlgorankSampler(BaseSampler):
    """Answers `trial.suggest_*` with the parameters of the algorithm that a session asks for.

    A parameter called "algorithm" gets its name. `fallback`, by default TPE, samples whatever
    the algorithm does not set, and all trials after the session's end.

    Parameters
    ----------
    scenario : the history to learn from, as a name or an `Advisor`
    url : by default ALGORANK_URL. The key comes from ALGORANK_API_KEY.
    metafeatures, ..., dataset : start the study's session, as in `Advisor.start_session`
    """

    def __init__(
        self,
        scenario: str | Recommender,
        *,
        url: str | None = None,
        fallback: BaseSampler | None = None,
        metafeatures: Mapping[str, float | None] | None = None,
        columns: Rows | None = None,
        curves: Rows | None = None,
        rows: int | None = None,
        traits: Mapping[str, Scalar] | None = None,
        candidates: Sequence[str] | None = None,
        task: Task | None = None,
        model: UUID | str | None = None,
        cost: Cost | None = "tests",
        budget: Budget | None = None,
        lease_seconds: float | None = None,
        dataset: str | None = None,
    ) -> None:
        self._scenario, self._url = scenario, url
        # A cost of None stays, since one that is left out means "tests" here.
        self._request = keywords(locals(), "url", "fallback") | {"cost": cost}
        self._fallback = fallback or TPESampler()
        self._recommender: Recommender | None = None
        self._leases: dict[tuple[str, int], _Lease | None] = {}
        self._starting = threading.Lock()

    def __getstate__(self) -> dict[str, Any]:
        """Studies get pickled, and a connection or a lock cannot be."""
        return {**vars(self), "_recommender": None, "_leases": {}, "_starting": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _recommender=None, _starting=threading.Lock())

    def reseed_rng(self) -> None:
        self._fallback.reseed_rng()

    def before_trial(self, study: Study, trial: FrozenTrial) -> None:
        self._fallback.before_trial(study, trial)

    def infer_relative_search_space(
        self, study: Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        if self._lease(study, trial):
            return {}
        return self._fallback.infer_relative_search_space(study, trial)

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        return self._fallback.sample_relative(study, trial, search_space) if search_space else {}

    def sample_independent(
        self,
        study: Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        lease = self._lease(study, trial)
        if lease and param_name in lease.values:
            value = _as_value_of(param_distribution, lease.values[param_name])
            if value is not _UNAVAILABLE:
                return value
            lease.fits = False
            warnings.warn(
                f"{lease.test.algorithm!r} has {param_name}={lease.values[param_name]!r}, which "
                "the objective does not offer, so it counts as not applicable. Widen the range, "
                "or leave the algorithm out of `candidates`.",
                stacklevel=2,
            )
        return self._fallback.sample_independent(study, trial, param_name, param_distribution)

    def after_trial(
        self, study: Study, trial: FrozenTrial, state: TrialState, values: Sequence[float] | None
    ) -> None:
        self._fallback.after_trial(study, trial, state, values)
        if lease := self._leases.pop((study.study_name, trial.number), None):
            status = _status_of(lease, trial, state, values)
            result: dict[str, Any] = {
                "algorithm": lease.test.algorithm,
                "score": float(values[0]) if values and status == "ok" else None,
                "runtime": time.monotonic() - lease.started,
                "status": status,
            }
            # Optuna's own samplers keep their state so, for want of a public way.
            study._storage.set_trial_system_attr(trial._trial_id, _RESULT_ATTRIBUTE, result)
            lease.session.tell(**result, ask=False)

    def _lease(self, study: Study, trial: FrozenTrial) -> _Lease | None:
        """Taken at the first suggestion, so that an enqueued trial holds up no test."""
        key = (study.study_name, trial.number)
        if key not in self._leases:
            session = self._join(study)
            test = session.ask()
            if test and test.sample_size is not None:
                session.tell(
                    test.algorithm, status="cancelled", sample_size=test.sample_size, ask=False
                )
                raise InvalidInput(
                    "The session asks for a test on a sample, which a trial cannot run. "
                    "Choose a model that tests on all rows."
                )
            self._leases[key] = _Lease(session, test, time.monotonic()) if test else None
        return self._leases[key]

    def _join(self, study: Study) -> Session:
        """As a new worker. The study holds the session's id, so it can be resumed or shared."""
        worker = f"optuna-{uuid4().hex[:12]}"
        with self._starting:
            recommender = self._recommender or connect(self._scenario, url=self._url)
            self._recommender = recommender
            if known := study.user_attrs.get(_SESSION_ATTRIBUTE):
                with contextlib.suppress(NotFound):  # an Advisor's sessions end with its process
                    return recommender.join_session(known, worker=worker)
            session = self._start(recommender, study, worker)
            study.set_user_attr(_SESSION_ATTRIBUTE, str(session.id))
            return session

    def _start(self, recommender: Recommender, study: Study, worker: str) -> Session:
        scenario = recommender.scenario
        if [direction.name.lower() for direction in study.directions] != [scenario.direction]:
            raise InvalidInput(
                f"The scenario {scenario.name!r} is to {scenario.direction} {scenario.metric} "
                f"alone. Create the study with direction={scenario.direction!r}."
            )
        request: dict[str, Any] = {"cost": "tests", **self._request, "worker": worker, "ask": False}
        session = recommender.start_session(**request)
        for warning in session.step.warnings:
            warnings.warn(warning, stacklevel=2)
        _post_earlier_results(session, study)
        return session


def _post_earlier_results(session: Session, study: Study) -> None:
    """So that a new session goes on where the study's last one stopped."""
    for trial in study.get_trials(deepcopy=False):
        result = trial.system_attrs.get(_RESULT_ATTRIBUTE)
        if result and result["status"] != "cancelled":
            with contextlib.suppress(InvalidInput):  # this history lacks the algorithm
                session.tell(**result, ask=False, replace=True)


def _as_value_of(distribution: Any, value: Any) -> Any:
    """The distribution's own spelling of a value, which may have been through a text file."""
    if isinstance(distribution, CategoricalDistribution):
        alike = (c for c in distribution.choices if c == value or str(c) == str(value))
        return next(alike, _UNAVAILABLE)
    try:
        number = float(value)
    except (TypeError, ValueError):
        return _UNAVAILABLE
    if not distribution.low <= number <= distribution.high:
        return _UNAVAILABLE
    if isinstance(distribution, IntDistribution):
        return int(number) if number.is_integer() else _UNAVAILABLE
    return number


def _status_of(
    lease: _Lease, trial: FrozenTrial, state: TrialState, values: Sequence[float] | None
) -> str:
    if not lease.fits:
        return "not_applicable"
    for name in trial.params.keys() & lease.values.keys():
        if trial.params[name] != _as_value_of(trial.distributions[name], lease.values[name]):
            # Optuna asks no sampler about a range of one value, or about an enqueued value.
            return "not_applicable" if trial.distributions[name].single() else "cancelled"
    if state == TrialState.PRUNED:
        return "other"
    return "ok" if values and math.isfinite(values[0]) else "crash"
