"""The methods that a back-test is asked for, and which kind of back-test they make it."""

from collections.abc import Sequence
from typing import Any

from algorank.core.evaluation.report import BacktestSettings
from algorank.core.registry import METHODS, resolve
from algorank.core.spaces.model import SPACE_METHODS
from algorank.errors import InvalidInput

Entry = tuple[str, dict[str, Any] | None]  # a method's name and its options

USUAL_METHODS = ("auto", "knn", "portfolio", "active_testing")
USUAL_IN_SPACES = ("auto", "no_history", "random")


def usual_methods(has_space: bool, forward: bool = False) -> Sequence[str]:
    return (*(USUAL_IN_SPACES if has_space else USUAL_METHODS), *(["last_best"] if forward else []))


def checked_entries(entries: Sequence[Entry], has_space: bool, forward: bool) -> Sequence[Entry]:
    """These, or else the usual ones. Raises for an unknown method or bad options."""
    for name, options in entries:
        if name in METHODS or name not in SPACE_METHODS:
            resolve(name, options)
        elif not has_space:
            raise InvalidInput(f"{name} searches a space, and this history has none. Give it one.")
        elif options:
            raise InvalidInput(f"{name} has no options. Leave them out.")
    return entries or [(name, None) for name in usual_methods(has_space, forward)]


def replays_studies(entries: Sequence[Entry], has_space: bool) -> bool:
    """Methods that all choose among listed algorithms do so on a history with a space too."""
    return has_space and any(name in SPACE_METHODS for name, _ in entries)


def check_measures_something(settings: BacktestSettings | None) -> None:
    if settings and not (settings.rankings or settings.sessions):
        raise InvalidInput(
            "settings: with neither rankings nor sessions there is nothing to measure. "
            "Set one of them to true."
        )
