"""On the same candidates and folds, `AlgorankSearchCV` finds what `GridSearchCV` finds."""

import warnings
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from scipy import sparse
from sklearn import config_context
from sklearn.decomposition import PCA
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import accuracy_score, f1_score, make_scorer
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, StratifiedKFold
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MaxAbsScaler
from sklearn.tree import DecisionTreeClassifier

from algorank import AlgorankSearchCV
from support.described import add_history
from support.searches import assert_same_results, history_of, search, stored, two_classes

LABELS = [[0, 1], [1, 2], [-1, 1], [False, True], ["rare", "usual"]]
TREE = DecisionTreeClassifier(random_state=0)
# Each has its values, of which the last cannot be fitted, and the name of its weights.
ESTIMATORS = [
    (TREE, "max_depth", (1, 3, -1), "sample_weight"),
    (
        Pipeline([("scale", MaxAbsScaler()), ("ridge", RidgeClassifier())]),
        "ridge__alpha",
        (0.1, 30.0, -1.0),
        "ridge__sample_weight",
    ),
]


def hits(estimator, X, y, sample_weight=None):
    return accuracy_score(y, estimator.predict(X), sample_weight=sample_weight)


def hits_and_rows(estimator, X, y, sample_weight=None):
    return {"accuracy": hits(estimator, X, y, sample_weight), "rows": len(y)}


def worst_that_ran(results):
    scores = results["mean_test_accuracy"]
    return int(np.where(scores >= 0, scores, np.inf).argmin())


def scorings(positive):
    """Each with the scenario's metric and `refit`."""
    f1 = make_scorer(f1_score, pos_label=positive)
    return [
        ("accuracy", None, True),
        ("f1", "f1" if positive == 1 else f1, True),
        ("auc", "roc_auc", False),
        ("accuracy", hits, True),
        ("accuracy", ["roc_auc", "accuracy"], "accuracy"),
        ("f1", {"hits": "accuracy", "mine": f1}, "mine"),
        ("accuracy", hits_and_rows, "accuracy"),
        ("accuracy", ("accuracy", "f1_macro"), worst_that_ran),
        ("accuracy", ["f1_macro", "accuracy"], False),
    ]


@dataclass
class Case:
    estimator: object
    parameter: str
    values: tuple
    metric: str
    options: dict
    X: object
    y: object
    fit_params: dict


def draw_case(seed):
    """Labels and scorers go round, so that each seed has another pair. The rest is drawn."""
    rng = np.random.default_rng(seed)

    def choose(*options):
        return options[rng.integers(len(options))]

    X, codes = two_classes(seed=seed)
    labels = LABELS[seed % len(LABELS)]
    metric, scoring, refit = scorings(1 if 1 in labels else labels[0])[seed % 9]
    estimator, parameter, values, weights = choose(*ESTIMATORS)
    options = {
        "scoring": scoring,
        "refit": refit,
        "cv": choose(StratifiedKFold(2, shuffle=True, random_state=seed), GroupKFold(2)),
        "error_score": choose(np.nan, np.nan, -1),
        "return_train_score": choose(False, False, True),
    }
    fit_params = choose({}, {weights: rng.uniform(0.2, 5, len(X))})
    if isinstance(options["cv"], GroupKFold):
        fit_params["groups"] = rng.integers(6, size=len(X))
    X = choose(X, sparse.csr_matrix(X), pd.DataFrame(X, rng.permutation(len(X)), list("abcd")))
    y = choose(np.array, list, pd.Series)([labels[code] for code in codes])
    values = values[: choose(2, 3)]
    return Case(estimator, parameter, values, metric, options, X, y, fit_params)


def compare(case, *distributions, **source):
    def fit(searcher):
        with warnings.catch_warnings(record=True, action="always") as caught:
            searcher.fit(case.X, case.y, **case.fit_params)
        return {w.category for w in caught if "default model is not ready" not in str(w.message)}

    ours = search(case.estimator, *distributions, **source, **case.options)
    warned = fit(ours)
    tried = [params[case.parameter] for params in ours.cv_results_["params"]]
    theirs = GridSearchCV(case.estimator, {case.parameter: tried}, **case.options)
    assert (sorted(tried), warned) == (sorted(case.values), fit(theirs))
    assert_same_results(ours, theirs)
    assert hasattr(ours, "predict") == hasattr(theirs, "predict")
    if case.options["refit"]:
        np.testing.assert_array_equal(ours.predict(case.X), theirs.predict(case.X), strict=True)
        np.testing.assert_array_equal(ours.classes_, theirs.classes_, strict=True)
        assert ours.n_features_in_ == theirs.n_features_in_
    if case.options["refit"] and not callable(case.options["refit"]):
        assert ours.score(case.X, case.y) == theirs.score(case.X, case.y)
    return ours


shared_history = cache(history_of)


@pytest.mark.parametrize("seed", range(9))
def test_on_a_history_in_this_process(seed):
    case = draw_case(seed)
    compare(case, scenario=shared_history(case.parameter, case.values, case.metric))


@pytest.mark.parametrize("seed", range(18, 24))
def test_on_lists_of_values_with_no_history(seed):
    case = draw_case(seed)
    compare(case, {case.parameter: case.values})


@pytest.mark.parametrize("seed", [31, 32])
def test_against_a_server(seed, client, scenario_name):
    case = draw_case(seed)
    algorithms = stored(*({case.parameter: value} for value in case.values))
    add_history(client, scenario_name, algorithms, case.metric)
    ours = compare(case, scenario=scenario_name, url=client.url)
    assert client.join_session(ours.session_id_).best.score == pytest.approx(ours.best_score_)


