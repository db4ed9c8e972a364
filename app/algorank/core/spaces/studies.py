"""Trials as arrays: those of each past study, or those of a session."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from algorank.core.arrays import Floats, Ints, Mask
from algorank.core.goal import RUNTIME
from algorank.core.history import Results
from algorank.core.history.columns import WHOLE
from algorank.core.history.matrix import MAX_SCORE
from algorank.core.spaces.cube import Cube, Parameters
from algorank.core.spaces.space import Categorical
from algorank.records import STATUSES, Algorithm

_OK, _PRUNED = STATUSES.index("ok"), STATUSES.index("pruned")


@dataclass(frozen=True, eq=False)
class Trials:
    points: Floats  # (n, p), in the cube
    values: Mapping[str, Floats]  # by metric; NaN unless the trial ran to its end and measured it
    pruned: Mask
    failed: Mask

    def __len__(self) -> int:
        return len(self.points)

    def take(self, rows: Ints | Mask | slice) -> "Trials":
        values = {name: column[rows] for name, column in self.values.items()}
        return Trials(self.points[rows], values, self.pruned[rows], self.failed[rows])


def past_studies(results: Results, cube: Cube, metrics: Sequence[str]) -> dict[str, Trials]:
    """Each dataset's trials that set a parameter of the space. Reruns of a point are averaged."""
    columns = results.columns
    measured = {RUNTIME: columns.runtime, **columns.values}
    is_ok = columns.status == _OK
    rows = pd.DataFrame(
        {name: getattr(columns, name) for name in ("dataset", "algorithm", "repetition")}
    ).assign(
        is_whole=columns.fold == WHOLE,
        pruned=columns.status == _PRUNED,
        failed=~is_ok & (columns.status != _PRUNED),
    )
    for at, name in enumerate(metrics):  # by position, since a metric may have any name
        rows[at] = np.where(is_ok, measured.get(name, np.nan), np.nan).clip(-MAX_SCORE, MAX_SCORE)
    rows = rows[columns.sample_size == WHOLE]
    if rows.empty:
        return {}
    timed = [at for at, name in enumerate(metrics) if name == RUNTIME]
    tests = _runs(rows, timed).groupby(["dataset", "algorithm"]).mean()
    failed = tests["failed"].to_numpy() > 0.5
    pruned = ~failed & (tests["pruned"] + tests["failed"] == 1).to_numpy()
    datasets, algorithms = (tests.index.get_level_values(at).to_numpy() for at in (0, 1))
    points = cube.encode(list(_parameters(results.algorithms, cube)))[algorithms]
    values = {name: np.where(failed, np.nan, tests[at]) for at, name in enumerate(metrics)}
    is_related = ~np.isnan(points).all(1)
    trials, datasets = Trials(points, values, pruned, failed).take(is_related), datasets[is_related]
    numbers, starts, counts = np.unique(datasets, return_index=True, return_counts=True)
    return {
        results.datasets[number].name: trials.take(slice(start, start + count))
        for number, start, count in zip(numbers, starts, counts, strict=True)
    }


def _runs(rows: pd.DataFrame, summed: list[int]) -> pd.DataFrame:
    """A run's own row speaks for it. Without one its folds do, and one that failed fails it."""
    if rows["is_whole"].all():
        return rows
    key = ["dataset", "algorithm", "repetition"]
    folds = rows[rows["is_whole"] | ~rows.groupby(key)["is_whole"].transform("any")].groupby(key)
    runs = folds.mean().assign(failed=folds["failed"].any(), pruned=folds["pruned"].any())
    runs[summed] = runs[summed].mul(folds.size(), axis=0)
    runs.loc[runs["failed"] | runs["pruned"], [c for c in runs if isinstance(c, int)]] = np.nan
    return runs.assign(pruned=runs["pruned"] & ~runs["failed"]).reset_index()


def _parameters(algorithms: Sequence[Algorithm], cube: Cube) -> Iterator[Parameters]:
    """A history may hold as the family what the space has as a choice of model."""
    categorical = {n: d for n, d in cube.space.root.items() if isinstance(d, Categorical)}
    choice_of = {
        family: {name: family for name, each in categorical.items() if family in each}
        for family in {algorithm.family for algorithm in algorithms} - {None}
    }
    for algorithm in algorithms:
        choice = choice_of.get(algorithm.family)
        yield {**choice, **algorithm.parameters} if choice else algorithm.parameters
