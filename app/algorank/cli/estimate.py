"""`algorank estimate`: how algorithms will do on rows whose target is not known yet."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich import box
from rich.table import Table

from algorank.cli.common import JsonOption, UrlOption, console, print_json, warn
from algorank.cli.data_file import (
    AllowOption,
    FileArgument,
    ScenarioOption,
    TargetOption,
    TaskOption,
    format_interval,
    format_score,
    with_reading_flags,
    working,
)
from algorank.cli.source import (
    DirectionOption,
    HistoryOption,
    HistorySource,
    ImportOption,
    MetricOption,
)
from algorank.errors import InvalidInput
from algorank.formats.options import DataFileOptions

if TYPE_CHECKING:
    import pandas as pd

    from algorank.contract.rankings import RankedAlgorithm
    from algorank.metafeatures import Problem
    from algorank.runner.per_example import Estimate

_MEASURES = {"classification": "accuracy", "regression": "mean_absolute_error"}
_MOST_UNFAMILIAR = 0.1


@with_reading_flags
def estimate(
    file: FileArgument,
    target: TargetOption,
    rows: Annotated[
        Path | None,
        typer.Option(
            exists=True,
            dir_okay=False,
            help="A table of unlabelled rows.",
            show_default="the rows of FILE that have no target",
        ),
    ] = None,
    algorithm: Annotated[
        list[str] | None, typer.Option(help="One of the scenario's. May be repeated.")
    ] = None,
    top: Annotated[int, typer.Option(min=1, help="Without --algorithm: the best so many.")] = 3,
    scenario: ScenarioOption = None,
    task: TaskOption = None,
    allow: AllowOption = None,
    history: HistoryOption = None,
    metric: MetricOption = None,
    direction: DirectionOption = None,
    history_options: ImportOption = None,
    url: UrlOption = None,
    as_json: JsonOption = False,
    *,
    reading: DataFileOptions,
) -> None:
    """Estimate algorithms' accuracy, or their error, on unlabelled rows."""
    source = HistorySource(scenario, url, history, metric, direction, history_options)
    source.check()
    from algorank.metafeatures import extract

    problem, unlabelled, warnings = _read_rows(file, target, task, rows, reading)
    with working("Computing metafeatures"):
        described = extract(problem)
    with source.open(problem.task) as recommender:
        ranking = recommender.rank(
            task=problem.task,
            metafeatures=described.metafeatures,
            columns=described.columns,
            metric=metric,
            candidates=algorithm or None,
            top=None if algorithm else top,
        )
    estimates, notes = _estimate_each(problem, unlabelled, ranking.ranking, allow or [])
    warnings += ranking.warnings + notes
    measure = _MEASURES[problem.task]
    if as_json:
        listed = [_as_record(name, found, unlabelled) for name, found in estimates.items()]
        answer = {"task": problem.task, "measure": measure, "estimates": listed}
        print_json(answer | {"warnings": warnings})
        return
    console.print(
        f"{measure.replace('_', ' ').capitalize()} on {len(unlabelled):,} unlabelled rows, "
        f"learning from {len(problem.y):,}"
    )
    console.print(_as_table(estimates))
    warn(warnings)


def _read_rows(
    file: Path, target: str, task: str | None, rows: Path | None, reading: DataFileOptions
) -> tuple["Problem", "pd.DataFrame", list[str]]:
    from algorank.formats import read_data_file
    from algorank.metafeatures.problem import define_problem, split_by_target
    from algorank.tabular.notation import Notation

    with working(f"Reading {file.name}"):
        table = read_data_file(file, options=reading)
        if rows:
            unlabelled = read_data_file(rows, options=reading)
        else:
            table, unlabelled = split_by_target(table, target)
    if unlabelled.empty:
        raise InvalidInput(
            f"There are no unlabelled rows. Leave their {target!r} empty in {file.name}, or give "
            "a table of them with --rows."
        )
    with working(f"Finding the kinds of {table.shape[1]:,} columns"):
        problem = define_problem(table, target, task)
        typed, lost = problem.schema.read_with_warnings(unlabelled)
    remarks = Notation.of(unlabelled).remarks if rows else ()
    return problem, typed.set_axis(unlabelled.index), [*problem.warnings, *remarks, *lost]


def _estimate_each(
    problem: "Problem",
    unlabelled: "pd.DataFrame",
    algorithms: list["RankedAlgorithm"],
    allow: list[str],
) -> tuple[dict[str, "Estimate"], list[str]]:
    from algorank.runner.per_example import RowDifficulty

    estimates, failures = {}, []
    with working("Cross-validating"):
        difficulty = RowDifficulty(problem, unlabelled)
        for entry in algorithms:
            if entry.estimator is None:
                failures.append(f"{entry.algorithm!r} has no estimator description to run.")
                continue
            try:
                estimates[entry.algorithm] = difficulty.estimate(entry.estimator, allow)
            except Exception as error:  # estimators raise all kinds, and the others may work
                failures.append(f"{entry.algorithm!r} could not be run: {error}")
    if not estimates:
        raise InvalidInput(" ".join(failures))
    if difficulty.is_shifted:
        failures.append(
            "The unlabelled rows differ from the labelled ones, so the estimates have no interval. "
            "Only labels can tell how much a shift matters."
        )
    if difficulty.unfamiliar_share > _MOST_UNFAMILIAR:
        failures.append(
            f"{difficulty.unfamiliar_share:.0%} of the unlabelled rows are unlike any labelled "
            "ones, so the estimates may be far off. Label some of them to be sure."
        )
    return estimates, failures


def _as_record(algorithm: str, found: "Estimate", unlabelled: "pd.DataFrame") -> dict[str, Any]:
    columns = (unlabelled.index + 1, found.predictions, found.outcomes)
    return {
        "algorithm": algorithm,
        "estimate": found.mean,
        "interval": found.interval and {"low": found.interval[0], "high": found.interval[1]},
        "cross_validated": found.cross_validated,
        "rows": [
            {"row": row, "prediction": prediction, "expected": expected}
            for row, prediction, expected in zip(*(c.tolist() for c in columns), strict=True)
        ],
    }


def _as_table(estimates: dict[str, "Estimate"]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    table.add_column("Algorithm", overflow="fold")
    for heading in ("Estimate", "80% interval", "On labelled rows"):
        table.add_column(heading, justify="right", no_wrap=True)
    for name, found in estimates.items():
        interval = format_interval(*found.interval) if found.interval else "none"
        table.add_row(name, format_score(found.mean), interval, format_score(found.cross_validated))
    return table
