"""Python arguments as the bodies of requests."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

Body = Mapping[str, Any]
Rows = Sequence[Mapping[str, Any]]
Methods = Sequence[str | Mapping[str, Any]]


class Budget(TypedDict, total=False):
    """A session ends at the first of these limits that it reaches."""

    tests: int | None
    compute_seconds: float | None
    wall_seconds: float | None
    target: float | None
    min_gain: float | None


def given(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def keywords(arguments: Mapping[str, Any], *own: str) -> dict[str, Any]:
    """The body that a method's `locals()` make. All but its `own` are the route's fields."""
    return given(**{k: v for k, v in arguments.items() if k not in ("self", "scenario", *own)})


def method_choice(method: str | Body) -> Body:
    return {"method": method} if isinstance(method, str) else method


def as_json(body: Body) -> str:
    return json.dumps(body, default=_plain)


def _plain(value: Any) -> Any:
    """JSON for NumPy values, ids, spaces and other mappings."""
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json")
    if hasattr(value, "tolist"):
        return value.tolist()
    return dict(value) if isinstance(value, Mapping) else str(value)
