import numpy as np
import pytest

from algorank.core.evaluation.replay import replay
from algorank.core.model import Model
from algorank.core.query import Query
from algorank.core.strategies.portfolio import greedy_cover
from support.histories import history_of

# a1 is a near-copy of a0, and a2 wins where both lose.
SCORES = [[1.0, 0.9, 0.0, 0.0]] * 3 + [[0.2, 0.2, 1.0, 0.0]]


def order_of_tests(history, **options):
    trace = replay(Model.fit(history, "portfolio", options), history, 0)
    return [step.outcome.algorithm for step in trace.steps]


def test_a_complement_comes_before_a_near_copy():
    assert order_of_tests(history_of(SCORES)) == [0, 2, 1, 3]


def test_the_scale_of_a_dataset_does_not_matter():
    stretched = [*SCORES[:3], [1000 * score - 7 for score in SCORES[3]]]
    assert order_of_tests(history_of(stretched)) == [0, 2, 1, 3]


@pytest.mark.parametrize(
    ("options", "kept"),
    [({"size": 1}, [0]), ({"tolerance": 0.25}, [0]), ({"tolerance": 0.1}, [0, 2])],
)
def test_a_reduced_portfolio_tries_nothing_else(options, kept):
    assert order_of_tests(history_of(SCORES), **options) == kept


def test_the_description_gives_the_regret_after_each_member():
    lines = Model.fit(history_of(SCORES), "portfolio").method.describe().splitlines()
    assert [line.split() for line in lines[2:]] == [["1", "20.0%", "a000"], ["2", "0.0%", "a002"]]


def test_a_failure_covers_nothing():
    history = history_of([[None, 0.5], [None, 0.5], [0.9, 0.5]])
    assert Model.fit(history, "portfolio").predict(Query()).merit.argmax() == 1


@pytest.mark.parametrize("seed", range(5))
def test_the_lazy_search_finds_the_plain_greedy_order(seed):
    scaled = np.random.default_rng(seed).integers(0, 9, (16, 30)) / 8
    reached, expected = np.zeros((16, 1)), []
    while (gains := np.maximum(scaled - reached, 0).sum(0)).any():
        expected.append(gains.argmax())
        reached = np.maximum(reached, scaled[:, [expected[-1]]])
    assert [column for column, _ in greedy_cover(scaled)] == expected
