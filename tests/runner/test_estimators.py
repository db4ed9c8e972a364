"""A description from a server builds allowed classes, and nothing else."""

import sys

import pytest
from sklearn.linear_model import Ridge

from algorank.errors import InvalidInput
from algorank.runner.description import parse_description
from algorank.runner.estimators import ALLOWED, build_estimator
from support.runner import LINEAR, STUMP, UNRULY, unruly, validation_of


def build(description, **options):
    return build_estimator(parse_description(description), **options)


def pipeline_of(*parts, **params):
    steps = [[f"step{number}", part] for number, part in enumerate(parts)]
    return {"class": "sklearn.pipeline.Pipeline", "params": {"steps": steps, **params}}


class Forwarding(Ridge):
    def __init__(self, colour="red", **kwargs):
        super().__init__(**kwargs)
        self.colour = colour


def test_nested_classes_get_their_parameters_and_the_seed():
    tree = build(pipeline_of(STUMP), seed=7)[0]
    assert (type(tree).__name__, tree.max_depth, tree.random_state) == (
        "DecisionTreeClassifier",
        1,
        7,
    )


def test_every_allowed_class_exists():
    for path in ALLOWED:
        with pytest.raises(InvalidInput, match="has no parameter 'nonsense'"):
            build({"class": path, "params": {"nonsense": 1}})


@pytest.mark.parametrize("wrap", [lambda part: part, pipeline_of])
def test_an_unlisted_class_is_refused_before_its_module_is_imported(wrap, tmp_path, monkeypatch):
    (tmp_path / "planted.py").write_text("class Model: ...")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(InvalidInput, match=r"'planted.Model' is not on the allow-list.*--allow"):
        build(wrap({"class": "planted.Model"}))
    assert "planted" not in sys.modules


def test_the_user_can_extend_the_list():
    assert build(unruly("print"), allow=[UNRULY]).act == "print"


def test_a_class_with_kwargs_takes_the_parameters_of_its_bases_and_no_others():
    path = f"{__name__}.Forwarding"
    assert build({"class": path, "params": {"alpha": 3}}, allow=[path]).alpha == 3
    with pytest.raises(InvalidInput, match="no parameter 'other'"):
        build({"class": path, "params": {"other": 3}}, allow=[path])


@pytest.mark.parametrize(
    ("path", "message"),
    [("pathlib.Path", "not a scikit-learn estimator"), ("absent.Model", "Is it installed")],
)
def test_an_allowed_name_must_still_be_an_estimator(path, message):
    with pytest.raises(InvalidInput, match=message):
        build({"class": path}, allow=[path])


def nested(depth):
    return pipeline_of(nested(depth - 1)) if depth else LINEAR


@pytest.mark.parametrize(
    ("description", "message"),
    [
        (pipeline_of(LINEAR, memory="cache"), "may not set 'memory'"),
        ({**LINEAR, "tune": {"ranges": {"n_jobs": {"low": 1, "high": 9}}}}, "may not set 'n_jobs'"),
        ({**LINEAR, "tune": {"ranges": {"D": {"low": 1, "high": 9}}}}, "no parameter 'D' to tune"),
        ({**LINEAR, "tune": {"ranges": {"C": {"low": 9, "high": 1}}}}, "must not be above high"),
        ({**LINEAR, "scale": "loud"}, "not valid at scale"),
        ({"params": {}}, "not valid at class"),
        ({"class": "sklearn.linear_model.Ridge"}, "not an estimator for classification"),
        ({"class": "sklearn.pipeline.Pipeline"}, "cannot be built"),
        ({"class": "sklearn.pipeline.Pipeline", "params": {"steps": [1]}}, "not an estimator"),
        (nested(30), "levels deep"),
    ],
)
def test_a_bad_description_names_its_fault(description, message):
    with pytest.raises(InvalidInput, match=message):
        validation_of().pipeline(description)
