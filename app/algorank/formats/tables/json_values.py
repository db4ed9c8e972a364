"""Parses JSON that the database can store, within limits."""

import json
from typing import Any

from algorank.errors import InvalidInput, LimitExceeded
from algorank.formats.options import ReadLimits
from algorank.formats.tables.table import MAX_CELLS_IN_MEMORY


def parse_json(text: str, place: str, limits: ReadLimits) -> Any:
    # An object takes the memory of several plain values.
    if text.count(",") + text.count("[") + 4 * text.count("{") > MAX_CELLS_IN_MEMORY:
        raise LimitExceeded(
            f"{place} is past the limit of {MAX_CELLS_IN_MEMORY:,} values. Save it as JSON Lines."
        )
    try:
        value = json.loads(text)
        if "\\ud" in text or "\\uD" in text:
            json.dumps(value, ensure_ascii=False).encode()
    except RecursionError:
        raise _too_deep(place, limits) from None
    except UnicodeEncodeError:
        raise InvalidInput(f"{place} has half of a \\u surrogate pair. Remove it.") from None
    except ValueError as error:
        raise InvalidInput(f"{place} is not valid JSON: {error}.") from None
    if text.count("[") + text.count("{") > limits.max_nesting:
        _check_depth(value, place, limits)
    return value


def _check_depth(value: Any, place: str, limits: ReadLimits) -> None:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(limits.max_nesting):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, dict | list)
        ]
    if level:
        raise _too_deep(place, limits)


def _too_deep(place: str, limits: ReadLimits) -> LimitExceeded:
    return LimitExceeded(f"{place} is nested deeper than the limit of {limits.max_nesting} levels.")
