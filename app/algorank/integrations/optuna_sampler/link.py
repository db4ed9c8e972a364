"""Keeps a session equal to a study, which is the truth: it holds all that was posted."""

import contextlib
import itertools
import re
import threading
import time
import warnings
from collections.abc import Sequence
from typing import Any

from optuna import Study
from optuna.distributions import BaseDistribution
from optuna.trial import FrozenTrial, TrialState

from algorank.contract.sessions import NextTest, SessionDetail
from algorank.core.times import time_text
from algorank.errors import Conflict, InvalidInput, NotFound
from algorank.formats.studies import GROUP_ATTRIBUTE, TIME_ATTRIBUTE, PastTrial
from algorank.integrations.optuna_sampler.goal import StudyGoal
from algorank.integrations.optuna_sampler.listed import ListedAlgorithms
from algorank.integrations.optuna_sampler.notes import (
    SESSION_ATTRIBUTE,
    Claim,
    ended_trial,
    enqueued,
    note_study,
    note_trial,
    trial_note,
)
from algorank.integrations.optuna_sampler.points import PointsOfSpace
from algorank.integrations.optuna_sampler.reports import Report
from algorank.interface.bodies import Body, as_json, given
from algorank.interface.recommender import Recommender
from algorank.interface.session import Session

_WORKER = re.compile(r"optuna-trial-(\d+)(-\d+)?")


def limits_of(request: Body) -> str:
    """What decides when a session ends."""
    return as_json({name: request.get(name) for name in ("budget", "candidates", "space")})


