"""Tells a last row that sums a table up from a row of data that is merely called `total`."""

from collections.abc import Callable
from decimal import Decimal

import numpy as np
import pandas as pd

from algorank.formats.escaping import FOOTER
from algorank.formats.tables.cells import as_text
from algorank.formats.tables.table import Chunks, Table
from algorank.tabular.numbers import DecimalMark, find_decimal_mark, parse_numbers

_MOST_TOTALS = 5
_COLUMNS = 30  # from the left, which are enough to tell by


def without_totals(table: Table, rows: pd.DataFrame, read: Callable[[], Chunks]) -> pd.DataFrame:
    """`rows` end the table. Only if the last is named like a total is all of it `read` again."""
    last = rows.iloc[-_MOST_TOTALS:, :_COLUMNS]
    names: dict[int, str] = {}
    for number, row in last[::-1].iterrows():
        if (name := _name_of_total(row)) is None:
            break
        names[number] = name
    if not names:
        return rows
    decimal = table.stated_decimal or find_decimal_mark(rows) or "."
    chunks = (chunk.loc[: min(names) - 1].iloc[:, :_COLUMNS] for chunk, _ in read())
    above = sum(_tally(chunk, decimal, set(names.values())) for chunk in chunks)
    for number, name in names.items():
        if _sums_up(last.loc[number], above, decimal):
            table.left_out.add(f"{table.name}, row {number}: left out the {name!r} row.")
            rows = rows.drop(number)
        else:
            table.kept_totals.add(
                f"{table.name}, row {number}: kept the {name!r} row as data. "
                "If it sums up the others, delete it."
            )
    return rows


def _name_of_total(row: pd.Series) -> str | None:
    """The row's first cell, if that is a word like `Total`, and its only one."""
    name = next(filter(None, _texts(row)), "")
    return name if FOOTER.fullmatch(name) and parse_numbers(row, ".")[1].sum() == 1 else None


def _tally(rows: pd.DataFrame, decimal: DecimalMark, names: set[str]) -> pd.DataFrame:
    """A row for each column. The tallies of chunks add up."""
    counts = []
    for _, cells in rows.items():
        values, is_word = parse_numbers(cells, decimal)
        numbers = values[np.isfinite(values)]
        namesakes = cells[is_word].astype("str").str.strip().isin(names)
        counts.append((len(cells), is_word.sum(), namesakes.sum(), len(numbers), numbers.sum()))
    return pd.DataFrame(counts, columns=["cells", "words", "namesakes", "numbers", "total"])


def _sums_up(row: pd.Series, above: pd.DataFrame, decimal: DecimalMark) -> bool:
    """Whether most of the row's numbers are sums or means, or no row of data has its shape."""
    values, is_name = parse_numbers(row, decimal)
    if not above["cells"].any() or above["namesakes"][is_name].any():
        return False
    is_blank = np.array([not text for text in _texts(row)])
    is_bare = 0 < is_blank.sum() == len(row) - 1
    stands_among_numbers = (above["numbers"] > above["words"])[is_name].any()
    lacks_a_label = (above["words"] == above["cells"])[is_blank].any()
    adds_up = [
        _is_rounded(value, total) or _is_rounded(value, total / max(1, count))
        for value, total, count in zip(values, above["total"], above["numbers"], strict=True)
        if np.isfinite(value) and value != 0  # in sparse data, any 0 is near the mean
    ]
    return is_bare or stands_among_numbers or lacks_a_label or 2 * sum(adds_up) > len(adds_up)


def _is_rounded(shown: float, exact: float) -> bool:
    last_digit = 10.0 ** int(Decimal(str(shown)).as_tuple().exponent)
    return abs(shown - exact) <= max(last_digit / 2, abs(exact) / 100)


def _texts(row: pd.Series) -> list[str]:
    return [as_text(cell).strip() for cell in row]
