from dataclasses import replace

import numpy as np
import pytest

from algorank.core.model import Model
from algorank.core.query import Outcome, Pick, Query, Search
from algorank.records import Algorithm
from support.histories import matrix_of, results_frame

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

GRID = [(family, x, y) for family in "abc" for x in range(10) for y in range(10)]
ALGORITHMS = [
    Algorithm(f"{family}{x}{y}", family, {"rate": 10.0**-x, "depth": y}) for family, x, y in GRID
]
HISTORY = matrix_of(results_frame([]), algorithms=ALGORITHMS)
SCORES = np.array(
    [0.9 - 0.2 * (f != "b") - ((x - 6) ** 2 + (y - 3) ** 2) / 400 for f, x, y in GRID]
)
SECONDS = np.array([2.0**y for _, _, y in GRID])


def run(tests, scores=SCORES, cost="tests", **options):
    model = Model.fit(HISTORY, "surrogate", options)
    search, proposals = Search(Query(), np.ones(len(GRID), dtype=bool), cost=cost), []
    for _ in range(tests):
        proposals.append(model.propose(search))
        column = proposals[-1].pick.algorithm
        outcome = Outcome(column, scores[column], SECONDS[column])
        search = replace(search, outcomes=(*search.outcomes, outcome))
    return model, search, proposals


@pytest.mark.parametrize("seed", range(3))
def test_it_finds_the_best_of_300_in_30_tests_with_no_history(seed):
    _, search, proposals = run(30, seed=seed)
    assert ALGORITHMS[search.best.algorithm].name == "b63"
    assert [proposal.expected_gain for proposal in proposals[:5]] == [None] * 5
    assert proposals[-1].expected_gain < proposals[5].expected_gain


def test_the_first_tests_cover_every_family():
    assert {GRID[each.algorithm][0] for each in run(3)[1].outcomes} == {"a", "b", "c"}


def test_it_learns_to_leave_a_failing_family_alone():
    _, search, _ = run(25, np.where([family == "a" for family, _, _ in GRID], np.nan, SCORES))
    assert sum(outcome.failed for outcome in search.outcomes) <= 4


def test_economising_seconds_spends_fewer():
    spent = {
        cost: sum(outcome.runtime for outcome in run(20, cost=cost)[1].outcomes[5:])
        for cost in ("tests", "seconds")
    }
    assert spent["seconds"] < spent["tests"] / 2


def test_budgets_narrow_the_choice():
    model, search, _ = run(8, cost="seconds")
    assert model.propose(replace(search, seconds_left=10)).expected_runtime <= 10
    assert model.propose(replace(search, seconds_left=1e-6)).pick is None
    most = model.propose(replace(search, cost="tests")).expected_gain
    assert model.propose(search).expected_gain < most
    assert model.propose(replace(search, min_gain=most)).expected_gain == most


def test_a_pending_test_lowers_the_gain_of_its_neighbours():
    model, search, _ = run(8)
    first = model.propose(search).pick.algorithm
    neighbour = np.arange(len(GRID)) == first + (1 if GRID[first][2] < 9 else -1)
    alone = replace(search, candidates=neighbour)
    beside = replace(alone, pending=(Pick(first),))
    assert model.propose(beside).expected_gain < model.propose(alone).expected_gain / 2


def test_a_long_session_still_gives_a_gain_and_a_new_trial():
    outcomes = tuple(Outcome(column, SCORES[column]) for column in range(299))
    search = Search(Query(), np.ones(len(GRID), dtype=bool), outcomes)
    proposal = Model.fit(HISTORY, "surrogate").propose(search)
    assert proposal.pick == Pick(299)
    assert proposal.expected_gain < 1e-3


def test_it_ranks_without_any_result():
    merit = Model.fit(HISTORY, "surrogate").predict(Query()).merit
    assert merit.argmax() == run(1)[2][0].pick.algorithm
