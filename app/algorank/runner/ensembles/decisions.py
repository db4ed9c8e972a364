"""From probabilities to classes. The likeliest class is the best answer only for accuracy."""

import numpy as np

from algorank.runner.predictions import Scoring

_POWERS = (0.0, 0.25, 0.5, 0.75)


def class_factors(
    scoring: Scoring, y: np.ndarray, chances: np.ndarray, weights: np.ndarray | None
) -> np.ndarray:
    """The answer is the class whose probability, times its factor, is largest."""
    count = len(scoring.classes)
    weights = np.ones(len(y)) if weights is None else weights
    if scoring.name == "f1" and count == 2:
        is_positive = np.arange(2) == scoring.positive
        threshold = _f1_threshold(y == scoring.positive, chances[:, scoring.positive], weights)
        return np.where(is_positive, 1 - threshold, threshold)
    sizes = np.bincount(y, weights / weights.mean(), count).clip(1)
    if scoring.name == "balanced_accuracy":
        return 1 / sizes
    if scoring.name in ("f1", "f1_macro"):
        choices = [sizes**-power for power in _POWERS]
        return max(choices, key=lambda f: scoring(y, chances, weights, decide(chances, f)))
    return np.ones(count)


def decide(chances: np.ndarray, factors: np.ndarray) -> np.ndarray:
    return (chances * factors).argmax(axis=1)


def _f1_threshold(is_positive: np.ndarray, chances: np.ndarray, weights: np.ndarray) -> float:
    """Half of the best F1 (Lipton, Elkan and Narayanaswamy, 2014): steadier than its own cut."""
    order = np.argsort(-chances, kind="stable")
    found, chosen = np.cumsum((is_positive * weights)[order]), np.cumsum(weights[order])
    is_cut = np.append(np.diff(chances[order]) < 0, True)
    return float((found / (chosen + found[-1]))[is_cut].max()) or 0.5
