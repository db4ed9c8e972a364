"""A scikit-learn meta-estimator whose candidates come from a session."""

import time
import warnings
from collections.abc import Callable, Collection, Sequence
from contextlib import nullcontext
from dataclasses import replace
from math import inf
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, MetaEstimatorMixin, is_classifier, is_regressor
from sklearn.model_selection import check_cv
from sklearn.utils import ClassifierTags, RegressorTags, Tags, check_random_state, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_array, check_is_fitted, indexable, validate_data

from algorank.connect import connect
from algorank.errors import InvalidInput
from algorank.integrations.sklearn.inputs import as_problem, as_table
from algorank.integrations.sklearn.results import as_cv_results
from algorank.integrations.sklearn.validation import EstimatorValidation
from algorank.interface.recommender import Recommender
from algorank.interface.session import Session
from algorank.metafeatures import Problem, extract
from algorank.records import Task
from algorank.runner.evaluators import LocalEvaluator, ProcessEvaluator
from algorank.runner.scoring import Scorer, make_metric_scorer, scorer_name
from algorank.runner.search import Search
from algorank.runner.splits import Split, default_folds, make_splits
from algorank.runner.validation import Validation
from algorank.starter import starter_for


def _best_has(method: str) -> Callable[["AlgorankSearchCV"], bool]:
    def check(search: "AlgorankSearchCV") -> bool:
        return hasattr(getattr(search, "best_estimator_", search.estimator), method)

    return check


