"""The numbers behind the pages."""

import json
from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import rankdata

from algorank.core.scales import rank_merit
from algorank.errors import MissingData
from algorank.services.overview.heat_map import BLOCKS, heat_map
from algorank.services.overview.parameters import importance
from algorank.services.overview.precedence import MOST_ALGORITHMS, precedence
from algorank.services.overview.standings import standings
from algorank.web import wording
from algorank.web.charts import heat_map as charts
from algorank.web.charts.evaluation import cliques
from support.histories import history_of, matrix_of, results_frame

CELLS = st.sampled_from([np.nan, None, -1e30, 0.0, 0.5, 1e30])


def overview_of(history):
    merits = rank_merit(history.scores, history.failed)
    order, table = standings(history, merits)
    return order, table, heat_map(history, merits, order)


def with_folds(levels, folds):
    """Algorithms of one level tie on every fold, and a lower level always wins."""
    rng = np.random.default_rng(0)
    noise = rng.uniform(0, 0.1, (3, folds, max(levels) + 1))
    rows = [
        {"dataset": f"d{d}", "algorithm": f"a{a:03}", "fold": f, "score": noise[d, f, lv] - lv}
        for d, f, (a, lv) in product(range(3), range(folds), enumerate(levels))
    ]
    history = matrix_of(results_frame(rows), [], [])
    return precedence(history, overview_of(history)[0])


def test_a_complete_history_gives_plain_mean_ranks():
    scores = np.random.default_rng(0).integers(0, 5, (9, 6)).astype(float)
    order, table, _ = overview_of(history_of(scores, direction="minimize"))
    means = rankdata(scores, axis=1).mean(0)
    assert [standing.average_rank for standing in table] == pytest.approx(np.sort(means))
    wins = (scores == scores.min(1, keepdims=True)).sum(0)
    assert [standing.wins for standing in table] == wins[order].tolist()


def test_cells_tell_scores_from_failures_and_gaps():
    _, table, grid = overview_of(history_of([[3.0, None, 1.0, 2.0]], direction="minimize"))
    assert [standing.failures for standing in table] == [0, 0, 0, 1]
    cells, failures, _ = charts.heat_map(grid)["data"]
    assert cells["z"] == [[100], [67], [33], [None]]
    assert cells["text"] == [["1.0000"], ["2.0000"], ["3.0000"], [""]]
    assert failures["z"] == [[None], [None], [None], [0]]

    _, table, grid = overview_of(history_of([[2.0, 1.0], [2.0, np.nan]]))
    assert [standing.coverage for standing in table] == grid.coverage.tolist() == [1, 0.5]
    assert np.isnan(grid.beaten).sum() == 1


def test_blocks_hold_the_mean_of_their_cells():
    scores = np.arange(300.0)[::-1]
    _, _, grid = overview_of(history_of([scores]))
    assert [block.size for block in grid.algorithms] == [3] * BLOCKS
    assert grid.scores[:, 0] == pytest.approx(scores.reshape(BLOCKS, 3).mean(1))


def test_datasets_of_one_taste_are_neighbours():
    _, _, grid = overview_of(history_of([[1.0, 0.0], [0.0, 1.0]] * 3))
    assert np.count_nonzero(np.diff(grid.beaten[0])) == 1


@pytest.mark.slow
@given(st.lists(st.lists(CELLS, min_size=3, max_size=3), min_size=1, max_size=4))
def test_any_history_gives_ordered_ranks_and_valid_json(scores):
    _, table, grid = overview_of(history_of([[0.5, np.nan, np.nan], *scores]))
    ranks = [standing.average_rank for standing in table]
    assert ranks == sorted(ranks)
    assert 1 <= ranks[0] <= ranks[-1] <= len(ranks)
    json.dumps(charts.heat_map(grid), allow_nan=False)


@pytest.mark.parametrize(("folds", "test"), [(8, "wilcoxon"), (5, "t")])
def test_the_graph_leaves_out_what_a_chain_implies(folds, test):
    graph = with_folds([2, 1, 0, 1], folds)
    assert graph.algorithms == ["a002", "a001", "a003", "a000"]
    assert graph.levels == [0, 1, 1, 2]
    assert graph.edges == [(0, 1), (0, 2), (1, 3), (2, 3)]
    assert graph.test == test


def test_the_graph_keeps_to_the_best():
    graph = with_folds(list(range(40))[::-1], 6)
    assert graph.algorithms == [f"a{39 - place:03}" for place in range(MOST_ALGORITHMS)]


def test_a_graph_without_edges_gives_way_to_advice():
    with pytest.raises(MissingData, match="More folds"):
        with_folds([0, 0, 0], 8)


def test_cliques_are_the_longest_runs_within_the_critical_difference():
    assert cliques([1, 1.5, 2, 2.75, 5], 1) == [(0, 2), (2, 3)]
    assert cliques([1, 3], 1) == []


def test_rounding_hides_neither_a_gap_nor_a_small_score():
    shares = [0, 0.001, 0.5, 0.999, 1]
    assert list(map(wording.percent, shares)) == ["0%", "<1%", "50%", ">99%", "100%"]
    scores = [-0.0, 2e-7, -0.91234, 12345.6]
    assert list(map(wording.number, scores)) == ["0.0000", "2.00e−07", "−0.9123", "12,346"]


@given(st.lists(st.integers(1, 50), min_size=1, max_size=8), st.integers(0, 9))
def test_shares_add_up_to_a_hundred(parts, rest):
    shares = [part / (sum(parts) + rest) for part in parts]
    percents = wording.in_percent(shares)
    assert sum(percents) == 100
    assert all(abs(whole - 100 * each) <= 1 for whole, each in zip(percents, shares, strict=False))


def search_of(objective, count=40):
    rng, tests = np.random.default_rng(0), []
    for _ in range(count):
        point = {
            "rate": 10 ** rng.uniform(-4, 0),
            "idle": rng.random(),
            "kind": "ab"[rng.integers(2)],
        }
        point |= {"depth": int(rng.integers(9))} if point["kind"] == "a" else {}
        tests.append(SimpleNamespace(parameters=point, score=objective(point, rng)))
    return tests, {place: test.score for place, test in enumerate(tests)}


@pytest.mark.parametrize(
    ("objective", "leader"),
    [
        (lambda point, _: -((np.log10(point["rate"]) + 2) ** 2), "rate"),
        (lambda point, rng: (point["kind"] == "b") + rng.normal(0, 0.1), "kind"),
        (lambda point, _: point.get("depth", 4), "depth"),
    ],
)
def test_the_parameter_that_makes_the_score_matters_most(objective, leader):
    assert importance(*search_of(objective))[leader] > 2 / 3


def test_noise_a_constant_and_few_tests_make_no_parameter_matter():
    assert importance(*search_of(lambda _, rng: rng.random())) == {}
    assert importance(*search_of(lambda *_: 1.0)) == {}
    assert importance(*search_of(lambda point, _: point["idle"], count=9)) == {}
