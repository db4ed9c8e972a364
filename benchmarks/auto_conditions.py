"""`auto` on sparse histories, with parallel workers and with samples, and its calibration.

python benchmarks/auto_conditions.py DATA {sparse,workers,samples,calibration}...
"""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from algorank.core.arrays import Mask
from algorank.core.evaluation import measures
from algorank.core.evaluation.folds import assign_folds, splits
from algorank.core.evaluation.recording import Recording
from algorank.core.evaluation.replay import Trace, replay, simulate
from algorank.core.history import History
from algorank.core.method import Proposal
from algorank.core.model import Model
from algorank.core.query import Search
from histories import load_history
from strategy_tables import POINTS, heading, p_value, row

TESTS = measures.MEAN_LOSS_TESTS
COMPLETE_SHARE = 0.1  # of the datasets, in a history that published sessions have grown
PARTS_OF_RANGE = 5

Thinning = Callable[[History], History]


def keep(history: History, cells: Mask) -> History:
    thinned = replace(
        history,
        scores=np.where(cells, history.scores, np.nan),
        runtimes=np.where(cells, history.runtimes, np.nan),
        failed=history.failed & cells,
    )
    return thinned.take(np.flatnonzero(thinned.known.any(1)))


def whole(history: History) -> History:
    return history


def at_random(history: History) -> History:
    return keep(history, np.random.default_rng(0).random(history.scores.shape) >= 0.8)


def as_published(history: History) -> History:
    """A few complete datasets, and on the others what a session that knew those would have run."""
    n, m = history.scores.shape
    complete = np.random.default_rng(0).random(n) < COMPLETE_SHARE
    model = Model.fit(history.take(np.flatnonzero(complete)), "auto")
    cells = np.repeat(complete[:, None], m, axis=1)
    for dataset in np.flatnonzero(~complete):
        trace = replay(model, history, dataset, max_tests=min(10, m // 4))
        cells[dataset, [step.outcome.algorithm for step in trace.steps]] = True
    return keep(history, cells)


@cache
def training_sets(history: History, thin: Thinning) -> list[tuple[History, np.ndarray]]:
    return [(thin(history.take(rows)), held) for rows, held in splits(assign_folds(history))]


@cache
def models(history: History, name: str, q: float | None, thin: Thinning) -> list[Model]:
    options = {} if q is None else {"q": q}
    return [Model.fit(training, name, options) for training, _ in training_sets(history, thin)]


def cases(
    history: History, name: str, q: float | None = None, thin: Thinning = whole
) -> Iterator[tuple[Model, int]]:
    """Each dataset, with the model that never saw it."""
    folds = zip(models(history, name, q, thin), training_sets(history, thin), strict=True)
    return ((model, dataset) for model, (_, held_out) in folds for dataset in held_out)


def traces(history: History, name: str, thin: Thinning = whole, **session: object) -> list[Trace]:
    return [replay(model, history, at, **session) for model, at in cases(history, name, thin=thin)]


def race_to_one_point(model: Model, recording: Recording) -> Trace:
    """Four workers, who start nothing more once the loss is a point or less."""

    def until_near(search: Search) -> Proposal:
        near = any(POINTS * recording.losses[each.algorithm] <= 1 for each in search.outcomes)
        return Proposal(None) if near else model.propose(search)

    start = Search(recording.query(), recording.candidates, cost="seconds")
    return simulate(until_near, start, recording, workers=4, until_best=True)


def sparse(history: History) -> None:
    names = ("average_rank", "portfolio", "auto")
    heading("training results, mean loss", *(f"`{name}`" for name in names))
    for title, thin in (("80% removed at random", at_random), ("as published", as_published)):
        sessions = (traces(history, n, thin=thin, max_tests=TESTS, until_best=True) for n in names)
        row(title, *(POINTS * np.mean([*map(measures.mean_loss, each)]) for each in sessions))


def log_shares(sessions: list[Trace]) -> np.ndarray:
    return np.log([measures.share(trace) for trace in sessions])


def workers(history: History) -> None:
    average, auto = (
        log_shares([race_to_one_point(model, Recording(history, at)) for model, at in each])
        for each in (cases(history, "average_rank", 1 / 16), cases(history, "auto"))
    )
    heading("share", "`average_rank` q=1/16", "`auto`", "times as soon", "p")
    means = np.exp([average.mean(), auto.mean(), (average - auto).mean()])
    row("four workers", *means, p_value(average, auto))


def samples(history: History) -> None:
    heading("`auto`", "samples", "MIL", "share")
    for allowed in (False, True):
        found = traces(history, "auto", cost="seconds", allow_samples=allowed, until_best=True)
        asked = sum(len(trace.steps) - len(trace.full_steps) for trace in found)
        mil = POINTS * np.mean([measures.mean_interval_loss(trace) for trace in found])
        row(f"allow_samples={allowed}", str(asked), mil, np.exp(log_shares(found).mean()))


def reported_and_real(history: History, cost: str) -> pd.DataFrame:
    """A row for each step that follows a success: what it said, and what then happened."""
    steps = []
    for session, trace in enumerate(traces(history, "auto", cost=cost, max_tests=TESTS)):
        for done, step in enumerate(trace.steps):
            if any(not earlier.outcome.failed for earlier in trace.steps[:done]):
                said, (loss, after) = step.proposal, trace.losses[done : done + 2]
                slowness = max(step.outcome.runtime, 1e-3) / (said.expected_runtime or np.nan)
                figures = said.expected_gain, loss - after, said.expected_loss, loss, slowness
                steps.append((session, *figures))
    return pd.DataFrame(steps, columns=["session", "said", "gain", "promised", "loss", "slowness"])


def calibration(history: History) -> None:
    """Real over expected gain in each fifth of the steps, with how many of them gained at all.

    Then real over promised loss, where sessions stop at a `min_gain` between two of those fifths.
    """
    costs = ("tests", "seconds") if history.has_runtimes else ("tests",)
    steps = {cost: reported_and_real(history, cost) for cost in costs}
    heading("cost", *(f"fifth {1 + at}" for at in range(PARTS_OF_RANGE)), "all", "runtime in 2×")
    for cost, found in steps.items():
        fifths = found.groupby(pd.qcut(found.said.rank(method="first"), PARTS_OF_RANGE))
        ratios = (f"{f.gain.sum() / f.said.sum():.2f} ({(f.gain > 0).sum()})" for _, f in fifths)
        near = f"{(np.abs(np.log2(found.slowness)) <= 1).mean():.0%}" * history.has_runtimes
        row(cost, *ratios, f"{found.gain.sum() / found.said.sum():.2f}", near)

    found, shares = steps["tests"], np.arange(1, PARTS_OF_RANGE) / PARTS_OF_RANGE
    heading("`min_gain` above", *(f"{share:.0%} of steps" for share in shares))
    stops = (found[found.said < x].groupby("session").head(1) for x in found.said.quantile(shares))
    row("real over promised loss", *(f"{s.loss.sum() / s.promised.sum():.2f}" for s in stops))


PARTS = {part.__name__: part for part in (sparse, workers, samples, calibration)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="+", choices=PARTS)
    arguments = parser.parse_args()
    history = load_history(arguments.data)
    for part in arguments.parts:
        PARTS[part](history)


if __name__ == "__main__":
    main()
