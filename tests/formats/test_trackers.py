"""Trackers and benchmarks, in the columns that their exports have."""

import json
from pathlib import Path

import numpy as np
import pytest

from algorank.errors import InvalidInput
from algorank.formats import ImportOptions, open_source, read_results
from algorank.records import Dataset
from support.files import load, save

ACCURACY = {"metric": "accuracy", "direction": "maximize"}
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
    assert read(RUNS, metric="accuracy", dataset="flowers").rows()[0] == ("flowers", "RF", 0.9)
    assert imported.rows("algorithm", "score", "runtime", "status") == [
        ("RF", 0.9, 1.5, "ok"),
        ("RF", 0.7, 4, "ok"),
        ("SVM", None, 1, "other"),
        ("kNN", None, 1, "ok"),
        ("MLP", None, 1, "crash"),
    ]
    assert np.nanmax(imported.history().scores) == pytest.approx(0.8)
    assert sorted(warning.split("row ")[1][0] for warning in imported.source.warnings) == list(
        "478"
    )


def test_mlflow_runs_that_differ_in_parameters_are_not_merged(read):
    text = "run_id,metrics.acc,params.model,params.C\nr1,0.9,SVM,1\nr2,0.7,SVM,0.5\n"
    for options in ({}, {"algorithm_columns": ["params.model", "params.C"]}):
        imported = read(text, dataset="iris", **options)
        assert imported.rows("algorithm") == [("SVM(C=1)",), ("SVM(C=0.5)",)]


@pytest.mark.parametrize(
    "columns", [None, ["params.model", "params.C", "params.loss", "params.depth"]]
)
def test_each_nested_mlflow_run_has_the_parameters_that_it_ran_with(columns):
    path = Path(__file__).parents[1] / "fixtures" / "mlflow_nested_runs.csv"
    imported = load(path, **ACCURACY, algorithm_columns=columns)
    assert imported.rows("dataset", "algorithm", "fold", "score", "metric:log_loss", "status") == [
        ("iris", "knn", None, None, None, "crash"),
        ("iris", "rf(depth=3)", None, 0.75, 0.5, "ok"),
        ("iris", "svm(C=10, loss=squared_hinge)", 1, 0.9, 0.35, "ok"),
        ("iris", "svm(C=10, loss=squared_hinge)", 0, 0.8, 0.45, "ok"),
        ("iris", "svm(C=10, loss=hinge)", 1, 1.0, 0.25, "ok"),
        ("iris", "svm(C=10, loss=hinge)", 0, 0.9, 0.35, "ok"),
    ]
    assert imported.results["repetition"].nunique() == 4
    assert "1 runs that sum up" in imported.warnings


def test_mlflow_children_without_parameters_are_reruns(read):
    imported = read(
        "run_id,metrics.acc,params.model,params.C,params.seed,tags.mlflow.parentRunId\n"
        "a,0.5,,,1,p\nb,0.7,,,2,p\nsaving,,,,,q\np,0.6,svm,1,,\nq,0.8,rf,,,\n",
        dataset="d",
    )
    assert imported.rows("algorithm", "score") == [
        ("svm(C=1)", 0.5),
        ("svm(C=1)", 0.7),
        ("rf", 0.8),
    ]


def test_a_parameter_called_loss_counts_on_mlflows_page(read):
    text = (
        "Start Time,Duration,Run ID,Name,Status,loss,model,accuracy\n"
        f"{T}:00,1s,r1,a,FINISHED,hinge,sgd,0.5\n{T}:00,1s,r2,b,FINISHED,huber,sgd,0.7\n"
    )
    with pytest.raises(InvalidInput, match=r"algorithm_columns.*'loss', 'model'"):
        read(text, dataset="d")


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
    assert read(EVALUATIONS, score_column="area_under_roc_curve").results["score"].sum() == 0.99


def test_openml_datasets_of_one_name_are_not_merged(read):
    text = EVALUATIONS + "15,60,1,weka.J48(2),969,iris,predictive_accuracy,1,\n"
    with pytest.raises(InvalidInput, match="dataset_column to 'data_id'"):
        read(text, metric="accuracy")
    imported = read(text, metric="accuracy", dataset_column="data_id")
    assert set(imported.results["dataset"]) == {"61", "969"}


