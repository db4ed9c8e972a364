"""How pruned runs, missing folds and absent metrics count in the matrix view."""

import numpy as np

from algorank.core.history import Results
from algorank.records import metric_column
from support.histories import matrix_of, results_frame


def rows(**runs):
    return [{"dataset": "d", "algorithm": name} | row for name in runs for row in runs[name]]


def test_a_pruned_run_is_as_bad_as_the_worst_that_finished_and_is_no_failure():
    pruned = {"status": "pruned", "score": 0.1}
    given = rows(
        a=[{"score": 2.0}],
        b=[{"score": 5.0}],
        c=[pruned],
        d=[{"status": "crash"}],
        e=[pruned, {"score": 3.0, "repetition": 2}],
        f=[{"score": 0.1, "fold": 1}, pruned | {"fold": 2}],
        g=[pruned | {"fold": 1}, {"status": "crash", "fold": 2}],
    )
    history = matrix_of(results_frame(given), direction="minimize", failure_score=100)
    assert (-history.scores).tolist() == [[2, 5, 5, 100, 3, 5, 100]]
    assert np.flatnonzero(history.failed).tolist() == [3, 6]


def test_coverage_counts_the_folds_that_a_rival_has():
    folds = [{"score": 0.5, "fold": fold} for fold in range(4)]
    given = rows(
        a=folds,
        b=folds[:1],
        c=[{"score": 0.5}, *folds[:1]],
        d=[{"status": "crash", "fold": 0}],
        e=[*folds, *(fold | {"repetition": 2} for fold in folds[:2])],
    )
    history = matrix_of(results_frame([*given, {"dataset": "z", "algorithm": "b", "score": 1.0}]))
    assert history.coverage.tolist() == [0.5, 0.625, 0.5, 0.5, 0.375]
    assert history.partial_counts.tolist() == [0, 1, 0, 0, 1]
    assert history.take([1]).partial_counts.tolist() == [0] * 5


def test_a_dataset_that_was_measured_otherwise_is_left_out_with_its_failures():
    frame = results_frame(
        [*rows(a=[{}], b=[{"status": "timeout"}]), {"dataset": "z", "algorithm": "a", "score": 0.9}]
    ).assign(**{metric_column("log_loss"): [0.3, np.nan, np.nan]})
    results = Results.of(
        [frame], metric="auc", direction="maximize", metrics={"log_loss": "minimize"}
    )
    assert [dataset.name for dataset in results.matrix().datasets] == ["z"]
    assert results.matrix("log_loss").failed.tolist() == [[False, True]]
