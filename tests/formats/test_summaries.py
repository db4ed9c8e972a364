"""Summaries and row numbers are no datasets or algorithms, and a name alone makes no summary."""

import io

import numpy as np
import pandas as pd
import pytest

from algorank.errors import InvalidInput
from algorank.formats import ImportOptions, read_results
from algorank.formats.tables import delimited
from support.files import load, save

WIDE = """dataset,forest,linear,near
ecoli,0.88,0.84,0.79
yeast,0.61,0.57,0.66
vowel,0.95,0.72,0.98
spect,0.8,0.83,0.75
"""
HEADER, *ROWS = WIDE.splitlines()
SCORES = pd.read_csv(io.StringIO(WIDE), index_col=0)
EXPECTED = [(*names, score) for names, score in SCORES.stack().items()]
ACCURACY = {"metric": "accuracy", "direction": "maximize"}


def beside(header, *cells, first=False):
    pairs = zip([HEADER, *ROWS], [header, *cells], strict=True)
    return "".join(f"{new},{old}\n" if first else f"{old},{new}\n" for old, new in pairs)


def assert_only_results(imported, *names):
    assert sorted(imported.rows()) == sorted(EXPECTED)
    for name in names:
        assert any(name in sentence for sentence in imported.source.left_out)
    assert set(imported.source.left_out) <= set(imported.source.warnings)
    assert "kept" not in imported.warnings


@pytest.mark.parametrize(
    "rows",
    [
        "Mean,0.81,0.74,0.80\nStd,0.15,0.13,0.13",
        "mean,0.81,0.74,0.795\nstd,0.127,0.109,0.117\nmin,0.61,0.57,0.66\n50%,0.84,0.775,0.77",
        "Avg. rank,1.75,2.25,2\nWins,1,1,2",
        "W/T/L,1/0/3,1/0/3,2/0/2",
        "Mean ± SD,0.81 ± 0.15,0.74 ± 0.13,0.80 ± 0.13",
        "Best,0.95,0.84,0.98\nrank,1,3,2",
        "Average,0.83,0.71,0.81",  # as it was before the last row came
        "Mean accuracy,#DIV/0!,#DIV/0!,#DIV/0!",
        "Standard deviation,0.1,0.1,0.1\nTraining time (s),12,0.4,0.9",
    ],
)
def test_rows_below_the_results(sheet, rows):
    names = [repr(row.split(",")[0]) for row in rows.splitlines()]
    assert_only_results(sheet(f"{WIDE}{rows}\n"), *names)


def test_rows_above_and_between_the_results(sheet):
    lines = [HEADER, "Overall,0.81,0.74,0.8", "Small", *ROWS[:2], "Mean,0.745,0.705,0.725", ""]
    lines += [HEADER, *ROWS[2:], "Mean,0.875,0.775,0.865", "", "* tuned by grid search"]
    imported = sheet("Accuracy in March\n\n" + "\n".join(lines))
    assert_only_results(imported, "'Overall'", "row 8: left out 'Mean'", "repeats the header")


@pytest.mark.parametrize(
    ("header", "cells", "first"),
    [
        ("Mean", ["0.84", "0.61", "0.88", "0.79"], False),
        ("best", ["0.88", "0.66", "0.98", "0.83"], False),
        ("Best", ["forest", "near", "near", "linear"], False),
        ("SD", ["0.05", "0.05", "0.14", "0.04"], False),
        ("Rank", ["2", "4", "1", "3"], True),
        ("near std", ["0.01", "0.02", "0.01", "0.03"], False),
        ("#", ["1", "2", "4", "7"], True),
        ("Sr. No.", ["1", "2", "3", "4"], True),
        ("Lfd", ["1", "2", "3", "4"], True),
        ("OpenML id", ["39", "181", "307", "336"], False),
        ("Notes", ["see 3", "2", "", "done"], False),
        ("Entered", ["2031-01-05", "", "", ""], False),
    ],
)
def test_columns_beside_the_results(sheet, header, cells, first):
    assert_only_results(sheet(beside(header, *cells, first=first)), repr(header))


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "json", "frame"])
def test_every_kind_of_file(tmp_path, suffix):
    frame = SCORES.assign(Mean=SCORES.mean(axis=1), Best=SCORES.max(axis=1))
    frame = pd.concat([frame, frame.agg(["mean", "std"])]).rename_axis("dataset").reset_index()
    path = tmp_path / f"a.{suffix}"
    if suffix != "frame":
        getattr(frame, f"to_{suffix}".replace("xlsx", "excel"))(path)
    results, warnings = read_results(
        frame if suffix == "frame" else path, ImportOptions(**ACCURACY)
    )
    np.testing.assert_equal(results.matrix().scores, SCORES.sort_index().to_numpy())
    assert len(warnings) == 4


