"""Columns whose cells hold JSON, such as an algorithm's parameters."""

import json
from typing import Any

from pydantic import ConfigDict, TypeAdapter, ValidationError

from algorank.errors import InvalidInput
from algorank.formats.readers.literals import parse_parameters
from algorank.formats.readers.roles import Roles
from algorank.formats.readers.rows import Rows
from algorank.formats.source import Source
from algorank.formats.tables import cells as read
from algorank.formats.tables.json_values import parse_json
from algorank.formats.tables.table import free_arrow_memory
from algorank.records import Scalar

_ROWS_AT_ONCE = 1000  # reading labels copies their text several times
_STRICT = ConfigDict(strict=True, allow_inf_nan=False)
_SHAPES: dict[str, tuple[TypeAdapter[Any], str]] = {
    name: (TypeAdapter(shape, config=_STRICT), in_words)
    for name, shape, in_words in [
        ("parameters", dict[str, Any], "an object"),
        ("estimator", dict[str, Any], "an object"),
        ("traits", dict[str, Scalar], "an object of plain values"),
        ("columns", list[dict[str, Scalar]], "a list of objects of plain values"),
        ("metafeatures", dict[str, float | None], "an object of numbers"),
        ("absent_metafeatures", list[str], "a list of names"),
    ]
}


def read_json_cells(rows: Rows, roles: Roles, field: str) -> list[Any]:
    """The column's values, or None for each row that has none."""
    column = roles.find(field, default=field)
    if column is None and field == "parameters":
        column = roles.find(field, default="params")
    if column is None:
        return [None] * len(rows.cells)
    free_arrow_memory()
    values = []
    for start in range(0, len(rows.cells), _ROWS_AT_ONCE):
        cells = rows.cells[column].iloc[start : start + _ROWS_AT_ONCE]
        values += [
            _parse_cell(text, rows.table.place(cells, position), field, rows.source)
            if isinstance(text, str)
            else None
            for position, text in enumerate(read.read_labels(rows.table, cells).tolist())
        ]
    return values


def _parse_cell(text: str, place: str, field: str, source: Source) -> Any:
    adapter, in_words = _SHAPES[field]
    is_python = text.lstrip().startswith("{'") and (literal := parse_parameters(text)) is not None
    value = parse_json(json.dumps(literal) if is_python else text, place, source.limits)
    try:
        adapter.validate_python(value)
        stored = json.dumps(value, allow_nan=False)
    except (ValidationError, ValueError):
        raise InvalidInput(
            f"{place}: it must be {in_words} in JSON, with finite numbers."
        ) from None
    if "\\u0000" in stored.replace("\\\\", ""):
        raise InvalidInput(f"{place}: it contains a NUL character. Remove it.")
    return value
