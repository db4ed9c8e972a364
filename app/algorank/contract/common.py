"""Base classes and field types of the contract."""

from datetime import datetime
from typing import Annotated, Generic, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, Strict

from algorank.core.times import to_last_time, to_time

INT32_MAX = 2**31 - 1
MAX_SECONDS = 1e9
NO_EFFECT = "X-Had-No-Effect"  # on a 503: nothing was done, so any request may be sent again
SCENARIO_NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$"

Name = Annotated[str, Field(min_length=1)]
Number = Annotated[float, Strict()]
Seconds = Annotated[float, Strict(), Field(ge=0, le=MAX_SECONDS)]
Index = Annotated[int, Field(ge=0, le=INT32_MAX)]
Count = Annotated[int, Field(ge=1, le=INT32_MAX)]
Metafeatures = dict[Name, float | None]
Time = Annotated[datetime, BeforeValidator(to_time, json_schema_input_type=str)]
LastTime = Annotated[datetime, BeforeValidator(to_last_time, json_schema_input_type=str)]

GROUP = "Whose data it is, such as a customer's name."
TIME = "Of when the data is: an ISO 8601 date or time, in UTC unless it has an offset."


class Request(BaseModel):
    """What a client sends. An unknown field is refused, since it is most likely a typo."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class DatasetFilter(Request):
    dataset: Name | None = None
    group: Name | None = None
    since: Time | None = None
    until: LastTime | None = None


class Answer(BaseModel):
    """What the server sends. Clients ignore unknown fields, so later releases may add some."""

    model_config = ConfigDict(json_schema_serialization_defaults_required=True)


ItemT = TypeVar("ItemT")


class Page(Answer, Generic[ItemT]):
    items: list[ItemT]
    next_cursor: str | None = Field(None, description="Pass it as `cursor` for the next page.")


class Fault(Answer):
    field: str
    message: str


class Problem(Answer):
    """An RFC 9457 problem document."""

    type: str = "about:blank"
    title: str
    status: int
    detail: str = Field(description="The cause and the remedy.")
    errors: list[Fault] = Field([], description="The fields at fault, if any.")
