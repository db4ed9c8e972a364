"""Every ranker on seven public tables, with their own folds: python benchmarks/rankers.py DATA

Prints Spearman's correlation with the gap closed, and then how often 80% intervals held.
`auto` also has a row for folds 6 to 10: its constants were chosen inside the others.
"""

import argparse
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from algorank.core.evaluation.folds import assign_folds
from algorank.core.evaluation.holdout import Holdout
from algorank.core.evaluation.report import BacktestSettings
from algorank.errors import InvalidInput
from histories import load_history

TABLES = (
    "aslib/OPENML-WEKA-2017",
    "lcdb",
    "oboe",
    "aslib/SAT11-HAND",
    "aslib/MAXSAT12-PMS",
    "aslib/ASP-POTASSCO",
    "aslib/CPMP-2015",
)
LEARNERS = ("linear", "tree", "model_tree", "knn", "gp", "forest", "blend")
ENTRIES: list[tuple[str, dict[str, Any]]] = [
    ("auto", {}),
    ("average_rank", {}),
    ("knn", {}),
    *(("regression", {"learner": learner}) for learner in LEARNERS),
    *(("regression", {"learner": "knn", "normalize": how}) for how in ("none", "rank", "minmax")),
    ("performance_model", {}),
    ("clustering_tree", {}),
    ("applicability", {}),
    ("pairwise", {}),
    ("partial_order", {}),
    ("label_ranking_tree", {}),
    ("adarank", {}),
    ("art_forest", {}),
]

LATER_FOLDS = "`auto`, folds 6 to 10"

Figures = dict[str, float]


def label(name: str, options: dict[str, Any]) -> str:
    return ", ".join([f"`{name}`", *map(str, options.values())])


def judge(folder: Path, entries: list[tuple[str, dict[str, Any]]]) -> dict[str, Figures]:
    history = load_history(folder)
    holdout = Holdout(history, assign_folds(history), BacktestSettings(sessions=False))
    gaps, judged = holdout.single_best().values["top_loss"], {}
    for name, options in entries:
        began = time.process_time()
        try:
            values = holdout.method(name, options).values
        except InvalidInput:  # the table has no fold scores, or no parameters
            continue
        figures = judged[label(name, options)] = means(values, gaps, slice(None))
        if name == "auto":
            judged[LATER_FOLDS] = means(values, gaps, holdout.assignment >= 5)
        done = [folder.name, label(name, options), ranking(figures), coverage(figures)]
        print(*done, f"{time.process_time() - began:.0f} s", sep=" | ", file=sys.stderr)
    return judged


def means(values: dict[str, np.ndarray], gaps: np.ndarray, rows: np.ndarray | slice) -> Figures:
    figures = {measure: float(np.nanmean(each[rows])) for measure, each in values.items()}
    return figures | {"gap_closed": 1 - figures["top_loss"] / gaps[rows].mean()}


def ranking(figures: Figures) -> str:
    return f"{figures['spearman']:.3f} / {figures['gap_closed']:z.2f}".replace("0.", ".")


def coverage(figures: Figures) -> str:
    return f"{figures['coverage']:.0%}"


def print_table(columns: dict[str, dict[str, Figures]], cell: Callable[[Figures], str]) -> None:
    print("\n| | " + " | ".join(columns) + " |\n" + "|---" * (len(columns) + 1) + "|")
    for row in (LATER_FOLDS, *(label(*entry) for entry in ENTRIES)):
        cells = [cell(column[row]) if row in column else "" for column in columns.values()]
        if any(cells):
            print(f"| {row} | " + " | ".join(cells) + " |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--tables", nargs="+", default=TABLES, choices=TABLES)
    parser.add_argument("--methods", nargs="+", choices=sorted({name for name, _ in ENTRIES}))
    arguments = parser.parse_args()
    entries = [entry for entry in ENTRIES if not arguments.methods or entry[0] in arguments.methods]
    columns = {Path(name).name: judge(arguments.data / name, entries) for name in arguments.tables}
    print_table(columns, ranking)
    print_table(columns, coverage)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
