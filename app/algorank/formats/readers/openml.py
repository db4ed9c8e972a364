"""OpenML's evaluations of runs, and its qualities of datasets."""

import json

import numpy as np
import pandas as pd

from algorank.errors import InvalidInput, quote_names
from algorank.formats.readers.configurations import name_algorithms
from algorank.formats.readers.descriptions import describe_metafeatures, read_matrix
from algorank.formats.readers.headers import has_columns, has_role
from algorank.formats.readers.metrics import choose_metric, state_metric
from algorank.formats.readers.roles import Roles
from algorank.formats.readers.rows import Rows, finish
from algorank.formats.source import Source
from algorank.formats.tables.cells import read_labels
from algorank.formats.tables.table import Table


def is_openml(table: Table) -> bool:
    return has_columns(table, "setup_id", "flow_name", "function")


def is_qualities(table: Table) -> bool:
    return has_columns(table, "name", "value") and not has_role(table, "algorithm")


def read_openml(table: Table, source: Source) -> None:
    roles = Roles(table, source)
    rows = Rows(table, source, table.whole())
    functions = rows.names(roles.require("function"), "metric")
    metric = choose_metric(
        source, table.name, list(functions.cat.categories), roles.stated_metric()
    )
    state_metric(source, metric)
    rows = Rows(table, source, rows.cells[functions == metric])

    datasets = _datasets(rows, roles)
    tests = pd.DataFrame(
        {
            "dataset": datasets,
            "algorithm": _algorithms(rows, roles, datasets),
            "repetition": rows.repetitions(roles.find("repetition", default="run_id")),
        }
    )
    score = roles.take("score", roles.require("value"))
    whole = tests.assign(**rows.outcomes(score))
    folds = _fold_results(rows, roles.called("values"), tests)
    # Evaluations that were listed by fold have no value of their own.
    whole = whole[whole["score"].notna() | ~whole.index.isin(folds.index)]
    parts = [finish(table, source, whole, score), finish(table, source, folds, "values")]
    source.add(table, iter(parts))


def read_qualities(table: Table, source: Source) -> None:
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


def _datasets(rows: Rows, roles: Roles) -> pd.Series:
    column = roles.dataset(default="data_name" if roles.called("data_name") else "data_id")
    names = rows.datasets(column)
    data_id = roles.called("data_id")
    if data_id and not rows.source.options.dataset_column:
        versions = rows.names(data_id, "data_id").groupby(names).nunique()
        if len(shared := versions.index[versions > 1]):
            raise InvalidInput(
                f"{rows.table.name} has several datasets called {quote_names(shared)}. Set "
                f"dataset_column to {data_id!r} to keep them apart, or to {column!r} to merge them."
            )
    return names


def _algorithms(rows: Rows, roles: Roles, datasets: pd.Series) -> pd.Series:
    """A setup is a flow with its parameters set, so the flow is only the family."""
    if columns := roles.stated_algorithm():
        return name_algorithms(rows, columns, datasets)
    flow, setup = roles.require("flow_name"), roles.require("setup_id")
    rows.source.understood["algorithm"] = f"{flow}, {setup}"
    flows, setups = (rows.names(column, column).astype("str") for column in (flow, setup))
    names = flows.str[: rows.source.limits.max_name_length - 30] + " [setup " + setups + "]"
    for name, family in dict(zip(names, flows, strict=True)).items():
        rows.source.describe_algorithm(name, family=family)
    return names


def _fold_results(rows: Rows, column: str | None, tests: pd.DataFrame) -> pd.DataFrame:
    lists = pd.Series(dtype=object)
    if column is not None:
        texts = read_labels(rows.table, rows.cells[column]).dropna().astype(object)
        lists = pd.Series([_parse_scores(text) for text in texts], texts.index, dtype=object)
        problem = "{} is not a list of numbers. Correct the cell, or delete the column."
        rows.table.refuse(texts, lists.isna(), problem)
    scores = lists[lists.map(len) > 0].explode().astype(np.float64)
    if len(scores):
        rows.source.understood["fold"] = f"each number in {column}"
    folds = scores.groupby(level=0).cumcount().to_numpy()
    return tests.loc[scores.index].assign(score=scores.to_numpy(), status="ok", fold=folds)


def _parse_scores(text: str) -> list[float] | None:
    try:
        values = json.loads(text.lower().replace("none", "null").replace("nan", "null"))
        return [np.nan if value is None else float(value) for value in values or ()]
    except (ValueError, TypeError, RecursionError, OverflowError):
        return None
