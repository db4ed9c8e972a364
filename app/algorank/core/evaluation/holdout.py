"""Fit on some datasets and judge on the others. A fit sees the training rows and nothing else."""

import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from algorank.core.arrays import Ints, Mask
from algorank.core.evaluation.baselines import (
    SingleBest,
    oracle_by_tests,
    oracle_by_time,
    oracle_ranking,
)
from algorank.core.evaluation.folds import held_out, splits, training_history
from algorank.core.evaluation.measures import usual_tolerance
from algorank.core.evaluation.recording import Recording
from algorank.core.evaluation.replay import simulate
from algorank.core.evaluation.report import BacktestSettings
from algorank.core.evaluation.scorecard import Scorecard
from algorank.core.explain import explain
from algorank.core.history import History
from algorank.core.method import (
    Options,
    Progress,
    Ranker,
    ignore_progress,
)
from algorank.core.model import Model
from algorank.core.query import Search

# A strategy's step reads about every cell of the history. Replays get this many reads per method.
REPLAY_CELL_READS = 5e10
FEWEST_REPLAYS = 20

Fit = Callable[[History], Model]


class Holdout:
    """Judges any number of methods on the same folds and the same replayed datasets."""

    def __init__(
        self,
        history: History,
        assignment: Ints,
        settings: BacktestSettings | None = None,
        forward: bool = False,
    ) -> None:
        self.history, self.assignment, self._forward = history, assignment, forward
        self._held_out = np.flatnonzero(held_out(assignment, forward))
        self.settings = (settings or BacktestSettings()).resolved(usual_tolerance(history))
        self.replayed = self._affordable_replays()

    def method(
        self,
        name: str,
        options: Mapping[str, Any] | None = None,
        progress: Progress = ignore_progress,
    ) -> Scorecard:
        reached = 0.0

        def fit(training: History) -> Model:
            # Reports during a fit too, which is when a caller can cancel a long one.
            return Model.fit(training, name, options, lambda _: progress(reached))

        def advance(share: float) -> None:
            nonlocal reached
            reached = share
            progress(share)

        return self.judge(fit, advance)

    def judge(self, fit: Fit, progress: Progress = ignore_progress) -> Scorecard:
        card = Scorecard(self.history, self.settings)
        done = 0
        for training, rows in splits(self.assignment, self._forward):
            seen = training_history(self.history, training)
            began = time.perf_counter()
            model = fit(seen)
            card.fit_seconds.append(time.perf_counter() - began)
            card.warnings += model.method.warnings()
            for row in rows:
                self._judge_dataset(model, row, card)
                done += 1
                progress(done / len(self._held_out))
        return card

    def single_best(self) -> Scorecard:
        return self.judge(lambda training: Model(SingleBest(training, Options(), {})))

    def oracle(self) -> Scorecard:
        card = Scorecard(self.history, self.settings)
        for row in self._held_out.tolist():
            recording = Recording(self.history, row)
            if self.settings.rankings:
                card.add_ranking(row, recording, oracle_ranking(recording))
            if self.settings.sessions and self.replayed[row]:
                card.add_session_by_tests(row, oracle_by_tests(recording))
                if recording.timed:
                    card.add_session_by_time(row, oracle_by_time(recording))
        return card

    def _judge_dataset(self, model: Model, row: int, card: Scorecard) -> None:
        settings, recording = self.settings, Recording(self.history, row)
        # A pure strategy ranks by proposing, which costs as much as a replay.
        if settings.rankings and (isinstance(model.method, Ranker) or self.replayed[row]):
            answer = explain(model, recording.query(settings.curve_sizes), recording.candidates)
            card.add_ranking(row, recording, answer.prediction)
        if not (settings.sessions and self.replayed[row]):
            return
        # Both replays put the same query, so the model's work on it is done once.
        start = Search(
            recording.query(), recording.candidates, allow_samples=settings.allow_samples
        )
        replay = partial(simulate, recording=recording, workers=settings.workers, until_best=True)
        card.add_session_by_tests(row, replay(model.propose, start, max_tests=card.tests_needed))
        if recording.timed:
            by_time = replace(start, cost="seconds")
            card.add_session_by_time(
                row, replay(model.propose, by_time, max_tests=settings.max_tests)
            )

    def _affordable_replays(self) -> Mask:
        n, m = self.history.scores.shape
        reads = n * m * min(m, self.settings.max_tests)
        count = max(int(REPLAY_CELL_READS / reads), FEWEST_REPLAYS)
        places = np.random.default_rng(self.settings.seed).permutation(len(self._held_out))
        return np.isin(np.arange(n), self._held_out[places < count])
