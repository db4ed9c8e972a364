"""Export, then import, gives the same scenario."""

import csv
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from asf.scenario.aslib_reader import read_aslib_scenario
from hypothesis import given, settings
from hypothesis import strategies as st

from algorank.core.spaces.space import parse_space
from algorank.formats import ScenarioContent, write_export
from algorank.formats.escaping import escape, unescape
from algorank.records import RESULT_DTYPES, STATUSES, Algorithm, Dataset, metric_column
from support.files import load

FORMATS = ["csv", "parquet", "aslib"]
FORMULAS = ["=1+1", "+x", "-x", "@SUM(A1)", "\t=x", "\r=x", " =x"]
AWKWARD = [
    *FORMULAS,
    "'=x",
    "'x",
    "NA",
    "?",
    "007",
    "1.0",
    "Total",
    " ",
    "a;b;c",
    "{a}",
    "%",
    "e\u0301",
]
AWKWARD += ['"', "a\\", "a\r\nb", "dataset", "group", "Unnamed: 1", "repetition", "runtime", "a:"]


def frame(rows):
    return pd.DataFrame(rows, columns=list(RESULT_DTYPES)).astype(RESULT_DTYPES)


def content(rows, datasets=(), algorithms=(), **changes):
    rows = sorted(rows, key=lambda row: row[0])
    chunks = [frame(rows[:2]), frame(rows[2:])]
    plain = ScenarioContent("toy", "accuracy", "maximize", None, datasets, algorithms, chunks)
    return replace(plain, **changes)


def assert_round_trip(original, rows, format, folder):
    write_export(original, format, folder)
    imported = load(folder)
    source = imported.source
    assert (source.metric, source.direction, source.failure_score) == (
        original.metric,
        original.direction,
        original.failure_score,
    )
    assert sorted(imported.rows(*RESULT_DTYPES), key=str) == sorted(rows, key=str)
    assert {d.name: d for d in source.datasets} == {d.name: d for d in original.datasets}
    assert {a.name: a for a in source.algorithms} == {a.name: a for a in original.algorithms}
    assert not source.warnings


ROWS = [
    ("iris", "svm", 0.9, 2.0, "ok", 1, None, None),
    ("iris", "tree", 0.5, 1.0, "ok", 1, 0, None),
    ("iris", "tree", 0.7, 3.0, "ok", 1, 1, None),
    ("iris", "svm", 0.3, 0.0, "ok", 1, None, 64),
    ("wine, red", "svm", None, 60.0, "timeout", 1, None, None),
    ("wine, red", "tree", 0.8, None, "ok", 0, None, None),
]
DATASETS = [
    Dataset("iris", {"rows": 150, "the skew": None}, [{"name": "x", "missing": 0.5}], "plants", 2),
    Dataset("wine, red", {"rows": 178}, []),
    Dataset("unused"),
]
ALGORITHMS = [
    Algorithm(
        "svm", "SVC", {"C": 1.0, "w": {"a": [1, None]}}, {"class": "SVC"}, {"lines": 3, "k": "1"}
    ),
    Algorithm("tree", estimator={}),
]


@pytest.mark.parametrize("format", FORMATS)
def test_everything_comes_back(tmp_path, format):
    original = content(ROWS, DATASETS, ALGORITHMS, direction="minimize", failure_score=1e30)
    assert_round_trip(original, ROWS, format, tmp_path)


@pytest.mark.parametrize("format", FORMATS)
def test_an_empty_scenario_comes_back(tmp_path, format):
    assert_round_trip(content([]), [], format, tmp_path)


@pytest.mark.parametrize("format", FORMATS)
def test_metrics_the_space_pruning_and_retirement_come_back(tmp_path, format):
    metrics = dict.fromkeys(["f1", "score", "name", "=cost", " neg x ", "fold"], "maximize")
    space = parse_space({"x": {"type": "int", "low": 1, "high": 3}}).model_dump(mode="json")
    rows = [
        ("a", "x=1", 85.0, 1.0, "ok", 1, None, None, *range(-6, 0)),
        ("a", "x=1", 0.5, 1.0, "ok", 1, None, 10, *range(6)),
        ("a", "x=2", None, 1.0, "ok", 1, None, None, 0.5, *[None] * 5),
        ("b", "x=3", 0.5, 1.0, "pruned", 1, None, None, *[None] * 6),
    ]
    columns = RESULT_DTYPES | dict.fromkeys(map(metric_column, metrics), "float64")
    chunks = [pd.DataFrame(rows[:3], columns=list(columns)).astype(columns), frame([rows[3][:8]])]
    algorithms = [Algorithm("x=1", parameters={"x": 1}, retired=True), Algorithm("x=2")]
    original = content([], (), algorithms, results=chunks, metrics=metrics, space=space)
    write_export(original, format, tmp_path)
    imported = load(tmp_path)
    source = imported.source
    assert (source.metrics, source.space, source.algorithms) == (metrics, space, algorithms)
    assert sorted(imported.rows(*columns), key=str) == sorted(rows, key=str)


