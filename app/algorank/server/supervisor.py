"""Keeps the worker and the embedded Postgres of `algorank serve` running."""

import contextlib
import multiprocessing
import threading
from collections.abc import Callable, Iterator
from multiprocessing.process import BaseProcess
from typing import NamedTuple, Self

import structlog

from algorank.db.embedded import EmbeddedPostgres
from algorank.db.migrate import migrate
from algorank.db.store import Store
from algorank.jobs.worker import run_as_child
from algorank.server.database import owned_store
from algorank.services.scenarios import refit_outdated
from algorank.settings import Settings

CHECK_SECONDS = 1.0
STOP_SECONDS = 10.0

log = structlog.get_logger()


class WorkerProcess:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def __enter__(self) -> Self:
        self._process = self._start()
        return self

    def __exit__(self, *_: object) -> None:
        self._process.terminate()
        self._process.join(STOP_SECONDS)
        self._process.kill()
        self._process.join()

    def restart_if_dead(self) -> None:
        if not self._process.is_alive():
            log.warning("worker died", exit_code=self._process.exitcode)
            self._process = self._start()

    def _start(self) -> BaseProcess:
        context = multiprocessing.get_context("spawn")
        process = context.Process(target=run_as_child, args=(self._settings,))
        process.start()
        return process


class Parts(NamedTuple):
    store: Store
    postgres: EmbeddedPostgres | None
    worker: WorkerProcess | None


@contextlib.contextmanager
def supervised_parts(settings: Settings, *, with_worker: bool) -> Iterator[Parts]:
    """All that the API stands on, with the database migrated."""
    with contextlib.ExitStack() as stack:
        store, postgres = stack.enter_context(owned_store(settings))
        if postgres:
            stack.enter_context(_supervising(postgres.restart_if_dead))
        migrate(store)
        refit_outdated(store)
        worker = stack.enter_context(WorkerProcess(store.settings)) if with_worker else None
        if worker:
            stack.enter_context(_supervising(worker.restart_if_dead))
        yield Parts(store, postgres, worker)


@contextlib.contextmanager
def _supervising(revive: Callable[[], None]) -> Iterator[None]:
    done = threading.Event()

    def watch() -> None:
        while not done.wait(CHECK_SECONDS):
            revive()

    thread = threading.Thread(target=watch)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
