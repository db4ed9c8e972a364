"""`algorank predict` gives what the loaded model gives in Python."""

import io
import pickle

import joblib
import numpy as np
import pandas as pd
import pytest
import typer
from sklearn.linear_model import Ridge
from typer.testing import CliRunner

from algorank.cli.predict import predict as command
from algorank.errors import InvalidInput
from support.released import TASKS, each_release
from support.tables import learn, saved_model, write

SIZES = np.random.default_rng(0).permutation(24) * 2 + 11


def predict(*arguments):
    app = typer.Typer()  # setting up all commands would take longer than the test
    app.command()(command)
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def printed(*arguments):
    text = predict(*arguments).stdout
    return pd.read_csv(io.StringIO(text), dtype=str, keep_default_na=False)


def trained(folder, low="no", high="yes", sep=",", task=None):
    """The paths of a model and its data. The label is `high` for sizes above 33."""
    columns = {
        "size": SIZES,
        "code": ["007", "None", "A"] * 8,
        "y": np.where(SIZES > 33, high, low),
    }
    path = write(folder, columns, sep=sep)
    joblib.dump(saved_model(learn(path, task)), folder / "model.joblib")
    return folder / "model.joblib", path


@pytest.mark.parametrize(
    ("low", "high", "sep"),
    [
        *[("007", "07", ","), ("NA", "EU", ";"), ("False", "True", "\t"), ("-1", "1", ",")],
        *[("-", "+", ","), ("average", 'très "bon", oui', "|"), ("-0.5", "0.5", ",")],
    ],
)
def test_labels_are_those_of_python(tmp_path, low, high, sep):
    model, path = trained(tmp_path, low, high, sep)
    in_python = joblib.load(model).predict(pd.read_csv(path, sep=sep))
    expected = np.where(SIZES > 33, high, low).tolist()
    assert printed(model, path)["y"].tolist() == list(map(str, in_python)) == expected


@pytest.mark.filterwarnings("ignore:Unreadable")
@pytest.mark.parametrize("last", ["50,A", "50"], ids=["regular", "with a short row"])
def test_each_row_that_pandas_reads_gets_a_prediction(tmp_path, last):
    model, _ = trained(tmp_path, "1.5", "2.25", task="regression")
    path = tmp_path / "new.csv"
    path.write_text(f"size,code\n12,A\n,\n\n60,007\n{last}\nTotal,\n,\n\n")
    in_python = joblib.load(model).predict(pd.read_csv(path))
    assert len(in_python) == 6
    assert printed(model, path)["y"].astype(float).tolist() == in_python.tolist()
    with pytest.raises(InvalidInput, match="no probabilities"):
        predict(model, path, "--proba")


def test_unreadable_cells_are_reported_apart_from_the_predictions(tmp_path):
    model, _ = trained(tmp_path)
    result = predict(model, write(tmp_path, {"size": [12, "big", 60], "code": "A"}, name="new.csv"))
    assert "Unreadable cells count as missing: 'size' ('big')" in result.stderr
    assert len(result.stdout.splitlines()) == 4


@pytest.mark.parametrize(
    ("name", "read", "formula"),
    [
        ("out.csv", lambda path: pd.read_csv(path, dtype=str), "'=1+1"),
        ("out.tsv", lambda path: pd.read_csv(path, dtype=str, sep="\t"), "'=1+1"),
        ("out.xlsx", lambda path: pd.read_excel(path, dtype=object, engine="calamine"), "=1+1"),
        ("out.parquet", pd.read_parquet, "=1+1"),
    ],
)
def test_labels_stay_text_in_every_format(tmp_path, name, read, formula):
    model, path = trained(tmp_path, "007", "=1+1")
    result = predict(model, path, "--out", tmp_path / name)
    assert (result.stdout, "apostrophe" in result.stderr) == ("", formula != "=1+1")
    assert read(tmp_path / name)["y"].tolist() == np.where(SIZES > 33, formula, "007").tolist()
    predict(model, path, "--out", tmp_path / name, "--proba")
    chances = read(tmp_path / name).astype(float)
    assert list(chances) == ["007", formula]
    assert chances[formula].tolist() == (SIZES > 33).tolist()


def test_the_inputs_are_never_overwritten(tmp_path):
    model, path = trained(tmp_path)
    before = model.read_bytes(), path.read_bytes()
    (tmp_path / "link.csv").symlink_to(path)
    for out in (model, path, tmp_path / "link.csv"):
        with pytest.raises(InvalidInput, match="itself"):
            predict(model, path, "--out", out)
    assert (model.read_bytes(), path.read_bytes()) == before


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"class,size\na,1\nb,2\n", "Give the model first"),
        (b"", "not a model"),
        (pickle.dumps(Ridge())[:-9], "damaged"),
        (pickle.dumps(Ridge()), "it holds a Ridge"),
        (b"cabsent_booster\nModel\n.", "needs the package absent_booster"),
    ],
    ids=["data", "empty", "cut short", "foreign", "lacks a package"],
)
def test_a_file_that_is_no_model_is_explained(tmp_path, content, message):
    (tmp_path / "model").write_bytes(content)
    with pytest.raises(InvalidInput, match=message):
        predict(tmp_path / "model", write(tmp_path, {"size": SIZES}))


@each_release
@pytest.mark.filterwarnings("ignore:Unreadable")
@pytest.mark.parametrize("task", TASKS)
def test_a_released_pipeline_is_applied(release, task, tmp_path):
    model, rows = release / f"pipeline-{task}.joblib", pd.read_csv(release / "table.csv")
    rows = rows.mask(np.random.default_rng(0).random(rows.shape) < 0.1)
    rows.to_csv(tmp_path / "new.csv", index=False, na_rep="NA")
    in_python = joblib.load(model).predict(pd.read_csv(tmp_path / "new.csv"))
    predicted = printed(model, tmp_path / "new.csv")
    assert list(predicted) == ["prediction" if release.name == "0.1.0" else TASKS[task]]
    assert predicted.squeeze().tolist() == list(map(str, in_python))
