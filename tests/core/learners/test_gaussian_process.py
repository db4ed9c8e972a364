from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.spatial.distance import cdist
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process import kernels as theirs

from algorank.core.learners.gaussian_process import GaussianProcess, most_likely
from algorank.core.learners.kernels import DotProduct, Exponential, Matern, SquaredExponential


def test_the_processs_closed_form_equals_refitting_without_the_group():
    rng = np.random.default_rng(0)
    points, targets, groups = rng.random((15, 2)), rng.normal(size=(15, 2)), np.arange(15) // 3
    seen = np.arange(15) < 11  # the last rows are asked about only
    process = GaussianProcess(Exponential(1.5), points[seen], 0.1)
    held_out = process.held_out(targets[seen], groups[seen], points, groups)
    kernel = np.exp(-1.5 * cdist(points, points, "cityblock"))
    for row in range(15):
        rest = seen & (groups != groups[row])
        duals = np.linalg.solve(kernel[rest][:, rest] + 0.1 * np.eye(rest.sum()), targets[rest])
        assert_allclose(held_out[row], kernel[row, rest] @ duals)


def sample(n=12, m=2):
    rng = np.random.default_rng(0)
    points = rng.uniform(0, 3, (n, 2))
    return points, np.sin(points[:, :1] + rng.normal(size=m)) + rng.normal(0, 0.1, (n, m))


@pytest.mark.parametrize(
    ("kernel", "reference"),
    [
        (Matern(2.0), theirs.Matern(2.0, nu=2.5)),
        (SquaredExponential(2.0, offset=3.0), theirs.RBF(1.0) + 3.0),
        (DotProduct(0.5, offset=2.0), 0.5 * theirs.DotProduct(2.0)),
    ],
)
def test_the_posterior_is_scikit_learn_s(kernel, reference):
    (points, targets), queries = sample(), np.array([[0.5, 1], [4, 2]])
    fitted = GaussianProcessRegressor(reference, alpha=0.1, optimizer=None).fit(points, targets)
    means, deviations = fitted.predict(queries, return_std=True)
    process = GaussianProcess(kernel, points, 0.1)
    assert_allclose(process.weights(queries) @ targets, means)
    variances = kernel(queries, queries).diagonal() - process.variance_explained(queries)
    assert_allclose(variances, deviations[:, 0] ** 2)


def test_leaving_one_out_is_holding_out_groups_of_one():
    points, targets = sample()
    process, alone = GaussianProcess(Matern(1.0), points, 0.1), np.arange(len(points))
    held_out = process.held_out(targets, alone, points, alone)
    assert_allclose(process.leave_one_out_errors(targets), targets - held_out)


def test_the_trend_is_least_squares_on_whitened_data():
    points, targets = sample()
    process = GaussianProcess(Matern(1.0), points, 0.1)
    features = np.random.default_rng(1).normal(size=(12, 2, 3))
    design = process.whiten(features.reshape(12, -1)).reshape(-1, 3)
    slopes = np.linalg.lstsq(design, process.whiten(targets).ravel())[0]
    assert_allclose(process.trend(features, targets, penalty=0), slopes)


@pytest.mark.parametrize("m", [1, 40])
def test_the_chosen_kernel_has_the_highest_marginal_likelihood(m):
    points, targets = sample(20, m)
    kernels, noises = [Matern(length) for length in (0.3, 1, 3, 10, 30)], (1e-4, 1e-2, 1)

    def log_likelihood(choice):
        covariance = choice[0](points, points) + choice[1] * np.eye(20)
        covariance *= (targets * np.linalg.solve(covariance, targets)).mean()
        return stats.multivariate_normal(cov=covariance).logpdf(targets.T).sum()

    best = max(product(kernels, noises), key=log_likelihood)
    assert most_likely(kernels, noises, points, targets) == best
