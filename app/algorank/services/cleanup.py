"""Removes the models that the service fitted by itself and has since replaced."""

import contextlib
from datetime import timedelta

import sqlalchemy as sa

from algorank.db.store import Store
from algorank.db.tables import jobs, models, sessions, snapshots
from algorank.services.queue import UNFINISHED


def remove_replaced_models(store: Store) -> None:
    """Keeps any that a session uses, and every model that a user asked for."""
    # A client may still name a model that it saw a moment ago.
    cutoff = sa.func.now() - timedelta(seconds=store.settings.keep_replaced_models_seconds)
    newer = jobs.alias("newer")
    replaced = sa.exists().where(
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
    in_use = sa.exists().where(sessions.c.model_id == jobs.c.id)
    automatic = jobs.c.kind.in_(("refit", "stopgap"))
    orphaned = ~sa.exists().where(models.c.snapshot_id == snapshots.c.id)
    # If a session or a fit takes one up meanwhile, a foreign key stops us until the next round.
    with contextlib.suppress(sa.exc.IntegrityError), store.transaction() as connection:
        connection.execute(jobs.delete().where(automatic, ~UNFINISHED, replaced, ~in_use))
        connection.execute(snapshots.delete().where(orphaned))
