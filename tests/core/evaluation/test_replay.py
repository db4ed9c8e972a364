import numpy as np
import pytest

from algorank.core.evaluation import measures
from algorank.core.evaluation.baselines import oracle_by_time
from algorank.core.evaluation.recording import Recording
from algorank.core.evaluation.replay import simulate
from algorank.core.method import Proposal
from algorank.core.query import Pick, Search
from algorank.core.sessions.budget import Budget
from support.histories import history_of, matrix_of, results_frame

RECORDING = Recording(history_of([[0.6, 0.5, 0.9, 0.895]], [[1, 2, 4, 3]]), 0)


def in_order(order):
    def propose(search):
        return Proposal(next((Pick(each) for each in order if search.untried[each]), None))

    return propose


def run(propose, recording=RECORDING, **options):
    return simulate(propose, Search(recording.query(), recording.candidates), recording, **options)


def session(order, **options):
    return run(in_order(order), **options)


def with_curve():
    cell = {"dataset": "d", "algorithm": "a"}
    rows = [
        cell | {"sample_size": 100, "score": 0.5, "runtime": 1.0},
        cell | {"sample_size": 400, "score": 0.95, "runtime": 4.0},
        cell | {"score": 0.9, "runtime": 10.0},
        cell | {"algorithm": "b", "score": 0.2, "runtime": 10.0},
    ]
    return Recording(matrix_of(results_frame(rows)), 0)


def test_losses_by_tests_and_by_time():
    trace = session([0, 1, 2, 3])
    assert trace.loss_by_tests(np.arange(6)) == pytest.approx([0.4, 0.3, 0.3, 0, 0, 0])
    assert trace.loss_by_time(np.array([0.9, 1, 6.9, 7])) == pytest.approx([0.4, 0.3, 0.3, 0])
    assert measures.mean_loss(trace) == pytest.approx(0.6 / 20)


def test_mean_interval_loss_averages_fifty_log_spaced_times():
    times = np.geomspace(10 / 40, 10, 50)
    expected = np.select([times < 1, times < 7], [0.4, 0.3], 0).mean()
    assert measures.mean_interval_loss(session([0, 1, 2, 3])) == pytest.approx(expected)


def test_share_ends_within_the_tolerance_and_is_100_if_never():
    assert measures.share(session([0, 3, 1, 2])) == 40
    assert measures.share(session([0, 3, 1, 2]), tolerance=0) == 100
    assert measures.share(session([0, 3], max_tests=1)) == 100


def test_parallel_workers_start_the_next_test_as_each_one_ends():
    trace = session([2, 0, 1, 3], workers=2)
    ends = [(step.outcome.algorithm, step.end) for step in trace.steps]
    assert ends == [(0, 1), (1, 3), (2, 4), (3, 6)]


def test_a_strategy_sees_a_result_only_once_its_test_has_ended():
    seen = []

    def propose(search):
        done, pending = search.outcomes, search.pending
        seen.append(([each.algorithm for each in done], [each.algorithm for each in pending]))
        return in_order([2, 0, 1])(search)

    run(propose, workers=2)
    assert seen[:4] == [([], []), ([], [2]), ([0], [2]), ([0, 1], [2])]


def test_a_sample_costs_its_time_and_is_never_the_best_found():
    picks = iter([Pick(0, 400), Pick(1), Pick(0), None])
    trace = run(lambda _: Proposal(next(picks)), with_curve(), max_tests=5)
    assert trace.losses == pytest.approx([0.7, 0.7, 0])
    assert trace.ends == pytest.approx([0, 14, 24])


def test_a_sample_tells_nothing_of_larger_ones():
    recording = with_curve()
    between = recording.outcome(Pick(0, 200))
    assert (between.score, between.runtime) == pytest.approx((0.5, 2))
    assert recording.outcome(Pick(0, 50)).failed
    assert recording.outcome(Pick(1, 200)).failed
    assert [point.sample_size for point in recording.query([400, 50, 100, 200]).curves] == [
        100,
        400,
    ]


def test_the_oracle_has_the_best_test_that_could_have_ended():
    losses = oracle_by_time(RECORDING).loss_by_time(np.array([0.5, 2, 3, 4]))
    assert losses == pytest.approx([0.4, 0.3, 0.005, 0])


@pytest.mark.parametrize("runtimes", [None, [[0, 0, 0, 0]], [[1e9, 0, np.nan, 1]]])
def test_the_clock_moves_whatever_the_runtimes(runtimes):
    recording = Recording(history_of([[0.6, 0.5, 0.9, None]], runtimes), 0)
    assert 0 < measures.share(session([1, 3, 2, 0], recording=recording)) <= 100


@pytest.mark.parametrize(
    ("budget", "tested"),
    [
        ({"tests": 3}, 3),
        ({"compute_seconds": 3}, 2),
        ({"wall_seconds": 1}, 1),
        ({"target": 0.9}, 3),
    ],
)
def test_a_replay_keeps_to_a_budget(budget, tested):
    assert len(session([0, 1, 2, 3], budget=Budget(**budget)).steps) == tested
