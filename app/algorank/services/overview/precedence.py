"""The partial order of the leading algorithms, as a graph that can be drawn."""

from dataclasses import dataclass, replace

import numpy as np

from algorank.core.arrays import Ints
from algorank.core.history import History
from algorank.core.model import Model, best_first
from algorank.core.query import Query
from algorank.errors import MissingData

MOST_ALGORITHMS = 32
MOST_DATASETS = 500
FEWEST_WILCOXON_FOLDS = 6  # with fewer, no difference reaches the 5% level


@dataclass(frozen=True)
class Precedence:
    algorithms: list[str]  # by level, and within one the best first
    levels: list[int]  # the length of the longest chain that leads to each; 0 is the top set
    edges: list[tuple[int, int]]  # (better, worse), without those that a chain implies
    datasets: int
    test: str


def precedence(history: History, order: Ints) -> Precedence:
    """Of the first columns in `order` that have fold scores."""
    columns = order[np.isin(order, history.fold_scores.algorithm)][:MOST_ALGORITHMS]
    if len(columns) < 2:
        raise MissingData(
            "The graph rests on significance tests, which need each fold's score of at least two "
            "algorithms. Import results that have a fold column."
        )
    leaders = _narrowed(history, np.sort(columns))
    folds = leaders.fold_scores
    _, per_result = np.unique(folds.dataset * len(columns) + folds.algorithm, return_counts=True)
    test = "wilcoxon" if np.median(per_result) >= FEWEST_WILCOXON_FOLDS else "t"
    prediction = Model.fit(leaders, "partial_order", {"test": test}).predict(Query())
    assert prediction.order is not None
    if not prediction.order.edges:
        raise MissingData(
            f"Of the best {len(columns)} algorithms with fold scores, none beats another "
            "significantly on most datasets. More folds or repetitions make the tests stronger."
        )

    beats = np.zeros((len(columns), len(columns)), dtype=bool)
    for better, worse in prediction.order.edges:
        beats[better, worse] = True
    # Every edge runs down the ranking, so one pass along it sees each chain whole.
    ranking = best_first(prediction.merit, np.ones(len(columns), dtype=bool))
    levels, leads_to = np.zeros(len(columns), dtype=np.int64), beats.copy()
    for node in ranking:
        levels[node] = levels[beats[:, node]].max(initial=-1) + 1
        leads_to[:, node] |= leads_to[:, beats[:, node]].any(1)
    direct = beats & ~(leads_to @ leads_to)

    shown = ranking[np.argsort(levels[ranking], kind="stable")]
    return Precedence(
        algorithms=[leaders.algorithms[node].name for node in shown],
        levels=levels[shown].tolist(),
        edges=[(a, b) for a, b in np.argwhere(direct[np.ix_(shown, shown)]).tolist()],
        datasets=len(leaders.datasets),
        test=test,
    )


def _narrowed(history: History, columns: Ints) -> History:
    """These ascending columns alone, on the datasets where they have fold scores."""
    folds = history.fold_scores.take(columns, of="algorithm")
    narrow = replace(
        history,
        algorithms=tuple(history.algorithms[column] for column in columns),
        scores=history.scores[:, columns],
        failed=history.failed[:, columns],
        runtimes=history.runtimes[:, columns],
        curves=history.curves.take(columns, of="algorithm"),
        fold_scores=folds,
        fold_shares=None,
        mixed_shares=None,
        mixed_scores=None,
    )
    rows = np.random.default_rng(0).permutation(np.unique(folds.dataset))
    return narrow.take(rows[:MOST_DATASETS])
