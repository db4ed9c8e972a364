"""The service itself: its health, its methods and its keys."""

from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from pydantic import Field

from algorank.contract.common import Answer, Name, Request

Role = Literal["read", "write", "admin"]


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


class Key(Answer):
    id: UUID
    name: str
    role: Role
    created_at: datetime
    revoked_at: datetime | None


class IssuedKey(Key):
    key: str = Field(description="Shown this once: only its hash is stored.")
