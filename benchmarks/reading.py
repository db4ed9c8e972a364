"""Time and memory of reading results, beside pandas reading the same file, at two sizes;
and the time of reading the cells of a very wide table.

Usage: python benchmarks/reading.py [ROWS]
"""

import multiprocessing
import re
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

from algorank.formats import ImportOptions, ReadLimits, open_source
from algorank.formats.tables.files import open_files

ALGORITHMS = 1000
WIDE = (200, 20_000)


def write(path: Path, rows: int) -> None:
    generator = np.random.default_rng(0)
    dataset, algorithm = np.divmod(np.arange(rows), ALGORITHMS)
    frame = pd.DataFrame(
        {
            "dataset": pd.Categorical(dataset).rename_categories("openml-{}".format),
            "algorithm": pd.Categorical(algorithm).rename_categories("SVC(C={}, tol=1)".format),
            "score": generator.random(rows).round(6),
            "runtime": generator.lognormal(size=rows).round(4),
        }
    ).astype({"dataset": "str", "algorithm": "str"})
    (frame.to_csv if path.suffix == ".csv" else frame.to_parquet)(path, index=False)


def read_with_algorank(path: Path) -> int:
    with open_source(path) as source:
        return sum(map(len, source.results()))


def read_cells(path: Path) -> int:
    with open_files(path, ImportOptions(), ReadLimits()) as files:
        return len(files.table(files.members[0]).whole())


def read_with_pandas(path: Path) -> int:
    return len(pd.read_csv(path) if path.suffix == ".csv" else pd.read_parquet(path))


def measure(read: Callable[[Path], int], path: Path, rows: int) -> tuple[float, float]:
    """CPU seconds, and the peak memory of the process in MB."""
    start = time.process_time()
    assert read(path) == rows
    seconds = time.process_time() - start
    # Unlike getrusage's, this peak is not inherited from the parent.
    peak = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]
    return seconds, int(peak) / 1024


def main(rows: int) -> None:
    spawn = multiprocessing.get_context("spawn")
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, spawn, max_tasks_per_child=1) as fresh,
    ):
        for suffix in (".csv", ".parquet"):
            path = Path(folder, "results" + suffix)
            write(path, rows // 10)
            small, small_peak = fresh.submit(measure, read_with_algorank, path, rows // 10).result()
            write(path, rows)
            large, large_peak = fresh.submit(measure, read_with_algorank, path, rows).result()
            plain, plain_peak = fresh.submit(measure, read_with_pandas, path, rows).result()
            print(
                f"{suffix}: {rows:,} rows in {large:.1f} s and {large_peak:.0f} MB; "
                f"beside pandas {large / plain:.1f}× the time and {large_peak / plain_peak:.2f}× "
                f"the memory; beside a tenth of the rows {large / small:.1f}× and "
                f"{large_peak / small_peak:.2f}×"
            )
        path = Path(folder, "wide.csv")
        cells = np.random.default_rng(0).normal(size=WIDE).round(4)
        pd.DataFrame(cells).add_prefix("gene").to_csv(path, index=False)
        ours, _ = fresh.submit(measure, read_cells, path, len(cells)).result()
        plain, _ = fresh.submit(measure, read_with_pandas, path, len(cells)).result()
        print(f"{WIDE} cells as text in {ours:.1f} s; beside pandas {ours / plain:.1f}× the time")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 3_000_000)
