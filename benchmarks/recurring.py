"""Monthly retraining with three tests, forward in time: `auto` beside a group's own habits.

python benchmarks/recurring.py PACKAGES CACHE [PART ...] [--tuning]

PACKAGES is as in public_datasets.py, and CACHE keeps the real runs. Losses are in points.
`--tuning` takes the seeds and the entities on which the constants were chosen.
"""

import argparse
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property
from operator import itemgetter
from pathlib import Path

import numpy as np
import pandas as pd

from algorank import Advisor
from algorank.core.evaluation.holdout import Holdout
from algorank.core.evaluation.periods import assign_periods
from algorank.core.evaluation.replay import replay
from algorank.core.evaluation.report import BacktestSettings
from algorank.core.goal import Goal
from algorank.core.groups import Timeline
from algorank.core.history import History, Results
from algorank.core.method import Method, Options, Prediction
from algorank.core.model import Model
from algorank.core.query import Query
from algorank.core.scales import rank_rows
from algorank.core.spaces.model import Observation, SpaceModel, SpaceSearch, point_name
from algorank.core.spaces.space import parse_space
from algorank.records import Algorithm
from recurring_histories import (
    DRIFTS,
    SPACE,
    Month,
    flights,
    months,
    results_of,
    simulated,
    with_meaningless_groups,
    without_groups,
)

TESTS, WORKERS = 3, (1, 3)
PARTS = ("listed", "thin", "meaningless", "live", "spaces")
SEEDS, FEW_SEEDS, SPACE_SEEDS = 6, 2, 1
SPACE_CUSTOMERS, SPACE_TRIALS = 12, 30


class GroupMean(Method[Options]):
    """The mean ranking on the group's past datasets."""

    @cached_property
    def _ranks(self) -> np.ndarray:
        return rank_rows(self.history.scores, self.history.failed)

    def predict(self, query: Query) -> Prediction:
        past = Timeline(self.history.datasets).past(query.group, query.time)
        return Prediction(-self._ranks[past].mean(0))


def forward(results: Results, method: str, workers: Iterable[int] = WORKERS) -> pd.DataFrame:
    """The back-test's final losses: a row for each dataset, and a column for each team's size."""
    history, models = results.matrix(), {}
    periods = assign_periods(history.datasets)

    def fit(training: History) -> Model:
        if method == "group mean":
            return Model(GroupMean(training, Options(), {}))
        if (size := len(training.datasets)) not in models:
            models[size] = Model.fit(training, method)
        return models[size]

    def losses(team: int) -> np.ndarray:
        settings = BacktestSettings(rankings=False, max_tests=TESTS, workers=team)
        return Holdout(history, periods, settings, forward=True).judge(fit).values["final_loss"]

    return 100 * pd.DataFrame({team: losses(team) for team in workers}).dropna()


def listed(settings: dict[str, list[Results]]) -> None:
    rows = {}
    for name, histories in settings.items():
        auto = pd.concat(forward(each, "auto") for each in histories).mean()
        rows[name] = {f"auto, {team} workers": auto[team] for team in WORKERS} | {
            rival: pd.concat(forward(each, rival, [1]) for each in histories)[1].mean()
            for rival in ("last_best", "group mean")
        }
    show(rows)


def thin(settings: dict[str, list[Results]]) -> None:
    rows = {
        name: {
            method: np.mean([own_tests_only(each, method) for each in histories[:FEW_SEEDS]])
            for method in ("auto", "last_best")
        }
        for name, histories in settings.items()
    }
    show(rows)


def own_tests_only(results: Results, method: str) -> float:
    """After a complete first month, the history gets only the tests that the method chose."""
    history, losses = results.matrix(), []
    periods = assign_periods(history.datasets)
    seen = np.where(periods[:, None] == 0, history.scores, np.nan)
    for period in range(1, periods.max() + 1):
        past = replace(history, scores=seen.copy()).take(np.flatnonzero(periods < period))
        model = Model.fit(past, method)
        for row in np.flatnonzero(periods == period):
            trace = replay(model, history, row, max_tests=TESTS)
            tested = [step.outcome.algorithm for step in trace.steps]
            seen[row, tested] = history.scores[row, tested]
            losses.append(100 * trace.losses[-1])
    return float(np.mean(losses))


def meaningless(settings: dict[str, list[Results]], first: int) -> None:
    rows = {}
    for name, histories in settings.items():
        some = histories[:FEW_SEEDS]
        plain = pd.concat(forward(without_groups(each), "auto") for each in some).mean()
        dealt = (with_meaningless_groups(each, seed) for seed, each in enumerate(some, first))
        mixed = pd.concat(forward(each, "auto") for each in dealt).mean()
        kinds = {"none": plain, "meaningless": mixed}
        rows[name] = {
            f"{kind}, {t} workers": each[t] for t in WORKERS for kind, each in kinds.items()
        }
    show(rows)


