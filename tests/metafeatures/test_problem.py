import pickle

import numpy as np
import pandas as pd
import pytest

from algorank.errors import InvalidInput
from algorank.metafeatures.problem import define_problem

ROWS = 60
DATES = pd.Series(pd.date_range("2021-01-02", periods=ROWS, freq="5D"))
DAYS = 18629.0 + 5 * np.arange(ROWS)


def table(**columns):
    x = np.random.default_rng(0).normal(size=ROWS)
    return pd.DataFrame({"x": x, "y": np.where(x > 0, "yes", "no"), **columns})


def cycle(*values):
    return [values[row % len(values)] for row in range(ROWS)]


def test_a_clean_table_is_taken_as_it_is():
    frame = table(colour=cycle("red", "green"))
    problem = define_problem(frame, "y")
    assert (problem.task, problem.warnings) == ("classification", [])
    assert problem.kinds == {"x": "numeric", "colour": "nominal"}
    assert problem.X.to_dict("list") == frame.drop(columns="y").to_dict("list")
    assert problem.y.tolist() == frame["y"].tolist()


@pytest.mark.parametrize(
    "target", [cycle("a", "b", None), cycle("a", "b", " "), cycle(1, 2, np.inf), cycle(1, 2, None)]
)
def test_rows_without_a_target_are_dropped_and_counted(target):
    problem = define_problem(table(y=target), "y")
    assert len(problem.X) == len(problem.y) == 40
    assert problem.y.tolist() == target[:2] * 20
    assert problem.warnings == ["Dropped 20 of 60 rows, which lack a value for the target 'y'."]


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("row", np.arange(ROWS), "id"),
        ("n", np.random.default_rng(0).permutation(ROWS) + 1.0, "id"),
        ("CustomerID", np.arange(ROWS) * 7 + 1000, "id"),
        ("order no.", np.arange(ROWS) * 7 + 1000, "id"),
        ("ref", [f"A-{row:04x}" for row in range(ROWS)], "id"),
        ("code", [f"{row * 3:05}" for row in range(ROWS)], "id"),
        ("same", 3.5, "constant"),
        ("same", cycle("a", None), "constant"),
        ("void", np.nan, "empty"),
        ("void", cycle("", " ", None), "empty"),
        ("void", pd.Series(pd.NaT, index=range(ROWS), dtype="datetime64[s]"), "empty"),
    ],
)
def test_useless_columns_are_left_out_and_reported(name, values, kind):
    problem = define_problem(table(**{name: values}), "y")
    assert problem.kinds[name] == kind
    assert list(problem.X) == ["x"]
    (warning,) = problem.warnings
    assert warning.startswith("Left out")
    assert repr(name) in warning


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("year", np.arange(ROWS) + 1950, "numeric"),
        ("paid", np.arange(ROWS) * 7 + 1000, "numeric"),
        ("number_of_staff", np.arange(ROWS) * 7, "numeric"),
        ("population", np.arange(ROWS) * 977 + 20_000_000, "numeric"),
        ("wait", pd.to_timedelta(np.arange(ROWS) * 3, unit="s"), "numeric"),
        ("count", pd.array(cycle(1, 5, None), dtype="Int64"), "numeric"),
        ("weight", cycle("1.5", "2", "7"), "numeric"),
        ("zip", cycle("01067", "04109", "10115"), "nominal"),
        ("month", cycle("May", "June", "March"), "nominal"),
        ("version", cycle("1.2.3", "1.10.0", "2.0.1"), "nominal"),
        ("ages", cycle("10-19", "20-29", "5-9"), "nominal"),
        ("grade", pd.Categorical(cycle(1, 2, 3)), "nominal"),
        ("mixed", cycle(1, "a", 2.5), "nominal"),
    ],
)
def test_ordinary_columns_are_not_mistaken(name, values, kind):
    problem = define_problem(table(**{name: values}), "y")
    assert (problem.kinds[name], problem.warnings) == (kind, [])


@pytest.mark.parametrize(
    "spelling",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y%m%d", "%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%d %H:%M"),
        *("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%d/%m/%y", "%m/%d/%y", "%d.%m.%y"),
        *("%d %B %Y", "%d-%b-%y", "%d%b%Y", "%b %d, %Y", "%A, %B %d, %Y", "%m/%d/%Y %I:%M %p"),
        "%a, %d %b %Y %H:%M:%S +0000",
    ],
)
def test_every_date_spelling_gives_the_same_days(spelling):
    problem = define_problem(table(when=DATES.dt.strftime(spelling)), "y")
    assert problem.X["when"].tolist() == DAYS.tolist()
    assert problem.warnings == [
        "Read as dates, and used as instants and by their calendar parts: 'when'."
    ]


@pytest.mark.parametrize(
    "dates",
    [DATES, DATES.dt.date, DATES.dt.tz_localize("UTC"), DATES.dt.strftime("%Y%m%d").astype(int)],
)
def test_every_date_dtype_gives_the_same_days(dates):
    assert define_problem(table(when=dates), "y").X["when"].tolist() == DAYS.tolist()


