"""What one attempt at a job does in its child process, where it can be stopped and fail alone."""

import tempfile

import structlog

from algorank.db.disk import disk_fault
from algorank.db.store import OUTAGES, Store
from algorank.errors import AlgorankError
from algorank.logs import configure_logs
from algorank.services.queue import Claim, Superseded
from algorank.settings import Settings

OUT_OF_MEMORY = "The job ran out of memory. Choose lighter options, or a smaller history."

log = structlog.get_logger()


def run_attempt(settings: Settings, claim: Claim, scratch: str) -> None:
    """Unless it leaves the job's row saying how it ended, the job is tried again."""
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
    finally:
        store.close()


def _work(store: Store, claim: Claim) -> str | None:
    from algorank.jobs.work import WORK  # here, so that the worker itself stays light

    try:
        WORK[claim.kind](store, claim)
    except Superseded:
        raise
    except Exception as error:
        return _explain(disk_fault(error) or error)
    return None


def _explain(error: Exception) -> str:
    if isinstance(error, OUTAGES):
        raise error
    if isinstance(error, AlgorankError):
        return str(error)
    if isinstance(error, MemoryError):
        return OUT_OF_MEMORY
    log.error("job crashed", exc_info=error)
    return f"A fault in algorank ({type(error).__name__}). The worker's log has the details."
