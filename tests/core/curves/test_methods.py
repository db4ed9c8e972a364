from dataclasses import replace

import numpy as np
import pytest

from algorank.core.curves.curve_matching import tally
from algorank.core.curves.nearest_curves import Matches, MatchingOptions
from algorank.core.curves.samples import Samples
from algorank.core.curves.table import CurveTable
from algorank.core.evaluation.replay import replay
from algorank.core.model import Model, best_first
from algorank.core.query import Outcome, Pick, Query, Search
from algorank.errors import LimitExceeded
from algorank.records import Algorithm, Dataset
from support.histories import matrix_of, results_frame
from support.worlds import make_world

METHODS = ["best_on_sample", "successive_halving", "curve_matching", "pcc"]
SIZES = (100, 200)


def history_of_curves(datasets, seconds=(1, 1, 1)):
    """Each dataset lists each algorithm's scores at 100 and 200 rows and on all its 800."""
    rows = [
        {"dataset": f"d{i}", "algorithm": f"a{j}", "sample_size": size, "score": score}
        | {"runtime": seconds[j] * (size or 800) / 800}
        for i, curves in enumerate(datasets)
        for j, curve in enumerate(curves)
        for size, score in zip((*SIZES, None), curve, strict=True)
    ]
    described = [Dataset(f"d{i}", {"NumberOfInstances": 800}) for i in range(len(datasets))]
    return matrix_of(results_frame(rows), described)


def posted(*curves, rows=None):
    points = (
        Outcome(algorithm, score, sample_size=size)
        for algorithm, curve in enumerate(curves)
        for size, score in zip(SIZES, curve, strict=False)
    )
    return Query(curves=tuple(points), rows=rows)


def order(history, name, query, **options):
    merit = Model.fit(history, name, options).predict(query).merit
    return best_first(merit, np.ones(len(merit), dtype=bool)).tolist()


def no_results(algorithms):
    names = [Algorithm(f"a{j:03}") for j in range(algorithms)]
    return matrix_of(results_frame([]), algorithms=names)


def run(model, score, rows=None):
    """The picks of a session with one worker."""
    search = Search(Query(rows=rows), np.ones(len(model.history.algorithms), dtype=bool))
    while pick := model.propose(search).pick:
        outcome = Outcome(pick.algorithm, score(pick), 1.0, pick.sample_size)
        search = replace(search, outcomes=(*search.outcomes, outcome))
    return [(outcome.algorithm, outcome.sample_size) for outcome in search.outcomes]


# a0 leads on samples and a1 overtakes it, at three levels of difficulty.
CROSSING = [[np.array([0.6, 0.62, 0.63]) * f, np.array([0.4, 0.5, 0.8]) * f] for f in (0.9, 1, 1.1)]


def test_best_on_sample_reads_the_largest_common_size_or_the_one_given():
    query = posted([0.9, 0.5], [0.4, 0.6])
    lone = replace(query, curves=(*query.curves, Outcome(0, 0.99, sample_size=400)))
    assert order(no_results(3), "best_on_sample", lone) == [1, 0, 2]
    assert order(no_results(3), "best_on_sample", query, sample_size=100) == [0, 1, 2]


def test_best_on_sample_samples_all_and_then_tests_the_best_first():
    picks = run(
        Model.fit(no_results(3), "best_on_sample"), lambda t: [0.5, np.nan, 0.7][t.algorithm]
    )
    assert picks == [(0, 181), (1, 181), (2, 181), (2, None), (0, None), (1, None)]


def test_successive_halving_keeps_the_better_half_and_doubles_the_sample():
    def score(pick):  # 7 starts best, and 5 takes over
        return 9 if pick.algorithm == 5 and pick.sample_size != 91 else pick.algorithm

    model = Model.fit(no_results(8), "successive_halving")
    assert run(model, score) == [
        *((algorithm, 91) for algorithm in range(8)),
        *((algorithm, 182) for algorithm in (7, 6, 5, 4)),
        *((algorithm, 364) for algorithm in (5, 7)),
        *((algorithm, None) for algorithm in (5, 7, 6, 4, 3, 2, 1, 0)),
    ]
    assert {size for _, size in run(model, score, rows=364)} == {91, 182, None}


def test_an_algorithm_that_halving_dropped_does_not_come_back():
    query = posted([0.1, 0.99], [0.2, 0.3], [0.4, 0.6], [0.5, 0.55])
    assert order(no_results(4), "successive_halving", query) == [2, 3, 1, 0]


