"""`algorank recommend`: a ranking for a data file, which stays on this machine."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer
from rich import box
from rich.table import Table

from algorank.cli.common import (
    GroupOption,
    JsonOption,
    TimeOption,
    UrlOption,
    console,
    print_json,
    read_assignments,
    warn,
)
from algorank.cli.data_file import (
    FileArgument,
    ScenarioOption,
    TargetOption,
    TaskOption,
    format_interval,
    format_score,
    read_problem,
    with_reading_flags,
    working,
)
from algorank.cli.history import read_space
from algorank.cli.source import (
    DirectionOption,
    HistoryOption,
    HistorySource,
    ImportOption,
    MetricOption,
)
from algorank.contract.rankings import RankedAlgorithm, Ranking
from algorank.errors import InvalidInput
from algorank.formats.options import DataFileOptions
from algorank.runner.snippets import python_code, search_command

_ROWS_IN_A_TABLE = 10
_RARE = 0.05  # a chance of failure that is not worth a column
# A heading, the field of a ranked algorithm that fills the column, and how it is written.
# Headings take two lines, to leave the names room in 80 columns.
_FIGURES: tuple[tuple[str, str, Callable[[Any], str]], ...] = (
    ("Expected", "expected_score", format_score),
    ("80% interval", "interval", lambda span: format_interval(span.low, span.high)),
    ("Seconds", "expected_runtime", lambda seconds: f"{seconds:,.{2 if seconds < 10 else 0}f}"),
    ("Chance\nbest", "chance_best", lambda chance: f"{chance:.0%}"),
    ("Chance\nto fail", "chance_failure", lambda chance: f"{chance:.0%}"),
    ("Chance\nallowed", "chance_allowed", lambda chance: f"{chance:.0%}"),
)


@with_reading_flags
def recommend(
    file: FileArgument,
    target: TargetOption,
    scenario: ScenarioOption = None,
    task: TaskOption = None,
    top: Annotated[
        int | None,
        typer.Option(
            min=1, help="How many algorithms.", show_default=f"{_ROWS_IN_A_TABLE}; all in JSON"
        ),
    ] = None,
    space: Annotated[
        str | None,
        typer.Option(
            metavar="FILE",
            help="Make configurations in this search space, as JSON. With --history, `infer` "
            "finds it from the past ones.",
        ),
    ] = None,
    seed: Annotated[int | None, typer.Option(help="Of the configurations in a space.")] = None,
    metric: MetricOption = None,
    at_most: Annotated[
        list[str] | None,
        typer.Option("--max", metavar="METRIC=X", help="A constraint, such as runtime=5."),
    ] = None,
    at_least: Annotated[
        list[str] | None,
        typer.Option("--min", metavar="METRIC=X", help="A constraint, such as recall=0.9."),
    ] = None,
    objectives: Annotated[
        list[str] | None,
        typer.Option("--objective", metavar="METRIC", help="A further one, to trade off."),
    ] = None,
    exclude: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="An algorithm to leave out.")
    ] = None,
    group: GroupOption = None,
    time: TimeOption = None,
    history: HistoryOption = None,
    direction: DirectionOption = None,
    history_options: ImportOption = None,
    url: UrlOption = None,
    code: Annotated[
        bool, typer.Option("--code", help="Also print the first algorithm as Python code.")
    ] = False,
    as_json: JsonOption = False,
    *,
    reading: DataFileOptions,
) -> None:
    """Rank the algorithms for a data file. Only its metafeatures go to a server."""
    if space == "infer" and not history:
        raise InvalidInput("--space infer goes with --history. For a scenario, give a JSON file.")
    searched = read_space(Path(space)) if space and space != "infer" else None
    constraints = _constraints(min=at_least, max=at_most)
    source = HistorySource(
        scenario,
        url,
        history,
        metric,
        direction,
        history_options,
        space=searched or space,
    )
    source.check()
    from algorank.metafeatures import extract

    problem = read_problem(file, target, task, reading)
    with working("Computing metafeatures"):
        described = extract(problem)
    with source.open(problem.task) as recommender:
        scenario = recommender.scenario.name
        answer = recommender.rank(
            task=problem.task,
            metafeatures=described.metafeatures,
            columns=described.columns,
            space=searched,
            seed=seed,
            metric=metric,
            constraints=constraints or None,
            objectives=objectives,
            exclude=exclude,
            group=group,
            time=time,
            top=top if as_json else top or _ROWS_IN_A_TABLE,
        )
    warnings = described.warnings + answer.warnings
    if as_json:
        context = {"scenario": scenario, "task": problem.task}
        print_json(context | answer.model_dump(mode="json") | {"warnings": warnings})
        return
    rows, predictors = len(problem.X), len(problem.schema.outputs)
    console.print(f"{file.name}: {problem.task}, {rows:,} rows, {predictors:,} predictors")
    _print_ranking(answer, scenario)
    flags: dict[str, object] = {
        "task": task,
        "metric": metric,
        "scenario": source.scenario,
        "url": url,
    }
    flags |= {"history": history, "direction": direction, "history_option": history_options}
    command = partial(search_command, str(file), target, **flags, **reading.model_dump())
    for first in answer.ranking[:1]:
        _print_how_to_run(first, command, with_code=code)
    warn(warnings)


def _constraints(**bounds: list[str] | None) -> dict[str, dict[str, float]]:
    constraints: dict[str, dict[str, float]] = {}
    for side, assignments in bounds.items():
        for name, value in read_assignments(assignments or []).items():
            constraints.setdefault(name, {})[side] = value
    return constraints


def _print_ranking(answer: Ranking, scenario: str) -> None:
    better = "higher" if answer.direction == "maximize" else "lower"
    console.print(
        f"Ranked for {answer.metric} ({better} is better) by {answer.method} on {scenario}"
    )
    console.print(_as_table(answer))
    if answer.similar_datasets:
        console.print("Similar datasets, and what won there:")
    for similar in answer.similar_datasets:
        console.print(f"  {similar.dataset}: {similar.best_algorithm}", soft_wrap=True)
    for reason in answer.reasons:
        console.print(reason, soft_wrap=True)


def _print_how_to_run(
    entry: RankedAlgorithm, command: Callable[..., str], *, with_code: bool
) -> None:
    """`search` runs only the algorithms that the history describes."""
    if entry.estimator:
        console.print(f"To run the first:\n  {command(only=entry.algorithm)}", soft_wrap=True)
        console.print(f"To search for the best:\n  {command()}", soft_wrap=True)
    if with_code:
        lack = "The history knows the first algorithm by its name alone, so there is no code."
        console.print(python_code(entry.estimator, entry.parameters) or lack, soft_wrap=True)


def _as_table(answer: Ranking) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    table.add_column("#", justify="right", no_wrap=True)
    table.add_column("Algorithm", overflow="fold")
    rows = [[str(entry.rank), entry.algorithm] for entry in answer.ranking]
    for heading, field, write in _FIGURES:
        values = [getattr(entry, field) for entry in answer.ranking]
        is_negligible = field == "chance_failure" and all((each or 0) < _RARE for each in values)
        if any(value is not None for value in values) and not is_negligible:
            table.add_column(heading, justify="right", no_wrap=True)
            for row, value in zip(rows, values, strict=True):
                row.append("" if value is None else write(value))
    for row in rows:
        table.add_row(*row)
    return table
