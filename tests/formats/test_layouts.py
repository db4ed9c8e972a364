"""Long and wide tables, folders, and the tables that describe datasets and algorithms."""

import pandas as pd
import pytest

from algorank.errors import InvalidInput
from algorank.formats import open_source
from algorank.formats.tables import delimited
from algorank.records import Algorithm, Dataset
from support.files import load, save, save_zip

LONG = "dataset,algorithm,score\n"


def test_every_field_of_a_long_table(read):
    imported = read(
        "Dataset,Model,Score,time_ms,State,Rep,Fold,Train size,note\n"
        "a,x,0.5,1500,Success,2,fold_3,100,fine\n"
        "a,y,,,TIMED OUT,,,,\n"
    )
    assert imported.rows(*imported.results.columns) == [
        ("a", "x", 0.5, 1.5, "ok", 2, 3, 100),
        ("a", "y", None, None, "timeout", 1, None, None),
    ]
    assert imported.source.format == "long"
    assert imported.source.understood["runtime"] == "time_ms"
    assert imported.source.understood["ignored"] == "'note'"
    assert (imported.source.metric, imported.source.direction) == (None, None)
    assert not imported.warnings


@pytest.mark.parametrize("cell", ["NaN", "inf", "-inf", "1e999"])
@pytest.mark.parametrize("direction", ["maximize", "minimize"])
def test_a_score_that_is_not_finite_is_a_failure_and_never_the_best(read, cell, direction):
    imported = read(f"{LONG}a,odd,{cell}\na,x,1\na,y,2\n")
    assert imported.rows("score", "status")[0] == (None, "other")
    assert "row 2, column 'score'" in imported.warnings
    assert imported.best_first(direction)[0].name == ("y" if direction == "maximize" else "x")


def test_a_word_may_stand_for_a_score(read):
    imported = read(f"{LONG}a,x,timeout\na,y,OOM\na,z,failed\na,w,1\n")
    assert imported.rows("status") == [("timeout",), ("memout",), ("crash",), ("ok",)]


def test_a_pruned_run_is_a_result_and_a_running_one_is_not(read):
    imported = read("dataset,algorithm,score,state\na,x,0.4,PRUNED\na,y,,pruned\na,z,1,RUNNING\n")
    assert imported.rows("score", "status") == [(0.4, "pruned"), (None, "pruned")]


def test_a_run_that_has_only_a_further_metric_did_not_fail(read):
    imported = read("dataset,algorithm,score,metric:rmse\na,x,,3\na,y,1,\n")
    assert imported.rows("score", "metric:rmse", "status") == [(None, 3, "ok"), (1, None, "ok")]
    assert imported.source.metrics == {"rmse": "minimize"}


def test_runtimes_may_be_zero_or_durations_but_not_negative(read):
    cells = ["0", "1.2min", "0 days 00:00:46.2", "1:02:03", "250ms", "1.5d", "-1", "1e12"]
    rows = "".join(f"a,x{n},1,{cell}\n" for n, cell in enumerate(cells))
    imported = read("dataset,algorithm,score,runtime\n" + rows)
    assert imported.results["runtime"][:6].tolist() == [0, 72, 46.2, 3723, 0.25, 129600]
    assert imported.results["runtime"][6:].isna().all()
    assert [warning.split(":")[0] for warning in imported.source.warnings] == [
        "table.csv, row 8",
        "table.csv, row 9",
    ]


def test_warnings_are_bounded(read):
    imported = read(LONG + "".join(f"a,x{n},nan\n" for n in range(500)))
    assert len(imported.source.warnings) == 11
    assert "490 more rows" in imported.source.warnings[-1]


def test_run_ids_make_repetitions_in_one_file_and_across_files(read):
    header = "run_id,dataset,algorithm,score\n"
    first = read(header + "f3a,a,x,1\n9bc,a,x,2\n").rows("repetition")
    second = read(header + "77d,a,x,3\n9bc,a,x,2\n").rows("repetition")
    assert len({*first, *second}) == 3
    assert first[1] == second[1]


