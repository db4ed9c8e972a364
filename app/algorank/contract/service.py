"""The service itself: its health, its methods and its keys."""

from datetime import UTC, datetime
from typing import Annotated, Any, Literal, Self
from uuid import UUID

from pydantic import Field, model_validator

from algorank.contract.common import SCENARIO_NAME_PATTERN, Answer, Name, Request, Time

Role = Literal["read", "session", "write", "admin"]  # each may do all that those before it may
MOST_SCENARIOS = 1000  # of one key


class Health(Answer):
    status: Literal["ok"] = "ok"
    version: str
    database: bool = True
    worker: bool = Field(description="Whether a worker is alive to run fits and imports.")


class MethodInfo(Answer):
    name: str
    description: str
    options: dict[str, Any] = Field(description="A JSON Schema.")


class NewKey(Request):
    name: Name
    role: Role
    scenarios: list[Annotated[str, Field(pattern=SCENARIO_NAME_PATTERN)]] | None = Field(
        None, min_length=1, max_length=MOST_SCENARIOS, description="The only ones that it is for."
    )
    expires_at: Time | None = None

    @model_validator(mode="after")
    def _is_of_use(self) -> Self:
        if self.scenarios and self.role == "admin":
            raise ValueError("an admin key can make any key, so leave out scenarios or use write")
        if self.expires_at and self.expires_at <= datetime.now(UTC):
            raise ValueError("expires_at has passed. Give a time to come")
        return self


class Key(Answer):
    id: UUID
    name: str
    role: Role
    created_at: datetime
    revoked_at: datetime | None
    scenarios: list[str] | None = Field(None, description="Null for all.")
    expires_at: datetime | None = None
    last_used_at: datetime | None = Field(None, description="To within a minute.")


class IssuedKey(Key):
    key: str = Field(description="Shown this once: only its hash is stored.")
