"""One search from start to end: its folds, its session, its tests and its model."""

import contextlib
import time
import warnings
from concurrent.futures import wait
from functools import partial
from math import ceil, inf, isfinite

import numpy as np
import psutil

from algorank.core.goal import sign_of
from algorank.core.metric_names import known_metric
from algorank.core.novelty import UNLIKE
from algorank.errors import AlgorankError, InvalidInput
from algorank.interface.recommender import Recommender
from algorank.metafeatures import Problem, extract
from algorank.runner.automl.choices import first_tests, runnable_algorithms, suited_algorithms
from algorank.runner.automl.estimate import constant_guess, estimate
from algorank.runner.automl.final_model import FinalModel
from algorank.runner.automl.leaderboard import Leaderboard
from algorank.runner.automl.outcome import Member, Outcome, StopReason
from algorank.runner.automl.protocol import choose_protocol
from algorank.runner.automl.race import TIMED_ROWS, Race
from algorank.runner.automl.schedule import Schedule
from algorank.runner.automl.settings import SearchSettings
from algorank.runner.diagnostics import diagnose
from algorank.runner.ensembles.decisions import decide
from algorank.runner.ensembles.models import EnsembleClassifier
from algorank.runner.evaluators import ProcessEvaluator
from algorank.runner.importance import permutation_importance
from algorank.runner.scoring import scorer_name
from algorank.runner.splits import Split, split_problem

_LEAST_TESTING_SECONDS = 3.0
_IMPORTANCE_SHARE, _MOST_IMPORTANCE_SECONDS = 0.02, 10.0
_FINISHING_SECONDS, _SCORES_TO_FINISH = 0.5, 50  # to estimate the score, and to save
_ESTIMATING_SHARE = 0.1  # at most, since one slow timing must not take the whole budget
_PREDICTING_MARGIN = 0.65  # a fit on all rows is larger than a fold's, and timings vary
_CHILD_BYTES, _CHILD_COPIES = 400 << 20, 6  # its libraries and cache, and copies of the table


