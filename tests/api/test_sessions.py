"""What only a server does with sessions. Their rules are in `interface/test_contract.py`."""

from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import pytest
import sqlalchemy as sa

from support.server import wait_for
from support.service import (
    ACCURACY,
    api_alone,
    create,
    current_default,
    ended,
    fit,
    ladder,
    ok,
    refused,
)


class Session:
    """Of a model that proposes a, b, c, d in that order."""

    def __init__(self, http, path, **request):
        self.http = http
        self.first = ok(http.post(f"{path}/sessions", json=request), 201)
        self.path = f"/v1/sessions/{self.first['id']}"

    def post(self, action, **body):
        return self.http.post(f"{self.path}/{action}", json=body)

    def tell(self, algorithm, score=None, **body):
        return ok(self.post("results", algorithm=algorithm, score=score, **body))

    def ask(self, worker=None):
        return ok(self.post("ask", worker=worker))

    def get(self):
        return ok(self.http.get(self.path))


def offered(step):
    return step["next"] and step["next"]["algorithm"]


def ending(step):
    return step["state"], step["stop_reason"], step["next"]


@pytest.fixture(scope="module")
def shared(http):
    path = create(http, f"sessions-{uuid4().hex}", ladder())
    return path, fit(http, path, "average_rank")


@pytest.fixture
def start(http, shared):
    path, model = shared
    return lambda **request: Session(http, path, model=model, **request)


def test_one_call_posts_a_result_and_gets_the_next_test(start):
    session = start()
    assert (offered(session.first), session.first["best"]) == ("a", None)
    assert offered(session.tell("a", 0.7, runtime=2)) == "b"
    assert offered(session.tell("b", 0.8, runtime=1)) == "c"
    assert offered(session.tell("c", 0.8, runtime=0)) == "d"
    last = session.tell("d", 0.1, runtime=0.5)
    assert ending(last) == ("finished", "exhausted", None)
    assert (last["tests"], last["compute_seconds"]) == (4, 3.5)
    assert last["best"] == {"algorithm": "b", "score": 0.8}


def test_a_lease_that_runs_out_frees_its_test_and_a_late_result_stands(start):
    session = start(worker="slow", lease_seconds=0.2)
    wait_for(lambda: not session.get()["pending"])
    assert session.get()["tests"] == 0
    assert offered(session.ask("quick")) == "a"
    assert session.tell("a", 0.7, worker="slow", ask=False)["duplicate"] is False
    second = session.tell("a", 0.9, worker="quick")
    assert (second["duplicate"], second["best"]["score"], offered(second)) == (True, 0.7, "b")


def test_the_wall_clock_ends_a_session(start):
    session = start(budget={"wall_seconds": 0.3})
    wait_for(lambda: session.get()["state"] == "finished")
    assert ending(session.ask()) == ("finished", "wall_seconds", None)


def test_the_time_since_the_ask_counts_where_no_runtime_is_posted(start):
    session = start(lease_seconds=0.2)
    wait_for(lambda: not session.get()["pending"])
    assert session.tell("a", 0.7)["compute_seconds"] >= 0.2


def test_min_gain_needs_a_method_that_estimates_gains(http, shared):
    path, model = shared
    request = {"model": model, "budget": {"min_gain": 0.5}}
    assert "min_gain" in refused(http.post(f"{path}/sessions", json=request), 422)
    session = Session(http, path, **request | {"model": current_default(http, path)})
    step = session.tell(offered(session.first), 0.9)
    assert ending(step) == ("finished", "min_gain", None)
    assert 0 <= step["expected_loss"] < 0.5


def test_the_default_proposes_nothing_that_the_budget_cannot_pay_for(http, shared):
    path, _ = shared
    current_default(http, path)
    session = Session(http, path, cost="tests", budget={"compute_seconds": 0.5})
    runtimes, step = {row["algorithm"]: row["runtime"] for row in ladder()}, session.first
    while name := offered(step):
        step = session.tell(name, 0.8, runtime=runtimes[name])
    assert {result["algorithm"] for result in session.get()["results"]} == {"c", "d"}
    assert step["stop_reason"] == "compute_seconds"


