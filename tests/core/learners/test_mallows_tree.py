from itertools import combinations, permutations

import numpy as np
import pytest

from algorank.core.learners.mallows_tree import concentration


@pytest.mark.parametrize("theta", [0.2, 1.0, 3.0])
def test_mallows_concentration_inverts_the_mean_kendall_distance(theta):
    distances = np.array(
        [sum(a > b for a, b in combinations(p, 2)) for p in permutations(range(5))]
    )
    mean = np.average(distances, weights=np.exp(-theta * distances))
    assert concentration(np.array([mean / 10]), 5)[0] == pytest.approx(theta, rel=0.01)
