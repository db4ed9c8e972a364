"""One method's measures on every held-out dataset, before any averaging."""

from collections import defaultdict

import numpy as np

from algorank.core.arrays import Floats
from algorank.core.evaluation import measures
from algorank.core.evaluation.recording import Recording
from algorank.core.evaluation.replay import Trace
from algorank.core.evaluation.report import LossCurve, UsedSettings
from algorank.core.history import History
from algorank.core.method import Prediction

MOST_TESTS_DRAWN = 50


class Scorecard:
    def __init__(self, history: History, settings: UsedSettings) -> None:
        n, most_candidates = len(history.datasets), int(history.known.sum(1).max())
        # By measure, one value per dataset; NaN where there is none.
        self.values: dict[str, Floats] = defaultdict(lambda: np.full(n, np.nan))
        self.fit_seconds: list[float] = []
        self.warnings: list[str] = []
        self.error: str | None = None
        self.tests_needed = min(most_candidates, settings.max_tests, MOST_TESTS_DRAWN)
        self._tolerance = settings.tolerance
        self._tests = np.arange(1, self.tests_needed + 1)
        self._fractions = measures.time_grid(most_candidates)
        self._by_tests: list[Floats] = []
        self._by_time: list[Floats] = []

    def add_ranking(self, row: int, recording: Recording, prediction: Prediction) -> None:
        for name, value in measures.judge_ranking(recording, prediction, self._tolerance).items():
            self.values[name][row] = value
        self.warnings += prediction.warnings

    def add_session_by_tests(self, row: int, trace: Trace) -> None:
        self.values["mean_loss"][row] = measures.mean_loss(trace)
        self.values["final_loss"][row] = trace.losses[-1]
        self._by_tests.append(trace.loss_by_tests(self._tests))

    def add_session_by_time(self, row: int, trace: Trace) -> None:
        self.values["mil"][row] = measures.mean_interval_loss(trace)
        self.values["share"][row] = measures.share(trace, self._tolerance)
        self._by_time.append(trace.loss_by_time(self._fractions * trace.recording.total_seconds))

    @property
    def loss_by_tests(self) -> LossCurve | None:
        return _mean_curve(self._tests.astype(np.float64).tolist(), self._by_tests)

    @property
    def loss_by_time(self) -> LossCurve | None:
        return _mean_curve((100 * self._fractions).tolist(), self._by_time)


def _mean_curve(x: list[float], losses: list[Floats]) -> LossCurve | None:
    return LossCurve(x=x, loss=np.mean(losses, 0).tolist()) if losses else None
