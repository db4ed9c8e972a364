"""What a program can count on, from an `Advisor` and from a server alike."""

import gc
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from uuid import uuid4

import numpy as np
import pandas as pd
import pytest

from algorank import Conflict, InvalidInput, NotFound
from support.server import wait_for
from support.service import ACCURACY, ladder


@pytest.fixture(scope="module")
def on_ladder(serve, tmp_path_factory):
    def recommender_for(names="abcd", **options):
        folder = tmp_path_factory.mktemp("ladder")
        pd.DataFrame(ladder(names)).to_csv(folder / "results.csv", index=False)
        described = {"algorithm": list(names[:2]), "parameters": ['{"depth": 3}', '{"C": 0.5}']}
        pd.DataFrame(described).to_csv(folder / "algorithms.csv", index=False)
        return serve(folder, "average_rank", **ACCURACY | options)

    return recommender_for


@pytest.fixture(scope="module")
def served(on_ladder):
    """It proposes a, b, c and d in that order."""
    return on_ladder()


@pytest.fixture
def recommender(served):
    return served[0]


@pytest.fixture
def rank(served):
    return partial(served[0].rank, **served[1])


@pytest.fixture
def start(served):
    return partial(served[0].start_session, **served[1])


def offered(session):
    return session.next and session.next.algorithm


def ending(session):
    return session.step.state, session.step.stop_reason, session.next


def test_it_describes_its_history(recommender):
    scenario = recommender.scenario
    assert (scenario.metric, scenario.direction, scenario.task) == ("accuracy", "maximize", None)
    assert scenario.counts.model_dump() == {"datasets": 3, "algorithms": 4, "results": 12}
    described = {each.name: each.parameters for each in recommender.algorithms()}
    assert described == {"a": {"depth": 3}, "b": {"C": 0.5}, "c": {}, "d": {}}


def test_a_ranking_takes_numpy_values_and_keeps_to_the_candidates(rank):
    answer = rank(candidates=np.array(["d", "b", "c"]), top=np.int64(2))
    assert [(each.rank, each.algorithm) for each in answer.ranking] == [(1, "b"), (2, "c")]
    assert answer.ranking[0].parameters == {"C": 0.5}
    assert answer.ranking[0].expected_score == pytest.approx(0.88)


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ({"candidates": ["zzz"]}, "candidates: the model does not know the algorithm 'zzz'"),
        ({"metafeatures": {"rows": np.nan}}, "metafeatures.rows: a number must be finite"),
        ({"budget": {"tests": 0}}, "budget.tests: Input should be greater than or equal to 1"),
        ({"budget": {"test": 3}}, "budget.test: There is no such field"),
        ({"budget": {"min_gain": 0.1}}, "average_rank does not estimate gains"),
        ({"worker": "a\0"}, "worker: text may hold neither NUL"),
    ],
)
def test_a_bad_request_is_refused_by_field(start, request_, message):
    with pytest.raises(InvalidInput, match=message):
        start(**request_)


def test_an_unknown_session_or_model_is_not_found(recommender):
    with pytest.raises(NotFound, match="no session"):
        recommender.join_session(uuid4())
    with pytest.raises(NotFound, match="no model"):
        recommender.rank(model=uuid4())


@pytest.mark.parametrize("told", [{"task": "regression"}, {"metafeatures": {"NumberOfClasses": 0}}])
def test_a_dataset_for_the_other_task_is_refused(rank, start, told):
    for call in (rank, start):
        with pytest.raises(InvalidInput, match="is regression, but the history is for classif"):
            call(**told)
    assert rank(task="classification").ranking


def test_a_stated_task_outweighs_the_metric(on_ladder):
    recommender, model = on_ladder(task="regression")
    assert recommender.scenario.task == "regression"
    assert recommender.rank(task="regression", **model).ranking
    with pytest.raises(InvalidInput, match="history is for regression"):
        recommender.rank(metafeatures={"NumberOfClasses": 2}, **model)


