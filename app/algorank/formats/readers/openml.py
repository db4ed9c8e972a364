"""OpenML's evaluations of runs, and its qualities of datasets."""

import json

import numpy as np
import pandas as pd

from algorank.errors import InvalidInput
from algorank.formats.readers.configurations import name_algorithms
from algorank.formats.readers.descriptions import describe_metafeatures, read_matrix
from algorank.formats.readers.headers import has_columns, has_role
from algorank.formats.readers.openml_datasets import is_dataset_list, name_tasks, read_dataset_list
from algorank.formats.readers.roles import Roles
from algorank.formats.readers.rows import Rows, finish
from algorank.formats.readers.scores import Scores, measure_rows
from algorank.formats.readers.summary_rows import whole_export
from algorank.formats.source import Source
from algorank.formats.tables.cells import read_labels
from algorank.formats.tables.table import Table


def is_openml(table: Table) -> bool:
    return has_columns(table, "setup_id", "flow_name", "function")


def is_qualities(table: Table) -> bool:
    is_one = has_columns(table, "name", "value") and not has_role(table, "algorithm")
    return is_one or is_dataset_list(table)


def read_openml(table: Table, source: Source) -> None:
    roles = Roles(table, source)
    function, value = roles.require("function"), roles.require("value")
    scores = Scores(roles, measure_rows(roles, function, value), function)
    rows = whole_export(table, source)
    tests = pd.DataFrame(
        {
            "dataset": name_tasks(rows, roles),
            "repetition": rows.repetitions(roles.find("repetition", default="run_id")),
            "status": "ok",
        }
    )
    tests["algorithm"] = _algorithms(rows, roles, tests)
    folds = _fold_scores(rows, roles.called("values"))
    # Evaluations that were listed by fold have no value of their own.
    is_whole = read_labels(table, rows.cells[value]).notna() | ~tests.index.isin(folds.index)
    by_fold = rows.cells.loc[folds.index, [function]].assign(**{value: folds.to_numpy()})
    of_folds = tests.loc[folds.index].assign(fold=folds.groupby(level=0).cumcount().to_numpy())
    parts = []
    for cells, own in (
        (rows.cells[is_whole], tests[is_whole]),
        (by_fold.reset_index(drop=True), of_folds.reset_index(drop=True)),
    ):
        parts.append(scores.merge(*scores.read(Rows(table, source, cells), own)))
    parts[1].index = folds.index[parts[1].index]  # so that a warning names the file's row
    results = [finish(table, source, parts[0], value), finish(table, source, parts[1], "values")]
    source.add(table, iter(results))


def read_qualities(table: Table, source: Source) -> None:
    if is_dataset_list(table):
        read_dataset_list(table, source)
        return
    roles = Roles(table, source)
    source.add(table)
    name, value = roles.require("name"), roles.take("metafeatures", roles.require("value"))
    roles.taken.add(name)
    if not source.options.dataset and not source.options.dataset_column and not roles.free:
        raise InvalidInput(f"{table.name} does not say which dataset it describes. Set dataset.")
    rows = Rows(table, source, table.whole())
    values = read_matrix(rows, [value])[value].set_axis(rows.names(name, "name").astype("str"))
    for dataset, own in values.groupby(rows.datasets(roles.dataset()).to_numpy()):
        describe_metafeatures(source, own.to_frame(dataset).T)


def _algorithms(rows: Rows, roles: Roles, tests: pd.DataFrame) -> pd.Series:
    """A setup is a flow with its parameters set, so the flow is only the family."""
    if columns := roles.stated_algorithm():
        return name_algorithms(rows, columns, tests)
    flow, setup = roles.require("flow_name"), roles.require("setup_id")
    rows.source.understood["algorithm"] = f"{flow}, {setup}"
    flows, setups = (rows.names(column, column).astype("str") for column in (flow, setup))
    names = flows.str[: rows.source.limits.max_name_length - 30] + " [setup " + setups + "]"
    for name, family in dict(zip(names, flows, strict=True)).items():
        rows.source.describe_algorithm(name, family=family)
    return names


def _fold_scores(rows: Rows, column: str | None) -> pd.Series:
    """Each number of the lists, indexed by its row."""
    lists = pd.Series(dtype=object)
    if column is not None:
        texts = read_labels(rows.table, rows.cells[column]).dropna().astype(object)
        lists = pd.Series([_parse_scores(text) for text in texts], texts.index, dtype=object)
        problem = "{} is not a list of numbers. Correct the cell, or delete the column."
        rows.table.refuse(texts, lists.isna(), problem)
    scores = lists[lists.map(len) > 0].explode().astype(np.float64)
    if len(scores):
        rows.source.understood["fold"] = f"each number in {column}"
    return scores


def _parse_scores(text: str) -> list[float] | None:
    try:
        values = json.loads(text.lower().replace("none", "null").replace("nan", "null"))
        return [np.nan if value is None else float(value) for value in values or ()]
    except (ValueError, TypeError, RecursionError, OverflowError):
        return None
