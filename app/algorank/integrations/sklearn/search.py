"""A scikit-learn search whose candidates come from a session."""

import time
import warnings
from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from datetime import date
from math import inf
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn import get_config
from sklearn.base import _fit_context, is_classifier
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import HasMethods, Interval, StrOptions
from sklearn.utils.metadata_routing import UNUSED
from sklearn.utils.validation import _check_method_params

from algorank.connect import connect
from algorank.contract.history import Scenario
from algorank.core.goal import Goal
from algorank.errors import InvalidInput, quote_names
from algorank.integrations.sklearn.base import TableSearch
from algorank.integrations.sklearn.callbacks import Step
from algorank.integrations.sklearn.candidates import Pipelines, Settings, settings_of
from algorank.integrations.sklearn.distributions import Distributions
from algorank.integrations.sklearn.folds import class_labels, draw_folds
from algorank.integrations.sklearn.goals import Constraints, empty_history, goal_of
from algorank.integrations.sklearn.inputs import SearchData, read_own, read_table
from algorank.integrations.sklearn.parameters import StoredParameters
from algorank.integrations.sklearn.results import extra_columns, outcomes_of, report_failures
from algorank.integrations.sklearn.running import SessionRun
from algorank.integrations.sklearn.scoring import (
    UNNAMED,
    MetricMatch,
    default_scoring,
    sees_only_predictions,
)
from algorank.integrations.sklearn.validation import CrossValidation, ErrorScore
from algorank.interface.bodies import given
from algorank.interface.recommender import Recommender
from algorank.interface.session import Session
from algorank.metafeatures import extract
from algorank.records import Task
from algorank.runner.automl.choices import runnable_algorithms
from algorank.runner.preparation import PreparedFolds
from algorank.runner.scoring import DEFAULT_METRICS, Scorer, make_class_scorer, make_metric_scorer
from algorank.starter import starter_for


