import numpy as np
import pytest
from numpy.testing import assert_allclose

from algorank.core.learners.imputation import additive_effects, fill_additively, joint_regression

NAN = np.nan


def test_gaps_in_an_additive_matrix_are_recovered():
    truth = np.add.outer([0.0, 10, 30], [1, 2, 4])
    assert_allclose(fill_additively(np.where(np.eye(3), NAN, truth)), truth, atol=1e-6)


def test_shrinkage_doubts_a_column_with_few_cells():
    matrix = np.array([[0, 0, 9], [0, 0, NAN]])
    assert fill_additively(matrix)[1, 2] == pytest.approx(9)
    assert 0 < fill_additively(matrix, shrinkage=1.0)[1, 2] < 5


def test_a_row_without_cells_gets_the_mean_level_or_0():
    matrix = np.array([[4, 6], [NAN, NAN]])
    assert_allclose(fill_additively(matrix)[1], [4, 6])
    assert_allclose(fill_additively(matrix, centre=False)[1], [-1, 1])


def test_a_column_known_only_in_wide_rows_gets_a_small_lead_in_narrow_ones():
    spreads, effects = np.repeat([1.0, 0.05], 10), np.linspace(-1, 1, 20)
    matrix = np.arange(20.0)[:, None] + spreads[:, None] * effects
    truth, matrix[10:, -1] = matrix[10:, -1].copy(), np.nan
    levels, slopes, columns = joint_regression(matrix, additive_effects(matrix)[1])
    assert (levels + slopes * columns[-1])[10:] == pytest.approx(truth, abs=0.15)
    assert np.abs(fill_additively(matrix)[10:, -1] - truth).min() > 0.5
