"""Search spaces, further metrics and constraints, from an `Advisor` and from a server alike."""

import math
import pickle
from uuid import uuid4

import numpy as np
import pandas as pd
import pytest

from algorank import Advisor, InvalidInput, LimitExceeded
from algorank.core.history import Results, results
from algorank.core.spaces.model import MAX_TRIALS, point_name
from algorank.records import Algorithm
from algorank.services.editor import results_frame
from support.service import ACCURACY

SPACE = {
    "kernel": {"type": "categorical", "choices": ["rbf", "linear"]},
    "C": {"type": "float", "low": 0.01, "high": 100, "log": True},
    "depth": {"type": "int", "low": 1, "high": 9, "when": {"kernel": ["rbf"]}},
}
TINY = {"depth": {"type": "int", "low": 1, "high": 3}}
SETTINGS = ACCURACY | {"metrics": {"size": "minimize"}, "space": SPACE}
OWN = {"kernel": "linear", "C": 3.0}


def measure(point):
    """The best is rbf with C = 10, and a larger C makes a larger model."""
    score = 0.8 + 0.1 * (point["kernel"] == "rbf") - 0.02 * math.log10(point["C"] / 10) ** 2
    return {"score": score, "runtime": 1.0, "metrics": {"size": point["C"]}}


def past_results():
    rng = np.random.default_rng(0)
    for study in range(4):
        for trial in range(12):
            point = {"kernel": ("rbf", "linear")[trial % 2], "C": 10 ** rng.uniform(-2, 2)}
            point |= {"depth": int(rng.integers(1, 10))} if point["kernel"] == "rbf" else {}
            yield {"dataset": f"study-{study}", "parameters": point, **measure(point)}


PAST = list(past_results())


@pytest.fixture(scope="module")
def advisor():
    points = [Algorithm(point_name(r["parameters"]), parameters=r["parameters"]) for r in PAST]
    rows = (
        row | {"algorithm": point.name, "status": "ok"}
        for row, point in zip(PAST, points, strict=True)
    )
    return Advisor(Results.of([results_frame(rows)], (), points, **SETTINGS))


@pytest.fixture(scope="module")
def remote(client):
    name = f"spaces-{uuid4().hex}"
    client.create_scenario(name, **SETTINGS)
    client.add_results(name, PAST)
    return client.recommender(name)


@pytest.fixture(params=["advisor", pytest.param("remote", marks=pytest.mark.slow)])
def recommender(request):
    return request.getfixturevalue(request.param)


def run(session):
    for test in session:
        session.tell(test.algorithm, **measure(test.parameters))
    return [result.parameters for result in session.details().results]


def test_a_server_and_an_advisor_make_the_same_points(advisor, remote):
    request = {"seed": 7, "budget": {"tests": 6}, "constraints": {"size": {"max": 5}}}
    assert run(advisor.start_session(**request)) == run(remote.start_session(**request))
    here, there = (each.rank(top=3, seed=7).ranking for each in (advisor, remote))
    assert [entry.parameters for entry in here] == [entry.parameters for entry in there]
    # Forecasts are in single precision, whose last bits may differ between processes.
    scores = [entry.expected_score for entry in there]
    assert [entry.expected_score for entry in here] == pytest.approx(scores, abs=1e-5)


def test_a_session_makes_new_points_and_says_what_it_leans_on(recommender):
    session = recommender.start_session(budget={"tests": 4})
    first, leans_on = session.next, session.step.leans_on
    assert (first.parameters["kernel"], first.algorithm) == ("rbf", point_name(first.parameters))
    assert leans_on
    assert leans_on.keys() <= {row["dataset"] for row in PAST}
    assert (session.ask().algorithm, session.step.leans_on) == (first.algorithm, leans_on)
    for point in (points := run(session)):
        assert ("depth" in point) == (point["kernel"] == "rbf")
    assert session.best.parameters == max(points, key=lambda point: measure(point)["score"])
    assert (session.step.stop_reason, session.step.cost) == ("tests", "tests")


