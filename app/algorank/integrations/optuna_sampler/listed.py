"""Trials that run the algorithms which a history lists."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from optuna import Study
from optuna.distributions import BaseDistribution, CategoricalDistribution
from optuna.trial import FrozenTrial

from algorank.errors import quote_names
from algorank.formats.studies import PastTrial
from algorank.integrations.optuna_sampler.notes import Claim, trial_note
from algorank.integrations.optuna_sampler.reports import Report
from algorank.integrations.optuna_sampler.values import NO_VALUE, offered
from algorank.interface.bodies import Body
from algorank.interface.recommender import Recommender
from algorank.records import typed_text

NAME_PARAMETER = "algorithm"


class ListedAlgorithms:
    def __init__(self, recommender: Recommender) -> None:
        self._recommender = recommender
        self._asked: set[str] = set()  # by any trial

    def learn(self, trial: FrozenTrial, ended: PastTrial) -> None:
        self._asked.update(trial.params)

    def within(self, study: Study, fixed: Mapping[str, Any]) -> Body | None:
        """An ask needs no fields. An enqueued trial makes none, since it runs as it is."""
        return None if fixed else {}

    def value(self, claim: Claim, name: str, distribution: BaseDistribution) -> Any:
        if self._asks_for_name(name, distribution):
            return offered(distribution, claim["algorithm"])
        values = claim["parameters"]
        return offered(distribution, values[name]) if name in values else NO_VALUE

    def reports(self, trial: FrozenTrial, result: dict[str, Any]) -> list[Report]:
        """A score is credited to an algorithm only if the trial ran just that."""
        note = trial_note(trial)
        claim = note.get("claim")
        if not claim or "runtime" not in note or note.get("interrupted") or not trial.params:
            return []  # without a runtime, its process died and a heartbeat failed it
        name = claim["algorithm"]
        if not (difference := self._difference(claim, trial)):
            return [Report(name, result)]
        warning = (
            f"{name!r} is skipped, since {difference}. Change the objective, or leave the "
            "algorithm out with `candidates` or `exclude`."
        )
        return [Report(name, {"status": "skipped"}, warning)]

    def _difference(self, claim: Claim, trial: FrozenTrial) -> str | None:
        values = dict(claim["parameters"])
        is_named = self._asks_for_name(NAME_PARAMETER, trial.distributions.get(NAME_PARAMETER))
        if is_named:
            values[NAME_PARAMETER] = claim["algorithm"]
        for name in values.keys() & trial.params.keys():
            distribution = trial.distributions[name]
            wanted = offered(distribution, values[name])
            if wanted is NO_VALUE:
                return f"it has {name}={values[name]!r}, which the objective does not offer"
            if len({distribution.to_internal_repr(v) for v in (wanted, trial.params[name])}) > 1:
                return f"it has {name}={values[name]!r}, but the trial had {trial.params[name]!r}"
        if is_named:
            return None
        if not values and not any(each.keys() & trial.params for each in self._parameters.values()):
            return f"it has no parameters, and the objective does not ask for {NAME_PARAMETER!r}"
        # One that other trials ask for does not apply in this trial's branch.
        unasked = values.keys() - self._asked
        if trial.params.keys() <= values.keys():  # nothing was drawn that could stand for them
            unasked = unasked - self._constants if trial.values else set()
        return f"the objective does not ask for {quote_names(sorted(unasked))}" if unasked else None

    def _asks_for_name(self, name: str, distribution: BaseDistribution | None) -> bool:
        """k-NN has a parameter of this name too, so the choices decide."""
        return (
            name == NAME_PARAMETER
            and isinstance(distribution, CategoricalDistribution)
            and any(str(choice) in self._parameters for choice in distribution.choices)
        )

    @cached_property
    def _parameters(self) -> dict[str, dict[str, Any]]:
        return {each.name: each.parameters for each in self._recommender.algorithms()}

    @cached_property
    def _constants(self) -> set[str]:
        """The parameters that never vary, which an objective may well set without asking."""
        seen: dict[str, set[str]] = {}
        for parameters in self._parameters.values():
            for name, value in parameters.items():
                seen.setdefault(name, set()).add(typed_text(value))
        return {name for name, values in seen.items() if len(values) == 1}
