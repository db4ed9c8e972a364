"""The history that an `Advisor` is given, whatever form it has."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from algorank import formats
from algorank.core.history import Results
from algorank.core.metric_names import counterpart, spelling
from algorank.core.metrics import check_direction, usual_direction
from algorank.core.spaces.inference import infer_space
from algorank.core.spaces.space import parse_space
from algorank.errors import InvalidInput, quote_names
from algorank.formats.options import ImportOptions
from algorank.formats.storages import is_storage_url
from algorank.records import Direction
from algorank.starter import STARTERS

_FOR_ANY_HISTORY = {"metric", "direction", "metrics", "space"}


def history_name(source: Any) -> str:
    """A URL may hold a password."""
    is_path = isinstance(source, str | os.PathLike) and not is_storage_url(source)
    return Path(source).stem if is_path else "history"


def read_history(source: Any, options: ImportOptions) -> tuple[Results, list[str]]:
    """With the warnings of reading it."""
    notes: list[str] = []
    if source is None or isinstance(source, Results):
        if idle := options.model_fields_set - _FOR_ANY_HISTORY:
            raise InvalidInput(f"{quote_names(sorted(idle))}: there is no file to read this way.")
        results = _no_results(options) if source is None else _as_stated(source, options)
    elif isinstance(source, str) and not (is_storage_url(source) or Path(source).exists()):
        raise InvalidInput(f"{source!r} is no file, folder or starter: {quote_names(STARTERS)}.")
    else:
        results, notes = formats.read_results(source, options)
    for name, direction in (options.metrics or {}).items():
        results = _with_metric(results, name, direction)
    return _with_space(results, options), notes


def _no_results(options: ImportOptions) -> Results:
    if not isinstance(options.space, dict):
        raise InvalidInput("Without a history there is nothing to choose from. Give a space.")
    metric = options.metric or "score"
    if (direction := options.direction or usual_direction(metric)) is None:
        raise InvalidInput(f"direction: say whether to maximize or minimize {metric!r}.")
    check_direction(metric, direction)
    return Results.of([], metric=metric, direction=direction)


def _as_stated(results: Results, options: ImportOptions) -> Results:
    is_other = options.metric and not spelling(options.metric, [results.metric])
    if is_other or options.direction not in (None, results.direction):
        raise InvalidInput(
            f"These results are of {results.metric!r}, to {results.direction}. "
            "Leave metric and direction out."
        )
    return results


def _with_metric(results: Results, name: str, direction: Direction) -> Results:
    """Sessions may measure one that no past result has."""
    if counterpart(name, results.directions):
        return results
    check_direction(name, direction)
    values = {**results.columns.values, name: np.broadcast_to(np.nan, len(results))}
    columns = replace(results.columns, values=values)
    return replace(results, columns=columns, directions={**results.directions, name: direction})


def _with_space(results: Results, options: ImportOptions) -> Results:
    if isinstance(options.space, dict):
        space = parse_space(options.space)
    elif options.space == "infer" and results.space is None:
        space = infer_space([each.parameters for each in results.algorithms])
    else:
        return results
    return replace(results, space=space.model_dump(mode="json"))
