"""What a user can say about a file, and how much of one is read. Imports nothing heavy."""

import json
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from algorank.core.times import time_text, to_time
from algorank.records import Direction, Task

ImportFormat = Literal[
    "long",
    "wide",
    "folder",
    "aslib",
    "sklearn",
    "optuna",
    "mlflow",
    "ray_tune",
    "wandb",
    "openml",
    "openml_qualities",
    "automl_benchmark",
    "metafeatures",
    "datasets",
    "algorithms",
    "folds",
]
ExportFormat = Literal["csv", "parquet", "aslib"]
Text = Annotated[str, Field(min_length=1)]
DateOrder = Literal["day-first", "month-first"]


def _from_json(value: object) -> object:
    """A form has only text, so it gives an object as JSON."""
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json", exclude_none=True)
    try:
        return json.loads(value) if isinstance(value, str) and value != "infer" else value
    except (ValueError, RecursionError):
        raise ValueError("it must be a JSON object") from None


def _iso_time(text: str) -> str:
    return time_text(to_time(text))


@dataclass(frozen=True)
class ReadLimits:
    max_unpacked_bytes: int = 8 * 2**30
    max_archive_entries: int = 10_000
    max_name_length: int = 2000
    max_nesting: int = 32


class ImportOptions(BaseModel):
    """How to read a file. Each option is needed only where the file leaves it open."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    format: ImportFormat | None = Field(None, description="By default, told from the columns.")
    metric: Text | None = Field(None, description="The scenario's metric; picks one of several.")
    direction: Direction | None = Field(None, description="Whether high or low scores are best.")
    metrics: Annotated[dict[Text, Direction] | None, BeforeValidator(_from_json)] = Field(
        None, description='Further metrics whose names do not tell, as {"profit": "maximize"}.'
    )
    space: Annotated[dict[str, Any] | Literal["infer"] | None, BeforeValidator(_from_json)] = Field(
        None, description="The search space of the file's parameters, as JSON, or infer."
    )
    task: Task | None = Field(None, description="The kind of problem that the datasets pose.")
    dataset: Text | None = Field(None, description="One dataset name for the whole file.")
    dataset_column: Text | None = Field(None, description="The column that names the dataset.")
    group: Text | None = Field(None, description="One group for all datasets of the file.")
    group_column: Text | None = Field(None, description="The column that says whose data it is.")
    time: Annotated[str, AfterValidator(_iso_time)] | None = Field(
        None, description="One time for all datasets of the file, such as 2025-03."
    )
    time_column: Text | None = Field(None, description="The column that says of when the data is.")
    date_order: DateOrder | None = Field(None, description="Of dates such as 01/02/2020.")
    algorithm_columns: list[Text] | None = Field(
        None,
        description="The columns that together name the algorithm; in a wide table, those to read.",
    )
    score_column: Text | None = Field(None, description="The column of scores.")
    negated: bool | None = Field(
        None, description="Whether the file holds the metric with the opposite sign."
    )
    percent: bool = Field(False, description="The scores are percentages without %: 85 is 0.85.")
    runtime_column: Text | None = Field(None, description="The column of runtimes.")
    status_column: Text | None = Field(None, description="The column that says how a run ended.")
    repetition_column: Text | None = Field(None, description="The column that tells reruns apart.")
    fold_column: Text | None = Field(None, description="The column of cross-validation folds.")
    family: Text | None = Field(
        None, description="The estimator that was tuned, for files that give only its parameters."
    )
    sheet: Text | None = Field(None, description="The sheet to read from a workbook.")
    header_row: int | None = Field(None, ge=1, le=100, description="The row of column names.")
    delimiter: Literal[",", ";", "tab", "|"] | None = Field(None, description="Between CSV cells.")
    decimal: Literal[".", ","] | None = Field(None, description="The decimal mark.")
    encoding: Text | None = Field(None, description="The text encoding, such as cp1252.")
    similar_names: Literal["same", "distinct"] | None = Field(
        None,
        description="Whether names that differ from stored ones only by case or spacing mean them.",
    )
    replace: bool = Field(
        False,
        description="Remove the other stored results of each dataset and algorithm in the file.",
    )
    dry_run: bool = Field(False, description="Show how the file is understood and store nothing.")


class DataFileOptions(BaseModel):
    """How to read a data file. Each option is needed only where the file leaves it open."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    sheet: str | None = Field(None, min_length=1, description="The sheet of a workbook.")
    header_row: int | None = Field(None, ge=1, le=100, description="The row of column names.")
    delimiter: Literal[",", ";", "tab", "|"] | None = Field(None, description="Between CSV cells.")
    encoding: str | None = Field(None, min_length=1, description="Of the text, such as cp1252.")
    decimal: Literal[".", ","] | None = Field(None, description="The decimal mark.")
    date_order: DateOrder | None = Field(None, description="Of dates such as 01/02/2020.")
    na: Literal["class", "missing"] | None = Field(None, description="What NA is in the target.")
