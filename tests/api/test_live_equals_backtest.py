"""What a back-test measures is what a client gets."""

from dataclasses import asdict

import pytest

from algorank.core.evaluation.replay import replay
from algorank.core.model import Model
from support.worlds import make_world

WORLD = make_world(13, n_algorithms=12).flipped()
HISTORY = WORLD.history()
HELD_OUT = 12
ROUNDING = 1e-7  # gains are summed in single precision


@pytest.fixture(scope="module")
def scenario(client):
    name, unseen = "live-equals-backtest", HISTORY.datasets[HELD_OUT].name
    past = WORLD.results[WORLD.results["dataset"] != unseen]
    client.create_scenario(name, metric="loss", direction=WORLD.direction)
    client.add_algorithms(name, map(asdict, WORLD.algorithms))
    client.add_datasets(name, map(asdict, WORLD.datasets[:HELD_OUT]))
    client.add_results(name, past.astype(object).where(past.notna(), None).to_dict("records"))
    return name


@pytest.mark.parametrize(
    ("method", "cost"),
    [("auto", "tests"), ("auto", "seconds"), ("active_testing", "seconds"), ("knn", "tests")],
)
def test_a_live_session_makes_the_choices_of_a_replay(client, scenario, method, cost):
    fitted_here = Model.fit(HISTORY.take(range(HELD_OUT)), method)
    replayed = replay(fitted_here, HISTORY, HELD_OUT, cost=cost).steps
    expected = [
        (HISTORY.algorithms[s.outcome.algorithm].name, s.proposal.expected_gain) for s in replayed
    ]

    dataset, live = HISTORY.datasets[HELD_OUT], []
    session = client.start_session(
        scenario,
        model=client.fit(scenario, method).id,
        cost=cost,
        metafeatures=dataset.metafeatures,
        columns=dataset.columns,
    )
    for test in session:
        cell = HELD_OUT, HISTORY.algorithm_index[test.algorithm]
        live.append((test.algorithm, pytest.approx(test.expected_gain, abs=ROUNDING)))
        session.tell(test.algorithm, -HISTORY.scores[cell], runtime=HISTORY.runtimes[cell])
    assert len(live) == 12
    assert live == expected
