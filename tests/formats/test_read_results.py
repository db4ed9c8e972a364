"""A history from a file or a DataFrame, without a server."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from algorank.errors import InvalidInput
from algorank.formats import ImportOptions, ScenarioContent, read_results, write_export
from algorank.starter import STARTERS
from support.histories import assert_same_history, random_rows, results_frame

ACCURACY = {"metric": "accuracy", "direction": "maximize"}
WIDE = pd.DataFrame({"svm": [0.5, np.nan], "tree": [0.25, 0.75]}, index=["iris", "wine"])
CV_RESULTS = {
    "param_depth": np.ma.masked_array([None, 3], dtype=object),
    "params": [{"depth": None, "sizes": (1, 2)}, {"depth": np.int64(3), "f": len}],
    "split0_test_score": np.array([0.5, 0.25]),
    "split1_test_score": np.array([0.75, np.nan]),
    "mean_test_score": np.array([0.625, np.nan]),
    "mean_fit_time": np.array([1.0, 2.0]),
}
TRIALS = pd.DataFrame(
    {
        "number": [0, 1, 2],
        "value": [0.5, 0.75, np.nan],
        "duration": pd.to_timedelta([1.5, 2, 3], unit="s"),
        "params_C": [0.1, 1.0, 2.0],
        "params_bias": [True, False, np.nan],
        "params_depth": pd.array([3, None, 4], "Int64"),
        "state": pd.Categorical(["COMPLETE", "COMPLETE", "PRUNED"]),
    }
)


@pytest.mark.parametrize(
    ("frame", "options"),
    [
        (results_frame(random_rows(60)), {}),
        (results_frame(random_rows(60)).iloc[::-2], {}),
        (results_frame(random_rows(60)).set_index(["dataset", "algorithm"]), {}),
        (WIDE, {}),
        (WIDE.set_axis([61, 187]), {}),
        (WIDE.rename_axis("dataset").reset_index(), {}),
        (WIDE.T.rename_axis("model"), {"format": "wide"}),
        (pd.DataFrame(CV_RESULTS), {"dataset": "iris", "family": "Tree"}),
        (TRIALS, {"dataset": "iris"}),
    ],
)
def test_a_frame_reads_as_its_file_does(tmp_path, frame, options):
    options = ImportOptions(**ACCURACY, **options)
    frame.to_csv(tmp_path / "saved.csv")
    from_frame, _ = read_results(frame, options)
    from_file, _ = read_results(tmp_path / "saved.csv", options)
    assert len(from_frame) == len(from_file) > 1
    assert_same_history(from_frame.matrix(), from_file.matrix())


def test_a_wide_frame_has_its_datasets_in_its_index():
    history = read_results(WIDE, ImportOptions(**ACCURACY))[0].matrix()
    assert [dataset.name for dataset in history.datasets] == ["iris", "wine"]
    np.testing.assert_equal(history.scores, WIDE.to_numpy())


def test_a_search_is_read_as_it_reports_itself():
    results, warnings = read_results(CV_RESULTS, ImportOptions(dataset="iris", metric="accuracy"))
    assert results.algorithms[1].parameters == {"depth": None, "sizes": [1, 2]}
    assert results.matrix().failed.tolist() == [[True, False]]
    assert warnings[0].startswith("The DataFrame, row 2, column 'mean_test_score'")


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (WIDE, {"metric": "accuracy"}, "does not state its direction"),
        (WIDE.reset_index(drop=True), ACCURACY, "which column is the dataset"),
        (WIDE.iloc[:0], ACCURACY, "has no rows"),
        (pd.DataFrame(), ACCURACY, "has no rows"),
        ({"dataset": ["a"], "score": [1, 2]}, ACCURACY, "do not make a table"),
        (3, ACCURACY, "a path or a DataFrame, not int"),
        ("no such file.csv", ACCURACY, "Cannot read"),
    ],
)
def test_a_refusal_names_its_cause(source, options, message):
    with pytest.raises(InvalidInput, match=message):
        read_results(source, ImportOptions(**options))


def test_an_export_keeps_its_task(tmp_path):
    frames = [results_frame(random_rows(5))]
    content = ScenarioContent("s", "r2", "maximize", None, [], [], frames, task="regression")
    write_export(content, "csv", tmp_path)
    assert json.loads((tmp_path / "scenario.json").read_text())["format_version"] == 2
    assert read_results(tmp_path)[0].task == "regression"
    with pytest.raises(InvalidInput, match="history of regression"):
        read_results(tmp_path, ImportOptions(task="classification"))


@pytest.mark.slow
def test_a_starter_loads_without_the_slow_libraries():
    code = "import sys; from algorank.formats import read_results as r; r(sys.argv[1]); "
    code += "print(*sys.modules)"
    folder = STARTERS["starter-regression"].folder
    loaded = subprocess.check_output([sys.executable, "-c", code, folder], text=True).split()
    assert not {"sklearn", "scipy", "numba", "clevercsv", "yaml"} & set(loaded)


def test_an_aslib_export_gives_a_run_with_a_failed_fold_no_score(tmp_path):
    cell = {"dataset": "d", "algorithm": "a"}
    rows = [cell | {"fold": 1, "score": 0.875}, cell | {"fold": 2, "status": "crash"}]
    content = ScenarioContent("s", "r2", "maximize", None, [], [], [results_frame(rows)])
    write_export(content, "aslib", tmp_path)
    run = (tmp_path / "algorithm_runs.arff").read_text().splitlines()[-1]
    assert run.split(",")[3:] == ["?", "?", "crash"]
