"""Tells a disk that is full, or refuses a write, from other failures."""

import errno
import re
import shutil
from pathlib import Path

import psycopg

from algorank.errors import DiskFull

REFUSALS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS)
POSTGRES_REFUSALS = (psycopg.errors.DiskFull, psycopg.errors.ReadOnlySqlTransaction)
# Postgres gives a quota, a size limit and a read-only disk no code of their own.
FAILED_WRITE = re.compile(r"could not (extend|write|create) ")
WAL_SEGMENT_BYTES = 2**24  # with less room than this, Postgres stops altogether


def disk_fault(error: BaseException | None) -> DiskFull | None:
    """Looks at the error's causes too, since libraries report a failed write as their own."""
    if error is None or isinstance(error, DiskFull):
        return error
    if isinstance(error, OSError) and error.errno in REFUSALS:
        return _refusal("The disk", str(error.strerror))
    if isinstance(error, psycopg.Error):
        cause = error.diag.message_primary or str(error)
        if isinstance(error, POSTGRES_REFUSALS) or FAILED_WRITE.match(cause):
            return _refusal("The database's disk", cause)
    return disk_fault(error.__cause__ or error.__context__)


def lack_of_room(data_dir: Path) -> DiskFull | None:
    """Why the embedded Postgres in this folder may have stopped."""
    if data_dir.exists() and (free := shutil.disk_usage(data_dir).free) < WAL_SEGMENT_BYTES:
        return _refusal("The database's disk", f"{free:,} bytes are free")
    return None


def _refusal(disk: str, cause: str) -> DiskFull:
    return DiskFull(
        f"{disk} is full or refuses to write ({cause}). Make room on it, then try again."
    )
