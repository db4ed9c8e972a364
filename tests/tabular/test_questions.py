"""What a file leaves open is asked, and an option or other evidence answers it."""

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets

from algorank.errors import InvalidInput
from algorank.metafeatures import define_problem
from support.tables import learn, write

Y = ["a", "b"] * 3
X = [1, 5, 2, 7, 3, 9]
MONTHLY = [f"01/{month:02}/2020" for month in range(2, 8)]


@pytest.mark.parametrize(("sep", "mark"), [(";", "."), ("\t", ","), ("|", ",")])
def test_a_mark_before_three_digits_is_a_question(tmp_path, sep, mark):
    columns = {"x": [f"{n}{mark}234" for n in X], "y": Y}
    path, other = write(tmp_path, columns, sep), {".": ",", ",": "."}[mark]
    with pytest.raises(InvalidInput, match=rf"'x'.*'1{mark}234'.*--decimal"):
        learn(path)
    assert learn(path, decimal=mark).X["x"][0] == 1.234
    assert learn(path, decimal=other).X["x"][0] == 1234
    settled = write(tmp_path, columns | {"z": [f"{n}{other}5" for n in X]}, sep)
    assert learn(settled).X["x"][0] == 1234


@pytest.mark.parametrize(("sep", "value"), [(",", 1234), (";", 1.234)])
def test_a_comma_follows_the_custom_of_the_separator_with_a_warning(tmp_path, sep, value):
    problem = learn(write(tmp_path, {"x": [f"{n},234" for n in X], "y": Y}, sep))
    assert problem.X["x"][0] == value
    assert "--decimal" in problem.warnings[0]


def test_a_columns_own_mark_counts_before_the_others(tmp_path):
    columns = {"x": ["5,19", "1,234"] * 3, "z": ["0.5", "1,234"] * 3, "y": Y}
    assert learn(write(tmp_path, columns)).X.iloc[1].tolist() == [1.234, 1234]


def test_monthly_dates_are_a_question(tmp_path):
    path = write(tmp_path, {"x": MONTHLY, "y": Y})
    with pytest.raises(InvalidInput, match=r"'x'.*--date-order"):
        learn(path)
    assert learn(path, date_order="day-first").X["x"].diff()[1] == 29
    assert learn(path, date_order="month-first").X["x"].diff()[1] == 1
    settled = write(tmp_path, {"x": MONTHLY, "z": ["13/01/2020", "14/01/2020"] * 3, "y": Y})
    assert learn(settled).X["x"].diff()[1] == 29


@pytest.mark.parametrize(
    ("cells", "message"),
    [(["13/01/2020", "01/14/2020"], "Some dates in 'x'"), (["85%", "40"], "both '85%' and '40'")],
)
def test_a_column_of_two_spellings_is_refused(tmp_path, cells, message):
    with pytest.raises(InvalidInput, match=message):
        learn(write(tmp_path, {"x": cells * 3, "y": Y}))


@pytest.mark.parametrize(
    ("others", "rows"),
    [(["EU", "AS"], 6), (["EMEA", "APAC"], 6), (["YES", "NO"], 4), (["0", "1"], 4)],
)
def test_na_in_the_target_is_judged_by_its_company(tmp_path, others, rows):
    assert len(learn(write(tmp_path, {"x": X, "y": ["NA", *others] * 2})).y) == rows


def test_na_among_words_is_a_question(tmp_path):
    path = write(tmp_path, {"x": X, "y": ["NA", "Europe", "Asia"] * 2})
    with pytest.raises(InvalidInput, match="--na"):
        learn(path)
    assert set(learn(path, na="class").y) == {"NA", "Europe", "Asia"}
    assert set(learn(path, na="missing").y) == {"Europe", "Asia"}


def numbered(values):
    return pd.DataFrame({"x": np.linspace(0, 1, 600), "y": np.resize(values, 600)})


@pytest.mark.parametrize("values", [range(26), range(20), range(65, 91), range(1, 51)])
def test_a_doubtful_count_of_whole_numbers_asks_for_the_task(values):
    with pytest.raises(InvalidInput, match="--task"):
        define_problem(numbered(values), "y")
    for task in ("classification", "regression"):
        assert define_problem(numbered(values), "y", task).task == task


@pytest.mark.parametrize(
    ("values", "task"),
    [
        (datasets.load_iris().target, "classification"),
        (range(10), "classification"),
        ([0, 1], "classification"),
        ([f"{code:02}" for code in range(26)], "classification"),
        (datasets.load_diabetes().target, "regression"),
        (range(18, 66), "regression"),
        ([f"${n}" for n in range(20)], "regression"),
    ],
)
def test_an_ordinary_target_needs_no_task(values, task):
    assert define_problem(numbered(values), "y").task == task


def test_a_row_that_the_reader_left_out_is_reported(tmp_path):
    path = write(tmp_path, {"y": [*Y, "Total"], "x": [*X, sum(X)]})
    assert "left out the 'Total' row" in learn(path).warnings[0]
