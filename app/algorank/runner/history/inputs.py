"""The user's lists of data files and of algorithms."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import pydantic

from algorank.contract.history import Dataset, NewAlgorithm
from algorank.core.times import time_text, to_time
from algorank.errors import InvalidInput, quote_names
from algorank.formats import ImportOptions, ReadLimits
from algorank.formats.options import DataFileOptions, DateOrder
from algorank.formats.tables.cells import as_text
from algorank.formats.tables.dates import Times
from algorank.formats.tables.files import open_files
from algorank.records import Algorithm
from algorank.runner.description import explain_invalid
from algorank.runner.history.protocol import DataFile

_LISTING_COLUMNS = ("file", "target", "group", "time", "name")
_PACKED = (".gz", ".zip")


def list_data_files(
    paths: Sequence[Path],
    listing: Path | None,
    target: str | None,
    reading: DataFileOptions | None = None,
    *,
    group: str | None = None,
    time: str | None = None,
) -> list[DataFile]:
    """`target`, `group` and `time` hold for each file to which the listing gives none."""
    files = [DataFile(_name_of(path), path, target) for path in paths]
    if listing:
        files += _read_listing(listing, target, reading.date_order if reading else None)
    if not files:
        raise InvalidInput("Name one or more data files, or a table of them with --listing.")
    if absent := [file.path for file in files if not file.path.is_file()]:
        raise InvalidInput(f"These files do not exist: {quote_names(absent)}.")
    of_when = to_time(time) if time else None
    files = [replace(f, group=f.group or group, time=f.time or of_when) for f in files]
    shared = set(_repeats(file.name for file in files))
    files = [_named_by_time(file) if file.name in shared else file for file in files]
    if repeats := _repeats(file.name for file in files):
        raise InvalidInput(
            f"Several files would be the dataset {quote_names(repeats)}. "
            "Rename them, or give each a `name` in a --listing."
        )
    return [replace(file, reading=reading) for file in files]


def apart_from(stored: Iterable[Dataset], files: Sequence[DataFile]) -> list[DataFile]:
    """This month's file must not overwrite last month's dataset, which has the same name."""
    times = {dataset.name: dataset.time for dataset in stored if dataset.time}
    return [
        file if times.get(file.name, file.time) == file.time else _named_by_time(file)
        for file in files
    ]


def read_algorithms(path: Path) -> list[Algorithm]:
    """A JSON list of algorithms, as the API takes them."""
    try:
        content = json.loads(path.read_bytes(), parse_constant=_refuse_constant)
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"{path} is not JSON: {error}.") from None
    if isinstance(content, dict):
        content = content.get("algorithms")
    try:
        entries = pydantic.TypeAdapter(list[NewAlgorithm]).validate_python(content)
    except pydantic.ValidationError as error:
        raise explain_invalid(f"The list of algorithms in {path}", error) from None
    if not entries:
        raise InvalidInput(f"{path} lists no algorithms.")
    if bare := [entry.name for entry in entries if entry.estimator is None]:
        raise InvalidInput(f"{path} gives no `estimator` for {quote_names(bare)}.")
    if repeats := _repeats(entry.name for entry in entries):
        raise InvalidInput(f"{path} lists {quote_names(repeats)} more than once.")
    return [Algorithm(**entry.model_dump()) for entry in entries]


def _read_listing(listing: Path, target: str | None, order: DateOrder | None) -> list[DataFile]:
    with open_files(listing, ImportOptions(), ReadLimits()) as opened:
        read = opened.table(opened.members[0])
        table = read.whole(read.named).map(as_text).map(str.strip).rename(columns=str.lower)
        dated = next((column for column in read.named if column.lower() == "time"), None)
        times = Times(read, dated, order).read(read.whole()) if dated else [None] * len(table)
    if (
        "file" not in table
        or not set(table) <= set(_LISTING_COLUMNS)
        or not table.columns.is_unique
    ):
        raise InvalidInput(
            f"{listing} has the columns {quote_names(table)}. A listing needs `file`, and may "
            "have `target`, `group`, `time` and `name`."
        )
    files: list[DataFile] = []
    cells = table.reindex(columns=list(_LISTING_COLUMNS), fill_value="")
    for (file, own_target, group, _, name), time in zip(cells.to_numpy(), times, strict=True):
        if not file:
            raise InvalidInput(f"Entry {len(files) + 1} of {listing} names no file.")
        path = listing.parent / file
        name = name or _name_of(path)
        files.append(DataFile(name, path, own_target or target, group or None, time))
    return files


def _refuse_constant(word: str) -> None:
    raise ValueError(f"{word} is no number that a scenario can store")


def _name_of(path: Path) -> str:
    return (path.with_suffix("") if path.suffix.lower() in _PACKED else path).stem


def _named_by_time(file: DataFile) -> DataFile:
    return replace(file, name=f"{file.name} {time_text(file.time)}") if file.time else file


def _repeats(names: Iterable[str]) -> list[str]:
    return [name for name, count in Counter(names).items() if count > 1]
