"""Sixteen clients work on while an API replica, a worker and Postgres are killed.

Postgres stays down for `--outage-seconds`.
"""

import contextlib
import itertools
import threading
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil
import psycopg
import pytest

from algorank.db.embedded import EmbeddedPostgres
from support.server import Process, Server, is_gone, wait_for
from support.service import create, current_default, ladder, ok

CLIENTS, SESSIONS = 16, 4
ALGORITHMS = [f"a{number:04}" for number in range(2000)]


class Load:
    """Each client moves to the next replica whenever one does not serve it."""

    def __init__(self, urls, sessions):
        self.urls, self.sessions = urls, sessions
        self.stop = threading.Event()
        self.holders = defaultdict(set)
        self.acknowledged = {}
        self.refusals = []

    def work(self, number):
        session, worker = self.sessions[number % SESSIONS], f"w{number}"
        urls = itertools.cycle(self.urls if number % 2 else self.urls[::-1])
        url, action, body = next(urls), "ask", {}
        with httpx.Client(timeout=60, verify=False) as http:
            while not self.stop.wait(0.5):
                try:
                    answer = http.post(
                        f"{url}/v1/sessions/{session}/{action}", json=body | {"worker": worker}
                    )
                except httpx.TransportError:
                    url = next(urls)
                    continue
                if answer.status_code != 200:
                    self.refusals.append((answer.status_code, answer.headers.get("retry-after")))
                    self.stop.wait(1)
                    continue
                if body:
                    self.acknowledged[session, body["algorithm"]] = (worker, body["score"])
                algorithm = answer.json()["next"]["algorithm"]
                self.holders[session, algorithm].add(worker)
                action, body = "results", {"algorithm": algorithm, "score": time.monotonic() % 1}

    def wait_for_progress(self):
        """Until every client has had one more result acknowledged."""
        before = len(self.acknowledged)
        wait_for(lambda: len({w for w, _ in list(self.acknowledged.values())[before:]}) == CLIENTS)


@contextlib.contextmanager
def caught_in_mid_fit(http, path, database_url):
    """The location of a fit that cannot store its model until the block ends."""
    waiting = "SELECT FROM pg_locks WHERE relation = 'algorank.models'::regclass AND NOT granted"
    with contextlib.closing(psycopg.connect(database_url)) as connection:
        connection.execute("LOCK algorank.models IN SHARE MODE")
        location = http.post(f"{path}/models", json={"method": "auto"}).headers["location"]
        wait_for(lambda: connection.execute(waiting).rowcount)
        yield location


@pytest.mark.slow
def test_nothing_acknowledged_is_lost_and_everything_resumes(tmp_path, pytestconfig):
    with contextlib.ExitStack() as stack:
        postgres = stack.enter_context(EmbeddedPostgres(tmp_path / "store"))
        shared = {"database_url": postgres.url, "worker_timeout_seconds": 4}
        pool = stack.enter_context(ThreadPoolExecutor(CLIENTS))
        doomed_worker = stack.enter_context(Process(tmp_path, "worker", **shared))
        # All three start at once, so they race to migrate.
        starting = [pool.submit(Server, tmp_path, "--no-worker", **shared) for _ in range(2)]
        doomed, survivor = (stack.enter_context(server.result()) for server in starting)
        http = survivor.http
        path = create(http, "s", ladder(ALGORITHMS))
        current_default(http, path)
        sessions = [
            ok(http.post(f"{path}/sessions", json={"ask": False}), 201)["id"]
            for _ in range(SESSIONS)
        ]

        load = Load([doomed.url, survivor.url], sessions)
        stack.callback(load.stop.set)
        clients = [pool.submit(load.work, number) for number in range(CLIENTS)]
        load.wait_for_progress()

        doomed.kill()
        load.wait_for_progress()
        assert load.refusals == []

        with caught_in_mid_fit(http, path, postgres.url) as first_fit:
            children = doomed_worker.process.children(recursive=True)
            doomed_worker.kill()
            wait_for(lambda: all(map(is_gone, children)))
        stack.enter_context(Process(tmp_path, "worker", **shared))
        wait_for(lambda: ok(http.get(first_fit))["status"] == "ready")

        with caught_in_mid_fit(http, path, postgres.url) as second_fit:
            backends = psutil.Process(postgres._process.pid).children()
            postgres._process.kill()
            wait_for(lambda: all(map(is_gone, backends)))
        assert http.get("/health").status_code == 503
        assert "algorank_database_up 0" in http.get("/metrics").text
        time.sleep(pytestconfig.getoption("outage_seconds"))
        postgres.restart_if_dead()
        load.wait_for_progress()
        wait_for(lambda: http.get(second_fit).json()["status"] == "ready")

        load.stop.set()
        for client in clients:
            client.result()
        assert set(load.refusals) == {(503, "1")}
        assert {len(workers) for workers in load.holders.values()} == {1}
        stored = {
            (session, result["algorithm"]): (result["worker"], result["score"])
            for session in sessions
            for result in ok(http.get(f"/v1/sessions/{session}"))["results"]
        }
        assert load.acknowledged.items() <= stored.items()