def test_a_loop_runs_every_test_and_tabulates_them(start):
    session, scores = start(), {"a": 0.7, "b": 0.8, "c": 0.8}
    for test in session:
        score = scores.get(test.algorithm)
        session.tell(test.algorithm, score, runtime=2, status="ok" if score else "crash")
    assert ending(session) == ("finished", "exhausted", None)
    assert (session.step.tests, session.step.compute_seconds) == (4, 8)
    assert (session.best.algorithm, session.best.score) == ("b", 0.8)
    trials = session.trials()
    assert list(trials["algorithm"] + trials["status"]) == ["aok", "bok", "cok", "dcrash"]
    assert trials["score"].fillna(0).tolist() == [0.7, 0.8, 0.8, 0]
    assert trials["params_depth"].fillna(0).tolist() == [3, 0, 0, 0]


def test_a_session_without_results_has_an_empty_table(start):
    assert start().trials()["score"].tolist() == []


def test_a_loop_that_forgets_to_tell_stops(start):
    with pytest.raises(RuntimeError, match="tell"):
        list(start())


def test_neither_a_failure_nor_a_sample_is_the_best(start):
    session = start()
    assert session.tell("a", 0.99, sample_size=100).algorithm == "a"
    assert session.tell("a", 0.99, status="crash").algorithm == "b"
    assert (session.best, session.step.tests) == (None, 2)
    with pytest.raises(InvalidInput, match="score is required"):
        session.tell("b")


def test_workers_get_different_tests_and_keep_them(recommender, start):
    first = start(worker="w1", candidates=["c", "b"])
    expiry = first.next.expires_at
    second, third = (recommender.join_session(first.id, worker=name) for name in ("w2", "w3"))
    assert (first.ask().algorithm, second.ask().algorithm, third.ask()) == ("b", "c", None)
    assert first.next.expires_at > expiry
    assert (third.step.state, third.step.retry_after) == ("waiting", 1)
    assert [(p.worker, p.algorithm) for p in third.details().pending] == [("w1", "b"), ("w2", "c")]
    assert offered(recommender.join_session(str(first.id), worker="w2")) == "c"


def test_a_coordinator_leases_nothing(recommender, start):
    coordinator = start(ask=False)
    assert ending(coordinator) == ("running", None, None)
    worker = recommender.join_session(coordinator.id)
    assert worker.ask().algorithm == "a"
    assert coordinator.tell("a", 0.7, ask=False) is None
    assert coordinator.details().pending == []
    assert worker.tell("a", 0.9).algorithm == "b"
    assert (worker.step.duplicate, worker.best.score) == (True, 0.7)


def test_a_refresh_shows_what_others_did_and_takes_no_test(recommender, start):
    coordinator = start(ask=False)
    recommender.join_session(coordinator.id).tell("a", 0.7, ask=False)
    assert coordinator.best is None
    coordinator.refresh()
    assert (coordinator.best.score, coordinator.next) == (0.7, None)
    assert coordinator.details().pending == []


def test_a_lease_lives_as_long_as_its_worker(recommender, start):
    worker = start(lease_seconds=0.3)
    watcher = recommender.join_session(worker.id)

    def renewed_twice_over():
        time.sleep(0.05)
        pending = watcher.details().pending or [worker.ask()]  # a stalled machine may lose one
        assert pending[0].algorithm == "a"
        return (pending[0].expires_at - worker.next.expires_at).total_seconds() > 0.3

    wait_for(renewed_twice_over, seconds=20)
    worker = None
    gc.collect()
    wait_for(lambda: not watcher.details().pending, seconds=20)
    assert watcher.ask().algorithm == "a"


def test_a_cancelled_test_is_offered_again_and_charged_once(start):
    session = start()
    for _ in range(2):
        assert session.tell("a", status="cancelled", runtime=3).algorithm == "a"
    assert (session.step.tests, session.step.compute_seconds) == (0, 3)