class AlgorankSearchCV(TableSearch):
    """Cross-validates the candidates that a session asks for, and refits the best.

    Without `estimator`, each algorithm is built from its description, as a pipeline that takes
    text, dates and gaps. With one, the candidates are its settings: drawn from
    `param_distributions`, or else from the scenario's space or algorithms.

    Parameters
    ----------
    estimator : an estimator or None
    param_distributions : as for `RandomizedSearchCV`; with them, no scenario is needed
    scenario : the history to learn from, as a name or an `Advisor`; by default the task's starter
        without an estimator, and none with one. A history for the other task is refused.
    task : "classification" or "regression"; by default the estimator's, or detected from y. Set it
        to have `cross_val_score` and others take the unfitted search for a classifier.
    n_iter : the most tests; None for no limit, as for a whole grid
    seconds : the most time; it also makes the session prefer quick candidates
    scoring : as for `GridSearchCV`, of the scenario's metrics; by default its main one
    constraints : bounds that the best must meet, such as `{"runtime": {"max": 5}}`
    cv : a splitter, splits, or a number of folds, which keep `groups` whole
    metafeatures : False sends nothing about the data. Input that is no table, such as sparse rows
        or texts, has none.
    candidates : the algorithms to choose from; by default all
    first : the tests to run before any other, by name or, in a space, by parameters too
    group, time : whose data it is, and of when; not the `groups` of `fit`, which keep rows together
    allow : further classes that the history may name, such as "xgboost.XGBClassifier"
    random_state : seeds the folds, the points of a space and the described algorithms
    url : by default ALGORANK_URL. The key comes from ALGORANK_API_KEY.
    refit, n_jobs, pre_dispatch, verbose, error_score, return_train_score : as for `GridSearchCV`

    Attributes
    ----------
    cv_results_, best_estimator_, best_params_, best_score_ : as of `GridSearchCV`, like its others
    session_id_ : to look the session up, or publish it
    """

    __metadata_request__fit = {"groups": UNUSED}  # it only passes them on
    _parameter_constraints: dict[str, Any] = {
        **TableSearch._parameter_constraints,
        "estimator": [HasMethods(["fit"]), None],
        "param_distributions": [dict, list, None],
        "scenario": [str, Recommender, None],
        "task": [StrOptions(set(DEFAULT_METRICS)), None],
        "n_iter": [Interval(Integral, 1, None, closed="left"), None],
        "seconds": [Interval(Real, 0, None, closed="left"), None],
        "scoring": [str, callable, list, tuple, dict, None],
        "constraints": [Mapping, None],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        estimator: Any = None,
        param_distributions: Any = None,
        *,
        scenario: str | Recommender | None = None,
        task: Task | None = None,
        n_iter: int | None = 10,
        seconds: float | None = None,
        scoring: Any = None,
        constraints: Constraints | None = None,
        cv: Any = None,
        metafeatures: bool = True,
        candidates: Sequence[str] | None = None,
        first: Sequence[str | Mapping[str, Any]] | None = None,
        group: str | None = None,
        time: date | str | None = None,
        allow: Collection[str] = (),
        random_state: Any = 0,
        url: str | None = None,
        refit: Any = True,
        n_jobs: int | None = None,
        pre_dispatch: int | str = "2*n_jobs",
        verbose: int = 0,
        error_score: float | str = np.nan,
        return_train_score: bool = False,
    ) -> None:
        super().__init__(
            estimator,
            scoring=scoring,
            n_jobs=n_jobs,
            refit=refit,
            cv=cv,
            verbose=verbose,
            pre_dispatch=pre_dispatch,
            error_score=error_score,
            return_train_score=return_train_score,
        )
        self.param_distributions = param_distributions
        self.scenario = scenario
        self.task = task
        self.n_iter = n_iter
        self.seconds = seconds
        self.constraints = constraints
        self.metafeatures = metafeatures
        self.candidates = candidates
        self.first = first
        self.group = group
        self.time = time
        self.allow = allow
        self.random_state = random_state
        self.url = url

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A search that an earlier release pickled lacks the parameters that came since."""
        fitted = {"multimetric_": False} if "cv_results_" in state else {}
        super().__setstate__({**vars(AlgorankSearchCV()), **fitted, **state})

    # The base class's own `fit` cannot take candidates one by one: it raises if all fits of a call
    # fail, draws new folds for each call, and cannot be interrupted. So this one uses its parts.
    @_fit_context(prefer_skip_nested_validation=False)
    def fit(self, X: Any, y: Any = None, *, groups: Any = None, **params: Any) -> Self:
        """`groups` and `params`, such as `sample_weight`, are routed as by `GridSearchCV`."""
        deadline = time.monotonic() + (self.seconds or inf)
        params |= given(groups=groups)
        self._check_arguments()
        self._forget_fit()
        data = self._read(X, y)
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        distributions = None
        if self.param_distributions is not None:
            distributions = Distributions(self.param_distributions, seed)

        with self._connect(distributions) as recommender:
            scenario = recommender.scenario
            validation = self._validation(data, params, scenario, distributions, seed)
            goal = goal_of(validation.match, self.constraints or {})
            among = self._among(recommender, distributions)
            session = self._start(recommender, data, goal, among, seed, deadline)
            self.session_id_ = str(session.id)
            with Step.root(self, X=data.X, y=data.y) as root:
                run = SessionRun(recommender, session, validation, goal, in_space="space" in among)
                with run, root.part("search", None) as step:
                    if self.estimator is None and self.seconds:
                        refit = bool(self.refit) and not callable(self.refit)
                        run.in_children(self.n_jobs, deadline, refit)
                    else:
                        run.with_joblib(self.n_jobs, self.pre_dispatch, step)
                self._conclude(run, root)
        return self

    def _check_arguments(self) -> None:
        if self.param_distributions is None:
            if self.estimator is not None and self.scenario is None:
                raise InvalidInput(
                    "Name the scenario whose algorithms are settings of the estimator, or pass "
                    "param_distributions."
                )
        elif self.estimator is None:
            raise InvalidInput("param_distributions need the estimator that they are set on.")
        elif self.candidates is not None:
            raise InvalidInput("Pass param_distributions or candidates, not both.")
        if isinstance(self.scoring, str):
            make_metric_scorer(self.scoring)  # its error suggests names

    def _forget_fit(self) -> None:
        for name in [name for name in vars(self) if name.endswith("_") or name == "_task"]:
            del self.__dict__[name]

    def _read(self, X: Any, y: Any) -> SearchData:
        if self.estimator is not None:
            describe = self.metafeatures and self.scenario is not None
            return read_own(X, y, self._known_task(), describe)
        data = read_table(self, X, y, self.task)
        assert data.problem
        self._task = data.problem.task
        return data

    def _connect(self, distributions: Distributions | None) -> AbstractContextManager[Recommender]:
        if isinstance(self.scenario, Recommender):
            return nullcontext(self.scenario)  # the user's to close
        if self.scenario is None and distributions:
            return empty_history(distributions.space, self.constraints or {})
        return connect(self.scenario or starter_for(self._task), url=self.url)

    def _validation(
        self,
        data: SearchData,
        params: dict[str, Any],
        scenario: Scenario,
        distributions: Distributions | None,
        seed: int,
    ) -> CrossValidation:
        labels = class_labels(data.y) if is_classifier(self) else None
        scoring = self.scoring or self._default_scorer(scenario, labels)
        completed = self._completed(scoring)
        scorer, _ = completed._get_scorers()
        directions = {scenario.metric: scenario.direction, **scenario.metrics}
        match = MetricMatch.of(scoring, self.refit, directions)
        # With routing, what an unnamed scorer is given is up to the estimator's `score`.
        router = self if get_config()["enable_metadata_routing"] else completed
        routed = router._get_routed_params_for_fit(_check_method_params(data.X, params))
        # A search that was a `RandomizedSearchCV` keeps the folds that it had.
        shuffle_seed = None if distributions else seed
        splits = draw_folds(self.cv, data.X, data.y, labels, routed.splitter.split, shuffle_seed)

        fit_params, prepared = dict(routed.estimator.fit), None
        candidates: Pipelines | Settings
        if distributions:
            candidates = Settings(self.estimator, distributions.settings, fit_params)
        elif self.estimator is not None:
            stored = StoredParameters(self.estimator, self.allow, () if labels is None else labels)
            candidates = Settings(self.estimator, stored.restore, fit_params)
        else:
            weights = fit_params.pop("sample_weight", None)
            if fit_params:
                raise TypeError(f"Without an estimator, fit takes no {quote_names(fit_params)}.")
            assert data.problem
            candidates = Pipelines(data.problem, self.allow, match.scorer_name, seed, weights)
            folds = PreparedFolds(data.problem.X, data.problem.y)
            prepared = folds if sees_only_predictions(scorer) else None
        options = {
            "scorer": scorer,
            "score_params": dict(routed.scorer.score),
            "error_score": "raise" if self.error_score == "raise" else ErrorScore(self.error_score),
            "return_train_score": self.return_train_score,
            "verbose": self.verbose,
        }
        return CrossValidation(
            candidates, data.X, data.y, splits, labels, seed, match, options, prepared
        )

    def _default_scorer(self, scenario: Scenario, labels: np.ndarray | None) -> Scorer | None:
        """It scores as `build-history` does. None is the estimator's own `score`."""
        name = default_scoring(scenario.metric, scenario.direction)
        if name is None and self.estimator is None:
            name = DEFAULT_METRICS[self._task]
        return make_class_scorer(name, labels) if name else None

    def _among(
        self, recommender: Recommender, distributions: Distributions | None
    ) -> dict[str, Any]:
        """The session's `space` or its `candidates`."""
        if self.candidates is not None:
            return {"candidates": self.candidates}
        if self.estimator is None:
            return {"candidates": [each.name for each in runnable_algorithms(recommender)]}
        space = distributions.space if distributions else recommender.scenario.space
        if space is None:
            return {"candidates": settings_of(self.estimator, recommender)}
        is_endless = any(d["type"] == "float" and not d.get("step") for d in space.values())
        if is_endless and not (self.n_iter or self.seconds):
            raise InvalidInput("A continuous space has no end. Set n_iter or seconds.")
        return {"space": space}

    def _start(
        self,
        recommender: Recommender,
        data: SearchData,
        goal: Goal,
        among: dict[str, Any],
        seed: int,
        deadline: float,
    ) -> Session:
        described = extract(data.problem) if data.problem and self.metafeatures else None
        left = max(deadline - time.monotonic(), 0.001) if self.seconds else None
        session = recommender.start_session(
            task=self._known_task() or getattr(self, "_task", None),
            metafeatures=described.metafeatures if described else None,
            columns=described.columns if described else None,
            group=self.group,
            time=self.time,
            first=self.first,
            metric=goal.metric,
            constraints=goal.model_dump(exclude_none=True)["constraints"] or None,
            seed=seed,
            cost="seconds" if self.seconds else "tests",
            budget={"tests": self.n_iter, "wall_seconds": left},
            **among,
        )
        for warning in [*data.warnings, *session.step.warnings]:
            warnings.warn(warning, stacklevel=4)
        if self.verbose:
            print(f"Fitting the candidates of the session {session.id}")
        return session

    def _conclude(self, run: SessionRun, root: Step) -> None:
        results, validation, folds = run.results, run.validation, len(run.validation.splits)
        report_failures(results, self.error_score)
        outcomes = outcomes_of(results, folds)
        self.multimetric_ = isinstance(outcomes[0]["test_scores"], dict)
        if self.multimetric_:
            self._check_refit_for_multimetric(outcomes[0]["test_scores"])
        params = [validation.params(result.algorithm) for result in results]
        table = self._format_results(params, folds, outcomes) | extra_columns(results, run.goal)
        scorer = validation.options["scorer"]
        self.cv_results_, self.n_splits_ = table, folds
        self.scorer_ = getattr(scorer, "_scorers", scorer)
        if self.multimetric_ and not self.refit:
            return

        key = self.refit if self.multimetric_ else UNNAMED
        if callable(self.refit):
            self.best_index_ = self._select_best_index(self.refit, key, table)
        else:
            self.best_index_ = run.best_index(table[f"rank_test_{key}"])
            self.best_score_ = table[f"mean_test_{key}"][self.best_index_]
        self.best_params_ = params[self.best_index_]
        if self.refit:
            with root.part("refit-with-best-params", X=validation.X, y=validation.y) as step:
                self.best_estimator_, self.refit_time_ = run.refit(self.best_index_, step)
            if self.estimator is not None and hasattr(self.best_estimator_, "feature_names_in_"):
                self.feature_names_in_ = self.best_estimator_.feature_names_in_
