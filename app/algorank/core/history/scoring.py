"""How folds, repetitions and failures add up to the score of a test.

A run is one repetition of an algorithm on a dataset, at one sample size. A test is all such runs.
Frames here are sorted by `records.RESULT_KEY`, which also fixes the order of every sum. Their
scores are oriented, so that higher is better.
"""

from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from algorank.core.arrays import Floats, Mask
from algorank.core.history.columns import WHOLE

_TEST = ["dataset", "algorithm", "sample_size"]
_RUN = [*_TEST, "repetition"]


class Scored(NamedTuple):
    tests: pd.DataFrame  # a row for each test on a full dataset
    curves: pd.DataFrame  # a row for each test on a sample
    folds: pd.DataFrame  # the rows of folds of a full dataset
    partial: pd.DataFrame  # the tests with fewer folds than a rival, and the `share` that they have
    mixed: pd.DataFrame  # those of which only a `share` of the runs failed; `score` is the others'


def score_tests(rows: pd.DataFrame, penalty: float | None, failures_are_scored: bool) -> Scored:
    """Apply the rules of the table of results in docs/reference/http-api.md.

    A run's row without a fold speaks for it. Without one, the folds' scores are averaged and their
    runtimes summed, and one failed fold fails the run. A failed run counts as `penalty`, or else as
    its dataset's worst score. Runs are averaged, and a test has failed if they all have.

    The worst score is a mild penalty: averaged with one lucky run, it would let an algorithm that
    mostly crashes win. So without a `penalty`, a test has failed if most of its runs have.

    The column `pruned` may be absent. `_settle_pruned` says how such rows count.
    """
    if "pruned" in rows:
        rows = _settle_pruned(rows)
    is_full = (rows["sample_size"] == WHOLE).to_numpy()
    floor = None
    if rows["failed"].any() and not failures_are_scored:
        rows = rows.assign(failed=rows["failed"] | _in_run_that(rows, "failed"))
        floor = _failure_scores(rows, is_full, penalty)
        rows = _count_failures_as(floor, rows)
    full = rows if is_full.all() else rows[is_full]
    samples = rows.iloc[np.flatnonzero(~is_full)]
    runs = _merge_folds(full)
    tests, curves = _merge_runs(runs, penalty), _merge_runs(_merge_folds(samples), penalty)
    if floor is not None:
        tests, curves = _count_failures_as(floor, tests), _count_failures_as(floor, curves)
    folds = full.iloc[np.flatnonzero(full["fold"] != WHOLE)]
    partial = _partial_tests(full if len(folds) else folds)
    return Scored(tests, curves, folds, partial, _mixed_tests(runs))


def _settle_pruned(rows: pd.DataFrame) -> pd.DataFrame:
    """A pruned run counts as its dataset's worst score, and has not failed.

    All that it shows is "no better than the rest", so a finished run of its test overrules it.
    """
    failed = _in_run_that(rows, "failed")
    pruned = _in_run_that(rows, "pruned")
    is_finished = ~failed & ~pruned
    is_full = (rows["sample_size"] == WHOLE).to_numpy()
    unfinished = ~is_finished | rows["failed"] | rows["pruned"]
    worst = _failure_scores(rows.assign(failed=unfinished), is_full, None)
    scores = np.where(pruned | rows["pruned"], worst[rows["dataset"].to_numpy()], rows["score"])
    is_overruled = (
        pruned & ~failed & is_finished.groupby(_starts(rows, _TEST).cumsum()).transform("any")
    )
    return rows.assign(score=scores, pruned=pruned)[~is_overruled]


def _partial_tests(rows: pd.DataFrame) -> pd.DataFrame:
    """A run that failed, was pruned or has a row of its own lacks nothing."""
    starts = _starts(rows, _RUN)
    runs, sizes = rows[starts], np.diff(np.flatnonzero(starts), append=len(rows))
    has_own_row = runs["fold"] == WHOLE
    folds = sizes - has_own_row
    most = folds.groupby(runs["dataset"]).transform("max")
    is_complete = has_own_row | runs["failed"] | runs.get("pruned", False)
    shares = (folds / most).mask(is_complete, 1.0).rename("share")
    tests = shares.groupby([runs["dataset"], runs["algorithm"]]).mean()
    return tests[tests < 1].reset_index()


