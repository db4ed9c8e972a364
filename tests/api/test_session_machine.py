"""Any order of calls by any workers keeps the rules of a session."""

from uuid import uuid4

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from algorank.db.store import Store
from algorank.db.tables import session_tests, sessions
from algorank.settings import Settings
from support.service import create, current_default, ladder, ok, refused

ALGORITHMS = "abcdef"
WORKERS = st.sampled_from([None, "w1", "w2", "ü/ 3"])
VALUES = st.sampled_from(
    [("ok", 0.5), ("ok", 0.9), ("ok", -1e308), ("ok", 1e308), ("crash", None), ("timeout", None)]
)
UNSTORABLE = st.sampled_from(
    [
        '"score": 1e999',
        '"score": NaN',
        r'"score": 1, "worker": "\u0000"',
        r'"score": 1, "worker": "\ud800"',
    ]
)


class Sessions(RuleBasedStateMachine):
    """Keeps its own account of the results and the leases, and compares the server's with it."""

    def __init__(self, http, store, scenario):
        super().__init__()
        self.http, self.store, self.scenario = http, store, scenario
        self.results, self.leases, self.has_finished = {}, {}, False

    @initialize(tests=st.none() | st.integers(1, 5), cost=st.sampled_from(["tests", "seconds"]))
    def start(self, tests, cost):
        request = {"budget": {"tests": tests}, "cost": cost, "ask": False}
        self.id = ok(self.http.post(f"{self.scenario}/sessions", json=request), 201)["id"]
        self.path, self.most = f"/v1/sessions/{self.id}", min(tests or 99, len(ALGORITHMS))

    @rule(worker=WORKERS)
    def ask(self, worker):
        self.check(ok(self.http.post(f"{self.path}/ask", json={"worker": worker})), worker, True)

    @precondition(lambda self: self.leases)
    @rule(pick=st.integers(0, 3), value=VALUES, ask=st.booleans())
    def tell_what_was_asked(self, pick, value, ask):
        worker, algorithm = list(self.leases.items())[pick % len(self.leases)]
        self.tell(worker, algorithm, value, ask, replace=False)

    @rule(
        worker=WORKERS,
        algorithm=st.sampled_from(ALGORITHMS),
        value=VALUES,
        ask=st.booleans(),
        replace=st.booleans(),
    )
    def tell(self, worker, algorithm, value, ask, replace):
        body = {"algorithm": algorithm, "worker": worker, "ask": ask, "replace": replace}
        answer = self.http.post(
            f"{self.path}/results", json=body | {"status": value[0], "score": value[1]}
        )
        author, standing = self.results.get(algorithm, (worker, value))
        if author == worker and standing != value and not replace:
            refused(answer, 409)
            return
        assert ok(answer)["duplicate"] == (author != worker and not replace)
        self.results[algorithm] = (author, value if replace else standing)
        self.leases = {holder: held for holder, held in self.leases.items() if held != algorithm}
        self.check(answer.json(), worker, ask)

    @rule(worker=WORKERS, algorithm=st.sampled_from(ALGORITHMS), ask=st.booleans())
    def cancel(self, worker, algorithm, ask):
        body = {"algorithm": algorithm, "worker": worker, "ask": ask, "status": "cancelled"}
        if self.leases.get(worker) == algorithm:
            del self.leases[worker]
        self.check(ok(self.http.post(f"{self.path}/results", json=body)), worker, ask)

    @precondition(lambda self: self.leases)
    @rule()
    def let_the_leases_run_out(self):
        rows = (session_tests.c.session_id == self.id) & (session_tests.c.status == "leased")
        with self.store.transaction() as connection:
            connection.execute(
                session_tests.update().where(rows).values(ends_at=session_tests.c.asked_at)
            )
            stamped = sessions.update().values(stamp=sessions.c.stamp + 1)
            connection.execute(stamped.where(sessions.c.id == self.id))
        self.leases = {}

    @rule(fields=UNSTORABLE)
    def post_what_cannot_be_stored(self, fields):
        body, headers = f'{{"algorithm": "a", {fields}}}', {"content-type": "application/json"}
        refused(self.http.post(f"{self.path}/results", content=body, headers=headers), 422)

    @precondition(lambda self: len(self.results) > 2)
    @rule()
    def finish(self):
        ok(self.http.post(f"{self.path}/finish"))
        self.has_finished = True

    def check(self, step, worker, asked):
        self.has_finished |= len(self.results) >= self.most
        assert (step["state"] == "finished") == self.has_finished
        offered = step["next"] and step["next"]["algorithm"]
        has_room = len(self.results) + len(self.leases) < self.most
        if self.has_finished:
            assert offered is None
        elif worker in self.leases:
            assert offered == self.leases[worker]
        elif asked and has_room:
            assert offered in set(ALGORITHMS) - {*self.results, *self.leases.values()}
            self.leases[worker] = offered
        else:
            assert (offered, step["state"]) == (None, "running" if has_room else "waiting")

    @invariant()
    def the_server_agrees(self):
        session = ok(self.http.get(self.path))
        stored = {
            r["algorithm"]: (r["worker"], (r["status"], r["score"])) for r in session["results"]
        }
        assert (stored, session["tests"]) == (self.results, len(self.results))
        assert {test["worker"]: test["algorithm"] for test in session["pending"]} == self.leases
        scores = [score for _, (status, score) in self.results.values() if status == "ok"]
        assert (session["best"] and session["best"]["score"]) == max(scores, default=None)


def test_no_order_of_calls_breaks_a_rule(server, http):
    scenario = create(http, f"machine-{uuid4().hex}", ladder(ALGORITHMS))
    current_default(http, scenario)
    store = Store(Settings(database_url=server.database_url))
    run_state_machine_as_test(
        lambda: Sessions(http, store, scenario),
        settings=settings(max_examples=15, stateful_step_count=25),
    )
    store.close()
