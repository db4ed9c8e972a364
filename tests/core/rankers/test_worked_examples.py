"""The examples that the two papers print, and small cases worked out by hand."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from algorank.core.model import Model
from algorank.core.query import Query
from algorank.core.rankers.targets import normalized_targets
from algorank.core.scales import rank_rows
from support.histories import history_of, matrix_of, results_frame

NAN = np.nan
# The slides' meta-dataset: C4.5, LG, k-NN, RF and SVM on three datasets.
SLIDES = history_of(
    [
        [0.85, 0.86, 0.77, 0.93, 0.92],
        [0.55, 0.52, 0.70, 0.85, 0.81],
        [0.71, 0.83, 0.69, 0.74, 0.78],
    ],
    metafeatures=[[100, 0.52, -1.0], [300, 0.45, 2.0], [450, 0.77, 1.5]],
)


def predict(history, name, options=None, values=()):
    query = Query({f"f{index:02}": value for index, value in enumerate(values)})
    return Model.fit(history, name, options).predict(query)


def order(prediction):
    return np.argsort(-prediction.merit, kind="stable").tolist()


def test_the_slides_scores_become_their_ranks():
    # The slides misprint the last row.
    expected = [[4, 3, 5, 1, 2], [4, 5, 3, 1, 2], [4, 1, 5, 3, 2]]
    assert rank_rows(SLIDES.scores, SLIDES.failed).tolist() == expected


def test_ties_share_a_rank_and_failures_come_last():
    history = history_of([[0.5, None, 0.5, NAN, 0.1], [1, 1, 1, 1, 1]])
    assert_allclose(rank_rows(history.scores, history.failed)[0], [1.5, 4, 1.5, NAN, 3])


def test_average_rank_follows_the_mean_ranks():
    merit = predict(SLIDES, "average_rank").merit
    assert np.corrcoef(merit, [12, 9, 13, 5, 6])[0, 1] == pytest.approx(-1)


def test_average_rank_weighs_runtime_by_q():
    # 0.9 / 16^q against 0.8 / 1^q: even at q = 0.0425.
    history = history_of([[0.9, 0.8]], runtimes=[[16, 1]])
    assert order(predict(history, "average_rank", {"q": 0.04})) == [0, 1]
    assert order(predict(history, "average_rank", {"q": 0.045})) == [1, 0]


def test_a_missing_result_is_unknown_and_a_failed_one_bad():
    def first(gap):
        return order(predict(history_of([[3, 2, 1]] * 3 + [[gap, 2, 1]] * 5), "average_rank"))[0]

    assert (first(NAN), first(None)) == (0, 1)


def test_knn_averages_the_ranks_of_the_nearest_datasets():
    near_d3 = [440, 0.8, 1.4]
    assert order(predict(SLIDES, "knn", {"k": 1}, near_d3)) == [1, 4, 3, 0, 2]
    assert order(predict(SLIDES, "knn", {"k": 3}, near_d3)) == [3, 4, 1, 0, 2]


def test_knn_is_blind_to_the_units_of_metafeatures():
    history = history_of([[1, 0], [0, 1]], metafeatures=[[0, 0, 0], [1e9, 1, 1]])
    assert order(predict(history, "knn", {"k": 1}, [0, 1, 1])) == [1, 0]


@pytest.mark.parametrize("normalize", ["none", "rank", "minmax", "zscore"])
def test_table_5_1_estimates_become_a_ranking(normalize):
    estimates = [0.89, 0.68, 0.90, 0.74, 0.81, 0.75]
    history = history_of([estimates] * 12, metafeatures=np.arange(12.0)[:, None])
    prediction = predict(history, "regression", {"normalize": normalize}, [5])
    assert [f"a{column + 1}" for column in order(prediction)] == [
        "a3",
        "a1",
        "a5",
        "a6",
        "a4",
        "a2",
    ]
    assert_allclose(prediction.expected, estimates, atol=0.03 if normalize == "rank" else 1e-9)


@pytest.mark.parametrize(
    ("normalize", "expected"),
    [
        ("none", [2, 4, 12]),
        ("rank", [-0.25, 0, 0.25]),
        ("minmax", [0, 0.2, 1]),
        ("zscore", np.array([-4, -2, 6]) / np.sqrt(56 / 3)),
    ],
)
def test_normalisations(normalize, expected):
    assert_allclose(normalized_targets(history_of([[2, 4, 12]]), normalize)[0], expected)


def test_applicable_means_within_a_tenth_of_the_range():
    history = history_of([[1.0, 0.95, 0.94, 0.5, None]] * 19, metafeatures=[[0]] * 19)
    prediction = predict(history, "applicability", values=[0])
    # Nineteen labels, and the share of all applicable runs as the twentieth.
    assert_allclose(prediction.merit, [0.97, 0.97, 0.02, 0.02, 0.02], atol=1e-5)
    assert prediction.reasons[0] == "a000 is applicable with probability 0.97"


def test_pairwise_counts_duels_where_average_rank_counts_places():
    # The first wins most duels against everyone, but the second has the best mean rank.
    history = history_of([[4, 3, 2, 1]] * 3 + [[1, 4, 3, 2]] * 2, metafeatures=[[0]] * 5)
    assert order(predict(history, "pairwise", {"voting": "hard"}, [0])) == [0, 1, 2, 3]
    assert order(predict(history, "pairwise", values=[0]))[0] == 1
    assert order(predict(history, "average_rank"))[0] == 1


def test_pivots_order_algorithms_by_their_duels_with_them():
    history = history_of([np.arange(40.0)] * 4, metafeatures=[[0]] * 4)
    model = Model.fit(history, "pairwise", {"pivots": 2})
    assert len(model.method.state["pairs"]) == 2 * 38 + 1
    assert order(model.predict(Query({"f00": 0}))) == list(range(39, -1, -1))


def history_of_folds(scores_by_algorithm):
    rows = [
        {"dataset": "d", "algorithm": name, "fold": fold, "score": score}
        for name, scores in scores_by_algorithm.items()
        for fold, score in enumerate(scores)
    ]
    return matrix_of(results_frame(rows))


@pytest.mark.parametrize("test", ["wilcoxon", "t"])
def test_a_partial_order_like_figure_5_3(test):
    # Table 5.3's own sums fit no graph. This is the nearest: it has one loss fewer, at NB.
    wobble = np.resize([0.01, -0.01], 10)
    levels = {"MLP": 0.9, "LogD": 0.9, "NB": 0.9, "J48": 0.8, "JRip": 0.7, "IB1": 0.7}
    history = history_of_folds({name: levels[name] + k * wobble for k, name in enumerate(levels)})
    columns = [history.algorithm_index[name] for name in levels]
    table = {"W": [3, 3, 3, 2, 0, 0], "L": [0, 0, 0, -3, -4, -4], "W+L": [3, 3, 3, -1, -4, -4]}
    for measure, expected in table.items():
        prediction = predict(history, "partial_order", {"measure": measure, "test": test})
        assert_allclose(prediction.merit[columns], expected, atol=1e-5)
    assert prediction.order.top == sorted(columns[:3])
    assert len(prediction.order.edges) == 11
    assert (columns[3], columns[4]) in prediction.order.edges


def test_five_folds_are_too_few_for_wilcoxon_so_the_default_takes_the_t_test():
    history = history_of_folds({"a": [0.1, 0.2, 0.1, 0.2, 0.1], "b": [0.9, 0.8, 0.7, 0.9, 0.8]})
    model = Model.fit(history, "partial_order", {"test": "wilcoxon"})
    assert "No difference is significant" in model.method.warnings()[0]
    assert order(model.predict(Query())) == [1, 0]
    assert predict(history, "partial_order").order.edges == [(1, 0)]


def test_adarank_stops_when_a_round_adds_nothing():
    # f00 tells the two kinds apart but for one dataset in eight; f01 tells nothing.
    scores = [[1, 0]] * 4 + [[0, 1]] * 3 + [[1, 0]]
    history = history_of(scores, metafeatures=[[i >= 4, i % 2] for i in range(8)])
    model = Model.fit(history, "adarank")
    assert model.method.describe().splitlines()[1:] == ["  1.00  f00"]
    assert order(model.predict(Query({"f00": 1, "f01": 0}))) == [1, 0]
    assert order(model.predict(Query({"f00": 0, "f01": 0}))) == [0, 1]
