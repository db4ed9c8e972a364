"""Metafeatures of an uploaded data file. Nothing of the file is kept."""

import shutil
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import pandas as pd

from algorank import formats
from algorank.contract.rankings import DatasetDescription, Task
from algorank.formats.options import DataFileOptions
from algorank.metafeatures import define_problem, extract
from algorank.services.uploads import read_limits, safe_filename
from algorank.settings import Settings


def read_table(
    settings: Settings, filename: str | None, file: BinaryIO, options: DataFileOptions
) -> pd.DataFrame:
    # The table is held in memory, so an archive gets no more room than a plain file.
    limits = replace(read_limits(settings), max_unpacked_bytes=settings.max_data_file_bytes)
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, safe_filename(filename))
        with path.open("wb") as copy:
            shutil.copyfileobj(file, copy)
        return formats.read_data_file(path, limits, options)


def describe_table(table: pd.DataFrame, target: str, task: Task | None) -> DatasetDescription:
    return DatasetDescription(**vars(extract(define_problem(table, target, task))))
