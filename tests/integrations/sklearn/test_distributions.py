"""`param_distributions`, and scenarios that have a space."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.base import BaseEstimator, clone
from sklearn.decomposition import PCA
from sklearn.model_selection import ParameterGrid
from sklearn.svm import SVC

from algorank import Advisor, InvalidInput
from algorank.core.spaces.space import parse_space
from algorank.integrations.sklearn.distributions import Distributions
from support.searches import search

X, ONE_FOLD = np.zeros((2, 1)), [([0], [1])]
SPACE = {"a": {"type": "float", "low": 1e-4, "high": 1e4, "log": True}}


class Bowl(BaseEstimator):
    """Scores best at a=100, and takes anything for the rest."""

    def __init__(self, a=1.0, b=None, c=None):
        self.a, self.b, self.c = a, b, c

    def fit(self, X, y=None):
        return self

    def score(self, X, y=None):
        return -abs(np.log10(self.a) - 2)


class Layers:
    def rvs(self, random_state):
        return (8,) * random_state.randint(1, 4)


def tried(*distributions, **options):
    return search(Bowl(), *distributions, cv=ONE_FOLD, **options).fit(X).cv_results_["params"]


def past_studies():
    values = np.logspace(-4, 4, 17)
    scores = [Bowl(a).score(X) for a in values]
    return [
        {"dataset": f"past-{number}", "parameters": {"a": a}, "score": score - number}
        for number in range(3)
        for a, score in zip(values.tolist(), scores, strict=True)
    ]


@pytest.fixture(scope="module")
def past_table():
    return pd.json_normalize(past_studies()).rename(columns={"parameters.a": "param_a"})


@pytest.mark.parametrize(
    "grid",
    [
        {"b": [PCA(), PCA(2), None, (1, 2), [1, 2]]},
        {"b": [lambda: 1, lambda: 2, np.inf, "inf", 1, 1.0, True]},
        {"a": np.array([0.5, 2.0]), "b": range(2)},
        [{"b": ["x"], "a": [1, 2]}, {"b": ["y", "z"], "a": [3], "c": [0]}],
        [{"a": [1, 2]}, {"a": [2, 3], "b": [{0: 1}]}, {}],
        {},
    ],
)
def test_lists_give_each_of_their_combinations_once_with_the_users_own_objects(grid):
    def spelt(settings):
        return sorted(repr(sorted(each.items())) for each in settings)

    assert spelt(tried(grid, n_iter=None)) == spelt(ParameterGrid(grid))


def test_every_value_lies_in_its_distribution():
    drawn = {"a": stats.expon(scale=50), "b": stats.poisson(3), "c": Layers()}
    for each in tried(drawn, n_iter=6):
        assert each["a"] > 0
        assert isinstance(each["b"], int)
        assert each["c"] in [(8,), (8, 8), (8, 8, 8)]


@pytest.mark.parametrize(
    ("distribution", "low", "high"),
    [
        (stats.uniform(0, 4), pytest.approx(4e-4), pytest.approx(4 - 4e-4)),
        (stats.loguniform(1e-3, 10), 1e-3, 10),
        (stats.randint(2, 9), 2, 8),
        (range(10**9, 0, -2), 2, 10**9),
    ],
)
def test_the_usual_distributions_become_intervals_in_their_own_units(distribution, low, high):
    (interval,) = parse_space(Distributions({"a": distribution}, 0).space).root.values()
    assert (interval.low, interval.high) == (low, high)


def test_a_parameter_that_tells_the_dicts_apart_is_their_condition():
    strength = stats.loguniform(0.1, 10)
    grids = [
        {"kernel": ["linear"], "C": strength},
        {"kernel": ["rbf"], "C": strength, "gamma": [1]},
    ]
    space = parse_space(Distributions(grids, 0).space).root
    assert {name: each.when for name, each in space.items()} == {
        "kernel": {},
        "C": {"kernel": ("linear", "rbf")},
        "gamma": {"kernel": ("rbf",)},
    }


def test_with_no_history_it_closes_in_and_the_seed_decides_the_points():
    found = search(Bowl(), {"a": stats.loguniform(1e-4, 1e4)}, cv=ONE_FOLD, n_iter=12).fit(X)
    is_close = found.cv_results_["mean_test_score"][6:] > -0.6
    assert is_close.sum() >= 3  # random draws do so one time in twenty
    first = found.cv_results_["params"][:2]
    assert clone(found).set_params(n_iter=2).fit(X).cv_results_["params"] == first
    assert clone(found).set_params(n_iter=2, random_state=1).fit(X).cv_results_["params"] != first


@pytest.mark.parametrize("distribution", [stats.loguniform(1e-3, 1e3), np.logspace(-3, 3, 13)])
def test_a_history_without_a_space_leads_the_first_point(distribution, past_table):
    history = Advisor(past_table, metric="score", direction="maximize")
    (first,) = tried({"a": distribution}, scenario=history, n_iter=1)
    assert 20 < first["a"] < 500


def test_an_advisors_space_is_searched(past_table):
    history = Advisor(past_table, metric="score", direction="maximize", space=SPACE)
    points = [each["a"] for each in tried(scenario=history, n_iter=6)]
    assert 20 < points[0] < 500
    assert not set(points) <= set(past_table["param_a"])
    with pytest.raises(InvalidInput, match=r"does not suit the estimator\. Cannot set 'a'"):
        search(SVC(), scenario=history, cv=ONE_FOLD).fit(X, [0, 1])


def test_a_servers_space_is_searched_and_published_to(client, scenario_name):
    client.create_scenario(scenario_name, metric="score", direction="maximize", space=SPACE)
    client.add_results(scenario_name, past_studies())
    found = search(Bowl(), scenario=scenario_name, url=client.url, cv=ONE_FOLD, n_iter=2).fit(X)
    assert 20 < found.best_params_["a"] < 500
    assert client.join_session(found.session_id_).publish("new").results == 2
    narrower = {"a": stats.loguniform(0.01, 1), "b": [PCA(2)]}
    (first,) = tried(narrower, scenario=scenario_name, url=client.url, n_iter=1)
    assert 0.3 < first["a"] <= 1
    assert first["b"] is narrower["b"][0]


@pytest.mark.parametrize(
    ("distributions", "options", "error", "cause"),
    [
        ({"a": stats.uniform()}, {"n_iter": None}, InvalidInput, "Set n_iter or seconds"),
        ({"a": [1]}, {"candidates": ["a=1"]}, InvalidInput, "not both"),
        ([], {}, InvalidInput, "is empty"),
        ({"a": []}, {}, ValueError, "non-empty"),
        ({"a": "text"}, {}, TypeError, "needs to be a list"),
        ({"a": 1}, {}, TypeError, "not iterable or a distribution"),
        ({"d": [1]}, {}, ValueError, "Invalid parameter 'd'"),
    ],
)
def test_distributions_that_cannot_be_searched_are_refused(distributions, options, error, cause):
    with pytest.raises(error, match=cause):
        tried(distributions, **options)


def test_the_first_tests_and_the_group_and_time_reach_the_session():
    advisor = Advisor(None, metric="score", direction="maximize", space=SPACE)
    wishes = {"first": [{"a": 3.0}], "group": "acme", "time": "2025-03"}
    fitted = search(Bowl(), scenario=advisor, cv=ONE_FOLD, n_iter=1, **wishes).fit(X)
    step = advisor.join_session(fitted.session_id_).step
    assert (fitted.best_params_, step.group, step.time.month) == ({"a": 3.0}, "acme", 3)
