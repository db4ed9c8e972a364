"""The history's scores without gaps, and a session's results laid beside them."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.linalg import block_diag

from algorank.core.arrays import Floats, Ints, known_mean
from algorank.core.curves.samples import Samples
from algorank.core.curves.table import CurveTable
from algorank.core.history import History
from algorank.core.method import State
from algorank.core.query import Outcome
from algorank.core.strategies.planning.comparison import Comparison
from algorank.core.strategies.planning.completion import complete
from algorank.core.strategies.planning.scale import ScoreScale

FACTORS = 16
MOST_SAMPLES = 32
# Variances, in the squared units of `ScoreScale`.
NOISE = 0.1  # of one result
SAMPLE_NOISE = 0.2  # of a score on a sample
UNKNOWN_CURVE = 1.0  # more where the history has no curve to lay beside it
OFFSET = 1.0


class ScoreTable:
    def __init__(self, history: History, state: State) -> None:
        self.history = history
        self.scale = ScoreScale(**state["scale"])
        self.units: Floats = state["units"]  # (n, m)
        self._worst = self.units.min(1)

    @staticmethod
    def learn(history: History, descriptions: Floats) -> State:
        scale = ScoreScale.learn(history)
        units = complete(scale.to_units(history.scores), descriptions, FACTORS)
        return {"scale": dict(vars(scale)), "units": units.astype(np.float32)}

    def compare(self, outcomes: Sequence[Outcome], samples: Samples | None) -> Comparison:
        past = self.units.T[[outcome.algorithm for outcome in outcomes]].astype(np.float64)
        new = self.scale.to_units(np.array([outcome.score for outcome in outcomes]))
        gaps = new[:, None] - past
        if (failed := np.isnan(new)).any():
            gaps[failed] = self._failure_units(gaps[~failed]) - past[failed]
        noise = NOISE * np.eye(len(outcomes))
        if samples:
            points, sampled, sample_noise = self._last_points(samples)
            past, gaps = np.vstack([past, points]), np.vstack([gaps, sampled[:, None] - points])
            noise = block_diag(noise, sample_noise)
        return Comparison(past, gaps, noise, OFFSET)

    @cached_property
    def curves(self) -> CurveTable:
        return CurveTable(self.history)

    def _failure_units(self, gaps_of_successes: Floats) -> Floats:
        """What a failure counts as: the penalty, or the worst score to be expected here."""
        if self.history.failure_score is not None:
            return self.scale.to_units(self.history.failure_score)
        return self._worst + gaps_of_successes.sum(0) / max(len(gaps_of_successes), 1)

    def _last_points(self, samples: Samples) -> tuple[Floats, Floats, Floats]:
        """The ends of the highest curves: on past datasets, on the new one, and their noise."""
        scores, sizes = samples.last(samples.score), samples.last(samples.size)
        kept = np.argsort(-scores, kind="stable")[:MOST_SAMPLES]
        algorithms: Ints = samples.algorithms[kept]
        points = self.scale.to_units(self.curves.scores(algorithms, sizes[kept], hold_ends=True))
        full, lacking = self.units[:, algorithms], np.isnan(points)
        points = np.where(lacking, full - known_mean(full - points, 0, default=0), points)
        # Without past curves, it is unknown how far all samples fall short, and how far each does.
        unknown = np.sqrt(UNKNOWN_CURVE * lacking.mean(0))
        noise = np.diag(SAMPLE_NOISE + unknown**2) + 4 * np.outer(unknown, unknown)
        return points.T, self.scale.to_units(scores[kept]), noise
