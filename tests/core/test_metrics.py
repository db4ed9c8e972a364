from math import inf

import pytest

from algorank.core.metrics import METRICS, find_metric, identity


@pytest.mark.parametrize(
    ("spelling", "name", "direction", "task"),
    [
        ("Accuracy", "accuracy", "maximize", "classification"),
        ("metrics.val_acc", "accuracy", "maximize", "classification"),
        ("area_under_roc_curve", "roc_auc", "maximize", "classification"),
        ("mean_test_neg_log_loss", "neg_log_loss", "maximize", "classification"),
        ("mean_squared_error", "mse", "minimize", "regression"),
        ("neg_root_mean_squared_error", "neg_rmse", "maximize", "regression"),
        ("R2 score", "r2", "maximize", "regression"),
        ("PAR10", "runtime", "minimize", None),
    ],
)
def test_a_metric_is_found_under_any_spelling(spelling, name, direction, task):
    metric = find_metric(spelling)
    assert (metric.name, metric.direction, metric.task) == (name, direction, task)


@pytest.mark.parametrize("name", ["", "score", "neg", "profit", "accuracy_std"])
def test_other_names_are_unknown(name):
    assert find_metric(name) is None


def test_negation_turns_the_range_and_can_be_undone():
    negated = find_metric("neg_mae")
    assert (negated.low, negated.high, negated.is_negated) == (-inf, 0, True)
    assert negated.negated() == find_metric("mae")


def test_no_two_metrics_share_a_spelling():
    for metric in METRICS:
        assert {find_metric(name) for name in [metric.name, *metric.aliases.split()]} == {metric}


def test_unknown_metrics_have_an_identity_too():
    assert identity("test_NetProfit") == identity("neg_net_profit") != identity("profit")
