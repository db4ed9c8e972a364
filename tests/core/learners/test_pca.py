import numpy as np
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist

from algorank.core.learners.pca import principal_columns


def test_principal_columns_keep_the_distances_of_a_low_rank_matrix():
    rng = np.random.default_rng(0)
    wide = rng.normal(size=(20, 4)) @ rng.normal(size=(4, 300))
    assert_allclose(pdist(principal_columns(wide, 8)), pdist(wide))
