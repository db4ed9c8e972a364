"""What a step of `auto` says is left to gain."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from algorank import Advisor
from algorank.core.evaluation.replay import replay
from algorank.core.model import Model
from algorank.core.query import Outcome, Query, Search
from support.histories import history_of

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@cache
def starter():
    return Advisor("starter-classification")


@pytest.mark.slow
@pytest.mark.parametrize("score", [0.0, 0.3, 0.99, 1.0])
def test_without_metafeatures_the_loss_stays_within_what_the_range_leaves(score):
    session = starter().start_session()
    assert 0 < session.step.expected_loss <= 1
    session.tell(session.next.algorithm, score)
    assert 0 <= session.next.expected_gain <= session.step.expected_loss <= 1 - score + 1e-12


@pytest.mark.slow
def test_the_loss_follows_tests_other_than_the_one_offered():
    session = starter().start_session()
    offered, losses = session.next.algorithm, [session.step.expected_loss]
    others = (entry.algorithm for entry in starter().rank().ranking if entry.algorithm != offered)
    for score in 0.7, 0.97, 0.999:
        session.tell(next(others), score)
        assert session.next.algorithm == offered
        assert session.step.expected_loss < min(losses[-1], 1 - score + 1e-12)
        losses.append(session.step.expected_loss)


def test_nothing_is_lost_once_every_candidate_has_run():
    model = Model.fit(history_of(np.random.default_rng(0).random((10, 4))), "auto")
    results = Outcome(0, 0.2), Outcome(1, 0.3)
    candidates = np.array([True, True, False, False])
    assert model.propose(Search(Query(), candidates, results)).expected_loss == 0


@pytest.mark.parametrize("unit", [1e-3, 1e9])
def test_the_first_loss_is_in_the_unit_of_the_new_target(unit):
    units = np.geomspace(0.1, 1e4, 12)
    shares = np.linspace(0.3, 0.6, 4) + np.random.default_rng(0).uniform(0, 0.02, (12, 4))
    history = history_of(
        units[:, None] * shares, None, units[:, None], metric="rmse", direction="minimize"
    )
    described = (
        replace(d, metafeatures={"BaselineRmse": d.metafeatures["f00"]}) for d in history.datasets
    )
    model = Model.fit(replace(history, datasets=tuple(described)), "auto")
    first = model.propose(Search(Query({"BaselineRmse": unit}), np.ones(4, dtype=bool)))
    assert first.pick.algorithm == 0
    assert first.expected_loss == pytest.approx(0.3 * unit, rel=0.2)


@pytest.mark.slow
def test_small_and_large_gains_are_foreseen_and_the_promised_loss_is_kept():
    rng = np.random.default_rng(0)
    matrix = rng.normal(size=(160, 4)) @ rng.normal(size=(4, 24)) + rng.normal(0, 0.7, (160, 24))
    model, new, steps = Model.fit(history_of(matrix[:80]), "auto"), history_of(matrix[80:]), []
    for row in range(80):
        trace = replay(model, new, row, max_tests=8)
        for step, loss, after in zip(
            trace.steps[1:], trace.losses[1:], trace.losses[2:], strict=False
        ):
            steps.append(
                (step.proposal.expected_gain, loss - after, step.proposal.expected_loss, loss)
            )
    for half in np.array_split(sorted(steps), 2):
        said, gained, promised, lost = half.sum(0)
        assert 1 / 2 < gained / said < 2
        assert lost <= promised
