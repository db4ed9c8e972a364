"""What the commands that read a user's data file share."""

import functools
import inspect
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from pydantic import ValidationError
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from algorank.cli.common import flag_for, flag_name, messages
from algorank.errors import InvalidInput
from algorank.formats.options import DataFileOptions

if TYPE_CHECKING:
    from algorank.metafeatures import Problem

_PATIENCE_SECONDS = 1.0


class TaskChoice(StrEnum):
    classification = "classification"
    regression = "regression"


FileArgument = Annotated[
    Path,
    typer.Argument(
        exists=True, dir_okay=False, help="A table: CSV, TSV, Excel, Parquet, JSON or ARFF."
    ),
]
TargetOption = Annotated[str, typer.Option(help="The column to predict.")]
TaskOption = Annotated[
    TaskChoice | None, typer.Option(help="What the target asks for.", show_default="detected")
]
GroupsOption = Annotated[
    str | None,
    typer.Option(
        metavar="COL", help="Keep rows with the same value, such as a patient, in one fold."
    ),
]
TimeColumnOption = Annotated[
    str | None, typer.Option(metavar="COL", help="Test on rows that are later in this column.")
]
WeightsOption = Annotated[
    str | None, typer.Option(metavar="COL", help="How much each row counts in fits and scores.")
]
ScenarioOption = Annotated[
    str | None, typer.Option(help="The history to learn from.", show_default="the task's starter")
]
OnlyOption = Annotated[
    list[str] | None, typer.Option(help="Run only this family or name; * is any text.")
]
AllowOption = Annotated[
    list[str] | None,
    typer.Option(metavar="CLASS", help="Also build this class, such as xgboost.XGBClassifier."),
]


def with_reading_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Put a flag for each field of `DataFileOptions` in place of the parameter `reading`."""
    fields = DataFileOptions.model_fields

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        try:
            reading = DataFileOptions(**{name: arguments.pop(name) for name in fields})
        except ValidationError as error:
            fault = error.errors()[0]
            raise typer.BadParameter(fault["msg"], param_hint=flag_name(fault["loc"][0])) from None
        command(**arguments, reading=reading)

    signature = inspect.signature(command)
    parameters = [each for each in signature.parameters.values() if each.name != "reading"]
    for name, field in fields.items():
        parameters.append(flag_for(name, field, field.annotation, "Reading a file"))
    run.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    return run


@contextmanager
def working(step: str) -> Iterator[None]:
    """Show a step with its running time. A log gets one line, and only if the step is long."""
    if messages.is_terminal:
        columns = SpinnerColumn(), TextColumn("{task.description}", markup=False)
        with Progress(*columns, TimeElapsedColumn(), console=messages, transient=True) as line:
            line.add_task(step, total=None)
            yield
        return
    notice = threading.Timer(_PATIENCE_SECONDS, messages.print, [f"{step}..."])
    notice.start()
    try:
        yield
    finally:
        notice.cancel()


def read_problem(
    file: Path,
    target: str,
    task: TaskChoice | None,
    reading: DataFileOptions | None = None,
    *,
    groups: str | None = None,
    time_column: str | None = None,
    weights: str | None = None,
) -> "Problem":
    from algorank.formats import read_data_file
    from algorank.formats.tables.table import free_arrow_memory
    from algorank.metafeatures import define_problem

    with working(f"Reading {file.name}"):
        table = read_data_file(file, options=reading)
    with working(f"Finding the kinds of {table.shape[1]:,} columns"):
        problem = define_problem(
            table, target, task, groups=groups, time_column=time_column, weights=weights
        )
    del table
    free_arrow_memory()
    return problem


def check_output(out: Path, *inputs: Path) -> Path:
    """Refuses, before any work is done, a place that cannot or must not be written to."""
    if out.exists():
        if same := [path for path in inputs if out.samefile(path)]:
            raise InvalidInput(f"--out names {same[0].name} itself. Choose another name.")
        if not out.is_file():
            raise InvalidInput(f"--out names {str(out)!r}, which is no ordinary file.")
    if not (out.parent.is_dir() and os.access(out.parent, os.W_OK)):
        raise InvalidInput(f"Cannot write to the folder {str(out.parent)!r}. Change --out.")
    return out


def format_score(score: float) -> str:
    return f"{score:.3f}" if 0.01 <= abs(score) < 10 else f"{score:.4g}"


def format_interval(low: float, high: float) -> str:
    return f"{format_score(low)} to {format_score(high)}"
