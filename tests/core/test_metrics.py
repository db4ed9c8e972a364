from math import inf

import pytest

from algorank.core.metrics import (
    METRICS,
    check_direction,
    find_metric,
    identity,
    match_metric,
    sign_between,
    usual_direction,
)
from algorank.errors import InvalidInput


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
        ("R²", "r2", "maximize", "regression"),
        ("acc_test", "accuracy", "maximize", "classification"),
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


@pytest.mark.parametrize(
    ("name", "direction"), [("RMSE", "maximize"), ("neg_log_loss", "minimize"), ("auc", "minimize")]
)
def test_a_direction_that_contradicts_a_known_metric_is_refused(name, direction):
    with pytest.raises(InvalidInput, match=f"{name!r} is one to .*, not to {direction}"):
        check_direction(name, direction)
    check_direction("profit", direction)


@pytest.mark.parametrize(
    ("name", "direction"),
    [
        ("val_f1", "maximize"),
        ("predict_seconds", "minimize"),
        ("neg_hinge_loss", "maximize"),
        ("profit", None),
        ("std_fit_time", None),
        ("rows_per_ms", None),
    ],
)
def test_a_name_may_tell_its_direction(name, direction):
    assert usual_direction(name) == direction


def test_two_spellings_are_matched_with_their_sign():
    assert sign_between("logloss", "mean_test_neg_log_loss") == -1
    assert sign_between("acc", "Accuracy") == 1
    assert sign_between("accuracy", "balanced_accuracy") is None
    assert sign_between("val_acc", "test_acc") is None
    assert match_metric("log_loss", ["f1", "neg_log_loss", "logloss"]) == ("logloss", 1)
    assert match_metric("rmse", ["f1"]) is None