def test_finishing_listing_and_deleting(http, shared, start):
    session = start()
    assert ending(ok(session.post("finish"))) == ("finished", "client", None)
    newest = ok(http.get(f"{shared[0]}/sessions"))["items"][0]
    assert (newest["id"], newest["state"]) == (session.first["id"], "finished")
    assert "Sessions use" in refused(http.delete(f"/v1/models/{shared[1]}"), 409)
    ok(http.delete(session.path), 204)
    refused(session.post("ask"), 404)


def test_an_idempotency_key_makes_one_session(http, shared):
    def begin(body):
        return http.post(f"{shared[0]}/sessions", json=body, headers={"Idempotency-Key": "once"})

    with ThreadPoolExecutor(4) as pool:
        steps = [ok(answer, 201) for answer in pool.map(begin, [{}] * 4)]
    assert all(step == steps[0] for step in steps)
    refused(begin({"cost": "tests"}), 409)


def test_publishing_adds_results_and_metafeatures_once(http, path):
    session = Session(http, path, dataset="new", metafeatures={"rows": 5})
    assert "no results" in refused(session.post("publish"), 409)
    session.tell(offered(session.first), status="cancelled", ask=False)
    session.tell("d", status="skipped", ask=False)
    session.tell("b", 0.7, runtime=2)
    session.tell("c", status="timeout")
    assert "merge" in refused(session.post("publish", dataset="d0"), 409)

    assert ok(session.post("publish"))["results"] == 2
    rows = ok(http.get(f"{path}/results", params={"dataset": "new"}))["items"]
    assert [(r["algorithm"], r["status"], r["runtime"]) for r in rows] == [
        ("b", "ok", 2),
        ("c", "timeout", None),
    ]
    datasets = ok(http.get(f"{path}/datasets"))["items"]
    assert [dataset["metafeatures"] for dataset in datasets] == [{}, {}, {}, {"rows": 5}]

    assert ok(session.post("publish"))["revision"] == 2
    assert "already" in refused(session.post("publish", dataset="other"), 409)


def test_merging_adds_a_repetition_and_overwrites_nothing(http, path):
    described = {"name": "d0", "metafeatures": {"rows": 5}, "columns": [{"name": "x"}]}
    ok(http.post(f"{path}/datasets", json={"datasets": [described]}))
    for score in (0.1, 0.2):
        session = Session(http, path, metafeatures={"rows": 6, "gaps": 0}, columns=[{"name": "z"}])
        session.tell("a", score)
        ok(session.post("publish", dataset="d0", merge=True))
    rows = ok(http.get(f"{path}/results", params={"dataset": "d0", "algorithm": "a"}))["items"]
    assert [(row["repetition"], row["score"]) for row in rows] == [(1, 0.9), (2, 0.1), (3, 0.2)]
    stored = ok(http.get(f"{path}/datasets"))["items"][0]
    assert (stored["metafeatures"], stored["columns"]) == ({"rows": 5, "gaps": 0}, [{"name": "x"}])


def test_a_session_keeps_the_model_it_began_with(http, path):
    began = current_default(http, path)
    session = Session(http, path, candidates=["a", "b"])
    ok(http.delete(f"{path}/algorithms", params={"name": "b"}))
    assert current_default(http, path) != began
    step = session.tell("a", 0.5)
    assert (step["model"], offered(step)) == (began, "b")


def test_replicas_see_each_others_steps(server, start):
    here = start(worker="w1")
    with api_alone(server.database_url) as replica:
        for number, name in enumerate("abc"):
            http = (replica, here.http)[number % 2]
            told = {"algorithm": name, "score": number, "worker": "w1"}
            step = ok(http.post(f"{here.path}/results", json=told))
            assert (step["tests"], offered(step)) == (number + 1, "abcd"[number + 1])
        here.tell("c", -1, worker="w1", replace=True)
        assert ok(replica.get(here.path)) == here.get()
        assert here.get()["best"] == {"algorithm": "b", "score": 1}


def published(http, path):
    rows = ok(http.get(f"{path}/results", params={"dataset": "new"}))["items"]
    return {(r["algorithm"], r["repetition"]): (r["score"], r["metrics"]) for r in rows}


