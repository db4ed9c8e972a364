"""Opens a file or folder of history, in whichever format it is."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import pandas as pd

from algorank.errors import InvalidInput, quote_names
from algorank.formats import layout
from algorank.formats.layout import part_called
from algorank.formats.options import ImportOptions, ReadLimits
from algorank.formats.readers.aslib import read_aslib
from algorank.formats.readers.folder import read_folder, read_manifest, read_parts
from algorank.formats.readers.points import settle_space
from algorank.formats.readers.recognise import READERS, recognise
from algorank.formats.readers.studies import read_storage
from algorank.formats.source import Source
from algorank.formats.storages import is_storage_file, is_storage_url
from algorank.formats.tables.archives import Member
from algorank.formats.tables.files import Files, only_table, open_files, stem
from algorank.formats.tables.frames import frame_table
from algorank.formats.tables.table import Table
from algorank.records import Dataset


@contextmanager
def open_source(
    path: Path | str,
    options: ImportOptions | None = None,
    limits: ReadLimits | None = None,
    stored_datasets: Callable[[], Iterable[Dataset]] = tuple,
    has_own_scale: Callable[[], bool] = bool,
) -> Iterator[Source]:
    """Decide how to read `path`. The results are read, and may be refused, as they are taken."""
    source = Source(options or ImportOptions(), limits or ReadLimits())
    source.stored_datasets, space = stored_datasets, source.options.space
    source.has_own_scale = cache(has_own_scale)
    if is_storage_url(path):
        read_storage(path, source)
        _require_use_of_columns(source)
        yield source
        return
    with open_files(Path(path), source.options, source.limits) as files:
        read = _read(files, source)
        _require_use_of_columns(source)
        settle_space(source, space)
        if others := [member.name for member in files.members if str(member.name) not in read]:
            source.warn(f"Left alone: {quote_names(others, most=20)}.")
        yield source


def open_frame(frame: pd.DataFrame, options: ImportOptions | None = None) -> Source:
    """As `open_source`, for a table that is in memory."""
    source = Source(options or ImportOptions(), ReadLimits())
    _read_table(frame_table(frame, source.options), "", source)
    _require_use_of_columns(source)
    settle_space(source, source.options.space)
    return source


def _require_use_of_columns(source: Source) -> None:
    for role in ("group", "time"):
        if getattr(source.options, f"{role}_column") and role not in source.understood:
            raise InvalidInput(
                f"{role}_column has no use in a file of this kind. Set {role} for the whole file, "
                f"or import a table with the columns dataset and {role} after it."
            )


def _read(files: Files, source: Source) -> list[str]:
    """Returns the names of the files that it read."""
    stated = source.options.format
    is_aslib = len(files.members) > 1 and files.find(layout.ASLIB_RUNS)
    if stated == "aslib" or (stated is None and is_aslib):
        source.format = "aslib"
        return _read_exact_copy(files, source) or read_aslib(files, source)
    tables = files.likely_tables()
    if len(tables) > 1:
        source.format = "folder"
        return read_folder(files, source)
    _read_one_file(files, tables[0], source)
    return [str(tables[0].name)]


def _read_exact_copy(files: Files, source: Source) -> list[str]:
    """The full copy in an ASlib export stands for the ARFF files, unless those were changed."""
    manifest = read_manifest(files, layout.ASLIB_COPY)
    if manifest is None:
        return []
    members = {name: member for name in layout.ASLIB_FILES if (member := files.find(name))}
    checksums = {name: layout.checksum(member.fetch()) for name, member in members.items()}
    if checksums != manifest.aslib_checksums:
        source.warn(
            f"The ASlib files were changed after the export, so {layout.ASLIB_COPY}/ is not used: "
            "curves, fold scores, further metrics, groups, times, notes, "
            "parameters and the space are lost."
        )
        return []
    read = read_folder(files, source, layout.ASLIB_COPY)
    return [*read, *members, layout.ASLIB_FEATURE_STATUS]


def _read_one_file(files: Files, member: Member, source: Source) -> None:
    if is_storage_file(path := member.fetch()):
        read_storage(path, source)
        return
    tables = files.tables(member)
    parts = {part: table for sheet, table in tables.items() if (part := part_called(sheet))}
    if len(tables) > 1 and ("results" in parts or len(parts) > 1):
        source.format = "folder"
        read_parts(parts, source)
        if others := [sheet for sheet in tables if not part_called(sheet)]:
            source.warn(f"Left the sheets {quote_names(others)} alone. To read one, set sheet.")
        return
    name = next(iter(parts), None) or stem(member.name.name)
    _read_table(only_table(tables, member), name, source)


def _read_table(table: Table, name: str, source: Source) -> None:
    if table.head.empty:
        raise InvalidInput(f"{table.name} has no rows below its header.")
    stated = source.options.format
    source.format = str(stated) if stated in READERS else recognise(table, name, source.options)
    READERS[source.format](table, source)
