"""Sixteen clients on separate sessions beside a bare endpoint, and a step's latency during a fit.

python benchmarks/throughput.py DATA
"""

import contextlib
import http.client
import json
import os
import random
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from serving import fresh_server, load_oboe, new_database

CLIENTS, STEPS, ROUNDS = 16, 25, 6


def drive(port: int, sessions: int) -> list[float]:
    """Each step's seconds. The client is as light as can be, since it shares the machine."""
    connection, draw, seconds = http.client.HTTPConnection("127.0.0.1", port), random.Random(0), []

    def post(path: str, body: dict) -> dict:
        connection.request(
            "POST", path, json.dumps(body).encode(), {"Content-Type": "application/json"}
        )
        answer = connection.getresponse()
        assert answer.status < 300, answer.read()
        return json.load(answer)

    for _ in range(sessions):
        step = post("/v1/scenarios/oboe/sessions", {})
        for _ in range(STEPS):
            result = {"score": draw.uniform(0.7, 0.8), "runtime": draw.uniform(0.1, 2)}
            began = time.perf_counter()
            step = post(
                f"/v1/sessions/{step['id']}/results",
                result | {"algorithm": step["next"]["algorithm"]},
            )
            seconds.append(time.perf_counter() - began)
    return seconds


def requests_a_second(port: int) -> float:
    sessions, began = 3, time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(lambda _: drive(port, sessions), range(CLIENTS)))
    return CLIENTS * sessions * (STEPS + 1) / (time.perf_counter() - began)


@contextlib.contextmanager
def bare_endpoint(database_url: str) -> Iterator[int]:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = [sys.executable, "-m", "uvicorn", "bare_endpoint:app", "--log-level", "error"]
        process = subprocess.Popen(
            [*command, "--fd", str(listener.fileno())],
            cwd=Path(__file__).parent,
            env=os.environ | {"BARE_DATABASE_URL": database_url.replace("://", "+psycopg://")},
            pass_fds=[listener.fileno()],
        )
        try:
            yield listener.getsockname()[1]
        finally:
            process.terminate()
            process.wait()


def show_latency(label: str, seconds: list[float]) -> None:
    median, tail = np.quantile(seconds, [0.5, 0.99]) * 1000
    print(f"One client, {label}: median {median:.1f} ms, 99th percentile {tail:.1f} ms")


def main(data: Path) -> None:
    with fresh_server() as (server, client), bare_endpoint(new_database(server)) as bare:
        load_oboe(client, data)
        rounds = [[requests_a_second(port) for port in (bare, server.port)] for _ in range(ROUNDS)]
        theirs, ours = np.median(rounds[1:], axis=0)  # the first round warms up
        print(f"Requests a second: bare {theirs:.0f}, algorank {ours:.0f}: {ours / theirs:.2f}×")

        show_latency("idle", drive(server.port, 20))
        during: list[float] = []
        with ThreadPoolExecutor(1) as pool:
            while len(during) < 20 * STEPS:
                fit = pool.submit(client.fit, "oboe", "auto")
                while not fit.done():
                    during += drive(server.port, 1)
        show_latency("while auto is fitted", during)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
