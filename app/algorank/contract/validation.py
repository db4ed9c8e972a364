"""What any value from outside must satisfy before it is looked at, let alone stored."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any, Protocol

from algorank.contract.common import Fault
from algorank.errors import InvalidInput

UNSTORABLE = re.compile("[\0\ud800-\udfff]")
LARGEST_INTEGER = 10**308  # past it, no float
MOST_FAULTS, MOST_FAULTS_IN_A_MESSAGE = 20, 5


class Limits(Protocol):
    @property
    def max_nesting(self) -> int: ...

    @property
    def max_name_length(self) -> int: ...


class _Fault(Exception):
    def __init__(self, message: str) -> None:
        self.message = message
        self.path: list[str | int] = []


def check_value(value: Any, limits: Limits, name: str = "") -> None:
    """Refuse JSON that is too deep, or holds text or numbers that cannot be stored."""
    try:
        _walk(value, limits.max_nesting, limits.max_name_length)
    except _Fault as fault:
        where = field_path([name, *reversed(fault.path)] if name else fault.path[::-1])
        raise InvalidInput(f"{where or 'The body'}: {fault.message}") from None


def faults_of(errors: Iterable[Mapping[str, Any]]) -> list[Fault]:
    """pydantic's errors in the user's terms. Each `loc` starts with a place, such as "body"."""
    return [_fault(error) for error in islice(errors, MOST_FAULTS)]


def summarise(faults: Sequence[Fault]) -> str:
    shown = faults[:MOST_FAULTS_IN_A_MESSAGE]
    return " ".join(f"{fault.field}: {fault.message}." for fault in shown)


def field_path(steps: list[str | int]) -> str:
    """Such as `results[3].score`."""
    parts = (f"[{step}]" if isinstance(step, int) else f".{step[:80]}" for step in steps)
    return UNSTORABLE.sub("\N{REPLACEMENT CHARACTER}", "".join(parts)).removeprefix(".")


def _fault(error: Mapping[str, Any]) -> Fault:
    place, *steps = error["loc"]
    message = error["msg"].removeprefix("Value error, ")
    if error["type"] == "extra_forbidden":
        message = "There is no such field. Check its spelling"
    return Fault(field=field_path(steps) or place, message=message)


def _walk(value: Any, depth_left: int, longest: int) -> None:
    if isinstance(value, str):
        if len(value) > longest:
            raise _Fault(f"text may have {longest} characters (ALGORANK_MAX_NAME_LENGTH).")
        if UNSTORABLE.search(value):
            raise _Fault("text may hold neither NUL nor half of a surrogate pair. Remove it.")
    elif isinstance(value, float | int):
        if abs(value) > LARGEST_INTEGER if isinstance(value, int) else not math.isfinite(value):
            raise _Fault("a number must be finite. For a run that failed, set status instead.")
    elif isinstance(value, dict | list):
        if depth_left == 0:
            raise _Fault("nested too deeply (ALGORANK_MAX_NESTING).")
        for step, inner in value.items() if isinstance(value, dict) else enumerate(value):
            try:
                if isinstance(step, str):
                    _walk(step, 0, longest)
                _walk(inner, depth_left - 1, longest)
            except _Fault as fault:
                fault.path.append(step)
                raise
