import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from algorank.core.learners.paired_tests import t_test, wilcoxon


@pytest.mark.parametrize("folds", [6, 12, 80])
def test_paired_tests_agree_with_scipy(folds):
    differences = np.random.default_rng(folds).normal(0.3, 1, (20, folds))
    padded = np.column_stack([differences, np.full(20, np.nan)])
    method = "exact" if folds <= 50 else "asymptotic"
    assert_allclose(wilcoxon(padded)[1], stats.wilcoxon(differences, axis=1, method=method).pvalue)
    assert_allclose(t_test(padded)[1], stats.ttest_1samp(differences, 0, axis=1).pvalue)
