"""Back-tests the rankers that read column descriptions on each starter scenario.

python benchmarks/column_rankers.py
"""

from algorank.core.evaluation.backtest import evaluate
from algorank.core.evaluation.report import BacktestSettings
from histories import load_history
from starter_backtest import STARTER

METHODS = [
    ("case_based", {}),
    *(("case_based", {"linkage": linkage}) for linkage in ("hausdorff", "average", "single")),
    ("relational_rules", {}),
    ("applicability", {}),
    ("knn", {}),
]

if __name__ == "__main__":
    for folder in sorted(STARTER.glob("starter-*")):
        report = evaluate(load_history(folder), METHODS, settings=BacktestSettings())
        print(f"\n{folder.name}: {report.datasets} datasets, {report.algorithms} algorithms\n")
        print("| Method | Spearman | p | Top loss | Mean loss | p |\n|---|--:|--:|--:|--:|--:|")
        for row in report.rows:
            if row.role == "baseline":
                continue
            spearman, top, mean = (row.estimates[k] for k in ("spearman", "top_loss", "mean_loss"))
            p_spearman, p_mean = (f"{e.p_value:.1g}" if e.p_value else "" for e in (spearman, mean))
            losses = f"{100 * top.value:.2f} | {100 * mean.value:.2f}"
            print(f"| `{row.label}` | {spearman.value:.3f} | {p_spearman} | {losses} | {p_mean} |")
