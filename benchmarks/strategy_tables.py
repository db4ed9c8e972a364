"""What the benchmarks of docs/benchmarks/sessions.md share: replays of folds, and tables."""

from dataclasses import dataclass

import numpy as np

from algorank.core.arrays import Floats
from algorank.core.evaluation.folds import assign_folds
from algorank.core.evaluation.holdout import Holdout
from algorank.core.evaluation.report import BacktestSettings, LossCurve
from algorank.core.evaluation.scorecard import Scorecard
from algorank.core.evaluation.statistics import paired_p_value
from algorank.core.history import History

POINTS = 100  # per unit of score


@dataclass(frozen=True)
class Figures:
    """Mean loss and MIL in points, and the log of the share, for each held-out dataset."""

    columns: Floats  # (3, datasets)
    by_tests: LossCurve | None
    by_time: LossCurve | None

    @classmethod
    def of(cls, card: Scorecard) -> "Figures":
        values = card.values
        columns = [POINTS * values["mean_loss"], POINTS * values["mil"], np.log(values["share"])]
        return cls(np.array(columns), card.loss_by_tests, card.loss_by_time)

    def means(self, rows: np.ndarray | slice = slice(None)) -> list[float]:
        mean, mil, log_share = self.columns[:, rows].mean(1)
        return [mean, mil, np.exp(log_share)]


def sessions_of(history: History, **settings: object) -> Holdout:
    return Holdout(history, assign_folds(history), BacktestSettings(rankings=False, **settings))


def p_value(first: Floats, second: Floats) -> str:
    gaps = (first - second)[~np.isnan(first - second)]
    return f"{paired_p_value(gaps, np.arange(len(gaps))):.1g}"


def heading(*titles: str) -> None:
    print(f"\n| {' | '.join(titles)} |\n|---|{'--:|' * (len(titles) - 1)}")


def row(*cells: str | float) -> None:
    texts = (cell if isinstance(cell, str) else f"{cell:.3f}" for cell in cells)
    print(f"| {' | '.join(texts).replace('nan', '')} |", flush=True)
