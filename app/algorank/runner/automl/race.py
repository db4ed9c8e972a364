"""A search's tests as its children run them: folds until the test has lost, with their models."""

import contextlib
import pickle
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import inf
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline
from threadpoolctl import threadpool_limits

from algorank.runner.learners.base import Learner
from algorank.runner.predictions import predict
from algorank.runner.validation import PredictedFold, Validation, check_pace, out_of_fold

TIMED_ROWS = 1000
_KEPT_BYTES = 32 << 20  # of a test's models; the first fold's is always kept
_LOST_BY = 1.5  # standard errors
_FEWEST_ROWS_TO_LOSE = 100


@dataclass(frozen=True)
class RacedFold(PredictedFold):
    """The model is a pickle, which the parent opens only if it joins the ensemble."""

    model: bytes | None = field(kw_only=True, repr=False)
    settled: Mapping[str, Any] = field(kw_only=True)  # what the fit found, such as its rounds
    predict_seconds: float = field(kw_only=True)  # for `TIMED_ROWS`; 0 unless it was asked for


@dataclass(frozen=True, eq=False)
class Rival:
    """A test has lost once it is clear that a `share` of it would make this model worse."""

    errors: np.ndarray
    share: float


class Race(Validation):
    def cross_validate(
        self,
        estimator: Mapping[str, Any],
        sample_size: int | None = None,
        seconds: float = inf,
        *,
        fit_seconds: float = inf,
        rival: Rival | None = None,
        times_predictions: bool = False,
        threads: int = 1,
    ) -> Sequence[RacedFold]:
        limit, count = time.monotonic() + seconds, self.fold_count(sample_size)
        folds: list[RacedFold] = []
        kept_bytes = 0
        with threadpool_limits(threads) if threads > 1 else contextlib.nullcontext():
            for fold, model in self.folds(estimator, sample_size, fit_seconds):
                saved = pickle.dumps(model) if kept_bytes < _KEPT_BYTES else None
                kept_bytes += len(saved or b"")
                folds.append(
                    RacedFold(
                        **vars(fold),
                        model=saved,
                        settled=model[-1].settled() if isinstance(model[-1], Learner) else {},
                        predict_seconds=self._time(model) if times_predictions else 0.0,
                    )
                )
                if rival and len(folds) < count and self._has_lost(folds, rival):
                    break
                check_pace(folds, count, limit)
        return folds

    def _has_lost(self, folds: Sequence[RacedFold], rival: Rival) -> bool:
        predicted = out_of_fold(folds)
        if len(predicted) < _FEWEST_ROWS_TO_LOSE:
            return False
        loss, theirs = self.loss.take(slice(len(predicted))), rival.errors[: len(predicted)]
        mixed = theirs + rival.share * (loss.errors(predicted) - theirs)
        harm = (loss.of_rows(mixed) - loss.of_rows(theirs)) * loss.weights
        return bool(harm.mean() > _LOST_BY * harm.std() / len(harm) ** 0.5)

    def _time(self, model: Pipeline) -> float:
        rows = self.problem.X.iloc[np.resize(self.test_rows, TIMED_ROWS)]
        started = time.monotonic()
        predict(model[-1], np.asarray(model[0].transform(rows)), len(self.classes))
        return time.monotonic() - started
