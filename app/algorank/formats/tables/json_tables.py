"""JSON Lines, and JSON in the layouts that pandas and web APIs write."""

import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from algorank.errors import InvalidInput, LimitExceeded, quote_names
from algorank.formats.options import ReadLimits
from algorank.formats.tables.json_values import parse_json
from algorank.formats.tables.table import CHUNK_CELLS, MAX_CELLS_IN_MEMORY, Chunks, Table
from algorank.formats.tables.text import open_text, read_lines, share_read

_MAX_JSON_CHARS = 128 * 2**20
Records = list[dict[str, Any]]


def read_json(path: Path, name: str, encoding: str, limits: ReadLimits) -> Table:
    with open_text(path, name, encoding) as file:
        text = file.read(_MAX_JSON_CHARS)
    if len(text) == _MAX_JSON_CHARS:
        raise LimitExceeded(
            f"{name} is past the limit of {_MAX_JSON_CHARS:,} characters. Save it as JSON Lines."
        )
    records = _find_records(parse_json(text, name, limits), name)
    keys = list({key: None for record in records for key in record})
    if len(keys) * len(records) > MAX_CELLS_IN_MEMORY:
        raise LimitExceeded(f"{name} spans more than {MAX_CELLS_IN_MEMORY:,} cells.")
    cells = _frame(dict(enumerate(records, start=1)), keys)
    return Table(name, keys, lambda: iter([(cells, 1.0)]))


def read_json_lines(path: Path, name: str, encoding: str, limits: ReadLimits) -> Table:
    def records() -> Iterator[tuple[int, dict[str, Any], float]]:
        with open_text(path, name, encoding) as file:
            done = 0.0
            for number, line in enumerate(read_lines(file, name), start=1):
                if number % 1000 == 0:
                    done = share_read(file, path)
                if line.strip():
                    record = parse_json(line, f"{name}, row {number}", limits)
                    if not isinstance(record, dict):
                        raise InvalidInput(f"{name}, row {number}: each line must be an object.")
                    yield number, record, done

    # A key may first appear on the last line, so the names take a pass of their own.
    keys = list({key: None for _, record, _ in records() for key in record})

    def read() -> Chunks:
        lines = records()
        while batch := list(islice(lines, max(1, CHUNK_CELLS // max(1, len(keys))))):
            yield _frame({number: record for number, record, _ in batch}, keys), batch[-1][2]

    return Table(name, keys, read)


def _frame(records: dict[int, dict[str, Any]], keys: list[str]) -> pd.DataFrame:
    rows = [[_flat(record.get(key)) for key in keys] for record in records.values()]
    return pd.DataFrame(rows, index=list(records), columns=range(len(keys)), dtype=object)


def _flat(value: object) -> object:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, dict | list) else value


def _find_records(value: Any, name: str, *, is_wrapped: bool = False) -> Records:
    if _are_records(value):
        return value
    if isinstance(value, list) and all(isinstance(row, list) for row in value):
        return _zip_rows(value[0], value[1:], name)
    if not isinstance(value, dict) or not value:
        raise _no_table(name)
    if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):
        labels = value.get("index") or [None] * len(value["data"])
        rows = _zip_rows(value["columns"], value["data"], name)
        return [{"": label, **row} for label, row in zip(labels, rows, strict=False)]
    parts = list(value.values())
    if len(parts) > 1 and all(isinstance(part, list) for part in parts):
        if len({len(part) for part in parts}) == 1 and not all(map(_are_records, parts)):
            return [dict(zip(value, row, strict=True)) for row in zip(*parts, strict=True)]
    elif len(parts) > 1 and _are_records(parts):
        return _from_nested_objects(value)
    wrapped = [key for key, part in value.items() if part and _are_records(part)]
    if len(wrapped) > 1:
        raise InvalidInput(f"{name} holds the tables {quote_names(wrapped)}. Keep one in a file.")
    if wrapped:
        return value[wrapped[0]]
    if len(parts) == 1:
        return _find_records(parts[0], name, is_wrapped=True)
    if is_wrapped:  # such as the error that an API sent in place of the table
        raise _no_table(name)
    return [value]


def _no_table(name: str) -> InvalidInput:
    return InvalidInput(f"{name} holds no table. Write a list with an object for each row.")


def _are_records(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(row, dict) for row in value)


def _zip_rows(header: list[Any], rows: list[Any], name: str) -> Records:
    for number, row in enumerate(rows, start=1):
        if not isinstance(row, list) or len(row) != len(header):
            raise InvalidInput(f"{name}, row {number}: it needs {len(header)} values.")
    keys = [str(key) for key in header]
    return [dict(zip(keys, row, strict=True)) for row in rows]


def _from_nested_objects(outer: dict[str, dict[str, Any]]) -> Records:
    """The outer keys are columns, as pandas writes them by default, unless they count rows."""
    inner = list({key: None for part in outer.values() for key in part})
    if all(map(str.isdigit, outer)) and not all(map(str.isdigit, inner)):
        return [{"": label, **row} for label, row in outer.items()]
    if len(inner) * len(outer) > MAX_CELLS_IN_MEMORY:
        raise LimitExceeded(f"The JSON spans more than {MAX_CELLS_IN_MEMORY:,} cells.")
    return [{"": label} | {key: part.get(label) for key, part in outer.items()} for label in inner]
