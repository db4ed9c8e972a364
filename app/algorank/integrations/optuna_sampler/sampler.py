"""The hooks that Optuna calls, and who answers each: the session, or the fallback."""

import copy
import inspect
import math
import sys
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date, datetime
from typing import Any, Self
from uuid import UUID
from weakref import WeakKeyDictionary

from optuna import Study
from optuna.distributions import BaseDistribution
from optuna.samplers import BaseSampler, TPESampler
from optuna.trial import FrozenTrial, TrialState

from algorank.connect import connect
from algorank.errors import InvalidInput
from algorank.formats.studies import CONSTRAINTS_ATTRIBUTE, PastStudies, objective_name
from algorank.integrations.optuna_sampler.goal import Constraints, measurements, violations
from algorank.integrations.optuna_sampler.link import StudyLink, limits_of
from algorank.integrations.optuna_sampler.notes import (
    Claim,
    ended_trial,
    note_trial,
    stored_trial,
    study_note,
    trial_note,
    whole_study,
)
from algorank.integrations.optuna_sampler.past import StudySource, advisor_for, gather
from algorank.integrations.optuna_sampler.values import NO_VALUE
from algorank.interface.bodies import Budget, Rows, keywords
from algorank.interface.recommender import Recommender
from algorank.records import Cost, Scalar, Task

ConstraintsFunc = Callable[[FrozenTrial], Sequence[float]]
_STORED = ("_scenario", "_url", "_request", "_fallback", "_constraints_func", "_past")


