"""Computes every group of metafeatures, on samples where the table is large."""

from dataclasses import dataclass
from math import isfinite

import numpy as np
import pandas as pd

from algorank.metafeatures import columns, qualities
from algorank.metafeatures.geometry import measure_geometry
from algorank.metafeatures.landmarkers import FEWEST_ROWS, run_landmarkers
from algorank.metafeatures.measures import Values
from algorank.metafeatures.problem import Problem
from algorank.metafeatures.sample import draw_sample, pick
from algorank.metafeatures.skill import measure_skill
from algorank.metafeatures.target import Task
from algorank.records import Scalar
from algorank.tabular.columns import Kind
from algorank.tabular.labels import as_categories

MOST_COLUMNS = 1000
MOST_CELLS = 5_000_000


@dataclass(frozen=True)
class Extraction:
    task: Task
    metafeatures: dict[str, float | None]  # None where undefined; the names depend on the task
    columns: list[dict[str, Scalar]]
    warnings: list[str]  # the problem's too


def extract(problem: Problem) -> Extraction:
    """Describe what `define_problem` returned. The same table always gives the same values.

    The result has the `task`, the `metafeatures` and `columns` that `rank` and `start_session`
    take, and `warnings`.
    """
    target = as_categories(problem.y) if problem.task == "classification" else problem.y
    kinds = problem.kinds
    own = problem.X[[name for name in problem.X if name in kinds]]  # without the made features
    counted = _as_openml_sees(own, problem)
    kept = _limit_columns(own, kinds)
    rows = pick(len(target), MOST_CELLS // len(kept))
    measured = counted.filter(items=kept).iloc[rows]
    usable = measured[[name for name in kept if name in own]]
    sample = draw_sample(problem.X, target)

    # Numbers near the limits of a float may overflow, and what they spoil becomes None.
    with np.errstate(all="ignore"):
        described = columns.describe_columns(usable, target.iloc[rows])
        values = {
            **qualities.count_qualities(counted, target),
            **qualities.target_qualities(target),
            **qualities.moment_qualities(measured, target.iloc[rows]),
            **qualities.information_qualities(measured, target.iloc[rows]),
            **columns.summarize_columns(list(described.values())),
            **(columns.describe_numeric_target(target) if problem.task == "regression" else {}),
            **measure_geometry(sample),
            **run_landmarkers(sample),
            **measure_skill(problem),
        }

    warnings = list(problem.warnings)
    if len(rows) < len(target) or len(kept) < len(problem.schema.columns_):
        warnings.append(
            f"Statistics use a sample of {len(rows):,} of {len(target):,} rows and {len(kept):,} "
            f"of {len(problem.schema.columns_):,} columns. Counts use the whole table."
        )
    if sample.cuts:
        warnings.append(f"Landmarkers use a sample: {', '.join(sample.cuts)}.")
    if len(sample.y) < FEWEST_ROWS:
        warnings.append(f"Landmarkers need {FEWEST_ROWS} rows, so they have no values.")
    return Extraction(
        problem.task, _rounded(values, digits=12), _list_columns(problem, kept, described), warnings
    )


def _as_openml_sees(own: pd.DataFrame, problem: Problem) -> pd.DataFrame:
    """OpenML counts every predictor but identifiers, and free text as neither of its two kinds."""
    kinds = problem.kinds
    others = problem.left_out[[name for name in problem.left_out if kinds[name] != "id"]]
    others = others.astype({name: "str" for name in others if kinds[name] == "text"})
    # As plain frames, since pandas would copy their `attrs` for each column.
    usable, others = pd.DataFrame(own), pd.DataFrame(others)
    return usable if others.columns.empty else pd.concat([usable, others], axis="columns")


def _limit_columns(usable: pd.DataFrame, kinds: dict[str, Kind]) -> list[str]:
    """The predictors to measure. Where there are too many, usable ones come first."""
    if len(kinds) <= MOST_COLUMNS or usable.columns.empty:
        return list(kinds)[:MOST_COLUMNS]
    return list(usable.columns[pick(usable.shape[1], MOST_COLUMNS)])


def _list_columns(
    problem: Problem, names: list[str], described: dict[str, Values]
) -> list[dict[str, Scalar]]:
    kinds = problem.kinds
    undefined = dict.fromkeys(columns.FIELDS, np.nan)
    missing = problem.left_out.isna().mean()
    described = described | {name: undefined | {"missing": missing[name]} for name in missing.index}
    return [
        {"name": name, "kind": kinds[name], **_rounded(described[name], digits=5)} for name in names
    ]


def _rounded(values: Values, digits: int) -> dict[str, float | None]:
    """Plain floats of so many significant digits, and None for what JSON cannot hold."""
    return {
        name: float(f"{value:.{digits}g}") if isfinite(value) else None
        for name, value in values.items()
    }
