"""Whatever an estimator does, the caller gets a status, and a runtime on the wall clock."""

import threading
import time

import pytest

from algorank.records import Algorithm
from algorank.runner.evaluators import ProcessEvaluator
from support.runner import (
    LINEAR,
    NAP_SECONDS,
    marked_process,
    measure,
    trial_of,
    unruly,
    validation_of,
)
from support.server import is_gone, wait_for

VALIDATION = validation_of()


@pytest.fixture(scope="module")
def evaluator():
    with ProcessEvaluator(memory_bytes=600e6) as evaluator:
        yield evaluator


@pytest.mark.slow
def test_the_child_scores_and_fits_as_this_process_does(evaluator):
    assert measure(VALIDATION, LINEAR, on=evaluator).score == measure(VALIDATION, LINEAR).score
    model = evaluator.fit(VALIDATION, Algorithm("a", estimator=LINEAR)).result()
    assert (model.predict(VALIDATION.problem.X) == VALIDATION.y).mean() > 0.9


@pytest.mark.slow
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
def test_each_failure_has_its_status_and_the_next_test_works(
    evaluator, act, seconds, status, error
):
    measurement = measure(VALIDATION, unruly(act), on=evaluator, time_limit=seconds)
    assert (measurement.status, measurement.error) == (status, error)
    assert measure(VALIDATION, LINEAR, on=evaluator).status == "ok"


@pytest.mark.slow
def test_a_deadline_cancels_and_is_no_timeout(evaluator):
    limits = {"time_limit": 60, "deadline": time.monotonic() + 0.2}
    measurement = measure(VALIDATION, unruly("spin"), on=evaluator, **limits)
    assert (measurement.status, measurement.score) == ("cancelled", None)


@pytest.mark.slow
def test_closing_ends_a_busy_child_and_leaves_no_thread(tmp_path):
    threads, marker = set(threading.enumerate()), tmp_path / "hanging"
    with ProcessEvaluator() as evaluator:
        evaluator.submit(trial_of(VALIDATION, unruly("hang", marker=str(marker))))
        child = wait_for(lambda: marked_process(marker))
    assert is_gone(child)
    assert set(threading.enumerate()) <= threads


def test_time_spent_waiting_counts_as_runtime():
    measurement = measure(VALIDATION, unruly("nap"))
    assert measurement.status == "ok"
    assert measurement.runtime >= len(measurement.folds) * NAP_SECONDS
