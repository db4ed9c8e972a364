"""Whatever an estimator does in the child process, the caller gets a status."""

import threading
import time

import psutil
import pytest

from algorank.runner.child import Stopwatch
from algorank.runner.tester import LocalTester, Tester
from support.runner import LINEAR, classification_table, unruly, validation_of


@pytest.fixture(scope="module")
def tester():
    with Tester(memory_bytes=600e6) as tester:
        tester.load(validation_of())
        yield tester


def test_the_child_scores_and_fits_as_this_process_does(tester):
    assert tester.test(LINEAR).score == LocalTester(validation_of()).test(LINEAR).score > 0.85
    table = classification_table()
    assert (tester.fit(LINEAR).predict(table) == table["label"]).mean() > 0.9


@pytest.mark.parametrize(
    ("act", "seconds", "status", "error"),
    [
        ("print", 60, "ok", None),
        ("raise", 60, "crash", "RuntimeError: no fit today"),
        ("spin", 0.3, "timeout", "needs over 0.3 s"),
        ("hang", 0.3, "timeout", "needs over 0.3 s"),
        ("exit", 60, "crash", "the process ended with code 3"),
        ("hog", 60, "memout", "used over 600 MB"),
    ],
)
def test_each_failure_has_its_status_and_the_next_test_works(tester, act, seconds, status, error):
    measurement = tester.test(unruly(act), seconds=seconds)
    assert (measurement.status, measurement.error) == (status, error)
    assert tester.test(LINEAR).status == "ok"


def test_a_deadline_cancels_and_is_no_timeout(tester):
    measurement = tester.test(unruly("spin"), seconds=60, deadline=time.monotonic() + 0.2)
    assert (measurement.status, measurement.score) == ("cancelled", None)


def test_closing_ends_a_busy_child_and_leaves_no_thread():
    children, threads = set(psutil.Process().children()), set(threading.enumerate())
    with Tester() as tester:
        tester.load(validation_of())
        (child,) = set(psutil.Process().children()) - children
        relays = set(threading.enumerate()) - threads
    assert not child.is_running()
    for relay in relays:
        relay.join(30)
        assert not relay.is_alive()


@pytest.mark.parametrize(
    ("status", "cpu", "counted"),
    [(psutil.STATUS_RUNNING, 0, 0), (psutil.STATUS_RUNNING, 2, 2), (psutil.STATUS_SLEEPING, 0, 9)],
)
def test_waiting_for_a_core_does_not_count_towards_the_limit(status, cpu, counted):
    class Process:
        user = system = now = 0

        def cpu_times(self):
            return self

        def status(self):
            return status

    process = Process()
    stopwatch = Stopwatch(process, clock=lambda: process.now)
    process.now, process.user = 9, cpu
    assert stopwatch.read() == counted
