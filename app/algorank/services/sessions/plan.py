"""All that is fixed when a session starts."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

import sqlalchemy as sa
from pydantic import BaseModel

from algorank.contract.rankings import Question
from algorank.contract.sessions import Best, Budget, Cost
from algorank.core.arrays import Mask
from algorank.core.model import Model
from algorank.core.query import Query
from algorank.db.store import Store
from algorank.db.tables import scenarios, sessions
from algorank.errors import NotFound
from algorank.records import Direction
from algorank.services.models import load_model
from algorank.services.paging import Row
from algorank.services.questions import candidates_of, query_of
from algorank.services.sessions.ledger import Ledger

SESSIONS = sa.select(sessions, scenarios.c.name.label("scenario")).join(scenarios)


class Plan(BaseModel):
    """Stored as JSON, so a field that a later release adds needs a default."""

    question: Question
    metric: str
    direction: Direction
    cost: Cost
    budget: Budget
    lease_seconds: float
    allow_samples: bool
    dataset: str | None
    warnings: list[str]

    @property
    def sign(self) -> int:
        return 1 if self.direction == "maximize" else -1


@dataclass(frozen=True)
class Heading:
    id: UUID
    scenario: str
    model: UUID
    created_at: datetime
    plan: Plan

    @classmethod
    def of(cls, row: Row) -> "Heading":
        return cls(row.id, row.scenario, row.model_id, row.created_at, Plan(**row.plan))

    def summary(self, ledger: Ledger, published_as: str | None) -> dict[str, Any]:
        """The fields of a `SessionSummary`, but for its state."""
        best = ledger.best
        return {
            "id": self.id,
            "scenario": self.scenario,
            "model": self.model,
            "metric": self.plan.metric,
            "direction": self.plan.direction,
            "cost": self.plan.cost,
            "dataset": published_as or self.plan.dataset,
            "published": published_as is not None,
            "created_at": self.created_at,
            "tests": len(ledger.results),
            "compute_seconds": ledger.compute_seconds,
            "best": best and Best(algorithm=best.algorithm, score=best.score),
        }


@dataclass(frozen=True)
class Setting:
    """A heading in the terms of its model. It holds no model, so the cache can drop that."""

    heading: Heading
    query: Query
    candidates: Mask

    @classmethod
    def of(cls, heading: Heading, model: Model) -> "Setting":
        question, history = heading.plan.question, model.history
        return cls(heading, query_of(question, history), candidates_of(question, history))


def load_setting(store: Store, session: UUID) -> tuple[Setting, Model]:
    """Call it outside any transaction, since it may need a connection."""

    def read() -> tuple[Setting, int]:
        with store.transaction() as connection:
            heading = read_heading(connection, session)
        setting = Setting.of(heading, load_model(store, heading.model).model)
        # Methods keep a few vectors for each query.
        size = 8 * len(heading.plan.model_dump_json()) + 64 * len(setting.candidates) + 2**16
        return setting, size

    setting = store.cache.get(session, read)
    return setting, load_model(store, setting.heading.model).model


def read_heading(connection: sa.Connection, session: UUID) -> Heading:
    if (row := connection.execute(SESSIONS.where(sessions.c.id == session)).first()) is None:
        raise no_such_session(session)
    return Heading.of(row)


def no_such_session(session: UUID) -> NotFound:
    return NotFound(f"There is no session {session}. GET /v1/scenarios/NAME/sessions lists them.")
