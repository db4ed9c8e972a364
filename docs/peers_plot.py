"""Draws the README's plot from the tables in benchmarks/, so that the two cannot disagree.

python docs/peers_plot.py OUT.svg
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy.stats import gmean

PAGES = Path(__file__).with_name("benchmarks")
OURS, THEIRS, FAINT = "#1f6fb2", "#d1701a", "#8a8f98"
BUDGETS, PEERS = (10, 30, 120), ("FLAML", "AutoGluon")


def table(page: str, corner: str) -> pd.DataFrame:
    """The Markdown table whose first cell is `corner`, as text."""
    blocks = (PAGES / page).read_text().replace("*", "").replace("`", "").split("\n\n")
    (block,) = [block for block in blocks if block.startswith(f"| {corner} |")]
    header, _, *rows = ([c.strip() for c in line.split("|")[1:-1]] for line in block.splitlines())
    return pd.DataFrame(rows, columns=header).set_index(corner)


def draw_search(axes: Axes) -> None:
    labels = []
    for peer in PEERS:
        for seconds in BUDGETS:
            runs = table("search.md", f"Error in {seconds} s")
            errors = runs[~runs.index.str.contains(" ")].astype(float)  # without the summaries
            ratios, row = errors["search"] / errors[peer], len(labels)
            colours = np.where(ratios > 1, THEIRS, OURS)
            axes.scatter(ratios, np.full(len(ratios), row), s=26, c=colours, alpha=0.6, lw=0)
            axes.plot(gmean(ratios), row, "|", color="black", markersize=17, markeredgewidth=2)
            labels.append(f"{peer}, {seconds} s")
    axes.axvline(1, color=FAINT, linewidth=1)
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.set_title(f"One CSV: {len(ratios)} public tables", loc="left", weight="bold")
    axes.set_xlabel(
        "algorank's error over the peer's (left of 1 is a win)\n| is the geometric mean"
    )


def draw_spaces(axes: Axes) -> None:
    runs = table("spaces.md", "Regret, over five seeds")
    runs.index = pd.Series(runs.index).replace("", None).ffill()
    runs = runs[runs["Past studies"].isin(["8", "none"])]
    rows = np.arange(len(runs))
    for shift, column, name, colour in (
        (-0.19, "auto: mean", "algorank", OURS),
        (0.19, "TPE: mean", "Optuna's TPE, with a\nwarm start if any", FAINT),
    ):
        axes.barh(rows + shift, runs[column].astype(float), 0.38, color=colour, label=name)
    counts = runs["Past studies"].replace("none", "no")
    axes.set_yticks(rows, [f"{space}, {count} past studies" for space, count in counts.items()])
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.margins(x=0.2)  # for the legend
    axes.set_title("Tuning: three search spaces", loc="left", weight="bold")
    axes.set_xlabel("mean regret over 50 trials (shorter is better)")
    axes.legend(frameon=False, loc="upper right", borderaxespad=0, handlelength=1)


def main() -> None:
    plain = {"axes.spines.top": False, "axes.spines.right": False, "font.size": 9}
    plt.rcParams.update(plain | {"svg.fonttype": "none", "svg.hashsalt": "peers"})
    figure, (left, right) = plt.subplots(1, 2, figsize=(10, 3.3), layout="constrained")
    draw_search(left)
    draw_spaces(right)
    figure.savefig(sys.argv[1], metadata={"Date": None})


if __name__ == "__main__":
    main()
