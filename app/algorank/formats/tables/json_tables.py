"""JSON Lines, and JSON in the layouts that pandas and web APIs write."""

import json
import re
from collections.abc import Collection, Iterator
from itertools import chain, islice
from typing import Any

import pandas as pd

from algorank.errors import InvalidInput, LimitExceeded, quote_names
from algorank.formats.options import ReadLimits
from algorank.formats.tables.json_values import parse_json
from algorank.formats.tables.table import CHUNK_CELLS, MAX_CELLS_IN_MEMORY, Chunks, Table
from algorank.formats.tables.text import TextFile

_MAX_JSON_CHARS = 128 * 2**20
_TWO_LINES = re.compile(r"\s*\{.*\}\s*[\r\n]\s*\{")


def read_json(text: TextFile, limits: ReadLimits) -> Table:
    if _TWO_LINES.match(text.start(2**20)):  # pandas and Spark call these files `.json` too
        return _read_lines(text, limits)
    value = parse_json(text.whole(_MAX_JSON_CHARS, "Save it as JSON Lines."), text.name, limits)
    frame = _find_table(value, text.name)
    cells = _flat(frame).set_axis(range(1, len(frame) + 1))
    return Table(text.name, list(map(str, cells)), lambda: iter([(cells, 1.0)]))


def _read_lines(text: TextFile, limits: ReadLimits) -> Table:
    def records() -> Iterator[tuple[int, dict[str, Any], float]]:
        with text.open() as file:
            done = 0.0
            for number, line in enumerate(text.lines(file), start=1):
                if number % 1000 == 0:
                    done = text.share_read(file)
                if line.strip():
                    place = f"{text.name}, row {number}"
                    if not isinstance(record := parse_json(line, place, limits), dict):
                        raise InvalidInput(f"{place}: each line must be an object.")
                    yield number, record, done

    # A key may first appear on the last line, so the names take a pass of their own.
    keys = list({key: None for _, record, _ in records() for key in record})

    def read() -> Chunks:
        lines = records()
        while batch := list(islice(lines, max(1, CHUNK_CELLS // max(1, len(keys))))):
            numbers, rows, shares = zip(*batch, strict=True)
            yield _flat(pd.DataFrame(list(rows), list(numbers), keys, dtype=object)), shares[-1]

    return Table(text.name, keys, read)


def _find_table(value: Any, name: str, *, is_wrapped: bool = False) -> pd.DataFrame:
    """pandas builds each of its layouts, but must be told which one it has been given."""
    match value:
        case list() if _are(dict, value):
            return _from_records(value, name)
        case [list(header), *rows]:
            return _from_rows(header, rows, name)
        case {"columns": list(header), "data": list(rows)}:
            return _from_rows(header, rows, name, value.get("index"))
        case dict() if len(value) > 1 and _are(dict, value.values()):
            frame = _from_records(list(value.values()), name).set_axis(list(value))
            # The outer keys are columns, as pandas writes them by default, unless they count rows.
            are_rows = all(map(str.isdigit, value)) and not all(map(str.isdigit, frame))
            return _labelled(frame if are_rows else frame.T)
        case dict() if _are_columns(value.values()):
            return pd.DataFrame(value, dtype=object)
        case dict() if tables := [k for k, part in value.items() if part and _are_records(part)]:
            if len(tables) > 1:
                raise InvalidInput(f"{name} holds the tables {quote_names(tables)}. Keep one.")
            return _from_records(value[tables[0]], name)
        case dict() if len(value) == 1:
            return _find_table(next(iter(value.values())), name, is_wrapped=True)
        case dict() if value and not is_wrapped:  # one in a wrapper is an API's error message
            return _from_records([value], name)
    raise InvalidInput(f"{name} holds no table. Write a list with an object for each row.")


def _are(kind: type, parts: Collection[Any]) -> bool:
    return all(isinstance(part, kind) for part in parts)


def _are_records(part: Any) -> bool:
    return isinstance(part, list) and _are(dict, part)


def _are_columns(parts: Collection[Any]) -> bool:
    are_alike = len(parts) > 1 and _are(list, parts) and len(set(map(len, parts))) == 1
    return are_alike and not all(map(_are_records, parts))


def _from_records(records: list[dict[str, Any]], name: str) -> pd.DataFrame:
    keys = list(dict.fromkeys(chain.from_iterable(records)))
    if len(records) * len(keys) > MAX_CELLS_IN_MEMORY:  # as records with different keys can
        raise LimitExceeded(f"{name} spans more than {MAX_CELLS_IN_MEMORY:,} cells.")
    return pd.DataFrame(records, columns=keys, dtype=object)


def _from_rows(header: list[Any], rows: list[Any], name: str, labels: Any = None) -> pd.DataFrame:
    for number, row in enumerate(rows, start=1):
        if not isinstance(row, list) or len(row) != len(header):
            raise InvalidInput(f"{name}, row {number}: it needs {len(header)} values.")
    frame = pd.DataFrame(rows, columns=list(map(str, header)), dtype=object)
    if isinstance(labels, list) and len(labels) == len(rows):
        return _labelled(frame.set_axis(pd.Index(labels, object, tupleize_cols=False)))
    return frame


def _labelled(frame: pd.DataFrame) -> pd.DataFrame:
    """The labels of the rows become an unnamed first column, as they do in CSV."""
    return frame.reset_index(names=[""], allow_duplicates=True)


def _flat(frame: pd.DataFrame) -> pd.DataFrame:
    """Nested values become JSON text."""
    cells = frame.to_numpy(object, copy=True)
    for position, cell in enumerate(cells.flat):
        if isinstance(cell, dict | list):
            cells.flat[position] = json.dumps(cell, ensure_ascii=False)
    return pd.DataFrame(cells, frame.index, frame.columns, dtype=object)