@pytest.mark.parametrize(
    ("header", "message", "options", "row"),
    [
        (
            "dataset,model,accuracy,f1",
            "score_column.*'accuracy', 'f1'",
            {"score_column": "F1"},
            ("1", "2", 4),
        ),
        ("dataset,model,accuracy,f1", "score_column", {"metric": "acc %"}, ("1", "2", 3)),
        (
            "data_id,task,model,score",
            "dataset_column.*'data_id', 'task'",
            {"dataset_column": "task"},
            ("2", "3", 4),
        ),
        ("model,score,p,q", "or dataset to one name", {"dataset": "iris"}, ("iris", "1", 2)),
        (
            "dataset,model,solver,score",
            "algorithm_columns.*'model', 'solver'",
            {"algorithm_columns": ["model", "solver"]},
            ("1", "2(solver=3)", 4),
        ),
        (
            "dataset,p,q,score",
            "algorithm_columns.*'p', 'q'",
            {"algorithm_columns": ["q"]},
            ("1", "3", 4),
        ),
    ],
)
def test_a_choice_of_columns_is_never_guessed(read, header, message, options, row):
    text = f"{header}\n1,2,3,4\n"
    with pytest.raises(InvalidInput, match=message):
        read(text)
    assert read(text, **options).rows() == [row]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (LONG + "a,x,1\n", {"score_column": "auc"}, "no column 'auc'. Set score_column to one of"),
        (LONG + "a,x,1\nb,x,1\n", {"dataset": "c"}, "several datasets"),
        ("dataset,model,rmse\na,x,1\n", {"metric": "accuracy"}, "'rmse', but the scenario's"),
        ("dataset,model,score,status\na,x,1,great\n", {}, "row 2, column 'status'.*status_column"),
        ("dataset,model,score,fold\na,x,1,1.5\n", {}, "row 2, column 'fold'.*whole number"),
        ("dataset,model,score,fold\na,x,1,3000000000\n", {}, "whole number"),
        ("dataset,model,score,sample_size\na,x,1,0\n", {}, "whole number from 1"),
        ("dataset,model,score,time\na,x,1,soon\n", {}, "row 2, column 'time'.*runtime_column"),
        ("dataset,model,score,fit_time,duration\na,x,1,2,3\n", {}, "runtime_column"),
    ],
)
def test_faults_name_their_remedy(read, text, options, message):
    with pytest.raises(InvalidInput, match=message):
        read(text, **options)


def test_a_long_table_with_unknown_headers_is_not_taken_for_a_wide_one(read):
    text = "dataset,approach,quality\na,x,1\na,y,2\n"
    with pytest.raises(InvalidInput, match=r"algorithm_columns.*'approach'"):
        read(text)
    assert read(text, algorithm_columns=["approach"]).rows() == [("a", "x", 1), ("a", "y", 2)]


@pytest.mark.parametrize(("column", "direction"), [("val_loss", "maximize"), ("auc", "minimize")])
def test_a_column_that_is_best_the_other_way_must_be_named(read, column, direction):
    text, scenario = f"dataset,model,{column}\na,x,1\n", {"metric": "mine", "direction": direction}
    with pytest.raises(InvalidInput, match=f"set score_column to '{column}'"):
        read(text, **scenario)
    assert read(text, score_column=column, **scenario).rows("score") == [(1,)]


def test_a_table_of_two_metrics_goes_into_two_scenarios(read):
    text = "dataset,algorithm,metric,value\na,x,auc,0.9\na,x,rmse,3\n"
    with pytest.raises(InvalidInput, match=r"'auc', 'rmse'.*score_column"):
        read(text)
    assert read(text, metric="roc_auc").rows() == [("a", "x", 0.9)]
    assert read(text, metric="mine", score_column="rmse").rows() == [("a", "x", 3)]


def test_a_large_file_comes_in_chunks_with_progress(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_CHARS", 20_000)
    path = save(tmp_path / "a.csv", LONG + "".join(f"d{n},x,{n}\n" for n in range(8000)))
    with open_source(path) as source:
        seen = [(len(chunk), source.progress) for chunk in source.results()]
    sizes, progress = zip(*seen, strict=True)
    assert sum(sizes) == 8000
    assert max(sizes) < 2000
    assert list(progress) == sorted(progress)
    assert progress[0] < source.progress == 1


WIDE = "dataset,RF,NA\n00003,0.9,\niris,timeout,0.5\n"
WIDE_ROWS = [("00003", "RF", 0.9), ("iris", "RF", None), ("iris", "NA", 0.5)]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (WIDE, {}),
        (WIDE.replace("dataset", ""), {}),
        (WIDE.replace("dataset", "Where"), {}),
        (WIDE + "Mean,0.9,0.5\n", {}),
        (",dataset,RF,NA,notes\n0,00003,0.9,?,easy\n1,iris,timeout,0.5,old\n", {}),
        ("algorithm,00003,iris\nRF,0.9,timeout\nNA,,0.5\n", {"format": "wide"}),
    ],
)
def test_wide_tables(read, text, options):
    imported = read(text, **options)
    assert (imported.source.format, imported.rows()) == ("wide", WIDE_ROWS)


def test_a_wide_cell_that_is_nan_failed_and_a_wrong_one_is_named(read):
    imported = read("dataset,x,y\na,NaN,1\n")
    assert imported.rows("algorithm", "status") == [("x", "other"), ("y", "ok")]
    assert "row 2, column 'x'" in imported.warnings
    with pytest.raises(InvalidInput, match="row 3, column 'y': 'high'"):
        read("dataset,x,y\na,1,1\nb,1,high\n")


