"""Undoes pandas' reading of 1.234 as a fraction, in a column whose points group thousands.

The same float may also come from a caller who read the file rightly. So each is held against what
the column had at training, and one that fits both ways stops the reading.
"""

from dataclasses import replace

import numpy as np

from algorank.errors import InvalidInput
from algorank.tabular.columns import Column

_SLACK = 3  # new values may be so many times as large as those of training, or as small
_MOST_LOOKALIKES = 2000


def learn_grouping(column: Column, values: np.ndarray) -> Column:
    """Add the decimal places in use, and the values that the span alone would not settle."""
    distinct = np.unique(values[np.isfinite(values)])
    places = next((n for n in range(3) if (distinct.round(n) == distinct).all()), 3)
    column = replace(column, places=places)
    as_read = np.where(np.abs(distinct) < 1000, distinct, distinct / 1000)
    doubtful = distinct[_could_be_grouped(as_read) & np.logical_and(*_fits(column, as_read))]
    if len(doubtful) > _MOST_LOOKALIKES:
        return column
    return replace(column, lookalikes=tuple(doubtful.tolist()))


def restore_thousands(column: Column, floats: np.ndarray) -> np.ndarray:
    suspect, grouped = _could_be_grouped(floats), (floats * 1000).round()
    is_fraction = floats % 1 > 0
    fits_small, fits_large = _fits(column, floats)
    # pandas reads a column as floats only if it has no comma, so one misread cell betrays them all.
    if (suspect & is_fraction & fits_large & ~fits_small).any():
        fits_small, fits_large = fits_small & ~is_fraction, fits_large | is_fraction
    elif (np.abs(floats) >= 1000).any() or (is_fraction & ~(suspect & fits_large)).any():
        return floats
    seen_small, seen_large = (np.isin(each, column.lookalikes) for each in (floats, grouped))
    fits_both = suspect & fits_small & fits_large
    if (unsure := fits_both & (seen_small == seen_large)).any():
        raise InvalidInput(
            f"The column {column.name!r} holds {floats[unsure][0]:g}, which could stand for "
            f"{floats[unsure][0]:.3f} with a point between thousands, as at training. Read the "
            f"column as text, with dtype={{{column.name!r}: str}}."
        )
    return np.where(suspect & fits_large & (~fits_small | seen_large), grouped, floats)


def within_span(column: Column, values: np.ndarray) -> np.ndarray:
    """Whether they are of the size that the column had at training."""
    low, high = column.span or (-np.inf, np.inf)
    smallest, largest = max(low, -high, 0), max(-low, high)
    return (np.abs(values) >= smallest / _SLACK) & (np.abs(values) <= largest * _SLACK)


def _could_be_grouped(floats: np.ndarray) -> np.ndarray:
    return (np.abs(floats) >= 1) & (np.abs(floats) < 1000) & (floats.round(3) == floats)


def _fits(column: Column, floats: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Whether each could be a value of the column as it is, and a thousand times as large."""
    has_its_places = floats.round(column.places or 0) == floats
    return within_span(column, floats) & has_its_places, within_span(column, floats * 1000)
