import numpy as np
import pytest
from scipy.optimize import approx_fprime

from algorank.core.learners.kernels import Matern
from algorank.core.learners.relevance import Relevance

GROUPS = np.array([0, 1, 1])


def samples():
    points = np.random.default_rng(0).random((3, 20, 3))
    return [(each, level + np.sin(6 * each[:, 0])) for level, each in enumerate(points)]


def test_with_equal_lengths_it_is_the_plain_matern_kernel():
    points = samples()[0][0]

    found = Relevance(GROUPS, np.array([0.7, 0.7]), 0.1)(points, points[:5])

    assert found == pytest.approx(Matern(0.7)(points, points[:5]), abs=1e-7)


def test_the_slope_is_that_of_the_likelihood():
    def misfit(logs):
        return Relevance(GROUPS, np.exp(logs[:2]), np.exp(logs[2]))._misfit(samples())

    logs = np.log([0.5, 0.8, 0.05])

    numeric = approx_fprime(logs, lambda at: misfit(at)[0], 1e-5)
    assert misfit(logs)[1] == pytest.approx(numeric, rel=1e-3)


def test_features_that_do_not_matter_get_a_long_length():
    fitted = Relevance(GROUPS, np.ones(2), 0.01).fitted(samples(), 1.0, 1.5, 30)

    assert fitted.lengths[1] > 10 * fitted.lengths[0]