@pytest.mark.parametrize(
    "flags", [cycle(True, False), cycle("TRUE", "false"), pd.array(cycle(True, False), "boolean")]
)
def test_booleans_are_nominal_however_they_are_held(flags):
    assert define_problem(table(flag=flags), "y").X["flag"].tolist() == cycle("True", "False")


def test_infinite_and_stray_cells_count_as_missing():
    ratio = [np.inf, -np.inf, *np.linspace(0, 1, ROWS - 2)]
    dose = ["<5", *map(str, np.linspace(5, 9, ROWS - 1))]
    problem = define_problem(table(ratio=ratio, dose=dose), "y")
    assert problem.X.isna().sum().to_dict() == {"x": 0, "ratio": 2, "dose": 1}
    assert "'ratio' ('inf', '-inf'), 'dose' ('<5')" in problem.warnings[0]


def test_column_names_become_distinct_text():
    frame = table(a=cycle(1, 2), b=cycle(3, 4), c=cycle(5, 6))
    problem = define_problem(frame.set_axis([0, 1, "a", "a", "a.1"], axis="columns"), 1)
    assert problem.X.iloc[0, 1:].to_dict() == {"a": 1, "a.2": 3, "a.1": 5}
    assert problem.X.columns[0] == "0"
    assert problem.warnings == ["Repeated column names were numbered: 'a.2'."]


def test_names_are_found_in_another_letter_case_or_spacing():
    frame = table().set_axis(["Petal Width", "CLASS"], axis="columns")
    problem = define_problem(frame, "class")
    assert problem.y.tolist() == frame["CLASS"].tolist()
    read = problem.schema.transform(pd.DataFrame({"petal_width": [2]}))
    assert read.to_dict("list") == {"Petal Width": [2]}
    assert define_problem(table(Y=cycle(1, 2)), "Y").y.tolist() == cycle(1, 2)


def test_a_class_with_one_member_is_kept_and_reported():
    problem = define_problem(table(y=["rare", *cycle("a", "b")[1:]]), "y")
    assert len(problem.y) == ROWS
    assert "'rare'" in problem.warnings[0]


def test_a_numeric_target_with_150_values_is_regression_unless_overridden():
    frame = pd.DataFrame({"x": np.linspace(0, 1, 300), "y": np.arange(300) // 2})
    detected = define_problem(frame, "y")
    assert detected.task == "regression"
    assert "150 different numbers, so the task is taken as regression" in detected.warnings[0]
    overridden = define_problem(frame, "y", "classification")
    assert (overridden.task, overridden.warnings) == ("classification", [])


def test_a_few_whole_numbers_are_classes_unless_overridden():
    frame = table(y=cycle(1.0, 2.0, 3.0))
    detected = define_problem(frame, "y")
    assert (detected.task, detected.y.dtype) == ("classification", np.int64)
    assert "Set the task to regression" in detected.warnings[0]
    assert define_problem(frame, "y", "regression").task == "regression"


@pytest.mark.parametrize(
    ("frame", "target", "task", "message"),
    [
        (table(price=1), "prize", None, "no column 'prize'. Choose from 'price'"),
        (table().set_axis(["y", "y"], axis="columns"), "y", None, "Several columns"),
        (table(y=None), "y", None, "No row has a value"),
        (table().head(0), "y", None, "No row has a value"),
        (table(y="a"), "y", None, "same value in every row"),
        (table(y=[f"k{row}" for row in range(ROWS)]), "y", None, "different value in every row"),
        (table(), "y", "regression", "Regression needs numbers"),
        (table(y=["tbc", *np.linspace(0, 1, ROWS - 1)]), "y", None, "holds 'tbc'"),
        (table(), "y", "clustering", "not 'clustering'"),
        (table(x=1), "y", None, "No column is left .* constant: 'x'"),
    ],
)
def test_an_unusable_table_is_refused_with_the_cause(frame, target, task, message):
    with pytest.raises(InvalidInput, match=message):
        define_problem(frame, target, task)


def test_a_saved_schema_reads_new_rows_as_it_read_the_old():
    frame = table(when=DATES.dt.strftime("%d/%m/%Y"), grade=pd.Categorical(cycle(1, 2)))
    problem = define_problem(frame, "y")
    schema = pickle.loads(pickle.dumps(problem.schema))
    new = pd.DataFrame({"grade": [2.0], "when": ["02/01/2021"], "x": [1]})
    assert schema.transform(new).iloc[0, :3].to_dict() == {"x": 1, "when": DAYS[0], "grade": "2"}
    pd.testing.assert_frame_equal(schema.transform(problem.X), problem.X)
    with pytest.raises(InvalidInput, match="lacks the columns 'when'"):
        schema.transform(new.drop(columns="when"))
