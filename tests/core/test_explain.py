"""What a ranking says of each algorithm, whichever method made it."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from algorank.core.explain import explain
from algorank.core.model import Model
from algorank.core.predictive_distribution import PredictiveDistribution
from algorank.core.query import Query
from algorank.core.score_forecast import prediction_interval
from support.histories import history_of

NAN = np.nan


def explained(history, metafeatures=None, candidates=None, name="average_rank"):
    candidates = np.array(candidates or [True] * len(history.algorithms))
    return explain(Model.fit(history, name), Query(metafeatures or {}), candidates)


def test_nineteen_datasets_give_the_second_lowest_and_highest():
    values = np.random.default_rng(0).permutation(19)[:, None] + 1.0
    assert_allclose(prediction_interval(values, np.full(19, 1 / 19), 0.1), [[2], [18]])


def coverage_of(model, values, scores):
    inside = []
    for vector, truth in zip(values, scores, strict=True):
        query = Query({f"f{index:02}": value for index, value in enumerate(vector)})
        answer = explain(model, query, np.ones(len(truth), dtype=bool)).prediction
        inside.append((answer.low <= truth) & (truth <= answer.high))
    return np.mean(inside)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["average_rank", "art_forest", "auto"])
@pytest.mark.parametrize("missing", [0, 0.5])
def test_intervals_hold_about_four_times_in_five(name, missing):
    rng = np.random.default_rng(0)
    values = rng.random((300, 3))
    scores = values @ rng.normal(size=(3, 8)) + rng.normal(0, 0.5, (300, 8))
    past = np.where(rng.random((150, 8)) < missing, NAN, scores[:150])
    model = Model.fit(history_of(past, metafeatures=values[:150]), name)
    assert 0.73 < coverage_of(model, values[150:], scores[150:]) < 0.87


@pytest.mark.parametrize("name", ["auto", "art_forest"])
def test_a_forest_holds_each_dataset_out_of_its_own_weights(name):
    values = np.random.default_rng(0).random((60, 3))
    model = Model.fit(history_of(values[:, :2], metafeatures=values), name)
    weights = model.method.held_out_weights(np.array([7, 3]))
    assert_allclose(weights.sum(1), 1)
    assert weights[0, 7] == weights[1, 3] == 0


def test_intervals_narrow_where_held_out_weights_centre_on_the_truth():
    places, idle = np.arange(200), np.random.default_rng(0).random((200, 1))
    history = history_of(places[:, None] + np.zeros(20), metafeatures=idle)

    def width(held_out_weights):
        distribution = PredictiveDistribution(history, held_out_weights)
        _, low, high = distribution.scores(np.ones(200), Query({"f00": idle[0, 0]}), None)
        return (high - low).mean() / 200

    assert width(lambda rows: None) == pytest.approx(0.8, abs=0.06)
    assert width(lambda rows: 1.0 * (abs(places - rows[:, None]) < 20)) == pytest.approx(
        0.36, abs=0.01
    )


def test_figures_come_from_the_similar_datasets():
    scores, runtimes = [[0.9, 0.5]] * 25 + [[0.2, 0.6]] * 25, [[1, 100]] * 25 + [[4, 9]] * 25
    history = history_of(scores, runtimes, np.arange(50.0)[:, None])
    explanation = explained(history, {"f00": 49})
    assert_allclose(explanation.prediction.expected, [0.2, 0.6])
    assert_allclose(explanation.prediction.runtime, [4, 9])
    assert explanation.prediction.chance_best[1] > 0.95
    assert [row for row, _ in explanation.similar] == [49, 48, 47, 46, 45]


def test_without_metafeatures_all_datasets_count_and_none_is_similar():
    explanation = explained(history_of([[0.9, 0.5], [0.1, 0.5]], [[1, 1], [100, 1]]))
    assert_allclose(explanation.prediction.expected, [0.5, 0.5])
    assert_allclose(explanation.prediction.runtime, [10, 1])
    assert explanation.similar == []


def test_chances_are_among_the_candidates_and_a_failure_never_wins():
    history = history_of([[0.9, 0.5, None]] * 9)
    assert_allclose(
        explained(history, None, [False, True, True]).prediction.chance_best, [0, 0.95, 0.05]
    )


def test_a_history_without_runtimes_promises_none():
    assert explained(history_of([[1, 2]])).prediction.runtime is None


def test_a_models_own_interval_is_kept():
    history = history_of(np.random.default_rng(0).random((12, 2)), None, np.arange(12.0)[:, None])
    own = Model.fit(history, "regression").predict(Query({"f00": 3}))
    assert_allclose(explained(history, {"f00": 3}, name="regression").prediction.low, own.low)


def test_a_landmarker_among_idle_metafeatures_sets_the_level_of_the_scores():
    values = np.random.default_rng(0).random((60, 30))
    history = history_of(values[:, :1] * 0.8 + [0.1, 0.15], metafeatures=values)
    query = {f"f{index:02}": 0.5 for index in range(30)} | {"f00": 0.75}
    prediction = explained(history, query).prediction
    assert_allclose([prediction.low, prediction.high], [[0.7, 0.75]] * 2)
