"""Turn rows of results into a `History`: the one place that knows folds, failures and direction."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from algorank.core.arrays import Floats, Ints
from algorank.core.history.matrix import History, Points, orient
from algorank.records import Algorithm, Dataset, Direction

CELL = ["dataset", "algorithm"]


def assemble_history(
    results: pd.DataFrame,
    datasets: Iterable[Dataset] = (),
    algorithms: Iterable[Algorithm] = (),
    *,
    direction: Direction,
    failure_score: float | None = None,
) -> History:
    """Build a history from a frame of `records.RESULT_DTYPES`.

    Within a repetition a whole test wins over fold rows; without one, the folds' scores are
    averaged and their runtimes summed. Repetitions are averaged. A failed row counts as
    `failure_score`, or else as its dataset's worst score.
    """
    sign = 1 if direction == "maximize" else -1
    penalty = None if failure_score is None else float(orient(failure_score, sign))
    dataset_of = {dataset.name: dataset for dataset in datasets}
    algorithm_of = {algorithm.name: algorithm for algorithm in algorithms}
    is_full = results["sample_size"].isna().to_numpy()
    dataset_names = sorted(results["dataset"][is_full].unique())
    algorithm_names = sorted({*algorithm_of, *results["algorithm"].unique()})

    failed = (results["status"] != "ok").to_numpy()
    rows = pd.DataFrame(
        {
            "dataset": _positions(results["dataset"], dataset_names),
            "algorithm": _positions(results["algorithm"], algorithm_names),
            "repetition": results["repetition"].to_numpy(),
            "fold": results["fold"].to_numpy(np.int32, na_value=-1),
            "size": results["sample_size"].to_numpy(np.int64, na_value=-1),
            "score": np.where(failed, np.nan, orient(results["score"].to_numpy(), sign)),
            "runtime": results["runtime"].to_numpy(),
            "failed": failed,
        },
        copy=False,
    )
    full, samples = rows[is_full], rows[~is_full & (rows["dataset"] >= 0)]
    if failed.any():
        floor = _failure_scores(full, len(dataset_names), penalty)
        full, samples = _count_failures_as(floor, full), _count_failures_as(floor, samples)

    tests = _whole_tests(full, CELL)
    shape = (len(dataset_names), len(algorithm_names))
    cells = (tests["dataset"].to_numpy(), tests["algorithm"].to_numpy())
    scores, runtimes = np.full(shape, np.nan), np.full(shape, np.nan)
    failures = np.zeros(shape, dtype=bool)
    scores[cells], runtimes[cells] = tests["score"], tests["runtime"]
    failures[cells] = tests["failed"]

    folds = full[full["fold"] >= 0]
    folds = folds.assign(split=folds.groupby(["repetition", "fold"]).ngroup())
    return History(
        datasets=tuple(dataset_of.get(name) or Dataset(name) for name in dataset_names),
        algorithms=tuple(algorithm_of.get(name) or Algorithm(name) for name in algorithm_names),
        scores=scores,
        failed=failures,
        runtimes=runtimes,
        curves=_points(_whole_tests(samples, [*CELL, "size"]), "size"),
        fold_scores=_points(folds, "split"),
        sign=sign,
        failure_score=penalty,
    )


def _positions(names: pd.Series, ordered: list[str]) -> Ints:
    """Where each name stands in `ordered`, or -1."""
    codes, distinct = pd.factorize(names)
    position = {name: index for index, name in enumerate(ordered)}
    return np.array([position.get(name, -1) for name in distinct], dtype=np.int32)[codes]


def _failure_scores(full: pd.DataFrame, n_datasets: int, penalty: float | None) -> Floats:
    """The penalty, or each dataset's worst whole test, or the worst of all where it has none."""
    if penalty is not None:
        return np.full(n_datasets, penalty)
    succeeded = _whole_tests(full[~full["failed"]], CELL)
    worst = succeeded.groupby("dataset")["score"].min().reindex(range(n_datasets))
    return worst.fillna(worst.min()).fillna(0.0).to_numpy()


def _count_failures_as(floor: Floats, rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(score=np.where(rows["failed"], floor[rows["dataset"]], rows["score"]))


def _whole_tests(rows: pd.DataFrame, key: list[str]) -> pd.DataFrame:
    """One row per `key`. It is marked as failed only if all of its rows failed."""
    is_fold = rows["fold"] >= 0
    if not is_fold.any() and rows["repetition"].nunique() <= 1:
        return rows
    run = [*key, "repetition"]
    # A fixed order of summing makes the last bit independent of the order of the input.
    by_run = rows[is_fold].sort_values([*run, "fold"]).groupby(run)
    from_folds = by_run.agg(
        score=("score", "mean"), runtime=("runtime", "mean"), failed=("failed", "all")
    )
    from_folds["runtime"] *= by_run.size()  # a fold without a runtime took as long as the others
    runs = pd.concat([rows[~is_fold], from_folds.reset_index()]).drop_duplicates(run)
    return (
        runs.sort_values(run)
        .groupby(key)
        .agg(score=("score", "mean"), runtime=("runtime", "mean"), failed=("failed", "all"))
        .reset_index()
    )


def _points(rows: pd.DataFrame, at: str) -> Points:
    ordered = rows.sort_values([*CELL, at])
    return Points(
        dataset=ordered["dataset"].to_numpy(np.int64),
        algorithm=ordered["algorithm"].to_numpy(np.int64),
        at=ordered[at].to_numpy(np.int64),
        score=ordered["score"].to_numpy(np.float64),
        runtime=ordered["runtime"].to_numpy(np.float64),
    )
