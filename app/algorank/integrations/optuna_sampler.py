"""An Optuna sampler whose trials are the tests of a session."""

import math
import threading
import time
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

from optuna import Study
from optuna.distributions import BaseDistribution, CategoricalDistribution, IntDistribution
from optuna.samplers import BaseSampler, TPESampler
from optuna.trial import FrozenTrial, TrialState

from algorank.client.client import Client
from algorank.contract.sessions import NextTest
from algorank.errors import InvalidInput
from algorank.interface.session import Session

_SESSION_ATTRIBUTE = "algorank_session"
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
    the algorithm does not set, and all trials after the session's end. `request` holds the fields
    of a new session, such as `metafeatures` and `budget`.
    """

    def __init__(
        self,
        scenario: str,
        *,
        url: str | None = None,
        fallback: BaseSampler | None = None,
        **request: Any,
    ) -> None:
        self._scenario, self._url, self._request = scenario, url, request
        self._fallback = fallback or TPESampler()
        self._client: Client | None = None
        self._leases: dict[tuple[str, int], _Lease | None] = {}
        self._starting = threading.Lock()

    def __getstate__(self) -> dict[str, Any]:
        """Studies get pickled, and a connection or a lock cannot be."""
        return {**vars(self), "_client": None, "_leases": {}, "_starting": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _starting=threading.Lock())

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
            lease.session.tell(
                lease.test.algorithm,
                values[0] if values and status == "ok" else None,
                runtime=time.monotonic() - lease.started,
                status=status,
                ask=False,
            )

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
        with self._starting:
            client = self._client = self._client or Client(self._url)
            if _SESSION_ATTRIBUTE not in study.user_attrs:
                study.set_user_attr(_SESSION_ATTRIBUTE, self._start(client, study))
        worker = f"optuna-{uuid4().hex[:12]}"
        return client.join_session(study.user_attrs[_SESSION_ATTRIBUTE], worker=worker)

    def _start(self, client: Client, study: Study) -> str:
        scenario = client.scenario(self._scenario)
        if [direction.name.lower() for direction in study.directions] != [scenario.direction]:
            raise InvalidInput(
                f"The scenario {scenario.name!r} is to {scenario.direction} {scenario.metric} "
                f"alone. Create the study with direction={scenario.direction!r}."
            )
        request = {"cost": "tests", **self._request, "ask": False}
        session = client.start_session(self._scenario, **request)
        for warning in session.step.warnings:
            warnings.warn(warning, stacklevel=2)
        return str(session.id)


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
