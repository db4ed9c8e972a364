"""The loop of tests, and the search that runs on it, against sessions in this process."""

import time
from concurrent.futures import Future
from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from algorank.core.goal import Goal
from algorank.errors import Unavailable
from algorank.integrations.sklearn.timed_search import TimedSearch
from algorank.records import Algorithm
from algorank.runner.evaluators import ProcessEvaluator
from algorank.runner.loop import Evaluator, FixedTrials, SessionTrials, run_trials
from algorank.runner.trials import Fold, Measurement, Trial
from support.described import advisor_of, described
from support.runner import DUMMY, LINEAR, STUMP, LocalEvaluator, unruly, validation_of

MEASUREMENTS = {
    "ok": Measurement("ok", 0.1, [Fold(0.5, 0.1, 0)]),
    "better": Measurement("ok", 0.1, [Fold(0.9, 0.1, 0)]),
    "crash": Measurement("crash", 0.1, error="no"),
    "cancelled": Measurement("cancelled", 0.1),
    "refused": Measurement("not_applicable", 0, error="not allowed"),
}
ENDINGS = ["ok", "crash", "cancelled", "refused"]


class Scripted(Evaluator):
    """An evaluator that knows how each algorithm ends, and counts the trials that are open."""

    workers = 1

    def __init__(self, workers, endings):
        self.workers, self.endings = workers, endings
        self.open = self.most_open = 0
        self.reported = []

    def submit(self, trial):
        self.open += 1
        self.most_open = max(self.most_open, self.open)
        ended = Future()
        ended.set_result(MEASUREMENTS[self.endings[trial.algorithm.name]])
        return ended

    def report(self, trial, _):
        self.open -= 1
        self.reported.append(trial.algorithm.name)


@pytest.fixture(scope="module")
def advisor():
    return advisor_of([{"name": name} for name in "abcdef"])


@settings(max_examples=25)
@given(
    st.fixed_dictionaries(dict.fromkeys("abcdef", st.sampled_from(ENDINGS))),
    st.integers(1, 4),
    st.integers(1, 7),
)
def test_any_number_of_workers_run_each_test_once_and_skips_use_no_budget(
    advisor, endings, workers, budget
):
    session, evaluator = advisor.start_session(budget={"tests": budget}), Scripted(workers, endings)
    source = SessionTrials(session, partial(Trial, None), partial(advisor.join_session, session.id))
    run_trials(source, evaluator, evaluator.report)

    counted = [name for name in "abcdef" if endings[name] in ("ok", "crash")]
    details = session.details()
    assert {each.algorithm: each.status for each in details.results} == {
        name: endings[name] for name in counted[:budget]
    }
    assert (details.state, details.pending) == ("finished", [])
    assert len(set(evaluator.reported)) == len(evaluator.reported)
    assert evaluator.most_open == min(workers, budget)


@pytest.mark.parametrize("workers", [1, 2, 4])
@pytest.mark.parametrize("winner", "abcdef")
def test_the_followed_session_knows_the_end_whichever_worker_brought_it(advisor, workers, winner):
    evaluator = Scripted(workers, dict.fromkeys("abcdef", "ok") | {winner: "better"})
    session = advisor.start_session()
    search = TimedSearch(validation_of(), evaluator, refit=False)
    search.follow(session, join=partial(advisor.join_session, session.id))
    assert search.best.algorithm.name == session.best.algorithm == winner
    assert (session.step.state, session.step.stop_reason) == ("finished", "exhausted")


@pytest.mark.slow
def test_a_search_on_several_children_finds_what_one_finds():
    advisor = advisor_of(described({"dummy": DUMMY, "stump": STUMP, "linear": LINEAR}))
    alone, session = TimedSearch(validation_of(), LocalEvaluator()), advisor.start_session()
    alone.follow(advisor.start_session())
    with ProcessEvaluator(workers=2) as evaluator:
        together = TimedSearch(validation_of(), evaluator)
        together.follow(session, join=partial(advisor.join_session, session.id))
    assert {r.algorithm.name: r.measurement.score for r in together.results} == {
        r.algorithm.name: r.measurement.score for r in alone.results
    }
    assert together.best.algorithm.name == session.best.algorithm == "linear"


def test_a_result_that_cannot_be_posted_is_kept(monkeypatch):
    def refuse(*_, **__):
        raise Unavailable("away")

    session = advisor_of(described({"linear": LINEAR})).start_session()
    monkeypatch.setattr(session, "tell", refuse)
    search = TimedSearch(validation_of(), LocalEvaluator())
    with pytest.raises(Unavailable):
        search.follow(session)
    assert search.best.algorithm.name == "linear"
    assert len(search.model.classes_) == 2


def test_no_test_begins_after_the_deadline():
    search = TimedSearch(validation_of(), LocalEvaluator(), deadline=time.monotonic())
    search.follow(advisor_of(described({"linear": LINEAR})).start_session())
    assert search.results == []


def test_a_minimised_metric_is_posted_in_its_own_direction():
    algorithms = described({"dummy": DUMMY, "linear": LINEAR})
    session = advisor_of(algorithms, "log_loss", "minimize").start_session()
    search = TimedSearch(validation_of(scoring="neg_log_loss"), LocalEvaluator())
    search.follow(session)
    assert search.best.algorithm.name == session.best.algorithm == "linear"
    assert 0 < session.best.score < 0.5


@pytest.mark.parametrize(("highest", "winner"), [(0.8, "dummy"), (0.1, None)])
def test_the_best_is_the_sessions_under_constraints_even_if_there_is_none(highest, winner):
    constraints = {"accuracy": {"max": highest}}
    advisor = advisor_of(described({"dummy": DUMMY, "linear": LINEAR}))
    session = advisor.start_session(constraints=constraints)
    goal = Goal(metric="accuracy", direction="maximize", constraints=constraints)
    search = TimedSearch(validation_of(), LocalEvaluator(), goal=goal)
    search.follow(session)
    assert len(search.results) == 2
    assert (search.best and search.best.algorithm.name) == winner
    assert (session.best and session.best.algorithm) == winner


def test_a_winner_that_cannot_be_fitted_on_all_rows_is_not_kept():
    search = TimedSearch(validation_of(), LocalEvaluator())
    search.run(FixedTrials([search.plan(Algorithm("a", estimator=unruly("raise", above=100)))]))
    (result,) = search.results
    assert result.measurement.status == "ok"
    assert (search.best, search.model) == (None, None)
    assert "could not be fitted on all rows" in result.measurement.error
