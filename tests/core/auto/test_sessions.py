"""What `auto` makes of each kind of evidence, on histories with two kinds of dataset."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from algorank.core.auto import Auto, Constants
from algorank.core.evaluation.measures import mean_loss
from algorank.core.evaluation.replay import replay
from algorank.core.method import Options
from algorank.core.model import Model
from algorank.core.query import Outcome, Pick, Query, Search
from algorank.core.storage import pack, unpack
from algorank.errors import MissingData
from algorank.records import Algorithm, Dataset
from support.histories import history_of, matrix_of, results_frame

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

NAN = float("nan")
STEADY, PROBE, LEFT, LEFT_COPY, RIGHT, QUICK = range(6)
KINDS = np.array([[0.86, 0.80, 0.90, 0.895, 0.60, 0.75], [0.86, 0.60, 0.60, 0.595, 0.90, 0.75]])
SECONDS = np.array([10, 10, 20, 20, 20, 0.01])
KIND = np.arange(24) % 2


def scores(seed=0):
    rng = np.random.default_rng(seed)
    return KINDS[KIND] + rng.normal(0, 0.02, (24, 1)) + rng.normal(0, 0.002, (24, 6))


@cache
def usual():
    sizes = np.geomspace(100, 10_000, 24)
    history = history_of(scores(), np.outer(sizes / 1000, SECONDS), np.column_stack([KIND, sizes]))
    return Model.fit(history, "auto")


def propose(*results, model=None, query=None, **others):
    model = model or usual()
    everything = np.ones(len(model.history.algorithms), dtype=bool)
    outcomes = tuple(Outcome(*result) for result in results)
    return model.propose(Search(query or Query(), everything, outcomes, **others))


def choice(*results, **others):
    return propose(*results, **others).pick.algorithm


def test_a_result_that_is_not_the_best_still_tells_which_kind_of_dataset_this_is():
    assert choice((STEADY, 0.86), (PROBE, 0.80)) == LEFT
    assert choice((STEADY, 0.86), (PROBE, 0.60)) == RIGHT


def test_results_at_a_level_that_the_history_never_saw_tell_it_too():
    assert choice((STEADY, 0.56), (PROBE, 0.50)) in (LEFT, LEFT_COPY)
    assert choice((STEADY, 0.56), (PROBE, 0.30)) == RIGHT


@pytest.mark.parametrize("failure_score", [None, 0.0])
def test_a_failure_counts_as_a_bad_result(failure_score):
    model = Model.fit(history_of(scores(), failure_score=failure_score), "auto")
    assert choice((STEADY, 0.86), (PROBE, NAN), model=model) == RIGHT


def test_runtimes_tell_which_kind_of_dataset_this_is():
    runtimes = np.tile(SECONDS, (24, 1))
    runtimes[KIND == 1, STEADY] = 1000
    model = Model.fit(history_of(scores(), runtimes), "auto")
    assert choice((STEADY, 0.86, 10), model=model) == LEFT
    assert choice((STEADY, 0.86, 1000), model=model) == RIGHT


def test_metafeatures_tell_which_kind_of_dataset_this_is():
    kind = np.arange(48) % 2
    history = history_of(np.vstack([scores(), scores(1)]), metafeatures=kind[:, None])
    model = Model.fit(history, "auto")
    assert choice((STEADY, 0.86), model=model, query=Query({"f00": 0})) == LEFT
    assert choice((STEADY, 0.86), model=model, query=Query({"f00": 1})) == RIGHT


def test_a_second_worker_does_not_get_a_near_copy_of_a_pending_test():
    assert choice((STEADY, 0.86), pending=(Pick(LEFT),)) == RIGHT
    assert choice((STEADY, 0.86), pending=(Pick(RIGHT),)) == LEFT


def test_cost_decides_between_the_best_test_and_the_cheapest_useful_one():
    assert choice(cost="tests") != QUICK
    assert choice(cost="seconds") == QUICK


def test_a_saving_that_is_small_beside_the_time_spent_does_not_decide():
    history = history_of(np.tile([0.7, 0.8, 0.9], (3, 1)), np.tile([1000, 0.01, 1], (3, 1)))
    by_seconds = {"model": Model.fit(history, "auto"), "cost": "seconds"}
    assert choice((0, 0.7, NAN), **by_seconds) == 1
    assert choice((0, 0.7, 1000), **by_seconds) == 2


def test_runtimes_follow_the_metafeatures_and_then_the_machine():
    query = Query({"f00": 0, "f01": 5000})
    first = propose(query=query, cost="seconds")
    assert first.expected_runtime == pytest.approx(5 * SECONDS[QUICK], rel=0.2)
    later = propose((STEADY, 0.86, 150), (PROBE, 0.8, 150), query=query)
    assert later.expected_runtime == pytest.approx(3 * 5 * SECONDS[LEFT], rel=0.2)


def test_a_quick_crash_does_not_make_other_tests_look_cheap():
    crashed = propose((STEADY, 0.86, 10), (PROBE, NAN, 0.001))
    assert crashed.expected_runtime == pytest.approx(20, rel=0.3)


@pytest.mark.parametrize("cost", ["tests", "seconds"])
def test_only_what_the_budget_can_pay_for_is_proposed(cost):
    results = (STEADY, 0.86, 10), (PROBE, 0.8, 10)
    assert choice(*results, cost=cost, seconds_left=5) == QUICK
    assert propose(*results, cost=cost, seconds_left=0.001).pick is None


def test_without_past_runtimes_the_session_s_own_guard_the_budget():
    model = Model.fit(history_of(scores()), "auto")
    assert propose(model=model, seconds_left=5).expected_runtime is None
    assert propose((STEADY, 0.86, 3), model=model, seconds_left=5).expected_runtime == 3
    assert propose((STEADY, 0.86, 6), model=model, seconds_left=5).pick is None


def test_a_cheap_test_below_min_gain_does_not_end_a_session_that_can_still_gain():
    result = (PROBE, 0.6, 10)
    cheap = propose(result, cost="seconds")
    assert cheap.pick.algorithm == QUICK
    worthwhile = propose(result, cost="seconds", min_gain=0.2)
    assert cheap.expected_gain < 0.2 <= worthwhile.expected_gain


def test_gain_and_loss_are_in_the_metric_s_units_and_vanish_once_the_best_is_found():
    before = propose((STEADY, 0.86), (PROBE, 0.80))
    assert 0.04 <= before.expected_loss <= 0.07
    assert before.expected_gain == pytest.approx(0.04, abs=0.015)
    after = propose((STEADY, 0.86), (PROBE, 0.80), (LEFT, 0.90))
    assert after.expected_gain <= after.expected_loss < 0.004


def test_nothing_is_to_be_gained_at_the_ceiling_of_the_metric():
    model = Model.fit(history_of(np.minimum(scores() + 0.12, 1)), "auto")
    assert propose((STEADY, 1.0), model=model).expected_loss == 0


def test_errors_of_any_magnitude_share_one_history():
    errors = (1 - scores()) * np.geomspace(1e-4, 1e6, 24)[:, None]
    model = Model.fit(history_of(errors, direction="minimize"), "auto")
    for size in (1e-2, 1e4):
        assert choice((STEADY, -0.14 * size), (PROBE, -0.4 * size), model=model) == RIGHT


def test_an_algorithm_without_results_gets_its_turn_before_the_known_losers():
    history = history_of(scores(), algorithms=[Algorithm("new")])
    model = Model.fit(history, "auto")
    assert choice(model=model) != 6
    assert choice((STEADY, 0.86), (PROBE, 0.80), (LEFT, 0.90), model=model) == 6


def test_a_history_of_published_sessions_does_not_flatter_what_they_passed_over():
    # The last algorithm is poor, and only ran on two datasets where everything scores high.
    matrix = np.column_stack([scores(), np.full(24, NAN)])
    matrix[:2] += 0.4
    matrix[:2, 6] = 0.95
    matrix[2:, QUICK] = matrix[2:, LEFT_COPY] = NAN
    model = Model.fit(history_of(matrix), "auto")
    assert choice(model=model) != 6
    assert choice((STEADY, 0.86), (PROBE, 0.60), model=model) == RIGHT


def test_it_beats_the_portfolio_where_results_tell_datasets_apart():
    rng = np.random.default_rng(0)
    matrix = rng.normal(size=(80, 3)) @ rng.normal(size=(3, 60)) + rng.normal(0, 0.1, (80, 60))
    new = history_of(matrix[60:])
    past = history_of(np.where(rng.random((60, 60)) < 0.4, matrix[:60], NAN))

    def loss(name):
        model = Model.fit(past, name)
        return np.mean([mean_loss(replay(model, new, row, max_tests=20)) for row in range(20)])

    assert loss("auto") < 0.8 * loss("portfolio")


def test_a_step_does_not_depend_on_the_steps_that_this_process_saw():
    model, query = usual(), Query({"f00": 1, "f01": 300})
    propose(query=query)
    fresh = Model.restore(model.history, "auto", {}, model.method.state)
    result = (STEADY, 0.86, 3)
    assert propose(result, query=query) == propose(result, model=fresh, query=replace(query))


def test_a_long_session_on_a_history_too_large_to_read_whole_tries_everything_once(monkeypatch):
    monkeypatch.setattr(Auto, "constants", Constants(step_cells=1))
    history = history_of(np.random.default_rng(0).random((110, 45)))
    trace = replay(Model.fit(history, "auto"), history, 0)
    assert sorted(step.outcome.algorithm for step in trace.steps) == list(range(45))


def test_a_subclass_tries_other_constants():
    class Hasty(Auto):
        constants = Constants(runtime_exponent=0)

    hasty = Model(Hasty(usual().history, Options(), usual().method.state))
    assert choice(model=hasty, cost="seconds") == choice(cost="tests") != choice(cost="seconds")


def test_a_stored_model_forecasts_the_same_runtimes_under_another_lapack(monkeypatch):
    model, query, eigh = usual(), Query({"f00": 0, "f01": 5000}), np.linalg.eigh
    here = propose(query=query)
    monkeypatch.setattr(np.linalg, "eigh", lambda matrix: (eigh(matrix)[0], -eigh(matrix)[1]))
    elsewhere = Model.restore(model.history, "auto", {}, unpack(pack(model.method.state)))
    assert propose(model=elsewhere, query=query) == here


def tuning_grid():
    return [Algorithm(f"x{x:02}", "new", {"x": x}) for x in range(30)]


def test_without_results_it_is_the_surrogate():
    history = matrix_of(results_frame([]), (), tuning_grid())
    results = [(x, -abs(x - 17.0)) for x in (0, 7, 14, 22, 29)]
    auto, surrogate = Model.fit(history, "auto"), Model.fit(history, "surrogate")
    assert propose(*results, model=auto) == propose(*results, model=surrogate)
    assert "no results" in auto.method.warnings()[0]


def test_without_results_or_parameters_it_says_what_to_add():
    history = matrix_of(results_frame([]), (), [Algorithm("a")])
    with pytest.raises(MissingData, match="Add results"):
        Model.fit(history, "auto")


def test_the_surrogate_chooses_among_algorithms_that_have_only_parameters():
    model = Model.fit(history_of(scores(), algorithms=tuning_grid()), "auto")
    known = list(enumerate(KINDS[0]))
    tuned = [(6 + x, 0.95 - abs(x - 17) / 100) for x in (0, 7, 14, 22, 29)]
    surrogate = Model.fit(model.history, "surrogate")
    assert choice(*known, *tuned, model=model) == choice(*known, *tuned, model=surrogate)


@cache
def with_curves():
    """A slow specialist wins on one dataset in six, and a sample shows on which."""
    rng, rows = np.random.default_rng(0), []
    for i in range(24):
        for name, score, runtime in (("quick", 0.8, 1), ("slow", 0.7 if i % 6 else 0.9, 100)):
            cell, score = {"dataset": f"d{i}", "algorithm": name}, score + rng.normal(0, 0.003)
            rows.append(cell | {"score": score, "runtime": runtime})
            rows.append(cell | {"score": score - 0.05, "runtime": runtime / 50, "sample_size": 100})
        rows.append({"dataset": f"d{i}", "algorithm": "third", "score": 0.805, "runtime": 400})
    datasets = [Dataset(f"d{i}", {"NumberOfInstances": 5000}) for i in range(24)]
    return Model.fit(matrix_of(results_frame(rows), datasets), "auto")


def test_a_sample_is_asked_for_only_where_it_is_allowed_and_pays():
    def pick(rows=5000, **others):
        settings = {"cost": "seconds", "allow_samples": True} | others
        return propose((0, 0.8, 1), model=with_curves(), query=Query(rows=rows), **settings).pick

    assert pick() == Pick(1, 100)
    assert pick(allow_samples=False) == pick(rows=300) == Pick(1)
    assert pick(cost="tests").sample_size is None


def test_a_sample_decides_whether_the_full_test_follows():
    def after(score, posted=False):
        sample, others = (1, score, 2, 100), {"model": with_curves(), "cost": "seconds"}
        if posted:
            return choice((0, 0.8, 1), query=Query(curves=(Outcome(*sample),)), **others)
        return choice((0, 0.8, 1), sample, **others)

    assert after(0.85) == after(0.85, posted=True) == 1
    assert after(0.65) == after(0.65, posted=True) == after(NAN) == 2


def test_an_algorithm_that_is_skipped_after_its_sample_no_longer_counts():
    outcomes = Outcome(0, 0.8, 1), Outcome(1, 0.85, 2, 100)
    search = Search(Query(), np.ones(3, dtype=bool), outcomes, cost="seconds")
    skipped = replace(search, candidates=np.array([True, False, True]))
    before, after = map(with_curves().propose, (search, skipped))
    assert (before.pick, after.pick) == (Pick(1), Pick(2))
    assert after.expected_loss < before.expected_loss / 2


def test_posted_curves_change_the_ranking():
    def top(score):
        curves = Outcome(0, 0.75, sample_size=100), Outcome(1, score, sample_size=100)
        return with_curves().predict(Query(curves=curves)).merit.argmax()

    assert top(0.85) == 1
    assert top(0.65) != 1


@pytest.mark.parametrize("metric", ["rmse", "cost"])
@pytest.mark.parametrize("penalty", [1000, 1e9])
def test_the_size_of_a_penalty_does_not_reach_the_forecasts_of_other_scores(metric, penalty):
    errors = (1 + 0.1 * np.arange(6) + np.random.default_rng(0).uniform(0, 0.05, (10, 6))).tolist()
    for row in errors[:3]:
        row[0] = None
    history = history_of(errors, metric=metric, direction="minimize", failure_score=penalty)
    model = Model.fit(history, "auto")
    crashed = propose((1, NAN), model=model)
    assert 0 < crashed.expected_gain <= crashed.expected_loss <= penalty
    assert 0.05 < propose((1, NAN), (3, -1.33), model=model).expected_loss < 0.66


@pytest.mark.parametrize(("metric", "most"), [("accuracy", 0.01), ("points", 0.5)])
def test_a_score_far_above_the_history_leaves_no_more_than_is_possible(metric, most):
    model = Model.fit(history_of(scores(), metric=metric), "auto")
    for algorithm in range(6):
        proposal = propose((algorithm, 0.99), model=model)
        assert 0 <= proposal.expected_gain <= proposal.expected_loss <= most + 1e-12


def test_a_range_that_the_history_breaks_limits_nothing():
    model = Model.fit(history_of(100 * scores(), metric="accuracy"), "auto")
    assert propose((QUICK, 0.5), model=model).expected_loss > 1
