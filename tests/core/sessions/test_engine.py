"""The engine alone, on a clock that the test moves."""

from math import inf

from hypothesis import given
from hypothesis import strategies as st

from algorank.core.sessions.budget import Budget
from algorank.core.sessions.engine import Engine
from algorank.core.sessions.events import Ask, Look, Renew, Tell
from algorank.core.sessions.policy import Suggestion
from algorank.core.sessions.state import SessionState
from algorank.errors import Conflict
from algorank.records import Algorithm

LEASE = 10


class Doubling:
    """Makes up depth=1, depth=2, depth=4...: configurations that no history lists."""

    def suggest(self, state, pending, seconds_left):
        taken = {trial.algorithm.name for trial in (*state.results.values(), *pending)}
        depth = 1
        while f"depth={depth}" in taken.union(state.skipped):
            depth *= 2
        if depth > seconds_left:
            return Suggestion(None)
        algorithm = Algorithm(f"depth={depth}", parameters={"depth": depth})
        return Suggestion(algorithm, expected_runtime=depth)

    def algorithm(self, name, parameters):
        return Algorithm(name)


class Driver:
    def __init__(self, **budget):
        self.engine, self.state = Engine(Doubling(), Budget(**budget), LEASE), SessionState(1)

    def at(self, now, event):
        self.state, self.step = self.engine.advance(self.state, event, now)
        return self.step.next and self.step.next.algorithm.parameters["depth"]


def test_a_trial_carries_the_parameters_that_its_policy_made_up():
    session = Driver()
    assert session.at(0, Ask()) == 1
    assert session.at(1, Tell("depth=1", 0.5)) == 2
    assert session.state.best.algorithm.parameters == {"depth": 1}


def test_a_lease_runs_out_unless_it_is_renewed():
    session = Driver()
    assert [session.at(0, Ask(worker)) for worker in "ab"] == [1, 2]
    assert session.at(9, Renew("a")) == 1
    assert session.at(11, Renew("b")) is None
    assert session.at(11, Ask("c")) == 2
    assert session.at(20, Ask("d")) == 1


def test_a_late_result_stands_and_is_timed_from_its_own_ask():
    session = Driver()
    session.at(0, Ask("slow"))
    session.at(15, Ask("quick"))
    session.at(18, Tell("depth=1", 0.5, worker="slow", ask=False))
    assert (session.state.compute_seconds, session.state.pending(18)) == (18, [])
    session.at(19, Tell("depth=1", 0.9, worker="quick"))
    assert (session.step.duplicate, session.state.best.score) == (True, 0.5)


def test_a_stranger_can_neither_cancel_nor_take_a_lease():
    session = Driver()
    session.at(0, Ask("a"))
    for status in ("cancelled", "skipped"):
        session.at(1, Tell("depth=1", status=status, worker="b", ask=False))
        assert session.at(1, Look("a")) == 1


def test_pending_tests_reserve_their_expected_time():
    session = Driver(compute_seconds=6)
    assert [session.at(0, Ask(worker)) for worker in "abc"] == [1, 2, None]
    assert (session.step.phase, session.step.retry_after) == ("waiting", 1)
    session.at(1, Tell("depth=1", 0.5, runtime=0, worker="a", ask=False))
    assert session.at(1, Ask("c")) == 4


def test_the_tighter_clock_is_the_reason_to_stop():
    session = Driver(compute_seconds=100, wall_seconds=3)
    session.at(0, Ask())
    session.at(2, Tell("depth=1", 0.5))
    assert (session.step.phase, session.state.stop_reason) == ("finished", "wall_seconds")


WORKERS = st.sampled_from("abc")
EVENTS = st.one_of(
    st.builds(Ask, WORKERS),
    st.builds(Renew, WORKERS),
    st.builds(
        Tell,
        st.sampled_from(["depth=1", "depth=2", "depth=4"]),
        score=st.sampled_from([0.1, 0.2]),
        runtime=st.sampled_from([None, 0.3]),
        status=st.sampled_from(["ok", "ok", "crash", "cancelled", "skipped"]),
        sample_size=st.sampled_from([None, None, 50]),
        worker=WORKERS,
        ask=st.booleans(),
        replace=st.booleans(),
    ),
)


@given(st.lists(st.tuples(EVENTS, st.sampled_from([0.1, 7])), max_size=25))
def test_a_state_grown_by_steps_is_the_state_rebuilt_from_its_trials(events):
    session, now = Driver(tests=5), 0.0
    for event, pause in events:
        before, trials, now = session.state, dict(session.state.trials), now + pause
        try:
            session.at(now, event)
        except Conflict:
            assert session.state is before
        state = session.state
        rebuilt = SessionState.of(1, state.trials.values(), state.stop_reason)
        assert (rebuilt, list(rebuilt.results)) == (state, list(state.results))
        assert before.trials == trials
        pending = state.pending(now)
        assert len({t.worker for t in pending}) == len({t.test for t in pending}) == len(pending)
        assert not {trial.test for trial in state.pending(-inf)} & state.results.keys()
