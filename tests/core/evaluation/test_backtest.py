import io
from dataclasses import replace

import numpy as np
import pytest

from algorank.core.evaluation.backtest import evaluate
from algorank.core.evaluation.holdout import Holdout
from algorank.core.evaluation.report import BacktestSettings, Report
from algorank.core.evaluation.titles import MEASURES
from algorank.core.history.results import results_of_matrix
from algorank.core.model import Model
from algorank.core.storage import pack_results
from algorank.errors import InvalidInput
from algorank.records import Dataset
from support.histories import history_of, matrix_of, results_frame
from support.worlds import make_world

RANKINGS_ONLY = BacktestSettings(sessions=False)


def two_kinds(sign=1, **settings):
    """One metafeature tells whether the scores rise or fall along the algorithms."""
    rng = np.random.default_rng(0)
    rising = np.arange(30) % 3 == 0
    scores = np.where(rising[:, None], 1, -1) * np.linspace(-0.2, 0.2, 5) + 0.5
    scores += rng.normal(0, 0.01, scores.shape)
    return history_of(sign * scores, rng.random((30, 5)), rising[:, None] * 1.0, **settings)


def rows_of(report):
    return {row.label: row for row in report.rows}


@pytest.fixture(scope="module")
def report():
    return evaluate(two_kinds(), [("knn", {"k": 3}), ("active_testing", None)], folds=5)


def test_the_reference_and_the_baselines_are_always_there(report):
    assert [(row.label, row.role) for row in report.rows] == [
        ("knn(k=3)", "method"),
        ("active_testing", "method"),
        ("average_rank", "reference"),
        ("single_best", "baseline"),
        ("oracle", "baseline"),
    ]
    assert [each.name for each in report.measures] == [each.name for each in MEASURES]
    assert Report.model_validate_json(report.model_dump_json()) == report


def test_a_better_method_wins_its_paired_test_and_the_first_rank(report):
    rows = rows_of(report)
    for measure in ("spearman", "gap_closed", "mean_loss"):
        knn, reference = (rows[label].estimates[measure] for label in ("knn(k=3)", "average_rank"))
        assert knn.difference == pytest.approx(knn.value - reference.value)
        assert knn.p_value < 0.01
        assert knn.mean_rank < reference.mean_rank


@pytest.mark.parametrize("measure", ["spearman", "mean_loss"])
def test_an_interval_surrounds_its_estimate(report, measure):
    estimate = rows_of(report)["average_rank"].estimates[measure]
    assert estimate.low < estimate.value < estimate.high


@pytest.mark.slow
def test_the_interval_of_gap_closed_resamples_both_losses_together():
    # The single best loses 0.4 on the 20 rising datasets. The metafeature hides half of them.
    rising, shown = np.arange(60) % 3 == 0, np.arange(60) % 6 == 0
    scores = np.where(rising[:, None], [0.3, 0.7], [0.7, 0.3])
    history = history_of(scores, metafeatures=shown[:, None] * 1.0)
    rows = rows_of(evaluate(history, [("clustering_tree", None)], settings=RANKINGS_ONLY))
    closed, reach = rows["clustering_tree"].estimates["gap_closed"], 1.96 * np.sqrt(0.25 / 20)
    assert closed.value == pytest.approx(0.5)
    assert (closed.low, closed.high) == pytest.approx((0.5 - reach, 0.5 + reach), abs=0.03)
    single_best = rows["single_best"].estimates["gap_closed"]
    assert (single_best.low, single_best.high) == (0, 0)


def test_gap_closed_runs_from_the_single_best_to_the_oracle(report):
    closed = {row.label: row.estimates["gap_closed"].value for row in report.rows}
    assert (closed["single_best"], closed["oracle"], closed["knn(k=3)"]) == (0, 1, 1)


def test_loss_curves_fall_to_zero_and_never_below_the_oracle(report):
    oracle = rows_of(report)["oracle"]
    for row in report.rows:
        for name in ("loss_by_tests", "loss_by_time"):
            curve, bound = getattr(row, name), getattr(oracle, name)
            assert curve.x == bound.x
            assert curve.loss == sorted(curve.loss, reverse=True)
            assert curve.loss[-1] == 0
            assert (np.array(curve.loss) >= bound.loss).all()


def test_figures_worked_by_hand():
    # Held out in turn, the datasets get the first picks a001, a000 and a000 (a tie).
    history = history_of([[0.9, 0.1], [0.5, 0.7], [0.2, 0.6]], [[1, 3], [1, 1], [9, 1]])
    estimates = rows_of(evaluate(history, []))["average_rank"].estimates
    assert estimates["top_loss"].value == pytest.approx((0.8 + 0.2 + 0.4) / 3)
    assert estimates["spearman"].value == pytest.approx(-1 / 3)
    oracle = rows_of(evaluate(history, []))["oracle"].estimates
    assert oracle["share"].value == pytest.approx((25 * 50 * 10) ** (1 / 3))


