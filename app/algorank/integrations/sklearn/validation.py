"""Cross-validates candidates with the function that scikit-learn's own searches use for a fold."""

import time
import warnings
from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from itertools import islice
from math import isfinite, nan
from typing import Any

import numpy as np
from sklearn import config_context, get_config
from sklearn.base import clone
from sklearn.model_selection._validation import _fit_and_score
from sklearn.utils.parallel import Parallel, delayed

from algorank.errors import InvalidInput
from algorank.integrations.sklearn.callbacks import Step
from algorank.integrations.sklearn.candidates import Candidate, Pipelines, Settings
from algorank.integrations.sklearn.scoring import MetricMatch
from algorank.records import Algorithm
from algorank.runner.loop import Evaluator
from algorank.runner.preparation import PreparedFold, PreparedFolds
from algorank.runner.splits import Split, sample_split
from algorank.runner.trials import Fold, Measurement, Trial
from algorank.runner.validation import check_pace

Outcome = dict[str, Any]  # what `_fit_and_score` returns
_UNHEARD = Step()


class ErrorScore(float):
    """Tells `error_score` from a real score of that value, which a history would keep."""


@dataclass(frozen=True)
class ScoredFold(Fold):
    outcome: Outcome = field(kw_only=True)


@dataclass(frozen=True, eq=False)
class CrossValidation:
    """The runner's `Objective` on the user's own rows, labels and scorers."""

    candidates: Pipelines | Settings
    X: Any
    y: Any
    splits: Sequence[Split]
    labels: np.ndarray | None  # to stratify a sample by
    seed: int
    match: MetricMatch
    options: Mapping[str, Any]  # of `_fit_and_score`: the scorer, and the same for every fold
    prepared: PreparedFolds | None  # None if a scorer must see the pipeline and the user's rows
    config: Mapping[str, Any] = field(default_factory=get_config)  # for a child process

    def configuration(self, algorithm: Algorithm) -> Candidate:
        return self.candidates.build(algorithm)

    def params(self, algorithm: Algorithm) -> dict[str, Any]:
        """As `cv_results_` lists them."""
        try:
            return self.configuration(algorithm).params
        except InvalidInput:
            return self.candidates.label(algorithm)

    def splits_for(self, sample_size: int | None) -> Sequence[Split]:
        if sample_size is None:
            return self.splits
        return [sample_split(self.splits[0], self.labels, sample_size, self.seed)]

    def fits(
        self, candidate: Candidate, sample_size: int | None, step: Step = _UNHEARD
    ) -> Iterator[Any]:
        """A job for joblib for each fold. Read its outcome with `fold`."""
        splits, description = self.splits_for(sample_size), candidate.description
        for number, (train, test) in enumerate(splits):
            estimator = clone(candidate.estimator)
            options = {
                "train": train,
                "test": test,
                "parameters": None if description else candidate.params,
                "fit_params": candidate.fit_params,
                "split_progress": (number, len(splits)),
                "return_times": True,
                **self.options,
                **step.fold(),
            }
            if description is None:
                yield delayed(_fit_and_score)(estimator, self.X, self.y, **options)
            elif self.prepared is None:
                yield delayed(_fit_described)(estimator, self.X, self.y, **options)
            else:
                fold = self.prepared.get(
                    description, estimator, (train, test), (sample_size, number)
                )
                yield delayed(_fit_prepared)(estimator, fold, self.y, **options)

    def fold(self, outcome: Outcome) -> ScoredFold:
        scores, seconds = outcome["test_scores"], (outcome["fit_time"], outcome["score_time"])
        score_error = outcome.pop("score_error", None)
        if error := outcome["fit_error"]:
            return ScoredFold(nan, *seconds, error=_cause(error), outcome=outcome)
        score = self.match.main_score(scores)
        if isinstance(score, ErrorScore):
            error = _cause(score_error) if score_error else "Scoring failed, as a warning says."
        elif not isfinite(score):
            error = f"A fold scored {score}."
        if error:
            return ScoredFold(nan, *seconds, error=error, outcome=outcome)
        several = scores.items() if isinstance(scores, dict) else ()
        real = {key: value for key, value in several if not isinstance(value, ErrorScore)}
        metrics = self.match.further_metrics(real)
        self.match.check_ranges(score, metrics)
        return ScoredFold(float(score), *seconds, metrics, outcome=outcome)

    def cross_validate(
        self, candidate: Candidate, sample_size: int | None, seconds: float
    ) -> list[Fold]:
        deadline, folds = time.monotonic() + seconds, list[Fold]()
        with config_context(**self.config), Parallel(n_jobs=1) as in_turn:
            count = len(self.splits_for(sample_size))
            for fit in self.fits(candidate, sample_size):
                check_pace(folds, count, deadline)
                folds += map(self.fold, in_turn([fit]))
        return folds

    def fit(self, candidate: Candidate, step: Step = _UNHEARD) -> Any:
        estimator, data = (
            clone(candidate.estimator),
            (self.X,) if self.y is None else (self.X, self.y),
        )
        if candidate.description:
            with config_context(**self.config), warnings.catch_warnings(action="ignore"):
                return estimator.fit(*data, **candidate.fit_params)
        estimator.set_params(**clone(candidate.params, safe=False))
        with step.passed_to(estimator):
            estimator.fit(*data, **candidate.fit_params)
        return estimator


