"""Keeps the worker and the embedded Postgres of `algorank serve` running."""

import contextlib
import multiprocessing
import threading
from collections.abc import Callable, Iterator
from multiprocessing.process import BaseProcess
from typing import Self

import structlog

from algorank.jobs.worker import run_worker
from algorank.logs import configure_logs
from algorank.processes import exit_with_parent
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
        process = multiprocessing.get_context("spawn").Process(target=_work, args=(self._settings,))
        process.start()
        return process


@contextlib.contextmanager
def supervising(revive: Callable[[], None]) -> Iterator[None]:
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


def _work(settings: Settings) -> None:
    exit_with_parent()
    configure_logs(settings.log_level)
    with contextlib.suppress(KeyboardInterrupt):
        run_worker(settings)
