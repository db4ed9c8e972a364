"""`auto` learns from its history how far to trust metafeatures, scores and runtimes."""

from dataclasses import replace

import numpy as np
import pytest

from algorank.core.auto import Constants
from algorank.core.auto.exponents import learn_exponents
from support.histories import history_of

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

PRIOR, LATER_PRIOR, SCORES, RUNTIMES = range(4)
USUAL = Constants().usual_exponents
KIND = np.arange(60) % 6


def exponents(scores, kinds_by_ranker=None, runtimes=None, groups=None):
    history = history_of(scores)
    if groups is not None:
        grouped = (replace(d, group=str(g)) for d, g in zip(history.datasets, groups, strict=True))
        history = replace(history, datasets=tuple(grouped))

    def weights(rows):
        if kinds_by_ranker is None:
            return None
        alike = 1.0 + 5 * (kinds_by_ranker[rows, None] == kinds_by_ranker)
        return alike / alike.sum(1, keepdims=True)

    warped = scores.astype(np.float32)
    return learn_exponents(history, warped, runtimes, weights, Constants())


def by_kind(seed=0, noise=0.5):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(6, 20))[KIND] + rng.normal(0, noise, (60, 20))


def noise(seed=1):
    return np.random.default_rng(seed).normal(size=(60, 20))


def test_the_ranker_is_trusted_as_far_as_it_tells_datasets_apart():
    wrong = np.random.default_rng(0).permutation(KIND)
    assert exponents(by_kind(), KIND)[PRIOR] > USUAL[PRIOR] > exponents(by_kind(), wrong)[PRIOR]


def test_scores_are_trusted_as_far_as_they_foretell_other_scores():
    assert exponents(by_kind())[SCORES] > exponents(noise())[SCORES]


def test_runtimes_are_trusted_as_far_as_they_foretell_scores():
    telling, idle = (exponents(by_kind(), runtimes=each) for each in (by_kind(2, 0.1), noise()))
    assert telling[RUNTIMES] > 2 * USUAL[RUNTIMES] > idle[RUNTIMES]


def test_copies_in_one_group_do_not_pass_for_foresight():
    copies = np.repeat(noise()[:20], 3, axis=0)
    assert exponents(copies, groups=np.arange(60) // 3)[SCORES] < exponents(copies)[SCORES] / 2


def test_a_short_history_keeps_the_usual_exponents():
    assert exponents(by_kind()[:7]) == list(USUAL)
