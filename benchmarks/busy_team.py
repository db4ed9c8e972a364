"""What one user's heavy work costs the others.

python benchmarks/busy_team.py [import] [back-tests] [data-files]
"""

import contextlib
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import numpy as np
import pandas as pd
import psutil

from algorank import Client
from import_speed import results
from serving import (
    ACCURACY,
    ENDLESS,
    Server,
    create,
    current_default,
    fresh_server,
    job_processes,
    ladder,
    wait_for,
)

WRITERS, IMPORT_SHAPE = 48, (1500, 1000)
DATA_FILES, DATA_SHAPE = 4, (1_000_000, 25)


def asks_beside_an_import(server: Server, client: Client, scratch: Path) -> None:
    http, other = server.http, create(server.http, "other", ladder())
    current_default(http, other)
    ask = f"/v1/sessions/{http.post(f'{other}/sessions', json={}).json()['id']}/ask"
    create(http, "large")
    results(*IMPORT_SHAPE).to_parquet(file := scratch / "large.parquet")
    has_begun, refusals = threading.Event(), Counter[int]()

    def write(number: int) -> None:
        has_begun.wait()
        body = {"results": [{"dataset": "mine", "algorithm": f"a{number}", "score": 0.5}]}
        while not (answer := http.post("/v1/scenarios/large/results", json=body)).is_success:
            refusals[answer.status_code] += 1
            time.sleep(int(answer.headers["retry-after"]))

    def timed_ask() -> float:
        time.sleep(0.1)
        began = time.perf_counter()
        http.post(ask, json={}).raise_for_status()
        return time.perf_counter() - began

    idle, beside = [timed_ask() for _ in range(20)], []
    with ThreadPoolExecutor(WRITERS + 1) as pool:
        writers = [pool.submit(write, number) for number in range(WRITERS)]
        importing = pool.submit(
            client.import_file,
            "large",
            file,
            on_progress=lambda job: job.progress and has_begun.set(),
        )
        while not importing.done():
            beside.append(timed_ask())
        has_begun.set()
        for each in (importing, *writers):
            each.result()
    assert client.scenario("large").counts.results == np.prod(IMPORT_SHAPE) + WRITERS
    client.delete_scenario("large")
    print(
        f"{len(beside)} asks beside an import of {np.prod(IMPORT_SHAPE):,} rows and {WRITERS} "
        f"writers: none failed, median {np.median(beside):.3f} s (idle {np.median(idle):.3f} s), "
        f"slowest {max(beside):.2f} s. All writers got through, after {dict(refusals)} refusals."
    )


def import_beside_back_tests(server: Server, client: Client, scratch: Path) -> None:
    http, busy = server.http, create(server.http, "busy", ladder(datasets=300))
    current_default(http, busy)
    (file := scratch / "row.csv").write_text("dataset,algorithm,score\nd,a,0.5\n")

    def timed_import(scenario: str) -> float:
        began = time.perf_counter()
        client.import_file(scenario, file, **ACCURACY)
        seconds = time.perf_counter() - began
        current_default(http, f"/v1/scenarios/{scenario}")  # so its refit gets through too
        return seconds

    idle = [timed_import(f"idle-{number}") for number in range(6)][1:]
    jobs = [http.post(f"{busy}/evaluations", json=ENDLESS).headers["location"] for _ in range(3)]
    wait_for(lambda: all(http.get(job).json()["progress"] for job in jobs[:2]))
    beside = [timed_import(f"beside-{number}") for number in range(5)]
    assert {http.post(f"{job}/cancel").json()["status"] for job in jobs} == {"cancelled"}
    usual = np.median(idle)
    print(
        f"A one-row import: {usual:.2f} s idle. Beside three back-tests: median "
        f"{np.median(beside) / usual:.1f}×, slowest {max(beside) / usual:.1f}×."
    )


def data_files_at_once(server: Server, client: Client, scratch: Path) -> None:
    rows, columns = DATA_SHAPE
    table = pd.DataFrame({f"x{n}": np.arange(rows) // (1000 + n) % 7 * 0.5 for n in range(columns)})
    table.assign(y=table["x0"] > 1).to_parquet(file := scratch / "data.parquet")

    def describe(content: bytes, name: str) -> httpx.Response:
        return server.http.post(
            "/v1/metafeatures", files={"file": (name, content)}, data={"target": "y"}
        )

    def memory() -> tuple[int, int]:
        """Of the API process, and of all children that fork servers have made."""
        children = 0
        for child in job_processes(server.process):
            with contextlib.suppress(psutil.NoSuchProcess):
                children += child.memory_info().rss
        return server.process.memory_info().rss, children

    describe(b"x,y\n" + b"1.5,no\n2.5,yes\n" * 10, "warm-up.csv").raise_for_status()
    samples = [memory()]
    with ThreadPoolExecutor(DATA_FILES) as pool:
        uploads = [pool.submit(describe, file.read_bytes(), file.name) for _ in range(DATA_FILES)]
        while not all(upload.done() for upload in uploads):
            samples.append(memory())
            time.sleep(0.1)
    own, children = (np.max(samples, axis=0) - samples[0]) / 1e6
    print(
        f"{DATA_FILES} Parquet files of {file.stat().st_size / 1e3:,.0f} kB and {rows:,} rows at "
        f"once: {[upload.result().status_code for upload in uploads]}. The API process grew by "
        f"{own:,.0f} MB, and its children took {children:,.0f} MB at most."
    )


PARTS = {
    "back-tests": import_beside_back_tests,
    "data-files": data_files_at_once,
    "import": asks_beside_an_import,
}


def main() -> None:
    with fresh_server() as (server, client), tempfile.TemporaryDirectory() as scratch:
        for part in sys.argv[1:] or PARTS:
            PARTS[part](server, client, Path(scratch))


if __name__ == "__main__":
    main()
