import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.stats import rankdata

from algorank.core.arrays import average_ranks


@pytest.mark.parametrize("shape", [(1,), (9,), (30, 1), (30, 7), (0, 3), (3, 0)])
def test_average_ranks_are_scipy_s(shape):
    values = np.random.default_rng(0).choice([-np.inf, -0.0, 0.0, 0.5, 2, np.inf], shape)
    assert_array_equal(average_ranks(values), rankdata(values, axis=-1))
    assert_array_equal(average_ranks(values.T), rankdata(values.T, axis=-1))
