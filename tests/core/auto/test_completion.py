import numpy as np
import pytest

from algorank.core.auto import Constants
from algorank.core.auto.completion import complete


def test_completion_recovers_a_matrix_of_low_rank_and_keeps_what_is_known():
    rng = np.random.default_rng(0)
    truth = rng.normal(size=(60, 2)) @ rng.normal(size=(2, 50)) + rng.normal(size=50)
    known = rng.random(truth.shape) < 0.3
    filled = complete(np.where(known, truth, np.nan), np.zeros((50, 0)), 8, Constants())
    assert (filled[known] == truth[known]).all()
    assert np.abs(filled - truth)[~known].mean() < 0.15 * truth.std()


def test_completion_places_an_algorithm_without_results_by_its_description():
    places = np.linspace(0, 1, 30)
    truth = np.outer(np.random.default_rng(0).normal(size=20), 2 * places - 1)
    matrix = truth.copy()
    matrix[:, 27] = np.nan
    filled = complete(matrix, places[:, None], 4, Constants())
    assert filled[:, 27] == pytest.approx(truth[:, 27], abs=0.25)
