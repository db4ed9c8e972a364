"""A past study as a back-test holds it out: what it found, and when."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import inf, isnan

import numpy as np

from algorank.core.arrays import Floats, Ints
from algorank.core.evaluation.stand_in import StandIn
from algorank.core.goal import RUNTIME, Goal, sign_of
from algorank.core.history import Results
from algorank.core.history.columns import WHOLE, Columns
from algorank.core.run_numbers import RUN_NUMBER_SHIFT
from algorank.core.spaces.cube import Cube, Parameters
from algorank.core.spaces.model import Observation
from algorank.core.spaces.studies import Trials, past_studies
from algorank.records import Dataset

FEWEST_SCORES = 5  # of a study that can be judged
POOR = 0.25  # the quantile of a study's scores at which regret is 100
MATCHING = 0.05  # of the way from its best score to that quantile: the usual tolerance
MOST_NUMBERS_PER_RUN = 4  # ids that lie further apart do not count a study's trials
_ALGORITHM = ""  # no metric has this name


@dataclass(frozen=True, eq=False)
class PastStudy:
    """`runs` are the algorithms that it ran, reruns included, and in order if `is_ordered`."""

    dataset: Dataset
    cube: Cube
    goal: Goal
    trials: Trials
    runs: Ints
    is_ordered: bool

    @cached_property
    def scores(self) -> Floats:
        """Of its trials, with higher as better. NaN for one that has none."""
        return sign_of(self.goal.direction) * self.trials.values[self.goal.metric]

    @property
    def can_be_judged(self) -> bool:
        known = self.scores[~np.isnan(self.scores)]
        return len(known) >= FEWEST_SCORES and bool(np.ptp(known))

    @property
    def own_scores(self) -> Floats:
        """Of its runs."""
        score_of = dict(zip(self.trials.values[_ALGORITHM].tolist(), self.scores, strict=True))
        return np.array([score_of.get(algorithm, np.nan) for algorithm in self.runs.tolist()])

    @property
    def seconds(self) -> Floats:
        """The runtimes that are known."""
        return self.trials.values[RUNTIME][self.trials.values[RUNTIME] > 0]

    @cached_property
    def scale(self) -> float:
        """From its best score to a poor one, or to the worst where most trials tie for best."""
        best, worst = np.nanmax(self.scores), np.nanmin(self.scores)
        return float(best - np.nanquantile(self.scores, POOR) or best - worst)

    @property
    def usual_tolerance(self) -> float:
        return MATCHING * self.scale

    def losses(self, scores: Floats) -> Floats:
        """After each of these scores: how far the best so far is below the study's best."""
        reached = np.fmax.accumulate(np.append(np.nanmin(self.scores), scores))[1:]
        return np.maximum(np.nanmax(self.scores) - reached, 0)

    @cached_property
    def stand_in(self) -> StandIn:
        trials, worst = self._answering, np.nanmin(self.scores)
        scores = sign_of(self.goal.direction) * trials.values[self.goal.metric]
        merits = np.select([trials.failed, trials.pruned], [-inf, worst], scores)
        return StandIn(self.cube, trials.points, merits)

    def measure(self, parameters: Parameters) -> Observation:
        """As the stand-in did, be it pruned or failed. A point without one gets a poor score."""
        trials, metric = self._answering, self.goal.metric
        if (at := self.stand_in.trial_for(parameters)) is None:
            poor = np.nanmax(self.scores) - self.scale
            return Observation(parameters, "ok", float(sign_of(self.goal.direction) * poor))
        if trials.failed[at] or trials.pruned[at]:
            return Observation(parameters, "crash" if trials.failed[at] else "pruned")
        score, runtime = float(trials.values[metric][at]), float(trials.values[RUNTIME][at])
        return Observation(parameters, "ok", score, None if isnan(runtime) else runtime)

    @cached_property
    def _answering(self) -> Trials:
        """Not the trials that ran to their end without measuring the metric."""
        trials = self.trials
        return trials.take(trials.failed | trials.pruned | ~np.isnan(self.scores))


def studies_of(results: Results, cube: Cube, goal: Goal) -> list[PastStudy]:
    """By name. A dataset none of whose trials sets a parameter of the space is left out."""
    columns = results.columns
    # As a metric, the algorithm stays with its trial wherever that goes.
    marked = replace(columns, values={**columns.values, _ALGORITHM: columns.algorithm})
    metrics = list(dict.fromkeys([goal.metric, RUNTIME, _ALGORITHM]))
    trials = past_studies(replace(results, columns=marked), cube, metrics)
    ends = np.searchsorted(columns.dataset, np.arange(len(results.datasets) + 1))
    return [
        PastStudy(dataset, cube, goal, trials[dataset.name], *_runs(columns, *ends[at : at + 2]))
        for at, dataset in enumerate(results.datasets)
        if dataset.name in trials
    ]


def _runs(columns: Columns, start: int, end: int) -> tuple[Ints, bool]:
    """The order is known where the repetitions number the runs, or begin with their numbers."""
    rows = start + np.flatnonzero(columns.sample_size[start:end] == WHOLE)
    pairs = np.column_stack([columns.repetition[rows], columns.algorithm[rows]])
    numbers, algorithms = np.unique(pairs.astype(np.int64), axis=0).T
    if numbers[0] >> RUN_NUMBER_SHIFT:
        numbers = numbers >> RUN_NUMBER_SHIFT
    is_dense = np.ptp(numbers) < MOST_NUMBERS_PER_RUN * len(numbers)
    return algorithms, bool(is_dense and np.diff(numbers).all())
