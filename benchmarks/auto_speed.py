"""The processor time and memory of `auto`'s fit and steps, as ratios from one run.

python benchmarks/auto_speed.py DATA {fit,large,growth}...
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestRegressor
from threadpoolctl import threadpool_limits

from algorank.core.evaluation.recording import Recording
from algorank.core.history import History, Points
from algorank.core.model import Model
from algorank.core.query import Search
from algorank.records import Algorithm, Dataset
from costs import cpu_seconds, peak_megabytes
from histories import load_history
from strategy_tables import heading, row

STEPS = 25
USUAL = (300, 200)


def generated(n: int, m: int, known: float = 1.0) -> History:
    """Scores and log runtimes of low rank, with noise; the metafeatures show some factors."""
    rng = np.random.default_rng(0)
    traits, tastes = rng.normal(size=(n, 8)), rng.normal(size=(8, m))
    scores = 1 / (1 + np.exp(-1 - traits @ tastes / 6 - rng.normal(0, 0.1, (n, m))))
    runtimes = np.exp(traits[:, :1] + tastes[0] + rng.normal(0, 0.3, (n, m)))
    unknown = rng.random((n, m)) >= known
    scores[unknown] = runtimes[unknown] = np.nan
    datasets = (Dataset(f"d{i:05}", dict(zip("abcd", traits[i], strict=False))) for i in range(n))
    algorithms = (Algorithm(f"a{j:05}", None, {"x": tastes[0, j]}) for j in range(m))
    nothing = Points(*[np.zeros(0, dtype=np.int64)] * 3, np.zeros(0), np.zeros(0))
    failed = np.zeros((n, m), dtype=bool)
    parts = (*datasets,), (*algorithms,), scores, failed, runtimes, nothing, nothing
    return History(*parts, sign=1, failure_score=None, metric="score", task=None)


def session(model: Model) -> Callable[[], None]:
    """The steps of one session, ready to be asked again."""
    recording = Recording(model.history, 0)
    query, outcomes, searches = recording.query(), (), []
    for _ in range(STEPS):
        searches.append((query, recording.candidates, outcomes, (), "seconds"))
        outcomes += (recording.outcome(model.propose(Search(*searches[-1])).pick),)

    def ask_again() -> None:
        for search in searches:
            model.propose(Search(*search))

    return ask_again


def step_seconds(model: Model) -> float:
    steps = session(model)
    return cpu_seconds(steps, 3) / STEPS


def fit(history: History) -> None:
    features, scores = np.nan_to_num(history.metafeatures), np.nan_to_num(history.scores)
    forest = cpu_seconds(lambda: RandomForestRegressor(200, random_state=0).fit(features, scores))
    ours = cpu_seconds(lambda: Model.fit(history, "auto"))
    heading("fit", "seconds", "in 200-tree forests", "a step, ms")
    row("`auto`", ours, ours / forest, 1000 * step_seconds(Model.fit(history, "auto")))


def large(_: History) -> None:
    heading("500 × 20,000", "fit, s", "fit, MB with the history", "a step, ms", "in NumPy passes")
    for known in (1.0, 0.05):
        history, fitted = generated(500, 20_000, known), []
        began = time.process_time()
        peak = peak_megabytes(lambda: fitted.append(Model.fit(history, "auto")))  # noqa: B023
        took = time.process_time() - began
        held = (history.scores.nbytes + history.runtimes.nbytes + history.failed.nbytes) / 1e6
        step = step_seconds(fitted[0])
        row(f"{known:.0%} known", took, f"{peak + held:.0f}", 1000 * step, step / _numpy_pass())


def _numpy_pass() -> float:
    matrix = np.random.default_rng(0).random((500, 20_000), dtype=np.float32)
    best = matrix[:, :1]
    return cpu_seconds(lambda: np.maximum(matrix - best, 0).sum(0), 5)


def growth(_: History) -> None:
    def costs(history: History) -> np.ndarray:
        model = Model.fit(history, "auto")
        fitting, steps = lambda: Model.fit(history, "auto"), session(model)
        times = cpu_seconds(fitting), step_seconds(model)
        return np.array([*times, peak_megabytes(fitting), peak_megabytes(steps)])

    n, m = USUAL
    heading(f"times the cost at {n} × {m}", "fit time", "step time", "fit memory", "step memory")
    usual = costs(generated(n, m, 0.5))
    row("10× datasets", *costs(generated(10 * n, m, 0.5)) / usual)
    row("10× algorithms", *costs(generated(n, 10 * m, 0.5)) / usual)


PARTS = {part.__name__: part for part in (fit, large, growth)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="+", choices=PARTS)
    arguments = parser.parse_args()
    history = load_history(arguments.data)
    with threadpool_limits(1):
        Model.fit(generated(40, 5), "auto")  # loads the compiled kernels
        for part in arguments.parts:
            PARTS[part](history)


if __name__ == "__main__":
    main()
