"""Calls on one session take turns, across all replicas, by locking its row."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields

import sqlalchemy as sa

from algorank.contract.sessions import StopReason
from algorank.db.tables import session_tests, sessions
from algorank.services.sessions.ledger import Entry, Ledger
from algorank.services.sessions.plan import Heading, no_such_session

ENTRY_FIELDS = [field.name for field in fields(Entry)]
SESSION = sa.bindparam("session", type_=sa.Uuid)

# Every step runs these, so they are built once.
LOCK = (
    sa.select(sessions.c.stop_reason, sessions.c.published_as)
    .where(sessions.c.id == SESSION)
    .with_for_update(key_share=True)
)
# A statement of its own: it must see the rows and the clock as they are once the lock is ours.
READ = (
    sa.select(sa.func.statement_timestamp(), *session_tests.c[*ENTRY_FIELDS])
    .select_from(sessions.outerjoin(session_tests))
    .where(sessions.c.id == SESSION)
    .order_by(session_tests.c.number)
)
WRITE = f"""
    INSERT INTO session_tests (session_id, {", ".join(ENTRY_FIELDS)}) VALUES {{rows}}
    ON CONFLICT (session_id, number) DO UPDATE SET status = excluded.status,
        ends_at = excluded.ends_at, score = excluded.score, runtime = excluded.runtime
"""
ONE_ROW = f"(%s{', %s' * len(ENTRY_FIELDS)})"


@dataclass
class Turn:
    ledger: Ledger
    stop_reason: StopReason | None
    published_as: str | None


@contextmanager
def take_turn(connection: sa.Connection, heading: Heading) -> Iterator[Turn]:
    """What the block changes in the turn is written when it ends."""
    stored = connection.execute(LOCK, {"session": heading.id}).first()
    if stored is None:
        raise no_such_session(heading.id)
    turn = Turn(read_ledger(connection, heading), *stored)
    yield turn

    if changed := turn.ledger.changed.values():
        values = [(heading.id, *(getattr(e, name) for name in ENTRY_FIELDS)) for e in changed]
        statement = WRITE.format(rows=", ".join([ONE_ROW] * len(values)))
        connection.exec_driver_sql(statement, sum(values, ()))
    if (turn.stop_reason, turn.published_as) != stored:
        ended = sessions.update().values(
            stop_reason=turn.stop_reason, published_as=turn.published_as
        )
        connection.execute(ended.where(sessions.c.id == heading.id))


def read_ledger(connection: sa.Connection, heading: Heading) -> Ledger:
    rows = connection.execute(READ, {"session": heading.id}).all()
    entries = [Entry(*row[1:]) for row in rows if row[1] is not None]
    return Ledger(entries, rows[0][0], heading.plan.sign)
