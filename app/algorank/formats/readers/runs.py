"""What the exports of tuners and trackers share: a row for each run, named by its parameters."""

from collections.abc import Sequence

import pandas as pd

from algorank.formats.readers.configurations import (
    FAMILIES,
    are_blank,
    find_family,
    name_algorithms,
    name_configurations,
)
from algorank.formats.readers.headers import key, without_prefix
from algorank.formats.readers.origins import Origins
from algorank.formats.readers.roles import Roles
from algorank.formats.readers.rows import Rows, finish
from algorank.formats.readers.scores import Scores
from algorank.formats.readers.statuses import UNFINISHED
from algorank.formats.tables.cells import read_names

# What people log by hand, where `algorithm` is seldom an estimator's parameter.
LOGGED_FAMILIES = (*FAMILIES, "modeltype", "estimatorname", "algorithm", "algo", "method")


def usable_runs(rows: Rows, naming: Sequence[str], dataset: str | None, status: str | None) -> Rows:
    """A run that died early may have logged nothing to tell what it was."""
    is_unusable = are_blank(rows, naming) | (rows.statuses(status) == UNFINISHED)
    if dataset:
        is_unusable |= read_names(rows.table, rows.cells[dataset]).isna()
    problem = "left out, since the run never ended, or has no dataset or no parameters."
    rows.source.warn_rows(rows.table, is_unusable.rename(None), is_unusable, problem)
    return Rows(rows.table, rows.source, rows.cells[~is_unusable]) if is_unusable.any() else rows


def add_runs(
    roles: Roles,
    scores: Scores,
    rows: Rows,
    found: pd.DataFrame,
    parameters: Sequence[str],
    families: Sequence[str] = LOGGED_FAMILIES,
) -> None:
    """`rows` and `found` are what `scores` has read. They lack only the algorithms."""
    table, source = rows.table, rows.source
    if stated := roles.stated_algorithm():
        algorithms = name_algorithms(rows, stated, found)
    else:
        parameters = [column for column in parameters if not _names_the_dataset(rows, column)]
        family = find_family(rows, parameters, families)
        others = [column for column in parameters if column != family]
        algorithms = name_configurations(rows, others, family, found)
    Origins(roles, lambda: None, guesses=False).describe(rows, found["dataset"])
    results = finish(table, source, found.assign(algorithm=algorithms), scores.column)
    source.add(table, iter([results]))


def _names_the_dataset(rows: Rows, column: str) -> bool:
    """Where the option `dataset` is given, the file's own name for it is still no parameter."""
    is_called_so = key(without_prefix(column)) in ("dataset", "datasetname")
    return is_called_so and rows.cells[column].nunique() <= 1
