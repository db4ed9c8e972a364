"""Scores relative to what a dataset itself shows: a blind guess, and a landmarker.

An accuracy of 0.9 is poor where 97% of the rows are in one class, and an RMSE means nothing apart
from its target's unit. What carries over between datasets is *progress*,

    z = log((1 + floor) / (error / the blind guess's error + floor)),

which is 0 for that guess and grows as the error shrinks. Scores here are oriented.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import isfinite, isnan, log, nan

import numpy as np

from algorank.core.arrays import Floats, Ints
from algorank.core.history import MAX_SCORE, History
from algorank.core.metrics import identity
from algorank.core.scales import possible_scores

Metafeatures = Mapping[str, float | None]

ERROR_FLOOR = 0.02  # of the guess's error, so that the last few mistakes count for little
NOISE_PROGRESS = 0.1  # that algorithms differ by even where there is nothing to learn
CLEAR_SIGNAL = 0.02  # the landmarker's progress that shows that there is something to learn
CHANCE_MISSED = 0.1  # that there is, although the landmarker found nothing
LEVEL_WIDTH = 0.5  # in logs of the spread: how fast a dataset of another difficulty loses its say
LEAST_SAY = 0.02


@dataclass(frozen=True)
class _Source:
    """The metafeatures that a metric's anchors come from."""

    baseline: str
    blind_error: Callable[[float], float]  # from that one's value
    metric: str  # as the name of the landmarker's skill spells it
    signal: str | None = None  # a skill that shows better how much there is to learn

    @property
    def skill(self) -> str:
        return f"Landmark{self.metric}Skill"


_CLASSES = "NumberOfClasses"
_LANDMARKED_CLASSES = 30
_SOURCES = {
    "accuracy": _Source("MajorityClassPercentage", lambda share: 1 - share / 100, "Accuracy"),
    "balanced_accuracy": _Source(_CLASSES, lambda count: 1 - 1 / max(count, 1), "BalancedAccuracy"),
    "log_loss": _Source("ClassEntropy", lambda bits: bits * log(2), "LogLoss"),
    "roc_auc": _Source(_CLASSES, lambda _: 0.5, "RocAuc"),
    # The F1 of a rare class is often 0 where there is much to learn.
    "f1": _Source("BaselinePrecision", lambda share: 1 - share, "F1", "LandmarkRocAucSkill"),
    "average_precision": _Source("BaselinePrecision", lambda share: 1 - share, "AveragePrecision"),
    "r2": _Source("BaselineRmse", lambda _: 1.0, "R2"),
    "rmse": _Source("BaselineRmse", lambda error: error, "Rmse"),
    "mse": _Source("BaselineRmse", lambda error: error * error, "R2"),
    "mae": _Source("BaselineMae", lambda error: error, "Mae"),
}
# They only sharpen forecasts, so a history that lacks them is no cause for a warning.
OPTIONAL_METAFEATURES = {"BaselinePrecision", "BaselineRmse", "BaselineMae"} | {
    source.skill for source in _SOURCES.values()
}


@dataclass(frozen=True, eq=False)
class Anchor:
    """Of one dataset, or of n as arrays of shape (n, 1). NaN is unknown."""

    perfect: float  # the score without any error
    blind_error: Floats
    landmark: Floats  # the landmarker's progress
    signal: Floats  # how much there is to learn, on that scale and from 0

    def of(self, row: int) -> "Anchor":
        columns = self.blind_error, self.landmark, self.signal
        return Anchor(self.perfect, *(each[row, 0] for each in columns))

    def progress(self, scores: Floats | float) -> Floats:
        return _progress(np.maximum(self.perfect - scores, 0) / self.blind_error)

    def scores(self, progress: Floats | float) -> Floats:
        share = (1 + ERROR_FLOOR) * np.exp(-np.maximum(progress, -log(MAX_SCORE))) - ERROR_FLOOR
        return self.perfect - np.maximum(share, 0) * self.blind_error

    def likely(self, progress: Floats) -> Floats:
        """With each lead over the landmark times the chance that there is anything to learn.

        On noise, algorithms differ only by how far they fall behind.
        """
        doubt = 1 - np.clip(self.signal / CLEAR_SIGNAL, CHANCE_MISSED, 1)
        return progress - np.fmax(doubt * (progress - self.landmark), 0)

    @property
    def has_landmark(self) -> bool:
        return not np.isnan(self.landmark).any()

    @property
    def spread(self) -> Floats:
        """How far apart algorithms lie, up to a factor: the less there is to learn, the closer."""
        return np.tanh(self.signal + NOISE_PROGRESS)


