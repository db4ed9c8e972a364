import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import spearmanr

from algorank.core.evaluation import measures
from algorank.core.evaluation.recording import Recording
from algorank.core.method import PartialOrder, Prediction
from support.histories import history_of

TABLE_5_1 = [0.89, 0.68, 0.90, 0.74, 0.81, 0.75]


def judge(scores, merit, tolerance=0.01, failure_score=None, **prediction):
    recording = Recording(history_of([scores], failure_score=failure_score), 0)
    predicted = Prediction(np.array(merit, dtype=float), **prediction)
    return measures.judge_ranking(recording, predicted, tolerance)


@pytest.mark.parametrize(
    ("scores", "ranks"),
    [
        (TABLE_5_1, [2, 6, 1, 5, 3, 4]),
        ([0.85, 0.86, 0.77, 0.93, 0.92], [4, 3, 5, 1, 2]),  # the slides' d1, d2 and d3
        ([0.55, 0.52, 0.70, 0.85, 0.81], [4, 5, 3, 1, 2]),
        ([0.71, 0.83, 0.69, 0.74, 0.78], [4, 1, 5, 3, 2]),
    ],
)
def test_true_ranks_of_the_papers_examples(scores, ranks):
    assert Recording(history_of([scores]), 0).ranks.tolist() == ranks


def test_every_measure_on_a_ranking_worked_by_hand():
    # The predicted order a0 a4 a2 a5 a3 a1 has the true ranks 2 3 1 4 5 6.
    found = judge(TABLE_5_1, [6, 1, 4, 2, 5, 3], tolerance=0.005)
    discount = 1 / np.log2([2, 3, 4, 5, 6])
    assert found == pytest.approx(
        {
            "spearman": 1 - 6 * (1 + 1 + 4) / (6**3 - 6),
            "weighted_rank_correlation": 1 - 6 * (1 * 11 + 1 * 9 + 4 * 10) / 1470,
            "loose_accuracy_1": 0,
            "loose_accuracy_3": 1,
            "loose_accuracy_5": 1,
            "ndcg_1": 4 / 5,
            "ndcg_3": (discount[:3] @ [4, 3, 5]) / (discount[:3] @ [5, 4, 3]),
            "ndcg_5": (discount @ [4, 3, 5, 2, 1]) / (discount @ [5, 4, 3, 2, 1]),
            "ms": 0,
            "top_loss": 0.01,
            "coverage": np.nan,
        },
        nan_ok=True,
    )


def test_weighted_correlation_minds_the_top_more_and_spans_minus_one_to_one():
    def weighted(merit):
        return judge([5, 4, 3, 2, 1], merit)["weighted_rank_correlation"]

    assert weighted([5, 4, 3, 2, 1]) == 1
    assert weighted([1, 2, 3, 4, 5]) == pytest.approx(-1)
    assert weighted([4, 5, 3, 2, 1]) < weighted([5, 4, 3, 1, 2])


def test_measure_of_success_on_the_examples_of_equation_5_9():
    assert measures.measure_of_success({1}, {1, 2}) == 1
    assert measures.measure_of_success({1, 2}, {1}) == 0.5


def test_ms_judges_the_top_set_of_a_partial_order():
    order = PartialOrder(edges=[(0, 2), (1, 2)], top=[0, 1])
    assert judge([0.9, 0.5, 0.1], [3, 2, 1], order=order)["ms"] == 0.5
    assert judge([0.9, 0.895, 0.1], [3, 2, 1], order=order)["ms"] == 1


def test_ties_have_no_correlation_and_any_tied_best_is_a_hit():
    assert np.isnan(judge([0.5, 0.5, 0.5], [3, 2, 1])["spearman"])
    assert judge([0.1, 0.5, 0.9], [1, 1, 1])["spearman"] == 0
    assert judge([0.9, 0.9, 0.1], [1, 3, 2])["loose_accuracy_1"] == 1


def test_an_algorithm_without_a_result_is_not_a_candidate():
    found = judge([np.nan, 0.9, 0.5], [3, 2, 1])
    assert (found["top_loss"], found["loose_accuracy_1"]) == (0, 1)


def test_a_failure_is_never_the_best_whatever_it_counts_as():
    found = judge([None, -0.201, -0.2], [3, 2, 1], failure_score=0.0)
    assert found["top_loss"] == pytest.approx(0.001)
    assert (found["loose_accuracy_1"], found["ms"]) == (0, 0)


def test_coverage_counts_successful_runs_inside_their_intervals():
    found = judge([0.9, 0.5, None], [3, 2, 1], low=np.full(3, 0.4), high=np.full(3, 0.6))
    assert found["coverage"] == 0.5


@pytest.mark.slow
@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=1, max_size=8))
def test_measures_stay_in_range_and_spearman_agrees_with_scipy(pairs):
    scores, merit = zip(*pairs, strict=True)
    found, perfect = judge(scores, merit), judge(scores, scores)
    for name in ("ndcg_1", "ndcg_3", "ndcg_5", "loose_accuracy_1", "ms"):
        assert 0 <= found[name] <= perfect[name] == pytest.approx(1)
    if len(set(scores)) > 1 and len(set(merit)) > 1:
        assert found["spearman"] == pytest.approx(spearmanr(scores, merit).statistic)
        assert -1 - 1e-9 <= found["weighted_rank_correlation"] <= 1


@pytest.mark.parametrize(
    ("metric", "size", "tolerance"),
    [("score", 1, 0.01), ("score", 100, 1), ("score", 1e-3, 1e-5), ("accuracy", 0.1, 0.01)],
)
def test_the_usual_tolerance_follows_the_scale_of_the_scores(metric, size, tolerance):
    history = history_of([[0.6 * size, 0.9 * size, None]], metric=metric, failure_score=-1e9)
    assert measures.usual_tolerance(history) == pytest.approx(tolerance)
