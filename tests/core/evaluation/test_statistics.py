import numpy as np
import pytest
from scipy import stats

from algorank.core.evaluation.statistics import bootstrap_interval, compare_ranks, paired_p_value

VALUES = np.random.default_rng(0).normal(size=200)


def interval(values, groups):
    return bootstrap_interval(values[:, None], groups, lambda means: means[..., 0], seed=0)


def test_the_interval_of_a_mean_is_about_two_standard_errors():
    reach = 1.96 * stats.sem(VALUES)
    expected = (VALUES.mean() - reach, VALUES.mean() + reach)
    assert interval(VALUES, np.arange(200)) == pytest.approx(expected, abs=0.15 * reach)


def test_copies_within_a_group_add_no_confidence():
    groups = np.arange(200)
    copies = (np.repeat(VALUES, 5), np.repeat(groups, 5))
    assert interval(*copies) == pytest.approx(interval(VALUES, groups))
    assert paired_p_value(*copies) == pytest.approx(paired_p_value(VALUES, groups))


def test_paired_test_of_six_wins_and_of_no_difference():
    assert paired_p_value(np.arange(1.0, 7), np.arange(6)) == pytest.approx(2 / 2**6)
    assert paired_p_value(np.zeros(6), np.arange(6)) == 1


def test_friedman_agrees_with_scipy_on_tied_merits():
    merits = (VALUES.reshape(50, 4) + np.arange(4) / 4).round()
    compared = compare_ranks(merits, np.arange(50))
    assert compared.friedman_p_value == pytest.approx(stats.friedmanchisquare(*merits.T).pvalue)
    assert compared.mean_ranks.argmin() == 3


def test_critical_difference_of_four_methods_on_fourteen_datasets():
    compared = compare_ranks(VALUES[:56].reshape(14, 4), np.arange(14))
    assert compared.critical_difference == pytest.approx(2.569 * np.sqrt(20 / 84), abs=1e-3)


def test_one_group_has_no_spread():
    assert interval(np.array([1.0, 3.0]), np.zeros(2, dtype=int)) == (2, 2)


def test_resamples_without_a_statistic_are_left_out():
    def ratio(means):
        return means[..., 0] / np.where(means[..., 1] > 0, means[..., 1], np.nan)

    columns = np.array([[1.0, 2.0], [0, 0], [0, 0]])
    assert bootstrap_interval(columns, np.arange(3), ratio, seed=0) == (0.5, 0.5)
