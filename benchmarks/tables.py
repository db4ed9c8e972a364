"""Reading and describing wide tables beside pandas.read_csv, and parsing numbers beside Babel.

pip install babel
python benchmarks/tables.py
"""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from babel import Locale
from babel.numbers import parse_decimal
from threadpoolctl import threadpool_limits

from algorank.formats import read_data_file
from algorank.metafeatures import define_problem, extract
from algorank.tabular.numbers import parse_numbers
from costs import cpu_seconds

ROWS, COLUMNS, CELLS = 200, 20_000, 200_000


def wide_tables(rng: np.random.Generator) -> dict[str, np.ndarray]:
    shape = (ROWS, COLUMNS)
    return {
        "decimals": rng.normal(size=shape).round(4),
        "counts": rng.poisson(5, size=shape),
        "labels": rng.choice(["AA", "AB", "BB"], size=shape),
    }


def describe(path: Path) -> None:
    extract(define_problem(read_data_file(path), "y"))


def with_babel(cells: pd.Series) -> None:
    english = Locale("en")
    for cell in cells.tolist():
        parse_decimal(cell, english, strict=True)


def main() -> None:
    rng = np.random.default_rng(0)
    print(f"| {ROWS} × {COLUMNS:,} | Read and described | pandas.read_csv | Ratio |")
    print("|---|---|---|---|")
    for name, cells in wide_tables(rng).items():
        with TemporaryDirectory() as scratch, threadpool_limits(1):
            path, y = Path(scratch, "wide.csv"), rng.choice(["a", "b"], ROWS)
            pd.DataFrame(np.column_stack([cells.astype(object), y]), dtype=object).rename(
                columns={COLUMNS: "y"}
            ).to_csv(path, index=False)
            ours, theirs = (cpu_seconds(partial(read, path), 2) for read in (describe, pd.read_csv))
        print(f"| {name} | {ours:.1f} s | {theirs:.1f} s | {ours / theirs:.1f}× |")

    print(f"\n| {CELLS:,} distinct cells | algorank | Babel | Ratio |\n|---|---|---|---|")
    for spelling in ("{:.2f}", "{:,.2f}"):
        cells = pd.Series(map(spelling.format, rng.uniform(1e3, 1e7, CELLS)), dtype="str")
        ours = cpu_seconds(partial(parse_numbers, cells, "."), 2)
        theirs = cpu_seconds(partial(with_babel, cells), 1)
        print(f"| {cells[0]} | {ours:.2f} s | {theirs:.2f} s | {theirs / ours:.1f}× faster |")


if __name__ == "__main__":
    main()
