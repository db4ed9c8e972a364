"""The score that a search's model can be expected to get on new rows.

The best of many scores flatters, and so does that of an ensemble on the rows that chose it. So the
choice is itself cross-validated: each part of the out-of-fold rows is predicted by the ensemble and
the decision rule that the other parts choose.
"""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd

from algorank.runner.automl.leaderboard import Leaderboard
from algorank.runner.automl.race import Race
from algorank.runner.ensembles.decisions import class_factors, decide

_PARTS, _BLOCKS = 5, 20


@dataclass(frozen=True)
class Estimate:
    """Scores are the scorer's, so higher is better."""

    score: float
    standard_error: float
    baseline: float
    beats_baseline: bool  # by two standard errors of the difference


@dataclass(frozen=True, eq=False)
class _Answers:
    predicted: np.ndarray
    decided: np.ndarray | None


def estimate(race: Race, board: Leaderboard) -> Estimate:
    blocks = _blocks(race)
    with warnings.catch_warnings(action="ignore"):
        constant = _constant(race)
        ours = _cross_validated(race, board, blocks % _PARTS) if board.members else constant
        fold = np.repeat(np.arange(len(race.splits)), [len(test) for _, test in race.splits])
        score, baseline = (
            float(np.nanmean([_score(race, answers, fold == k) for k in range(len(race.splits))]))
            for answers in (ours, constant)
        )
        without_block = np.array(
            [[_score(race, a, blocks != b) for a in (ours, constant)] for b in np.unique(blocks)]
        )
        error, of_lead = _jackknife(without_block[:, 0]), _jackknife(np.diff(without_block)[:, 0])
    return Estimate(score, error, baseline, score - baseline > 2 * of_lead)


def factors_for(
    race: Race, predicted: np.ndarray, rows: np.ndarray | slice = slice(None)
) -> np.ndarray:
    """The decision rule that these out-of-fold rows choose. Empty for regression."""
    if predicted.ndim == 1:
        return np.array([])
    return class_factors(race.score, race.loss.y[rows], predicted[rows], race.loss.weights[rows])


def constant_guess(race: Race, rows: np.ndarray) -> np.ndarray:
    """From these rows: the classes' shares, the mean, or for absolute errors the median."""
    y, weights = race.y[rows], race.weights(rows)
    if len(race.classes):
        counts = np.bincount(y, weights, len(race.classes))
        return counts / counts.sum()
    if race.loss.kind == "absolute":
        return np.quantile(y, 0.5, weights=weights, method="inverted_cdf")
    return np.average(y, weights=weights)


def _constant(race: Race) -> _Answers:
    guesses = [constant_guess(race, train) for train, _ in race.splits]
    predicted = np.repeat(guesses, [len(test) for _, test in race.splits], axis=0)
    if predicted.ndim == 1:
        return _Answers(predicted, None)
    is_binary_f1 = race.scoring == "f1" and len(race.classes) == 2
    always_positive = np.full(len(predicted), race.score.positive)
    return _Answers(predicted, always_positive if is_binary_f1 else None)


def _cross_validated(race: Race, board: Leaderboard, parts: np.ndarray) -> _Answers:
    predicted = np.empty_like(board.candidates[0].predicted)
    decided = np.empty(len(predicted), int) if predicted.ndim == 2 else None
    for part in np.unique(parts):
        held_out = parts == part
        choosing = ~held_out
        weights = zip(board.candidates, board.weights(choosing), strict=True)
        mixed = np.asarray(sum(weight * each.predicted for each, weight in weights if weight))
        predicted[held_out] = mixed[held_out]
        if decided is not None:
            decided[held_out] = decide(mixed[held_out], factors_for(race, mixed, choosing))
    return _Answers(predicted, decided)


def _blocks(race: Race) -> np.ndarray:
    """Of the out-of-fold rows. Rows of one group are not independent, so they share a block."""
    groups, rows = race.problem.groups, race.test_rows
    units = np.arange(len(rows)) if groups is None else pd.factorize(groups[rows])[0]
    if not units.any():
        units = np.arange(len(rows))
    return np.random.default_rng(race.seed).permutation(units.max() + 1)[units] % _BLOCKS


def _score(race: Race, answers: _Answers, rows: np.ndarray) -> float:
    decided = None if answers.decided is None else answers.decided[rows]
    loss = race.loss.take(rows)
    return race.score.of_part(loss.y, answers.predicted[rows], loss.weights, decided)


def _jackknife(scores: np.ndarray) -> float:
    """The standard error, from the scores with one block left out."""
    scores = scores[np.isfinite(scores)]
    return float(np.sqrt((len(scores) - 1) * scores.var())) if len(scores) > 1 else 0.0