def _mixed_tests(runs: pd.DataFrame) -> pd.DataFrame:
    if not runs["failed"].any() or _starts(runs, _TEST).all():
        runs = runs.iloc[:0]
    apart = pd.DataFrame({"share": runs["failed"], "score": runs["score"].mask(runs["failed"])})
    tests = apart.groupby([runs["dataset"], runs["algorithm"]]).mean()
    return tests[tests["share"].between(0, 1, "neither")].reset_index()


def _in_run_that(rows: pd.DataFrame, ended: Literal["failed", "pruned"]) -> pd.Series:
    is_whole = rows["fold"] == WHOLE
    if is_whole.all():
        return rows[ended]
    run = _starts(rows, _RUN).cumsum()
    decides = is_whole | ~is_whole.groupby(run).transform("any")
    return (rows[ended] & decides).groupby(run).transform("any")


def _failure_scores(rows: pd.DataFrame, is_full: Mask, penalty: float | None) -> Floats:
    """The penalty, or each dataset's worst test, or the worst of all where it has none."""
    n_datasets = int(rows["dataset"].max()) + 1
    if penalty is not None:
        return np.full(n_datasets, penalty)
    counts = is_full & ~rows["failed"].to_numpy()
    if not _starts(rows, _TEST).all():  # else each row is a test, and need not be copied
        rows = _merge_runs(_merge_folds(rows[counts]), penalty)
        counts = np.ones(len(rows), dtype=bool)
    starts = np.flatnonzero(_starts(rows, ["dataset"]))
    worst = pd.Series(
        np.fmin.reduceat(np.where(counts, rows["score"], np.nan), starts),
        rows["dataset"].to_numpy()[starts],
    ).reindex(range(n_datasets))
    return worst.fillna(worst.min()).fillna(0.0).to_numpy()


def _count_failures_as(floor: Floats, rows: pd.DataFrame) -> pd.DataFrame:
    failed = np.flatnonzero(rows["failed"])
    scores, floors = rows["score"].to_numpy(), floor[rows["dataset"].to_numpy()[failed]]
    if np.array_equal(scores[failed], floors):
        return rows
    scores = scores.copy()
    scores[failed] = floors
    return rows.assign(score=pd.Series(scores, rows.index, copy=False))


def _merge_folds(rows: pd.DataFrame) -> pd.DataFrame:
    """A row for each run. Its own row, if it has one, comes before its folds."""
    if (rows["fold"] == WHOLE).all():
        return rows
    starts = _starts(rows, _RUN)
    runs, by_run = rows[starts], rows.groupby(starts.cumsum())
    is_whole = (runs["fold"] == WHOLE).to_numpy()
    # A fold without a runtime took as long as the others.
    runtimes = by_run["runtime"].mean() * by_run.size()
    return runs.assign(
        score=np.where(is_whole, runs["score"], by_run["score"].mean()),
        runtime=np.where(is_whole, runs["runtime"], runtimes),
    )


def _merge_runs(runs: pd.DataFrame, penalty: float | None) -> pd.DataFrame:
    """A row for each test."""
    starts = _starts(runs, _TEST)
    if starts.all():
        return runs
    means = runs.groupby(starts.cumsum())[["score", "runtime", "failed"]].mean()
    return runs[starts].assign(
        score=means["score"].to_numpy(),
        runtime=means["runtime"].to_numpy(),
        failed=(means["failed"] > 0.5 if penalty is None else means["failed"] == 1).to_numpy(),
    )


def _starts(rows: pd.DataFrame, key: list[str]) -> Mask:
    """Whether each row is the first with its `key`."""
    starts = np.zeros(len(rows), dtype=bool)
    starts[:1] = True
    for name in key:
        column = rows[name].to_numpy()
        starts[1:] |= column[1:] != column[:-1]
    return starts