class StudyLink:
    """Each trial is a worker of the session. Whichever process comes next posts what is missing,
    so a link may be lost at any time. It holds no reference to its study, and ends with it.
    """

    def __init__(self, study: Study, recommender: Recommender, request: Body, in_space: bool):
        scenario = recommender.scenario
        self._recommender, self._request = recommender, request
        self._goal = StudyGoal(study, scenario, request)
        space = request.get("space") or (None if "candidates" in request else scenario.space)
        self._tests = (
            PointsOfSpace(recommender, space)
            if space or in_space
            else ListedAlgorithms(recommender)
        )
        self._scenario = scenario.name
        self._own_session: str | None = None
        self._leases: dict[int, Session] = {}  # a handle renews its lease for as long as it lives
        self._ended: dict[int, PastTrial] = {}
        self._reports: dict[int, list[Report]] = {}
        self._lock = threading.Lock()
        self.objectives = self._goal.names
        note_study(study, {"objectives": self.objectives})

    def value(self, claim: Claim, name: str, distribution: BaseDistribution) -> Any:
        return self._tests.value(claim, name, distribution)

    def claim(self, study: Study, trial: FrozenTrial) -> Claim | None:
        """A test for this trial, or None if the session has none to give."""
        with self._lock:
            self._read(study.get_trials(deepcopy=False))
            within = self._tests.within(study, enqueued(trial))
            if within is None:
                return None
            session = self._caught_up(study, within)
            claim = self._ask(study, trial, session, within)
            if claim:
                self._leases[trial.number] = session
            elif session.step.state == "finished":
                note_study(study, {"finished": limits_of(self._request)})
            return claim

    def post(self, study: Study, ending: FrozenTrial) -> None:
        """`ending` is the trial as the study is about to store it."""
        with self._lock:
            self._read([*study.get_trials(deepcopy=False), ending])
            if (within := self._tests.within(study, {})) is not None:
                self._caught_up(study, within)
        for report in self._reports[ending.number]:
            if report.warning:
                warnings.warn(report.warning, stacklevel=2)

    def _read(self, trials: list[FrozenTrial]) -> None:
        for trial in trials:
            if trial.state.is_finished() and trial.number not in self._ended:
                ended = self._ended[trial.number] = ended_trial(trial)
                self._tests.learn(trial, ended)
                self._reports[trial.number] = self._tests.reports(trial, self._goal.result(ended))
                self._leases.pop(trial.number, None)

    def _caught_up(self, study: Study, within: Body) -> Session:
        """The study's session, once it has each ended trial's result and none of their leases."""
        session, details = self._join(study, within)
        holders = {test.algorithm: test.worker for test in details.pending}
        results = {result.algorithm for result in details.results}
        skipped = set(details.skipped)
        for number, reports in self._reports.items():
            for report in reports:
                name, is_skip = report.algorithm, report.fields["status"] == "skipped"
                if name in results or (is_skip and name in skipped):
                    continue
                is_held = _trial_of(holders.get(name)) == number
                session.worker = (is_held and holders.pop(name)) or _worker(number)
                self._tell(session, report)
                (skipped if is_skip else results).add(name)
        for name, worker in holders.items():
            if worker and _trial_of(worker) in self._ended and name not in results:
                session.worker = worker
                session.tell(name, status="cancelled", ask=False)
        return session

    def _tell(self, session: Session, report: Report) -> None:
        try:
            session.tell(report.algorithm, **report.fields, ask=False)
        except (InvalidInput, Conflict) as error:  # such as an algorithm that this history lacks
            warnings.warn(f"A trial is not posted: {error}", stacklevel=2)
            for reports in self._reports.values():
                reports[:] = [each for each in reports if each is not report]

    def _join(self, study: Study, within: Body) -> tuple[Session, SessionDetail]:
        """An `Advisor` knows only the sessions of its own process, so each has one of its own."""
        goal = self._goal.request(self._ended.values())
        for known in dict.fromkeys([study.user_attrs.get(SESSION_ATTRIBUTE), self._own_session]):
            with contextlib.suppress(NotFound):
                if known is None:
                    continue
                session = self._recommender.join_session(known)
                details = session.details()
                if self._suits(details, goal, within):
                    self._own_session = known
                    return session, details
                if not details.pending:
                    session.finish()
        request: dict[str, Any] = {"cost": "tests", **self._request, **goal, **within}
        request |= {"define_by_run": True} if within else {}
        session = self._recommender.start_session(**request, ask=False)
        for warning in session.step.warnings:
            warnings.warn(warning, stacklevel=2)
        self._own_session = str(session.id)
        study.set_user_attr(SESSION_ATTRIBUTE, self._own_session)
        if group := session.step.group:  # for when this study is a past one
            study.set_user_attr(GROUP_ATTRIBUTE, group)
        if of_when := session.step.time:
            study.set_user_attr(TIME_ATTRIBUTE, time_text(of_when))
        return session, session.details()

    def _suits(self, details: SessionDetail, goal: Body, within: Body) -> bool:
        """Not once a trial has set a new constraint, or the scenario has gained a space."""
        wanted = [given(**bounds) for bounds in goal.get("constraints", {}).values()]
        return (
            details.scenario == self._scenario
            and (details.space is not None) == ("space" in within)
            and len(details.constraints) >= len(wanted)
            and all(bounds in details.constraints.values() for bounds in wanted)
        )

    def _ask(
        self, study: Study, trial: FrozenTrial, session: Session, within: Body
    ) -> Claim | None:
        """A test that a trial holds in another session stays leased while this one asks again."""
        set_aside: dict[str, str] = {}
        claim: Claim | None = None
        for attempt in itertools.count():
            session.worker = worker = _worker(trial.number, attempt)
            test = session.ask(**within)
            claim = _as_claim(session, test) if test else None
            note_trial(study, trial, {"claim": claim})  # first, or two could miss each other
            if not claim or not _is_claimed(study, trial, claim, session.step.lease_seconds):
                break
            set_aside[worker] = claim["algorithm"]
        for session.worker, name in set_aside.items():
            session.tell(name, status="cancelled", ask=False)
        if set_aside:
            session.worker = worker
            session.refresh()
        return claim


def _as_claim(session: Session, test: NextTest) -> Claim:
    if test.sample_size is not None:
        session.tell(test.algorithm, status="cancelled", sample_size=test.sample_size, ask=False)
        raise InvalidInput(
            "The session asks for a test on a sample, which a trial cannot run. "
            "Choose a model that tests on all rows."
        )
    return {"algorithm": test.algorithm, "parameters": test.parameters, "time": time.time()}


def _is_claimed(study: Study, trial: FrozenTrial, claim: Claim, lease_seconds: float) -> bool:
    """By another trial, unless that was left running long ago."""
    running: Sequence[FrozenTrial] = study.get_trials(False, states=(TrialState.RUNNING,))
    others = (trial_note(each).get("claim") for each in running if each.number != trial.number)
    return any(
        other["algorithm"] == claim["algorithm"] and claim["time"] - other["time"] < lease_seconds
        for other in others
        if other
    )


def _worker(number: int, attempt: int = 0) -> str:
    return f"optuna-trial-{number}" + (f"-{attempt}" if attempt else "")


def _trial_of(worker: str | None) -> int | None:
    found = _WORKER.fullmatch(worker or "")
    return int(found[1]) if found else None
