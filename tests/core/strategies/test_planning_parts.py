import numpy as np
import pytest

from algorank.core.strategies.planning.completion import complete
from algorank.core.strategies.planning.ridge import Ridge
from algorank.core.strategies.planning.scale import ScoreScale
from support.histories import history_of


@pytest.mark.parametrize("size", [1e-9, 1.0, 1e20])
def test_the_scale_rises_and_can_be_undone_far_outside_the_history(size):
    scores = size * np.random.default_rng(0).random((12, 6))
    scale = ScoreScale.learn(history_of(scores))
    probes = size * np.linspace(-50, 50, 1001)
    assert (np.diff(scale.to_units(probes)) > 0).all()
    assert scale.to_scores(scale.to_units(probes)) == pytest.approx(probes, abs=size * 1e-6)
    assert np.median(scale.to_units(scores).std(1)) == pytest.approx(1, rel=0.1)


def test_a_huge_penalty_does_not_flatten_the_real_scores():
    scores = np.random.default_rng(0).random((12, 6))
    scores[:, 0] = -1e30
    units = ScoreScale.learn(history_of(scores)).to_units(scores)
    assert np.median(units[:, 1:].std(1)) > 0.2


def test_completion_recovers_a_matrix_of_low_rank_and_keeps_what_is_known():
    rng = np.random.default_rng(0)
    truth = rng.normal(size=(60, 2)) @ rng.normal(size=(2, 50)) + rng.normal(size=50)
    known = rng.random(truth.shape) < 0.3
    filled = complete(np.where(known, truth, np.nan), np.zeros((50, 0)), factors=8)
    assert (filled[known] == truth[known]).all()
    assert np.abs(filled - truth)[~known].mean() < 0.15 * truth.std()


def test_completion_places_an_algorithm_without_results_by_its_description():
    places = np.linspace(0, 1, 30)
    truth = np.outer(np.random.default_rng(0).normal(size=20), 2 * places - 1)
    matrix = truth.copy()
    matrix[:, 27] = np.nan
    filled = complete(matrix, places[:, None], factors=4)
    assert filled[:, 27] == pytest.approx(truth[:, 27], abs=0.25)


def test_held_out_errors_are_those_of_refitting_without_the_row():
    rng = np.random.default_rng(0)
    design, targets = rng.normal(size=(9, 12)), rng.normal(size=(9, 2))
    rest = Ridge(design[1:])
    predicted = targets[1:].mean(0) + (design[0] - rest.centre) @ rest.coefficients(targets[1:], 2)
    assert Ridge(design).held_out_errors(targets, 2)[0] == pytest.approx(targets[0] - predicted)
