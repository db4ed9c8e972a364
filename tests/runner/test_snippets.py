import shlex

import numpy as np
import pandas as pd
import pytest

from algorank.runner.catalogue import built_in_algorithms
from algorank.runner.description import parse_description
from algorank.runner.estimators import build_estimator
from algorank.runner.snippets import python_code, search_command

X = pd.DataFrame({"n": [np.nan, *range(119)], "level": ["a", "b", None] * 40})
Y = (X["level"] == "a").to_numpy()


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_the_code_builds_what_the_description_does(task):
    for algorithm in built_in_algorithms(task):
        names = {}
        exec(python_code(algorithm.estimator, {}).replace("model.fit(X, y)", ""), names)
        built = build_estimator(parse_description(algorithm.estimator), seed=None)
        assert repr(names["model"][-1]) == repr(built)


@pytest.mark.parametrize(
    "preparation", [{"scale": "quantile"}, {"encode": "ordinal"}, {"encode": "native"}]
)
def test_the_code_fits_a_table_with_gaps_and_levels(preparation):
    tree, names = {"class": "sklearn.tree.DecisionTreeClassifier"}, {"X": X, "y": Y}
    exec(python_code(tree | preparation, {}), names)
    assert names["model"].score(X, Y) == 1


@pytest.mark.parametrize(
    "estimator",
    [
        {"class": "subprocess.Popen"},
        {"class": "sklearn.svm.SVC\nprint()"},
        {"class": "sklearn.datasets._base.Path"},
        {"class": "sklearn.svm.SVC", "params": {"C=print(), tol": 1}},
        {"class": "sklearn.svm.SVC", "params": {"C": [{"class": "builtins.print"}]}},
        {"no": "class"},
    ],
)
def test_an_unknown_class_or_a_bad_name_gives_only_the_parameters(estimator):
    assert python_code(estimator, {"C": 1}) == "parameters = {'C': 1}"
    assert python_code(estimator, {}) is None


def test_names_stay_single_words_of_a_command():
    name = "svm(C='$(x)'); \"y\""
    words = shlex.split(search_command("-a b.csv", "y z", only=name, task=None, date_order="ymd"))
    assert words[2:5] == ["./-a b.csv", "--target", "y z"]
    assert words[7:] == ["--only", name, "--date-order", "ymd"]
