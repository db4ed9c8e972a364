import numpy as np
import pytest

from algorank.core.spaces.space import Categorical, Float, Int, parse_space
from algorank.errors import InvalidInput

TREES = {"when": {"booster": ["gbtree"]}}
SPACE = {
    "booster": {"type": "categorical", "choices": ["gbtree", "gblinear"]},
    "eta": {"type": "float", "low": 0.001, "high": 1, "log": True, **TREES},
    "max_depth": {"type": "int", "low": 1, "high": 15, "step": 1, **TREES},
}


def test_a_space_survives_its_json_form():
    space = parse_space(SPACE)
    assert space.root["eta"] == Float(low=0.001, high=1, log=True, **TREES)
    assert parse_space(space.model_dump(mode="json")) == space == parse_space(space)


@pytest.mark.parametrize(
    ("parameter", "message"),
    [
        ({"type": "float", "low": 2, "high": 1}, r"at x: low \(2\) must not be above high \(1\)"),
        ({"type": "float", "low": 0, "high": 1, "log": True}, "at x: low must be above 0"),
        ({"type": "float", "low": 0, "high": float("inf")}, "at x.high: .*finite"),
        ({"type": "float", "low": -1e308, "high": 1e308}, "at x: .*too far apart"),
        ({"type": "float", "low": 0, "high": 1, "step": 0}, "at x.step: .*greater than 0"),
        ({"type": "int", "low": 1, "high": 9, "step": 2, "log": True}, "at x: log and step"),
        ({"type": "int", "low": 0.5, "high": 9}, "at x.low: .*integer"),
        ({"type": "int", "low": 0, "high": 9, "choices": [1]}, "at x.choices"),
        ({"low": 0, "high": 9}, "at x: type must be"),
        ({"type": "categorical", "choices": []}, "at x.choices"),
        ({"type": "categorical", "choices": [float("nan")]}, "at x: .*finite"),
        ({"type": "categorical", "choices": ["a", "a"]}, "at x: a choice is listed twice"),
        ({**SPACE["eta"], "when": {"boster": ["gbtree"]}}, "'x' depends on 'boster', which is not"),
        ({**SPACE["eta"], "when": {"booster": ["dart"]}}, "'x' depends on 'booster' being 'dart'"),
        ({**SPACE["eta"], "when": {"max_depth": [16]}}, "'x' depends on 'max_depth' being 16"),
        ({**SPACE["booster"], "when": {"x": ["gbtree"]}}, "conditions of 'x' go in a circle"),
    ],
)
def test_a_fault_names_its_parameter(parameter, message):
    with pytest.raises(InvalidInput, match=message):
        parse_space(SPACE | {"x": parameter})


@pytest.mark.parametrize(
    ("distribution", "values"),
    [
        (Float(low=0.01, high=100, log=True), [0.01, 1.0, 100.0]),
        (Float(low=0.1, high=0.55, step=0.1), [0.1, 0.3, 0.5]),
        (Int(low=1, high=100, log=True), [1, 10, 100]),
        (Int(low=10, high=58, step=10), [10, 30, 50]),
        (Int(low=3, high=3), [3, 3, 3]),
        (Categorical(choices=[None, [1, 2], True]), [None, [1, 2], True]),
    ],
)
def test_the_unit_interval_maps_to_values(distribution, values):
    assert repr([distribution.value_at(share) for share in (0, 0.5, 1)]) == repr(values)
    shares = np.random.default_rng(0).uniform(-0.1, 1.1, 200)
    assert all(distribution.value_at(share) in distribution for share in shares)


def test_values_keep_their_types():
    assert True not in Categorical(choices=[1, 1.0])
    assert True not in Int(low=0, high=1)
    assert 15 not in Int(low=10, high=50, step=10)
    assert 0.25 not in Float(low=0, high=1, step=0.1)
