"""The anchors of a forecast: a blind guess's error, and the share of it that a model removes."""

import numpy as np
import pandas as pd
import pytest

from algorank.metafeatures import define_problem
from algorank.metafeatures.skill import measure_skill, positive_class


def skills(X, y, task="classification"):
    return measure_skill(define_problem(pd.DataFrame(X).assign(y=y), "y", task))


def test_the_positive_class_is_one_or_else_the_last():
    assert [positive_class(pair) for pair in ([2, 1], [0, 1], ["yes", "no"])] == [1, 1, "yes"]


def test_without_signal_there_is_no_skill_in_any_metric():
    rng = np.random.default_rng(0)
    found = skills(rng.normal(size=(1000, 4)), np.arange(1000) < 30)
    assert found.pop("BaselinePrecision") == 0.03
    assert found.pop("LandmarkF1Skill") == pytest.approx(1 - 1 / 0.97, abs=1e-6)  # an F1 of 0
    assert set(found.values()) == {0}


def test_a_rare_class_counts_by_its_share_of_the_table_and_not_of_the_sample():
    """At x = 1, one row in three is positive: too few to predict, unless they are oversampled."""
    x = np.arange(30_000) % 10 == 0
    found = skills({"x": x * 1.0}, x & (np.arange(30_000) % 3 == 0))
    assert found["LandmarkAccuracySkill"] == 0
    assert found["LandmarkAveragePrecisionSkill"] == pytest.approx(
        1 - (2 / 3) / (29 / 30), abs=0.04
    )


def test_every_one_of_many_classes_counts():
    """The predictors tell which ten of the 200 classes a row is among."""
    y = np.arange(2400) % 200
    found = skills(np.eye(20)[y // 10], y)
    assert found["LandmarkAccuracySkill"] == pytest.approx(0.1, abs=0.02)


def test_errors_of_a_quantity_are_in_its_unit_and_skills_are_not():
    x, noise = np.random.default_rng(0).normal(size=(2, 900))
    found = skills({"x": x}, 1e6 * (0.8 * x + 0.6 * noise), "regression")
    assert list(found.values()) == pytest.approx([1e6, 0.8e6, 0.64, 0.4, 0.4], rel=0.1)