class ModelSearch:
    """Make one, `run` it, and take its `outcome`, `settings.seconds` after `started`.

    `started` is a time of `time.monotonic`. After Ctrl-C the outcome is the best so far.
    """

    def __init__(
        self,
        recommender: Recommender,
        evaluator: ProcessEvaluator,
        problem: Problem,
        settings: SearchSettings,
        started: float,
    ) -> None:
        if settings.group in problem.kinds:
            raise InvalidInput(
                f"--group names whose data the whole table is, and {settings.group!r} is one of "
                "its columns. To keep that column's groups whole, use --groups."
            )
        self.settings, self.started, self._recommender = settings, started, recommender
        scenario, end = recommender.scenario, started + settings.seconds
        directions = {scenario.metric: scenario.direction, **scenario.metrics}
        self.metric = known_metric(settings.metric or scenario.metric, directions, "--metric")
        self.direction = directions[self.metric]
        scoring = scorer_name(self.metric, self.direction)
        runnable = runnable_algorithms(recommender, settings.only)

        table_bytes = 8 * problem.X.size
        room = psutil.virtual_memory().available // (_CHILD_BYTES + _CHILD_COPIES * table_bytes)
        evaluator.shrink(room)
        least = min(settings.seconds, _LEAST_TESTING_SECONDS)
        protocol = choose_protocol(
            problem,
            split_problem(problem, settings.folds, settings.seed),
            max(end - time.monotonic(), least),
            evaluator.workers,
            settings.seed,
            all_folds=settings.folds is not None,
        )
        self._race = race = Race(problem, protocol.splits, scoring, settings.allow, settings.seed)
        before = time.monotonic()
        race.splits = _usable_splits(race, self.metric)
        scoring_seconds = time.monotonic() - before
        algorithms = suited_algorithms(runnable, race)
        described = extract(problem)
        self.session = recommender.start_session(
            task=problem.task,
            model=settings.model,
            metric=self.metric,
            group=settings.group,
            time=settings.time,
            metafeatures=described.metafeatures,
            columns=described.columns,
            candidates=[algorithm.name for algorithm in algorithms],
            first=first_tests(algorithms, race) or None,
            budget={"wall_seconds": max(end - time.monotonic(), least)},
        )
        # Metafeatures and forecasts are no concern of someone who only wants a model.
        said = self.session.step.warnings
        notes = [note for note in said if "these metafeatures" not in note and UNLIKE not in note]
        self.warnings = [*problem.warnings, *notes, *diagnose(problem)]
        wait(evaluator.load(race))

        now = time.monotonic()
        self._importance_seconds = min(
            _IMPORTANCE_SHARE * settings.seconds, _MOST_IMPORTANCE_SECONDS
        )
        estimating = min(_SCORES_TO_FINISH * scoring_seconds, _ESTIMATING_SHARE * settings.seconds)
        end -= self._importance_seconds + estimating + _FINISHING_SECONDS
        if end - now < least:
            end = now + least
            self.warnings.append(
                f"Starting up and reading the file took {now - started:.1f} s, so the search gets "
                f"{least:g} s from there and may overrun the budget."
            )
        self._reading_seconds = self._time_reading()
        predicting = _PREDICTING_MARGIN * (settings.predict_seconds - self._reading_seconds)
        self.board = Leaderboard(race, settings.ensemble, predicting)
        self.schedule = Schedule(
            race, self.board, evaluator, protocol.sample_size, end, settings.test_seconds
        )
        self._cut_by: StopReason | None = None

    def run(self) -> None:
        try:
            self._explore()
            self.schedule.grow()
            self.schedule.refit()
        except KeyboardInterrupt:
            self._cut_by = "interrupted"
            self._importance_seconds = min(self._importance_seconds, 1.0)
        if self._cut_by != "server_error":
            with contextlib.suppress(AlgorankError, KeyboardInterrupt):
                self.session.finish()

    def outcome(self) -> Outcome:
        """Raises `AlgorankError` where the lack of any model has another cause than the time."""
        race, board, sign = self._race, self.board, sign_of(self.direction)
        if not board.members and (cause := self._why_no_model()):
            raise AlgorankError(cause)
        final, expected = FinalModel(race, board, self.schedule.refitted), estimate(race, board)
        verdict = []
        if not board.members:
            verdict = ["No test ended in time, so the model is a constant guess. Raise --seconds."]
        elif not expected.beats_baseline:
            verdict = [
                "The model is no better than a constant guess, as far as these rows can show. "
                f"The columns may say nothing about {race.problem.y.name!r}."
            ]
        return Outcome(
            model=final.saved,
            session=self.session.id,
            scenario=self.session.step.scenario,
            task=race.problem.task,
            metric=self.metric,
            direction=self.direction,
            score=sign * expected.score,
            standard_error=expected.standard_error,
            baseline=sign * expected.baseline,
            folds=len(race.splits),
            members=[
                Member(member.result, weight, self.schedule.rows_fitted(member))
                for member, weight in board.members.items()
            ],
            best=board.best,
            results=list(board.results),
            importances=self._importances(final) if board.members else {},
            stop_reason=self._stop_reason(),
            warnings=[*self.warnings, *self._failures(), *verdict],
        )

    def _explore(self) -> None:
        try:
            self.schedule.explore(
                self.session, partial(self._recommender.join_session, self.session.id)
            )
        except AlgorankError as error:
            self._cut_by = "server_error"
            self.warnings.append(f"The search ended early: {error}")

    def _failures(self) -> list[str]:
        """One for each cause, such as a library that does not load."""
        causes = {
            measurement.error: f"{'Skipped' if measurement.refusal else 'Failed:'} {algorithm.name}"
            for algorithm, _, measurement in reversed(self.board.results)
            if measurement.status in ("crash", "memout", "not_applicable")
        }
        return [f"{what}: {cause}" for cause, what in reversed(causes.items())]

    def _stop_reason(self) -> StopReason:
        ran_out = self.schedule.ran_out_of_time
        return self._cut_by or ("wall_seconds" if ran_out else "exhausted")

    def _why_no_model(self) -> str | None:
        if self.board.quickest < inf:
            needed = self.board.quickest / _PREDICTING_MARGIN + self._reading_seconds
            return (
                f"No model is sure to predict {TIMED_ROWS:,} rows in "
                f"{self.settings.max_predict_ms:g} ms. "
                f"Raise --max-predict-ms to {ceil(1000 * needed)}."
            )
        if self._cut_by:
            cause = "you stopped it" if self._cut_by == "interrupted" else self.warnings[-1]
            return f"No model was ready, so nothing was saved: {cause}"
        results = self.board.results
        if results and not any(
            each.measurement.status in ("timeout", "cancelled") for each in results
        ):
            cause = f"{results[0].algorithm.name}: {results[0].measurement.error}"
            return f"No algorithm gave a model. The first failure was {cause}"
        return None

    def _time_reading(self) -> float:
        """Of the rows for which --max-predict-ms is stated."""
        if self.settings.max_predict_ms is None:
            return 0.0
        problem = self._race.problem
        chosen = np.resize(self._race.test_rows, TIMED_ROWS)
        texts = problem.left_out.filter(items=list(problem.schema.features_)).iloc[chosen]
        rows = problem.X.iloc[chosen]
        rows[list(texts)] = texts.astype("str")  # so that their features are made anew
        started = time.monotonic()
        problem.schema.transform(rows)
        return time.monotonic() - started

    def _importances(self, final: FinalModel) -> dict[str, float]:
        race, model, (_, test) = self._race, final.held_out, self._race.splits[0]

        def loss(predicted: np.ndarray, rows: np.ndarray) -> float:
            decided = decide(predicted, final.factors) if predicted.ndim == 2 else None
            return -race.score.of_part(
                race.y[test[rows]], predicted, race.weights(test[rows]), decided
            )

        predict = model.predict_proba if isinstance(model, EnsembleClassifier) else model.predict
        table, outputs = race.problem.X.iloc[test], race.problem.schema.outputs
        with warnings.catch_warnings(action="ignore"):
            return permutation_importance(
                predict, table, loss, outputs, self._importance_seconds, race.seed
            )


def _usable_splits(race: Race, metric: str) -> list[Split]:
    """With a rare class, a fold may have one class to learn from, or no ROC curve."""

    def is_usable(split: Split) -> bool:
        train, test = split
        guess = np.array([constant_guess(race, test)]).repeat(len(test), axis=0)
        has_classes = not len(race.classes) or np.ptp(race.y[train]) > 0
        return bool(has_classes and isfinite(race.score(race.y[test], guess)))

    try:
        with warnings.catch_warnings(action="ignore"):
            usable = list(filter(is_usable, race.splits))
    except ValueError as error:
        raise InvalidInput(f"This target has no {metric}: {error}") from None
    if not usable:
        raise InvalidInput(
            f"No fold has enough of the rarer class to learn from and to compute {metric}. "
            "Add rows of that class, or choose another --metric."
        )
    return usable
