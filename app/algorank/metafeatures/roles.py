"""Reads the columns that say how rows are tested: their groups, their times and their weights."""

import numpy as np
import pandas as pd

from algorank.errors import InvalidInput, quote_names
from algorank.tabular.cells import Cells
from algorank.tabular.learning import Learner
from algorank.tabular.schema import Learned, Schema


def read_groups(cells: Cells, learner: Learner) -> np.ndarray:
    """Codes from 0. Numbers count as labels, since a float cannot tell long identifiers apart."""
    codes = learner.learn_levels(cells)[1].codes
    _require_all(cells, codes < 0, "group")
    groups, distinct = pd.factorize(codes)
    if len(distinct) < 2:
        raise InvalidInput(
            f"The column {cells.name!r} puts all rows in one group, so none can be held out. "
            "Choose a column with at least two groups."
        )
    return groups


def read_times(name: str, table: pd.DataFrame, learned: Learned) -> np.ndarray:
    """Numbers as they are, and dates as days since 1970."""
    read = (learned.X if name in learned.X else learned.left_out)[name]
    if read.nunique() < 2:
        raise InvalidInput(
            f"The time column {name!r} needs at least two different times, so that some rows "
            "come later than others."
        )
    if isinstance(read.dtype, pd.CategoricalDtype):
        raise InvalidInput(
            f"The time column {name!r} holds {quote_names(read.dropna().unique()[:3])}, which are "
            "neither dates nor numbers. Write them as 2021-03-04 or 2021-03-04 12:30."
        )
    times = read.to_numpy()
    if (lacking := np.isnan(times)).any():
        _require_all(Cells.of(table[name]), lacking, "time")
    return times


def read_lone_times(values: pd.Series) -> np.ndarray:
    """Of a column that is no part of the table."""
    table = values.to_frame("times")
    return read_times("times", table, Schema().learn(table))


def read_weights(cells: Cells, learner: Learner) -> np.ndarray:
    _, weights = learner.learn_numbers(cells)
    _require_all(cells, np.isnan(weights), "weight")
    if (negative := weights < 0).any():
        raise InvalidInput(
            f"Weights cannot be negative, and the column {cells.name!r} holds "
            f"{quote_names(cells.quote(negative), most=3)}."
        )
    return weights


def _require_all(cells: Cells, lacking: np.ndarray, what: str) -> None:
    if not lacking.any():
        return
    written = cells.quote(lacking & (cells.labels.codes >= 0))
    examples = f", where it holds {quote_names(written, most=3)}" if written else ""
    raise InvalidInput(
        f"The column {cells.name!r} gives no {what} for {lacking.sum():,} of {len(lacking):,} "
        f"rows{examples}. Give each row a {what}, or delete those rows."
    )
