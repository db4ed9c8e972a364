"""Sessions and rankings with runtime limited to each dataset's median: docs/benchmarks/sessions.md.

python benchmarks/constraints.py DATA [--folds 6 7 8 9 10]
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from algorank.core.arrays import Floats
from algorank.core.evaluation.folds import training_history
from algorank.core.evaluation.recording import Recording
from algorank.core.goal import RUNTIME, Bounds, Goal
from algorank.core.history import History
from algorank.core.model import Model
from algorank.core.query import Pick, Query, Search
from histories import load_history
from strategy_tables import POINTS, heading, p_value, row

TESTS = 20
BINS = np.linspace(0, 1, 6)
REPORTED_FOLDS = [6, 7, 8, 9, 10]  # the design was chosen inside folds 1 to 5


def held_out(history: History, folds: list[int]) -> Iterator[tuple[History, list[Recording]]]:
    """Folds after the last one asked for take no part, not even as history."""
    fold_of = np.array([dataset.evaluation_fold for dataset in history.datasets])
    for fold in folds:
        training = np.flatnonzero((fold_of != fold) & (fold_of <= max(folds)))
        recordings = [Recording(history, at) for at in np.flatnonzero(fold_of == fold)]
        yield training_history(history, training), [each for each in recordings if each.timed]


def session(model: Model, recording: Recording, goal: Goal | None, tests: int = TESTS) -> Search:
    search = Search(recording.query(), recording.candidates, goal=goal)
    while len(search.outcomes) < tests and (pick := model.propose(search).pick):
        outcome = recording.outcome(Pick(pick.algorithm))
        outcome = replace(outcome, values={RUNTIME: recording.durations[pick.algorithm]})
        search = replace(search, outcomes=(*search.outcomes, outcome))
    return search


def tested(search: Search) -> list[int]:
    columns = [outcome.algorithm for outcome in search.outcomes]
    return columns + columns[-1:] * (TESTS - len(columns))


def losses(recording: Recording, search: Search, limit: float) -> Floats:
    """After each test. Until one is allowed, it is the best allowed score less the worst of all."""
    allowed = recording.candidates & (recording.durations <= limit)
    loss = np.where(allowed, recording.losses, np.nanmax(recording.losses))
    return POINTS * np.minimum.accumulate((loss - loss[allowed].min())[tested(search)])


def front_loss(recording: Recording, search: Search) -> float:
    """The mean loss over limits that are log-spaced from the quickest test to the slowest."""
    seconds = recording.durations[recording.candidates].clip(1e-3)
    limits = np.geomspace(seconds.min(), seconds.max(), 20) * (1 + 1e-9)
    return float(np.mean([losses(recording, search, limit).mean() for limit in limits]))


def print_sessions(title: str, figures: dict[str, list[Floats]], *columns: str) -> None:
    heading(title, *columns, "p, against the first")
    first = np.array(next(iter(figures.values())))[:, 0]
    for label, rows in figures.items():
        row(label, *np.mean(rows, 0), p_value(np.array(rows)[:, 0], first))


def print_calibration(cases: dict[str, list[Floats]]) -> None:
    """Each cell is the mean chance, the share that was allowed, and the size of the bin."""
    bins = (f"{low:.0%} to {high:.0%}" for low, high in pairwise(BINS))
    heading("`chance_allowed`", *bins, "largest gap")
    for label, pairs in cases.items():
        chances, allowed = np.hstack(pairs)
        parts = [np.digitize(chances, BINS[1:-1]) == at for at in range(len(BINS) - 1)]
        means = [(chances[part].mean(), allowed[part].mean(), part.sum()) for part in parts]
        cells = (f"{100 * said:.0f}, {100 * real:.0f} ({count})" for said, real, count in means)
        row(label, *cells, f"{100 * max(abs(said - real) for said, real, _ in means):.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--folds", type=int, nargs="+", default=REPORTED_FOLDS)
    arguments = parser.parse_args()
    history = load_history(arguments.data)
    plain = Goal(metric=history.metric, direction=history.direction)
    front = plain.model_copy(update={"objectives": {RUNTIME: "minimize"}})

    def within(limit: float) -> Goal:
        return plain.model_copy(update={"constraints": {RUNTIME: Bounds(max=limit)}})

    limited, fronts, calibration = defaultdict(list), defaultdict(list), defaultdict(list)
    for training, recordings in held_out(history, arguments.folds):
        auto, portfolio = Model.fit(training, "auto"), Model.fit(training, "portfolio")
        for recording in recordings:
            limit = float(np.median(recording.durations[recording.candidates]))
            goal, unaware = within(limit), session(auto, recording, None)
            sessions = {
                "`auto`": session(auto, recording, goal),
                "`auto`, not told of the limit": unaware,
                "`portfolio`": session(portfolio, recording, goal),
                "`portfolio`, not told of the limit": session(portfolio, recording, None),
            }
            for label, search in sessions.items():
                loss, seconds = losses(recording, search, limit), recording.durations
                share = np.mean(seconds[tested(search)[:5]] <= limit)
                limited[label].append([loss.mean(), loss[0], loss[4], loss[-1], share])
            fronts["`auto`"].append([front_loss(recording, session(auto, recording, front))])
            fronts["`auto`, for the score alone"].append([front_loss(recording, unaware)])

            start, usual = replace(unaware, outcomes=()), float(np.nanmedian(training.runtimes))
            later = replace(sessions["`auto`"], outcomes=sessions["`auto`"].outcomes[:3])
            for label, (search, most) in {
                "in a ranking": (start, limit),
                "after three tests": (later, limit),
                "in a ranking without metafeatures": (replace(start, query=Query()), limit),
                "in a ranking, with one limit for all datasets": (start, usual),
                "the same without metafeatures": (replace(start, query=Query()), usual),
            }.items():
                pairs = [auto.limits.chances(search, within(most))[0], recording.durations <= most]
                calibration[label].append(np.array(pairs)[:, search.untried])

    print(f"{len(fronts['`auto`'])} datasets of the folds {arguments.folds}")
    print_sessions("limited", limited, "mean loss", "at 1", "at 5", "at 20", "first 5 allowed")
    print_sessions("front of score and runtime", fronts, "mean loss")
    print_calibration(calibration)


if __name__ == "__main__":
    main()
