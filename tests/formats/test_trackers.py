"""MLflow, OpenML and the AutoML Benchmark, in the columns that their exports have."""

import json

import pytest

from algorank.errors import InvalidInput
from algorank.records import Dataset

T = "2024-03-01 10:00"
RUNS = f"""run_id,status,start_time,end_time,metrics.acc,metrics.loss,params.model,params.dataset
r1,FINISHED,{T}:00.500000+00:00,{T}:02+00:00,0.9,1,RF,iris
r2,FINISHED,{T}:00+00:00,{T}:04+00:00,0.7,1,RF,iris
r3,FINISHED,{T}:00+00:00,{T}:01+00:00,inf,1,SVM,iris
r4,FINISHED,{T}:00+00:00,{T}:01+00:00,,1,kNN,iris
r5,FAILED,{T}:00+00:00,{T}:01+00:00,,,MLP,iris
r6,RUNNING,{T}:00+00:00,,0.99,1,GBM,iris
r7,FAILED,{T}:00+00:00,{T}:01+00:00,,,,
"""


def test_mlflow_runs(read):
    with pytest.raises(InvalidInput, match=r"score_column.*'metrics.acc', 'metrics.loss'"):
        read(RUNS)
    imported = read(RUNS, metric="accuracy")
    assert imported.source.format == "mlflow"
    assert imported.rows("algorithm", "score", "runtime", "status") == [
        ("RF", 0.9, 1.5, "ok"),
        ("RF", 0.7, 4, "ok"),
        ("SVM", None, 1, "other"),
        ("kNN", None, 1, "other"),
        ("MLP", None, 1, "crash"),
    ]
    assert imported.history().scores.max() == pytest.approx(0.8)
    assert sorted(warning.split("row ")[1][0] for warning in imported.source.warnings) == list(
        "4578"
    )


def test_mlflow_runs_that_differ_in_parameters_are_not_merged(read):
    text = "run_id,metrics.acc,params.model,params.C\nr1,0.9,SVM,1\nr2,0.7,SVM,0.5\n"
    with pytest.raises(InvalidInput, match=r"algorithm_columns.*'params.model', 'params.C'"):
        read(text, dataset="iris")
    imported = read(text, dataset="iris", algorithm_columns=["params.model", "params.C"])
    assert imported.rows("algorithm") == [("SVM(C=1)",), ("SVM(C=0.5)",)]


@pytest.mark.parametrize("fold_column", ["params.fold", "params.unused"])
def test_mlflow_child_runs_are_folds(read, fold_column):
    folds = ("0", "1") if fold_column == "params.fold" else ("", "")
    imported = read(
        f"run_id,status,metrics.acc,params.model,params.dataset,{fold_column},"
        "tags.mlflow.parentRunId,tags.mlflow.runName\n"
        f"c1,FINISHED,0.5,,,{folds[0]},p,fold-0\n"
        f"c2,FINISHED,0.7,,,{folds[1]},p,fold-1\n"
        "p,FINISHED,,RF,iris,,,bold-cat-12\n"
    )
    assert imported.rows("dataset", "algorithm", "score", "fold") == [
        ("iris", "RF", 0.5, 0),
        ("iris", "RF", 0.7, 1),
    ]
    assert imported.results["repetition"].nunique() == 1
    assert not imported.warnings


def test_mlflow_page(read):
    imported = read(
        "Start Time,Duration,Run ID,Name,Source Type,Source Name,User,Status,r2\n"
        f"{T}:00,1.2min,r1,ridge,LOCAL,a.py,me,FINISHED,'-0.25\n"
        f"{T}:00,340ms,r2,forest,LOCAL,a.py,me,FINISHED,0.5\n",
        dataset="houses",
    )
    assert imported.source.format == "mlflow"
    assert imported.rows("algorithm", "score", "runtime") == [
        ("ridge", -0.25, 72),
        ("forest", 0.5, 0.34),
    ]


