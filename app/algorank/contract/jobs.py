"""Long work: fits, imports and evaluations."""

from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from pydantic import Field

from algorank.contract.common import Answer, Index, Name, Request
from algorank.contract.history import Changes
from algorank.core.evaluation.report import BacktestSettings, Report

JobStatus = Literal["queued", "running", "ready", "failed", "cancelled"]
# What the command and the page evaluate unless the user chooses.
USUAL_METHODS = ("auto", "knn", "portfolio", "active_testing")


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


class Model(Job):
    method: str
    options: dict[str, Any]
    automatic: bool = Field(description="Fitted by the service, and removed once it is replaced.")
    revision: int | None = Field(description="Of the history that it was fitted on.")
    warnings: list[str]


class ModelDescription(Answer):
    id: UUID
    method: str
    text: str | None = Field(description="Its tree, rules or portfolio; null if it has none.")


class NewEvaluation(Request):
    methods: list[MethodChoice] = Field(min_length=1, max_length=64)
    folds: Index | dict[Name, Index] | None = Field(
        None, description="How many, or each dataset's. By default the stored ones, or ten."
    )
    settings: BacktestSettings | None = None


class Evaluation(Job):
    methods: list[dict[str, Any]]
    report: Report | None


class ImportReport(Answer):
    format: str
    dry_run: bool
    understood: dict[str, str] = Field(description="Which column played which role.")
    preview: list[dict[str, Any]] = Field(description="The first results, as they were read.")
    results: Changes
    datasets: Changes
    algorithms: Changes
    warnings: list[str]


class Import(Job):
    filename: str
    report: ImportReport | None
    warnings: list[str] = Field(description="Those of the report.")