def awkward_content():
    rows = [(name, name, -1.5, None, "ok", 1, None, None) for name in AWKWARD]
    datasets = [Dataset(name, dict.fromkeys(AWKWARD, -1.0), group=name) for name in AWKWARD]
    return content(rows, datasets, [Algorithm(name, name) for name in AWKWARD]), rows


@pytest.mark.parametrize("format", FORMATS)
def test_awkward_names_come_back(tmp_path, format):
    assert_round_trip(*awkward_content(), format, tmp_path)


def test_no_cell_is_a_formula(tmp_path):
    write_export(awkward_content()[0], "csv", tmp_path)
    cells = set()
    for path in tmp_path.glob("*.csv"):
        with path.open(encoding="utf-8-sig", newline="") as file:
            cells |= {cell for row in csv.reader(file) for cell in row}
    assert {cell for cell in cells if cell.strip().startswith(tuple("=+-@"))} == {"-1", "-1.5"}
    assert {f"'{name}" for name in FORMULAS} <= cells
    assert set(load(tmp_path / "results.csv").results["dataset"]) == set(AWKWARD)


names = st.sampled_from(AWKWARD) | st.text(
    st.characters(codec="utf-8", min_codepoint=1), min_size=1
)
numbers = st.floats(allow_nan=False, allow_infinity=False)
indices = st.integers(0, 2**31 - 1)
results = st.tuples(
    names,
    names,
    numbers,
    st.none() | st.floats(0, 1e9),
    st.sampled_from(STATUSES),
    indices,
    st.none() | indices,
    st.none() | st.integers(1, 2**31 - 1),
)


@pytest.mark.slow
@pytest.mark.parametrize("format", FORMATS)
@settings(max_examples=10, derandomize=True, deadline=None, database=None)
@given(
    rows=st.lists(results, min_size=1, max_size=8, unique_by=lambda row: row[:2]),
    metafeatures=st.dictionaries(
        names, st.dictionaries(names, st.none() | numbers, max_size=3), max_size=3
    ),
    metric=names,
)
def test_arbitrary_names_and_scores_come_back(format, rows, metafeatures, metric):
    datasets = [Dataset(name, values) for name, values in metafeatures.items()]
    algorithms = [
        Algorithm(name, name, {name: name}, traits=own) for name, own in metafeatures.items()
    ]
    with tempfile.TemporaryDirectory() as folder:
        original = content(rows, datasets, algorithms, metric=metric)
        assert_round_trip(original, rows, format, Path(folder))


@settings(derandomize=True, database=None)
@given(st.text("'=- \xa0ae\u0301\n", min_size=1))
def test_escaping_is_undone(name):
    assert unescape(escape(name)) == name


def test_asf_opens_the_aslib_export(tmp_path):
    write_export(content(ROWS, DATASETS, ALGORITHMS), "aslib", tmp_path)
    features, scores, _, folds, _, maximize, _, traits = read_aslib_scenario(str(tmp_path))
    assert maximize
    assert scores.loc["iris"].to_dict() == {"svm": 0.9, "tree": 0.6}
    assert features["rows"].to_dict() == {"iris": 150, "wine, red": 178}
    assert folds["fold"].to_dict() == {"iris": 2, "wine, red": 2}
    assert traits.loc["svm", "lines"] == 3


def test_asf_gives_a_runtime_scenario_its_penalty(tmp_path):
    rows = [
        ("a", "x", 5.0, 5.0, "ok", 1, None, None),
        ("a", "y", None, 60.0, "timeout", 1, None, None),
    ]
    original = content(rows, metric="runtime", direction="minimize", failure_score=600)
    write_export(original, "aslib", tmp_path)
    _, scores, _, _, _, maximize, cutoff, _ = read_aslib_scenario(str(tmp_path))
    assert (scores.loc["a"].to_dict(), maximize, cutoff) == ({"x": 5, "y": 600}, False, 60)


def test_the_aslib_files_alone_carry_awkward_names(tmp_path):
    write_export(replace(awkward_content()[0], metric="r2"), "aslib", tmp_path)
    features, scores, *_ = read_aslib_scenario(str(tmp_path))
    assert set(scores.index) == set(scores.columns) == set(features.index) == set(AWKWARD)
    assert features.shape[1] == len(AWKWARD)
    shutil.rmtree(tmp_path / "algorank")
    assert set(load(tmp_path).rows()) == {(name, name, -1.5) for name in AWKWARD}


def test_a_change_to_the_aslib_files_is_not_overruled_by_the_copy(tmp_path):
    write_export(content(ROWS), "aslib", tmp_path)
    runs = tmp_path / "algorithm_runs.arff"
    runs.write_text(runs.read_text().replace("0.9", "0.1"))
    imported = load(tmp_path)
    assert imported.rows("algorithm", "score", "runtime")[:2] == [("svm", 0.1, 2), ("tree", 0.6, 4)]
    assert "changed after the export" in imported.warnings
