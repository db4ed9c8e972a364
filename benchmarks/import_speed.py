"""An import beside COPY into the same table, and its time and memory at ten times the size.

python benchmarks/import_speed.py [--million]

--million times only a million results from CSV: imported, all corrected, and both undone.
"""

import contextlib
import io
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import psycopg

from algorank import Client
from serving import ACCURACY, Server, fresh_server, job_processes

# Datasets by algorithms: the usual size, ten times each, and thirty times the rows.
SHAPES = [(100, 1000), (1000, 1000), (100, 10_000), (1000, 3000)]
MILLION = SHAPES[1]


def results(datasets: int, algorithms: int, seed: int = 0) -> pd.DataFrame:
    rng, rows = np.random.default_rng(seed), np.arange(datasets * algorithms)
    return pd.DataFrame(
        {
            "dataset": pd.Series(rows // algorithms).map("dataset-{}".format),
            "algorithm": pd.Series(rows % algorithms).map("algorithm-{}".format),
            "score": rng.random(len(rows)),
            "runtime": rng.lognormal(size=len(rows)),
        }
    )


def timed_import(server: Server, client: Client, file: Path) -> tuple[float, float]:
    """Seconds from the upload to the report, and the peak memory of the job in MiB."""
    began, peak = time.perf_counter(), 0
    with ThreadPoolExecutor(1) as pool:
        job = pool.submit(client.import_file, "bench", file, **ACCURACY)
        found = []
        while not job.done():
            found = found or job_processes(server.process)
            with contextlib.suppress(psutil.NoSuchProcess):
                peak = max([peak, *(process.memory_info().rss for process in found)])
            time.sleep(0.05)
        job.result()
    return time.perf_counter() - began, peak / 2**20


def timed_copy(database: psycopg.Connection) -> float:
    """Of the rows that are stored, with their names already turned into ids."""
    rows = io.BytesIO()
    with database.cursor().copy("COPY algorank.results TO STDOUT") as copy:
        rows.writelines(copy)
    database.execute("TRUNCATE algorank.results")
    began = time.perf_counter()
    with database.cursor().copy("COPY algorank.results FROM STDIN") as copy:
        copy.write(rows.getvalue())
    return time.perf_counter() - began


def time_shapes(server: Server, client: Client, database: psycopg.Connection, file: Path) -> None:
    kind, usual = file.suffix[1:], None
    for shape in SHAPES:
        database.execute("TRUNCATE algorank.scenarios CASCADE")
        getattr(results(*shape), f"to_{kind}")(file, index=False)
        seconds, memory = timed_import(server, client, file)
        assert client.scenario("bench").counts.results == shape[0] * shape[1]
        usual = usual or (seconds, memory)
        line = (
            f"{kind:8}{shape[0]:5} × {shape[1]:<6}"
            f"{seconds:6.1f} s ({seconds / usual[0]:4.1f}×)"
            f"{memory:6.0f} MiB ({memory / usual[1]:.2f}×)"
        )
        if shape == MILLION:
            copy_seconds = timed_copy(database)
            line += f"  COPY {copy_seconds:.1f} s: {seconds / copy_seconds:.2f}× its time"
        print(line, flush=True)


def time_undo(server: Server, client: Client, database: psycopg.Connection, file: Path) -> None:
    seconds = {}
    for seed, step in enumerate(("import", "correction of all")):
        results(*MILLION, seed).to_csv(file, index=False)
        seconds[step], _ = timed_import(server, client, file)
    correction, first = client.imports("bench")
    assert correction.report.results.replaced == first.report.results.added == 10**6
    for step, job in (("undo of the correction", correction), ("undo of the import", first)):
        if job is first:
            copy_seconds = timed_copy(database)
        began = time.perf_counter()
        client.undo_import(job.id)
        seconds[step] = time.perf_counter() - began
    assert client.scenario("bench").counts.results == 0
    print(f"{'COPY':24}{copy_seconds:6.1f} s")
    for step, taken in seconds.items():
        print(f"{step:24}{taken:6.1f} s: {taken / copy_seconds:.2f}× its time")


def main() -> None:
    with (
        fresh_server(refit_delay_seconds=86_400) as (server, client),
        psycopg.connect(server.database_url, autocommit=True) as database,
        tempfile.TemporaryDirectory() as scratch,
    ):
        results(2, 2).to_csv(warm_up := Path(scratch, "warm-up.csv"), index=False)
        client.import_file("warm-up", warm_up, **ACCURACY)
        time_undo(server, client, database, Path(scratch, "results.csv"))
        if "--million" not in sys.argv:
            for kind in ("csv", "parquet"):
                time_shapes(server, client, database, Path(scratch, f"results.{kind}"))


if __name__ == "__main__":
    main()
