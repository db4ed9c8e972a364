"""A procrastinate worker that outlives its database, and picks up after dead workers."""

import asyncio
import contextlib
import gc
import signal
from uuid import UUID

import procrastinate
import psycopg
import structlog
from procrastinate import RetryDecision
from procrastinate.jobs import Job

from algorank.db.store import Store
from algorank.jobs.attempts import TrialEnded, see_through
from algorank.jobs.slots import EXTRA_SLOTS, Slots
from algorank.logs import configure_logs
from algorank.processes import exit_with_parent, start_fork_server
from algorank.services.cleanup import clean_up
from algorank.services.queue import LONG_QUEUE_OF, TASK
from algorank.settings import Settings

PAUSE_SECONDS = 1.0
# What most jobs import, once for all of them. Each child imports the command's own script too.
PRELOADED = [
    "algorank.cli",
    "algorank.jobs.execution",
    "algorank.jobs.work",
    "algorank.core.auto",
    "algorank.core.evaluation.backtest",
    "clevercsv",
]

log = structlog.get_logger()


def run_worker(settings: Settings) -> None:
    """Until SIGTERM or SIGINT. Jobs that are running then go back into the queue."""
    store = Store(settings)
    start_fork_server(PRELOADED)
    gc.freeze()
    with contextlib.suppress(asyncio.CancelledError), contextlib.closing(store):
        asyncio.run(_work_shifts(store))


def run_as_child(settings: Settings) -> None:
    """The worker of `algorank serve`."""
    exit_with_parent()
    configure_logs(settings.log_level)
    with contextlib.suppress(KeyboardInterrupt):
        run_worker(settings)


async def _work_shifts(store: Store) -> None:
    this_task = asyncio.current_task()
    assert this_task is not None
    for stop in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(stop, this_task.cancel)
    while not this_task.cancelling():
        try:
            await _shift(store)
        except Exception as error:
            log.warning("worker interrupted", error=repr(error))
        await asyncio.sleep(0 if this_task.cancelling() else PAUSE_SECONDS)


class _Requeue(procrastinate.BaseRetryStrategy):
    def get_retry_decision(self, *, exception: BaseException, job: Job) -> RetryDecision:
        if isinstance(exception, TrialEnded):
            return RetryDecision(queue=LONG_QUEUE_OF.get(job.queue))
        return RetryDecision(retry_in={"seconds": 1})


async def _shift(store: Store) -> None:
    """Works until anything goes wrong.

    The next shift is a new worker to the queue, so whatever this one could not mark as done counts
    as stalled, and is taken up again.
    """
    settings = store.settings
    connector = procrastinate.PsycopgConnector(
        conninfo=store.conninfo, min_size=1, max_size=4, timeout=3
    )
    app = procrastinate.App(connector=connector)

    slots = Slots(settings.worker_concurrency)

    @app.task(name=TASK, pass_context=True, retry=_Requeue())
    async def run_job(context: procrastinate.JobContext, job: str) -> None:
        with slots.taken_from(context.job.queue) as must_yield:
            await see_through(store, UUID(job), must_yield)

    async with (
        await psycopg.AsyncConnection.connect(store.conninfo, autocommit=True) as canary,
        app.open_async(),
    ):
        log.info("worker started")
        worker = app.run_worker_async(
            queues=slots.open_queues,
            concurrency=settings.worker_concurrency + EXTRA_SLOTS,
            fetch_job_polling_interval=0.25,
            update_heartbeat_interval=settings.worker_timeout_seconds / 4,
            stalled_worker_timeout=settings.worker_timeout_seconds,
            shutdown_graceful_timeout=0,
            delete_jobs="always",
            install_signal_handlers=False,
        )
        tasks = [asyncio.create_task(worker), asyncio.create_task(_sweep(store, app, canary))]
        try:
            ended, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            ended.pop().result()
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)


async def _sweep(store: Store, app: procrastinate.App, canary: psycopg.AsyncConnection) -> None:
    timeout, manager = store.settings.worker_timeout_seconds, app.job_manager
    while True:
        await canary.execute("SELECT 1")  # pools reconnect quietly; this shows even a brief outage
        for stalled in await manager.get_stalled_jobs(seconds_since_heartbeat=timeout):
            with contextlib.suppress(procrastinate.exceptions.ConnectorException):
                await manager.retry_job(stalled)  # another worker's sweep may be first
        await asyncio.to_thread(clean_up, store)
        await asyncio.sleep(timeout / 4)
