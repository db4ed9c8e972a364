"""Time and memory of reading results, beside pandas reading the same file, at two sizes.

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

from algorank.formats import open_source

ALGORITHMS = 1000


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


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 3_000_000)