def test_openml_keeps_every_function(read):
    imported = read(EVALUATIONS, metric="accuracy")
    assert imported.rows("score", "metric:area_under_roc_curve")[:2] == [(0.94, 0.99), (0.96, None)]


def test_openml_errors_get_the_sign_of_the_scenario(read):
    text = EVALUATIONS.replace("predictive_accuracy", "mean_absolute_error")
    imported = read(text, metric="neg_mean_absolute_error", direction="maximize")
    assert imported.results["score"].dropna().tolist() == [-0.94, -0.96, -0.5, -0.7]


OTHER_TASK = (
    EVALUATIONS.splitlines()[0] + "\n21,1939,1,weka.J48(2),61,iris,predictive_accuracy,1,\n"
)
DATASET_LIST = "did,name,version,status,NumberOfClasses\n61,iris,1,active,3\n969,iris,3,active,2\n"


@pytest.mark.parametrize(
    "files",
    [
        [EVALUATIONS, OTHER_TASK, DATASET_LIST, OTHER_TASK, EVALUATIONS],
        [DATASET_LIST, EVALUATIONS, OTHER_TASK],
        [DATASET_LIST, EVALUATIONS + OTHER_TASK.splitlines()[1]],
    ],
)
def test_openml_tasks_stay_apart_and_qualities_join_by_id(tmp_path, files):
    stored, names = {}, {}
    for text in files:
        path = save(tmp_path / "a.csv", text)
        with open_source(path, ImportOptions(**ACCURACY), None, stored.values) as source:
            for chunk in source.results():
                for run, name in zip(chunk["repetition"], chunk["dataset"], strict=True):
                    assert names.setdefault(run, name) == name
        for new in source.datasets:
            old = stored.get(new.name, new)
            qualities = new.metafeatures or old.metafeatures
            stored[new.name] = Dataset(new.name, qualities, group=new.group or old.group)
    first, second = stored[names[11]], stored[names[21]]
    assert first.name != second.name
    assert first.group == second.group
    assert first.metafeatures == second.metafeatures == {"NumberOfClasses": 3}


def test_openml_qualities_join_in_a_folder(tmp_path):
    save(tmp_path / "results.csv", EVALUATIONS)
    save(tmp_path / "metafeatures.csv", DATASET_LIST)
    imported = load(tmp_path, **ACCURACY)
    (name,) = set(imported.results["dataset"])
    assert imported.source.dataset(name).metafeatures == {"NumberOfClasses": 3}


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
        ("new", None, "ok"),
    ]
    assert imported.best_first(direction)[0].name == "new"
    assert imported.rows("metric:acc", "metric:auc")[-1] == (0.7, 0.86)


@pytest.mark.parametrize("options", [{"metric": "roc_auc"}, {"score_column": "auc"}])
def test_automl_benchmark_runs_under_another_metric_are_absent(tmp_path, options):
    lines = BENCHMARK.splitlines()
    cells = ["auc", "", "", "", "", "0.86"]
    path = save(tmp_path / "a.csv", "\n".join(map(",".join, zip(lines, cells, strict=True))))
    history = read_results(path, ImportOptions(direction="maximize", **options))[0].matrix()
    assert [dataset.name for dataset in history.datasets] == ["kc2"]
    assert not history.failed.any()


def test_automl_benchmark_metrics_and_constraints_are_kept_apart(read):
    with pytest.raises(InvalidInput, match=r"'auc'.*score_column"):
        read(BENCHMARK)
    assert read(BENCHMARK, score_column="acc").rows()[-1] == ("kc2", "new", 0.7)
    longer = BENCHMARK + "openml.org/t/3913,kc2,new,4h,0,0.9,auc,3,,0.7\n"
    assert read(longer, metric="auc").rows("algorithm")[-2:] == [
        ("new(constraint=1h)",),
        ("new(constraint=4h)",),
    ]


