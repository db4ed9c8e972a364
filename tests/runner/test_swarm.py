"""Particle swarm tuning."""

from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier

from algorank.errors import InvalidInput
from algorank.records import Algorithm
from algorank.runner.catalogue import built_in_algorithms
from algorank.runner.default_spaces import with_swarm
from algorank.runner.description import Tuning, parse_description
from algorank.runner.swarm import fly_swarm
from algorank.runner.trials import Fold
from support.runner import DUMMY, LINEAR, measure, messy_table, validation_of

UNIT = {"low": 0.0, "high": 1.0}


class Witness(DummyClassifier):
    """Notes the first column of all rows that it is shown."""

    seen: ClassVar[set] = set()

    def __init__(self, knob=0.5):
        super().__init__()
        self.knob = knob

    def fit(self, X, y):
        self.seen.update(X[:, 0])
        return super().fit(X, y)

    def predict(self, X):
        self.seen.update(X[:, 0])
        return super().predict(X)


def test_the_swarm_closes_in_on_an_optimum():
    tuning = Tuning(ranges=dict.fromkeys("abc", UNIT), particles=10, rounds=40)
    misses = [
        -fly_swarm(lambda at: -np.linalg.norm(at - [0.2, 0.9, 0.55]), tuning, seed)[1]
        for seed in range(9)
    ]
    assert np.median(misses) < 0.01  # as many random points miss by about 0.07


def test_the_swarm_never_sees_the_fold_that_scores_it(monkeypatch):
    table = pd.DataFrame({"row": np.arange(40) + 0.5, "label": ["a", "b"] * 20})
    monkeypatch.setattr("algorank.runner.validation.Validation._scored", lambda *_: Fold(0, 0, 0))
    validation = validation_of(table)
    validation.allow, validation.splits = [f"{__name__}.Witness"], validation.splits[:1]
    tune = {"ranges": {"knob": UNIT}, "particles": 2, "rounds": 2}
    validation.cross_validate({"class": f"{__name__}.Witness", "scale": "none", "tune": tune})
    assert Witness.seen == set(table["row"][validation.splits[0][0]])


@pytest.mark.slow
def test_tuning_repairs_a_bad_setting():
    stiff = Algorithm("stiff", estimator={**LINEAR, "params": {"C": 1e-6}})
    tuned, folds = with_swarm(stiff, particles=3, rounds=1), validation_of()
    assert tuned.name == "stiff + pso"
    assert (
        measure(folds, stiff.estimator).score < 0.7 < 0.85 < measure(folds, tuned.estimator).score
    )


@pytest.mark.parametrize(
    ("task", "target", "other"),
    [("classification", "label", "amount"), ("regression", "amount", "label")],
)
def test_every_built_in_algorithm_has_ranges_for_parameters_of_its_own(task, target, other):
    validation = validation_of(messy_table().drop(columns=other), target)
    validation.scoring = "accuracy" if task == "classification" else "r2"
    for algorithm in built_in_algorithms(task):
        tuned = with_swarm(algorithm, 2, 1).estimator
        settable = validation.pipeline(tuned).get_params()
        assert all(any(key.endswith(name) for key in settable) for name in tuned["tune"]["ranges"])


def test_ranges_are_a_space_in_which_whole_bounds_mean_integers():
    ranges = {
        "depth": {"low": 2, "high": 5},
        "rate": {"low": 1, "high": 100.0, "log": True},
        "kind": {"type": "categorical", "choices": ["a", "b"]},
    }
    values = [each.value_at(0.5) for each in Tuning(ranges=ranges).ranges.root.values()]
    assert list(map(repr, values)) == ["4", "10.0", "'b'"]
    conditional = {**ranges, "rate": {**UNIT, "when": {"kind": ["a"]}}}
    with pytest.raises(InvalidInput, match="none can have `when`"):
        parse_description({**LINEAR, "tune": {"ranges": conditional}})


def test_own_ranges_win_and_unknown_classes_have_none():
    own = Algorithm("own", estimator={**LINEAR, "tune": {"ranges": {"tol": UNIT}, "rounds": 9}})
    assert with_swarm(own, 3, 2).estimator["tune"] == {
        "ranges": {"tol": UNIT},
        "particles": 3,
        "rounds": 9,
    }
    assert with_swarm(Algorithm("dummy", estimator=DUMMY), 3, 2) is None
