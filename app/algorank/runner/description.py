"""The `estimator` description of an algorithm. It is stored in histories, so it only ever grows."""

from collections.abc import Mapping
from typing import Any, Literal

import pydantic

from algorank.core.spaces.space import Space
from algorank.errors import InvalidInput

Encoding = Literal["onehot", "ordinal", "target", "native"]
Scaling = Literal["standard", "quantile", "none"]


class _Strict(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Tuning(_Strict):
    ranges: Space
    particles: int = pydantic.Field(6, ge=2, le=1000)
    rounds: int = pydantic.Field(4, ge=1, le=1000)

    @pydantic.field_validator("ranges", mode="before")
    @classmethod
    def _with_types(cls, ranges: Any) -> Any:
        """Without a `type`, two integers make a range of integers."""
        if not isinstance(ranges, Mapping):
            return ranges
        return {
            name: _typed(span) if isinstance(span, Mapping) else span
            for name, span in ranges.items()
        }

    @pydantic.field_validator("ranges")
    @classmethod
    def _check_unconditional(cls, ranges: Space) -> Space:
        if any(distribution.when for distribution in ranges.root.values()):
            raise ValueError("a swarm sets every parameter, so none can have `when`")
        return ranges


def _typed(span: Mapping[str, Any]) -> dict[str, Any]:
    is_whole = all(isinstance(span.get(bound), int) for bound in ("low", "high"))
    return {"type": "int" if is_whole else "float", **span}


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