@pytest.mark.parametrize("value", ["Value", "accuracy"])
def test_optuna_dashboard(read, value):
    imported = read(
        f"Number,State,{value},Param depth,Param kind,UserAttribute latency\n"
        "0,COMPLETE,0.5,3,a,7\n1,PRUNED,0.25,2,b,\n2,RUNNING,,4,a,\n",
        **ACCURACY,
        dataset="d",
    )
    assert imported.source.format == "optuna"
    assert imported.rows("algorithm", "score", "status", "metric:latency") == [
        ("depth=3, kind=a", 0.5, "ok", 7),
        ("depth=2, kind=b", 0.25, "pruned", None),
    ]


def test_ray_tune_trials_that_a_scheduler_stopped_are_pruned(read):
    imported = read(
        "mean_accuracy,loss,timestamp,done,training_iteration,trial_id,time_this_iter_s,"
        "time_total_s,pid,config/lr,config/epochs\n"
        "0.5,2,1700000000,False,1,a_0,1,1,7,0.1,9\n"
        "0.75,1,1700000000,True,9,a_0,1,9,7,0.1,9\n"
        "0.25,3,1700000000,True,1,a_1,1,1,7,0.2,9\n"
        "0.5,3,1700000000,True,3,a_2,1,3,7,0.3,3\n"
        "0.625,3,1700000000,False,4,a_3,1,4,7,0.4,9\n"
        "1,0,1700000000,True,2,a_4,1,2,7,0.5,9\n"
        ",,,,,a_5,,,,0.6,9\n",
        **ACCURACY,
        dataset="d",
    )
    assert (imported.source.format, imported.source.metrics) == ("ray_tune", {"loss": "minimize"})
    assert imported.rows("algorithm", "score", "runtime", "status") == [
        ("epochs=9, lr=0.1", 0.75, 9, "ok"),
        ("epochs=9, lr=0.2", 0.25, 1, "pruned"),
        ("epochs=3, lr=0.3", 0.5, 3, "ok"),
        ("epochs=9, lr=0.4", 0.625, 4, "ok"),
        ("epochs=9, lr=0.5", 1, 2, "ok"),
        ("epochs=9, lr=0.6", None, None, "other"),
    ]


WANDB = """\
Name,State,Notes,User,Tags,Created,Runtime,Sweep,loss,lr,seed,_wandb,epoch,val/acc,val_loss
run,finished,-,,,2024-03-01T10:00:00.000Z,30,x1,l1,0.1,1,,9,0.75,0.5
run,finished,-,,,2024-03-01T11:00:00.000Z,31,x1,l1,0.1,2,,9,0.625,0.5
odd-sea-3,crashed,-,,,2024-03-01T12:00:00.000Z,5,x1,l2,0.5,1,,2,0.25,2
"""


def test_wandb_page(read):
    imported = read(WANDB, **ACCURACY, dataset="d")
    assert imported.source.format == "wandb"
    assert imported.rows("algorithm", "runtime", "status", "metric:val_loss") == [
        ("loss=l1, lr=0.1", 30, "ok", 0.5),
        ("loss=l1, lr=0.1", 31, "ok", 0.5),
        ("loss=l2, lr=0.5", 5, "crash", 2),
    ]
    assert imported.results["repetition"].nunique() == 3
    with pytest.raises(InvalidInput, match=r"'width' were set or measured.*'loss', 'lr', 'width'"):
        read(WANDB.replace("val_loss", "width"), **ACCURACY, dataset="d")


def test_wandb_api(read):
    imported = read(
        ",summary,config,name\n"
        "0,\"{'accuracy': 0.75, '_runtime': 30, 'norm': 3}\",\"{'lr': 0.1, 'model': 'mlp'}\",a-1\n"
        "1,\"{'accuracy': 0.5, '_runtime': 9}\",\"{'depth': 2, 'model': 'tree'}\",b-2\n",
        **ACCURACY,
        dataset="d",
    )
    assert imported.rows("algorithm", "score", "runtime") == [
        ("mlp(lr=0.1)", 0.75, 30),
        ("tree(depth=2)", 0.5, 9),
    ]
