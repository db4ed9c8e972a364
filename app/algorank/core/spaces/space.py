"""A search space: for each parameter, the values that it may take and when it applies.

```json
{"booster": {"type": "categorical", "choices": ["gbtree", "gblinear"]},
 "eta": {"type": "float", "low": 0.001, "high": 1, "log": true, "when": {"booster": ["gbtree"]}}}
```
"""

import json
import math
from collections.abc import Iterable, Mapping
from decimal import Decimal
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Any, Literal, Self, TypeGuard

import pydantic
from pydantic import Field, JsonValue, StrictFloat, StrictInt

from algorank.errors import InvalidInput, quote_names
from algorank.records import typed_text

MAX_PARAMETERS = 200
MAX_CHOICES = 2000  # of all parameters together
Values = Annotated[tuple[JsonValue, ...], Field(min_length=1, max_length=MAX_CHOICES)]
_DIGITS = 5
_LARGEST_INT = 2**53  # past it, floats and JSON readers lose digits
Whole = Annotated[StrictInt, Field(ge=-_LARGEST_INT, le=_LARGEST_INT)]


class _Distribution(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    when: dict[str, Values] = Field(
        {}, description="It applies only where each of these parameters has one of these values."
    )


class _Interval(_Distribution):
    """Both bounds are included. A step counts from `low`."""

    low: float
    high: float
    log: bool = False
    step: float | None = None

    @pydantic.model_validator(mode="after")
    def _check_bounds(self) -> Self:
        if self.low > self.high:
            raise ValueError(f"low ({self.low:g}) must not be above high ({self.high:g})")
        if self.log and self.low <= 0:
            raise ValueError("low must be above 0 if log is set")
        if self.log and self.step != type(self).model_fields["step"].default:
            raise ValueError("log and step cannot both be set")
        width = self.high / self.low if self.log else (self.high - self.low) / (self.step or 1)
        if math.isinf(width):
            raise ValueError("low and high are too far apart")
        return self

    def __str__(self) -> str:
        steps = f" in steps of {self.step}" if self.step else ""
        return f"from {self.low} to {self.high}{steps}"

    @cached_property
    def last_step(self) -> int:
        low, high, step = (Decimal(repr(each)) for each in (self.low, self.high, self.step or 1))
        return math.floor((high - low) / step)

    def unrounded(self, share: Any) -> Any:
        """The value at this share of the way from `low` to `high`. It takes arrays too."""
        low, high = self.low, self.high
        return low * (high / low) ** share if self.log else low + (high - low) * share

    def _at(self, share: float) -> float:
        return self._bounded(float(self.unrounded(share)))

    def _bounded(self, value: float) -> float:
        return min(max(value, float(self.low)), float(self.high))  # rounding may overshoot


class Float(_Interval):
    type: Literal["float"] = "float"
    low: StrictFloat
    high: StrictFloat
    step: Annotated[StrictFloat, Field(gt=0)] | None = None

    def value_at(self, share: float) -> float:
        """From `low` at 0 to `high` at 1, or the nearest step."""
        value = self._at(share)
        if self.step is not None:
            return self._after(min(round((value - self.low) / self.step), self.last_step))
        if not self.low < value < self.high:
            return value
        # Further digits would change no score, and only make the point's name longer.
        width = min(self.high - self.low, value) if self.log else self.high - self.low
        return self._bounded(round(value, _DIGITS - math.floor(math.log10(width))) + 0.0)

    def values(self) -> Iterable[float]:
        """Every step, or without steps both ends."""
        if self.step is None:
            return dict.fromkeys([float(self.low), float(self.high)])
        return map(self._after, range(self.last_step + 1))

    def _after(self, steps: int) -> float:
        """In decimals, so that three steps of 0.1 are the 0.3 that the user would type."""
        return float(Decimal(repr(self.low)) + Decimal(repr(self.step)) * steps)

    def typed(self, value: object) -> object:
        return float(value) if is_number(value) and self.low <= value <= self.high else value

    def __contains__(self, value: object) -> bool:
        if not is_number(value) or not self.low <= value <= self.high:
            return False
        steps = (value - self.low) / self.step if self.step else 0
        return math.isclose(steps, round(steps), abs_tol=1e-8)


class Int(_Interval):
    type: Literal["int"] = "int"
    low: Whole
    high: Whole
    step: Annotated[Whole, Field(ge=1)] = 1

    def value_at(self, share: float) -> int:
        """From `low` at 0 to `high` at 1, at the nearest step."""
        if self.step == 1:
            return round(self._at(share))
        steps = round((self._at(share) - self.low) / self.step)
        return self.low + self.step * min(steps, self.last_step)

    def values(self) -> Iterable[int]:
        return range(self.low, self.high + 1, self.step)

    def typed(self, value: object) -> object:
        return int(value) if isinstance(value, float) and value.is_integer() else value

    def __contains__(self, value: object) -> bool:
        if not is_number(value) or not self.low <= value <= self.high:
            return False
        return (value - self.low) % self.step == 0


class Categorical(_Distribution):
    type: Literal["categorical"] = "categorical"
    choices: Values

    @pydantic.model_validator(mode="after")
    def _check_choices(self) -> Self:
        try:
            json.dumps(self.choices, allow_nan=False)
        except ValueError:
            raise ValueError("numbers among the choices must be finite") from None
        if len(set(map(typed_text, self.choices))) < len(self.choices):
            raise ValueError("a choice is listed twice")
        return self

    def value_at(self, share: float) -> JsonValue:
        """Each choice has an equal part of the interval from 0 to 1."""
        count = len(self.choices)
        return self.choices[min(max(int(share * count), 0), count - 1)]

    def values(self) -> Iterable[JsonValue]:
        return self.choices

    def position(self, value: object) -> int | None:
        """Some languages write 1.0 as 1, so a number stands for the choice that it equals."""
        found = self._positions.get(_key(value))
        if found is None and is_number(value):
            return next((at for at, each in enumerate(self.choices) if _same(each, value)), None)
        return found

    def typed(self, value: object) -> object:
        return value if (at := self.position(value)) is None else self.choices[at]

    def __contains__(self, value: object) -> bool:
        return _key(value) in self._positions

    @cached_property
    def _positions(self) -> dict[object, int]:
        return {_key(choice): at for at, choice in enumerate(self.choices)}

    def __str__(self) -> str:
        return f"one of {quote_names(self.choices)}"


Distribution = Annotated[Float | Int | Categorical, Field(discriminator="type")]


class Space(pydantic.RootModel[dict[Annotated[str, Field(min_length=1)], Distribution]]):
    """Parameters by name. `root` is the plain mapping, and `model_dump` gives the JSON form."""

    model_config = pydantic.ConfigDict(frozen=True)

    @pydantic.model_validator(mode="after")
    def _check_conditions(self) -> Self:
        if not 1 <= len(self.root) <= MAX_PARAMETERS:
            raise ValueError(f"it needs 1 to {MAX_PARAMETERS} parameters, and has {len(self.root)}")
        if sum(len(getattr(each, "choices", ())) for each in self.root.values()) > MAX_CHOICES:
            raise ValueError(f"its parameters have more than {MAX_CHOICES:,} choices in all")
        for name, distribution in self.root.items():
            for parent, values in distribution.when.items():
                if parent not in self.root:
                    raise ValueError(f"{name!r} depends on {parent!r}, which is not in the space")
                if impossible := [value for value in values if value not in self.root[parent]]:
                    raise ValueError(
                        f"{name!r} depends on {parent!r} being {impossible[0]!r}, which it never is"
                    )
        try:
            TopologicalSorter({name: each.when for name, each in self.root.items()}).prepare()
        except CycleError as error:
            circle = quote_names(sorted(set(error.args[1])))
            raise ValueError(f"the conditions of {circle} go in a circle") from None
        return self

    def is_active(self, name: str, parameters: Mapping[str, Any]) -> bool:
        """Whether the condition of this parameter holds, given the active ones."""
        return all(
            parent in parameters and any(_same(parameters[parent], each) for each in values)
            for parent, values in self.root[name].when.items()
        )

    def check(self, parameters: Mapping[str, Any]) -> dict[str, Any]:
        """A point of the space, with each value in its distribution's type, so it has one name.

        A parameter may be absent, since a define-by-run objective need not ask for all of them.
        """
        if unknown := [name for name in parameters if name not in self.root]:
            raise InvalidInput(
                f"parameters: the space has no parameter {quote_names(unknown)}. "
                f"It has {quote_names(self.root)}."
            )
        checked = {}
        for name, value in parameters.items():
            distribution = self.root[name]
            if (typed := distribution.typed(value)) not in distribution:
                raise InvalidInput(f"parameters: {name!r} must be {distribution}, not {value!r}.")
            checked[name] = typed
        for name in checked:
            if not self.is_active(name, checked):
                when = self.root[name].when.items()
                condition = " and ".join(f"{p!r} is {' or '.join(map(repr, v))}" for p, v in when)
                raise InvalidInput(f"parameters: {name!r} applies only where {condition}.")
        return checked


def parse_space(space: Space | Mapping[str, Any]) -> Space:
    """From the JSON form. The error names the parameter that is at fault."""
    try:
        return Space.model_validate(space)
    except pydantic.ValidationError as error:
        fault = error.errors()[0]
        steps = fault["loc"]  # the parameter, its type, and the field
        place = f" at {'.'.join(map(str, [steps[0], *steps[2:3]]))}" if steps else ""
        cause = fault["msg"].removeprefix("Value error, ")
        if fault["type"].startswith("union_tag"):
            cause = "type must be float, int or categorical"
        raise InvalidInput(f"The search space is not valid{place}: {cause}.") from None


def is_number(value: object) -> TypeGuard[float]:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _same(one: object, other: object) -> bool:
    if is_number(one) and is_number(other):
        return one == other
    return typed_text(one) == typed_text(other)


def _key(value: object) -> object:
    """Most choices are text, which needs no encoding to tell it from other types."""
    return value if isinstance(value, str) else (typed_text(value),)
