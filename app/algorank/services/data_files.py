"""What an uploaded data file holds. Nothing of the file is kept.

A child process reads it, since a small file can unpack to any size and pandas holds the GIL.
"""

import io
import shutil
import tempfile
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import BinaryIO, TypeVar

import pandas as pd

from algorank import formats
from algorank.contract.rankings import DatasetDescription, Task
from algorank.db.disk import disk_fault
from algorank.db.store import Store
from algorank.errors import AlgorankError, InvalidInput, LimitExceeded
from algorank.formats.options import DataFileOptions, ReadLimits
from algorank.processes import CallFailed, Child, start_fork_server
from algorank.services.uploads import read_limits, safe_filename
from algorank.settings import MIB

T = TypeVar("T")
MOST_SECONDS = 600
SMALL_FILE_BYTES = 4 * MIB
PRELOADED = ["algorank.cli", __name__, "algorank.metafeatures", "clevercsv"]
REMEDY = "Send a sample of its rows, or use `algorank recommend`, which reads it on your machine."


class UnusableTarget(InvalidInput):
    """The file could be read, but poses no problem with this target."""


@dataclass(frozen=True)
class DataFile:
    name: str | None
    content: BinaryIO
    options: DataFileOptions


def outline(store: Store, file: DataFile) -> tuple[list[str], int]:
    """Its columns, and the number of its rows."""
    return _in_child(store, file, _outline)


def describe(store: Store, file: DataFile, target: str, task: Task | None) -> DatasetDescription:
    return _in_child(store, file, partial(_describe, target=target, task=task))


def _in_child(store: Store, file: DataFile, look: Callable[[pd.DataFrame], T]) -> T:
    """A small file tries a small share of the memory first, so that several can be read at once."""
    memory = store.memory
    try:
        if file.content.seek(0, io.SEEK_END) <= SMALL_FILE_BYTES:
            try:
                return _within(memory.small_data_file_bytes, store, file, look)
            except CallFailed as failure:
                if failure.status != "memout":
                    raise
        return _within(memory.data_file_bytes, store, file, look)
    except CallFailed as failure:
        raise _past_limit(failure, memory.data_file_bytes) or failure from None


def _within(allowed: int, store: Store, file: DataFile, look: Callable[[pd.DataFrame], T]) -> T:
    settings = store.settings
    # The table is held in memory, so an archive gets no more room than a plain file.
    limits = replace(read_limits(settings), max_unpacked_bytes=settings.max_data_file_bytes)
    with store.memory.reserve(allowed), tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, safe_filename(file.name))
        file.content.seek(0)
        with path.open("wb") as copy:
            shutil.copyfileobj(file.content, copy)
        start_fork_server(PRELOADED)
        with closing(Child(allowed, start="forkserver")) as child:
            reading = child.submit(_read, path, limits, file.options, look, seconds=MOST_SECONDS)
            found = reading.result()
    if isinstance(found, AlgorankError):
        raise found
    return found


def _past_limit(failure: CallFailed, allowed: int) -> LimitExceeded | None:
    needs = {
        "memout": f"{allowed / MIB:,.0f} MiB of memory (3/4 of ALGORANK_REQUEST_MEMORY_BYTES)",
        "timeout": f"{MOST_SECONDS} seconds",
    }.get(failure.status)
    return LimitExceeded(f"Reading that file takes over {needs}. {REMEDY}") if needs else None


# The rest runs in the child.


def _read(
    path: Path, limits: ReadLimits, options: DataFileOptions, look: Callable[[pd.DataFrame], T]
) -> T | AlgorankError:
    tempfile.tempdir = str(path.parent)  # which the parent removes, however this process ends
    try:
        return look(formats.read_data_file(path, limits, options))
    except (AlgorankError, OSError) as error:
        if isinstance(fault := disk_fault(error) or error, AlgorankError):
            return fault
        raise


def _outline(table: pd.DataFrame) -> tuple[list[str], int]:
    return list(table.columns), len(table)


def _describe(table: pd.DataFrame, target: str, task: Task | None) -> DatasetDescription:
    from algorank.metafeatures import define_problem, extract  # the API needs no scikit-learn

    try:
        return DatasetDescription(**vars(extract(define_problem(table, target, task))))
    except LimitExceeded:
        raise
    except InvalidInput as error:
        raise UnusableTarget(str(error)) from None
