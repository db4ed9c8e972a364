"""API keys. Only their digests are stored; a key is random, so a fast hash is enough."""

import hashlib
import hmac
import secrets
import time
from collections.abc import Sequence
from typing import NamedTuple
from uuid import UUID

import sqlalchemy as sa

from algorank.contract.common import Page
from algorank.contract.service import IssuedKey, Key, NewKey, Role
from algorank.db.store import Store, lock_name
from algorank.db.tables import api_keys
from algorank.errors import Conflict, NotFound
from algorank.services.paging import Window, fetch_page

VALID = api_keys.c.revoked_at.is_(None) & (api_keys.c.expires_at <= sa.func.now()).is_not(True)
# One statement, as every request waits for it. Its write is rare, and waits for no other.
IDENTIFY = """
    WITH found AS (
        SELECT * FROM api_keys
        WHERE digest = %(digest)s AND revoked_at IS NULL AND (expires_at <= now()) IS NOT TRUE
    ), used AS (
        UPDATE api_keys SET last_used_at = now() WHERE id = (
            SELECT id FROM api_keys WHERE id = (SELECT id FROM found)
                AND (last_used_at > now() - interval '1 minute') IS NOT TRUE
            FOR NO KEY UPDATE SKIP LOCKED
        )
    )
    SELECT name, role, scenarios, CASE WHEN scenarios IS NOT NULL THEN coalesce(
        (
            SELECT scenarios.name FROM sessions JOIN scenarios ON scenarios.id = scenario_id
            WHERE sessions.id = %(subject)s
        ),
        (SELECT scenario FROM jobs WHERE id = %(subject)s)
    ) END
    FROM found
"""
RECHECK_SECONDS = 1.0  # how soon an open replica notices the first key that another one made


class Caller(NamedTuple):
    name: str
    role: Role
    scenarios: Sequence[str] | None = None  # the only ones that its key is for
    subject_scenario: str | None = None  # with those: that of the session or job it asks about


CONFIGURED = Caller("ALGORANK_API_KEY", "admin")
LOCAL = Caller("local", "admin")  # of a server that has no keys


class Keyring:
    def __init__(self, store: Store, *, beyond_loopback: bool) -> None:
        self._store = store
        configured = store.settings.api_key
        self._configured = _digest(configured.get_secret_value()) if configured else None
        self._locked = beyond_loopback or configured is not None
        self._open_until = 0.0

    @property
    def needs_check(self) -> bool:
        """Whether `is_open` would go to the database."""
        return not self._locked and time.monotonic() >= self._open_until

    @property
    def was_open(self) -> bool:
        return not self._locked

    def is_open(self) -> bool:
        """True only on loopback with no key at all. Revoking keys never opens a server again."""
        if self.needs_check:
            with self._store.transaction() as connection:
                if connection.scalar(sa.select(api_keys.c.id).limit(1)):
                    self._locked = True
            self._open_until = time.monotonic() + RECHECK_SECONDS
        return self.was_open

    def is_configured(self, key: str) -> bool:
        """Whether this is the admin key of ALGORANK_API_KEY."""
        return self._configured is not None and hmac.compare_digest(_digest(key), self._configured)

    def identify(self, key: str, subject: UUID | None = None) -> Caller | None:
        """Never cached, so a revocation holds at once on every replica.

        `subject` is the id of a session or a job, whose scenario is found on the same trip.
        """
        if self.is_configured(key):
            return CONFIGURED
        asked = {"digest": _digest(key), "subject": subject}
        with self._store.single_statement() as cursor:
            row = cursor.execute(IDENTIFY, asked).fetchone()
        return Caller(*row) if row else None

    def ensure_admin(self) -> IssuedKey | None:
        """Makes an admin key if keys are needed and nobody could make one."""
        if self.is_open():
            return None
        with self._store.transaction() as connection:
            if self._has_admin(connection):
                return None
            return _issue(connection, NewKey(name="first admin", role="admin"))

    def create(self, wanted: NewKey) -> IssuedKey:
        with self._store.transaction() as connection:
            if not self._has_admin(connection) and wanted.role != "admin":
                raise Conflict(
                    "Once a key exists every request needs one, and only an admin key can make "
                    "more. Create an admin key first."
                )
            issued = _issue(connection, wanted)
        self._locked = True
        return issued

    def page(self, window: Window) -> Page[Key]:
        with self._store.transaction() as connection:
            query, key = api_keys.select(), [api_keys.c.position]
            return fetch_page(connection, query, key, window, lambda row: Key(**row._asdict()))

    def revoke(self, key_id: UUID) -> Key:
        when = sa.func.coalesce(api_keys.c.revoked_at, sa.func.now())
        revoked = api_keys.update().where(api_keys.c.id == key_id).values(revoked_at=when)
        with self._store.transaction() as connection:
            lock_name(connection, "keys")
            row = connection.execute(revoked.returning(api_keys)).first()
            if row is None:
                raise NotFound(f"There is no key {key_id}. `algorank keys list` shows their ids.")
            if not self._has_admin(connection):
                raise Conflict("That is the last admin key. Create another before you revoke it.")
            return Key(**row._asdict())

    def _has_admin(self, connection: sa.Connection) -> bool:
        lock_name(connection, "keys")
        admins = sa.select(api_keys.c.id).where(api_keys.c.role == "admin", VALID)
        return self._configured is not None or connection.scalar(admins.limit(1)) is not None


def _issue(connection: sa.Connection, wanted: NewKey) -> IssuedKey:
    key = f"ark_{secrets.token_urlsafe(32)}"
    row = api_keys.insert().values(**wanted.model_dump(), digest=_digest(key))
    return IssuedKey(**connection.execute(row.returning(api_keys)).one()._asdict(), key=key)


def _digest(key: str) -> str:
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()
