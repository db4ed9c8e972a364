"""What each ranker learns, says and refuses."""

from dataclasses import replace

import numpy as np
import pytest

from algorank.core.model import Model
from algorank.core.query import Query
from algorank.core.rankers.base import FeatureRanker
from algorank.core.registry import METHODS
from algorank.errors import LimitExceeded
from algorank.records import Algorithm
from support.histories import history_of
from support.worlds import make_world

WORLD = make_world(40).history()
READERS = [name for name, method in METHODS.items() if issubclass(method, FeatureRanker)]


def signal(value):
    return Query({"signal": value, "noise": 0.0, "NumberOfInstances": 1000})


@pytest.mark.parametrize("meta_rules", ["none", "per_rule"])
@pytest.mark.parametrize("name", READERS)
def test_rankers_follow_the_metafeature_that_matters(name, meta_rules):
    options = {"meta_rules": meta_rules} | ({"k": 10} if name == "partial_order" else {})
    model = Model.fit(WORLD, name, options)
    assert model.predict(signal(-0.8)).merit.argmax() == 0
    assert model.predict(signal(0.8)).merit.argmax() == 4


def test_without_metafeatures_the_answer_is_the_average_ranking_and_a_warning():
    prediction = Model.fit(WORLD, "art_forest").predict(Query({"unheard_of": 1}))
    assert (prediction.merit == Model.fit(WORLD, "average_rank").predict(Query()).merit).all()
    assert "Give the dataset's metafeatures" in prediction.warnings[0]


def test_the_seed_changes_a_forest():
    def merit(seed):
        return Model.fit(WORLD, "art_forest", {"seed": seed}).predict(signal(0.0)).merit

    assert (merit(1) != merit(2)).any()


@pytest.mark.parametrize("name", ["clustering_tree", "label_ranking_tree"])
def test_a_tree_reads_as_text_and_gives_its_path(name):
    scores = [[3, 2, 1]] * 6 + [[1, 2, 3]] * 5
    history = history_of(scores, metafeatures=[[row % 2, row] for row in range(11)])
    model = Model.fit(history, name)
    assert model.method.describe().splitlines() == [
        "if f01 <= 5.5:",
        "  a000 > a001 > a002 (6 datasets)",
        "if f01 > 5.5:",
        "  a002 > a001 > a000 (5 datasets)",
    ]
    assert model.predict(Query({"f01": 9})).reasons == [
        "f01 > 5.5",
        "a002 > a001 > a000 (5 datasets)",
    ]
    assert "f01 is unknown" in model.predict(Query({"f00": 1})).reasons[0]


def test_a_clustering_tree_on_scores_follows_levels_and_on_ranks_orders():
    values = np.array([[row % 2, row // 10] for row in range(20)], dtype=float)
    scores = 10 * values[:, :1] + np.column_stack([values[:, 1], 1 - values[:, 1]])
    history = history_of(scores, metafeatures=values)
    for normalize, first_test in (("none", "if f00"), ("rank", "if f01")):
        model = Model.fit(history, "clustering_tree", {"normalize": normalize})
        assert model.method.describe().startswith(first_test)


def test_an_art_node_stops_once_its_rankings_agree():
    # Any two of these rankings differ by at most two swaps of neighbours: Spearman is over 0.97.
    scores = np.tile(np.arange(10.0), (8, 1))
    scores[range(8), range(8)] += 1.5
    history = history_of(scores, metafeatures=np.arange(8.0)[:, None])

    def splits(options):
        return (
            Model.fit(history, "art_forest", options).method.state["trees"]["feature"] >= 0
        ).sum()

    assert splits({}) == 0
    assert splits({"agreement": 0.999}) > 200


def test_the_performance_model_scores_configurations_that_never_ran():
    depths = np.arange(1, 22)
    algorithms = [Algorithm(f"a{j:03}", "tree", {"depth": int(d)}) for j, d in enumerate(depths)]
    best_depths = np.resize([4, 18], 20)[:, None]
    scores = np.where(depths % 2, 1 - np.abs(depths - best_depths) / 20, np.nan)
    model = Model.fit(history_of(scores, None, best_depths, algorithms), "performance_model")
    for best, worst in ((4, 18), (18, 4)):
        expected = model.predict(Query({"f00": best})).expected
        assert expected[best - 1] > 0.85
        assert expected[worst - 1] < 0.45


@pytest.mark.slow
@pytest.mark.parametrize(
    ("learner", "normalize"), [("linear", "none"), ("forest", "zscore"), ("blend", "rank")]
)
def test_regressions_intervals_hold_four_times_in_five(learner, normalize):
    rng = np.random.default_rng(0)
    values = rng.random((250, 2))
    scores = values @ rng.normal(size=(2, 6)) + rng.normal(0, 0.1, (250, 6)) * np.arange(1, 7)
    history = history_of(scores[:150], metafeatures=values[:150])
    model = Model.fit(history, "regression", {"learner": learner, "normalize": normalize})
    answers = [model.predict(Query({"f00": x, "f01": y})) for x, y in values[150:]]
    low, high = np.array([(answer.low, answer.high) for answer in answers]).swapaxes(0, 1)
    assert 0.74 < ((low <= scores[150:]) & (scores[150:] <= high)).mean() < 0.86
    assert (high - low)[:, 5].mean() > 2 * (high - low)[:, 0].mean()


def resized(n, m):
    """Only the shape is real: a refusal must not need more."""
    return replace(
        WORLD,
        datasets=WORLD.datasets[:1] * n,
        algorithms=WORLD.algorithms[:1] * m,
        scores=np.broadcast_to(0.0, (n, m)),
    )


@pytest.mark.parametrize(
    ("name", "options", "n", "m", "limit"),
    [
        ("regression", {"learner": "gp"}, 2001, 5, "2,000 datasets"),
        ("regression", {}, 500, 20_000, "2,000 algorithms"),
        ("applicability", {}, 500, 20_000, "5,000 forests"),
        ("pairwise", {"learner": "logistic"}, 500, 20_000, "classifiers × datasets"),
        ("partial_order", {}, 10, 301, "300 algorithms"),
        ("label_ranking_tree", {}, 500, 300, "pairs × datasets"),
        ("art_forest", {"trees": 2000}, 30_000, 5, "datasets × trees"),
    ],
)
def test_a_fit_past_a_limit_is_refused(name, options, n, m, limit):
    with pytest.raises(LimitExceeded, match=limit):
        Model.fit(resized(n, m), name, options)
