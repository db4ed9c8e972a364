"""A history in long form: a row for each result, and a column for each metric."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd

from algorank.core.goal import sign_of
from algorank.core.history.columns import WHOLE, Column, Columns, compact
from algorank.core.history.matrix import History, Points, orient
from algorank.core.history.scoring import score_tests
from algorank.errors import InvalidInput, LimitExceeded, quote_names
from algorank.records import (
    RESULT_DTYPES,
    STATUSES,
    Algorithm,
    Dataset,
    Direction,
    Task,
    metric_column,
)

MAX_CELLS = 50_000_000  # of a matrix, at 17 bytes each before a method copies any
_OK, _FAILED, _PRUNED = map(STATUSES.index, ("ok", "other", "pruned"))

Record = TypeVar("Record", Dataset, Algorithm)


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    """An immutable history. Its memory grows with its results, not with datasets × algorithms.

    Datasets and algorithms are sorted by name, and include those that have no result. Rows are
    sorted by `records.RESULT_KEY`, and no two have the same. So nothing that is computed from a
    history can depend on the order in which it was given.
    """

    datasets: tuple[Dataset, ...]
    algorithms: tuple[Algorithm, ...]
    columns: Columns
    metric: str  # the main one
    directions: Mapping[str, Direction]  # of each metric in `columns.values`
    failure_score: float | None = None  # in the main metric
    task: Task | None = None
    space: Mapping[str, Any] | None = None  # a search space, as JSON
    repeated_rows: int = 0  # rows that `of` was given, and that a later one replaced
    failures_are_scored: bool = False  # failed rows hold the score that they count as

    @classmethod
    def of(
        cls,
        frames: Iterable[pd.DataFrame],
        datasets: Iterable[Dataset] = (),
        algorithms: Iterable[Algorithm] = (),
        *,
        metric: str,
        direction: Direction,
        failure_score: float | None = None,
        task: Task | None = None,
        metrics: Mapping[str, Direction] | None = None,
        space: Mapping[str, Any] | None = None,
    ) -> Self:
        """From frames of `records.RESULT_DTYPES`. Of rows with one key, the last counts.

        The frames are read first, one at a time. Names that only they mention are added to
        `datasets` and `algorithms`. Of further metrics, those of `metrics` are kept.
        """
        dataset_numbers: dict[str, int] = {}
        algorithm_numbers: dict[str, int] = {}

        def as_columns(frame: pd.DataFrame) -> Columns:
            return Columns(
                dataset=_number(frame["dataset"], dataset_numbers),
                algorithm=_number(frame["algorithm"], algorithm_numbers),
                sample_size=frame["sample_size"].to_numpy(np.int64, na_value=WHOLE),
                repetition=frame["repetition"].to_numpy(np.int64),
                fold=frame["fold"].to_numpy(np.int64, na_value=WHOLE),
                status=pd.Categorical(frame["status"], STATUSES).codes,
                runtime=frame["runtime"].to_numpy(np.float64),
                values={metric: frame["score"].to_numpy(np.float64)}
                | {name: _values(frame, metric_column(name)) for name in metrics or {}},
            ).map(compact)

        given = Columns.concatenate([*map(as_columns, frames)] or [as_columns(_no_rows())])
        all_datasets, dataset_places = _by_name(datasets, dataset_numbers, Dataset)
        all_algorithms, algorithm_places = _by_name(algorithms, algorithm_numbers, Algorithm)
        columns = replace(
            given,
            dataset=dataset_places[given.dataset],
            algorithm=algorithm_places[given.algorithm],
        ).latest()
        return cls(
            datasets=all_datasets,
            algorithms=all_algorithms,
            columns=columns,
            metric=metric,
            directions={metric: direction, **(metrics or {})},
            failure_score=failure_score,
            task=task,
            space=space,
            repeated_rows=len(given) - len(columns),
        )

    def __len__(self) -> int:
        return len(self.columns)

    def __repr__(self) -> str:
        return (
            f"<Results: {len(self):,} of {self.metric}, for {len(self.algorithms):,} algorithms "
            f"on {len(self.datasets):,} datasets>"
        )

    @property
    def direction(self) -> Direction:
        return self.directions[self.metric]

    @property
    def nbytes(self) -> int:
        """The memory that the rows take."""
        return self.columns.nbytes

    def matrix(self, metric: str | None = None) -> History:
        """The dense view of one metric, by default the main one. Each call builds it anew.

        It leaves out the datasets that have no result at full size in this metric. `score_tests`
        says how folds, repetitions, failures and pruned runs count.
        """
        metric = metric or self.metric
        if metric not in self.directions:
            known = quote_names(self.directions)
            raise InvalidInput(f"The history has no metric {metric!r}. Choose one of {known}.")
        sign = sign_of(self.directions[metric])
        has_penalty = self.failure_score is not None and metric == self.metric
        penalty = float(orient(self.failure_score or 0, sign)) if has_penalty else None

        columns = self.columns
        pruned = columns.status == _PRUNED
        failed = (columns.status != _OK) & ~pruned
        is_measured = failed | pruned | ~np.isnan(columns.values[metric])
        # Rows are sorted by dataset, so each dataset's are one slice.
        starts = np.searchsorted(columns.dataset, compact(np.arange(len(self.datasets))))
        counts = np.diff(starts, append=len(columns))
        is_full = is_measured & (columns.sample_size == WHOLE)
        is_listed = counts > 0

        def has_any(rows: Column) -> Column:
            return np.logical_or.reduceat(rows, starts[counts > 0])

        # Where all that succeeded was measured otherwise, so was what failed.
        is_elsewhere = has_any(~is_measured) & ~has_any(is_measured & (columns.status == _OK))
        is_listed[is_listed] = has_any(is_full) & ~is_elsewhere
        shape = (int(is_listed.sum()), len(self.algorithms))
        _check_cells(*shape)

        rows = pd.DataFrame(
            {
                "dataset": compact(is_listed.cumsum() - 1).repeat(counts),
                "algorithm": columns.algorithm,
                "sample_size": columns.sample_size,
                "repetition": columns.repetition,
                "fold": columns.fold,
                "score": orient(columns.values[metric], sign),
                "runtime": columns.runtime,
                "failed": failed,
            },
            copy=False,
        )
        if pruned.any():
            rows["pruned"] = pruned
        if not (is_used := is_measured & is_listed.repeat(counts)).all():
            rows = rows[is_used]
        tests, curves, folds, partial, mixed = score_tests(rows, penalty, self.failures_are_scored)

        splits = folds.groupby(["repetition", "fold"]).ngroup()
        return History(
            datasets=tuple(self.datasets[row] for row in np.flatnonzero(is_listed)),
            algorithms=self.algorithms,
            scores=_spread(tests, "score", shape, np.nan),
            failed=_spread(tests, "failed", shape, False),
            runtimes=_spread(tests, "runtime", shape, np.nan),
            curves=_points(curves, curves["sample_size"]),
            fold_scores=_points(folds, splits),
            sign=sign,
            failure_score=penalty,
            metric=metric,
            task=self.task,
            fold_shares=_spread(partial, "share", shape, 1.0) if len(partial) else None,
            mixed_shares=_spread(mixed, "share", shape, np.nan) if len(mixed) else None,
            mixed_scores=_spread(mixed, "score", shape, np.nan) if len(mixed) else None,
        )


def results_of_matrix(history: History) -> Results:
    """A row for each cell, curve point and fold score, so that `matrix` gives them back."""
    cells = np.nonzero(history.known)

    def part(points: Points, **fields: Column) -> Columns:
        same = {"sample_size": WHOLE, "repetition": 1, "fold": WHOLE, "status": _OK}
        return Columns(
            dataset=points.dataset,
            algorithm=points.algorithm,
            runtime=points.runtime,
            values={history.metric: history.sign * points.score},
            **{name: np.broadcast_to(value, len(points)) for name, value in same.items()} | fields,
        ).map(compact)

    tests = Points(cells[0], cells[1], cells[0], history.scores[cells], history.runtimes[cells])
    parts = [
        part(tests, status=np.where(history.failed[cells], _FAILED, _OK)),
        part(history.curves, sample_size=history.curves.at),
        part(history.fold_scores, fold=history.fold_scores.at),
    ]
    penalty = history.failure_score
    return Results(
        datasets=history.datasets,
        algorithms=history.algorithms,
        columns=Columns.concatenate(parts).latest(),
        metric=history.metric,
        directions={history.metric: history.direction},
        failure_score=None if penalty is None else history.sign * penalty,
        task=history.task,
        failures_are_scored=True,
    )


def _no_rows() -> pd.DataFrame:
    return pd.DataFrame(columns=list(RESULT_DTYPES)).astype(RESULT_DTYPES)


def _values(frame: pd.DataFrame, column: str) -> Column:
    return frame[column].to_numpy(np.float64) if column in frame else np.full(len(frame), np.nan)


def _number(names: pd.Series, numbers: dict[str, int]) -> Column:
    """Each name's number. A name that is new to `numbers` gets the next."""
    codes, distinct = pd.factorize(names)
    known = [numbers.setdefault(name, len(numbers)) for name in distinct.tolist()]
    return np.array(known, dtype=np.int32)[codes]


