"""The long form: which rows count, how they add up, and what is stored."""

from dataclasses import replace

import numpy as np
import pytest

from algorank.core.history import Results
from algorank.core.history import results as results_module
from algorank.core.storage import SNAPSHOT_VERSION, pack, pack_results, unpack, unpack_results
from algorank.errors import InvalidInput, LimitExceeded
from algorank.records import Algorithm, Dataset
from support.histories import assert_same_history, random_rows, results_frame

ACCURACY = {"metric": "accuracy", "direction": "maximize"}


def runs(algorithm, field, *scores, **more):
    """A row for each fold or repetition on the dataset `d`. None is a crash."""
    return [
        {"dataset": "d", "algorithm": algorithm, field: number, **more}
        | ({"status": "crash"} if score is None else {"score": score})
        for number, score in enumerate(scores, 1)
    ]


def counted(*rows, **settings):
    """What each algorithm's score counts as on `d`, and whether it failed, beside two rivals."""
    rivals = runs("good", "repetition", 0.75) + runs("poor", "repetition", 0.5)
    history = Results.of([results_frame([*rows, *rivals])], **ACCURACY, **settings).matrix()
    return history.scores[0, 0], history.failed[0, 0]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (runs("a", "fold", 1.0, 0.75), (0.875, False)),
        (runs("a", "fold", 1.0, None, None), (0.5, True)),
        (runs("a", "fold", 1.0, 1.0, None), (0.5, True)),
        (runs("a", "fold", 0.0, None), (0.5, True)),  # the surviving fold sets no floor either
        (runs("a", "fold", 1.0, None) + runs("a", "repetition", 0.625), (0.625, False)),
        (runs("a", "fold", 1.0, 1.0) + runs("a", "repetition", None), (0.5, True)),
        (runs("a", "fold", 1.0, None) + runs("a", "fold", 1.0, 1.0, repetition=2), (0.75, False)),
        (runs("a", "repetition", 1.0, None), (0.75, False)),
        (runs("a", "repetition", 1.0, None, None), (0.5, True)),
    ],
)
def test_failures_never_win(rows, expected):
    assert counted(*rows) == expected


def test_a_stated_penalty_is_averaged_over_repetitions_but_not_over_folds():
    assert counted(*runs("a", "repetition", 1.0, None, None), failure_score=-2) == (-1, False)
    assert counted(*runs("a", "fold", 1.0, None, None), failure_score=-2) == (-2, True)


def test_a_failed_fold_fails_its_fold_scores_and_its_curve_point():
    rows = runs("a", "fold", 1.0, None) + runs("a", "fold", 1.0, None, sample_size=64)
    history = Results.of([results_frame(rows)], **ACCURACY, failure_score=0.25).matrix()
    assert history.fold_scores.score.tolist() == [0.25, 0.25]
    assert history.curves.score.tolist() == [0.25]


def test_the_last_row_of_a_key_counts_across_frames():
    first, second = runs("a", "repetition", 0.1, 0.5), runs("a", "repetition", 0.25)
    results = Results.of(map(results_frame, [first + first, second]), **ACCURACY)
    assert (len(results), results.repeated_rows) == (2, 3)
    assert results.matrix().scores.tolist() == [[0.375]]


def test_the_matrix_leaves_out_datasets_without_a_full_result():
    rows = runs("a", "repetition", 0.5) + runs("b", "sample_size", 0.4, dataset="c")
    results = Results.of(
        [results_frame(rows)], [Dataset("e")], [Algorithm("z")], **ACCURACY, task="classification"
    )
    history = results.matrix()
    assert [dataset.name for dataset in results.datasets] == ["c", "d", "e"]
    assert history.datasets == (Dataset("d"),)
    assert (list(history.algorithm_index), len(history.curves)) == (["a", "b", "z"], 0)
    assert (history.metric, history.task) == ("accuracy", "classification")


def test_a_history_cannot_be_changed():
    frame = results_frame(runs("a", "repetition", 0.5, 0.75))
    results = Results.of([frame], **ACCURACY)
    frame.loc[0, "score"] = 0.0
    assert results.columns.values["accuracy"].tolist() == [0.5, 0.75]
    with pytest.raises(ValueError, match="read-only"):
        results.columns.values["accuracy"][0] = 0.0


def test_size_follows_the_results_and_a_huge_matrix_is_refused(monkeypatch):
    rows = [{"dataset": f"d{i}", "algorithm": f"a{i}", "score": i} for i in range(300)]
    results = Results.of([results_frame(rows)], **ACCURACY)
    assert results.nbytes == 300 * (2 + 2 + 8)
    monkeypatch.setattr(results_module, "MAX_CELLS", 300 * 300 - 1)
    with pytest.raises(LimitExceeded, match="300 datasets by 300 algorithms"):
        results.matrix()


@pytest.mark.parametrize("count", [0, 1, 12, 400])
@pytest.mark.parametrize("penalty", [None, 7.0])
def test_both_versions_of_a_snapshot_give_the_matrix_back(count, penalty):
    settings = {"metric": "rmse", "direction": "minimize", "failure_score": penalty}
    described = [Dataset("d1", {"rows": 5.0})], [Algorithm("a1", "tree", {"depth": [1, 2.0]})]
    results = Results.of([results_frame(random_rows(count))], *described, **settings)
    history, opened = results.matrix(), unpack_results(pack_results(results))
    assert (len(opened), opened.nbytes) == (len(results), results.nbytes)
    assert_same_history(opened.matrix(), history)

    first_version = {
        "datasets": list(map(vars, history.datasets)),
        "algorithms": list(map(vars, history.algorithms)),
        **{name: vars(getattr(history, name)) for name in ("curves", "fold_scores")},
        **{
            n: getattr(history, n)
            for n in ("scores", "failed", "runtimes", "sign", "failure_score")
        },
    }
    old = unpack_results(pack(first_version), "rmse")
    history = replace(history, mixed_shares=None, mixed_scores=None)  # it kept only their means
    assert_same_history(old.matrix(), history)
    assert_same_history(unpack_results(pack_results(old)).matrix(), history)


def test_a_snapshot_from_the_future_is_refused():
    stored = unpack(pack_results(Results.of([], **ACCURACY)))
    with pytest.raises(InvalidInput, match="newer algorank"):
        unpack_results(pack(stored | {"version": SNAPSHOT_VERSION + 1, "columns": np.zeros(1)}))
