"""The tests of a search, with their out-of-fold predictions, and the best ensemble of them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from math import inf
from statistics import fmean
from typing import cast

import numpy as np

from algorank.records import Algorithm
from algorank.runner.automl.race import Race, RacedFold, Rival
from algorank.runner.ensembles.selection import select
from algorank.runner.trials import Measurement, Result
from algorank.runner.validation import out_of_fold

_MOST_BYTES, _MOST_CANDIDATES = 1 << 30, 300
_TRIAL_SHARE = 0.15  # of an ensemble, which a test must be worth to go on


@dataclass(frozen=True, eq=False)
class Candidate:
    """A test that ran all folds, and so may join the ensemble."""

    result: Result
    folds: Sequence[RacedFold] = field(repr=False)
    errors: np.ndarray = field(repr=False)
    loss: float

    @property
    def algorithm(self) -> Algorithm:
        return self.result.algorithm

    @property
    def predicted(self) -> np.ndarray:
        return out_of_fold(self.folds)

    @property
    def fit_seconds(self) -> float:
        """Of one fold."""
        return fmean(fold.fit_seconds for fold in self.folds)

    @property
    def predict_seconds(self) -> float:
        return min(fold.predict_seconds for fold in self.folds)

    @property
    def nbytes(self) -> int:
        return sum(fold.predicted.nbytes + len(fold.model or b"") for fold in self.folds)


class Leaderboard:
    """`members` are the weights of the best ensemble so far, the largest first.

    Without `ensemble` it has one member, the test with the best score. Together the members predict
    in at most `predict_seconds`.
    """

    def __init__(self, race: Race, ensemble: bool, predict_seconds: float = inf) -> None:
        self._race, self.ensemble, self.predict_seconds = race, ensemble, predict_seconds
        self.results: list[Result] = []
        self.candidates: list[Candidate] = []
        self.members: dict[Candidate, float] = {}
        self.quickest = inf  # of the tests that predict too slowly

    @property
    def best(self) -> Result | None:
        """The best single test."""
        results = (candidate.result for candidate in self.candidates)
        return max(results, key=_score, default=None)

    @property
    def bags(self) -> bool:
        """Whether a member may be the mean of several fits. Those of earlier periods are stale."""
        return self.ensemble and self.predict_seconds == inf and self._race.problem.times is None

    def add(self, algorithm: Algorithm, sample_size: int | None, measurement: Measurement) -> None:
        folds = cast(Sequence[RacedFold], measurement.folds)
        is_whole = len(folds) == len(self._race.splits)
        if measurement.status == "ok" and not (is_whole or sample_size):
            measurement = replace(measurement, status="pruned")
        result = Result(algorithm, sample_size, measurement.plain())
        self.results.append(result)
        if is_whole:
            errors = self._race.loss.errors(out_of_fold(folds))
            self._admit(Candidate(result, folds, errors, float(self._race.loss.mean(errors))))

    def rival(self) -> Rival | None:
        if not self.members:
            return None
        errors = sum(weight * member.errors for member, weight in self.members.items())
        return Rival(np.asarray(errors), _TRIAL_SHARE if self.ensemble else 1.0)

    def weights(self, rows: np.ndarray | None = None) -> np.ndarray:
        """Of the `candidates`, as chosen on these of the out-of-fold rows, or on all."""
        chosen = slice(None) if rows is None else rows
        loss = self._race.loss.take(chosen)
        if self.ensemble:
            errors = np.stack([candidate.errors[chosen] for candidate in self.candidates])
            costs = np.array([candidate.predict_seconds for candidate in self.candidates])
            return select(loss.additions(errors), costs, self.predict_seconds)
        scores = [
            _score(each.result)
            if rows is None
            else self._race.score.of_part(loss.y, each.predicted[rows], loss.weights)
            for each in self.candidates
        ]
        return (np.arange(len(scores)) == np.nan_to_num(scores, nan=-inf).argmax()).astype(float)

    def _admit(self, candidate: Candidate) -> None:
        if candidate.predict_seconds > self.predict_seconds:
            self.quickest = min(self.quickest, candidate.predict_seconds)
            return
        self.candidates = [*self._with_room(), candidate]
        ranked = sorted(zip(self.candidates, self.weights(), strict=True), key=lambda m: -m[1])
        self.members = {member: float(weight) for member, weight in ranked if weight}

    def _with_room(self) -> list[Candidate]:
        """The candidates, less the worst ones where they take too much memory."""
        best, kept = self.best, list(self.candidates)
        spare = [each for each in kept if each not in self.members and each.result is not best]
        spare.sort(key=lambda each: each.loss)
        while spare and (
            len(kept) >= _MOST_CANDIDATES or sum(c.nbytes for c in kept) > _MOST_BYTES
        ):
            kept.remove(spare.pop())
        return kept


def _score(result: Result) -> float:
    return cast(float, result.measurement.score)