class BatchEvaluator(Evaluator):
    """Gives joblib the folds of several trials at once, so that each of its workers has one.

    Unlike trials that overlap, batches give the same search every time. What a fold raises is the
    caller's, since `error_score` has settled which errors to catch.
    """

    def __init__(
        self, validation: CrossValidation, parallel: Parallel, size: int, step: Step
    ) -> None:
        self._validation, self._parallel, self._size = validation, parallel, size
        self._step = step
        self._batch: dict[Future[Measurement], tuple[Candidate, int | None]] = {}

    @property
    def workers(self) -> int:
        return self._size

    def submit(self, trial: Trial) -> Future[Measurement]:
        ended: Future[Measurement] = Future()
        try:
            candidate = self._validation.configuration(trial.algorithm)
        except InvalidInput as refusal:
            ended.set_result(Measurement.refused(refusal))
        else:
            self._batch[ended] = candidate, trial.sample_size
        return ended

    def wait(self, running: Collection[Future[Measurement]]) -> None:
        if any(future.done() for future in running):
            return
        validation, batch, self._batch = self._validation, self._batch, {}
        fits = (fit for test in batch.values() for fit in validation.fits(*test, self._step))
        folds = map(validation.fold, self._parallel(fits))
        for ended, (_, sample_size) in batch.items():
            count = len(validation.splits_for(sample_size))
            ended.set_result(Measurement.of(list(islice(folds, count))))


def _fit_described(*args: Any, **options: Any) -> Outcome:
    """The user did not choose a described estimator, and can do nothing about its warnings."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        outcome = _fit_and_score(*args, **options)
    messages = (str(warning.message) for warning in caught)
    failure = next((text for text in messages if text.startswith("Scoring failed")), None)
    return {**outcome, "score_error": failure}


def _fit_prepared(pipeline: Any, fold: PreparedFold, y: Any, **options: Any) -> Outcome:
    """Only the pipeline's last step, on rows that have been through the others."""
    rows = np.empty((len(y), fold.train.shape[1]))
    rows[options["train"]], rows[options["test"]] = fold.train, fold.test
    outcome = _fit_described(pipeline[-1:], rows, y, **options)
    return {**outcome, "fit_time": fold.seconds + outcome["fit_time"]}


def _cause(traceback: str) -> str:
    """The exception's own lines, which follow the indented ones of the last frame."""
    lines = traceback.strip().splitlines()
    last_frame = max((n for n, line in enumerate(lines) if line.startswith('  File "')), default=0)
    return " ".join(line for line in lines[last_frame:] if not line.startswith(" ")).strip()
