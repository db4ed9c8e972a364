"""Back-tests the methods that read learning curves: the tables of docs/benchmarks/curves.md.

python benchmarks/curves.py DATA [rankings] [sessions] [surrogate]
"""

import argparse
from pathlib import Path

import numpy as np

from algorank.core.arrays import Floats
from algorank.core.evaluation import measures
from algorank.core.evaluation.folds import assign_folds, splits
from algorank.core.evaluation.holdout import Holdout
from algorank.core.evaluation.recording import Recording
from algorank.core.evaluation.replay import Trace, replay, simulate
from algorank.core.evaluation.report import BacktestSettings
from algorank.core.history import History
from algorank.core.method import Proposal
from algorank.core.model import Model, best_first
from algorank.core.query import Pick, Search
from algorank.records import Cost
from histories import load_history
from strategy_tables import heading, p_value, row

SIZES = (91, 128, 181)
LARGE = 5000  # rows
RANKERS = [
    ("average_rank", {}),
    ("best_on_sample", {}),
    ("successive_halving", {}),
    ("curve_matching", {}),
    ("curve_matching", {"adapt": False}),
    ("curve_matching", {"measure": "W"}),
    ("curve_matching", {"measure": "L"}),
    ("curve_matching", {"alpha": 1}),
    ("curve_matching", {"measure": "score"}),
    ("curve_matching", {"measure": "score", "adapt": False}),
    ("pcc", {"q": 0}),
    ("auto", {}),
]
STRATEGIES = [
    ("average_rank", {"q": 1 / 16}),
    ("best_on_sample", {}),
    ("successive_halving", {}),
    ("curve_matching", {}),
    ("pcc", {"q": 0}),
    ("pcc", {}),
    ("auto", {}),
]


def label(name: str, options: dict) -> str:
    listed = ",".join(f"{key}={value}" for key, value in options.items()).replace("False", "false")
    return f"`{name}:{listed}`" if options else f"`{name}`"


def geometric_mean(values: Floats) -> float:
    return float(np.exp(np.log(values).mean()))


def rankings(data: Path) -> None:
    history = load_history(data / "lcdb")
    folds = assign_folds(history)
    holdout = Holdout(history, folds, BacktestSettings(sessions=False, curve_sizes=SIZES))
    found = {label(*entry): holdout.method(*entry).values for entry in RANKERS}
    heading("Method", "Spearman", "On the odd folds", "MS", "Top loss", "Coverage")
    odd = np.array([dataset.evaluation_fold % 2 == 1 for dataset in history.datasets])
    for name, values in found.items():
        spearman, ms, loss, coverage = (
            values[k] for k in ("spearman", "ms", "top_loss", "coverage")
        )
        row(name, *map(np.nanmean, (spearman, spearman[odd], ms, 100 * loss, coverage)))
    heading("Paired test of Spearman", "p")
    for first, second in [
        ("`curve_matching`", "`curve_matching:adapt=false`"),
        ("`curve_matching:measure=score`", "`curve_matching:measure=score,adapt=false`"),
        ("`curve_matching`", "`best_on_sample`"),
        ("`auto`", "`curve_matching`"),
    ]:
        row(f"{first} and {second}", p_value(found[first]["spearman"], found[second]["spearman"]))


def replay_with_curves(model: Model, recording: Recording, cost: Cost) -> Trace:
    """`auto` adapts to each result, and the published methods go down their ranking."""
    start = Search(recording.query(SIZES), recording.candidates, cost=cost)
    order = best_first(model.predict(start.query).merit, recording.candidates)

    def next_in_order(search: Search) -> Proposal:
        return Proposal(next((Pick(int(at)) for at in order if search.untried[at]), None))

    propose = model.propose if model.method.name == "auto" else next_in_order
    return simulate(propose, start, recording, until_best=True)


def with_free_curves(holdout: Holdout, name: str, options: dict) -> dict[str, Floats]:
    """Full tests only, with the curves given beforehand at no cost."""
    history, found = holdout.history, np.empty((3, len(holdout.history.datasets)))
    for training, held_out in splits(holdout.assignment):
        model = Model.fit(history.take(training), name, options)
        for dataset in held_out:
            recording = Recording(history, dataset)
            by_tests, by_time = (
                replay_with_curves(model, recording, cost) for cost in ("tests", "seconds")
            )
            by_time_figures = measures.mean_interval_loss(by_time), measures.share(by_time)
            found[:, dataset] = measures.mean_loss(by_tests), *by_time_figures
    return dict(zip(("mean_loss", "mil", "share"), found, strict=True))


def sessions(data: Path) -> None:
    history = load_history(data / "lcdb")
    holdout = Holdout(history, assign_folds(history), BacktestSettings(rankings=False))
    large = np.array(
        [Recording(history, each).rows >= LARGE for each in range(len(history.scores))]
    )
    paid = {label(*entry): holdout.method(*entry).values for entry in STRATEGIES}
    free = {label(*entry): with_free_curves(holdout, *entry) for entry in STRATEGIES}
    titles = ("Mean loss", "MIL", "Share", f"Share, {large.sum()} large")
    heading("Method", *titles, "Free mean loss", "Free MIL", "Free share")
    for name, values in paid.items():
        row(
            name,
            100 * values["mean_loss"].mean(),
            100 * values["mil"].mean(),
            geometric_mean(values["share"]),
            geometric_mean(values["share"][large]),
            100 * free[name]["mean_loss"].mean(),
            100 * free[name]["mil"].mean(),
            geometric_mean(free[name]["share"]),
        )
    heading("`pcc` and `best_on_sample`", "p of MIL", "p of share")
    for title, found in (("samples paid for", paid), ("samples free", free)):
        pcc, sample = found["`pcc`"], found["`best_on_sample`"]
        shares = np.log(pcc["share"]), np.log(sample["share"])
        row(title, p_value(pcc["mil"], sample["mil"]), p_value(*shares))


def surrogate(data: Path) -> None:
    """Every dataset has its own seed, since one first test for all would decide the mean."""
    history, tests = load_history(data / "oboe"), np.arange(1, 21)
    modelled, drawn = [], []
    for dataset in range(len(history.datasets)):
        model = Model.fit(history.take([]), "surrogate", {"seed": dataset})
        modelled.append(replay(model, history, dataset, max_tests=20).loss_by_tests(tests))
        drawn.append(_random_search(history, dataset)[: len(tests)])
    heading("Loss after tests", "5", "10", "20", "Mean of 1 to 20")
    for name, losses in (("`surrogate`", modelled), ("random order", drawn)):
        curve = 100 * np.mean(losses, 0)
        row(name, curve[4], curve[9], curve[19], curve.mean())


def _random_search(history: History, dataset: int) -> Floats:
    """The mean loss curve of 200 random orders."""
    losses = history.scores[dataset].max() - history.scores[dataset]
    orders = np.random.default_rng(dataset).permuted(np.tile(losses, (200, 1)), axis=1)
    return np.minimum.accumulate(orders, 1).mean(0)


if __name__ == "__main__":
    parts = {"rankings": rankings, "sessions": sessions, "surrogate": surrogate}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="The folder that holds lcdb and oboe.")
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    arguments = parser.parse_args()
    for part in arguments.parts:
        parts[part](arguments.data)
