import random

import pytest

from algorank.core.spaces.inference import infer_space, merge_spaces, widen
from algorank.core.spaces.space import Categorical, Float, Int, parse_space
from algorank.errors import InvalidInput


def draw(rng):
    point = {
        "kind": rng.choice(["net", "svm", "tree"]),
        "scaled": rng.choice([True, False]),
        "seed": rng.randint(0, 99),
        "rate": 10 ** rng.uniform(-4, 0),
        "share": rng.uniform(0.01, 1),
    }
    if point["kind"] == "net":
        point["layers"] = rng.randint(1, 3)
        point |= {f"units_{layer}": rng.randint(8, 64) for layer in range(point["layers"])}
    if point["kind"] == "svm":
        point["kernel"] = rng.choice(["rbf", "poly"])
        if point["kernel"] == "poly":
            point["degree"] = rng.randint(2, 4)
    if point["kind"] == "tree" and point["scaled"]:
        point["shape"] = rng.choice([[1, 2], None])
    if point["share"] > 0.5:
        point["momentum"] = rng.random()
    return point


def conditions(space):
    whens = {name: each.when for name, each in space.root.items() if each.when}
    return {name: {p: set(v) for p, v in when.items()} for name, when in whens.items()}


@pytest.mark.parametrize("seed", range(5))
def test_branches_loops_and_log_scales_are_found(seed):
    rng = random.Random(seed)
    points = [draw(rng) for _ in range(120)]
    space = infer_space(points)
    assert conditions(space) == {
        "layers": {"kind": {"net"}},
        "units_0": {"kind": {"net"}},
        "units_1": {"layers": {2, 3}},
        "units_2": {"layers": {3}},
        "kernel": {"kind": {"svm"}},
        "degree": {"kernel": {"poly"}},
        "shape": {"kind": {"tree"}, "scaled": {True}},
    }
    assert (space.root["rate"].log, space.root["share"].log) == (True, False)


@pytest.mark.parametrize("seed", range(20))
def test_however_few_the_points_they_lie_in_their_space_and_in_any_union(seed):
    rng = random.Random(seed)
    ours, theirs = ([draw(rng) for _ in range(rng.randint(1, 12))] for _ in range(2))
    for space in (infer_space(ours, theirs), merge_spaces(infer_space(ours), infer_space(theirs))):
        assert [space.check(point) for point in ours + theirs] == ours + theirs


def test_a_loop_goes_on_to_counts_that_were_never_drawn():
    points = [{"n": 1}, {"n": 2, "second": 1.0}, {"n": 4, "second": 2.0}]
    space = infer_space(points, distributions={"n": Int(low=0, high=5)})
    assert conditions(space) == {"second": {"n": {2, 3, 4, 5}}}


def test_a_study_that_never_has_a_parameter_says_nothing_of_its_condition():
    tuned = [{"kernel": "rbf", "gamma": 1.0}, {"kernel": "linear"}]
    assert conditions(infer_space(tuned, [{"kernel": "rbf"}])) == {"gamma": {"kernel": {"rbf"}}}
    assert conditions(infer_space([*tuned, {"kernel": "rbf"}])) == {}


@pytest.mark.parametrize(
    ("first", "second", "both"),
    [
        (Int(low=10, high=50, step=10), Int(low=5, high=25, step=10), Int(low=5, high=50, step=5)),
        (Int(low=1, high=9), Float(low=0.5, high=2, log=True), Float(low=0.5, high=9, log=True)),
        (Float(low=1, high=9, log=True), Float(low=0, high=2), Float(low=0, high=9)),
        (Categorical(choices=(2, 8)), Int(low=1, high=4), Int(low=1, high=8)),
        (Categorical(choices=(None,)), Int(low=1, high=2), Categorical(choices=(None, 1, 2))),
        (Categorical(choices=(1,)), Categorical(choices=(True,)), Categorical(choices=(1, True))),
        (Float(low=0, high=1), Categorical(choices=("auto",)), Float(low=0, high=1)),
    ],
)
def test_widening(first, second, both):
    assert widen(first, second).model_dump_json() == both.model_dump_json()


def test_a_union_keeps_a_condition_only_where_both_have_it():
    kernel = {"type": "categorical", "choices": ["rbf", "poly", "linear"]}
    gamma = {"type": "float", "low": 0, "high": 1}
    rbf, poly = (
        parse_space({"kernel": kernel, "gamma": gamma | {"when": {"kernel": [name]}}})
        for name in ("rbf", "poly")
    )
    assert conditions(merge_spaces(rbf, poly)) == {"gamma": {"kernel": {"rbf", "poly"}}}
    assert conditions(merge_spaces(rbf, parse_space({"gamma": gamma}))) == {}


def test_points_without_a_space_are_refused_with_the_cause():
    with pytest.raises(InvalidInput, match="no result has parameters"):
        infer_space([{}])
    with pytest.raises(InvalidInput, match="'path' is not always a number"):
        infer_space([{"path": f"run-{number}"} for number in range(2001)])
