"""Which of a file's numbers are which metric, and with which sign."""

import pandas as pd
import pytest

from algorank.contract.history import MAX_METRICS
from algorank.errors import InvalidInput
from algorank.formats import ImportOptions, read_results

ACCURACY = {"metric": "accuracy", "direction": "maximize", "dataset": "d"}
RMSE = {"metric": "rmse", "direction": "minimize", "dataset": "d"}
AUTOGLUON = """model,score_val,eval_metric,pred_time_val,fit_time,fit_time_marginal,stack_level
GBM,-1.5,root_mean_squared_error,0.25,3,3,1
KNN,-4.0,root_mean_squared_error,0.5,2,2,1
"""
MLJAR = """name,model_type,metric_type,metric_value,train_time
1_Tree,Tree,{0},{1}0.25,3
2_Tree,Tree,{0},{1}0.75,2
3_Linear,Linear,{0},{1}0.5,1
"""


@pytest.mark.parametrize(
    ("options", "sign"),
    [
        (RMSE, 1),
        ({"dataset": "d"}, 1),
        ({"metric": "neg_root_mean_squared_error", "direction": "maximize", "dataset": "d"}, -1),
    ],
)
def test_autogluon_negates_its_losses(read, options, sign):
    imported = read(AUTOGLUON, **options)
    assert imported.rows("algorithm", "score", "runtime", "metric:pred_time_val") == [
        ("GBM", sign * 1.5, 3, 0.25),
        ("KNN", sign * 4, 2, 0.5),
    ]
    assert imported.best_first(options.get("direction"))[0].name == "GBM"


def test_autogluon_negates_losses_that_are_not_known_too(read):
    text = AUTOGLUON.replace("root_mean_squared_error", "pinball")
    assert read(text, **RMSE | {"metric": "pinball"}).rows("score") == [(1.5,), (4,)]
    assert read("model,score_val\nGBM,-1.5\n", **RMSE).rows("score") == [(1.5,)]


@pytest.mark.parametrize(
    ("text", "options", "found"),
    [
        (MLJAR.format("logloss", ""), ACCURACY, "logloss"),
        (MLJAR.format("auc", ""), ACCURACY, "auc"),
        (MLJAR.format("gini", ""), ACCURACY, "gini"),
        (MLJAR.format("auc", ""), ACCURACY | {"metric": "profit"}, "auc"),
        (AUTOGLUON, RMSE | {"metric": "mae"}, "root_mean_squared_error"),
        ("model,train_accuracy\na,1\n", ACCURACY, "train_accuracy"),
        ("model,test_acc\na,1\n", ACCURACY | {"metric": "val_acc"}, "test_acc"),
        ("number,value_f1,params_x\n0,1,1\n", ACCURACY, "value_f1"),
        ("number,value,params_x,user_attrs_f1\n0,0.5,1,0.5\n", ACCURACY, "value"),
        ("params,mean_test_f1\n{},1\n", ACCURACY, "mean_test_f1"),
    ],
)
def test_another_metric_never_passes_for_the_scenarios(read, text, options, found):
    with pytest.raises(InvalidInput, match=f"has the metric '{found}'.*score_column to '{found}'"):
        read(text, **options)


@pytest.mark.parametrize("sign", ["", "-"])
def test_mljar_runs_of_one_model_type_stay_apart(read, sign):
    imported = read(MLJAR.format("accuracy", sign), **ACCURACY)
    assert imported.rows("algorithm", "score") == [
        ("1_Tree", 0.25),
        ("2_Tree", 0.75),
        ("3_Linear", 0.5),
    ]
    assert [each.family for each in imported.source.algorithms] == ["Tree", "Tree", "Linear"]


def test_a_sign_that_the_file_leaves_open_is_asked_for(read):
    r2 = MLJAR.format("r2", "-")
    for text, options in [(r2, ACCURACY | {"metric": "r2"}), ("model,score\na,-0.25\n", RMSE)]:
        with pytest.raises(InvalidInput, match="negated to true"):
            read(text, **options)
        assert read(text, **options, negated=True).rows("score")[0] == (0.25,)
    assert read(r2, metric="r2", dataset="d", negated=False).rows("score")[0] == (-0.25,)


@pytest.mark.parametrize(
    ("column", "cell", "metric", "direction", "score"),
    [
        ("neg_mean_absolute_error", -2, "mae", "minimize", 2),
        ("MAE", 2, "neg_mae", "maximize", -2),
        ("mae", -2, "mae", "minimize", 2),
        ("neg_accuracy", -0.5, "accuracy", "maximize", 0.5),
        ("r2", -2, "r2", "maximize", -2),
        ("neg_profit", -2, "profit", "maximize", 2),
    ],
)
def test_a_column_gets_the_scenarios_sign(read, column, cell, metric, direction, score):
    imported = read(f"dataset,model,{column}\nd,a,{cell}\n", metric=metric, direction=direction)
    assert imported.rows("score") == [(score,)]