def test_a_ranking_has_ten_points_but_for_those_excluded(recommender):
    ranking = [entry.algorithm for entry in recommender.rank().ranking]
    assert len(set(ranking)) == 10
    assert recommender.rank(top=1, exclude=ranking[:1]).ranking[0].algorithm != ranking[0]


def test_workers_get_different_points_until_the_space_is_used_up(recommender):
    session = recommender.start_session(space=TINY)
    workers = [session, *(recommender.join_session(session.id) for _ in range(3))]
    tests = [worker.ask() for worker in workers]
    assert {test.parameters["depth"] for test in tests[:3]} == {1, 2, 3}
    assert (tests[3], workers[3].step.state) == (None, "waiting")
    workers[0].tell(tests[0].algorithm, 0.99, status="pruned")
    workers[1].tell(tests[1].algorithm, status="skipped")
    workers[2].tell(parameters=tests[2].parameters, score=0.5)
    step = workers[2].step
    assert (step.stop_reason, step.tests, step.best.score) == ("exhausted", 2, 0.5)


def test_a_point_that_was_never_asked_for_counts_and_has_one_name(recommender):
    session = recommender.start_session()
    held = session.next.algorithm
    assert session.tell(parameters=OWN | {"C": 3}, score=0.7).algorithm == held
    session.tell(parameters=OWN, score=0.7)
    session.tell("C=3.0, kernel=linear", 0.75, replace=True)
    assert (session.step.tests, session.best.score, session.best.parameters) == (1, 0.75, OWN)


def test_a_result_that_does_not_fit_is_refused_by_name(recommender):
    session = recommender.start_session(ask=False)
    for told, named in [
        ({"parameters": OWN | {"C": 1000}}, "'C' must be from 0.01 to 100"),
        ({"parameters": OWN | {"gamma": 1}}, "no parameter 'gamma'"),
        ({"parameters": OWN | {"depth": 2}}, "'depth' applies only where"),
        ({"parameters": OWN, "algorithm": "mine"}, "make the name"),
        ({"parameters": OWN, "metrics": {"sise": 1}}, "no metric 'sise'"),
        ({"parameters": OWN, "metrics": {"accuracy": 0.1}}, "differs from score"),
        ({"algorithm": "mine"}, "post its parameters"),
        ({}, "algorithm or parameters"),
    ]:
        with pytest.raises(InvalidInput, match=named):
            session.tell(score=0.5, **told)
    assert session.details().results == []


def test_a_request_that_does_not_fit_is_refused_by_name(recommender):
    for request, named in [
        ({"space": {"C": {"type": "float", "low": 2, "high": 1}}}, "at C: low"),
        ({"space": {"C": {"type": "float", "low": 0, "high": 1, "log": True}}}, "at C: low"),
        ({"space": TINY, "candidates": ["a"]}, "not both"),
        ({"metric": "recall"}, "no metric 'recall'"),
        ({"constraints": {"recall": {"min": 1}}}, "no metric 'recall'"),
        ({"constraints": {"size": {"min": 2, "max": 1}}}, "size: min must not"),
        ({"constraints": {"size": {}}}, "size: give min"),
        ({"objectives": ["recall"]}, "no metric 'recall'"),
    ]:
        for ask in (recommender.rank, recommender.start_session):
            with pytest.raises(InvalidInput, match=named):
                ask(**request)
    with pytest.raises(LimitExceeded, match=f"{MAX_TRIALS:,}"):
        recommender.start_session(budget={"tests": MAX_TRIALS + 1})


