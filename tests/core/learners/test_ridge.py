import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import linear_model

from algorank.core.learners.ridge import Ridge


def test_leave_one_out_errors_are_those_of_refitting_without_the_row():
    rng = np.random.default_rng(0)
    design, targets = rng.normal(size=(9, 12)), rng.normal(size=(9, 2))
    rest = Ridge(design[1:])
    predicted = targets[1:].mean(0) + (design[0] - rest.centre) @ rest.coefficients(targets[1:], 2)
    assert Ridge(design).leave_one_out_errors(targets, 2)[0] == pytest.approx(
        targets[0] - predicted
    )


def test_coefficients_and_the_chosen_penalty_are_scikit_learn_s():
    rng, penalties = np.random.default_rng(0), np.geomspace(0.01, 1000, 11)
    design = rng.normal(size=(30, 8))
    targets = design[:, :2] + rng.normal(5, 1, (30, 2))
    ridge, theirs = Ridge(design), linear_model.RidgeCV(penalties).fit(design, targets)
    assert ridge.penalty_by_leave_one_out(targets, penalties) == theirs.alpha_
    assert_allclose(ridge.coefficients(targets, theirs.alpha_), theirs.coef_.T)
    assert ridge.penalty_by_gcv(targets, penalties) == theirs.alpha_
