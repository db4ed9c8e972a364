"""Optuna's `study.trials_dataframe()`, and the CSV that optuna-dashboard offers."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from algorank.core.metrics import find_metric, is_generic, sign_between
from algorank.formats.readers.configurations import FAMILIES
from algorank.formats.readers.headers import has_columns, key
from algorank.formats.readers.metrics import Measure
from algorank.formats.readers.roles import Roles
from algorank.formats.readers.rows import Rows
from algorank.formats.readers.runs import add_runs, usable_runs
from algorank.formats.readers.scores import Scores, measure_column, measure_numbers
from algorank.formats.readers.summary_rows import whole_export
from algorank.formats.source import Source
from algorank.formats.tables.cells import find_numbers, holds_numbers, seconds_between
from algorank.formats.tables.table import Table

_VALUE = re.compile(r"(?i)values?(?:[_ ](?:\d+|(.+)))?|objective \d+")
_PARAMETER = re.compile(r"(?i)params[_ ]|param ")
_ATTRIBUTE = re.compile(r"(?i)user.attrs.|userattribute ")


def is_optuna(table: Table) -> bool:
    return has_columns(table, "number") and bool(_values(table) and _parameters(table))


def read_optuna(table: Table, source: Source) -> None:
    roles = Roles(table, source)
    dataset = roles.dataset()
    parameters = [column for column in _parameters(table) if column not in roles.taken]
    status = roles.find("status", default="state")
    rows = whole_export(table, source)
    scores = Scores(roles, _measures(rows, roles))
    if not (naming := roles.stated_algorithm() or parameters):
        raise roles.unclear("algorithm", roles.free)
    rows = usable_runs(rows, naming, None, status)

    tests = pd.DataFrame({"dataset": rows.datasets(dataset), "runtime": _runtimes(rows, roles)})
    if repetition := roles.stated("repetition"):
        tests["repetition"] = rows.repetitions(repetition)
    else:
        tests["run"] = rows.run_ids(roles.take("repetition", roles.require("number")))
    add_runs(roles, scores, *scores.read(rows, tests, status), parameters, FAMILIES)


def _values(table: Table) -> dict[str, str]:
    """The columns of the objectives, and their names."""
    matches = filter(None, map(_VALUE.fullmatch, table.named))
    if values := {match[0]: match[1] or match[0] for match in matches}:
        return values
    # The dashboard writes a study's `metric_names` bare, between the state and the parameters.
    keys, parameters = [key(column) for column in table.named], _parameters(table)
    if parameters and "state" in keys:
        between = table.named[keys.index("state") + 1 : table.named.index(parameters[0])]
        return {column: column for column in between}
    return {}


def _parameters(table: Table) -> list[str]:
    return [column for column in table.named if _PARAMETER.match(column)]


def _measures(rows: Rows, roles: Roles) -> list[Measure]:
    """The objectives and the user attributes. One that repeats an objective names it."""
    table, options = rows.table, rows.source.options
    values = [measure_column(table, c, name, declared=True) for c, name in _values(table).items()]
    attributes = measure_numbers(table, filter(_ATTRIBUTE.match, roles.free))
    for place, value in enumerate(values):
        for attribute in attributes if is_generic(value.name) else ():
            is_metric = find_metric(attribute.name) or sign_between(
                attribute.name, options.metric or ""
            )
            if is_metric and _repeats(rows, attribute.column, value.column):
                values[place] = replace(value, name=attribute.name)
                attributes.remove(attribute)
                break
    return [*values, *(each for each in attributes if not is_generic(each.name))]


def _repeats(rows: Rows, attribute: str, value: str) -> bool:
    """Whether the objective has every number of the attribute. Pruned trials may have more."""
    own, other = (find_numbers(rows.table, rows.cells[column])[0] for column in (attribute, value))
    is_given = np.isfinite(own)
    return bool(is_given.any() and np.allclose(own[is_given], other[is_given], rtol=1e-9, atol=0))


def _runtimes(rows: Rows, roles: Roles) -> pd.Series | float:
    """A duration that is a bare number is in days from Excel and in milliseconds from JSON."""
    if column := roles.stated("runtime"):
        return rows.runtimes(column)
    duration, start, end = map(roles.called, ["duration", "datetime_start", "datetime_complete"])
    if start and end and (duration is None or holds_numbers(rows.table, duration)):
        rows.source.understood["runtime"] = f"{end} − {start}"
        return seconds_between(rows.cells[start], rows.cells[end])
    return rows.runtimes(duration and roles.take("runtime", duration))
