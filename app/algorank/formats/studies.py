"""Optuna's studies as plain data, which can be uploaded and read where Optuna is not installed."""

import contextlib
import math
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from numbers import Real
from typing import TYPE_CHECKING, Any, Literal, Self

import pydantic
from pydantic import BaseModel, FiniteFloat, JsonValue

from algorank.contract.common import Time
from algorank.core.configuration import plain
from algorank.core.spaces.inference import Point, widen
from algorank.core.spaces.space import Categorical, Distribution, Float, Int
from algorank.core.times import to_time
from algorank.errors import InvalidInput
from algorank.records import Direction, typed_text

if TYPE_CHECKING:
    from optuna import Study
    from optuna.distributions import BaseDistribution
    from optuna.trial import FrozenTrial

CONSTRAINTS_ATTRIBUTE = "constraints"  # where Optuna keeps a trial's, alone or before `:name`
CONSTRAINT_PREFIX = "constraint_"  # of their names as metrics
GROUP_ATTRIBUTE, TIME_ATTRIBUTE = "algorank_group", "algorank_time"  # a study's user attributes

Ending = Literal["ok", "pruned", "crash"]
_ENDINGS: dict[str, Ending] = {"COMPLETE": "ok", "PRUNED": "pruned", "FAIL": "crash"}


class PastTrial(BaseModel):
    number: int
    status: Ending
    parameters: dict[str, JsonValue]
    values: list[FiniteFloat | None]  # of the objectives; a pruned trial's last report
    attributes: dict[str, FiniteFloat]  # the user attributes that are numbers
    constraints: dict[str, FiniteFloat]  # met at 0 or less
    started: datetime | None
    runtime: FiniteFloat | None

    @classmethod
    def of(cls, trial: "FrozenTrial") -> Self:
        """From a trial that has ended. One whose first value is infinite has crashed."""
        status, values = _ENDINGS[trial.state.name], trial.values or []
        if status == "pruned" and not values and trial.last_step is not None:
            values = [trial.intermediate_values[trial.last_step]]
        finite = [value if math.isfinite(value) else None for value in values]
        return cls(
            number=trial.number,
            status="crash" if status == "ok" and finite[:1] in ([], [None]) else status,
            parameters=plain(trial.params),
            values=finite,
            attributes=_numbers(trial.user_attrs),
            constraints=_numbers(_constraints(trial.system_attrs)),
            started=trial.datetime_start,
            runtime=None if trial.duration is None else trial.duration.total_seconds(),
        )


class PastStudy(BaseModel):
    name: str
    directions: list[Direction] = pydantic.Field(min_length=1)
    metric_names: list[str] | None
    distributions: dict[str, Distribution]  # each wide enough for all trials
    trials: list[PastTrial]
    unfinished: int = 0  # how many more are running or waiting
    group: str | None = None
    time: Time | None = None

    @classmethod
    def of(cls, study: "Study") -> Self:
        trials = study.get_trials(deepcopy=False)
        ended = [trial for trial in trials if trial.state.is_finished()]
        return cls(
            name=study.study_name,
            directions=directions_of(study),
            metric_names=study.metric_names,
            distributions={
                name: widest
                for name, asked in distributions_asked(ended).items()
                if (widest := cover(asked))
            },
            trials=[PastTrial.of(trial) for trial in ended],
            unfinished=len(trials) - len(ended),
            **_origin(study),
        )


class PastStudies(BaseModel):
    optuna_studies: list[PastStudy]  # its JSON is recognised by this key


def objective_name(place: int) -> str:
    """Of an objective that the study does not name."""
    return f"values_{place}" if place else "value"


def points_of(trials: Sequence[PastTrial]) -> list[list[Point]]:
    """As `infer_space` takes them. A trial that gave no value may not have asked for everything."""
    whole: list[Point] = [trial.parameters for trial in trials if trial.values]
    cut_short: list[list[Point]] = [[trial.parameters] for trial in trials if not trial.values]
    return [whole, *cut_short]


def directions_of(study: "Study") -> list[Direction]:
    return ["maximize" if each.name == "MAXIMIZE" else "minimize" for each in study.directions]


def distributions_asked(trials: Iterable["FrozenTrial"]) -> dict[str, list["BaseDistribution"]]:
    """For each parameter, its distribution in each trial that has it."""
    asked: dict[str, list[BaseDistribution]] = {}
    for trial in trials:
        for name, distribution in trial.distributions.items():
            asked.setdefault(name, []).append(distribution)
    return asked


def cover(distributions: Sequence["BaseDistribution"]) -> Distribution | None:
    """Ours for all of these. None if they are past the limits of a space, as a 64-bit seed is."""
    widest, previous = None, None
    for distribution in distributions:
        if distribution != previous:
            with contextlib.suppress(pydantic.ValidationError):
                ours = _translated(distribution)
                widest = widen(widest, ours) if widest else ours
        previous = distribution
    return widest


def _origin(study: "Study") -> dict[str, Any]:
    group, time = map(study.user_attrs.get, (GROUP_ATTRIBUTE, TIME_ATTRIBUTE))
    try:
        return {"group": None if group is None else str(group), "time": time and to_time(time)}
    except ValueError as error:
        raise InvalidInput(f"The {TIME_ATTRIBUTE} of {study.study_name!r}: {error}.") from None


def _translated(distribution: Any) -> Distribution:
    if hasattr(distribution, "choices"):
        choices = {typed_text(choice): choice for choice in plain(distribution.choices)}
        return Categorical(choices=tuple(choices.values()))
    kind = Int if isinstance(distribution.low, int) else Float
    return kind(**{name: getattr(distribution, name) for name in ("low", "high", "log", "step")})


def _constraints(system_attributes: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a sampler's `constraints_func` by position, and of `set_constraint` by name."""
    found: dict[object, Any] = dict(enumerate(system_attributes.get(CONSTRAINTS_ATTRIBUTE) or ()))
    for key, value in system_attributes.items():
        kind, _, name = key.partition(":")
        if kind == CONSTRAINTS_ATTRIBUTE and name:
            found[name] = value
    return {f"{CONSTRAINT_PREFIX}{name}": value for name, value in found.items()}


def _numbers(values: Mapping[str, Any]) -> dict[str, float]:
    numbers = {}
    for name, value in values.items():
        with contextlib.suppress(OverflowError):  # a hash kept as a whole number
            if isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value):
                numbers[str(name)] = float(value)
    return numbers
