"""Parses JSON that the database can store, within limits."""

from typing import Any

from pydantic_core import from_json

from algorank.errors import InvalidInput, LimitExceeded
from algorank.formats.options import ReadLimits
from algorank.formats.tables.table import MAX_CELLS_IN_MEMORY


def parse_json(text: str, place: str, limits: ReadLimits) -> Any:
    # Length is no bound on memory: `[{},{},…]` takes thirty times its size, and gzips to nothing.
    if text.count(",") + text.count("[") + 4 * text.count("{") > MAX_CELLS_IN_MEMORY:
        raise LimitExceeded(
            f"{place} is past the limit of {MAX_CELLS_IN_MEMORY:,} values. Save it as JSON Lines."
        )
    too_deep = f"{place} is nested deeper than the limit of {limits.max_nesting} levels."
    try:
        value = from_json(text)
    except ValueError as error:
        if "recursion limit" in str(error):
            raise LimitExceeded(too_deep) from None
        raise InvalidInput(f"{place} is not valid JSON: {error}.") from None
    if _depth(value) > limits.max_nesting:
        raise LimitExceeded(too_deep)
    return value


def _depth(value: Any) -> int:
    if not isinstance(value, dict | list):
        return 0
    inner = value.values() if isinstance(value, dict) else value
    return 1 + max([_depth(each) for each in inner if type(each) in (dict, list)], default=0)
