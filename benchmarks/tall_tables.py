"""Reading and describing tall tables, which a search does first, beside pandas.read_csv.

python benchmarks/tall_tables.py
"""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from threadpoolctl import threadpool_limits

from algorank.formats import read_data_file
from algorank.metafeatures import define_problem, extract
from costs import cpu_seconds

SHAPES = [(30_000, 2), (30_000, 500), (1_000_000, 2)]  # rows and classes


def write_table(path: Path, rows: int, classes: int) -> None:
    """Twelve columns of decimals, three of counts and five of labels."""
    rng = np.random.default_rng(0)
    columns = {f"x{n}": rng.normal(size=rows).round(5) for n in range(12)}
    columns |= {f"count{top}": rng.integers(top, size=rows) for top in (10, 100, 1000)}
    levels = {f"label{count}": count for count in (3, 10, 50, 500, 3000)} | {"y": classes}
    for name, count in levels.items():
        labels = pa.array([f"level{n}" for n in range(count)])
        columns[name] = labels.take(rng.integers(count, size=rows))
    pyarrow.csv.write_csv(pa.table(columns), path, pyarrow.csv.WriteOptions(quoting_style="none"))


def read(path: Path) -> object:
    return define_problem(read_data_file(path), "y")


def main() -> None:
    print("| Rows × 20 columns | Classes | Read | Described | pandas.read_csv | Read / pandas |")
    print("|--:|--:|--:|--:|--:|--:|")
    for rows, classes in SHAPES:
        with TemporaryDirectory() as scratch, threadpool_limits(1):
            path = Path(scratch, "tall.csv")
            write_table(path, rows, classes)
            described = cpu_seconds(partial(extract, read(path)), 2)
            ours, theirs = (cpu_seconds(partial(each, path), 2) for each in (read, pd.read_csv))
        print(
            f"| {rows:,} | {classes} | {ours:.2f} s | {described:.2f} s | {theirs:.2f} s "
            f"| {ours / theirs:.1f}× |"
        )


if __name__ == "__main__":
    main()
