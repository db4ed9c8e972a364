"""What rankers learn to predict: comparable scores (§5.2.2), in a matrix without gaps."""

from functools import partial
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from algorank.core.arrays import Floats, known_max, known_mean
from algorank.core.history import History
from algorank.core.learners.imputation import fill_additively
from algorank.core.scales import a3r_scores, min_max, rank_merit

Normalization = Annotated[
    Literal["none", "rank", "minmax", "zscore"],
    Field(description="How each dataset's scores are made comparable with the others'."),
]

EXACT_COLUMNS = 256  # a tree splits on the principal components of more algorithms than this
WIDEST_SPREAD = 0.9  # a quantile over the datasets

# Shrinkage keeps an algorithm with few results near the middle.
_filled = partial(fill_additively, shrinkage=1.0, centre=False)


def rank_targets(history: History, q: float = 0.0) -> Floats:
    """Ranks as merits around 0. An unknown one is the algorithm's usual merit."""
    return centre_rows(_filled(rank_merit(a3r_scores(history, q), history.failed)))


def normalized_targets(history: History, normalize: Normalization) -> Floats:
    if normalize == "rank":
        return rank_targets(history)
    if normalize == "none":
        return _filled(history.scores)
    scaled = _filled(min_max(history.scores))
    return scaled if normalize == "minmax" else standardize_rows(scaled)


def score_scales(history: History, targets: Floats) -> Floats:
    """Shape (n, 2): the level and slope that turn each row of centred targets back into scores."""
    scores, centred = _filled(history.scores), centre_rows(targets)
    slopes = (centre_rows(scores) * centred).sum(1) / np.maximum((centred**2).sum(1), 1e-12)
    return np.column_stack([scores.mean(1), slopes])


def score_limits(history: History) -> list[float]:
    """The lowest and highest score seen. No prediction leaves them: the metric may end there."""
    return [float(np.nanmin(history.scores)), float(np.nanmax(history.scores))]


def to_scores(predicted: Floats, scales: Floats) -> Floats:
    """Undo the normalisation of a vector or of a matrix's rows, given their `score_scales`."""
    centred = predicted - predicted.mean(-1, keepdims=True)
    return scales[..., :1] + np.maximum(scales[..., 1:], 0) * centred


def stake_targets(history: History, ranks: Floats) -> Floats:
    """`rank_targets` plus the scores at an equal spread: a large loss weighs more than a near tie.

    The datasets with the widest spread of scores are scaled down to that of the others, since one
    of them could otherwise outweigh all the rest.
    """
    gaps: Floats = history.scores - known_max(history.scores, 1)[:, None]
    gaps -= known_mean(gaps, 1)[:, None]
    spreads = np.sqrt(known_mean(gaps**2, 1))
    if not spreads.any():
        return ranks
    widest = np.quantile(spreads[spreads > 0], WIDEST_SPREAD, method="lower")
    gaps /= np.maximum(spreads, widest)[:, None]
    gaps = centre_rows(_filled(gaps))
    gaps *= ranks.std() / gaps.std()
    gaps += ranks
    return gaps


def centre_rows(matrix: Floats) -> Floats:
    return matrix - matrix.mean(1, keepdims=True)


def standardize_rows(matrix: Floats) -> Floats:
    """Mean 0 and deviation 1 in each row of values near 1 in size. A row of ties becomes 0."""
    centred = centre_rows(matrix)
    deviations = centred.std(1, keepdims=True)
    centred /= np.where(deviations > 1e-9, deviations, np.inf)
    return centred


def pooled(weights: Floats, targets: Floats) -> Floats:
    """The weighted sum of rows of normalised targets, rounded so that equal merits tie exactly."""
    return np.round(weights @ targets, 10)
