"""ASlib scenarios: a folder with `description.txt` and ARFF files."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from algorank.errors import InvalidInput
from algorank.formats import layout
from algorank.formats.readers.descriptions import describe_metafeatures, read_matrix
from algorank.formats.readers.roles import Roles
from algorank.formats.readers.rows import Rows, finish
from algorank.formats.readers.scores import Scores, measure_column
from algorank.formats.source import Source
from algorank.formats.tables.cells import holds_numbers
from algorank.formats.tables.files import Files
from algorank.formats.tables.table import Table
from algorank.records import Direction
from algorank.tabular.numbers import parse_number

_DIRECTIONS: dict[str, Direction] = {
    **dict.fromkeys(["true", "yes", "on"], "maximize"),  # as YAML 1.1 spells its booleans
    **dict.fromkeys(["false", "no", "off"], "minimize"),
}


@dataclass(frozen=True)
class _Description:
    directions: dict[str, Direction]  # of each measure; the first is the main one
    runtimes: list[str]  # the measures that are seconds
    cutoff: float


def read_aslib(files: Files, source: Source) -> list[str]:
    """Returns the names of the files that it read."""
    about, runs = files.find(layout.ASLIB_DESCRIPTION), files.find(layout.ASLIB_RUNS)
    if about is None or runs is None:
        raise InvalidInput(
            f"An ASlib scenario needs {layout.ASLIB_DESCRIPTION}, which has the direction, and "
            f"{layout.ASLIB_RUNS}. Import its whole folder, or a zip of it."
        )
    description = _read_description(files.text(about))
    for name, read in (
        (layout.ASLIB_FEATURES, _read_features),
        (layout.ASLIB_FOLDS, _read_folds),
        (layout.ASLIB_TRAITS, _read_traits),
    ):
        if member := files.find(name):
            table = files.table(member)
            source.add(table)
            read(Rows(table, source, table.whole()), Roles(table, source))
    _read_runs(files.table(runs), source, description)
    return [str(member.name) for member in map(files.find, layout.ASLIB_FILES) if member]


def _read_description(text: str) -> _Description:
    import yaml  # slow to import, and only ASlib needs it

    name = layout.ASLIB_DESCRIPTION
    try:
        about = yaml.load(text, yaml.BaseLoader)  # every value stays text
    except (yaml.YAMLError, RecursionError) as error:
        raise InvalidInput(f"{name} is not valid YAML: {error}") from None
    about = about if isinstance(about, dict) else {}
    measures, kinds, maximize = (
        _listed(about.get(field))
        for field in ("performance_measures", "performance_type", "maximize")
    )
    flags = [flag.lower() for flag in maximize]
    if not measures or len(flags) != len(measures) or not set(flags) <= set(_DIRECTIONS):
        raise InvalidInput(
            f"{name} needs performance_measures, and true or false in maximize for each."
        )
    cutoff = parse_number((_listed(about.get("algorithm_cutoff_time")) or [""])[0], ".") or 0
    return _Description(
        directions={name: _DIRECTIONS[flag] for name, flag in zip(measures, flags, strict=True)},
        runtimes=[name for name, kind in zip(measures, kinds, strict=False) if kind == "runtime"],
        cutoff=cutoff if 0 < layout.PAR_FACTOR * cutoff < math.inf else math.inf,
    )


def _listed(value: Any) -> list[str]:
    items = value.split(",") if isinstance(value, str) else value if isinstance(value, list) else []
    return [item.strip() for item in items if isinstance(item, str) and item.strip()]


def _read_runs(table: Table, source: Source, description: _Description) -> None:
    roles = Roles(table, source)
    dataset = roles.take("dataset", roles.require("instance_id"))
    algorithm = roles.take("algorithm", roles.require("algorithm"))
    status, repetition = roles.find("status", "runstatus"), roles.find("repetition", "repetition")
    # A measure such as PAR10 has the penalty in it, which is no time that was spent.
    times = sorted(filter(None, map(roles.called, description.runtimes)), key=_is_penalised)
    runtime = roles.find("runtime", times[0] if times else "runtime")
    longest = description.cutoff if runtime and _is_penalised(runtime) else np.inf
    scores = _scores(roles, description)

    def results() -> Iterator[pd.DataFrame]:
        for cells in table.chunks():
            rows = Rows(table, source, cells)
            tests = pd.DataFrame(
                {
                    "dataset": rows.names(dataset, "dataset"),
                    "algorithm": rows.names(algorithm, "algorithm"),
                    "runtime": np.minimum(rows.runtimes(runtime), longest),
                    "repetition": rows.repetitions(repetition),
                }
            )
            _, found = scores.read(rows, tests, status)
            yield finish(table, source, found, scores.column)

    source.add(table, results())


def _scores(roles: Roles, description: _Description) -> Scores:
    source, first = roles.source, next(iter(description.directions))
    roles.require(first)
    measures = [
        measure_column(roles.table, column, name, declared=True, direction=direction)
        for name, direction in description.directions.items()
        if (column := roles.called(name))
    ]
    is_chosen = source.options.metric or source.options.score_column
    scores = Scores(roles, measures, stated=None if is_chosen else first)
    for main in scores.main:
        direction = description.directions.get(main.name)
        if direction and main.sign > 0:
            source.metric = source.options.metric or source.checked(main.name)
            source.state_direction(direction, f"{layout.ASLIB_DESCRIPTION} says to {direction}")
        if (
            main.name in description.runtimes
            and direction == "minimize"
            and description.cutoff < math.inf
        ):
            source.failure_score = main.sign * layout.PAR_FACTOR * description.cutoff
            source.understood["failure_score"] = f"{layout.PAR_FACTOR} × algorithm_cutoff_time"
    return scores


def _is_penalised(measure: str) -> bool:
    return measure.lower().startswith("par")


def _mean_by(rows: Rows, roles: Roles, key: str) -> pd.DataFrame:
    """The numeric columns, averaged over repetitions."""
    names = rows.names(roles.require(key), key)
    keys = (roles.called(key), roles.called("repetition"))
    columns = [c for c in rows.table.columns if c not in keys and holds_numbers(rows.table, c)]
    return read_matrix(rows, columns).groupby(names.to_numpy(object), sort=False).mean()


def _read_features(rows: Rows, roles: Roles) -> None:
    features = _mean_by(rows, roles, "instance_id")
    rows.source.understood["metafeatures"] = f"{features.shape[1]:,} columns of {rows.table.name}"
    describe_metafeatures(rows.source, features)


def _read_traits(rows: Rows, roles: Roles) -> None:
    rows.source.understood["traits"] = rows.table.name
    for name, traits in _mean_by(rows, roles, "algorithm").iterrows():
        rows.source.describe_algorithm(name, traits=traits.dropna().to_dict())


def _read_folds(rows: Rows, roles: Roles) -> None:
    """Of a repeated cross-validation, the first repetition."""
    rows.source.understood["evaluation_fold"] = rows.table.name
    found = pd.DataFrame(
        {
            "name": rows.names(roles.require("instance_id"), "dataset"),
            "repetition": rows.repetitions(roles.called("repetition")),
            "fold": rows.folds(roles.require("fold")),
        }
    )
    first = found.dropna().sort_values("repetition", kind="stable").drop_duplicates("name")
    for name, fold in zip(first["name"], first["fold"], strict=True):
        rows.source.describe_dataset(name, evaluation_fold=int(fold))
