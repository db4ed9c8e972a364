import pytest
from hypothesis import given
from hypothesis import strategies as st

from algorank.core.figures import number_text, seconds_text, telling_apart


@pytest.mark.parametrize(
    "texts",
    [
        ["0.000149", "0.000104"],
        ["0.9123", "0.5000", "0.0000", "-0.00250"],
        ["0.912341", "0.912344"],
        ["1,234.2", "1,234.3"],
    ],
)
def test_values_get_the_fewest_digits_that_tell_them_apart(texts):
    values = [float(text.replace(",", "")) for text in texts]
    assert list(map(telling_apart(values), values)) == texts


def test_a_difference_of_rounding_adds_no_digits():
    assert telling_apart([0.3, 0.1 + 0.2])(0.3) == "0.3000"


@given(st.floats(-1e300, 1e300))
def test_a_number_keeps_three_significant_digits(value):
    assert float(number_text(value).replace(",", "")) == pytest.approx(value, rel=0.0051, abs=0)


def test_times_come_in_a_unit_that_shows_them():
    texts = list(map(seconds_text, [0, 0.003, 0.9999, 8, 150, 1e6]))
    assert texts == ["0 s", "3.00 ms", "1.00 s", "8.00 s", "2.50 min", "11.6 d"]
