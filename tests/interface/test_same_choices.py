"""An `Advisor`, a server and a back-test make the same choices from the same history."""

from dataclasses import asdict

import numpy as np
import pytest

from algorank import Advisor
from algorank.core.evaluation.holdout import Holdout
from algorank.core.evaluation.recording import Recording
from algorank.core.evaluation.replay import replay
from algorank.core.model import Model
from algorank.core.query import Pick
from algorank.core.sessions.budget import Budget
from support.worlds import make_world

WORLD = make_world(13, n_algorithms=12).flipped()
WORLD = WORLD.failing(WORLD.some_cells(0.1, seed=0))
HISTORY = WORLD.history()
HELD_OUT = 12
DATASET = HISTORY.datasets[HELD_OUT]
DESCRIBED = {"metafeatures": DATASET.metafeatures, "columns": DATASET.columns}
ROUNDING = 1e-7  # gains are summed in single precision


@pytest.fixture(scope="module")
def export(client, tmp_path_factory):
    name, past = "same-choices", WORLD.results[WORLD.results["dataset"] != DATASET.name]
    client.create_scenario(name, metric="loss", direction=WORLD.direction)
    client.add_algorithms(name, map(asdict, WORLD.algorithms))
    client.add_datasets(name, map(asdict, WORLD.datasets[:HELD_OUT]))
    client.add_results(name, past.astype(object).where(past.notna(), None).to_dict("records"))
    client.export(name, path := tmp_path_factory.mktemp("export") / "history.zip")
    return path


def both(client, export, method):
    """Each recommender, with the keywords that choose the method."""
    model = client.fit("same-choices", method).id
    return [
        (Advisor(export, method=method), {}),
        (client.recommender("same-choices"), {"model": model}),
    ]


def run(recommender, **request):
    recording, tests = Recording(HISTORY, HELD_OUT), []
    session = recommender.start_session(**DESCRIBED, **request)
    for test in session:
        outcome = recording.outcome(Pick(HISTORY.algorithm_index[test.algorithm], test.sample_size))
        tests.append((outcome, pytest.approx(test.expected_gain, abs=ROUNDING)))
        told = {"status": "crash"} if outcome.failed else {"score": -outcome.score}
        session.tell(test.algorithm, runtime=outcome.runtime, sample_size=test.sample_size, **told)
    return tests, session.step.stop_reason


def choices(tests):
    return [(outcome.algorithm, outcome.sample_size, gain) for outcome, gain in tests]


@pytest.mark.parametrize(
    ("method", "cost", "budget", "stop_reason"),
    [
        ("auto", "tests", {}, "exhausted"),
        ("auto", "seconds", {"compute_seconds": 6}, "compute_seconds"),
        ("auto", "tests", {"min_gain": 0.002}, "min_gain"),
        ("active_testing", "seconds", {"tests": 5}, "tests"),
        ("successive_halving", "seconds", {}, "exhausted"),
        ("knn", "tests", {}, "exhausted"),
    ],
)
def test_sessions(client, export, method, cost, budget, stop_reason):
    model = Model.fit(HISTORY.take(range(HELD_OUT)), method)
    steps = replay(model, HISTORY, HELD_OUT, cost=cost, budget=Budget(**budget)).steps
    replayed = choices((step.outcome, step.proposal.expected_gain) for step in steps)
    assert len(replayed) > 1
    for recommender, chosen in both(client, export, method):
        tests, stopped = run(recommender, cost=cost, budget=budget, **chosen)
        assert (choices(tests), stopped) == (replayed, stop_reason)


def test_a_back_test_scores_the_session_that_a_client_gets(export):
    """Through `Holdout`, as an evaluation runs it."""
    tests, _ = run(Advisor(export), cost="tests")
    losses = Recording(HISTORY, HELD_OUT).losses[[outcome.algorithm for outcome, _ in tests]]
    live = sum(losses[:count].min() for count in range(1, 21)) / 20
    card = Holdout(HISTORY, (np.arange(13) == HELD_OUT).astype(int)).method("auto")
    assert card.values["mean_loss"][HELD_OUT] == pytest.approx(live)
    assert live > 0


@pytest.mark.parametrize("method", ["auto", "knn", "partial_order", "portfolio"])
def test_rankings(client, export, method):
    answers = [
        recommender.rank(**DESCRIBED, **chosen).model_dump(exclude={"model", "revision"})
        for recommender, chosen in both(client, export, method)
    ]
    assert len(answers[0]["ranking"]) == 12
    assert answers[0] == answers[1]