def live(results: Results) -> None:
    """Each month a new `Advisor` knows the months before, and runs real sessions."""
    history, periods = results.matrix(), assign_periods(results.datasets)
    advisors = {at: Advisor(before(results, periods < at)) for at in range(1, periods.max() + 1)}
    for team in WORKERS:
        settings = {"rankings": False, "max_tests": TESTS, "workers": team}
        report = Advisor(results).evaluate(["auto"], folds="forward", settings=settings).report
        found = [
            live_loss(advisors[periods[row]], history, row, team) for row in periods.nonzero()[0]
        ]
        equal = np.equal(report.rows[0].estimates["final_loss"].by_dataset, found)
        print(f"{team} workers: the losses are equal on {equal.sum()} of {len(equal)} datasets")


def live_loss(advisor: Advisor, history: History, row: int, team: int) -> float:
    dataset, scores = history.datasets[row], history.scores[row]
    described = {"metafeatures": dataset.metafeatures, "group": dataset.group, "time": dataset.time}
    session = advisor.start_session(budget={"tests": TESTS}, **described)
    workers = [session, *(advisor.join_session(session.id) for _ in range(team - 1))]
    for _ in range(TESTS // team):
        for worker, test in [(each, each.ask()) for each in workers]:
            worker.tell(test.algorithm, score=scores[history.algorithm_index[test.algorithm]])
    return scores.max() - session.details().best.score


def spaces(seeds: range) -> None:
    """Each past month has a random search. New points are scored by the true objective."""
    rows = {}
    for drift in DRIFTS:
        rows[drift] = 100 * pd.concat(space_losses(drift, seed) for seed in seeds).mean()
    show(rows)


def space_losses(drift: str, seed: int) -> pd.DataFrame:
    rng, goal = np.random.default_rng(seed), Goal(metric="score", direction="maximize")
    every, rows, points, losses = list(months(drift, rng, SPACE_CUSTOMERS)), [], [], []
    for month in every:
        for point in rng.uniform(-2, 2, (SPACE_TRIALS, len(SPACE))):
            parameters = dict(zip(SPACE, point.tolist(), strict=True))
            points.append(Algorithm(point_name(parameters), parameters=parameters))
            rows.append((month.dataset.name, points[-1].name, month.score(point, rng)))
    results = results_of(rows, [month.dataset for month in every], points)
    periods = assign_periods(results.datasets)
    for period in range(1, periods.max() + 1):
        past = before(results, periods < period), parse_space(SPACE), goal
        auto, last_best = (SpaceModel.fit(*past, method) for method in ("auto", "last_best"))
        for month in (every[row] for row in np.flatnonzero(periods == period)):
            known = SpaceSearch(seed=seed, group=month.dataset.group, time=month.dataset.time)
            losses.append(
                {f"auto, {team} workers": search(auto, known, month, team) for team in WORKERS}
                | {"last_best": search(last_best, known, month, TESTS)}
                | {"auto without the group": search(auto, SpaceSearch(seed=seed), month, 1)}
            )
    return pd.DataFrame(losses)


def search(model: SpaceModel, state: SpaceSearch, month: Month, team: int) -> float:
    """From the optimum to the best score found. Noise can make it negative."""
    rng, scores = np.random.default_rng(round(1e6 * month.level)), []
    for _ in range(TESTS):
        point = model.propose(state).parameters
        scores.append(month.score(np.array([point[name] for name in SPACE]), rng))
        told = (*state.observations, Observation(point, "ok", scores[-1]))
        waiting = (*state.pending, point)
        state = replace(state, observations=told) if team == 1 else replace(state, pending=waiting)
    return month.level - max(scores)


def before(results: Results, is_past: np.ndarray) -> Results:
    return replace(
        results, columns=results.columns.map(itemgetter(is_past[results.columns.dataset]))
    )


def show(rows: dict) -> None:
    table = pd.DataFrame(rows).T
    table.loc["mean"] = table.mean()
    print(table.round(4).to_string(), end="\n\n", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", type=Path)
    parser.add_argument("cache", type=Path)
    parser.add_argument("parts", nargs="*", default=PARTS, help=", ".join(PARTS))
    parser.add_argument("--tuning", action="store_true")
    given = parser.parse_args()
    first, entity = (100, ["dest"]) if given.tuning else (200, ["carrier", "origin"])
    settings = {drift: [simulated(drift, first + at) for at in range(SEEDS)] for drift in DRIFTS}
    settings["flights"] = [flights(given.packages, entity, given.cache)]
    parts: dict[str, Callable[[], None]] = {
        "listed": lambda: listed(settings),
        "thin": lambda: thin(settings),
        "meaningless": lambda: meaningless(settings, first),
        "live": lambda: live(settings["flights"][0]),
        "spaces": lambda: spaces(range(first, first + SPACE_SEEDS)),
    }
    for name in given.parts:
        parts[name]()


if __name__ == "__main__":
    main()
