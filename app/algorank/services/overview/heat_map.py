"""The history as a grid that fits a screen. Past that, neighbours are merged into blocks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from algorank.core.arrays import Floats, Ints, known_mean
from algorank.core.history import History

MOST_ALGORITHMS = 250
MOST_DATASETS = 500
BLOCKS = 100  # past either; few enough that a sparse history fills most of them


@dataclass(frozen=True)
class Block:
    first: str
    size: int


@dataclass(frozen=True, eq=False)
class HeatMap:
    """Grids have a row per block of algorithms. NaN is where there is nothing to average."""

    algorithms: list[Block]  # best first
    datasets: list[Block]  # those that favour the same algorithms are neighbours
    beaten: Floats  # the share of its rivals on the dataset that an algorithm beat; a tie is half
    scores: Floats  # of the runs that succeeded, with the user's sign
    coverage: Floats  # per row

    @property
    def is_merged(self) -> bool:
        return any(block.size > 1 for block in (*self.algorithms, *self.datasets))


def heat_map(history: History, merits: Floats, order: Ints) -> HeatMap:
    """`merits` is `rank_merit`, and `order` holds the columns, best first."""
    rivals = history.known.sum(1, keepdims=True) - 1
    beaten = 0.5 + merits * (rivals + 2) / np.maximum(rivals, 1)
    columns = _blocks(order, MOST_ALGORITHMS)
    by_taste = _by_taste(np.column_stack([known_mean(beaten[:, each], 1) for each in columns]))
    rows = _blocks(by_taste, MOST_DATASETS)
    scores = np.where(history.failed, np.nan, history.sign * history.scores + 0.0)
    return HeatMap(
        algorithms=[Block(history.algorithms[each[0]].name, len(each)) for each in columns],
        datasets=[Block(history.datasets[each[0]].name, len(each)) for each in rows],
        beaten=_block_means(beaten, rows, columns),
        scores=_block_means(scores, rows, columns),
        coverage=np.array([history.coverage[each].mean() for each in columns]),
    )


def _blocks(members: Ints, most: int) -> list[Ints]:
    return np.array_split(members, len(members) if len(members) <= most else BLOCKS)


def _by_taste(profiles: Floats) -> Ints:
    """The rows in order along their first principal component."""
    centred = np.nan_to_num(profiles - known_mean(profiles, 0))
    component = np.linalg.eigh(centred.T @ centred).eigenvectors[:, -1]
    component *= np.sign(component[np.abs(component).argmax()])  # LAPACK's sign is arbitrary
    return np.argsort(centred @ component, kind="stable")


def _block_means(matrix: Floats, rows: Sequence[Ints], columns: Sequence[Ints]) -> Floats:
    in_order, starts = np.concatenate(rows), np.cumsum([0, *map(len, rows[:-1])])
    means = []
    for block in columns:
        cells = matrix[np.ix_(in_order, block)]
        sums = np.add.reduceat(np.nansum(cells, 1), starts)
        counts = np.add.reduceat((~np.isnan(cells)).sum(1), starts)
        means.append(sums / np.where(counts > 0, counts, np.nan))
    return np.array(means)