def test_a_skipped_test_is_not_offered_again_and_uses_no_budget(start):
    session = start(budget={"tests": 2, "compute_seconds": 5})
    for _ in range(2):
        assert session.tell("a", status="skipped", runtime=9).algorithm == "b"
    session.tell("c", status="skipped")
    assert session.tell("b", 0.7, runtime=1).algorithm == "d"
    session.tell("d", status="skipped")
    assert ending(session) == ("finished", "exhausted", None)
    assert (session.step.tests, session.step.compute_seconds) == (1, 1)
    assert session.details().skipped == ["a", "c", "d"]


def test_a_retry_changes_nothing_and_a_correction_must_say_so(start):
    session = start()
    session.tell("a", 0.7, runtime=1)
    first = session.step
    session.tell("a", 0.7, runtime=1)
    assert session.step == first
    with pytest.raises(Conflict, match="replace"):
        session.tell("a", 0.8)
    session.tell("a", 0.6, replace=True)
    assert (session.best.score, session.step.tests, offered(session)) == (0.6, 1, "b")


def test_a_result_that_was_never_asked_for_stands(start):
    session = start()
    session.tell("d", 0.9)
    assert (session.best.algorithm, offered(session)) == ("d", "a")
    with pytest.raises(InvalidInput, match="'zzz'"):
        session.tell("zzz", 1)


def test_pending_tests_count_against_the_budget(recommender, start):
    first = start(budget={"tests": 2})
    second = recommender.join_session(first.id)
    second.ask()
    first.tell("a", 0.7)
    assert ending(first) == ("waiting", None, None)
    second.tell("b", 0.7)
    assert ending(second) == ("finished", "tests", None)


@pytest.mark.parametrize("budget", [{"compute_seconds": 5}, {"target": 0.8}])
def test_a_budget_ends_the_session_but_results_are_still_accepted(start, budget):
    session = start(budget=budget)
    assert session.tell("a", 0.79, runtime=4)
    session.tell("b", 0.8, runtime=1)
    assert ending(session) == ("finished", *budget, None)
    session.tell("c", 0.9, runtime=1)
    assert (session.step.state, session.best.algorithm) == ("finished", "c")


def test_a_target_follows_the_direction(on_ladder):
    recommender, model = on_ladder(metric="rmse", direction="minimize")
    session = recommender.start_session(budget={"target": 0.2}, **model)
    assert session.tell("a", 0.5)
    session.tell("b", 0.1)
    assert (session.step.stop_reason, session.best.algorithm) == ("target", "b")


def test_finishing_ends_it_for_every_worker(recommender, start):
    session = start()
    session.finish()
    assert ending(recommender.join_session(session.id)) == ("finished", "client", None)


@pytest.mark.slow
def test_eight_workers_run_every_test_exactly_once(on_ladder):
    names = [f"a{number:02}" for number in range(60)]
    recommender, model = on_ladder(names)
    session = recommender.start_session(ask=False, **model)

    def work(_):
        mine, ran = recommender.join_session(session.id), []
        for test in mine:
            ran.append(test.algorithm)
            time.sleep(0.005)
            mine.tell(test.algorithm, names.index(test.algorithm) / 100)
            assert not mine.step.duplicate
        return ran

    with ThreadPoolExecutor(8) as pool:
        shares = list(pool.map(work, range(8)))
    assert sorted(name for share in shares for name in share) == names
    assert sum(map(bool, shares)) > 1
    assert session.details().best.algorithm == "a59"


def test_a_back_test_reports_each_method(recommender):
    job = recommender.evaluate(["portfolio"], folds=3, settings={"rankings": False})
    assert (job.status, job.report.folds) == ("ready", 3)
    losses = {row.label: row.estimates["mean_loss"].value for row in job.report.rows}
    assert losses == dict.fromkeys(["portfolio", "average_rank", "single_best", "oracle"], 0)


