"""The users of mixed_load.py. They note all that the service acknowledges, and check it later."""

import random
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any
from uuid import uuid4

import httpx

from serving import ACCURACY

DATASETS, ALGORITHMS, TESTS = 30, 30, 8
SPACE = {
    "eta": {"type": "float", "low": 0.001, "high": 1, "log": True},
    "depth": {"type": "int", "low": 1, "high": 15},
}
MATRIX, TUNING = "/v1/scenarios/matrix", "/v1/scenarios/tuning"
PATIENCE_SECONDS = 300
Json = dict[str, Any]


def metafeatures() -> Json:
    return {f"m{number}": random.random() for number in range(5)}


def new_results(dataset: str) -> list[Json]:
    return [
        {"dataset": dataset, "algorithm": f"a{number}", "score": round(random.random(), 6)}
        for number in range(ALGORITHMS)
    ]


class Team:
    def __init__(self, urls: list[str]) -> None:
        self._urls, self._http = urls, httpx.Client(timeout=PATIENCE_SECONDS)
        self.stop = threading.Event()
        self.statuses: Counter[int | str] = Counter()
        self.done: Counter[str] = Counter()
        self._told: dict[str, dict[str, float]] = {}  # by session and algorithm
        self._written: dict[tuple[str, str, str], float] = {}  # by scenario, dataset and algorithm
        self._undone: set[str] = set()
        self.members: list[Callable[[], None]] = [
            partial(self._search, MATRIX),
            partial(self._search, MATRIX),
            partial(self._search, TUNING),
            self._write_and_rank,
            self._import,
            self._back_test,
        ]
        self._call("PUT", MATRIX, json=ACCURACY)
        self._call("PUT", TUNING, json=ACCURACY | {"space": SPACE})
        described = [{"name": f"d{n}", "metafeatures": metafeatures()} for n in range(DATASETS)]
        self._call("POST", f"{MATRIX}/datasets", json={"datasets": described})
        for dataset in described:
            self._write(new_results(dataset["name"]))

    @property
    def acknowledged(self) -> int:
        return len(self._written) + sum(map(len, self._told.values()))

    def keep_doing(self, work: Callable[[], None]) -> None:
        while not self.stop.is_set():
            work()

    def lost(self) -> list[object]:
        """Results that are missing or changed, and those that an undo should have removed."""
        stored = {
            (path, row["dataset"], row["algorithm"]): row["score"]
            for path in (MATRIX, TUNING)
            for row in self._items(f"{path}/results")
        }
        lost: list[object] = [*(self._written.items() - stored.items())]
        lost += [key for key in stored if key[1] in self._undone]
        for session, told in self._told.items():
            results = self._call("GET", session)["results"]
            lost += told.items() - {(row["algorithm"], row["score"]) for row in results}
        return lost

    def failed_jobs(self) -> list[str]:
        lists = (f"{MATRIX}/models", f"{TUNING}/models", f"{MATRIX}/evaluations")
        return [job["error"] for each in lists for job in self._items(each) if job["error"]]

    def _search(self, path: str) -> None:
        dataset, told = uuid4().hex, {}
        request = {"metafeatures": metafeatures(), "budget": {"tests": TESTS}}
        step = self._call("POST", f"{path}/sessions", json=request)
        self._told[session := f"/v1/sessions/{step['id']}"] = told
        while test := step["next"]:
            self.stop.wait(3)
            result = {"algorithm": test["algorithm"], "score": random.random(), "runtime": 3}
            step = self._call("POST", f"{session}/results", json=result)
            told[test["algorithm"]] = result["score"]
        self._call("POST", f"{session}/publish", json={"dataset": dataset})
        self._written |= {(path, dataset, name): score for name, score in told.items()}
        self.done["sessions in a space" if path == TUNING else "sessions"] += 1

    def _write_and_rank(self) -> None:
        self._write([random.choice(new_results(f"d{random.randrange(DATASETS)}"))])
        self._call("POST", f"{MATRIX}/rankings", json={"metafeatures": metafeatures()})
        self.done["writes and rankings"] += 1
        self.stop.wait(2)

    def _write(self, results: list[Json]) -> None:
        self._call("POST", f"{MATRIX}/results", json={"results": results})
        self._note(results)

    def _note(self, results: list[Json]) -> None:
        self._written |= {
            (MATRIX, row["dataset"], row["algorithm"]): row["score"] for row in results
        }

    def _import(self) -> None:
        results = new_results(dataset := uuid4().hex)
        lines = [",".join(results[0]), *(",".join(map(str, row.values())) for row in results)]
        started = self._call(
            "POST", f"{MATRIX}/imports", files={"file": ("r.csv", "\n".join(lines))}
        )
        job = self._ended(address := f"/v1/imports/{started['id']}")
        assert job["status"] == "ready", job
        assert job["report"]["results"]["added"] == len(results), job  # so it ran just once
        self.done["imports"] += 1
        self.stop.wait(10)
        if self.done["imports"] % 2:
            self._call("POST", f"{address}/undo")
            self._undone.add(dataset)
            self.done["undos"] += 1
        else:
            self._note(results)

    def _back_test(self) -> None:
        request = {"methods": [{"method": "knn"}], "folds": 3}
        started = self._call("POST", f"{MATRIX}/evaluations", json=request)
        self._ended(f"/v1/evaluations/{started['id']}")
        self.done["back-tests"] += 1
        self.stop.wait(60)

    def _ended(self, address: str) -> Json:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while (job := self._call("GET", address))["status"] in ("queued", "running"):
            assert time.monotonic() < deadline, job
            time.sleep(1)
        return job

    def _items(self, address: str) -> Iterator[Json]:
        page = self._call("GET", address, params={"limit": 5000})
        yield from page["items"]
        while cursor := page["next_cursor"]:
            page = self._call("GET", address, params={"limit": 5000, "cursor": cursor})
            yield from page["items"]

    def _call(self, method: str, address: str, **request: Any) -> Json:
        """Each try goes to either replica, as behind a load balancer."""
        headers, deadline = {"Idempotency-Key": uuid4().hex}, time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            try:
                url = random.choice(self._urls) + address
                answer = self._http.request(method, url, headers=headers, **request)
            except httpx.TransportError:
                self.statuses["none"] += 1
                continue
            self.statuses[answer.status_code] += 1
            if answer.status_code < 500:
                assert answer.is_success, (method, address, answer.text)
                return answer.json()
            time.sleep(int(answer.headers.get("retry-after", 1)))
        raise TimeoutError(f"{method} {address}")
