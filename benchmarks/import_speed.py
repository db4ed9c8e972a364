"""An import beside COPY into the same table, and its time and memory at ten times the size.

python benchmarks/import_speed.py
"""

import contextlib
import io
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


def results(datasets: int, algorithms: int) -> pd.DataFrame:
    rng, rows = np.random.default_rng(0), np.arange(datasets * algorithms)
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


def main() -> None:
    with (
        fresh_server(refit_delay_seconds=86_400) as (server, client),
        psycopg.connect(server.database_url, autocommit=True) as database,
        tempfile.TemporaryDirectory() as scratch,
    ):
        results(2, 2).to_csv(warm_up := Path(scratch, "warm-up.csv"), index=False)
        client.import_file("warm-up", warm_up, **ACCURACY)
        for kind in ("csv", "parquet"):
            file, usual = Path(scratch, f"results.{kind}"), None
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


if __name__ == "__main__":
    main()
