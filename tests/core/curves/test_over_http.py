"""The methods that read curves, columns or parameters, as a user of the service meets them."""

from dataclasses import asdict

import pytest

from algorank.core.evaluation.replay import replay
from algorank.core.model import Model
from support.worlds import ROWS, make_world

WORLD, NEW = make_world(12).flipped(), make_world(1, seed=9).flipped()


@pytest.fixture(scope="module")
def scenario(client):
    name = "curves-over-http"
    client.create_scenario(name, metric="error", direction="minimize")
    rows = WORLD.results[WORLD.results["fold"].isna()].to_dict("records")
    client.add_results(name, [{k: v for k, v in row.items() if v is not None} for row in rows])
    client.add_datasets(name, map(asdict, WORLD.datasets))
    client.add_algorithms(name, map(asdict, WORLD.algorithms))
    return name


@pytest.mark.parametrize("method", ["successive_halving", "pcc", "surrogate"])
def test_a_live_session_asks_for_the_trials_of_the_back_test(client, scenario, method):
    trace = replay(Model.fit(WORLD.history(), method), NEW.history(), 0)
    model = client.fit(scenario, method).id
    session = client.start_session(scenario, model=model, cost="tests", rows=ROWS)
    for test, step in zip(session, trace.steps, strict=True):
        done = step.outcome
        assert (test.algorithm, test.sample_size) == (f"a{done.algorithm}", done.sample_size)
        session.tell(
            test.algorithm, -done.score, runtime=done.runtime, sample_size=test.sample_size
        )


def test_posted_curves_give_a_partial_order_in_the_users_direction(client, scenario):
    points = NEW.results.dropna(subset="sample_size")[["algorithm", "sample_size", "score"]]
    model = client.fit(scenario, "curve_matching").id
    answer = client.rank(scenario, model=model, curves=points.to_dict("records"))
    best = f"a{NEW.history().scores.argmax()}"
    assert answer.ranking[0].algorithm == best
    assert answer.partial_order.top == [best]


def test_columns_and_traits_reach_the_case_based_ranker(client, scenario):
    question = {"model": client.fit(scenario, "case_based").id, "columns": NEW.datasets[0].columns}
    for fast, first in [(True, {"a0", "a1"}), (False, {"a2", "a3", "a4"})]:
        answer = client.rank(scenario, **question, traits={"fast": fast}, top=len(first))
        assert {each.algorithm for each in answer.ranking} == first
        assert answer.reasons[0].startswith("The columns of d0")