def test_a_session_in_a_space_needs_no_history_and_publishes_its_points(http, scenario_name):
    space = {"C": {"type": "float", "low": 0.1, "high": 10}}
    path = create(http, scenario_name, space=space, metrics={"size": "minimize"})
    session = Session(http, path, metric="size", metrics={"own": "maximize"}, dataset="new")
    first = session.first["next"]
    session.tell(first["algorithm"], 3, metrics={"accuracy": 0.9, "own": 1}, ask=False)
    session.tell(None, 4, parameters={"C": 2}, ask=False)
    session.tell(None, parameters={"C": 3}, status="pruned", ask=False)
    session.tell(None, parameters={"C": 4}, status="skipped", ask=False)
    ok(session.post("publish"))
    assert published(http, path) == {
        (first["algorithm"], 1): (0.9, {"size": 3}),
        ("C=2.0", 1): (None, {"size": 4}),
        ("C=3.0", 1): (None, {}),
    }
    stored = {a["name"]: a["parameters"] for a in ok(http.get(f"{path}/algorithms"))["items"]}
    assert (stored[first["algorithm"]], stored["C=2.0"]) == (first["parameters"], {"C": 2.0})
    assert Session(http, path).first["model"] != session.get()["model"] == session.first["model"]


def test_a_replica_resumes_a_session_in_a_space(server, http, scenario_name):
    path = create(http, scenario_name, metrics={"size": "minimize"})
    session = Session(http, path, space={"C": {"type": "float", "low": 0.1, "high": 10}})
    session.tell(offered(session.first), 0.5, metrics={"size": 2})
    with api_alone(server.database_url) as replica:
        assert ok(replica.get(session.path)) == session.get()


def test_a_further_metric_ranks_by_the_default_and_by_a_model_of_its_own(http, scenario_name):
    rows = [row | {"metrics": {"size": row["score"]}} for row in ladder()]
    path = create(http, scenario_name, rows, metrics={"size": "minimize"})
    own = ended(http, http.post(f"{path}/models", json={"method": "portfolio", "metric": "size"}))
    for request in ({"metric": "size"}, {"model": own["id"]}):
        answer = ok(http.post(f"{path}/rankings", json=request))
        assert (answer["direction"], answer["ranking"][0]["algorithm"]) == ("minimize", "d")
    other = {"model": own["id"], "metric": "accuracy"}
    assert "fitted for 'size'" in refused(http.post(f"{path}/rankings", json=other), 422)


def test_open_sessions_and_old_models_follow_curation(http, path):
    def curate(*changes):
        ok(http.patch(f"{path}/algorithms", json={"algorithms": changes}))

    def ranked(**request):
        return [e["algorithm"] for e in ok(http.post(f"{path}/rankings", json=request))["ranking"]]

    model = fit(http, path, "average_rank")
    session = Session(http, path, model=model, dataset="new")
    curate({"name": "a", "new_name": "x"}, {"name": "b", "new_name": "y", "retired": True})
    assert (set(ranked()), ranked(model=model)) == ({"x", "c", "d"}, ["a", "c", "d"])
    assert offered(session.tell("x", 0.7)) == "c"

    ok(http.put(path, json=ACCURACY | {"metrics": {"size": "minimize"}}))
    session.tell("c", 0.6, metrics={"size": 2})
    session.tell("d", 0.5)
    ok(http.delete(f"{path}/results", params={"algorithm": "d"}))
    curate({"name": "d", "new_name": "c"})
    ok(session.post("publish"))
    assert published(http, path) == {
        ("x", 1): (0.7, {}),
        ("c", 1): (0.6, {"size": 2}),
        ("c", 2): (0.5, {}),
    }


def test_a_session_merges_into_its_dataset_under_the_new_name(http, path):
    session = Session(http, path, dataset="d0")
    session.tell("a", 0.5)
    ok(http.patch(f"{path}/datasets", json={"datasets": [{"name": "d0", "new_name": "new"}]}))
    assert ok(session.post("publish", merge=True))["dataset"] == "new"
    assert published(http, path)["a", 2] == (0.5, {})


def test_a_list_of_sessions_reads_none_of_their_tests(server, http, shared, start):
    sessions = [start() for _ in range(3)]
    last = [each.tell("a", 0.1 * n, runtime=n) for n, each in enumerate(sessions)]
    statements = []
    with api_alone(server.database_url) as replica:
        engine = replica.app.state.store.engine
        sa.event.listen(engine, "before_cursor_execute", lambda *call: statements.append(call[2]))
        listed = ok(replica.get(f"{shared[0]}/sessions"))["items"]
    assert all(own.items() <= step.items() for own, step in zip(listed, last[::-1], strict=False))
    assert len([each for each in statements if "sessions" in each]) == 1
    assert not [each for each in statements if "session_tests" in each]
