"""`algorank search` as a classifier and a regressor."""

import time
import warnings
from collections.abc import Collection, Sequence
from contextlib import ExitStack
from dataclasses import replace
from datetime import date
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import joblib
import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, _fit_context
from sklearn.utils import Tags, check_random_state
from sklearn.utils._param_validation import Interval
from sklearn.utils.validation import check_is_fitted, validate_data

from algorank.connect import connect
from algorank.integrations.sklearn.inputs import as_problem, as_table
from algorank.interface.recommender import Recommender
from algorank.records import Task
from algorank.runner.automl.outcome import Outcome
from algorank.runner.automl.search import ModelSearch
from algorank.runner.automl.settings import SearchSettings
from algorank.runner.evaluators import ProcessEvaluator
from algorank.starter import starter_for


class _Search(BaseEstimator):
    _task: ClassVar[Task]
    _parameter_constraints: dict[str, Any] = {
        "seconds": [Interval(Real, 0, None, closed="neither")],
        "metric": [str, None],
        "ensemble": ["boolean"],
        "max_predict_ms": [Interval(Real, 0, None, closed="neither"), None],
        "only": [str, list, tuple],
        "folds": [Interval(Integral, 2, None, closed="left"), None],
        "time_limit": [Interval(Real, 0, None, closed="neither"), None],
        "scenario": [str, Recommender, None],
        "n_jobs": [Integral, None],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        seconds: float = 60,
        *,
        metric: str | None = None,
        ensemble: bool = True,
        max_predict_ms: float | None = None,
        only: Sequence[str] = (),
        folds: int | None = None,
        time_limit: float | None = None,
        scenario: str | Recommender | None = None,
        group: str | None = None,
        time: date | str | None = None,
        allow: Collection[str] = (),
        n_jobs: int | None = -1,
        random_state: Any = 0,
        url: str | None = None,
    ) -> None:
        self.seconds = seconds
        self.metric = metric
        self.ensemble = ensemble
        self.max_predict_ms = max_predict_ms
        self.only = only
        self.folds = folds
        self.time_limit = time_limit
        self.scenario = scenario
        self.group = group
        self.time = time
        self.allow = allow
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.url = url

    @_fit_context(prefer_skip_nested_validation=False)
    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None, times: Any = None
    ) -> Self:
        """Search for a model. Ctrl-C ends the search with the best one so far.

        `sample_weight`, `groups` and `times` each hold a value for each row, or name a column.
        Folds keep groups whole, and test on later times than they train on. Of named columns, only
        that of the times stays a predictor.
        """
        started, settings = time.monotonic(), self._settings()
        table = as_table(X, fitting=True, estimator=self)
        validate_data(self, table, y, skip_check_array=True)
        name = getattr(y, "name", None)
        problem = as_problem(table, y, self._task, name, groups, times, sample_weight)
        with ExitStack() as stack:
            evaluator = stack.enter_context(ProcessEvaluator(joblib.effective_n_jobs(self.n_jobs)))
            recommender = connect(self.scenario or starter_for(self._task), url=self.url)
            if recommender is not self.scenario:  # the user's own is theirs to close
                stack.enter_context(recommender)
            search = ModelSearch(recommender, evaluator, problem, settings, started)
            search.run()
        outcome = search.outcome()
        self._keep(outcome)
        for warning in outcome.warnings:
            warnings.warn(warning, stacklevel=3)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The ensemble's prediction for each row."""
        rows = self._new_rows(X)
        return self.model_.predict(rows)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = replace(tags.input_tags, allow_nan=True, string=True)
        tags.non_deterministic = True  # the clock decides which tests run
        return tags

    def _settings(self) -> SearchSettings:
        is_seed = isinstance(self.random_state, Integral)
        drawn = check_random_state(self.random_state).randint(2**31 - 1)
        return SearchSettings(
            seconds=self.seconds,
            metric=self.metric,
            ensemble=self.ensemble,
            max_predict_ms=self.max_predict_ms,
            only=[self.only] if isinstance(self.only, str) else self.only,
            folds=self.folds,
            time_limit=self.time_limit,
            allow=self.allow,
            seed=int(self.random_state if is_seed else drawn),  # as `--seed`
            group=self.group,
            time=None if self.time is None else str(self.time),
        )

    def _keep(self, outcome: Outcome) -> None:
        report = outcome.as_json()
        self.model_ = outcome.model
        self.metric_ = outcome.metric
        self.score_ = outcome.score
        self.standard_error_ = outcome.standard_error
        self.baseline_ = outcome.baseline
        self.ensemble_ = report["ensemble"]
        self.best_ = report["best"]
        self.results_ = pd.DataFrame(report["results"])
        self.importances_ = pd.Series(outcome.importances, dtype=float)
        self.stop_reason_ = outcome.stop_reason
        self.session_id_ = report["session"]

    def _new_rows(self, X: Any) -> Any:
        """A DataFrame's columns are found by name, so it may lack the groups and have others."""
        check_is_fitted(self)
        table = as_table(X, fitting=False, estimator=self)
        names = getattr(self, "feature_names_in_", None)
        if names is not None and isinstance(table, pd.DataFrame):
            return table
        validate_data(self, table, reset=False, skip_check_array=True)
        if names is not None:
            return pd.DataFrame(table, columns=names)
        is_named = hasattr(table, "columns") and all(isinstance(name, str) for name in table)
        return table.set_axis(range(table.shape[1]), axis="columns") if is_named else table


class AlgorankClassifier(ClassifierMixin, _Search):
    """Tests what a history proposes for `seconds`, and predicts classes with the best ensemble.

    `X` is an array, or a DataFrame with labels, text, dates and gaps. The columns of a new
    DataFrame are found by name, and others are ignored. Warnings come as `UserWarning`s.

    Parameters
    ----------
    seconds : the budget of `fit`, on the clock
    metric : one of the scenario's, such as "roc_auc"; by default its main one
    ensemble : False keeps the one best algorithm
    max_predict_ms : a limit on the time to predict 1,000 rows
    only : the families or names, with `*` for any text, to choose from; by default all
    folds : by default as many of five as the time pays for
    time_limit : seconds for one test; by default half the budget
    scenario : the history to learn from, as a name or an `Advisor`; by default the starter
    group, time : whose data it is, and of when, for data that comes again and again
    allow : further classes that the history may name, such as "xgboost.XGBClassifier"
    n_jobs : tests at once, each in a child process; by default one for each core
    random_state : seeds the folds and fits. The clock decides which tests run, so fits may differ.
    url : by default ALGORANK_URL. The key comes from ALGORANK_API_KEY.

    Attributes
    ----------
    model_ : the pipeline that `algorank search` would save. Its pickle holds no `Advisor`.
    score_, standard_error_ : the `metric_` to expect on new rows, in its own sign and unit, while
        the method `score` gives accuracy or R²
    baseline_ : that of a constant guess
    ensemble_, best_ : the members with their weights; the best single test
    results_ : a DataFrame of all tests
    importances_ : a Series of how much the score worsens when a column is shuffled
    stop_reason_, session_id_ : why it ended, and the session that chose its tests
    """

    _task = "classification"

    @property
    def classes_(self) -> np.ndarray:
        """The labels, in the order of the columns of `predict_proba`."""
        return self.model_.classes_

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each row's probability of each class."""
        rows = self._new_rows(X)
        return self.model_.predict_proba(rows)


class AlgorankRegressor(RegressorMixin, _Search):
    """As `AlgorankClassifier`, with the same parameters and attributes, for a quantity."""

    _task = "regression"