def test_a_new_history_follows_the_direction_of_its_metric():
    frame = pd.DataFrame({"dataset": ["d"], "algorithm": ["a"], "score": [1.0]})
    with pytest.raises(InvalidInput, match="'rmse' is one to minimize"):
        read_results(frame, ImportOptions(metric="rmse", direction="maximize"))
    results, _ = read_results(frame, ImportOptions(metric="mine", direction="minimize"))
    assert results.directions == {"mine": "minimize"}


def test_further_metrics_are_kept_where_their_direction_is_known(read):
    text = (
        "model,acc,neg_log_loss,latency_ms,profit,f1_std,precision\n"
        "a,0.5,-0.25,3,7,0.1,16\n"
        "b,,-0.5,,8,0.1,32\n"
    )
    imported = read(text, **ACCURACY)
    assert imported.source.metrics == {"log_loss": "minimize", "latency_ms": "minimize"}
    assert imported.rows("score", "status", "metric:log_loss", "metric:latency_ms") == [
        (0.5, "ok", 0.25, 3),
        (None, "ok", 0.5, None),
    ]
    assert "'precision' is not kept" in imported.warnings
    stated = {"profit": "maximize", "logloss": "minimize", "unused": "minimize"}
    imported = read(text, **ACCURACY, metrics=stated)
    assert imported.rows("metric:profit", "metric:logloss") == [(7, 0.25), (8, 0.5)]


@pytest.mark.parametrize("cell", ["8.5", "0.5x", "#REF!"])
def test_a_slip_in_a_further_metric_stops_the_import(read, cell):
    with pytest.raises(InvalidInput, match="row 4, column 'f1'"):
        read(f"model,accuracy,f1\na,1,0.5\nb,1,0.5\nc,1,{cell}\n", **ACCURACY)


def test_a_slip_in_the_only_row_of_a_metric_stops_the_import(read):
    with pytest.raises(InvalidInput, match="row 3, column 'value'"):
        read("model,metric,value\na,accuracy,1\na,f1,#REF!\n", **ACCURACY)


def test_metrics_past_a_scenarios_limit_are_left_out(read):
    names = [f"layer{number}_loss" for number in range(MAX_METRICS + 1)]
    text = f"model,accuracy,{','.join(names)}\na,1{',1' * len(names)}\n"
    imported = read(text, **ACCURACY, metrics={names[-1]: "minimize"})
    assert set(names) - set(imported.source.metrics) == {names[-2]}
    assert f"left out '{names[-2]}'" in imported.warnings


def test_a_file_may_bring_only_a_further_metric(read):
    imported = read("model,latency\na,3\n", **ACCURACY, metrics={"latency": "minimize"})
    assert imported.rows("score", "status", "metric:latency") == [(None, "ok", 3)]
    assert "score" not in imported.source.fields


def test_rows_of_one_metric_each_make_one_result(read):
    imported = read(
        "model,metric,value\na,f1,0.25\nb,accuracy,0.75\na,accuracy,0.5\nc,f1,1\nd,gini,3\n",
        **ACCURACY,
    )
    assert imported.rows("algorithm", "score", "metric:f1", "status") == [
        ("b", 0.75, None, "ok"),
        ("a", 0.5, 0.25, "ok"),
        ("c", None, 1, "ok"),
    ]
    assert "left out 'gini'" in imported.warnings


def test_an_optuna_attribute_that_is_the_metric_beats_the_value(read):
    text = (
        "number,value,params_x,user_attrs_accuracy,user_attrs_f1,user_attrs_note,state\n"
        "0,0.25,1,0.75,0.25,a,COMPLETE\n"
        "1,0.5,2,0.625,0.5,b,COMPLETE\n"
        "2,0.125,3,,,c,COMPLETE\n"
    )
    assert read(text, **ACCURACY).rows("score", "metric:f1", "status") == [
        (0.75, 0.25, "ok"),
        (0.625, 0.5, "ok"),
        (None, 0.125, "ok"),
    ]
    assert read(text.replace("user_attrs_", "User Attrs "), **ACCURACY).rows("score")[0] == (0.75,)
    without_f1 = text.replace("user_attrs_f1", "user_attrs_x")
    assert read(without_f1, **ACCURACY).rows("score") == [(0.75,), (0.625,)]
