"""The engine alone, on a clock that the test moves."""

from dataclasses import replace
from math import inf

import pytest
from hypothesis import given
from hypothesis import strategies as st

from algorank.core.goal import Goal
from algorank.core.sessions.budget import Budget
from algorank.core.sessions.engine import Engine
from algorank.core.sessions.events import Ask, Look, Renew, Tell
from algorank.core.sessions.front import front
from algorank.core.sessions.notices import notices
from algorank.core.sessions.policy import Suggestion
from algorank.core.sessions.state import SessionState
from algorank.errors import Conflict, LimitExceeded
from algorank.records import Algorithm

LEASE = 10


class Doubling:
    """Makes up depth=1, depth=2, depth=4...: configurations that no history lists."""

    def suggest(self, state, pending, seconds_left):
        taken = {trial.algorithm.name for trial in (*state.results.values(), *pending)}
        depth = 1
        while f"depth={depth}" in taken.union(state.skipped, state.dropped):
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


def test_a_test_whose_lease_keeps_running_out_is_dropped_and_charged():
    session = Driver()
    assert [session.at(20 * turn, Ask(f"doomed-{turn}")) for turn in range(3)] == [1, 1, 1]
    assert session.state.compute_seconds == 0
    assert session.at(60, Ask("next")) == 2
    assert (list(session.state.dropped), session.state.compute_seconds) == (["depth=1"], 3 * LEASE)
    (notice,) = notices(session.state)
    assert "'depth=1' was dropped after 3 tries" in notice
    assert "lease expired in 3" in notice

    session.at(61, Tell("depth=1", 0.5, worker="doomed-2", ask=False))
    assert (session.state.best.score, session.state.dropped) == (0.5, {})


def test_cancellations_and_expiries_share_the_tries_and_can_spend_the_budget():
    session = Driver(compute_seconds=15)
    session.at(0, Ask())
    assert session.at(3, Tell("depth=1", status="cancelled", runtime=3)) == 1
    assert session.at(6, Tell("depth=1", status="cancelled", runtime=3)) == 1
    assert session.at(30, Ask()) is None
    assert (session.state.stop_reason, session.state.compute_seconds) == ("compute_seconds", 16)
    assert "cancelled in 2 and its lease expired in 1" in notices(session.state)[0]


def test_the_same_cancellation_is_not_a_retry_for_ever():
    session = Driver()
    session.at(0, Ask())
    offers = [session.at(1, Tell("depth=1", status="cancelled", runtime=5)) for _ in range(7)]
    assert (offers, session.state.compute_seconds) == ([1] * 6 + [2], 15)


def test_a_session_takes_no_more_than_its_most_tests():
    session = Driver()
    session.engine = replace(session.engine, most_tests=2)
    session.at(0, Tell("depth=1", status="skipped"))
    assert session.at(1, Tell("depth=2", 0.5)) is None
    assert session.state.stop_reason == "tests"
    session.at(2, Tell("depth=2", 0.6, replace=True))
    with pytest.raises(LimitExceeded, match="at most 2 tests"):
        session.at(3, Tell("depth=4", 0.7))


VALUES = st.sampled_from([None, 0.0, 1.0, 2.0])


@given(st.lists(st.tuples(st.sampled_from([0.0, 1.0, 2.0]), VALUES, VALUES), max_size=8))
def test_the_front_is_what_nothing_allowed_beats(rows):
    goal = Goal(metric="loss", direction="minimize", constraints={"runtime": {"max": 1}})
    session = Driver()
    session.state = SessionState(-1, goal=goal)
    for name, (loss, recall, runtime) in enumerate(rows):
        session.at(0, Tell(str(name), loss, runtime, metrics={"recall": recall}, ask=False))
    merits = {
        str(name): (-loss, -inf if recall is None else recall)
        for name, (loss, recall, runtime) in enumerate(rows)
        if runtime in (0, 1)
    }
    unbeaten = {
        name
        for name, own in merits.items()
        if not any(a >= own[0] and b >= own[1] and (a, b) != own for a, b in merits.values())
    }
    found = front(session.state, goal, {"loss": "minimize", "recall": "maximize"})
    assert {trial.algorithm.name for trial in found} == unbeaten
    assert [trial.score for trial in found[:1]] == [t.score for t in [session.state.best] if t]
