"""What a back-test is asked to do, and what it found. Losses are in the metric's own units."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class BacktestSettings(_Record):
    """How each held-out dataset is put to a method."""

    model_config = ConfigDict(extra="forbid")

    rankings: bool = Field(default=True, description="Judge each method's ranking.")
    sessions: bool = Field(default=True, description="Replay a session with each method.")
    curve_sizes: tuple[Annotated[int, Field(ge=1, lt=2**63)], ...] = Field(
        default=(),
        max_length=50,
        description="Rankings are shown the held-out learning curves at these sample sizes.",
    )
    workers: int = Field(default=1, ge=1, le=256, description="Parallel workers in a replay.")
    allow_samples: bool = Field(
        default=False, description="Strategies that can do without samples may ask for them."
    )
    max_tests: int = Field(
        default=250, ge=1, le=5000, description="A replay ends after this many full tests."
    )
    tolerance: float | None = Field(
        default=None,
        ge=0,
        description="A score this close to the best is as good as the best. By default it follows "
        "the scale of the scores.",
    )
    seed: int = Field(default=0, ge=0, description="For drawn folds, samples and intervals.")

    def resolved(self, usual_tolerance: float) -> "UsedSettings":
        tolerance = usual_tolerance if self.tolerance is None else self.tolerance
        return UsedSettings.model_validate(dict(self) | {"tolerance": tolerance})


class UsedSettings(BacktestSettings):
    tolerance: float = Field(
        default=0.01, description="Where each study had its own, this is their median."
    )


class Measure(_Record):
    """A column of the table."""

    name: str = Field(description="The key in each row's `estimates`.")
    title: str
    description: str
    kind: Literal["ranking", "session"]
    higher_is_better: bool | None = Field(description="Null where neither end is the aim.")
    critical_difference: float | None = Field(
        default=None, description="Mean ranks further apart differ at 5% (Nemenyi)."
    )
    friedman_p_value: float | None = Field(
        default=None, description="Tests whether the ranked rows differ at all."
    )


class Estimate(_Record):
    """One measure of one method, over the held-out datasets."""

    value: float
    low: float = Field(description="With `high`, a 95% bootstrap interval over groups.")
    high: float
    datasets: int = Field(description="How many datasets have a value.")
    difference: float | None = Field(
        default=None, description="The value minus the reference's, on the datasets both have."
    )
    p_value: float | None = Field(
        default=None, description="Two-sided paired Wilcoxon test against the reference."
    )
    mean_rank: float | None = Field(
        default=None, description="Among the rows that are not baselines; 1 is best."
    )
    by_fold: list[float | None] = Field(default=[], description="The value on each fold.")
    by_dataset: list[float | None] = Field(
        default=[], description="On each of the report's `held_out`; null where it has none."
    )


class LossCurve(_Record):
    x: list[float]
    loss: list[float] = Field(description="The mean over datasets at each `x`.")


class MethodReport(_Record):
    """A row of the table."""

    label: str = Field(description="The method with its options; unique within a report.")
    method: str
    options: dict[str, Any] = {}
    role: Literal["method", "reference", "baseline"] = Field(
        description="The reference is average ranking, or what the held-out studies found "
        "themselves. The baselines are single best and oracle."
    )
    error: str | None = Field(default=None, description="Why this row has no figures.")
    warnings: list[str] = []
    fit_seconds: float | None = Field(default=None, description="The mean over folds.")
    estimates: dict[str, Estimate] = Field(
        default={}, description="By measure; one that does not apply is absent."
    )
    loss_by_tests: LossCurve | None = Field(default=None, description="`x` counts full tests.")
    loss_by_time: LossCurve | None = Field(
        default=None, description="`x` is a percentage of the time that all tests would take."
    )
    regret_by_trials: LossCurve | None = Field(
        default=None, description="For studies: `loss` is the regret, from 0 to 100."
    )


class HeldOut(_Record):
    dataset: str
    group: str | None
    time: datetime | None
    fold: int = Field(description="Its place in `by_fold`, from 0.")


class Report(_Record):
    kind: Literal["algorithms", "studies"] = Field(
        default="algorithms", description="Whether methods chose from a list or searched a space."
    )
    metric: str | None = Field(default=None, description="Null in reports of release 0.1.0.")
    question: str | None = Field(
        default=None, description="The one that it answers. Null in reports of release 0.1.0."
    )
    forward: bool = Field(
        default=False, description="Whether periods were held out, rather than whole groups."
    )
    datasets: int = Field(description="How many were held out.")
    groups: int | None = Field(
        default=None, description="Of those datasets. One without a group is its own."
    )
    algorithms: int
    folds: int
    held_out: list[HeldOut] = []
    near_copies: list[list[str]] = Field(
        default=[], description="Sets of datasets that are very alike, though no group says so."
    )
    settings: UsedSettings
    measures: list[Measure] = Field(description="Those that at least one row has, in table order.")
    rows: list[MethodReport]
    stand_in_accuracy: float | None = Field(
        default=None,
        description="For studies: the median rank correlation of a study's trials with what "
        "would have stood in for them.",
    )
    notes: list[str] = Field(default=[], description="What was assumed, bounded or left out.")

    @property
    def reference(self) -> str:
        """The label of the row that the others are tested against."""
        return next(row.label for row in self.rows if row.role == "reference")
