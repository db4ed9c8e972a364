import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from algorank.metafeatures import define_problem
from algorank.runner.per_example import RowDifficulty

pytestmark = pytest.mark.slow

RNG = np.random.default_rng(0)
EASY, HARD = RNG.uniform(0.5, 1, 50), RNG.uniform(-0.05, 0.05, 50)


def estimate(y_of, new_x, name):
    x = np.random.default_rng(1).uniform(-1, 1, 2000)
    problem = define_problem(pd.DataFrame({"x": x, "y": y_of(x)}), "y")
    difficulty = RowDifficulty(problem, pd.DataFrame({"x": new_x}))
    return difficulty.estimate({"class": f"sklearn.{name}"}), difficulty.unfamiliar_share


def noise(x):
    return np.random.default_rng(2).normal(size=len(x))


def test_rows_at_the_boundary_are_expected_to_go_wrong():
    found, unfamiliar = estimate(
        lambda x: np.where(x + 0.15 * noise(x) > 0, "up", "down"),
        np.r_[EASY, HARD],
        "svm.LinearSVC",
    )
    assert found.outcomes[:50].mean() > 0.98
    assert found.outcomes[50:].mean() == pytest.approx(norm.cdf(abs(HARD) / 0.15).mean(), abs=0.1)
    assert set(found.predictions[:50]) == {"up"}
    assert found.mean < found.cross_validated
    assert found.interval is None  # the new rows are no random ones
    assert unfamiliar < 0.1


def test_rows_like_the_labelled_ones_get_an_interval():
    x = np.random.default_rng(1).uniform(-1, 1, 600)
    table = pd.DataFrame({"x": x, "y": x + noise(x)})
    difficulty = RowDifficulty(define_problem(table[:300], "y"), table[300:][["x"]])
    low, high = difficulty.estimate({"class": "sklearn.linear_model.Ridge"}).interval
    # The absolute value of Gaussian noise has a deviation of 0.6.
    assert high - low == pytest.approx(2 * 1.28 * 0.6 * (2 / 300) ** 0.5, rel=0.2)


def test_regression_errors_follow_the_noise_where_the_rows_lie():
    found, _ = estimate(
        lambda x: 5 * x + np.abs(x) * noise(x), np.r_[EASY, HARD], "linear_model.Ridge"
    )
    # The mean absolute value of Gaussian noise is 0.8 of its deviation.
    assert found.outcomes[:50].mean() == pytest.approx(0.8 * EASY.mean(), rel=0.25)
    assert found.outcomes[50:].mean() < 0.15
