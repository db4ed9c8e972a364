"""Replays every strategy on a history's folds, for the main table of docs/benchmarks/sessions.md.

python benchmarks/strategies.py DATA [--plot docs/images/loss-NAME.svg]
"""

import argparse
from pathlib import Path

import numpy as np

from algorank.core.history import History
from histories import load_history
from strategy_tables import POINTS, Figures, heading, p_value, row, sessions_of

DIFFERENCE = {"q": 0, "gain": "difference"}
PUBLISHED = {
    "average_rank": ("average_rank", {}),
    "average_rank q=1/16": ("average_rank", {"q": 1 / 16}),
    "active_testing q=0 difference": ("active_testing", DIFFERENCE),
    "active_testing q=0 difference polarity": (
        "active_testing",
        DIFFERENCE | {"similarity": "polarity"},
    ),
    "active_testing q=0 difference correlation": (
        "active_testing",
        DIFFERENCE | {"similarity": "correlation"},
    ),
    "active_testing clipped": ("active_testing", {"gain": "clipped"}),
    "active_testing": ("active_testing", {}),
    "active_testing correlation": ("active_testing", {"similarity": "correlation"}),
}
STRATEGIES = PUBLISHED | {"portfolio": ("portfolio", {}), "auto": ("auto", {})}
# Mean, MIL and share from an independent implementation, in the order of STRATEGIES.
OBOE_REFERENCE = [
    (2.029, 17.40, 6.98),
    (3.695, 2.375, 1.028),
    (1.847, 17.34, 7.53),
    (1.553, 17.19, 6.16),
    (1.417, 17.21, 5.11),
    (3.687, 2.552, 1.635),
    (3.649, 2.363, 1.077),
    (3.344, 2.123, 0.692),
    (1.071, 17.22, 3.65),
]
SAMPLERS = ("best_on_sample", "successive_halving", "curve_matching", "pcc")
COLUMNS = ("mean", "MIL", "share")


def replayed(history: History, label: str) -> Figures:
    return Figures.of(sessions_of(history).method(*STRATEGIES[label]))


def other_strategies(history: History) -> dict[str, Figures]:
    """Drawn, but not compared: `surrogate` reads no history, and a sample is not a test."""
    names = SAMPLERS if len(history.curves) else ()
    if any(algorithm.parameters for algorithm in history.algorithms):
        names += ("surrogate",)
    return {name: Figures.of(sessions_of(history).method(name, {})) for name in names}


def print_paired_tests(figures: dict[str, Figures]) -> None:
    heading("column", "`auto`", "best published", "", "p", "`portfolio`", "p")
    auto, portfolio = figures["auto"], figures["portfolio"]
    for at, column in enumerate(COLUMNS):
        if np.isnan(auto.means()[at]):
            continue
        rival = min(PUBLISHED, key=lambda label: figures[label].means()[at])
        cells = [
            cell
            for other in (figures[rival], portfolio)
            for cell in (other.means()[at], p_value(auto.columns[at], other.columns[at]))
        ]
        row(column, auto.means()[at], rival, *cells)


def print_halves(history: History, figures: dict[str, Figures]) -> None:
    """`auto`'s constants were chosen inside folds 1 to 5, so the other half is the fair test."""
    early = np.array([(dataset.evaluation_fold or 0) <= 5 for dataset in history.datasets])
    heading("folds", "strategy", *COLUMNS)
    for folds, rows in (("1-5", early), ("6-10", ~early)):
        for label in ("active_testing correlation", "portfolio", "auto"):
            row(folds, label, *figures[label].means(rows))


def print_findings(figures: dict[str, Figures]) -> None:
    plain = figures["active_testing q=0 difference"]
    heading("speed-up over active_testing q=0", "share", "time to a mean loss of 5, 2, 1 points")
    for label in ("active_testing", "active_testing q=0 difference polarity"):
        ratios = (_time_to(plain, loss) / _time_to(figures[label], loss) for loss in (5, 2, 1))
        share = plain.means()[2] / figures[label].means()[2]
        row(label, share, ", ".join(f"{ratio:.1f}" for ratio in ratios))


def _time_to(figures: Figures, points: float) -> float:
    """Where the mean loss curve crosses this loss."""
    curve = figures.by_time
    return float(np.exp(np.interp(-points / POINTS, -np.array(curve.loss), np.log(curve.x))))


def plot(figures: dict[str, Figures], name: str, path: Path) -> None:
    from matplotlib import pyplot

    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": name, "font.size": 9})
    figure, (tests, time) = pyplot.subplots(1, 2, figsize=(9, 4.6), layout="constrained")
    for label, found in figures.items():
        style = {"color": "black", "linewidth": 2.2} if label == "auto" else {"linewidth": 1}
        style["linestyle"] = "solid" if label in STRATEGIES else "dashed"
        for axes, curve in ((tests, found.by_tests), (time, found.by_time)):
            if curve:
                axes.plot(curve.x, POINTS * np.array(curve.loss), label=label, **style)
    tests.set(xlabel="tests", ylabel="mean loss (points)", title=f"{name}, by tests")
    time.set(xlabel="% of the time of all tests", xscale="log", title=f"{name}, by time")
    for axes in (tests, time):
        axes.set(yscale="log", ylim=(0.03, None))
        axes.grid(alpha=0.3)
    figure.legend(*tests.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, metadata={"Date": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--plot", type=Path, help="where to draw the loss curves, as SVG")
    arguments = parser.parse_args()
    history, name = load_history(arguments.data), arguments.data.name
    references = dict(zip(STRATEGIES, OBOE_REFERENCE, strict=False)) if name == "oboe" else {}

    figures = {}
    heading("strategy", *COLUMNS, "furthest from the reference")
    for label in STRATEGIES:
        figures[label] = replayed(history, label)
        means = figures[label].means()
        gaps = np.abs(np.divide(means, references.get(label, np.nan)) - 1)
        row(label, *means, f"{gaps.max():.1%}" if label in references else "")
    print_paired_tests(figures)
    print_halves(history, figures)
    if history.has_runtimes:
        print_findings(figures)
    if arguments.plot:
        plot(figures | other_strategies(history), name, arguments.plot)


if __name__ == "__main__":
    main()
