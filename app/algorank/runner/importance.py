"""Permutation importance (Breiman, 2001) of the user's own columns, within a number of seconds."""

import time
from collections.abc import Callable, Mapping, Sequence
from math import ceil, log

import numpy as np
import pandas as pd

from algorank.tabular.notation import Notation

Predict = Callable[[pd.DataFrame], np.ndarray]
Loss = Callable[[np.ndarray, np.ndarray], float]  # of predictions, and the positions of their rows

_FEWEST_ROWS, _ENOUGH_ROWS, _MOST_ROWS = 10, 200, 5000  # for one shuffle
_REPEATS = 5
_BLOCKS, _SCREENING_FACTOR = 30, 3
_CELLS_PER_CALL = 2_000_000


def permutation_importance(
    predict: Predict,
    X: pd.DataFrame,
    loss: Loss,
    outputs: Mapping[str, Sequence[str]],
    seconds: float,
    seed: int = 0,
) -> dict[str, float]:
    """By how much the loss on the held-out rows `X` rises when a column is shuffled; largest first.

    `outputs` is the schema's: all columns of `X` that were made of one are shuffled together. Where
    time is short for so many, they are shuffled in blocks, and the blocks that matter least are
    left out. The result is empty if time allows no measurement. `loss` may be NaN where undefined.
    """
    shuffler = _Shuffler(predict, X, loss, time.monotonic() + seconds, seed)
    names = list(outputs)
    while len(names) > _BLOCKS and shuffler.affordable_rows(len(names), 0.5) < _ENOUGH_ROWS:
        blocks = [names[start::_BLOCKS] for start in range(_BLOCKS)]
        rounds = ceil(log(len(names) / _BLOCKS, _SCREENING_FACTOR)) + 1
        made = [[column for name in block for column in outputs[name]] for block in blocks]
        rises, rows = shuffler.measure(made, share=1 / rounds)
        if not rows:
            return {}
        best = np.argsort(-rises)[: _BLOCKS // _SCREENING_FACTOR]
        names = [name for block in best for name in blocks[block]]

    columns = [outputs[name] for name in names]
    repeats = [shuffler.measure(columns, share=0.5) for _ in range(_REPEATS)]
    measured, weights = zip(*repeats, strict=True)
    if not any(weights):
        return {}
    means = np.average(measured, axis=0, weights=weights)
    return {names[at]: float(means[at]) for at in np.argsort(-means, kind="stable")}


class _Shuffler:
    """Predicts many shuffled copies at once, since a call to an ensemble has a high fixed cost."""

    def __init__(
        self, predict: Predict, X: pd.DataFrame, loss: Loss, deadline: float, seed: int
    ) -> None:
        self._predict, self._loss, self._deadline = predict, loss, deadline
        self._columns = {name: column.array for name, column in pd.DataFrame(X).items()}
        self._notation, self._rows = Notation.of(X), len(X)
        self._rng = np.random.default_rng(seed)
        self._rows_per_second = 0.0
        if time.monotonic() < deadline:
            self._losses(np.arange(_ENOUGH_ROWS) % len(X), [[]])

    def affordable_rows(self, shuffles: int, share: float) -> int:
        """For each of them, in this share of the time left."""
        seconds = share * max(0, self._deadline - time.monotonic())
        return int(seconds * self._rows_per_second / (shuffles + 1))

    def measure(self, blocks: Sequence[Sequence[str]], share: float) -> tuple[np.ndarray, int]:
        """The rise in loss for each block of columns, and the rows behind it; 0 if it failed."""
        failed = np.zeros(len(blocks)), 0
        if (count := min(self.affordable_rows(len(blocks), share), _MOST_ROWS)) < _FEWEST_ROWS:
            return failed
        rows = self._rng.choice(self._rows, min(count, self._rows), replace=False)
        step = max(1, _CELLS_PER_CALL // (len(rows) * len(self._columns)))
        wanted, losses = [[], *blocks], []
        for start in range(0, len(wanted), step):
            if time.monotonic() > self._deadline:
                return failed
            losses += self._losses(rows, wanted[start : start + step])
        rises = np.array(losses[1:]) - losses[0]
        return (rises, len(rows)) if np.isfinite(rises).all() else failed

    def _losses(self, rows: np.ndarray, blocks: Sequence[Sequence[str]]) -> list[float]:
        started = time.monotonic()
        unchanged, shuffled = np.tile(rows, (len(blocks), 1)), self._rng.permutation(rows)
        block_of = {name: at for at, block in enumerate(blocks) for name in block}
        copies = {}
        for name, column in self._columns.items():
            taken = unchanged.copy()
            if name in block_of:
                taken[block_of[name]] = shuffled
            copies[name] = column.take(taken.ravel())
        predicted = self._predict(self._notation.attach(pd.DataFrame(copies, copy=False)))
        losses = [self._loss(each, rows) for each in np.split(predicted, len(blocks))]
        self._rows_per_second = unchanged.size / max(time.monotonic() - started, 1e-6)
        return losses
