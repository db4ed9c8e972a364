"""A search's results as scikit-learn's base class takes them, and what to say of failures."""

import warnings
from collections.abc import Sequence
from math import nan
from typing import Any

import numpy as np
from sklearn.exceptions import FitFailedWarning
from sklearn.model_selection._validation import _warn_or_raise_about_fit_failures

from algorank.core.goal import Goal
from algorank.errors import InvalidInput
from algorank.integrations.sklearn.validation import Outcome, ScoredFold
from algorank.runner.trials import Result

_CAUSES_SHOWN = 3
_NOT_RUN = {"fit_error": None, "fit_time": nan, "score_time": nan}


def outcomes_of(results: Sequence[Result], splits: int) -> list[Outcome]:
    """One for each fold of each result, all with the same scorers. What never ran scores NaN."""
    never_ran = [{**_NOT_RUN, "test_scores": nan, "train_scores": nan}] * splits
    outcomes = [each for result in results for each in _outcomes(result) or never_ran]
    scores = (outcome["test_scores"] for outcome in outcomes)
    scorers = next((each for each in scores if isinstance(each, dict)), None)

    def shaped(value: Any) -> Any:
        """A failure is one number, since only a success shows which scorers a callable has."""
        return value if isinstance(value, dict) or not scorers else dict.fromkeys(scorers, value)

    return [
        outcome | {name: shaped(outcome.get(name, nan)) for name in ("test_scores", "train_scores")}
        for outcome in outcomes
    ]


def extra_columns(results: Sequence[Result], goal: Goal) -> dict[str, Any]:
    measurements = [result.measurement for result in results]
    columns: dict[str, Any] = {
        "status": [measurement.status for measurement in measurements],
        "error": [measurement.error for measurement in measurements],
    }
    if goal.constraints:
        columns["allowed"] = np.array([measurement.meets(goal) for measurement in measurements])
    return columns


def report_failures(results: Sequence[Result], error_score: Any) -> None:
    """Warns of each candidate without a score, and raises if none has one."""
    failures = [result for result in results if result.measurement.error]
    if all(result.measurement.status != "ok" for result in results):
        raise InvalidInput(
            f"No algorithm could be fitted and scored. {_causes(failures) or 'Allow more seconds.'}"
        )
    # In a child process, an error cannot be raised to the caller at once.
    crashes = [r for r in failures if r.measurement.status == "crash" and not _outcomes(r)]
    if crashes and error_score == "raise":
        raise InvalidInput(_causes(crashes))
    fits = [outcome for result in results for outcome in _outcomes(result)]
    _warn_or_raise_about_fit_failures(fits, error_score)
    if others := [r for r in failures if not any(each["fit_error"] for each in _outcomes(r))]:
        message = f"{len(others)} of {len(results)} candidates gave no model. {_causes(others)}"
        warnings.warn(message, FitFailedWarning, stacklevel=2)


def _causes(failures: Sequence[Result]) -> str:
    shown = failures[:_CAUSES_SHOWN]
    return " ".join(f"{algorithm.name}: {failure.error}" for algorithm, _, failure in shown)


def _outcomes(result: Result) -> list[Outcome]:
    return [fold.outcome for fold in result.measurement.folds if isinstance(fold, ScoredFold)]
