"""Every method, by its public name."""

from collections.abc import Mapping
from typing import Any

import pydantic

from algorank.core.auto import Auto
from algorank.core.columns import COLUMN_METHODS
from algorank.core.curves import CURVE_METHODS
from algorank.core.method import Method, Options
from algorank.core.rankers import RANKERS
from algorank.core.spaces.surrogate import Surrogate
from algorank.core.strategies import STRATEGIES
from algorank.errors import InvalidInput

_ALL: list[type[Method[Any]]] = [
    Auto,
    *RANKERS,
    *COLUMN_METHODS,
    *STRATEGIES,
    Surrogate,
    *CURVE_METHODS,
]
METHODS = {method.name: method for method in _ALL}


def resolve(name: str, options: Mapping[str, Any] | None) -> tuple[type[Method[Any]], Options]:
    """Look a method up and check its options."""
    if name not in METHODS:
        raise InvalidInput(f"There is no method {name!r}. Use one of: {', '.join(METHODS)}.")
    method = METHODS[name]
    options_type = method.options_type
    try:
        return method, options_type.model_validate(options or {})
    except pydantic.ValidationError as error:
        faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
        allowed = ", ".join(options_type.model_fields) or "none"
        raise InvalidInput(
            f"Bad options for {name}: {'; '.join(faults)}. Its options are: {allowed}."
        ) from None