@pytest.fixture(scope="module")
def depths():
    return history_of("max_depth", [1, 2, 3])


def test_metadata_goes_where_it_is_requested(depths):
    X, y = two_classes()
    rng = np.random.default_rng(0)
    metadata = {name: rng.uniform(0.1, 9, 60) for name in ("for_fits", "for_scores")}
    with config_context(enable_metadata_routing=True):
        tree = DecisionTreeClassifier(random_state=0).set_fit_request(sample_weight="for_fits")
        scorer = make_scorer(accuracy_score).set_score_request(sample_weight="for_scores")
        options = {"scoring": scorer, "cv": GroupKFold(3)}
        ours = search(tree, scenario=depths, **options)
        theirs = GridSearchCV(tree, {"max_depth": [1, 2, 3]}, **options)
        for each in (ours, theirs):
            each.fit(X, y, groups=np.arange(60) % 5, **metadata)
        assert_same_results(ours, theirs)
        weights = {"for_scores": metadata["for_scores"]}
        assert ours.score(X, y, **weights) == theirs.score(X, y, **weights) != ours.score(X, y)
        with pytest.raises(TypeError, match="unexpected argument"):
            ours.fit(X, y, unheard_of=y)


def test_a_count_of_folds_is_the_one_that_runs(depths):
    X, y = two_classes(30)
    assert search(TREE, scenario=depths, cv=30, n_iter=1).fit(X, y).n_splits_ == 30
    with pytest.raises(ValueError, match="n_splits=31"):
        search(TREE, scenario=depths, cv=31).fit(X, y)


@pytest.mark.parametrize("cv", [None, 3])
def test_with_distributions_a_count_gives_scikit_learns_own_folds(cv):
    X, y = two_classes()
    ours = search(TREE, {"max_depth": [2]}, cv=cv).fit(X, y)
    assert_same_results(ours, GridSearchCV(TREE, {"max_depth": [2]}, cv=cv).fit(X, y))


def test_all_candidates_meet_the_same_folds_of_an_unseeded_splitter():
    X, y = two_classes()
    same_tree = history_of("min_samples_split", [2, 3, 4])
    stump = DecisionTreeClassifier(max_depth=1, random_state=0)
    found = search(stump, scenario=same_tree, cv=KFold(3, shuffle=True)).fit(X, y)
    assert all(len(set(found.cv_results_[f"split{n}_test_score"])) == 1 for n in range(3))


def test_jobs_for_several_candidates_at_once_give_the_same_results(depths):
    X, y = two_classes()
    options = {"cv": StratifiedKFold(2), "n_jobs": 4}
    with parallel_config("threading"):
        ours = search(TREE, scenario=depths, **options).fit(X, y)
        assert_same_results(ours, GridSearchCV(TREE, {"max_depth": [1, 2, 3]}, **options).fit(X, y))
    results = depths.join_session(ours.session_id_).details().results
    assert len({result.worker for result in results}) == 2


class FailsOnFewRows(DecisionTreeClassifier):
    def fit(self, X, y):
        if self.max_depth == 2 and len(y) < 30:
            raise RuntimeError("too few")
        return super().fit(X, y)


@pytest.mark.filterwarnings("ignore:Scoring failed")
def test_error_score_is_listed_but_never_posted_as_a_score(depths):
    def fails_at_depth_3(estimator, X, y):
        return estimator.score(X, y) if estimator.max_depth < 3 else 1 / 0

    (X, y), rows = two_classes(), np.arange(60)
    cv = [(rows[:20], rows[20:]), (rows[20:], rows[:20])]
    options = {"cv": cv, "error_score": 0, "scoring": fails_at_depth_3}
    tree = FailsOnFewRows(random_state=0)
    with pytest.warns(FitFailedWarning):
        ours = search(tree, scenario=depths, **options).fit(X, y)
    with pytest.warns(FitFailedWarning):
        assert_same_results(ours, GridSearchCV(tree, {"max_depth": [1, 2, 3]}, **options).fit(X, y))
    posted = depths.join_session(ours.session_id_).details().results
    assert [(each.status, each.score) for each in posted[1:]] == [("crash", None)] * 2
    assert ours.cv_results_["error"][1] == "RuntimeError: too few"
    with pytest.raises(RuntimeError, match="too few"):
        ours.set_params(error_score="raise").fit(X, y)


def test_it_transforms_and_takes_no_target_where_its_estimator_does():
    X, _ = two_classes()
    ours = AlgorankSearchCV(
        PCA(), scenario=history_of("n_components", [1, 2], "score"), cv=KFold(2)
    )
    theirs = GridSearchCV(PCA(), {"n_components": [1, 2]}, cv=KFold(2))
    assert_same_results(ours.fit(X), theirs.fit(X))
    np.testing.assert_allclose(ours.transform(X), theirs.transform(X))
    assert ours.score(X) == theirs.score(X)


def test_callbacks_hear_the_same_tasks(depths):
    pytest.importorskip("sklearn.callback")

    class Listener:
        def __init__(self):
            self.heard = []

        def setup(self, estimator, context): ...

        def teardown(self, estimator, context): ...

        def on_fit_task_begin(self, estimator, context):
            self.heard.append(("begin", context.task_name))

        def on_fit_task_end(self, estimator, context):
            self.heard.append(("end", context.task_name))

    ours, theirs = Listener(), Listener()
    search(TREE, scenario=depths).set_callbacks(ours).fit(*two_classes())
    GridSearchCV(TREE, {"max_depth": [1, 2, 3]}, cv=2).set_callbacks(theirs).fit(*two_classes())
    assert ours.heard == theirs.heard != []
