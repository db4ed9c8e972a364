"""Chooses a session's tests in a search space."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from algorank.core.sessions.policy import Suggestion, finite
from algorank.core.sessions.state import SessionState, Trial
from algorank.core.spaces.model import Observation, SpaceProposal, SpaceSearch, point_name
from algorank.core.spaces.space import Space
from algorank.errors import InvalidInput
from algorank.records import Algorithm


class SpaceView:
    """One session as a `SpaceModel` sees it. It holds no model, so it may outlive its own."""

    def __init__(self, space: Space, start: SpaceSearch, define_by_run: bool = False) -> None:
        self.space, self._start, self._define_by_run = space, start, define_by_run
        self.retired: frozenset[str] = frozenset()  # since the session began
        # A worker that tells and then asks, or that looks on, poses the same search again.
        self.latest: tuple[tuple[SpaceSearch, str], SpaceProposal] | None = None

    def algorithm(self, name: str | None, parameters: Mapping[str, Any] | None) -> Algorithm:
        if parameters is None:
            raise InvalidInput(
                f"algorithm: this session has handed out no {name!r}. For a point of your own, "
                "post its parameters in place of a name."
            )
        try:
            point = _point(self.space.check(parameters))
        except InvalidInput:
            if not self._define_by_run:
                raise
            point = _point(parameters)
        if name not in (None, point.name):
            raise InvalidInput(
                f"algorithm: these parameters make the name {point.name!r}, not {name!r}. "
                "Give only one of the two."
            )
        return point

    def search(
        self, state: SessionState, pending: Sequence[Trial], seconds_left: float
    ) -> SpaceSearch:
        tested = (trial for trial in state.results.values() if trial.sample_size is None)
        # Points near one that cannot be run, or that never ends, would fare no better. A run that
        # defines its own space also skips a point that it merely changed.
        skipped = () if self._define_by_run else state.skipped.values()
        unfit = (Observation(each.parameters, "not_applicable") for each in skipped)
        dropped = (Observation(each.parameters, "other") for each in state.dropped.values())
        return replace(
            self._start,
            observations=(*map(_observation, tested), *unfit, *dropped),
            pending=tuple(trial.algorithm.parameters for trial in pending),
            excluded=self._start.excluded.union(state.skipped, self.retired),
            seconds_left=seconds_left,
        )


@dataclass(frozen=True, slots=True)
class SpacePolicy:
    propose: Callable[[SpaceSearch], SpaceProposal]
    view: SpaceView
    other_space: str = ""  # as JSON, where `propose` searches another than the view's

    def algorithm(self, name: str | None, parameters: Mapping[str, Any] | None) -> Algorithm:
        return self.view.algorithm(name, parameters)

    def suggest(
        self, state: SessionState, pending: Sequence[Trial], seconds_left: float
    ) -> Suggestion:
        search, latest = self.view.search(state, pending, seconds_left), self.view.latest
        if latest is None or latest[0] != (search, self.other_space):
            latest = self.view.latest = (search, self.other_space), self.propose(search)
        proposal = latest[1]
        return Suggestion(
            None if proposal.parameters is None else _point(proposal.parameters),
            expected_gain=finite(proposal.expected_gain),
            expected_runtime=finite(proposal.expected_runtime),
            expected_loss=finite(proposal.expected_loss),
            exhausted=proposal.exhausted,
            leans_on=proposal.leans_on,
            chance_allowed=finite(proposal.chance_allowed),
        )


def _point(parameters: Mapping[str, Any]) -> Algorithm:
    return Algorithm(point_name(parameters), parameters=dict(parameters))


def _observation(trial: Trial) -> Observation:
    assert trial.status not in ("leased", "cancelled", "skipped", "overtaken", "expired")
    return Observation(
        trial.algorithm.parameters, trial.status, trial.score, trial.runtime, trial.metrics
    )