def test_excluded_algorithms_are_neither_ranked_nor_proposed(rank, start):
    assert [entry.algorithm for entry in rank(exclude=["a", "c"]).ranking] == ["b", "d"]
    session = start(candidates=["a", "b"], exclude=["a"])
    assert (session.next.algorithm, session.tell("b", 0.5)) == ("b", None)
    for exclude, fault in (["z"], "exclude: .* 'z'"), (list("abcd"), "No algorithm is left"):
        with pytest.raises(InvalidInput, match=fault):
            rank(exclude=exclude)


def test_a_test_that_is_always_cancelled_is_dropped(start):
    session = start()
    offers = [session.tell("a", status="cancelled", runtime=n).algorithm for n in (1, 2, 3)]
    assert (offers, session.step.tests, session.step.compute_seconds) == (["a", "a", "b"], 0, 6)
    assert "'a' was dropped after 3 tries" in session.step.warnings[-1]
    assert session.details().dropped == ["a"]


def test_a_constraint_on_the_runtime_decides_the_best(rank, start):
    quick = {"constraints": {"runtime": {"max": 0.5}}}
    chances = {entry.algorithm: entry.chance_allowed for entry in rank(**quick).ranking}
    assert chances["a"] < 0.5 < chances["d"]
    session = start(**quick, budget={"target": 0.8})
    assert session.next.chance_allowed == pytest.approx(chances[session.next.algorithm])
    session.tell("a", 0.9, runtime=10)
    assert (session.best, session.step.state) == (None, "running")
    session.tell("c", 0.8, runtime=0.1)
    assert (session.best.algorithm, session.step.stop_reason) == ("c", "target")


def test_the_first_tests_go_out_before_any_other_to_whoever_asks(start, recommender):
    session = start(first=["d", "c", "b"], candidates=["a", "b"], group="acme", time="2025-03")
    other = recommender.join_session(session.id)
    other.ask()
    assert (offered(session), offered(other)) == ("d", "c")
    assert session.tell("d", status="cancelled").algorithm == "d"
    assert session.tell("d", status="skipped").algorithm == "b"
    assert session.tell("b", 0.5).algorithm == "a"
    assert (session.step.group, session.step.time.month) == ("acme", 3)


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ({"first": ["e"]}, "first: .* 'e'"),
        ({"first": ["a"], "exclude": ["a"]}, "first: 'a' is excluded too"),
        ({"first": [{"depth": 3}]}, "first: .* give names"),
        ({"time": "03/04/2025"}, "time: give an ISO 8601"),
    ],
)
def test_a_wish_that_cannot_be_met_is_refused(start, request_, message):
    with pytest.raises(InvalidInput, match=message):
        start(**request_)


@pytest.mark.parametrize(
    ("request_", "cost"),
    [
        ({"budget": {"tests": 3}}, "tests"),
        ({"budget": {"tests": 3, "wall_seconds": 60}}, "seconds"),
        ({"budget": {"tests": 3}, "cost": "seconds"}, "seconds"),
        ({}, "seconds"),
    ],
)
def test_the_cost_follows_the_budget(start, request_, cost):
    assert start(ask=False, **request_).step.cost == cost


def test_a_result_keeps_its_note_and_the_folds_behind_its_score(start):
    session = start(ask=False)
    for _ in range(2):
        session.tell("a", fold_scores=np.array([0.5, 1]), note="models/a", ask=False)
    with pytest.raises(Conflict, match="another note"):
        session.tell("a", 0.75, note="models/b")

    def after_correcting(score, **details):
        session.tell("a", score, **details, replace=True, ask=False)
        (result,) = session.details().results
        return result.fold_scores, result.note

    assert after_correcting(0.75, note="models/b") == ([0.5, 1], "models/b")
    assert after_correcting(0.8) == ([], "models/b")
    assert session.best.note == session.trials()["note"].item() == "models/b"
