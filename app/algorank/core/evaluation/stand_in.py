"""What a past study is taken to have measured at a point that it never ran."""

import numpy as np
from scipy.spatial.distance import cdist
from scipy.stats import rankdata
from sklearn.ensemble import ExtraTreesRegressor

from algorank.core.arrays import Floats, Ints
from algorank.core.evaluation.measures import spearman
from algorank.core.spaces.cube import Cube, Parameters
from algorank.core.spaces.space import Categorical, is_number

TREES = 32
CHECKING_FOLDS = 5
MOST_TRIALS = 1000  # that the trees see


class StandIn:
    """Answers with the study's nearest trial, where parameters count by their importance there.

    So every answer is a real result of this study, and none is above its best. It knows no other
    study, and shares no model with the search. A mean over neighbours would pull the best regions
    down, so that a search seldom seems to match the study. Offering only the points that were run
    would credit any search with the study's work. docs/benchmarks/spaces.md has the figures.

    Parameters
    ----------
    points : array of shape (t, p)
        The study's trials, in the cube.
    merits : array of shape (t,)
        Higher is better. Only their order matters.
    """

    def __init__(self, cube: Cube, points: Floats, merits: Floats) -> None:
        self._cube, self._features, self._ranks = cube, cube.features(points), rankdata(merits)
        self._scales = _scales(self._features, self._ranks)
        is_set = ~np.isnan(points)
        self._tried = {
            column: points[is_set[:, column], column]
            for column, name in enumerate(cube.names)
            if isinstance(each := cube.space.root[name], Categorical)
            and not all(map(is_number, each.choices))
            and is_set[:, column].any()
        }

    def trial_for(self, parameters: Parameters) -> int | None:
        """None if the point has a choice that the study never made, for nothing is like it."""
        [point] = encoded = self._cube.encode([parameters])
        for column, tried in self._tried.items():
            if not np.isnan(point[column]) and point[column] not in tried:
                return None
        return int(_nearest(self._cube.features(encoded), self._features, self._scales)[0])

    def accuracy(self) -> float:
        """Spearman's correlation of the trials with their stand-ins, under cross-validation."""
        features, ranks = self._features, self._ranks
        order, answers = np.random.default_rng(0).permutation(len(ranks)), np.empty(len(ranks))
        for asked in np.array_split(order[:MOST_TRIALS], CHECKING_FOLDS):
            seen = np.setdiff1d(order, asked)
            scales = _scales(features[seen], ranks[seen])
            answers[asked] = ranks[seen][_nearest(features[asked], features[seen], scales)]
        asked = order[:MOST_TRIALS]
        return spearman(rankdata(ranks[asked]), rankdata(answers[asked]))


def _scales(features: Floats, ranks: Floats) -> Floats:
    """The roots of the importances in extremely randomised trees."""
    some = np.random.default_rng(0).permutation(len(ranks))[:MOST_TRIALS]
    trees = ExtraTreesRegressor(TREES, random_state=0).fit(features[some], ranks[some])
    return np.sqrt(trees.feature_importances_ + 1e-6)


def _nearest(queries: Floats, features: Floats, scales: Floats) -> Ints:
    return cdist(queries * scales, features * scales).argmin(1)