EVALUATIONS = """run_id,task_id,setup_id,flow_name,data_id,data_name,function,value,values
11,59,1,weka.J48(2),61,iris,predictive_accuracy,0.94,
12,59,2,weka.J48(2),61,iris,predictive_accuracy,,"[0.5, 0.7]"
13,59,1,weka.J48(2),61,iris,predictive_accuracy,0.96,
14,59,3,weka.OneR(1),61,iris,predictive_accuracy,,
11,59,1,weka.J48(2),61,iris,area_under_roc_curve,0.99,
"""


def test_openml_setups_are_the_algorithms(read):
    with pytest.raises(InvalidInput, match="'predictive_accuracy', 'area_under_roc_curve'"):
        read(EVALUATIONS)
    imported = read(EVALUATIONS, metric="accuracy")
    assert imported.source.format == "openml"
    assert imported.rows("algorithm", "score", "repetition", "fold") == [
        ("weka.J48(2) [setup 1]", 0.94, 11, None),
        ("weka.J48(2) [setup 1]", 0.96, 13, None),
        ("weka.OneR(1) [setup 3]", None, 14, None),
        ("weka.J48(2) [setup 2]", 0.5, 12, 0),
        ("weka.J48(2) [setup 2]", 0.7, 12, 1),
    ]
    assert imported.source.algorithms[0].family == "weka.J48(2)"
    assert imported.results["runtime"].isna().all()
    assert read(EVALUATIONS, score_column="area_under_roc_curve").rows("score") == [(0.99,)]


def test_openml_datasets_of_one_name_are_not_merged(read):
    text = EVALUATIONS + "15,60,1,weka.J48(2),969,iris,predictive_accuracy,1,\n"
    with pytest.raises(InvalidInput, match="dataset_column to 'data_id'"):
        read(text, metric="accuracy")
    imported = read(text, metric="accuracy", dataset_column="data_id")
    assert set(imported.results["dataset"]) == {"61", "969"}


def test_openml_qualities(read):
    qualities = [{"name": "NumberOfInstances", "value": "150.0"}, {"name": "MeanMI", "value": []}]
    text = json.dumps({"data_qualities": {"quality": qualities}})
    with pytest.raises(InvalidInput, match="Set dataset"):
        read(text, "61.json")
    source = read(text, "61.json", dataset="iris").source
    assert source.format == "openml_qualities"
    assert source.datasets == [Dataset("iris", {"NumberOfInstances": 150, "MeanMI": None})]


BENCHMARK = """id,task,framework,constraint,fold,result,metric,duration,info,acc
openml.org/t/59,iris,new,1h,0,-0.25,neg_logloss,3.5,,0.9
openml.org/t/59,iris,old,1h,0,0.5,logloss,4,,0.8
openml.org/t/59,iris,slow,1h,0,,neg_logloss,,TimeoutError: interrupted,
openml.org/t/59,iris,broken,1h,0,,neg_logloss,,KeyError: 3,
openml.org/t/3913,kc2,new,1h,0,0.86,auc,3,,0.7
"""


@pytest.mark.parametrize(
    ("metric", "direction", "sign"), [("logloss", "minimize", 1), ("neg_logloss", "maximize", -1)]
)
def test_automl_benchmark_losses_get_the_sign_of_the_scenario(read, metric, direction, sign):
    imported = read(BENCHMARK, metric=metric, direction=direction)
    assert imported.source.format == "automl_benchmark"
    assert imported.rows("algorithm", "score", "status") == [
        ("new", sign * 0.25, "ok"),
        ("old", sign * 0.5, "ok"),
        ("slow", None, "timeout"),
        ("broken", None, "crash"),
    ]
    assert imported.best_first(direction)[0].name == "new"
    assert "left out 1 rows" in imported.warnings


def test_automl_benchmark_metrics_and_constraints_are_kept_apart(read):
    with pytest.raises(InvalidInput, match=r"'auc'.*score_column"):
        read(BENCHMARK)
    assert read(BENCHMARK, score_column="acc").rows()[-1] == ("kc2", "new", 0.7)
    longer = BENCHMARK + "openml.org/t/3913,kc2,new,4h,0,0.9,auc,3,,0.7\n"
    assert read(longer, metric="auc").rows("algorithm") == [
        ("new(constraint=1h)",),
        ("new(constraint=4h)",),
    ]
