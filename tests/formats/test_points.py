"""Tables with a column for each parameter, with and without a space."""

import io
import json

import pandas as pd
import pytest

from algorank.core.configuration import Configuration
from algorank.core.spaces.space import parse_space
from algorank.errors import InvalidInput
from algorank.formats import ImportOptions, read_results

ACCURACY = {"metric": "accuracy", "direction": "maximize"}
SPACE = {
    "solver": {"type": "categorical", "choices": ["tree", "linear"]},
    "rate": {"type": "float", "low": 0.01, "high": 1, "log": True},
    "depth": {"type": "int", "low": 1, "high": 9, "when": {"solver": ["tree"]}},
}
STUDIES = """dataset,trial,solver,rate,depth,accuracy,runtime,logloss
a,0,tree,1,3,0.5,2,0.25
a,1,linear,0.5,,0.75,1,0.5
a,2,tree,0.25,12,0.25,1,0.5
b,0,linear,2,,0.5,1,0.5
b,1,tree,1,3,0.5,1,0.5
"""
POINTS = [
    {"solver": "tree", "rate": 1.0, "depth": 3},
    {"solver": "linear", "rate": 0.5},
    {"solver": "tree", "rate": 0.25, "depth": 12},
    {"solver": "linear", "rate": 2.0},
]


def names_of(points):
    return {Configuration.of(None, point).name() for point in points}


@pytest.mark.parametrize("space", [SPACE, json.dumps(SPACE), parse_space(SPACE), "infer"])
@pytest.mark.parametrize("as_frame", [False, True])
def test_a_table_of_points_needs_only_its_space(tmp_path, space, as_frame):
    (path := tmp_path / "studies.csv").write_text(STUDIES)
    source = pd.read_csv(path) if as_frame else path
    results, warnings = read_results(source, ImportOptions(**ACCURACY, space=space))
    assert {each.name for each in results.algorithms} == names_of(POINTS)
    assert names_of(each.parameters for each in results.algorithms) == names_of(POINTS)
    assert results.directions == {"accuracy": "maximize", "logloss": "minimize"}
    assert parse_space(results.space).root["depth"].when == {"solver": ("tree",)}
    assert (len(results), warnings) == (5, [])


def test_cells_become_the_choices_that_they_print(read):
    choices = {"a": ["1", "2"], "b": [None, "x"], "c": [[8, 4], [8]], "d": [1.0, "auto"]}
    space = {name: {"type": "categorical", "choices": each} for name, each in choices.items()}
    imported = read('A,b,c,d,score\n1,,"(8, 4)",1,0.5\n', dataset="d", space=space)
    assert imported.rows("algorithm") == [("a='1', b=None, c=[8, 4], d=1.0",)]


def test_an_inactive_parameter_is_dropped_only_where_the_space_says_so(read):
    imported = read("solver,depth,score\nlinear,3,1\ndart,3,1\n", dataset="d", space=SPACE)
    assert imported.rows("algorithm") == [("solver=linear",), ("depth=3, solver=dart",)]


@pytest.mark.parametrize(
    "text",
    [
        "number,value,params_solver,params_rate\n0,0.5,linear,1\n",
        "params,mean_test_score\n\"{'solver': 'linear', 'rate': 1}\",0.5\n",
        "run_id,metrics.accuracy,params.solver,params.rate\nr,0.5,linear,1\n",
        "accuracy,training_iteration,config/solver,config/rate\n0.5,1,linear,1\n",
        "algorithm,solver,rate,accuracy\nrun 1,linear,1,0.5\n",
    ],
)
def test_every_tool_gives_a_point_the_same_name(read, text):
    imported = read(text, **ACCURACY, dataset="d", family="Booster", space=SPACE)
    assert imported.rows("algorithm") == [("rate=1.0, solver=linear",)]


@pytest.mark.parametrize(
    ("text", "space", "message"),
    [
        (STUDIES.replace(",12,", ",1z,"), SPACE, "row 4, column 'depth'"),
        (STUDIES, {"rate": SPACE["rate"] | {"low": 0}}, "not valid at rate"),
        ("dataset,algorithm,score\na,x,1\n", "infer", "no result has parameters"),
    ],
)
def test_a_fault_names_its_place(read, text, space, message):
    with pytest.raises(InvalidInput, match=message):
        read(text, **ACCURACY, space=space)


def test_points_of_numbers_alone_are_no_wide_table():
    frame = pd.read_csv(io.StringIO(STUDIES)).drop(columns="solver")
    with pytest.raises(InvalidInput, match="algorithm_columns"):
        read_results(frame, ImportOptions(**ACCURACY))


@pytest.mark.parametrize(
    "text",
    [
        "algorithm,params_C,params_solver,score\nsvm,1,sag,1\nsvm,2,sag,1\nknn,,,1\n",
        "algorithm,params,score\nsvm,\"{'C': 1, 'solver': 'sag'}\",1\n"
        "svm,\"{'C': 2, 'solver': 'sag'}\",1\nknn,,1\n",
    ],
)
def test_parameters_beside_an_algorithm_are_part_of_it(read, text):
    imported = read(text, dataset="d")
    names = ["svm(C=1, solver=sag)", "svm(C=2, solver=sag)", "knn"]
    assert imported.results["algorithm"].tolist() == names
    assert {"C": 2, "solver": "sag"} in [each.parameters for each in imported.source.algorithms]


def test_runs_that_differ_in_another_column_are_not_taken_for_reruns(read):
    text = "model,depth,notes,score\nrf,3,x,0.5\nrf,9,y,0.75\n"
    with pytest.raises(InvalidInput, match=r"differ in 'depth'\. Set algorithm_columns"):
        read(text, dataset="d")
    imported = read(text, dataset="d", algorithm_columns=["model", "depth"])
    assert imported.rows("algorithm") == [("rf(depth=3)",), ("rf(depth=9)",)]
