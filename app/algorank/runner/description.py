"""The `estimator` description of an algorithm. It is stored in histories, so it only ever grows."""

from collections.abc import Mapping
from typing import Any, Literal, Self

import pydantic

from algorank.errors import InvalidInput

Encoding = Literal["onehot", "ordinal"]
Scaling = Literal["standard", "quantile", "none"]


class _Strict(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Range(_Strict):
    """Where to look for a parameter. Two integers make a range of integers."""

    low: int | float
    high: int | float
    log: bool = False

    @pydantic.model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.low >= self.high or (self.log and self.low <= 0):
            raise ValueError("low must be below high, and above 0 if log is set")
        return self


class Tuning(_Strict):
    ranges: dict[str, Range] = pydantic.Field(min_length=1)
    particles: int = pydantic.Field(6, ge=2, le=1000)
    rounds: int = pydantic.Field(4, ge=1, le=1000)


class Component(_Strict):
    """A class and its arguments. An argument that is an object with a `class` is another one."""

    class_name: str = pydantic.Field(alias="class")
    params: dict[str, Any] = {}


class Description(Component):
    encode: Encoding = "onehot"
    scale: Scaling = "standard"
    tune: Tuning | None = None


def parse_description(estimator: Mapping[str, Any]) -> Description:
    try:
        return Description.model_validate(estimator)
    except pydantic.ValidationError as error:
        raise explain_invalid("The estimator description", error) from None


def explain_invalid(subject: str, error: pydantic.ValidationError) -> InvalidInput:
    first = error.errors()[0]
    place = ".".join(map(str, first["loc"])) or "its top level"
    return InvalidInput(f"{subject} is not valid at {place}: {first['msg']}.")
