"""A metric as a caller names it, among those of a scenario."""

from collections.abc import Collection, Iterable

from algorank.core.metrics import match_metric, split_of
from algorank.errors import InvalidInput, quote_names


def counterpart(name: str, known: Iterable[str]) -> tuple[str, int] | None:
    """As `match_metric`, but a scenario may keep one metric for validation and for test rows."""
    return match_metric(name, [other for other in known if split_of(other) == split_of(name)])


def spelling(name: str, known: Iterable[str]) -> str | None:
    """How `known` spells this metric, if it has it with the same sign."""
    match = counterpart(name, known)
    return match[0] if match and match[1] > 0 else None


def known_metric(name: str, known: Collection[str], field: str) -> str:
    """Its `spelling`, or an error about that field of a request."""
    if (found := name if name in known else spelling(name, known)) is None:
        raise InvalidInput(
            f"{field}: the scenario has no metric {name!r}. Choose from {quote_names(known, 20)}, "
            "or add it to the scenario's metrics."
        )
    return found
