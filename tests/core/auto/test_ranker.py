"""The ranking half of `auto` uses metafeatures only where a back-test shows that they help."""

from dataclasses import replace

import numpy as np
import pytest

from algorank.core.auto import Constants
from algorank.core.auto.ranker import StackedRanker
from algorank.core.method import ignore_progress
from algorank.core.query import Query
from algorank.core.rankers.average_rank import average_merit
from algorank.core.rankers.targets import rank_targets, stake_targets
from algorank.core.storage import pack, unpack
from support.histories import history_of


def fit(history):
    state = StackedRanker.learn(history, Constants(), ignore_progress)
    return StackedRanker(history, unpack(pack(state)))


def noisy(n, strength, seed=0):
    rng = np.random.default_rng(seed)
    values = rng.uniform(-1, 1, (n, 3))
    return strength * values[:, :1] * np.linspace(-1, 1, 6) + rng.normal(0, 0.1, (n, 6)), values


@pytest.mark.parametrize(("n", "has_forests"), [(15, False), (60, True)])
def test_metafeatures_that_help_are_used(n, has_forests):
    scores, values = noisy(n, strength=1)
    ranker = fit(history_of(scores, metafeatures=values))
    for value, best in ((-0.8, 0), (0.8, 5)):
        assert ranker.predict(Query({"f00": value, "f01": 0, "f02": 0})).merit.argmax() == best
        assert ranker.predict(Query({"f00": value})).merit.argmax() == best
    assert ("random forest" in ranker.describe()) == has_forests


@pytest.mark.slow
def test_useless_metafeatures_rarely_pass_the_back_test():
    tables = (noisy(35, strength=0, seed=seed) for seed in range(10))
    rankers = [fit(history_of(scores, metafeatures=values)) for scores, values in tables]
    plain = [ranker for ranker in rankers if "did not improve" in ranker.describe()]
    assert len(plain) >= 8
    assert (plain[0].predict(Query({"f00": 1})).merit == average_merit(plain[0].history)).all()


def test_copies_of_a_dataset_do_not_pass_for_skill_if_they_share_a_group():
    scores, values = (np.repeat(matrix, 3, axis=0) for matrix in noisy(32, strength=0))
    history = history_of(scores, metafeatures=values)
    grouped = [replace(each, group=str(row // 3)) for row, each in enumerate(history.datasets)]
    assert "Blended" in fit(history).describe()
    assert "did not improve" in fit(replace(history, datasets=tuple(grouped))).describe()


def test_average_ranking_answers_where_metafeatures_are_absent_or_datasets_few():
    scores, values = noisy(15, strength=1)
    assert "no metafeatures" in fit(history_of(scores)).describe()
    assert "from 8 datasets" in fit(history_of(scores[:7], metafeatures=values[:7])).describe()
    history = history_of(scores, metafeatures=values)
    prediction = fit(history).predict(Query())
    assert (prediction.merit == average_merit(history)).all()
    assert prediction.warnings


def test_a_sparse_history_still_teaches():
    scores, values = noisy(120, strength=1)
    scores[np.random.default_rng(1).random(scores.shape) < 0.6] = np.nan
    merit = fit(history_of(scores, metafeatures=values)).predict(Query({"f00": 0.8})).merit
    assert merit[3:].min() > merit[:3].max()


def test_the_first_pick_weighs_a_large_loss_more_than_a_near_tie():
    # Where f00 is 0, the first algorithm wins more often, but narrowly, and otherwise loses by far.
    scores = [[0.901, 0.9, 0.4]] * 11 + [[0.5, 0.9, 0.4]] * 9 + [[0.5, 0.5, 0.9]] * 8
    history = history_of(scores, metafeatures=[[0]] * 20 + [[1]] * 8)
    assert rank_targets(history)[:20].mean(0).argmax() == 0
    assert fit(history).predict(Query({"f00": 0})).merit.argsort().tolist() == [2, 0, 1]


def test_one_dataset_on_another_scale_does_not_outweigh_the_rest():
    history = history_of([[2, 1]] * 12 + [[0, 1e20]] + [[1, 2]] * 9)
    assert stake_targets(history, rank_targets(history)).mean(0).argmax() == 0
