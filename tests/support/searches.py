"""Small searches, and the histories that they learn from."""

import numpy as np
from sklearn.datasets import make_classification

from algorank import AlgorankSearchCV
from algorank.core.configuration import Configuration
from support.described import advisor_of


def search(*arguments, **params):
    return AlgorankSearchCV(*arguments, **{"metafeatures": False, "cv": 2, **params})


def stored(*settings, family=None):
    """The algorithms as an import stores them: as JSON, so without their types."""
    configurations = (Configuration.of(family, each) for each in settings)
    return [
        {"name": each.name(), "family": family, "parameters": each.parameters}
        for each in configurations
    ]


def history_of(name, values, *objective, **options):
    return advisor_of(stored(*({name: value} for value in values)), *objective, **options)


def two_classes(rows=60, seed=0):
    """Class 0 is the rare one, so a scorer that takes the other for positive shows."""
    return make_classification(
        rows, 4, n_redundant=0, weights=[0.3], flip_y=0.15, random_state=seed
    )


def assert_same_results(ours, theirs):
    assert set(ours.cv_results_) == {*theirs.cv_results_, "status", "error"}
    for name, column in theirs.cv_results_.items():
        if name.startswith("param_"):
            assert ours.cv_results_[name].dtype == column.dtype
        elif "_test_" in name or "_train_" in name:
            np.testing.assert_allclose(ours.cv_results_[name], column, err_msg=name)
    for name in ("best_index_", "best_score_", "best_params_", "n_splits_", "multimetric_"):
        np.testing.assert_equal(getattr(ours, name, "none"), getattr(theirs, name, "none"), name)
