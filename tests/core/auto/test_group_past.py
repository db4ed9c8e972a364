from dataclasses import replace

import numpy as np
import pytest

from algorank.core.evaluation.replay import replay
from algorank.core.explain import explain
from algorank.core.model import Model
from algorank.core.query import Outcome, Query, Search
from support.customers import month, results_of, tastes
from support.worlds import make_world

EVERY = np.ones(8, dtype=bool)
GROUPS = [f"c{at:02}" for at in range(12)]


def fitted(scores, method="auto", **described):
    return Model.fit(results_of(scores, **described).matrix(), method)


def first_test(model, **query):
    return model.propose(Search(Query(**query), EVERY)).pick.algorithm


def top(model, **query):
    return model.predict(Query(**query)).merit.argmax()


@pytest.mark.parametrize("choose", [first_test, top])
@pytest.mark.parametrize("months", [1, 3])
def test_a_known_group_gets_its_own_favourite(choose, months):
    scores = tastes(months=months + 1)
    model, coming = fitted(scores[:, :-1]), scores[:, -1]

    def loss(picks):
        return (coming.max(1) - coming[np.arange(12), picks]).mean()

    assert loss([choose(model, group=group) for group in GROUPS]) < loss(choose(model)) / 10


def test_a_new_group_gets_what_a_dataset_without_one_gets():
    grouped, plain = fitted(tastes()), fitted(tastes(), grouped=False)
    search = Search(Query(group="new", time=month(4)), EVERY, (Outcome(0, 0.71),))
    without = replace(search, query=Query())
    assert grouped.propose(search) == grouped.propose(without)
    assert grouped.propose(search).pick == plain.propose(without).pick


@pytest.mark.slow
def test_meaningless_groups_change_nothing():
    scores = tastes(48, 1).reshape(12, 4, 8)
    grouped, plain = (fitted(scores, grouped=each, described=True) for each in (True, False))
    query = Query(grouped.history.datasets[0].metafeatures, group="c00")
    assert grouped.save() == plain.save()
    assert grouped.propose(Search(query, EVERY)) == plain.propose(Search(query, EVERY))


def test_recent_datasets_count_more_only_where_groups_drift():
    def say_of_the_latest(drift):
        model = fitted(tastes(drift=drift, noise=0.5))
        weights = model.predict(Query(group="c00")).dataset_weights
        return weights[3] / weights[0]

    assert say_of_the_latest(0.0) < 1.1 < 1.3 < say_of_the_latest(0.8)


def test_a_sudden_change_is_followed_at_once_and_an_earlier_time_does_not_see_it():
    scores = tastes(months=5)
    scores[0] = 0.7 + 0.02 * np.linspace(-2, 2, 8)
    scores[0, -1] = scores[0, -1, ::-1]
    model = fitted(scores)
    assert top(model, group="c00") == 0
    assert top(model, group="c00", time=month(3)) == 7


def test_what_a_short_session_did_not_test_is_remembered():
    scores = tastes()
    best = scores[0, 0].argmax()
    scores[0, 1:, np.argsort(scores[0, 0])[3:]] = np.nan
    assert top(fitted(scores), group="c00") == best


def test_a_dataset_that_names_no_group_is_recognised_by_its_metafeatures():
    model = fitted(tastes(), described=True)
    features = model.history.datasets[7].metafeatures
    named, unnamed, new = (model.predict(Query(features, group=g)) for g in ("c01", None, "new"))
    assert np.array_equal(unnamed.merit, named.merit)
    assert "those of a known group" in unnamed.reasons[0]
    assert "'c01'" not in "".join(new.reasons)
    assert "leans" not in "".join(model.predict(Query(dict.fromkeys(features, 9.0))).reasons)


def test_before_any_group_recurred_metafeatures_can_contradict_one():
    model = fitted(tastes(months=1), described=True)
    own = model.history.datasets[0].metafeatures
    leaning = [g for g in GROUPS if "leans" in model.predict(Query(own, group=g)).reasons[0]]
    assert "c00" in leaning
    assert len(leaning) <= 2


def test_a_known_groups_intervals_are_narrow_and_hold():
    scores = tastes(25, 5)
    model = fitted(scores[:, :-1])
    answers = [explain(model, Query(group=f"c{at:02}"), EVERY).prediction for at in range(25)]
    low, high = (np.array([vars(each)[end] for each in answers]) for end in ("low", "high"))
    assert 0.7 < ((low <= scores[:, -1]) & (scores[:, -1] <= high)).mean() < 0.95
    assert (high - low).mean() < scores.std()


def test_a_known_group_works_with_runtimes_curves_and_failures():
    world = make_world(6)
    world = world.failing(world.some_cells(0.1, 0))
    twice = (replace(d, group=str(at % 5)) for at, d in enumerate(world.datasets))
    history = replace(world, datasets=list(twice)).history()
    model = Model.fit(replace(history.take(range(5)), failure_score=0.0), "auto")
    trace = replay(model, history, 5, cost="seconds", allow_samples=True)
    assert len(trace.full_steps) == 5
    sampled = (Outcome(0, 0.6, 0.1, 128), Outcome(1, np.nan))
    assert model.propose(Search(Query(group="0"), EVERY[:5], sampled)).expected_gain > 0


def test_last_best_is_the_latest_order_and_then_the_average_ranking():
    nan = np.nan
    own = [[0.9, 0.1, 0.2, 0.3], [0.1, 0.2, nan, nan]]
    model = fitted(np.array([own, [[0.1, 0.2, 0.3, 0.9]] * 2]), "last_best")

    def order(**query):
        return np.argsort(-model.predict(Query(**query)).merit).tolist()

    assert order(group="c00") == [1, 0, 3, 2]
    assert order(group="c00", time=month(0)) == [0, 3, 2, 1]
    assert order(group="new")[0] == 3
    assert "no earlier dataset" in model.predict(Query()).warnings[0]


@pytest.mark.parametrize("shape", [(1, 1, 8), (1, 3, 8), (2, 2, 1)])
@pytest.mark.parametrize("noise", [0, 0.1])
def test_tiny_and_flat_histories_get_sound_answers(shape, noise):
    model = fitted(0.5 + np.random.default_rng(0).normal(0, noise, shape))
    query, every = Query(group="c00", time=month(9)), EVERY[: shape[2]]
    answer = explain(model, query, every).prediction
    assert np.isfinite([answer.merit, answer.low, answer.high]).all()
    assert np.isfinite(model.propose(Search(query, every)).expected_gain)