class Yardstick:
    """Carries past datasets' scores over to a new one, where the metric is one that it knows."""

    def __init__(self, history: History) -> None:
        self._lowest, self._perfect = possible_scores(history)
        self._source = _SOURCES.get(identity(history.metric)) if isfinite(self._perfect) else None
        skill = self._source and self._source.skill
        count = sum(each.metafeatures.get(skill or "") is not None for each in history.datasets)
        self._has_skills = 2 * count >= len(history.datasets)
        anchors = [self._read(dataset.metafeatures) for dataset in history.datasets]
        self.past = Anchor(self._perfect, *np.reshape(anchors, (-1, 3)).T[..., None])
        self.is_anchored = ~np.isnan(self.past.blind_error[:, 0])
        self._has_anchors, self._has_landmarks = (
            2 * np.count_nonzero(~np.isnan(each)) >= max(len(anchors), 1)
            for each in (self.past.blind_error, self.past.landmark)
        )

    def anchor(self, metafeatures: Metafeatures) -> Anchor | None:
        """None unless this dataset, and half of the past ones, say what a blind guess scores."""
        error, *shown = self._read(metafeatures)
        if isnan(error) or not self._has_anchors:
            return None
        shown = shown if self._has_landmarks else [nan, nan]
        return Anchor(self._perfect, *map(np.array, (error, *shown)))

    def carry(self, progress: Floats, rows: Ints | slice, anchor: Anchor) -> Floats:
        """The progress of these past datasets, as far from the new landmark as from their own."""
        stretch = np.minimum(anchor.spread / self.past.spread[rows], 1)
        moved = anchor.landmark + (progress - self.past.landmark[rows]) * stretch
        return np.where(np.isnan(stretch), progress, moved)

    def carried(self, scores: Floats, metafeatures: Metafeatures) -> Floats | None:
        """The history's (n, m) scores, as they would be on the new dataset.

        A past dataset without an anchor of its own is taken to be a typical one.
        """
        if (anchor := self.anchor(metafeatures)) is None:
            return None
        progress = self.carry(self.past.progress(scores), slice(None), anchor)
        if not self.is_anchored.all():
            typical = np.ma.median(np.ma.masked_invalid(progress), 0).filled(0)
            progress[~self.is_anchored] = typical
        return np.maximum(anchor.scores(progress), self._lowest)

    def likeness(self, anchor: Anchor) -> Floats:
        """Shape (n,), from 0 to 1: how far each past dataset is as easy as the new one."""
        own, past = (np.log(each.signal + NOISE_PROGRESS) for each in (anchor, self.past))
        close = np.exp(-0.5 * ((past[:, 0] - own) / LEVEL_WIDTH) ** 2)
        return self.is_anchored * (LEAST_SAY + (1 - LEAST_SAY) * np.nan_to_num(close))

    @property
    def units_vary(self) -> bool:
        """Whether the scores are in their targets' units, which are orders of magnitude apart."""
        if not self._has_anchors or isfinite(self._lowest):
            return False
        low, high = np.nanquantile(self.past.blind_error, [0.1, 0.9])
        return bool(high > 30 * low)

    def _read(self, metafeatures: Metafeatures) -> tuple[float, float, float]:
        """The fields of an `Anchor`, from the blind guess's error on."""
        if self._source is None or (value := metafeatures.get(self._source.baseline)) is None:
            return nan, nan, nan
        if not 1 / MAX_SCORE < (error := self._source.blind_error(value)) < MAX_SCORE:
            return nan, nan, nan
        skill = metafeatures.get(self._source.skill) if self._has_skills else _skill(metafeatures)
        if skill is None:
            return error, nan, nan
        signal = metafeatures.get(self._source.signal or "")
        skills = np.array([skill, skill if signal is None else signal])
        landmark, signal = _progress(np.clip(1 - skills, 0, 10)).tolist()
        return error, landmark, max(signal, 0)


def _skill(metafeatures: Metafeatures) -> float | None:
    """From the best balanced accuracy of the other landmarkers, which is all that 0.1.0 stored."""
    best, classes = metafeatures.get("LandmarkBestScore"), metafeatures.get(_CLASSES) or 0
    if best is None or classes < 2:
        return None
    return 1 - (1 - best) / (1 - 1 / min(classes, _LANDMARKED_CLASSES))


def _progress(share_of_error: Floats) -> Floats:
    return np.log((1 + ERROR_FLOOR) / (share_of_error + ERROR_FLOOR))
