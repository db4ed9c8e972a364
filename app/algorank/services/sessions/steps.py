"""The calls that drive a session. Each is one transaction, and each may be retried."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from algorank.contract.rankings import Question
from algorank.contract.sessions import (
    Budget,
    FinishedTest,
    NewSession,
    PendingTest,
    SessionDetail,
    SessionStep,
    Tell,
)
from algorank.db.store import Store
from algorank.db.tables import models, sessions
from algorank.errors import Conflict, InvalidInput, Unavailable
from algorank.services.model_selection import Choice, choose_model
from algorank.services.questions import columns_of, question_warnings
from algorank.services.sessions.plan import Plan, Setting, load_setting, read_heading
from algorank.services.sessions.referee import Referee
from algorank.services.sessions.turn import take_turn


def start_session(
    store: Store, scenario: str, request: NewSession, idempotency_key: str | None = None
) -> SessionStep:
    choice = choose_model(store, scenario, request, request.cost)
    model, digest = choice.loaded.model, hashlib.sha256(request.model_dump_json().encode())
    row = insert(sessions).values(
        scenario_id=choice.scenario.id,
        model_id=choice.loaded.id,
        plan=_plan(request, choice).model_dump(mode="json"),
        idempotency_key=idempotency_key,
        request_digest=digest.hexdigest(),
    )
    with store.transaction() as connection:
        _hold_model(connection, choice.loaded.id)
        if created := connection.scalar(row.on_conflict_do_nothing().returning(sessions.c.id)):
            setting = Setting.of(read_heading(connection, created), model)
            with take_turn(connection, setting.heading) as turn:
                return Referee(setting, model, turn).step(request.worker, lease=request.ask)
        earlier = connection.execute(
            sa.select(sessions.c.id, sessions.c.request_digest)
            .where(sessions.c.scenario_id == choice.scenario.id)
            .where(sessions.c.idempotency_key == idempotency_key)
        ).one()
    if earlier.request_digest != digest.hexdigest():
        raise Conflict("That Idempotency-Key was used with another body. Use a new key.")
    with _refereeing(store, earlier.id) as referee:
        return referee.step(request.worker, lease=request.ask)


def tell(store: Store, session: UUID, told: Tell) -> SessionStep:
    with _refereeing(store, session) as referee:
        columns_of(referee.model.history, [told.algorithm], "algorithm")
        receipt = referee.turn.ledger.tell(told)
        return referee.step(
            told.worker,
            lease=told.ask,
            renew=told.ask and receipt != "repeat",
            duplicate=receipt == "duplicate",
        )


def ask(store: Store, session: UUID, worker: str | None) -> SessionStep:
    with _refereeing(store, session) as referee:
        return referee.step(worker, lease=True, renew=True)


def finish(store: Store, session: UUID) -> SessionStep:
    with _refereeing(store, session) as referee:
        referee.turn.stop_reason = referee.turn.stop_reason or "client"
        return referee.step(None, lease=False)


def get_session(store: Store, session: UUID, worker: str | None = None) -> SessionDetail:
    """`next` is the test that `worker` holds, if any."""
    with _refereeing(store, session) as referee:
        step, ledger = referee.step(worker, lease=False), referee.turn.ledger
    return SessionDetail(
        **dict(step),
        method=referee.model.method.name,
        budget=referee.setting.heading.plan.budget.model_dump(exclude_none=True),
        results=[
            FinishedTest(
                algorithm=entry.algorithm,
                sample_size=entry.sample_size,
                status=entry.status,
                score=entry.score,
                runtime=entry.runtime,
                worker=entry.worker,
                finished_at=entry.ends_at,
            )
            for entry in ledger.results
        ],
        pending=[PendingTest(**referee.describe(e), worker=e.worker) for e in ledger.pending],
    )


@contextmanager
def _refereeing(store: Store, session: UUID) -> Iterator[Referee]:
    setting, model = load_setting(store, session)
    with store.transaction() as connection, take_turn(connection, setting.heading) as turn:
        yield Referee(setting, model, turn)


def _plan(request: NewSession, choice: Choice) -> Plan:
    model, budget = choice.loaded.model, request.budget or Budget()
    warnings = [*choice.warnings, *question_warnings(request, model)]
    if budget.min_gain is not None and not model.method.estimates_gain:
        fault = f"budget.min_gain: {model.method.name} does not estimate gains"
        if request.model is not None:
            raise InvalidInput(f"{fault}. Leave it out, or use the default model.")
        warnings.append(f"{fault}, so that limit has no effect on this session.")
    if request.cost == "seconds" and not model.history.has_runtimes:
        warnings.append("The history has no runtimes, so time cannot be economised. Upload some.")
    return Plan(
        question=Question(**{field: getattr(request, field) for field in Question.model_fields}),
        metric=choice.scenario.metric,
        direction="maximize" if model.history.sign > 0 else "minimize",
        cost=request.cost or ("seconds" if model.history.has_runtimes else "tests"),
        budget=budget,
        lease_seconds=request.lease_seconds,
        allow_samples=request.allow_samples,
        dataset=request.dataset,
        warnings=warnings,
    )


def _hold_model(connection: sa.Connection, model: UUID) -> None:
    held = sa.select(models.c.id).where(models.c.id == model)
    if connection.scalar(held.with_for_update(read=True, key_share=True)) is None:
        raise Unavailable("The model was removed a moment ago. Try again.")