def test_adaptation_follows_equation_5_8():
    table = CurveTable(history_of_curves([[[0.5, 0.6, 0.8]], [[0.1, 0.1, 0.1]]]))
    samples = Samples(posted([0.4, 0.54]))
    scale = (0.4 * 0.5 * 100**2 + 0.54 * 0.6 * 200**2) / (0.5**2 * 100**2 + 0.6**2 * 200**2)
    matches = Matches(table, samples, None, MatchingOptions(k=1))
    assert matches.distances[0] == pytest.approx([0.1**2 + 0.06**2])
    assert matches.expected() == pytest.approx([0.8 * scale])
    plain = MatchingOptions(k=1, adapt=False)
    assert Matches(table, samples, None, plain).expected() == pytest.approx([0.8])
    assert Matches(table, samples, 400, plain).expected() == pytest.approx([0.7])


def test_a_pair_is_matched_on_both_curves_together():
    exact_a0, near_both = [[0.5, 0.5, 0.9], [0.1, 0.1, 0.1]], [[0.52, 0.52, 0.6], [0.5, 0.5, 0.7]]
    history, query = history_of_curves([exact_a0, near_both]), posted([0.5, 0.5], [0.5, 0.5])
    assert order(history, "curve_matching", query, k=1, alpha=1) == [1, 0]
    assert order(history, "curve_matching", query, k=1, measure="score") == [0, 1]


@pytest.mark.parametrize("shift", [0, -1], ids=["scores", "negated errors"])
@pytest.mark.parametrize("name", ["curve_matching", "pcc"])
def test_matching_foresees_a_crossing_that_one_sample_hides(name, shift):
    history = history_of_curves(np.array(CROSSING) + shift)
    query = posted(np.array([0.59, 0.61]) + shift, np.array([0.41, 0.5]) + shift)
    assert order(history, name, query) == [1, 0]
    assert order(history, "best_on_sample", query) == [0, 1]


def test_sam_draws_an_edge_only_where_the_forecasts_agree():
    ends = [(0.9, 0.8), (0.8, 0.9), (0.91, 0.8), (0.8, 0.9)]
    history = history_of_curves([[[0.5, 0.5, a], [0.5, 0.5, b], [0.5, 0.5, 0.5]] for a, b in ends])
    query = posted(*[[0.5, 0.5]] * 3)
    found = Model.fit(history, "curve_matching").predict(query).order
    assert (found.edges, found.top) == ([(0, 2), (1, 2)], [0, 1])
    assert Model.fit(history, "curve_matching", {"alpha": 1}).predict(query).order.top == [0]


def test_the_three_tallies_can_disagree():
    beats = np.zeros((5, 5), dtype=bool)
    beats[[0, 1, 1, 1], [1, 2, 3, 4]] = True
    assert tally(beats, "W").tolist() == [1, 3, 0, 0, 0]
    assert tally(beats, "L").tolist() == [0, -1, -1, -1, -1]
    assert tally(beats, "W+L").tolist() == [1, 2, -1, -1, -1]


def test_pcc_weighs_the_runtimes_of_the_samples():
    history, query = history_of_curves(CROSSING, seconds=(1, 2)), posted([0.6, 0.62], [0.4, 0.5])
    slow = [replace(point, runtime=1e4**point.algorithm) for point in query.curves]
    assert order(history, "pcc", query) == [1, 0]
    assert order(history, "pcc", replace(query, curves=tuple(slow))) == [0, 1]
    assert order(history, "pcc", replace(query, curves=tuple(slow)), q=0) == [1, 0]


@pytest.mark.parametrize("name", METHODS)
def test_an_algorithm_that_fails_on_its_largest_sample_comes_last(name):
    assert order(history_of_curves(CROSSING), name, posted([0.1, 0.1], [0.9, np.nan])) == [0, 1]


@pytest.mark.parametrize("name", METHODS)
def test_without_curves_a_ranking_says_what_to_give(name):
    prediction = Model.fit(history_of_curves(CROSSING), name).predict(Query())
    assert prediction.merit.argmax() == 1
    assert "Give `curves`" in prediction.warnings[0]


@pytest.mark.parametrize("name", METHODS)
def test_workers_change_no_choice(name):
    history = make_world(8).history()
    model = Model.fit(history.take(range(7)), name)
    alone, together = (replay(model, history, 7, max_tests=1, workers=n).steps for n in (1, 3))
    assert {step.proposal for step in alone} == {step.proposal for step in together}
    assert together[-1].end < alone[-1].end


def test_a_session_does_not_ask_for_a_sample_that_was_posted():
    model = Model.fit(history_of_curves(CROSSING), "pcc", {"sample_sizes": SIZES})
    search = Search(posted([0.6, 0.62], [0.4]), np.ones(2, dtype=bool))
    assert model.propose(search).pick == Pick(1, 200)


@pytest.mark.parametrize("name", ["curve_matching", "pcc"])
def test_pairs_of_too_many_algorithms_are_refused(name):
    history = history_of_curves([[[0.1, 0.2, 0.3]] * 301], seconds=[1] * 301)
    with pytest.raises(LimitExceeded, match="limited to 300 algorithms"):
        Model.fit(history, name)