def _by_name(
    described: Iterable[Record], mentioned: Mapping[str, int], bare: Callable[[str], Record]
) -> tuple[tuple[Record, ...], Column]:
    """All records, sorted, and the place among them of each name that is mentioned."""
    record_of: dict[str, Record] = {record.name: record for record in described}
    place_of = {name: place for place, name in enumerate(sorted({*record_of, *mentioned}))}
    places = np.array([place_of[name] for name in mentioned], dtype=np.int32)
    return tuple(record_of.get(name) or bare(name) for name in place_of), compact(places)


def _check_cells(datasets: int, algorithms: int) -> None:
    if datasets * algorithms > MAX_CELLS:
        raise LimitExceeded(
            f"{datasets:,} datasets by {algorithms:,} algorithms is more than the methods can "
            f"take: {MAX_CELLS:,} cells. Check which columns name them, or split the history."
        )


def _spread(tests: pd.DataFrame, field: str, shape: tuple[int, int], absent: float) -> Column:
    values = tests[field].to_numpy()
    if len(values) == shape[0] * shape[1]:  # every cell, in order
        return np.ascontiguousarray(values).reshape(shape)
    matrix = np.full(shape, absent, values.dtype)
    matrix[tests["dataset"].to_numpy(), tests["algorithm"].to_numpy()] = values
    return matrix


def _points(rows: pd.DataFrame, at: pd.Series) -> Points:
    """The rows are in order already, since the key sorts sample sizes and folds as `at` does."""
    return Points(
        dataset=rows["dataset"].to_numpy(np.int64),
        algorithm=rows["algorithm"].to_numpy(np.int64),
        at=at.to_numpy(np.int64),
        score=rows["score"].to_numpy(np.float64),
        runtime=rows["runtime"].to_numpy(np.float64),
    )
