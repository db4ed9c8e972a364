"""What a search whose `estimator` may be None changes in scikit-learn's base class."""

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from typing import Any, Self

from sklearn.base import BaseEstimator, is_classifier, is_regressor
from sklearn.model_selection import GroupKFold
from sklearn.model_selection._search import BaseSearchCV
from sklearn.utils import ClassifierTags, RegressorTags, Tags, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from algorank.integrations.sklearn.folds import is_count
from algorank.integrations.sklearn.inputs import as_table
from algorank.records import Task


class _AnyPipeline(BaseEstimator):
    """Stands for the described pipelines where scorers are checked and metadata is routed."""

    __metadata_request__fit = {"sample_weight": True}
    __metadata_request__score = {"sample_weight": True}

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> None: ...

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> None: ...


def _offers(method: str) -> Callable[["TableSearch"], bool]:
    def check(search: "TableSearch") -> bool:
        if method == "predict" and search.estimator is None and search.refit:
            return True  # even before a pipeline is chosen
        return bool(getattr(super(TableSearch, search), method))

    return check


class TableSearch(BaseSearchCV):
    """With an estimator, it is that base class. Without one, it checks tables as one would."""

    task: Task | None

    @available_if(_offers("predict"))
    def predict(self, X: Any) -> Any:
        rows = self._new_rows(X)
        return super().predict(rows)

    @available_if(_offers("predict_proba"))
    def predict_proba(self, X: Any) -> Any:
        return super().predict_proba(self._new_rows(X))

    @available_if(_offers("decision_function"))
    def decision_function(self, X: Any) -> Any:
        return super().decision_function(self._new_rows(X))

    def score(self, X: Any, y: Any = None, **params: Any) -> float:
        """By `scorer_`, so higher is better."""
        return super().score(self._new_rows(X), y, **params)

    @property
    def n_features_in_(self) -> int:
        """Of the table, since a described pipeline finds its columns by name."""
        return vars(self).get("n_features_in_") or super().n_features_in_

    @n_features_in_.setter
    def n_features_in_(self, count: int) -> None:
        self.__dict__["n_features_in_"] = count

    def get_metadata_routing(self) -> Any:
        return BaseSearchCV.get_metadata_routing(self._completed(self.scoring))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "cv_results_")

    def __sklearn_tags__(self) -> Tags:
        if self.estimator is None:
            tags = BaseEstimator.__sklearn_tags__(self)
            tags.input_tags = replace(tags.input_tags, allow_nan=True, string=True)
            tags.target_tags.required = True
        else:
            tags, inner = super().__sklearn_tags__(), get_tags(self.estimator)
            tags.input_tags = replace(inner.input_tags)
            tags.target_tags.multi_output = inner.target_tags.multi_output
        task = self._known_task() or getattr(self, "_task", None)
        if task == "classification":
            tags.estimator_type = "classifier"
            tags.classifier_tags = tags.classifier_tags or ClassifierTags()
        elif task == "regression":
            tags.estimator_type = "regressor"
            tags.regressor_tags = tags.regressor_tags or RegressorTags()
        return tags

    def _known_task(self) -> Task | None:
        """Before the target is seen. An estimator may be neither classifier nor regressor."""
        if self.task or self.estimator is None:
            return self.task
        if is_classifier(self.estimator):
            return "classification"
        return "regression" if is_regressor(self.estimator) else None

    def _completed(self, scoring: Any) -> Self:
        """A copy that has what the base class needs to build scorers and to route metadata."""
        completed = copy(self)
        completed.estimator = _AnyPipeline() if self.estimator is None else self.estimator
        completed.scoring = scoring
        completed.cv = GroupKFold() if is_count(self.cv) else self.cv  # a count takes groups
        return completed

    def _new_rows(self, X: Any) -> Any:
        check_is_fitted(self)
        if self.estimator is not None:
            return X
        table = as_table(X, fitting=False, estimator=self)
        return validate_data(self, table, reset=False, skip_check_array=True)
