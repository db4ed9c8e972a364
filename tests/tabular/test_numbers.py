import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from algorank.tabular.cells import Cells
from algorank.tabular.numbers import WORD, parse_number, parse_numbers

SPELLINGS = {
    "85.3%": 0.853,
    "12,5 %": 0.125,
    "(5%)": -0.05,
    "$4,170.00": 4170,
    "-$5": -5,
    "$5.00 USD": 5,
    "$ (1,200.50)": -1200.5,
    "1.795,50 €": 1795.5,
    "1\u202f795,50\xa0€": 1795.5,
    "R$ 1.234,56": 1234.56,
    "CHF 1'250.75": 1250.75,
    "12,34,567.5": 1234567.5,
    "1.234.567": 1234567,
    "7-": -7,
    "+.5": 0.5,
    " 007 ": 7,
    "1,5e3": 1500,
    "rs123": None,
    "1.2.3": None,
    "12,34,5": None,
    "(5": None,
    "$5 €": None,
    "5+": None,
    "1,234": None,
}


def test_a_column_is_read_as_its_single_cells_are():
    assert {text: parse_number(text, None) for text in SPELLINGS} == SPELLINGS
    for dtype in ("str", object, "category"):
        values, unreadable = parse_numbers(pd.Series(list(SPELLINGS), dtype=dtype), None)
        assert np.where(unreadable, None, values).tolist() == list(SPELLINGS.values())


@pytest.mark.parametrize(
    ("decimal", "numbers"), [(".", [1.234, 1234, 12.34, 2.5]), (",", [1234, 1.234, 0.01234, 2.5])]
)
def test_the_mark_settles_only_what_is_in_doubt(decimal, numbers):
    cells = ["1.234", "1,234", "1,234%", "2,5"]
    assert parse_numbers(pd.Series(cells), decimal)[0].tolist() == numbers
    assert [parse_number(cell, decimal) for cell in cells] == numbers


def test_random_amounts_are_read_to_the_last_bit():
    rng = np.random.default_rng(0)
    amounts = (rng.normal(size=300) * 10.0 ** rng.integers(-3, 16, 300)).tolist()
    for spelling in ("${:,.2f}", "{:,.4%}", "({:,.9f})", "{:.2e} €", "{:.3f} ± 0.25"):
        cells = [spelling.format(amount) for amount in amounts]
        each = np.array([parse_number(cell, ".") for cell in cells], dtype=float)
        np.testing.assert_equal(parse_numbers(pd.Series(cells), ".")[0], each)


def test_typed_cells_among_text_keep_their_value():
    values, unreadable = parse_numbers(pd.Series([1.234, "1.234", None, "NA", "x"]), ",")
    np.testing.assert_equal(values, [1.234, 1234, np.nan, np.nan, np.nan])
    assert unreadable.tolist() == [False] * 4 + [True]


@pytest.mark.slow
def test_reading_files_loads_no_scikit_learn():
    modules = "sys, algorank.formats.readers, algorank.formats.data_file"
    subprocess.run(
        [sys.executable, "-c", f"import {modules}; assert 'sklearn' not in sys.modules"], check=True
    )


def test_a_cell_is_read_alike_among_thousands_of_words():
    cells = [
        *("US$ 5", "5 zł", "7 KR.", "(3) EUR", "12元", "-Infinity", "1 000e3", "2 ± a bit", "２％"),  # noqa: RUF001
        *("#DIV/0!", "N/A", "None", "—", "", None, "007", "-1.234", "1,5", "2021-03-04", "5 mg"),
        *(" a", "a\xa0", "e\u0301", "TRUE", "True", " "),
    ]
    few, many = (
        Cells.of(pd.Series(cells + [f"word {n}" for n in range(words)], dtype="str"))
        for words in (0, 6000)
    )
    np.testing.assert_equal(vars(many.numbers[: len(cells)]), vars(few.numbers[:]))
    assert many.numbers.having(WORD)[len(cells) :].all()
    assert many.labels.texts()[: len(cells)].tolist() == few.labels.texts().tolist()
    assert list(many.labels.levels) == sorted(set(many.labels.levels))
