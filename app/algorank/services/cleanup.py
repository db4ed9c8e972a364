"""Removes the models that the service fitted by itself and has since replaced."""

import contextlib
from datetime import timedelta
from typing import Any

import sqlalchemy as sa

from algorank.db.store import Store
from algorank.db.tables import jobs, models, session_tests, sessions, snapshots
from algorank.services.queue import UNFINISHED, drop_void_tickets

SMALL_STATE_BYTES = 2**16


def clean_up(store: Store) -> None:
    """Keeps any model that a session uses, and every model that a user asked for."""
    # A client may still name a model that it saw a moment ago.
    cutoff = sa.func.now() - timedelta(seconds=store.settings.keep_replaced_models_seconds)
    replaced = _replaced_by(cutoff)
    in_use = sa.exists().where(sessions.c.model_id == jobs.c.id)
    patch = snapshots.alias("patch")
    orphaned = ~sa.exists().where(models.c.snapshot_id == snapshots.c.id)
    orphaned &= ~sa.exists().where(patch.c.base_id == snapshots.c.id)
    # If a session or a fit takes one up meanwhile, a foreign key stops us until the next round.
    with contextlib.suppress(sa.exc.IntegrityError), store.transaction() as connection:
        drop_void_tickets(connection)
        connection.execute(jobs.delete().where(replaced, ~in_use))
        connection.execute(snapshots.delete().where(orphaned))
        connection.execute(_forget_idle_states(replaced, cutoff))


def _replaced_by(cutoff: sa.ColumnElement[Any]) -> sa.ColumnElement[bool]:
    newer = jobs.alias("newer")
    successor = sa.exists().where(
        newer.c.scenario == jobs.c.scenario,
        newer.c.kind == "refit",
        newer.c.status == "ready",
        newer.c.finished_at <= cutoff,
        # A stopgap is made while its successor is already in the queue.
        sa.case(
            (jobs.c.kind == "stopgap", newer.c.finished_at > jobs.c.created_at),
            else_=newer.c.position > jobs.c.position,
        ),
    )
    return jobs.c.kind.in_(("refit", "stopgap")) & ~UNFINISHED & successor


def _forget_idle_states(
    replaced: sa.ColumnElement[bool], cutoff: sa.ColumnElement[Any]
) -> sa.Update:
    """The snapshot stays, and gives the same model again should such a session need it."""
    is_active = sa.exists().where(
        session_tests.c.session_id == sessions.c.id, session_tests.c.ends_at > cutoff
    )
    at_work = sa.exists().where(
        sessions.c.model_id == models.c.id,
        sessions.c.stop_reason.is_(None),
        sessions.c.published_as.is_(None) | is_active,
    )
    is_large = sa.func.octet_length(models.c.state) > SMALL_STATE_BYTES
    forgotten = models.update().values(state=b"")
    return forgotten.where(models.c.id == jobs.c.id, is_large, replaced, ~at_work)
