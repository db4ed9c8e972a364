import numpy as np
import pytest

from algorank.core.auto import Constants
from algorank.core.auto.warping import Warping
from support.histories import history_of


@pytest.mark.parametrize("size", [1e-9, 1.0, 1e20])
def test_the_warping_rises_and_can_be_undone_far_outside_the_history(size):
    scores = size * np.random.default_rng(0).random((12, 6))
    warping = Warping.learn(history_of(scores), Constants())
    probes = size * np.linspace(-50, 50, 1001)
    assert (np.diff(warping.warp(probes)) > 0).all()
    assert warping.unwarp(warping.warp(probes)) == pytest.approx(probes, abs=size * 1e-6)
    assert np.median(warping.warp(scores).std(1)) == pytest.approx(1, rel=0.1)


def test_a_huge_penalty_does_not_flatten_the_real_scores():
    scores = np.random.default_rng(0).random((12, 6))
    scores[:, 0] = -1e30
    units = Warping.learn(history_of(scores), Constants()).warp(scores)
    assert np.median(units[:, 1:].std(1)) > 0.2
