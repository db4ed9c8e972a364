"""Optuna's `study.trials_dataframe()`."""

import re

import numpy as np
import pandas as pd

from algorank.formats.readers.configurations import name_algorithms, name_configurations
from algorank.formats.readers.headers import has_columns, key, without_prefix
from algorank.formats.readers.roles import Roles
from algorank.formats.readers.rows import UNFINISHED, Rows, finish
from algorank.formats.source import Source
from algorank.formats.tables.cells import find_numbers, holds_numbers, read_labels, seconds_between
from algorank.formats.tables.table import Table

# Not `algorithm` or `solver`: those are parameters of many estimators.
_FAMILY_PARAMETERS = {"model", "modelname", "classifier", "regressor", "estimator", "learner"}


def is_optuna(table: Table) -> bool:
    return has_columns(table, "number") and bool(_values(table) and _parameters(table))


def read_optuna(table: Table, source: Source) -> None:
    roles = Roles(table, source)
    dataset = roles.dataset()
    score = roles.score(_values(table))
    status = roles.find("status", default="state")
    repetition = roles.find("repetition", default="number")
    rows = Rows(table, source, table.whole())

    # A trial that ended before it chose anything has nothing to be named by.
    parameters = [column for column in _parameters(table) if column not in roles.taken]
    stated = roles.stated_algorithm()
    is_blank = _are_blank(rows, stated or parameters)
    is_unfinished = rows.statuses(status) == UNFINISHED
    problem = "left out, since the trial was pruned, never ended or has no parameters."
    source.warn_rows(table, is_blank.rename(None), is_blank | is_unfinished, problem)
    if (left_out := is_blank | is_unfinished).any():
        rows = Rows(table, source, rows.cells[~left_out])

    datasets = rows.datasets(dataset)
    found = pd.DataFrame(
        {
            "dataset": datasets,
            **rows.outcomes(score, status),
            "runtime": _runtimes(rows, roles),
            "repetition": rows.repetitions(repetition),
            # Last, when the memory that reading the other columns took is free again.
            "algorithm": _algorithms(rows, stated, parameters, datasets),
        }
    )
    source.add(table, iter([finish(table, source, found, score)]))


def _are_blank(rows: Rows, columns: list[str]) -> pd.Series:
    is_blank = pd.Series(True, rows.cells.index)
    for column in columns:
        cells = rows.cells[column][is_blank]
        words = cells[np.isnan(find_numbers(rows.table, cells)[0])]  # numbers need no labels
        is_blank = read_labels(rows.table, words).isna().reindex(is_blank.index, fill_value=False)
    return is_blank


def _values(table: Table) -> list[str]:
    return [column for column in table.named if re.fullmatch(r"(?i)values?(_.+)?", column)]


def _parameters(table: Table) -> list[str]:
    return [column for column in table.named if column.lower().startswith("params_")]


def _algorithms(
    rows: Rows, stated: list[str], parameters: list[str], datasets: pd.Series
) -> pd.Series:
    if stated:
        return name_algorithms(rows, stated, datasets)
    rows.source.understood["algorithm"] = ", ".join(parameters)
    families = [
        column
        for column in parameters
        if key(without_prefix(column)) in _FAMILY_PARAMETERS
        and read_labels(rows.table, rows.cells[column]).notna().all()
    ]
    family = families[0] if families and not rows.source.options.family else None
    return name_configurations(rows, [c for c in parameters if c != family], family, datasets)


def _runtimes(rows: Rows, roles: Roles) -> pd.Series | float:
    """A duration that is a bare number is in days from Excel and in milliseconds from JSON."""
    if column := roles.stated("runtime"):
        return rows.runtimes(column)
    duration, start, end = map(roles.called, ["duration", "datetime_start", "datetime_complete"])
    if start and end and (duration is None or holds_numbers(rows.table, duration)):
        rows.source.understood["runtime"] = f"{end} − {start}"
        return seconds_between(rows.cells[start], rows.cells[end])
    return rows.runtimes(duration and roles.take("runtime", duration))
