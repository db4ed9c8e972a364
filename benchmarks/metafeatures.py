"""Time of metafeature extraction beside pymfe's, and its growth with ten times the rows.

pip install pymfe
python benchmarks/metafeatures.py
"""

import warnings
from functools import partial

import pandas as pd
from pymfe.mfe import MFE
from sklearn.datasets import make_classification
from threadpoolctl import threadpool_limits

from algorank.metafeatures import define_problem, extract
from costs import cpu_seconds, peak_megabytes

ROWS, COLUMNS = 10_000, 50


def make_table(rows: int) -> pd.DataFrame:
    X, y = make_classification(rows, COLUMNS, n_informative=15, n_classes=3, random_state=0)
    return pd.DataFrame(X).assign(y=y)


def with_algorank(table: pd.DataFrame) -> None:
    extract(define_problem(table, "y"))


def with_pymfe(table: pd.DataFrame) -> None:
    extractor = MFE(groups=["general", "statistical", "info-theory", "landmarking"], random_state=0)
    with warnings.catch_warnings(action="ignore"):
        extractor.fit(table.drop(columns="y").to_numpy(), table["y"].to_numpy()).extract()


def main() -> None:
    table = make_table(ROWS)
    usual, tall = partial(with_algorank, table), partial(with_algorank, make_table(10 * ROWS))
    with threadpool_limits(1):
        ours, ours_tall = cpu_seconds(usual, 2), cpu_seconds(tall, 2)
        theirs = cpu_seconds(partial(with_pymfe, table), 1)
        memory, memory_tall = peak_megabytes(usual), peak_megabytes(tall)
    print(f"| Measure | algorank, {ROWS:,} × {COLUMNS} | Beside | Ratio |\n|---|---|---|---|")
    print(f"| CPU time | {ours:.2f} s | pymfe: {theirs:.1f} s | {theirs / ours:.1f}× faster |")
    print(
        f"| CPU time | {ours:.2f} s | 10× the rows: {ours_tall:.2f} s | {ours_tall / ours:.1f}× |"
    )
    growth = memory_tall / memory
    print(f"| Peak memory | {memory:.0f} MB | 10× the rows: {memory_tall:.0f} MB | {growth:.1f}× |")


if __name__ == "__main__":
    main()
