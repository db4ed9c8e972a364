"""Algorithm 5.1 and its equations, on histories small enough to work out by hand."""

import numpy as np
import pytest

from algorank.core.model import Model
from algorank.core.query import Outcome, Pick, Query, Search
from algorank.core.strategies import similarity
from support.histories import history_of

NAN = float("nan")
# a0 ranks best. a1 is always just behind it; a2 wins once by much; a3 wins twice by a little.
SCORES = [
    [0.80, 0.79, 0.95, 0.40],
    [0.80, 0.79, 0.30, 0.83],
    [0.80, 0.79, 0.30, 0.83],
    [0.80, 0.79, 0.30, 0.40],
]


def search_of(history, *results, pending=(), query=None):
    everything = np.ones(len(history.algorithms), dtype=bool)
    outcomes = tuple(Outcome(*result) for result in results)
    return Search(query or Query(), everything, outcomes, tuple(map(Pick, pending)))


def choice(history, options, *results, **others):
    model = Model.fit(history, "active_testing", options)
    pick = model.propose(search_of(history, *results, **others)).pick
    return pick and pick.algorithm


@pytest.mark.parametrize(("gain", "expected"), [("ratio", 1), ("clipped", 2), ("difference", 2)])
def test_eq_5_13_prefers_the_steady_rival_and_eq_5_11_the_one_that_wins(gain, expected):
    assert choice(history_of(SCORES), {"q": 0, "gain": gain}, (0, 0.8)) == expected


@pytest.mark.parametrize(("speed_up", "expected"), [(4.2, 1), (4.4, 2)])
def test_eq_5_12_trades_a_tenth_more_accuracy_for_4_3_times_the_speed(speed_up, expected):
    # 0.876 / 0.8 = 1.095, and 1.095^16 = 4.27.
    history = history_of([[0.5, 0.876, 0.8]], [[1, 100, 100 / speed_up]])
    assert choice(history, {}, (0, 0.5)) == expected


def test_the_first_test_leads_the_average_ranking_with_the_same_q():
    history = history_of(SCORES, [[100, 1, 100, 100]] * 4)
    assert choice(history, {"q": 0}) == 0
    assert choice(history, {}) == 1


def test_gain_is_measured_against_the_current_best():
    history = history_of([[0.9, 0.1, 0.8, 0.2], [0.1, 0.9, 0.2, 0.8]])
    options = {"q": 0, "gain": "difference"}
    assert choice(history, options, (0, 0.7), (1, 0.6)) == 3
    assert choice(history, options, (0, 0.6), (1, 0.7)) == 2


def test_finished_failed_and_pending_tests_are_not_proposed_again():
    history = history_of(SCORES)
    assert choice(history, {}, (0, NAN)) == 3
    assert choice(history, {}, (0, 0.8), (2, NAN), pending=[1]) == 3
    assert choice(history, {}, (0, 0.8), (2, NAN), pending=[1, 3]) is None


def test_a_tie_goes_to_the_first_name():
    assert choice(history_of([[0.9, 0.5, 0.5, 0.5]]), {}, (0, 0.9)) == 1


def test_a_missing_result_is_not_held_against_an_algorithm_but_a_failure_is():
    rows = [[0.8, 0.78, 0.9, 0.1]] * 2
    assert choice(history_of([*rows, *[[0.8, 0.78, NAN, 0.1]] * 3]), {}, (0, 0.8)) == 2
    assert choice(history_of([*rows, *[[0.8, 0.78, None, 0.1]] * 3]), {}, (0, 0.8)) == 1


def test_a_quick_crash_is_no_bargain():
    history = history_of([[0.8, None, 0.79, 0.7]], [[100, 0, 100, 100]])
    assert choice(history, {}, (0, 0.8)) == 2


def test_eq_5_16_keeps_the_datasets_where_the_best_also_beat_the_one_before():
    history = history_of(SCORES)
    weights = similarity.polarity(history, search_of(history, (0, 0.7), (1, 0.6), (3, 0.8)))
    assert weights.tolist() == [0, 1, 1, 0]
    assert not similarity.polarity(history, search_of(history, (0, 0.7), (1, 0.6))).any()


def test_cosine_compares_the_scores_that_both_datasets_have():
    history = history_of([[3, 4, 0], [4, 3, 0], [NAN, 1, 0], [-3, -4, 0]])
    weights = similarity.cosine(history, search_of(history, (0, 3), (1, 4)))
    assert weights == pytest.approx([1, 24 / 25, 1, 0])


def test_correlation_needs_three_tests_and_counts_negatives_as_zero():
    history = history_of([[1, 2, 3], [2, 1, 3], [3, 2, 1], [NAN, 2, 3]])
    results = (0, NAN), (1, 0.2), (2, 0.9)
    assert not similarity.correlation(history, search_of(history, *results[:2])).any()
    assert similarity.correlation(history, search_of(history, *results)) == pytest.approx(
        [1, 0.5, 0, 0]
    )


def test_eq_5_15_weighs_gains_by_similarity():
    history = history_of(SCORES, metafeatures=[[0], [1], [1], [2]])
    options = {"q": 0, "gain": "difference", "similarity": "metafeatures", "k": 2}
    assert choice(history, options, (0, 0.8), query=Query({"f00": 1})) == 3
    assert choice(history, options, (0, 0.8)) == 2  # no dataset is near, so all count
