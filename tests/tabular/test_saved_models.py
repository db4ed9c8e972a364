"""A saved model reads new rows as it was trained, whoever has read their file."""

import pickle
import pickletools
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest
from sklearn import clone

from algorank.errors import InvalidInput
from algorank.formats import read_data_file
from algorank.tabular.schema import Schema
from support.tables import german, learn, saved_model, with_pandas, write

ROWS = 40
SIZES = np.random.default_rng(0).permutation(ROWS) * 2 + 11
NOISE = np.random.default_rng(1).normal(size=ROWS).round(2)
Y = np.where(SIZES > 50, "high", "low").tolist()
DAYS = [date(2021, 1, 1) + timedelta(days=3 * int(size)) for size in SIZES]
NOTES = [f"Called back about order {size}" for size in SIZES]


def levels(*labels):
    return [labels[size * len(labels) // 101] for size in SIZES]


@pytest.mark.parametrize(
    "cells",
    [
        [f"{size}%" for size in SIZES],
        [f"${size * 25:,.2f}" for size in SIZES],
        [german(size / 10, 2) for size in SIZES],
        [german(size * 25, 2) + " €" for size in SIZES],
        [f"{size * 25:,}" for size in SIZES],
        levels("001", "002", "010", "011"),
        levels("01", "A", "1.50", "2e3"),
        levels(" red", "green ", "\xa0blue", "gray"),
        levels("None", "Gravel"),
        levels("NA", "EU"),
        levels("true", "FALSE"),
        [f"{day:%d/%m/%Y}" for day in DAYS],
        [f"{day:%Y%m%d}" for day in DAYS],
    ],
    ids=lambda cells: cells[0],
)
def test_the_deciding_column_survives_pandas(tmp_path, cells):
    path = write(tmp_path, {"x": cells, "noise": NOISE, "y": Y})
    problem = learn(path)
    model = saved_model(problem)
    assert "x" in problem.X
    assert model.predict(with_pandas(path)).tolist() == Y
    assert model.predict(read_data_file(path)).tolist() == Y
    for row in range(0, ROWS, 7):
        alone = problem.schema.transform(with_pandas(path, [row]))
        assert alone["x"][0] == problem.X["x"][row]


@pytest.mark.parametrize(
    ("cells", "predicted"),
    [
        (("03", "04"), ("03", "04")),
        ((" no", " yes"), ("no", "yes")),
        (("NA", "EU"), ("NA", "EU")),
        (("None", "leak"), ("None", "leak")),
        (("TRUE", "false"), (True, False)),
        (("1", "2.0"), (1, 2)),
        (("0.5", "1.50"), ("0.5", "1.50")),
    ],
)
def test_pandas_labels_are_scored_as_the_files(tmp_path, cells, predicted):
    path = write(tmp_path, {"x": SIZES, "y": levels(*cells)})
    model, rows = saved_model(learn(path)), with_pandas(path)
    assert model.predict(rows).tolist() == levels(*predicted)
    assert model.read_target(rows["y"]).tolist() == levels(*predicted)
    assert model.score(rows, rows["y"]) == model.score(rows, rows["y"].to_numpy()) == 1
    assert model.score(rows, rows["y"][::-1]) == np.mean(np.equal(Y, Y[::-1]))


def test_a_target_of_money_is_a_regression_and_is_scored(tmp_path):
    prices = [german(size * 25.5, 2) + " €" for size in SIZES]
    path = write(tmp_path, {"x": SIZES, "y": ["", *prices[1:]]}, sep=";")
    problem, rows = learn(path), with_pandas(path, sep=";")
    assert (problem.task, problem.y.tolist()) == ("regression", (SIZES[1:] * 25.5).tolist())
    assert saved_model(problem).score(rows, rows["y"]) == 1


def test_a_padded_header_is_found(tmp_path):
    path = tmp_path / "a.csv"
    lines = [
        f'{size}, "{job}", {y}' for size, job, y in zip(NOISE, levels("a", "b"), Y, strict=True)
    ]
    path.write_text("\n".join(['age, "job type", y', *lines]))
    rows = pd.read_csv(path)
    assert saved_model(learn(path)).score(rows, rows[" y"]) == 1


def test_spreadsheet_dates_are_the_same_as_cells_serials_and_text(tmp_path):
    serials = [(day - date(1899, 12, 30)).days for day in DAYS]
    partly = [*DAYS[:20], *serials[20:30], *map(str, DAYS[30:])]
    pd.DataFrame({"x": partly, "y": Y}).to_excel(tmp_path / "a.xlsx", index=False)
    problem = learn(tmp_path / "a.xlsx")
    days = [(day - date(1970, 1, 1)).days for day in DAYS]
    assert problem.X["x"].tolist() == days
    for cells in (
        pd.read_excel(tmp_path / "a.xlsx", engine="calamine")["x"],
        serials,
        pd.to_datetime(DAYS),
    ):
        assert problem.schema.transform(pd.DataFrame({"x": cells}))["x"].tolist() == days


def test_a_month_is_not_taken_for_a_day():
    read = Schema().fit_transform(pd.DataFrame({"x": ["Jan-21", "Feb-21", "Jan-22"]}))
    assert read["x"].tolist() == [18628, 18659, 18993]


def test_thousands_that_pandas_took_for_fractions_are_restored(tmp_path):
    amounts = [1234, 987, 12_500, 20_000, 150, 3000] * 3
    path = write(tmp_path, {"x": map(german, amounts), "z": "0,5", "y": Y[:18]}, sep=";")
    schema = learn(path).schema
    rightly = pd.read_csv(path, sep=";", thousands=".", decimal=",").astype({"x": float})
    for rows in (with_pandas(path, sep=";"), rightly):
        assert schema.transform(rows)["x"].tolist() == amounts
    alone = [schema.transform(with_pandas(path, [row], ";"))["x"][0] for row in range(6)]
    assert alone == amounts[:6]


def test_a_float_that_fits_both_ways_stops_the_reading(tmp_path):
    path = write(tmp_path, {"x": map(german, [12, 12_000, 1234] * 4), "y": Y[:12]}, sep=";")
    problem = learn(path, decimal=",")
    with pytest.raises(InvalidInput, match=r"'x' holds 12, which could stand for 12\.000"):
        problem.schema.transform(with_pandas(path, sep=";"))
    assert problem.schema.transform(problem.X.iloc[[0]])["x"].tolist() == [12]


def test_none_and_blanks_are_one_level_since_pandas_cannot_part_them(tmp_path):
    path = write(tmp_path, {"x": levels("None", "", "Stone"), "y": Y})
    problem = learn(path)
    assert problem.X["x"].tolist() == levels("None", "None", "Stone")
    assert "count as the level None" in problem.warnings[0]


@pytest.fixture
def schema(tmp_path):
    columns = {
        "dose": ["<5", *(SIZES[1:] / 4)],
        "share": [f"{size}%" for size in SIZES],
        "price": [f"${size}" for size in SIZES],
        "day": DAYS,
        "colour": levels("red", "green"),
        "code": levels("1", "01", "A"),
    }
    return learn(write(tmp_path, columns | {"y": Y})).schema


def batch(rows=12, **changed):
    usual = {"dose": 5, "share": 0.4, "price": 20, "day": "2021-03-04", "colour": "red"}
    return pd.DataFrame(usual | {"code": "A"} | changed, index=range(rows))


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        *[("dose", "much"), ("dose", "5 mg"), ("share", 40), ("price", "20 €"), ("day", "soon")],
        *[("day", 2021), ("day", "03/04/2021"), ("colour", "rot"), ("colour", 1.5), ("code", 1)],
    ],
)
def test_a_column_that_is_spelt_otherwise_is_named(schema, name, cell):
    with pytest.raises(InvalidInput, match=f"'{name}'"):
        schema.transform(batch(**{name: cell}))