class AlgorankSearchCV(MetaEstimatorMixin, BaseEstimator):
    """Cross-validates the algorithms that a session asks for, and refits the best.

    Without `estimator`, each algorithm is built from its description, as a pipeline that takes
    text, dates and gaps. With one, each algorithm's parameters are set on it.

    Parameters
    ----------
    estimator : an estimator or None
    scenario : the history to learn from, as a name or an `Advisor`; by default the task's starter
    task : "classification" or "regression"; by default the estimator's, or detected from y
    n_iter : the most tests, or None
    seconds : the most time, or None
    scoring : a scorer or its name; by default the scenario's metric
    cv : a number of shuffled folds, a splitter or splits; by default 5, or 3 from 2,000 rows
    metafeatures : whether to describe the data to the session
    candidates : the algorithms to choose from; by default all
    allow : further classes that descriptions may use, such as "xgboost.XGBClassifier"
    random_state : seeds the folds and the described algorithms
    url : by default ALGORANK_URL. The key comes from ALGORANK_API_KEY.

    Attributes
    ----------
    best_estimator_, best_params_, best_score_, best_index_, cv_results_, scorer_, n_splits_ :
        as in GridSearchCV
    session_id_ : to look the session up, or publish it
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        scenario: str | Recommender | None = None,
        task: Task | None = None,
        n_iter: int | None = 10,
        seconds: float | None = None,
        scoring: str | Scorer | None = None,
        cv: Any = None,
        metafeatures: bool = True,
        candidates: Sequence[str] | None = None,
        allow: Collection[str] = (),
        random_state: Any = 0,
        url: str | None = None,
    ) -> None:
        self.estimator = estimator
        self.scenario = scenario
        self.task = task
        self.n_iter = n_iter
        self.seconds = seconds
        self.scoring = scoring
        self.cv = cv
        self.metafeatures = metafeatures
        self.candidates = candidates
        self.allow = allow
        self.random_state = random_state
        self.url = url

    def fit(self, X: Any, y: Any, *, groups: Any = None) -> Self:
        deadline = time.monotonic() + (self.seconds or inf)
        if self.estimator is not None and self.scenario is None:
            raise InvalidInput("Name the scenario whose algorithms are settings of the estimator.")
        validate_data(self, X, y, skip_check_array=True)
        problem = None
        if self.estimator is None or self.metafeatures:
            problem = as_problem(as_table(self, X, fitting=True), y, self.task or self._own_task())
            self._task = problem.task
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        splits = self._split(X, y if problem is None else problem.y, groups, seed)

        with connect(self.scenario or starter_for(self._task), url=self.url) as recommender:
            session = self._start_session(recommender, problem, deadline)
            try:
                scoring = self.scoring or scorer_name(session.step.metric, session.step.direction)
                self.scorer_ = scoring if callable(scoring) else make_metric_scorer(scoring)
                if problem and self.estimator is None:
                    validation = Validation(problem, splits, scoring, self.allow, seed)
                    self._search_descriptions(session, validation, deadline)
                else:
                    own = EstimatorValidation(self.estimator, X, y, splits, self.scorer_)
                    self._search_settings(session, own)
            finally:
                session.finish()
        self.session_id_ = str(session.id)
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self._apply("predict", X)

    @available_if(_best_has("predict_proba"))
    def predict_proba(self, X: Any) -> np.ndarray:
        return self._apply("predict_proba", X)

    @available_if(_best_has("decision_function"))
    def decision_function(self, X: Any) -> np.ndarray:
        return self._apply("decision_function", X)

    def score(self, X: Any, y: Any) -> float:
        """By `scorer_`, so higher is better."""
        check_is_fitted(self)
        return self.scorer_(self, X, y)

    @property
    def classes_(self) -> np.ndarray:
        return self.best_estimator_.classes_

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "best_estimator_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        if self.estimator is None:
            tags.input_tags = replace(tags.input_tags, allow_nan=True, string=True)
        else:
            inner = get_tags(self.estimator)
            tags.input_tags = replace(inner.input_tags)
            tags.target_tags.multi_output = inner.target_tags.multi_output
        task = self.task or self._own_task() or getattr(self, "_task", None)
        if task == "classification":
            tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        elif task == "regression":
            tags.estimator_type, tags.regressor_tags = "regressor", RegressorTags()
        return tags

    def _own_task(self) -> Task | None:
        if self.estimator is None:
            return None
        return "classification" if is_classifier(self.estimator) else "regression"

    def _stated_task(self) -> Task | None:
        """An estimator that is neither classifier nor regressor may use any history."""
        known = is_classifier(self.estimator) or is_regressor(self.estimator)
        return self.task or (self._own_task() if known else None)

    def _split(self, X: Any, y: Any, groups: Any, seed: int) -> list[Split]:
        if self.cv is None or isinstance(self.cv, Integral):
            y = check_array(y, ensure_2d=False, dtype=None, ensure_min_samples=2, input_name="y")
            folds = default_folds(len(y)) if self.cv is None else int(self.cv)
            return make_splits(y.reshape(len(y), -1)[:, 0], is_classifier(self), folds, seed)
        return list(check_cv(self.cv).split(*indexable(X, y, groups)))

    def _start_session(
        self, recommender: Recommender, problem: Problem | None, deadline: float
    ) -> Session:
        described = extract(problem) if problem and self.metafeatures else None
        left = max(deadline - time.monotonic(), 0.001) if self.seconds else None
        session = recommender.start_session(
            task=self._task if self.estimator is None else self._stated_task(),
            metafeatures=described.metafeatures if described else None,
            columns=described.columns if described else None,
            candidates=self.candidates,
            cost="seconds" if self.seconds else "tests",
            budget={"tests": self.n_iter, "wall_seconds": left},
        )
        for warning in [*(problem.warnings if problem else []), *session.step.warnings]:
            warnings.warn(warning, stacklevel=3)
        return session

    def _search_descriptions(
        self, session: Session, validation: Validation, deadline: float
    ) -> None:
        # Only a child process can be stopped in the middle of a fit.
        with ProcessEvaluator() if self.seconds else nullcontext(LocalEvaluator()) as evaluator:
            search = Search(validation, evaluator, deadline=deadline)
            search.follow(session)
        tried = (result.algorithm for result in search.results)
        params = [{"algorithm": each.name, **each.parameters} for each in tried]
        self._record(search, params, len(validation.splits))
        self.best_estimator_: Any = search.model

    def _search_settings(self, session: Session, validation: EstimatorValidation) -> None:
        search = Search(validation, LocalEvaluator(), refit=False)
        search.follow(session)
        # If every setting fails, the data is the likelier cause, and its error says the most.
        if (
            search.results
            and not search.best
            and (error := search.results[0].measurement.exception)
        ):
            raise error
        params = [dict(result.algorithm.parameters) for result in search.results]
        self._record(search, params, len(validation.splits))
        self.best_estimator_ = validation.fit(self.best_params_)

    def _record(self, search: Search, params: list[dict[str, Any]], splits: int) -> None:
        if search.best is None:
            causes = [f"{each.name}: {failure.error}" for each, _, failure in search.results[:3]]
            raise InvalidInput(
                "No algorithm could be fitted. " + ("; ".join(causes) or "Allow more seconds.")
            )
        self.cv_results_ = as_cv_results(search.results, params, splits)
        self.best_index_ = search.results.index(search.best)
        self.best_params_ = params[self.best_index_]
        self.best_score_ = float(self.cv_results_["mean_test_score"][self.best_index_])
        self.n_splits_ = splits

    def _apply(self, method: str, X: Any) -> np.ndarray:
        check_is_fitted(self)
        table = as_table(self, X, fitting=False) if self.estimator is None else X
        return getattr(self.best_estimator_, method)(table)
