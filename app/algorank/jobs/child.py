"""One attempt at a job, in a process of its own, so that it can be stopped and can fail alone."""

import multiprocessing
import os
import shutil
import signal
import sys
import tempfile
import threading
from collections.abc import Callable

import structlog

from algorank.db.store import OUTAGES, Store
from algorank.errors import AlgorankError
from algorank.logs import configure_logs
from algorank.services.queue import Claim, Superseded
from algorank.settings import Settings

OUT_OF_MEMORY = "The job ran out of memory. Choose lighter options, or a smaller history."

log = structlog.get_logger()


def run_attempt(settings: Settings, claim: Claim, scratch: str) -> None:
    """Exits with 0 once the job's row says how it ended, and otherwise is tried again."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the worker, which stops us
    exit_with_parent(lambda: shutil.rmtree(scratch, ignore_errors=True))
    tempfile.tempdir = scratch
    configure_logs(settings.log_level)
    structlog.contextvars.bind_contextvars(job=str(claim.id))
    store = Store(settings)
    try:
        if error := _work(store, claim):
            with store.transaction() as connection:
                claim.fail(connection, error)
    except Superseded:
        pass
    except OUTAGES as outage:
        log.warning("job lost the database", error=str(outage))
        sys.exit(1)
    finally:
        store.close()


def exit_with_parent(last_words: Callable[[], None] = lambda: None) -> None:
    """Even a parent that is killed outright leaves no process behind."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            last_words()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _work(store: Store, claim: Claim) -> str | None:
    from algorank.jobs.work import WORK  # here, so that the worker itself stays light

    try:
        WORK[claim.kind](store, claim)
    except (Superseded, *OUTAGES):
        raise
    except AlgorankError as error:
        return str(error)
    except MemoryError:
        return OUT_OF_MEMORY
    except Exception as error:
        log.exception("job crashed")
        return f"A fault in algorank ({type(error).__name__}). The worker's log has the details."
    return None
