"""What an import stored as JSON comes back as the object that it was."""

import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import BaggingClassifier
from sklearn.exceptions import FitFailedWarning
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import SelectKBest, chi2, f_classif
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler, Normalizer, StandardScaler
from sklearn.svm import SVC

from algorank import Advisor, InvalidInput
from algorank.core.configuration import plain
from algorank.integrations.sklearn.parameters import StoredParameters
from support.described import advisor_of
from support.searches import search, stored, two_classes

X, Y = two_classes()
STEPS = Pipeline([("scale", Normalizer()), ("pick", SelectKBest(k=2)), ("model", SVC())])


class Foreign(BaseEstimator):
    """Declares nothing about its parameters."""

    def __init__(self, value=None, text="a", columns=()):
        self.value, self.text, self.columns = value, text, columns


def restore(estimator, settings, allow=(), labels=(0, 1)):
    return StoredParameters(estimator, allow, labels).restore(settings)


@pytest.mark.parametrize(
    ("estimator", "settings"),
    [
        (CountVectorizer(), {"ngram_range": (1, 2), "stop_words": ["a", "b"], "max_df": 1.0}),
        (CountVectorizer(), {"token_pattern": "[a-z]", "vocabulary": {"1": 0, "one": 1}}),
        (MLPClassifier(), {"hidden_layer_sizes": (10,)}),
        (LinearDiscriminantAnalysis(), {"priors": [0.3, 0.7]}),
        (LinearDiscriminantAnalysis(), {"priors": np.array([0.3, 0.7])}),
        (LogisticRegression(), {"C": np.inf, "class_weight": {0: 1, 1: 5}}),
        (LogisticRegression(), {"class_weight": {False: 1, True: 2.5}}),
        (SimpleImputer(missing_values=-1), {"missing_values": np.nan}),
        (BaggingClassifier(), {"estimator": SVC(C=2, class_weight={0: 3}), "estimator__tol": 0.1}),
        (STEPS, {"scale__feature_range": (-1, 1), "scale": MinMaxScaler()}),
        (STEPS, {"scale": Normalizer(norm="l1"), "pick__score_func": f_classif}),
        (STEPS, {"scale": "passthrough", "pick": None, "model": LogisticRegression(C=np.inf)}),
        (STEPS, {"steps": [("a", PCA(np.int64(2))), ("b", "passthrough"), ("c", SVC())]}),
        (ColumnTransformer([]), {"transformers": [("a", StandardScaler(), [0, 1])]}),
        (Foreign(), {"value": (1, 2), "text": "C(x)", "columns": ("a", "b")}),
        (Foreign(), {"value": {0: -np.inf}, "text": "inf"}),
        (Foreign(), {"value": ["nan", "bread"]}),
        (Foreign(), {"value": ["[UNK]", "Price(USD)"]}),
        (Foreign(), {"value": "[a-z]"}),
    ],
)
def test_a_value_comes_back_with_its_type(estimator, settings):
    assert repr(restore(estimator, plain(settings))) == repr(settings).replace("np.int64(2)", "2")


def test_labels_of_text_stay_text_as_keys():
    weights = {"class_weight": {"0": 1, "1": 5}}
    assert restore(SVC(), weights, labels=["0", "1"]) == weights


def test_values_that_were_stored_as_they_print_come_back_too():
    assert restore(CountVectorizer(), {"ngram_range": "(1, 2)"}) == {"ngram_range": (1, 2)}
    printed = {"score_func": "<function f_classif at 0x7fe4>"}
    assert restore(SelectKBest(), printed) == {"score_func": f_classif}


def test_a_function_or_class_that_the_estimator_lacks_needs_allowing():
    settings = {"pick__score_func": chi2}
    with pytest.raises(InvalidInput, match="chi2 is not on the allow-list"):
        restore(STEPS, plain(settings))
    assert restore(STEPS, plain(settings), ["sklearn.feature_selection.chi2"]) == settings


@pytest.mark.parametrize(
    "text",
    [
        "PCA(n_components=__import__('wave'))",
        "PCA(n_components=open('{file}', 'w'))",
        "PCA(n_components=np.save('{file}'))",
        "PCA(n_components=f_classif(X=1))",
        "PCA(n_components=PCA.__init__)",
        "PCA(n_components=[1] * 9)",
        "PCA(n_components=[1, ...])",
        "PCA(copy=True, **{{'n_components': 1}})",
        "Pipeline(memory='{file}', steps=[])",
        "Wave_write(f='{file}')",
        "<class 'wave.Wave_write'>",
        "<function <lambda>>",
        "<mine.Step object>",
        "PCA(n_components=" + "[" * 500 + "]" * 500 + ")",
    ],
    ids=lambda text: text[:40],
)
def test_stored_text_is_never_run_and_imports_nothing(text, tmp_path, monkeypatch):
    monkeypatch.delitem(sys.modules, "wave", raising=False)
    with pytest.raises(InvalidInput, match="Cannot set 'scale'"):
        restore(STEPS, {"scale": text.format(file=tmp_path / "written")})
    assert "wave" not in sys.modules
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("host", ["advisor", pytest.param("server", marks=pytest.mark.slow)])
def test_an_imported_grid_search_runs_again_as_it_ran(host, request, tmp_path, scenario_name):
    pipeline = Pipeline([("scale", "passthrough"), ("model", LogisticRegression())])
    grid = [
        {"scale": [MinMaxScaler()], "scale__feature_range": [(1, 2)], "model__C": [np.inf]},
        {"scale": [PCA(2), "passthrough"], "model__class_weight": [{0: 1, 1: 5}]},
    ]
    theirs = GridSearchCV(pipeline, grid, cv=StratifiedKFold(2)).fit(X, Y)
    pd.DataFrame(theirs.cv_results_).assign(dataset="past").to_csv(file := tmp_path / "grid.csv")
    if host == "server":
        client = request.getfixturevalue("client")
        client.import_file(scenario_name, file, metric="accuracy")
        source = {"scenario": scenario_name, "url": client.url}
    else:
        source = {"scenario": Advisor(file, metric="accuracy", method="average_rank")}
    ours = search(pipeline, cv=theirs.cv, **source).fit(X, Y)

    def scores(found):
        table = found.cv_results_
        settings = (repr(sorted(params.items())) for params in table["params"])
        return dict(zip(settings, table["mean_test_score"], strict=True))

    assert scores(ours) == scores(theirs)


@pytest.mark.filterwarnings("ignore:One or more of the test scores")
def test_what_cannot_be_set_is_skipped_with_a_warning_and_costs_no_test():
    history = advisor_of(stored({"depth": 3}, {"C": 1.0}))
    with pytest.warns(FitFailedWarning, match="depth=3: Cannot set 'depth'"):
        found = search(SVC(), scenario=history, n_iter=1, error_score=9).fit(X, Y)
    assert found.cv_results_["status"] == ["not_applicable", "ok"]
    assert found.best_params_ == {"C": 1.0}
    assert history.join_session(found.session_id_).details().skipped == ["depth=3"]


def test_another_family_is_not_credited_with_the_estimators_score():
    families = [*stored({"C": 1.0}, family="LogisticRegression"), *stored({"C": 2.0}, family="SVC")]
    found = search(SVC(), scenario=advisor_of(families)).fit(X, Y)
    assert found.cv_results_["params"] == [{"C": 2.0}]
    with pytest.raises(InvalidInput, match="has `parameters` to set"):
        search(SVC(), scenario=advisor_of([{"name": "svm"}, {"name": "forest"}])).fit(X, Y)
