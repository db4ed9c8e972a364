"""Sees one job through: runs it in a child within its limits, and tries again after a crash."""

import asyncio
import contextlib
import shutil
import tempfile
import time
from collections.abc import Callable
from functools import partial
from typing import TypeVar
from uuid import UUID

import sqlalchemy as sa
import structlog

from algorank.db.store import OUTAGES, Store
from algorank.jobs.execution import OUT_OF_MEMORY, run_attempt
from algorank.processes import CallFailed, Child, ChildDied
from algorank.services import queue
from algorank.settings import MIB

T = TypeVar("T")
MOST_ATTEMPTS = 5
CLAIM_CHECK_SECONDS = 0.5

log = structlog.get_logger()


class TrialEnded(Exception):
    """The job is back in the queue, to wait for a slot that it can keep."""


async def see_through(store: Store, job: UUID, must_yield: Callable[[], bool]) -> None:
    while claim := await asyncio.to_thread(queue.claim, store, job):
        attempt = log.bind(job=str(job), kind=claim.kind, scenario=claim.scenario)
        attempt.info("job started", attempt=claim.attempt)
        began = time.monotonic()
        try:
            is_over = await _attempt(store, claim, must_yield)
        except (asyncio.CancelledError, TrialEnded):  # the first: this worker is stopping
            with contextlib.suppress(queue.Superseded, *OUTAGES):
                await _in_transaction(store, claim.release)
            raise
        attempt.info(
            "job ended" if is_over else "job died", seconds=round(time.monotonic() - began, 2)
        )
        if is_over:
            return


async def _attempt(store: Store, claim: queue.Claim, must_yield: Callable[[], bool]) -> bool:
    """False if the child died without a verdict."""
    if claim.attempt > MOST_ATTEMPTS:
        return await _fail(
            store,
            claim,
            f"The job was interrupted {MOST_ATTEMPTS} times. The machine may lack the memory or "
            "the disk for it; the worker's log has the details.",
        )
    settings = store.settings
    try:
        await _run_in_child(store, claim, must_yield)
    except CallFailed as failure:
        if isinstance(failure, ChildDied) or failure.status == "crash":
            log.warning("job's process failed", job=str(claim.id), error=failure.message)
        elif failure.status == "timeout":
            limit = f"{settings.max_job_seconds:g} seconds (ALGORANK_MAX_JOB_SECONDS)"
            return await _fail(store, claim, f"The job ran out of time: {limit}.")
        else:
            limit = f"{settings.max_job_memory_bytes / MIB:,.0f} MiB"
            error = f"{OUT_OF_MEMORY} The limit is {limit} (ALGORANK_MAX_JOB_MEMORY_BYTES)."
            return await _fail(store, claim, error)
    return not await _in_transaction(store, claim.stands)


async def _run_in_child(store: Store, claim: queue.Claim, must_yield: Callable[[], bool]) -> None:
    """Until the attempt ends or loses its claim."""
    settings = store.settings
    with tempfile.TemporaryDirectory(prefix="algorank-job-") as scratch:
        clean_up = partial(shutil.rmtree, scratch, ignore_errors=True)
        child = await asyncio.to_thread(
            Child, settings.max_job_memory_bytes, start="forkserver", last_words=clean_up
        )
        with contextlib.closing(child):
            running = asyncio.wrap_future(
                child.submit(
                    run_attempt, settings, claim, scratch, seconds=settings.max_job_seconds
                )
            )
            try:
                while await _in_transaction(store, claim.stands):
                    await asyncio.wait([running], timeout=CLAIM_CHECK_SECONDS)
                    if running.done():
                        return running.result()
                    if must_yield():
                        raise TrialEnded
            finally:
                running.cancel()  # so that asyncio does not report the end that we give the child
    return None


async def _fail(store: Store, claim: queue.Claim, error: str) -> bool:
    with contextlib.suppress(queue.Superseded):
        await _in_transaction(store, lambda connection: claim.fail(connection, error))
    return True


async def _in_transaction(store: Store, action: Callable[[sa.Connection], T]) -> T:
    def run() -> T:
        with store.transaction() as connection:
            return action(connection)

    return await asyncio.to_thread(run)