class AlgorankSampler(BaseSampler):
    """Answers `trial.suggest_*` with the parameters that a session asks for.

    On a history with a space, and from `from_studies`, it searches the objective's own space.
    Otherwise each trial runs one of the history's algorithms, and a parameter called "algorithm"
    gets its name.

    Parameters
    ----------
    scenario : the history to learn from, as a name or an `Advisor`
    url : by default ALGORANK_URL. The key comes from ALGORANK_API_KEY.
    fallback : draws what the session does not set, and all trials after its end; by default TPE.
        Its hooks run only for trials that it has a part in.
    seed : the same history, objective and seed give the same trials
    constraints_func : as in Optuna's samplers, a trial's values that must all be 0 or less
    constraints : bounds on objectives, user attributes or the runtime, by name
    metric, objectives : the scenario's names for the study's first objective and for the others
    space : the one that the objective is expected to have; by default the scenario's
    cost : "seconds" prefers trials that end sooner
    budget : limits such as `{"tests": 10}`, which count all of the study's trials that were posted.
        Afterwards `fallback` draws the trials, and no server is needed.
    group, time : whose data the study has, and of when. It keeps them as the user attributes
        `algorank_group` and `algorank_time`, which `from_studies` and an import read.
    metafeatures, columns, curves, rows, traits, task : describe the dataset, as in `Advisor.rank`
    candidates, exclude, first, model, lease_seconds, dataset : as in `Advisor.start_session`
    """

    _connected: Recommender | None
    # A pickle from 0.1.0 has neither of these.
    _constraints_func: ConstraintsFunc | None = None
    _past: str | None = None  # the studies of `from_studies`, as JSON

    def __init__(
        self,
        scenario: str | Recommender,
        *,
        url: str | None = None,
        fallback: BaseSampler | None = None,
        seed: int | None = None,
        constraints_func: ConstraintsFunc | None = None,
        constraints: Constraints | None = None,
        metric: str | None = None,
        objectives: Sequence[str] | None = None,
        space: Mapping[str, Any] | None = None,
        group: str | None = None,
        time: date | str | None = None,
        first: Sequence[str | Mapping[str, Any]] | None = None,
        metafeatures: Mapping[str, float | None] | None = None,
        columns: Rows | None = None,
        curves: Rows | None = None,
        rows: int | None = None,
        traits: Mapping[str, Scalar] | None = None,
        candidates: Sequence[str] | None = None,
        exclude: Sequence[str] | None = None,
        task: Task | None = None,
        model: UUID | str | None = None,
        cost: Cost | None = "tests",
        budget: Budget | None = None,
        lease_seconds: float | None = None,
        dataset: str | None = None,
    ) -> None:
        self._scenario, self._url = scenario, url
        self._request: dict[str, Any] = keywords(locals(), "url", "fallback", "constraints_func")
        self._request["cost"] = cost  # None stays, since one that is left out means "tests" here
        self._fallback = fallback or TPESampler(seed=seed)
        self._constraints_func = constraints_func
        self._disconnect()

    @classmethod
    def from_studies(
        cls,
        studies: StudySource | Iterable[StudySource],
        *,
        fallback: BaseSampler | None = None,
        seed: int | None = None,
        constraints_func: ConstraintsFunc | None = None,
        constraints: Constraints | None = None,
        group: str | None = None,
        time: date | str | None = None,
        cost: Cost = "tests",
        budget: Budget | None = None,
    ) -> Self:
        """A sampler that learns from past studies, and needs no server.

        `studies` is one or several of: a study, a storage, a storage's URL, or the path of an
        SQLite or journal file. They are read now, and not changed. What was best in a past study
        counts as best, whether that maximised or minimised. The keywords are those of the class.
        """
        sampler = cls(
            "past studies", metric=objective_name(0), **keywords(locals(), "cls", "studies")
        )
        sampler._past = gather(studies).model_dump_json()
        return sampler

    def __getstate__(self) -> dict[str, Any]:
        """Studies get pickled, and a connection or a lock cannot be."""
        return {name: getattr(self, name) for name in _STORED}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({name: state[name] for name in _STORED if name in state})
        self._disconnect()

    def reseed_rng(self) -> None:
        self._fallback.reseed_rng()

    def infer_relative_search_space(
        self, study: Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        if self._claim(study, trial):
            return {}
        return self._fallback_for(study, trial).infer_relative_search_space(study, trial)

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        drawn = {}
        if not self._claim(study, trial):
            fallback = self._fallback_for(study, trial)
            drawn = fallback.sample_relative(study, stored_trial(study, trial), search_space)
        return {
            name: drawn[name]
            if name in drawn
            else self.sample_independent(study, trial, name, each)
            for name, each in search_space.items()
        }

    def sample_independent(
        self,
        study: Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        if claim := self._claim(study, trial):
            value = self._link(whole_study(study)).value(claim, param_name, param_distribution)
            if value is not NO_VALUE:
                return value
        fallback = self._fallback_for(study, trial)
        return fallback.sample_independent(study, trial, param_name, param_distribution)

    def after_trial(
        self, study: Study, trial: FrozenTrial, state: TrialState, values: Sequence[float] | None
    ) -> None:
        whole, note = whole_study(study), trial_note(trial)
        if claim := note.get("claim"):
            note_trial(study, trial, {"runtime": max(time.time() - claim["time"], 0.0)})
        if state == TrialState.FAIL and _is_interrupted():
            note_trial(study, trial, {"interrupted": True})
        if note.get("used_fallback"):
            self._fallback.after_trial(study, trial, state, values)
        if state != TrialState.FAIL:
            self._store_constraints(whole, trial, _as_ended(whole, trial, state, values))
        if claim or not self._is_finished(whole):
            self._link(whole).post(whole, _as_ended(whole, trial, state, values))

    def _claim(self, study: Study, trial: FrozenTrial) -> Claim | None:
        """Taken at the first suggestion, so that an enqueued trial holds up no test."""
        whole, note = whole_study(study), trial_note(stored_trial(study, trial))
        if "claim" in note:
            return note["claim"]
        claim = None if self._is_finished(whole) else self._link(whole).claim(whole, trial)
        if claim is None:
            note_trial(study, trial, {"claim": None})
        return claim

    def _fallback_for(self, study: Study, trial: FrozenTrial) -> BaseSampler:
        """Its hooks run only for the trials that it has a part in."""
        if not trial_note(stored_trial(study, trial)).get("used_fallback"):
            note_trial(study, trial, {"used_fallback": True})
            self._fallback.before_trial(study, trial)
        return self._fallback

    def _store_constraints(self, study: Study, trial: FrozenTrial, ended: FrozenTrial) -> None:
        """Where Optuna looks for them, so that `best_trial` meets them."""
        bounds = self._request.get("constraints")
        if not (self._constraints_func or bounds):
            return
        found = [float(v) for v in self._constraints_func(trial)] if self._constraints_func else []
        if any(map(math.isnan, found)):
            raise InvalidInput("constraints_func returned NaN.")
        if bounds:
            names = study_note(study).get("objectives") or self._link(study).objectives
            values = measurements(ended_trial(ended), study.metric_names or [], names)
            note_trial(study, trial, {"bounds": [len(found) + at for at in range(len(bounds))]})
            found += violations(bounds, values, ended.state == TrialState.COMPLETE)
        study._storage.set_trial_system_attr(trial._trial_id, CONSTRAINTS_ATTRIBUTE, found)

    def _is_finished(self, study: Study) -> bool:
        return study_note(study).get("finished") == limits_of(self._request)

    def _link(self, study: Study) -> StudyLink:
        with self._connecting:
            if study not in self._links:
                recommender, in_space = self._recommender(study), self._past is not None
                self._links[study] = StudyLink(study, recommender, self._request, in_space)
            return self._links[study]

    def _recommender(self, study: Study) -> Recommender:
        if self._past is not None:
            past = PastStudies.model_validate_json(self._past)
            return advisor_for(study, past, self._request.get("constraints", {}))
        self._connected = self._connected or connect(self._scenario, url=self._url)
        return self._connected

    def _disconnect(self) -> None:
        self._connected = None
        self._links: WeakKeyDictionary[Study, StudyLink] = WeakKeyDictionary()
        self._connecting = threading.Lock()


def _as_ended(
    study: Study, trial: FrozenTrial, state: TrialState, values: Sequence[float] | None
) -> FrozenTrial:
    """Optuna stores a trial's end only after the sampler has seen it."""
    ended = copy.copy(stored_trial(study, trial))
    ended.state, ended.values, ended.datetime_complete = state, values, datetime.now()
    return ended


def _is_interrupted() -> bool:
    """Optuna fails a trial on Ctrl-C as on any error, and keeps the cause in a local variable."""
    causes, frame = [sys.exception()], inspect.currentframe()
    while frame := frame and frame.f_back:
        if frame.f_code.co_name == "_run_trial":
            causes.append(frame.f_locals.get("func_err"))
    return any(isinstance(cause, KeyboardInterrupt) for cause in causes)
