"""What the commands that read a user's data file share."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from algorank.metafeatures import Problem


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
ScenarioOption = Annotated[
    str | None, typer.Option(help="The history to learn from.", show_default="the task's starter")
]
AllowOption = Annotated[
    list[str] | None,
    typer.Option(metavar="CLASS", help="Also build this class, such as xgboost.XGBClassifier."),
]


def read_problem(file: Path, target: str, task: TaskChoice | None) -> "Problem":
    from algorank.formats import read_data_file
    from algorank.metafeatures import define_problem

    return define_problem(read_data_file(file), target, task)


def format_score(score: float) -> str:
    return f"{score:.3f}" if 0.01 <= abs(score) < 10 else f"{score:.4g}"


def format_interval(low: float, high: float) -> str:
    return f"{format_score(low)} to {format_score(high)}"
