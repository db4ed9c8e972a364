"""Algorithms as points in a space of numbers, from their family and parameters."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from math import isfinite
from typing import Any

import numpy as np

from algorank.core.arrays import Floats
from algorank.records import Algorithm

MAX_COLUMNS = 256

Path = tuple[str, ...]


def encode_parameters(algorithms: Sequence[Algorithm]) -> Floats:
    """Shape (m, d), in [0, 1], with 0 for a parameter that an algorithm does not have.

    A number becomes its place among the parameter's distinct values, which suits linear and
    logarithmic grids alike. The family and every other value get a column of 0 and 1 each.
    Constant columns are left out, and so are the rarest beyond `MAX_COLUMNS`.
    """
    columns: dict[tuple[Path, str], dict[int, float]] = defaultdict(dict)
    for row, algorithm in enumerate(algorithms):
        if algorithm.family is not None:
            columns[(), algorithm.family][row] = 1.0
        for path, value in _flatten(algorithm.parameters, ()):
            if _is_number(value):
                columns[path, ""][row] = value
            else:
                columns[path, json.dumps(value, sort_keys=True, default=str)][row] = 1.0

    varied = (
        key
        for key, cells in columns.items()
        if len(cells) < len(algorithms) or len(set(cells.values())) > 1
    )
    kept = sorted(varied, key=lambda key: (-len(columns[key]), key))[:MAX_COLUMNS]
    encoded = np.zeros((len(algorithms), len(kept)))
    for index, key in enumerate(kept):
        distinct, places = np.unique(list(columns[key].values()), return_inverse=True)
        encoded[list(columns[key]), index] = (places + 1) / len(distinct)
    return encoded


def _flatten(parameters: Mapping[str, Any], prefix: Path) -> Iterator[tuple[Path, Any]]:
    for name, value in parameters.items():
        if isinstance(value, Mapping):
            yield from _flatten(value, (*prefix, name))
        else:
            yield (*prefix, name), value


def _is_number(value: object) -> bool:
    return isfinite(value) if isinstance(value, float) else type(value) is int
