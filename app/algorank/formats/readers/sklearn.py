"""scikit-learn's `cv_results_`, from a grid, random or halving search."""

import re
from collections.abc import Iterator

import pandas as pd

from algorank.core.configuration import Configuration
from algorank.formats.readers import configurations
from algorank.formats.readers.literals import parse_parameters
from algorank.formats.readers.metrics import state_metric
from algorank.formats.readers.roles import Roles
from algorank.formats.readers.rows import Rows, count_reruns, finish
from algorank.formats.source import Source
from algorank.formats.tables.cells import read_labels, read_numbers
from algorank.formats.tables.table import Table

_MEAN = re.compile(r"(?i)mean[_ ]test[_ ](.+)")


def is_sklearn(table: Table) -> bool:
    has_parameters = any(re.match(r"(?i)param(_|s$)", column) for column in table.named)
    return has_parameters and any(map(_MEAN.fullmatch, table.named))


def read_sklearn(table: Table, source: Source) -> None:
    roles = Roles(table, source)
    dataset = roles.dataset()
    if stated := roles.stated_metric():  # a scorer's name will do
        score = roles.take("score", roles.require(f"mean_test_{stated}", "score_column"))
    else:
        score = roles.score([column for column in table.named if _MEAN.fullmatch(column)])
    scorer = match[1] if (match := _MEAN.fullmatch(score)) else score
    sign = roles.sign(scorer)
    if match and sign > 0:
        source.state_direction("maximize", f"{table.name} has scikit-learn's scores, best if high")
    if scorer.lower() != "score":
        state_metric(source, scorer)
    split = re.compile(rf"(?i)split(\d{{1,6}})[_ ]test[_ ]{re.escape(scorer)}")
    splits = {int(found[1]): found[0] for found in map(split.fullmatch, table.named) if found}
    source.understood["fold"] = f"{len(splits)} split columns"

    rows = Rows(table, source, table.whole())
    datasets = rows.datasets(dataset)
    tests = pd.DataFrame({"dataset": datasets, "algorithm": _algorithms(rows, roles, datasets)})
    tests["sample_size"] = _sample_sizes(rows, roles, tests["dataset"])
    tests["repetition"] = count_reruns(tests)
    if column := roles.stated("runtime"):
        per_fold = rows.runtimes(column)
    else:
        times = [c for c in map(roles.called, ["mean_fit_time", "mean_score_time"]) if c]
        per_fold = sum(rows.runtimes(column) for column in times) if times else float("nan")
        source.understood["runtime"] = f"{' + '.join(times) or 'none'}, for each fold"

    def results() -> Iterator[pd.DataFrame]:
        whole = tests.assign(**rows.outcomes(score), runtime=per_fold * max(1, len(splits)))
        yield finish(table, source, whole.assign(score=sign * whole["score"]), score)
        for fold, column in splits.items():
            scores = sign * read_numbers(table, rows.cells[column])
            # A failure has had its warning with the mean.
            status = scores.abs().lt(float("inf")).map({True: "ok", False: "other"})
            folds = tests.assign(score=scores, status=status, runtime=per_fold, fold=fold)
            yield finish(table, source, folds, column)

    source.add(table, results())


def _algorithms(rows: Rows, roles: Roles, datasets: pd.Series) -> pd.Series:
    if columns := roles.stated_algorithm():
        return configurations.name_algorithms(rows, columns, datasets)
    source = rows.source
    added = next((c for c in map(roles.called, ["algorithm", "model", "estimator"]) if c), None)
    families = (
        rows.names(added, "algorithm") if added else [source.options.family] * len(rows.cells)
    )
    if column := roles.called("params"):
        texts = read_labels(rows.table, rows.cells[column]).astype(object).fillna("")
        parsed = [parse_parameters(text) for text in texts]
        if None not in parsed:
            source.understood["algorithm"] = ", ".join(filter(None, [added, column]))
            names = [
                configurations.describe(source, Configuration.of(family, parameters or {}))
                for family, parameters in zip(families, parsed, strict=True)
            ]
            algorithms = pd.Series(names, rows.cells.index, dtype="category")
            configurations.refuse_lookalikes(rows, column, datasets, algorithms)
            return algorithms
    columns = [column for column in roles.free if column.lower().startswith("param_")]
    if not columns:
        raise roles.unclear("algorithm", roles.free)
    source.understood["algorithm"] = ", ".join(filter(None, [added, *columns]))
    return configurations.name_configurations(rows, columns, added, datasets)


def _sample_sizes(rows: Rows, roles: Roles, datasets: pd.Series) -> pd.Series:
    """A halving search's last round gives the results, and its earlier rounds the curves."""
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
    rows.source.understood["sample_size"] = f"{column}; the largest counts as the full dataset"
    return sizes.mask(sizes == sizes.groupby(datasets).transform("max"))