def test_an_algorithm_that_never_finished_is_no_column_of_notes(read):
    assert read("dataset,x,y\na,timeout,1\n").rows("status") == [("timeout",), ("ok",)]


def test_a_wide_table_takes_its_twin_of_runtimes(tmp_path):
    runtimes = "dataset,NA,RF\niris,2,60\n00003,,1.5\n"
    imported = load(save_zip(tmp_path / "a.zip", {"results.csv": WIDE, "runtimes.csv": runtimes}))
    assert imported.rows("runtime") == [(1.5,), (60,), (2,)]
    with pytest.raises(InvalidInput, match="seems to hold runtimes"):
        load(save(tmp_path / "runtimes.csv", runtimes), metric="accuracy")


TABLES = {
    "results.csv": LONG + "a,x,1\n",
    "fold_results.csv": "dataset,algorithm,fold,score\na,x,1,2\n",
    "Curves.CSV": "dataset,algorithm,sample_size,score\na,x,64,3\n",
    "metafeatures.csv": "dataset;rows;skew;group\na;150;NA;flowers\n",
    "folds.csv": "dataset,fold\na,7\n",
    "algorithms.csv": 'algorithm,family,parameters,linear\nx,SVC,"{""C"": 1}",true\n',
}


@pytest.mark.parametrize("packing", ["folder", "zip", "workbook"])
def test_several_tables_make_one_history(tmp_path, packing):
    path = tmp_path / "history"
    if packing == "folder":
        for name, text in (TABLES | {"plot.png": "x"}).items():
            save(path / name, text)
    elif packing == "zip":
        save_zip(path, {f"out/{name}": text for name, text in (TABLES | {"plot.png": "x"}).items()})
    else:
        with pd.ExcelWriter(path := tmp_path / "history.xlsx") as book:
            for name, text in (TABLES | {"plot.png": "x,y\n1,2"}).items():
                rows = [
                    line.replace(";", ",").replace('"{""C"": 1}"', '{"C": 1}').split(",")
                    for line in text.splitlines()
                ]
                pd.DataFrame(rows).to_excel(book, sheet_name=name[:-4], index=False, header=False)
    imported = load(path)
    assert set(imported.rows("score", "fold", "sample_size")) == {
        (1, None, None),
        (2, 1, None),
        (3, None, 64),
    }
    assert imported.source.datasets == [
        Dataset("a", {"rows": 150, "skew": None}, None, "flowers", 7)
    ]
    assert imported.source.algorithms == [Algorithm("x", "SVC", {"C": 1}, None, {"linear": True})]
    assert imported.source.format == "folder"
    assert "'plot" in imported.warnings


@pytest.mark.parametrize(
    ("text", "format", "datasets", "algorithms"),
    [
        (
            "dataset,NumberOfInstances,mine\n007,150,inf\n",
            "metafeatures",
            [Dataset("007", {"NumberOfInstances": 150, "mine": None})],
            [],
        ),
        ("dataset,fold\na,0\n", "folds", [Dataset("a", evaluation_fold=0)], []),
        ("dataset,group\na,b\n", "datasets", [Dataset("a", group="b")], []),
        (
            "name,parameters\nx,\"{'C': 2}\"\n",
            "algorithms",
            [],
            [Algorithm("x", parameters={"C": 2})],
        ),
        ("dataset,algorithm,sample_size,score\na,x,64,1\n", "long", [], []),
    ],
)
def test_a_lone_table_is_recognised(read, text, format, datasets, algorithms):
    source = read(text).source
    assert (source.format, source.datasets, source.algorithms) == (format, datasets, algorithms)


def test_metafeatures_of_your_own_are_told_by_the_name_of_the_file(read):
    assert read("dataset,p,q\na,1,2\n", "my metafeatures.csv").source.datasets == [
        Dataset("a", {"p": 1, "q": 2})
    ]


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ({"a.csv": LONG, "b.csv": LONG}, "'a.csv', 'b.csv'. Import them one by one"),
        ({"results.csv": LONG, "results.tsv": LONG}, "results twice"),
        ({"results.csv": LONG, "curves.csv": LONG}, "needs a column 'sample_size'"),
        ({"results.csv": LONG, "scenario.json": '{"metric": "m"}'}, "wrong direction"),
        ({"results.csv": LONG, "scenario.json": '{"format_version": 3}'}, "newer algorank"),
        ({"algorithms.csv": "algorithm,parameters\nx,[1]\n"}, "row 2, column 'parameters'"),
        ({"algorithms.csv": 'algorithm,parameters\nx,"{""a"": NaN}"\n'}, "finite numbers"),
        ({}, "holds no files"),
    ],
)
def test_faults_of_a_folder(tmp_path, entries, message):
    with pytest.raises(InvalidInput, match=message):
        load(save_zip(tmp_path / "a.zip", entries))
