import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.stats import rankdata

from algorank.core.arrays import average_ranks, highest


@pytest.mark.parametrize("shape", [(1,), (9,), (30, 1), (30, 7), (0, 3), (3, 0)])
def test_average_ranks_are_scipy_s(shape):
    values = np.random.default_rng(0).choice([-np.inf, -0.0, 0.0, 0.5, 2, np.inf], shape)
    assert_array_equal(average_ranks(values), rankdata(values, axis=-1))
    assert_array_equal(average_ranks(values.T), rankdata(values.T, axis=-1))


def test_the_highest_come_first_and_ties_are_drawn_from_all_over():
    values = np.zeros(100)
    values[[7, 90]] = 1, 2
    places = highest(values, 22)
    assert places[:2].tolist() == [90, 7]
    assert set(places[2:] // 25) == {0, 1, 2, 3}
    assert_array_equal(places, highest(values, 22))