def test_the_best_meets_the_constraints_and_the_front_trades_off(recommender):
    session = recommender.start_session(constraints={"size": {"max": 5}}, ask=False)

    def tell(c, score, **metrics):
        session.tell(parameters=OWN | {"C": c}, score=score, metrics=metrics, ask=False)

    tell(1, 0.99)
    assert "None has a value for 'size'" in session.step.warnings[-1]
    tell(2, 0.95, size=6)
    assert session.best is None
    assert "No result meets the constraints" in session.step.warnings[-1]
    tell(3, 0.8, size=5)
    tell(4, 0.7, size=2)
    tell(5, 0.7, size=3)
    assert (session.best.score, session.best.metrics, session.step.warnings) == (
        0.8,
        {"size": 5},
        [],
    )
    details = session.details()
    assert [(each.score, each.metrics["size"]) for each in details.front] == [(0.8, 5), (0.7, 2)]
    assert [each.meets_constraints for each in details.results] == [False] * 2 + [True] * 3
    assert session.trials()["metrics_size"].tolist()[1:] == [6, 5, 2, 3]


def test_the_next_test_has_its_chance_of_being_allowed(recommender):
    assert recommender.start_session().next.chance_allowed is None
    session = recommender.start_session(constraints={"size": {"max": 5}})
    assert session.next.parameters["C"] < 10
    assert 0.5 < session.details().pending[0].chance_allowed == session.next.chance_allowed <= 1


def test_another_metric_has_its_own_direction(recommender):
    answer = recommender.rank(metric="size", top=1)
    assert (answer.metric, answer.direction) == ("size", "minimize")
    assert answer.ranking[0].parameters["C"] < 0.1


def test_a_space_that_is_defined_by_the_run_may_change(recommender):
    session = recommender.start_session(
        space=TINY, define_by_run=True, metrics={"slack": "minimize"}, ask=False
    )
    only = {"width": {"type": "int", "low": 7, "high": 7}}
    assert session.ask(space=only).parameters == {"width": 7}
    session.tell(parameters={"width": 7}, score=0.5, metrics={"slack": 1}, ask=False)
    assert (session.ask(space=only), session.step.state) == (None, "waiting")
    with pytest.raises(InvalidInput, match="define_by_run"):
        recommender.start_session(ask=False).ask(space=only)


def test_candidates_need_no_matrix_of_all_points(advisor, monkeypatch):
    monkeypatch.setattr(results, "MAX_CELLS", 20)
    worse, better = (
        point_name(row["parameters"]) for row in sorted(PAST[:12], key=lambda r: r["score"])[::11]
    )
    ranking = advisor.rank(candidates=[worse, better]).ranking
    assert [entry.algorithm for entry in ranking] == [better, worse]
    session = advisor.start_session(candidates=[worse, better], exclude=[better])
    assert session.tell(parameters=session.next.parameters, score=0.5) is None
    assert session.best.algorithm == worse


def test_a_space_needs_no_history_and_a_pickle_keeps_its_sessions():
    advisor = Advisor(None, metric="log_loss", space=SPACE)
    session = advisor.start_session(seed=1, worker="w")
    session.tell(session.next.algorithm, 0.5)
    resumed = pickle.loads(pickle.dumps(advisor)).join_session(session.id, worker="w")
    assert resumed.step.direction == "minimize"
    held = session.next.algorithm
    assert resumed.tell(held, 0.4).parameters == session.tell(held, 0.4).parameters
    assert (
        advisor.start_session(seed=2).next.algorithm != advisor.start_session(seed=1).next.algorithm
    )


def test_an_advisor_says_what_it_lacks():
    table = pd.DataFrame({"dataset": "d", "algorithm": ["a", "b"], "score": [0.1, 0.2]})
    for source, options, named in [
        (None, ACCURACY, "Give a space"),
        (None, {"space": SPACE}, "direction"),
        (None, ACCURACY | {"space": SPACE, "sheet": "x"}, "no file"),
        (table, ACCURACY | {"space": SPACE, "method": "knn"}, "Only auto"),
    ]:
        with pytest.raises(InvalidInput, match=named):
            Advisor(source, **options)


def test_the_first_tests_may_be_past_points_or_new_ones(recommender):
    past = PAST[1]["parameters"]
    session = recommender.start_session(first=[OWN, point_name(past)], budget={"tests": 2})
    assert run(session) == session.details().first == [OWN, past]
    with pytest.raises(InvalidInput, match=r"first: .* is no point of the space"):
        recommender.start_session(first=[OWN | {"C": 1000}])
