"""Times as requests give them."""

from datetime import UTC, date, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from algorank.core.times import time_text, to_last_time, to_time


@pytest.mark.parametrize(
    ("given_", "first", "last"),
    [
        ("2024", "2024-01-01", "2024-12-31T23:59:59.999999Z"),
        ("2024-02", "2024-02-01", "2024-02-29T23:59:59.999999Z"),
        ("2024-12", "2024-12-01", "2024-12-31T23:59:59.999999Z"),
        ("20240229", "2024-02-29", "2024-02-29T23:59:59.999999Z"),
        ("2024-W09", "2024-02-26", "2024-03-03T23:59:59.999999Z"),
        (date(2024, 2, 29), "2024-02-29", "2024-02-29T23:59:59.999999Z"),
        ("2024-02-29 08:30", "2024-02-29T08:30:00Z", "2024-02-29T08:30:00Z"),
        ("2024-03-01T01:00+01:00", "2024-03-01", "2024-03-01"),
    ],
)
def test_a_period_has_a_first_and_a_last_moment(given_, first, last):
    assert (time_text(to_time(given_)), time_text(to_last_time(given_))) == (first, last)


@pytest.mark.parametrize("value", [2024, "", "01/02/2024", "2024-13", "2023-02-29", "9999-12-31"])
def test_anything_else_is_refused(value):
    with pytest.raises(ValueError, match="ISO 8601"):
        to_last_time(value)


@settings(max_examples=30)
@given(st.datetimes(datetime(1000, 1, 1), datetime(8999, 1, 1), timezones=st.just(UTC)))
def test_the_text_of_a_time_reads_back(moment):
    assert to_time(time_text(moment)) == moment