def test_an_absent_column_is_named(schema):
    with pytest.raises(InvalidInput, match="lacks the columns 'price'"):
        schema.transform(batch().drop(columns="price"))


@pytest.mark.filterwarnings("error")
def test_a_single_row_may_have_a_new_level_a_gap_or_a_known_stray(schema):
    row = schema.transform(batch(1, colour="blue", dose="<5", price=None, day=None)).iloc[0]
    assert row.dropna().to_dict() == {"share": 0.4, "colour": "blue", "code": "A"}


def test_a_few_unreadable_cells_are_missing_and_reported(schema):
    with pytest.warns(UserWarning, match=r"'dose' \('n\.d\.'\)"):
        read = schema.transform(batch(3, dose=["7", "n.d.", "8,5"]))
    np.testing.assert_equal(read["dose"].to_numpy(), [7, np.nan, 8.5])


def test_a_fold_is_read_by_the_schema_of_all_rows(tmp_path):
    path = write(tmp_path, {"x": [f"k{size // 4}" for size in SIZES], "z": NOISE, "y": Y})
    rows, model = with_pandas(path), saved_model(learn(path))
    fold = clone(model).fit(rows[:4], rows["y"][:4])
    assert fold["read"].columns_ == model["read"].columns_
    assert len(fold.predict(rows[4:])) == ROWS - 4


def test_a_saved_model_names_only_the_classes_that_stay_in_place(tmp_path):
    model = saved_model(learn(write(tmp_path, {"x": DAYS, "z": NOTES, "y": Y})))
    texts = {text for _, text, _ in pickletools.genops(pickle.dumps(model, protocol=2))}
    assert {text for text in texts if str(text).startswith("algorank")} == {
        "algorank.runner.labels LabelledClassifier",
        "algorank.tabular.columns Column",
        "algorank.tabular.embedding Embedding",
        "algorank.tabular.features DateFeatures",
        "algorank.tabular.features TextFeatures",
        "algorank.tabular.pipeline TablePipeline",
        "algorank.tabular.schema Schema",
    }
