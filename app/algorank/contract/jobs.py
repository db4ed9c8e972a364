"""Long work: fits, imports and evaluations."""

from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from pydantic import Field

from algorank.contract.common import Answer, Index, Name, Request
from algorank.contract.history import Changes, Measured, ResultKey
from algorank.core.evaluation.report import BacktestSettings, Report

JobStatus = Literal["queued", "running", "ready", "failed", "cancelled"]
METRIC = "Which of the scenario's metrics the scores are; by default the main one."


class Job(Answer):
    id: UUID
    scenario: str
    status: JobStatus
    progress: float = Field(description="From 0 to 1.")
    error: str | None
    created_at: datetime
    finished_at: datetime | None


class MethodChoice(Request):
    method: Name
    options: dict[str, Any] | None = None


class NewModel(MethodChoice):
    metric: Name | None = Field(None, description=METRIC)


class Model(Job):
    """A method that is fitted to one snapshot of a history."""

    method: str
    options: dict[str, Any]
    metric: str | None = Field(None, description="Null for the main one.")
    automatic: bool = Field(description="Fitted by the service, and removed once it is replaced.")
    revision: int | None = Field(description="Of the history that it was fitted on.")
    warnings: list[str]


class ModelDescription(Answer):
    id: UUID
    method: str
    text: str | None = Field(description="Its tree, rules or portfolio; null if it has none.")


class NewEvaluation(Request):
    methods: list[MethodChoice] | None = Field(
        None,
        min_length=1,
        max_length=64,
        description="By default auto, knn, portfolio and active_testing, or for a scenario with a "
        "space auto, no_history and random. Going forward, last_best too.",
    )
    folds: Index | dict[Name, Index] | Literal["forward"] | None = Field(
        None,
        description="How many, each dataset's, or `forward` to predict each period from the "
        "earlier ones. By default the stored ones, or ten.",
    )
    settings: BacktestSettings | None = None
    metric: Name | None = Field(None, description=METRIC)

    @property
    def entries(self) -> list[tuple[str, dict[str, Any] | None]]:
        return [(choice.method, choice.options) for choice in self.methods or ()]


class Evaluation(Job):
    """A back-test of methods on a history."""

    methods: list[dict[str, Any]]
    metric: str | None = Field(None, description="Null for the main one.")
    report: Report | None


class Replacement(ResultKey):
    old: Measured
    new: Measured | None = Field(description="Null for a result that was removed.")

    @property
    def change(self) -> str:
        if self.new is None:
            return (
                f"removed; it was {self.old.score if self.old.status == 'ok' else self.old.status}"
            )
        return self.old.differences(self.new, "→")


class ImportReport(Answer):
    format: str
    dry_run: bool
    scenario_existed: bool | None = Field(None, description="Null in reports of release 0.1.0.")
    understood: dict[str, str] = Field(description="Which column played which role.")
    left_out: list[str] = Field([], description="The rows and columns that were not read, and why.")
    preview: list[dict[str, Any]] = Field(description="The first results, as they were read.")
    results: Changes
    removed_results: int = Field(0, description="By the option `replace`.")
    replacements: list[Replacement] = Field([], description="The first results that it changed.")
    datasets: Changes
    algorithms: Changes
    warnings: list[str]


class Import(Job):
    """The import of one file, with the report of how it was read."""

    filename: str
    created_by: str | None = Field(None, description="The name of the key that sent it.")
    undone_at: datetime | None = None
    undone_by: str | None = None
    report: ImportReport | None
    warnings: list[str] = Field(description="Those of the report.")