@pytest.mark.slow
def test_a_flipped_direction_changes_no_figure(report):
    flipped = two_kinds(sign=-1, direction="minimize")
    again = evaluate(flipped, [("knn", {"k": 3}), ("active_testing", None)], folds=5)
    assert [row.estimates for row in again.rows] == [row.estimates for row in report.rows]


@pytest.mark.slow
def test_more_workers_get_there_sooner(report):
    parallel = evaluate(two_kinds(), [], folds=5, settings=BacktestSettings(workers=5))
    shares = [rows_of(each)["average_rank"].estimates["share"].value for each in (parallel, report)]
    assert shares[0] < shares[1]
    assert shares[0] == pytest.approx(rows_of(report)["oracle"].estimates["share"].value)


def test_nothing_of_a_held_out_dataset_reaches_a_fit():
    def fitted_on(secret):
        rows = [
            {"dataset": dataset, "algorithm": algorithm, "score": value, "runtime": value} | part
            for dataset, value in (("held out", secret), ("past", 0.5))
            for algorithm in "ab"
            for part in ({}, {"fold": 1}, {"sample_size": int(100 * value)})
        ]
        crash = {"dataset": "ruined", "algorithm": "a", "status": "crash"}
        rows += [crash, crash | {"fold": 1}, crash | {"sample_size": 50}]
        described = Dataset("held out", {f"f{secret}": secret}, [{"missing": secret}])
        history = matrix_of(results_frame(rows), [described])
        seen = []

        def fit(training):
            seen.append(pack_results(results_of_matrix(training)))
            return Model.fit(training, "average_rank")

        Holdout(history, np.array([0, 1, 1])).judge(fit)
        return [unpacked(packed) for packed in seen]

    def unpacked(packed):
        with np.load(io.BytesIO(packed)) as archive:
            return {name: archive[name].tobytes() for name in archive}

    first, second = fitted_on(0.1), fitted_on(0.3)
    assert first[0] == second[0]
    assert first[1] != second[1]  # the fold that does train on it


@pytest.mark.slow
def test_a_twin_cannot_give_the_answer_away_with_or_without_a_group():
    rng = np.random.default_rng(0)
    scores, features = (np.repeat(rng.random((20, 6)), 2, axis=0) for _ in range(2))
    history = history_of(scores, metafeatures=features)
    twins = (replace(d, group=str(row // 2)) for row, d in enumerate(history.datasets))

    def spearman(history, folds=None):
        report = evaluate(history, [("knn", {"k": 1})], folds, settings=RANKINGS_ONLY)
        return report.rows[0].estimates["spearman"].value

    parted = {d.name: row % 2 for row, d in enumerate(history.datasets)}
    assert spearman(history, parted) > 0.8
    assert spearman(history) < 0.3
    assert spearman(replace(history, datasets=tuple(twins))) < 0.3


def test_a_method_that_lacks_its_data_fails_alone():
    report = evaluate(history_of([[0.1, 0.2], [0.3, 0.4]]), [("knn", None)], folds=10)
    assert "Add the datasets' metafeatures" in report.rows[0].error
    assert not report.rows[0].estimates
    assert report.rows[1].estimates["spearman"].value == pytest.approx(1)
    assert any("no runtimes" in note for note in report.notes)
    assert any("only 2 datasets" in note for note in report.notes)


@pytest.mark.slow
def test_notes_say_when_a_ranking_saw_no_curves():
    history = make_world(4).history()

    def notes(*sizes):
        settings = BacktestSettings(sessions=False, curve_sizes=sizes)
        return evaluate(history, [("best_on_sample", None)], settings=settings).notes

    assert "Set curve_sizes" in notes()[0]
    assert notes(128, 100) == ["No result has the sample size '100', so none was shown."]


def test_bad_methods_are_refused_before_any_work():
    shares = []
    with pytest.raises(InvalidInput, match="Bad options for knn"):
        evaluate(two_kinds(), [("portfolio", None), ("knn", {"k": 0})], progress=shares.append)
    assert not shares


def test_progress_rises_to_one_and_equal_entries_share_a_row():
    shares = []
    methods = [("knn", None), ("knn", {"k": 10}), ("average_rank", {"q": 0})]
    report = evaluate(two_kinds(), methods, 2, shares.append, RANKINGS_ONLY)
    assert list(rows_of(report)) == ["knn", "average_rank", "single_best", "oracle"]
    assert shares == sorted(shares)
    assert shares[-1] == 1


@pytest.mark.parametrize(
    "scores",
    [
        [[0.5], [0.7]],
        [[0.5, 0.5], [0.5, 0.5]],
        [[1e30, -1e30], [-1e30, 1e30], [0, 1]],
        [[None, None], [0.1, np.nan], [np.nan, 0.2]],
    ],
)
def test_odd_histories_give_a_report_of_finite_figures(scores):
    history = history_of(scores, np.zeros(np.shape(scores)))
    report = evaluate(history, [("active_testing", None)])
    assert all(row.error is None and row.estimates["mil"].value >= 0 for row in report.rows)
