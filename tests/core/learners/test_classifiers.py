import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from algorank.core.features import Features
from algorank.core.learners.classifiers import fit_classifiers, probabilities
from algorank.core.method import ignore_progress


def test_logistic_columns_equal_separate_fits_on_their_known_labels():
    rng = np.random.default_rng(0)
    features = Features(["x", "y"], rng.normal(size=(80, 2)))
    labels = (features.values + rng.normal(size=(80, 2)) > 0).astype(float)
    labels[:30, 1] = np.nan
    state = fit_classifiers(features, labels, "logistic", 1, 0, ignore_progress)
    chances = probabilities(state, features, features.values[0], prior=0.5)
    for chance, column in zip(chances, labels.T, strict=True):
        known, points = ~np.isnan(column), features.space.points
        theirs = LogisticRegression().fit(points[known], column[known]).predict_proba(points[:1])
        assert chance == pytest.approx(theirs[0, 1], abs=0.01)
