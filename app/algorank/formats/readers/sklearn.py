"""scikit-learn's `cv_results_`, from a grid, random or halving search."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from algorank.formats.readers import configurations
from algorank.formats.readers.points import has_points
from algorank.formats.readers.repetitions import count_reruns
from algorank.formats.readers.roles import Roles
from algorank.formats.readers.rows import Rows, finish
from algorank.formats.readers.scores import Scores, measure_column
from algorank.formats.readers.summary_rows import whole_export
from algorank.formats.source import Source
from algorank.formats.tables.cells import read_labels, read_numbers
from algorank.formats.tables.table import Table
from algorank.records import metric_column

_MEAN = re.compile(r"(?i)mean[_ ]test[_ ](.+)")


def is_sklearn(table: Table) -> bool:
    has_parameters = any(re.match(r"(?i)param(_|s$)", column) for column in table.named)
    return has_parameters and any(map(_MEAN.fullmatch, table.named))


def read_sklearn(table: Table, source: Source) -> None:
    roles = Roles(table, source)
    dataset = roles.dataset()
    means = filter(None, map(_MEAN.fullmatch, table.named))
    measures = [
        measure_column(table, m[0], m[1], declared=True, direction="maximize") for m in means
    ]
    scores = Scores(roles, measures)
    kept = {"score": scores.main} | {metric_column(n): g for n, g in scores.further.items()}
    splits = {
        field: (_splits(table, group[0].name), group[0].sign)
        for field, group in kept.items()
        if group
    }
    folds = list(next(iter(splits.values()))[0])
    source.understood["fold"] = f"{len(folds)} split columns"

    rows = whole_export(table, source)
    if column := roles.stated("runtime"):
        per_fold = rows.runtimes(column)
    else:
        times = [c for c in map(roles.called, ["mean_fit_time", "mean_score_time"]) if c]
        per_fold = sum(rows.runtimes(column) for column in times) if times else float("nan")
        source.understood["runtime"] = f"{' + '.join(times) or 'none'}, for each fold"
    tests = pd.DataFrame({"dataset": rows.datasets(dataset), "runtime": per_fold})
    tests["sample_size"] = _sample_sizes(rows, roles)
    rows, whole = scores.read(rows, tests)
    whole["algorithm"] = _algorithms(rows, roles, whole)
    whole["repetition"] = count_reruns(whole)

    def results() -> Iterator[pd.DataFrame]:
        yield finish(
            table,
            source,
            whole.assign(runtime=whole["runtime"] * max(1, len(folds))),
            scores.column,
        )
        for fold in folds:
            values = pd.DataFrame(
                {
                    field: sign * read_numbers(table, rows.cells[columns[fold]])
                    for field, (columns, sign) in splits.items()
                    if fold in columns
                }
            )
            values = values.where(np.isfinite(values))
            # A failure has had its warning with the mean.
            status = values.notna().any(axis="columns").map({True: "ok", False: "other"})
            own = whole.assign(
                **dict.fromkeys(splits, np.nan) | dict(values), status=status, fold=fold
            )
            yield finish(table, source, own, splits.get("score", ({}, 1))[0].get(fold))

    source.add(table, results())


def _splits(table: Table, scorer: str) -> dict[int, str]:
    split = re.compile(rf"(?i)split(\d{{1,6}})[_ ]test[_ ]{re.escape(scorer)}")
    return {int(found[1]): found[0] for found in map(split.fullmatch, table.named) if found}


def _algorithms(rows: Rows, roles: Roles, found: pd.DataFrame) -> pd.Series:
    if columns := roles.stated_algorithm():
        return configurations.name_algorithms(rows, columns, found)
    added = next((c for c in map(roles.called, ["algorithm", "model", "estimator"]) if c), None)
    printed = roles.called("params")
    names = configurations.name_printed(rows, printed, added, found) if printed else None
    columns = [column for column in roles.free if column.lower().startswith("param_")]
    if names is None:
        if not columns:
            raise roles.unclear("algorithm", roles.free)
        names = configurations.name_configurations(rows, columns, added, found)
    source = rows.source
    is_point = has_points(source, (name for each in source.algorithms for name in each.parameters))
    if not (added or source.options.family or is_point):
        _keep_estimators_apart(rows, roles, found.assign(algorithm=names))
    return names


def _keep_estimators_apart(rows: Rows, roles: Roles, found: pd.DataFrame) -> None:
    """The file does not name its estimator, and Ridge has an `alpha` as Lasso has."""
    found = found.assign(round=rows.folds(roles.called("iter")))
    tests = found.groupby(["dataset", "algorithm", "round"], dropna=False, observed=True)["score"]
    problem = (
        "an earlier row has these parameters and another score. If the rows are of two estimators, "
        "add a column 'model'. If they are of one, set family to its name."
    )
    is_other = (found["score"] - tests.transform("first")).abs() > 0
    rows.table.refuse(found["algorithm"].rename(None), is_other, problem)
    rows.source.if_replacing = (
        f"{rows.table.name} does not say which estimator it tuned, and the scenario has other "
        "results for the same parameters. Set family to the estimator's name or, if these results "
        "correct the stored ones, set replace."
    )


def _sample_sizes(rows: Rows, roles: Roles) -> pd.Series:
    """Each round of a halving search gives points on curves. Even its last may lack most rows."""
    column = roles.called("n_resources")
    sizes = rows.sample_sizes(column)
    if column is None:
        return sizes
    for parameter in roles.free:
        is_resource = read_labels(rows.table, rows.cells[parameter]).astype("str") == sizes.astype(
            "str"
        )
        if parameter.lower().startswith("param_") and is_resource.all():
            return rows.sample_sizes(None)  # it halved over a parameter, such as n_estimators
    rows.source.understood["sample_size"] = column
    rows.source.warn(
        f"{rows.table.name} is from a halving search, so its scores are points on learning curves. "
        "A dataset counts in rankings once it also has results on all of its rows."
    )
    return sizes
