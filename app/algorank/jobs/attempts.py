"""Sees one job through: starts its child, watches the limits, and tries again after a crash."""

import asyncio
import contextlib
import itertools
import multiprocessing
import tempfile
import time
from collections.abc import Callable
from multiprocessing.process import BaseProcess
from typing import TypeVar
from uuid import UUID

import psutil
import sqlalchemy as sa
import structlog

from algorank.db.store import OUTAGES, Store
from algorank.jobs import child
from algorank.services import queue
from algorank.settings import MIB

T = TypeVar("T")
MOST_ATTEMPTS = 5
WATCH_SECONDS = 0.05
WATCHES_PER_QUERY = 10

# Children fork from a server that has the libraries loaded, and none of the worker's threads.
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(["algorank.cli", child.__name__, "algorank.jobs.work"])

log = structlog.get_logger()


async def see_through(store: Store, job: UUID) -> None:
    while claim := await asyncio.to_thread(queue.claim, store, job):
        attempt = log.bind(job=str(job), kind=claim.kind, scenario=claim.scenario)
        attempt.info("job started", attempt=claim.attempt)
        began = time.monotonic()
        try:
            is_over = await _attempt(store, claim)
        except asyncio.CancelledError:  # the worker is stopping, and another will take the job
            with contextlib.suppress(queue.Superseded, *OUTAGES):
                await _in_transaction(store, claim.release)
            raise
        attempt.info(
            "job ended" if is_over else "job died", seconds=round(time.monotonic() - began, 2)
        )
        if is_over:
            return


async def _attempt(store: Store, claim: queue.Claim) -> bool:
    """False if the child died without a verdict."""
    if claim.attempt > MOST_ATTEMPTS:
        return await _fail(
            store,
            claim,
            f"The job was interrupted {MOST_ATTEMPTS} times. The machine may lack the memory or "
            "the disk for it; the worker's log has the details.",
        )
    with tempfile.TemporaryDirectory(prefix="algorank-job-") as scratch:
        process = PROCESSES.Process(target=child.run_attempt, args=(store.settings, claim, scratch))
        await asyncio.to_thread(process.start)
        try:
            breach = await _watch(store, claim, process)
        finally:
            process.kill()
            process.join()
    if breach:
        return await _fail(store, claim, breach)
    return not await _in_transaction(store, claim.stands)


async def _watch(store: Store, claim: queue.Claim, process: BaseProcess) -> str | None:
    """Until the child ends, loses its claim, or passes a limit, which is then named."""
    seconds, memory = store.settings.max_job_seconds, store.settings.max_job_memory_bytes
    deadline = time.monotonic() + seconds
    for watch in itertools.count(1):
        await asyncio.sleep(WATCH_SECONDS)
        if not process.is_alive():
            break
        if time.monotonic() > deadline:
            return f"The job ran out of time: {seconds:g} seconds (ALGORANK_MAX_JOB_SECONDS)."
        with contextlib.suppress(psutil.NoSuchProcess):
            if psutil.Process(process.pid).memory_info().rss > memory:
                limit = f"{memory / MIB:,.0f} MiB (ALGORANK_MAX_JOB_MEMORY_BYTES)"
                return f"{child.OUT_OF_MEMORY} The limit is {limit}."
        if watch % WATCHES_PER_QUERY == 0 and not await _in_transaction(store, claim.stands):
            break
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
