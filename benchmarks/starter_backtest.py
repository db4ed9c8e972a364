"""Back-tests `auto` against average ranking on each starter scenario, and prints a table.

python benchmarks/starter_backtest.py
"""

from pathlib import Path

import numpy as np

import algorank
from algorank.core.evaluation.folds import assign_folds
from algorank.core.evaluation.holdout import Holdout
from algorank.core.evaluation.report import BacktestSettings
from algorank.core.evaluation.statistics import paired_p_value
from algorank.core.groups import group_codes
from histories import load_history

STARTER = Path(algorank.__file__).parent / "starter"
# A measure's heading, its factor, and the q of the average ranking that is made for it.
MEASURES = {
    "spearman": ("Spearman", 1, 0),
    "mean_loss": ("mean loss", 100, 0),
    "mil": ("MIL", 100, 1 / 16),
}


def compare(folder: Path) -> None:
    history = load_history(folder)
    holdout = Holdout(history, assign_folds(history), BacktestSettings())
    auto = holdout.method("auto", {})
    average = {q: holdout.method("average_rank", {"q": q}) for q in (0, 1 / 16)}
    for measure, (heading, factor, q) in MEASURES.items():
        ours, theirs = factor * auto.values[measure], factor * average[q].values[measure]
        known = np.isfinite(ours - theirs)
        p = paired_p_value((ours - theirs)[known], group_codes(history)[known])
        figures = f"{ours[known].mean():.3f} | {theirs[known].mean():.3f} | {p:.2g}"
        print(f"| `{folder.name}` | {heading} | {figures} |", flush=True)


if __name__ == "__main__":
    print("| Scenario | Measure | `auto` | Average ranking | p |\n|---|---|--:|--:|--:|")
    for scenario in sorted(STARTER.glob("starter-*")):
        compare(scenario)