def test_an_arff_file(tmp_path):
    header = "@relation r\n@attribute dataset string\n"
    header += "".join(f"@attribute {name} numeric\n" for name in SCORES)
    text = header + "@data\n" + "\n".join([*ROWS, "mean,0.81,0.74,0.795"])
    assert_only_results(load(save(tmp_path / "a.arff", text)), "'mean'")


LONG = "dataset,model,accuracy\n" + "".join(f"{d},{a},{score}\n" for d, a, score in EXPECTED)


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        ("Mean,forest,0.81\nMean,linear,0.74\nMean,near,0.8", "'Mean'"),
        ("Avg rank,forest,1.75\nAvg rank,linear,2.25\nAvg rank,near,2", "'Avg rank'"),
        ("ecoli,best,0.88\nyeast,best,0.66\nvowel,best,0.98", "'best'"),
        ("Mean,,0.78\nStd,,0.12\n,,\nAll runs are from March", "a note or a summary"),
    ],
)
def test_rows_of_a_long_table(sheet, monkeypatch, rows, said):
    monkeypatch.setattr(delimited, "_BLOCK_CHARS", 400)
    assert_only_results(sheet(f"{LONG}{rows}\n"), said)


def test_the_mean_of_the_folds_is_no_fold_and_a_spread_no_score(sheet):
    imported = sheet("dataset,model,fold,score\na,x,1,0.5\na,x,2,0.7\na,x,mean,0.6\na,x,std,0.1\n")
    assert imported.rows("fold", "score") == [(1, 0.5), (2, 0.7)]
    imported = sheet("No,dataset,model,mean,std,rank\n1,a,x,0.5,0.1,1\n")
    assert imported.rows() == [("a", "x", 0.5)]
    assert "'No', 'std', 'rank'" in imported.source.left_out[0]


@pytest.mark.parametrize("position", [0, 2, 4])
def test_a_dataset_may_have_such_a_name(sheet, position):
    names = ["rank", "std", "best", "wins", "time", "mean"]
    named = [f"{name},0.7{n},0.79,0.6{n}" for n, name in enumerate(names)]
    imported = sheet("\n".join([HEADER, *ROWS[:position], *named, *ROWS[position:]]))
    assert set(names) < set(imported.results["dataset"])
    assert not imported.source.left_out


@pytest.mark.parametrize(
    "name", ["best_first", "Mean", "Average ranking", "near std", "Features", "Reference"]
)
def test_an_algorithm_may_have_such_a_name(sheet, name):
    imported = sheet(beside(name, "0.7", "0.64", "0.61", "0.85"))
    assert ("spect", name, 0.85) in imported.rows()
    assert not imported.source.left_out


def test_imputers_called_mean_and_median_are_algorithms(sheet):
    text = "dataset,Mean,Median,KNN,MICE\na,0.811,0.815,0.812,0.82\nb,0.703,0.71,0.72,0.702\n"
    assert len(sheet(text).rows()) == 8


def test_rows_below_the_export_of_a_tool(sheet):
    text = "number,value,params_c,state\n0,0.5,1,COMPLETE\n1,0.7,2,COMPLETE\n"
    imported = sheet(text + "Mean,0.6,1.5,\nSD,0.1,1,", dataset="a")
    assert imported.rows("algorithm") == [("c=1",), ("c=2",)]
    assert len(imported.source.left_out) == 2


def test_row_numbers_name_no_datasets(sheet):
    text = SCORES.reset_index(drop=True).to_csv()
    with pytest.raises(InvalidInput, match=r"which column is the dataset.*'Unnamed: 0'"):
        sheet(text)
    assert sheet(text, dataset_column="Unnamed: 0").rows()[0] == ("0", "forest", 0.88)


def test_a_table_of_metafeatures(read):
    text = "No,dataset,mean,n_rows\n1,a,3.5,100\n2,b,1.5,300\n,Median,2.5,200\n"
    datasets = read(text, "metafeatures.csv").source.datasets
    assert [(each.name, each.metafeatures) for each in datasets] == [
        ("a", {"mean": 3.5, "n_rows": 100}),
        ("b", {"mean": 1.5, "n_rows": 300}),
    ]
