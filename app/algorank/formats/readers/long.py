"""A row for each result: `dataset, algorithm, score` and whatever else is known."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from algorank.core.metrics import find_metric, is_generic, sign_between, usual_direction
from algorank.errors import InvalidInput, quote_names
from algorank.formats.readers.headers import key, suits
from algorank.formats.readers.metrics import Measure
from algorank.formats.readers.naming import Naming
from algorank.formats.readers.origins import Origins
from algorank.formats.readers.roles import Roles
from algorank.formats.readers.scores import Scores, measure_column, measure_numbers, measure_rows
from algorank.formats.readers.sheet import Sheet
from algorank.formats.readers.summaries import is_aside
from algorank.formats.source import Source
from algorank.formats.tables.cells import holds_numbers
from algorank.formats.tables.table import Table
from algorank.records import NOTE, further_metrics, metric_column

_AUTOGLUON_SCORES = {"scoreval", "scoretest"}


def read_long(table: Table, source: Source) -> None:
    roles = Roles(table, source)
    exported = _exported_metrics(roles)
    naming = Naming(roles)
    origins = Origins(roles, roles.dataset, guesses=not source.exported)
    note = source.exported and roles.find(NOTE, default=NOTE)
    runtime, status = roles.find("runtime"), roles.find("status")
    repetition, fold = roles.find("repetition"), roles.find("fold")
    sample_size = roles.find("sample_size")
    naming.take_prefixed()
    scores = _find_scores(roles)
    scores.further |= exported
    test = [origins.key, *origins.further_keys, fold, sample_size, scores.metric_names]
    naming.complete(test, repetition is not None)
    roles.report_rest()
    _report_asides(roles)
    names = {"dataset": origins.key, "algorithm": naming.label}
    others = [*naming.columns, *origins.further_keys, *filter(None, [scores.metric_names])]
    sheet = Sheet(roles, names, list(filter(None, [scores.column])), repetition, fold, others)

    def results() -> Iterator[pd.DataFrame]:
        for rows in sheet.rows([table.whole()] if naming.has_points or scores.merges else None):
            tests = pd.DataFrame(
                {
                    "dataset": origins.datasets(rows),
                    "runtime": rows.runtimes(runtime),
                    **sheet.runs(rows),
                    "fold": rows.folds(fold),
                    "sample_size": rows.sample_sizes(sample_size),
                }
            )
            rows, found = scores.read(rows, tests, status)
            found["algorithm"] = naming.read(rows, found)
            finished = sheet.finish(scores.merge(rows, found), scores.column)
            yield finished.assign(**{NOTE: rows.texts(note)}) if note else finished

    columns = {"score": scores.column, "runtime": runtime, "status": status}
    fields = [field for field, column in columns.items() if column]
    # A space is inferred from the results, and must be known before they are stored.
    source.add(table, iter([*results()]) if naming.has_points else results(), fields)


def _report_asides(roles: Roles) -> None:
    if asides := list(filter(is_aside, roles.free)):
        roles.source.leave_out(
            f"{roles.table.name}: left out {quote_names(asides)}, since row numbers, spreads and "
            "ranks are no results."
        )


def _exported_metrics(roles: Roles) -> dict[str, list[Measure]]:
    """The columns called `metric:NAME`, by metric. An export's manifest has their directions."""
    source, found = roles.source, {}
    for name in further_metrics(roles.free):
        if direction := (source.options.metrics or {}).get(name) or usual_direction(name):
            source.metrics.setdefault(name, direction)
        if name in source.metrics:
            column = roles.take(f"metric {name}", metric_column(name))
            found[name] = [Measure(column, name, np.empty(0))]
    return found


def _find_scores(roles: Roles) -> Scores:
    table, options = roles.table, roles.source.options
    stated = roles.called(options.score_column or "")
    columns = [c for c in roles.free if not is_aside(c) or sign_between(c, options.metric or "")]
    numbers = measure_numbers(table, [*columns, *filter(None, [stated])])
    # A column of that name is the score even if it is the runtime too, or is full of typos.
    numbers += [
        measure_column(table, column)
        for column in table.named
        if (key(column) == "score" and column in roles.free)
        or (sign_between(column, options.metric or "") and column not in _exported_columns(roles))
        if all(column != measure.column for measure in numbers)
    ]
    numbers = [
        replace(each, direction="maximize") if key(each.column) in _AUTOGLUON_SCORES else each
        for each in numbers
    ]
    names = [c for c in roles.free if suits(c, "metric") and not holds_numbers(table, c)]
    values = [each for each in numbers if each.column == stated and not usual_direction(each.name)]
    values = values or [each for each in numbers if is_generic(each.name)]
    values = values or [
        each for each in numbers if len(numbers) == 1 and not usual_direction(each.name)
    ]
    if not (names and values):
        return Scores(roles, numbers)
    if len(names) > 1:
        raise roles.unclear("metric", names)
    if len(values) > 1:
        raise roles.unclear("score", [each.column for each in values])
    (value,), column = values, roles.take("metric", names[0])
    in_rows = measure_rows(roles, column, value.column, value.direction)
    _refuse_mljar_r2(roles, in_rows)
    others = [each for each in numbers if not (each is value or is_generic(each.name))]
    return Scores(roles, [*in_rows, *others], column)


def _exported_columns(roles: Roles) -> list[str]:
    return list(map(metric_column, roles.source.metrics))


def _refuse_mljar_r2(roles: Roles, measures: list[Measure]) -> None:
    """mljar negates scores in `get_leaderboard()` but not in its file. A range may not tell."""
    for measure in measures:
        known = find_metric(measure.name)
        is_mljar = key(measure.column) == "metricvalue" and roles.called("model_type")
        if not (is_mljar and known and known.low < 0 and roles.source.options.negated is None):
            continue
        if (measure.sample < 0).sum() > (measure.sample > 0).sum():
            raise InvalidInput(
                f"{roles.table.name} has mostly negative values of {measure.name!r}, as mljar's "
                "get_leaderboard() gives good ones. Set negated to true if the file is from "
                "there, and else to false."
            )
