import numpy as np
import pytest
from scipy import stats

from algorank.core.features import Features
from algorank.core.learners import model_tree
from algorank.core.learners.regressors import REGRESSORS, Task


def held_out_error(learner, shape):
    values = np.random.default_rng(0).random((200, 3))
    target = shape(stats.rankdata(values, axis=0) / 200)[:, None]
    task = Task(Features(["x", "y", "z"], values), target, np.arange(200), k=5, trees=30, seed=0)
    return ((REGRESSORS[learner].fit_and_test(task)[1] - target) ** 2).mean() / target.var()


@pytest.mark.parametrize("learner", REGRESSORS)
def test_every_regressor_learns_a_slope_and_none_learns_noise(learner):
    assert held_out_error(learner, lambda x: x[:, 0] - x[:, 1]) < 0.25
    assert held_out_error(learner, lambda x: np.random.default_rng(1).normal(size=200)) > 0.9


def test_a_model_tree_fits_a_bent_line_better_than_a_line_or_steps():
    def error(learner):
        return held_out_error(learner, lambda x: np.abs(x[:, 0] - 0.5) + x[:, 1] / 2)

    assert error("model_tree") < min(error("linear"), error("tree"))


def test_a_model_tree_without_smoothing_recovers_two_planes(monkeypatch):
    monkeypatch.setattr(model_tree, "SMOOTHING", 0)
    assert (
        held_out_error("model_tree", lambda x: np.where(x[:, 0] < 0.5, x[:, 1], 2 + x[:, 2])) < 1e-3
    )
