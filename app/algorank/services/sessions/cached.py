"""What one process remembers of a session, and how it takes a step from there."""

import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import sqlalchemy as sa

from algorank.contract.answering import SessionHeader
from algorank.contract.sessions import SessionStep
from algorank.core.sessions.engine import Step
from algorank.core.sessions.events import Ask, Event, Tell
from algorank.core.sessions.policy import ColumnView, Policy
from algorank.core.sessions.state import SessionState
from algorank.core.sessions.study import View
from algorank.db.store import Store, driver_of
from algorank.errors import AlgorankError
from algorank.services.curated import curated_since
from algorank.services.sessions import rows

STATE_BYTES = 2**18  # what the cache reckons for a session's trials: some hundreds of them
POINT_BYTES, USUAL_POINTS = 4096, 500  # and for those in a space, which have their own parameters


class Taken(NamedTuple):
    state: SessionState
    step: SessionStep
    now: float


@dataclass(frozen=True)
class Seen:
    """The state that goes with a stamp, and a reading of the database's clock beside our own."""

    stamp: int
    state: SessionState
    now: float
    ours: float = field(default_factory=time.monotonic)


@dataclass
class CachedSession:
    """It holds no model, so the cache can drop that."""

    header: SessionHeader
    view: View
    model_revision: int
    _curated_to: int = 0  # the last revision whose renames and retirements it knows of
    _former_names: Mapping[str, str] = field(default_factory=dict)  # by today's
    _seen: Seen | None = None
    _guessing: threading.Lock = field(default_factory=threading.Lock)

    @property
    def nbytes(self) -> int:
        """Methods keep a few vectors for each query."""
        study = self.header.study
        own = 8 * len(study.model_dump_json())
        if isinstance(self.view, ColumnView):
            return own + 64 * len(self.view.algorithms) + STATE_BYTES
        return own + POINT_BYTES * (study.budget.tests or USUAL_POINTS)

    def advance(self, store: Store, policy: Policy, event: Event) -> Taken:
        """From memory if that is still true, which takes one trip to the database and not four."""
        if isinstance(event, Tell | Ask) and self._guessing.acquire(blocking=False):
            try:
                with suppress(AlgorankError):  # a refusal counts only on the stored state
                    if taken := self._advance_from_memory(store, policy, event):
                        return taken
            finally:
                self._guessing.release()
        with store.transaction() as connection:
            return self.advance_in(connection, policy, event)

    def advance_in(self, connection: sa.Connection, policy: Policy, event: Event) -> Taken:
        """Under the session's row lock."""
        locked = rows.lock(connection, self.header)
        self._follow_scenario(connection, locked)
        header, seen = self.header, self._seen
        if seen is None or seen.stamp != locked.stamp:
            stored = rows.read_state(connection, header, locked.stop_reason, policy.algorithm)
            seen = Seen(locked.stamp, stored, locked.now)
        after, step = self._step(policy, seen.state, event, locked.now)
        if after is not seen.state:
            written = rows.write_state(
                driver_of(connection).cursor(), header, seen.stamp, seen.state, after
            )
            assert written, "nobody else can change a row that we have locked"
            seen = Seen(written.stamp, after, written.now)
        self._seen = seen
        return Taken(after, header.step(after, step, locked.published_as), locked.now)

    def _advance_from_memory(self, store: Store, policy: Policy, event: Event) -> Taken | None:
        if (seen := self._seen) is None:
            return None
        now = round(seen.now + time.monotonic() - seen.ours, 6)  # as Postgres stores it
        revision = self._known_revision
        after, step = self._step(policy, seen.state, event, now)
        if after is seen.state:  # a write would only make other replicas read it all again
            return None
        with store.single_statement() as cursor:
            written = rows.write_state(
                cursor, self.header, seen.stamp, seen.state, after, rows.Guess(revision, now)
            )
        if written is None:
            return None
        self._seen = Seen(written.stamp, after, written.now)
        return Taken(after, self.header.step(after, step, written.published_as), now)

    def _step(
        self, policy: Policy, state: SessionState, event: Event, now: float
    ) -> tuple[SessionState, Step]:
        if isinstance(event, Tell) and (former := self._former_names.get(event.algorithm or "")):
            event = replace(event, algorithm=former)
        return self.header.study.engine(policy).advance(state, event, now)

    @property
    def _known_revision(self) -> int:
        return max(self.model_revision, self._curated_to)

    def _follow_scenario(self, connection: sa.Connection, locked: rows.Locked) -> None:
        """Its history stays as it was, but it learns of new metrics, new names and retirements."""
        study = self.header.study
        if locked.metrics.keys() - study.metrics.keys():
            study = study.model_copy(update={"metrics": {**locked.metrics, **study.metrics}})
            self.header = replace(self.header, study=study)
        if locked.reset_revision <= self._known_revision:
            return
        curated = curated_since(connection, locked.scenario_id, self.model_revision)
        self.view.retired = curated.retired
        if isinstance(self.view, ColumnView):
            own = {algorithm.name for algorithm in self.view.algorithms}
            renamed = curated.renamed.items()
            self._former_names = {new: old for old, new in renamed if old in own and new not in own}
        self._curated_to = locked.reset_revision
