"""Runs a session's tests as settings of the user's own estimator."""

import time
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import cross_validate

from algorank.client.session import Session
from algorank.errors import InvalidInput
from algorank.runner.estimators import check_settable
from algorank.runner.scoring import Scorer
from algorank.runner.search import Attempt
from algorank.runner.splits import Split
from algorank.runner.tester import Measurement
from algorank.runner.validation import Fold


def try_settings(
    session: Session, estimator: Any, X: Any, y: Any, splits: Sequence[Split], scorer: Scorer
) -> list[Attempt]:
    """If every setting fails, the data is the likelier cause, so the first error is raised."""
    attempts, errors = [], []
    for test in session:
        started = time.monotonic()
        try:
            folds = _cross_validate(configure(estimator, test.parameters), X, y, splits, scorer)
            measured = Measurement("ok", time.monotonic() - started, folds)
        except Exception as error:
            errors.append(error)
            cause = f"{type(error).__name__}: {error}"
            measured = Measurement("crash", time.monotonic() - started, error=cause)
        attempts.append(Attempt(test.algorithm, test.parameters, {}, None, measured))
        score = attempts[-1].score(session.step.direction)
        session.tell(test.algorithm, score, runtime=measured.runtime, status=measured.status)
    if errors and len(errors) == len(attempts):
        raise errors[0]
    return attempts


def configure(estimator: Any, parameters: Mapping[str, Any]) -> Any:
    for name in parameters:
        check_settable(name)  # the server chose them
    return clone(estimator).set_params(**parameters)


def _cross_validate(
    estimator: Any, X: Any, y: Any, splits: Sequence[Split], scorer: Scorer
) -> list[Fold]:
    found = cross_validate(estimator, X, y, cv=splits, scoring=scorer, error_score="raise")
    if not np.isfinite(found["test_score"]).all():
        raise InvalidInput(f"The folds scored {found['test_score']}. Choose another `scoring`.")
    figures = np.column_stack([found["test_score"], found["fit_time"], found["score_time"]])
    return [Fold(*fold) for fold in figures.tolist()]
