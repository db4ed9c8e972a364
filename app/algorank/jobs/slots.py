"""Which jobs a worker takes next, so that a short one never queues behind long ones.

A worker has its common slots, and two more for when those are taken. One is kept for imports and
refits. The other is for trials: nobody knows how long a job will run, so any may start there, and
one that outlasts its trial goes back to wait for a slot that it can keep.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from algorank.services.queue import LONG_QUEUE_OF, UPKEEP

EXTRA_SLOTS = 2
TRIAL_SECONDS = 10.0
QUEUES = (*LONG_QUEUE_OF, *LONG_QUEUE_OF.values())


@dataclass(eq=False)
class _Job:
    queue: str


class Slots:
    def __init__(self, common: int) -> None:
        self._common = common
        self._running: list[_Job] = []
        self.open_queues = list(QUEUES)  # procrastinate reads this very list at each fetch

    @contextmanager
    def taken_from(self, queue: str) -> Iterator[Callable[[], bool]]:
        """Gives a function that says whether the job has outlasted its trial."""
        job, deadline = _Job(queue), time.monotonic() + TRIAL_SECONDS
        self._running.append(job)
        self._reopen()
        try:
            yield lambda: time.monotonic() > deadline and job in self._on_trial(self._running)
        finally:
            self._running.remove(job)
            self._reopen()

    def _reopen(self) -> None:
        trials = len(self._on_trial(self._running))

        def has_room(queue: str) -> bool:
            finds_slot = len(self._on_trial([*self._running, _Job(queue)])) == trials
            return finds_slot or (not trials and queue in LONG_QUEUE_OF)

        self.open_queues[:] = filter(has_room, QUEUES)

    def _on_trial(self, jobs: list[_Job]) -> list[_Job]:
        """Those that are left when the slots go to the oldest."""
        upkeep = (job for job in jobs if job.queue in (UPKEEP, LONG_QUEUE_OF[UPKEEP]))
        in_kept_slot = next(upkeep, None)
        return [job for job in jobs if job is not in_kept_slot][self._common :]
