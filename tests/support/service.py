"""A small history, and ways to drive the service with it."""

import contextlib
from uuid import UUID, uuid4

import psutil
import psycopg
from fastapi.routing import iter_route_contexts
from fastapi.testclient import TestClient
from prometheus_client.parser import text_string_to_metric_families

from algorank.db.migrate import migrate
from algorank.db.store import Store
from algorank.jobs.work import WORK
from algorank.server.app import create_app
from algorank.services import queue
from algorank.services.keys import Keyring
from algorank.settings import Settings
from support.server import wait_for

ACCURACY = {"metric": "accuracy", "direction": "maximize"}
OPEN = {"/health", "/docs", "/openapi.json", "/sign-in"}
ADMIN = "a key from the environment"
# An evaluation that takes minutes on 300 datasets.
ENDLESS = {
    "methods": [{"method": "average_rank", "options": {"q": step / 64}} for step in range(64)],
    "folds": {f"d{number}": number for number in range(300)},
}


def ladder(algorithms="abcd", datasets=3):
    """Results in which each algorithm beats the next, and is slower, on every dataset."""
    step = min(0.01, 0.9 / (len(algorithms) + datasets))
    return [
        {
            "dataset": f"d{i}",
            "algorithm": name,
            "score": 0.9 - step * (j + i),
            "runtime": 10.0 ** (1 - j % 4),
        }
        for i in range(datasets)
        for j, name in enumerate(algorithms)
    ]


def ok(response, status=200):
    assert response.status_code == status, response.text
    return response.json() if response.content else None


def refused(response, status):
    """The `detail` of a problem document."""
    problem = ok(response, status)
    assert response.headers["content-type"] == "application/problem+json"
    assert problem["status"] == status
    return problem["detail"]


def create(http, name, results=(), **settings):
    """Returns the scenario's path."""
    path = f"/v1/scenarios/{name}"
    ok(http.put(path, json=ACCURACY | settings))
    if results:
        ok(http.post(f"{path}/results", json={"results": results}))
    return path


def ended(http, started):
    """The job that a 202 announced, once it has ended."""
    ok(started, 202)

    def job():
        found = ok(http.get(started.headers["location"]))
        return found if found["status"] not in ("queued", "running") else None

    return wait_for(job)


def fit(http, path, method, **options):
    job = ended(http, http.post(f"{path}/models", json={"method": method, "options": options}))
    assert job["status"] == "ready", job["error"]
    return job["id"]


def current_default(http, path):
    """Waits until the default model has caught up with the history."""

    def model():
        scenario = ok(http.get(path))
        is_current = scenario["default_model_revision"] == scenario["revision"]
        return is_current and scenario["default_model"]

    return wait_for(model)


def upload(http, path, name, content, **options):
    return http.post(f"{path}/imports", files={"file": (name, content)}, data=options)


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


def issue(http, role, admin=ADMIN):
    return ok(http.post("/v1/keys", json={"name": role, "role": role}, headers=bearer(admin)), 201)


def guarded_routes(app):
    for route in iter_route_contexts(app.routes):
        if route.methods and route.path not in OPEN and not route.path.startswith("/static/"):
            for method in route.methods - {"HEAD"}:
                yield method, route.path


def scrape(http):
    """The values at /metrics, each under its name and labels."""
    answer = http.get("/metrics")
    assert answer.status_code == 200, answer.text
    families = text_string_to_metric_families(answer.text)
    return {(s.name, *s.labels.values()): s.value for f in families for s in f.samples}


def new_database(server):
    """The URL of an empty database in that server's Postgres."""
    name = f"db_{uuid4().hex}"
    with psycopg.connect(server.database_url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return server.database_url.replace("/postgres?", f"/{name}?")


@contextlib.contextmanager
def api_alone(database_url, *, beyond_loopback=False, **settings):
    """A client of the API in this process. No worker runs, so jobs stay in the queue."""
    store = Store(Settings(database_url=database_url, **settings), for_requests=True)
    with contextlib.closing(store):
        migrate(store)
        app = create_app(store, Keyring(store, beyond_loopback=beyond_loopback))
        with TestClient(app, base_url="http://127.0.0.1:8000") as http:
            yield http


def run_queued_jobs(http, path, kind="models"):
    """The jobs of an `api_alone`, as a worker would run them, but here and now."""
    store = http.app.state.store
    for job in reversed(ok(http.get(f"{path}/{kind}"))["items"]):
        if claim := queue.claim(store, UUID(job["id"])):
            WORK[claim.kind](store, claim)


def running(http, started):
    """The location of the job that a 202 announced, once it has made some progress."""
    location = started.headers["location"]
    wait_for(lambda: ok(http.get(location))["progress"] > 0)
    return location


def job_processes(process):
    """Jobs are forked by a server, so they look like their parent."""
    forked = []
    for child in process.children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess):
            if "forkserver" in str(child.cmdline()) and child.cmdline() == child.parent().cmdline():
                forked.append(child)
    return forked
