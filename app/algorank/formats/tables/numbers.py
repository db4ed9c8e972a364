"""Numbers as people write them: 0.85, 0,85, 85%, 1 234,5, −3 or 0.85 ± 0.02."""

import re
import unicodedata
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

DecimalMark = Literal[".", ","]

MISSING = frozenset({"", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nat", "null", "none", "?"})
_NO_NUMBER = MISSING | {"-", "--", "–", "—", ".", "[]"}
_SPREADSHEET_ERROR = re.compile(r"#[a-z/0]+[!?]")
_PLAIN = r"^[+-]?(\d+{0}?\d*|{0}\d+)([eE][+-]?\d+)?$"
_GROUPED = {
    ".": re.compile(r"[1-9]\d{0,2}(,\d{3})+(\.\d*)?"),
    ",": re.compile(r"[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}
_UNGROUPED = re.compile(r"(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?")
EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_SPACED_GROUP = re.compile(r"(?<=\d)[ '’](?=\d{3}(?!\d))")  # noqa: RUF001
_SPREAD = re.compile(r"\s*(±|\+/-).*")
_PROBED_CELLS = 5000


def parse_numbers(cells: pd.Series, decimal: DecimalMark | None) -> tuple[np.ndarray, np.ndarray]:
    """Floats, NaN where a cell is missing; and a mask of the cells that are no numbers."""
    unreadable = np.zeros(len(cells), dtype=bool)
    if pd.api.types.is_numeric_dtype(cells):
        return cells.to_numpy(np.float64, na_value=np.nan, copy=True), unreadable
    values = np.full(len(cells), np.nan)
    left = cells.notna().to_numpy(copy=True)
    if pd.api.types.infer_dtype(cells) == "string":
        text = pc.ascii_trim_whitespace(pa.array(cells, pa.large_string(), from_pandas=True))
        plain = pc.match_substring_regex(text, _PLAIN.format("," if decimal == "," else r"\."))
        found = pc.replace_substring(text, ",", ".") if decimal == "," else text
        is_plain = np.asarray(plain.fill_null(False))
        values[is_plain] = np.asarray(found.filter(plain).cast(pa.float64()))
        left &= ~is_plain
    codes, distinct = pd.factorize(cells[left])
    numbers = [parse_number(cell, decimal) for cell in distinct]
    values[left] = np.array(numbers, dtype=np.float64)[codes]
    unreadable[left] = np.array([number is None for number in numbers], dtype=bool)[codes]
    return values, unreadable


def parse_number(cell: object, decimal: DecimalMark | None) -> float | None:
    """NaN if the cell is missing, and None if it is no number or could be two."""
    if isinstance(cell, float):
        return cell
    if isinstance(cell, int):
        return float(cell) if cell.bit_length() < 1024 else np.inf
    text = unicodedata.normalize("NFKC", str(cell)).strip().lower()
    if text in _NO_NUMBER or _SPREADSHEET_ERROR.fullmatch(text):
        return np.nan
    sign, digits, is_percent = _split(text)
    if digits in ("inf", "infinity", "∞"):
        return sign * np.inf
    if EITHER_WAY.fullmatch(digits):
        mark = decimal or ("." if "." in digits else None)
    else:
        mark = _evident_mark(digits)
    if mark is None:
        return None
    digits = digits.replace("," if mark == "." else ".", "").replace(",", ".")
    mantissa, _, exponent = digits.partition("e")
    # Moving the point in the text makes 85.3% the very same float as 0.853.
    return sign * float(f"{mantissa}e{int(exponent[:9] or 0) - 2 * is_percent}")


def find_decimal_mark(rows: pd.DataFrame) -> DecimalMark | None:
    """The mark of the numbers that can be read in one way only, if they agree."""
    marks = set()
    step = max(1, rows.size // _PROBED_CELLS)
    for cell in rows.iloc[::step].to_numpy(object).ravel()[: 4 * _PROBED_CELLS]:
        if isinstance(cell, str) and ("," in cell or "." in cell):
            digits = _split(unicodedata.normalize("NFKC", cell).strip().lower())[1]
            if ("," in digits or "." in digits) and not EITHER_WAY.fullmatch(digits):
                marks.add(_evident_mark(digits))
    marks.discard(None)
    return marks.pop() if len(marks) == 1 else None


def _split(text: str) -> tuple[int, str, bool]:
    """The sign, the digits with their marks, and whether it is a percentage."""
    text = _SPREAD.sub("", text).removeprefix("'").replace("−", "-")
    is_percent = text.endswith("%")
    text = _SPACED_GROUP.sub("", text.removesuffix("%").rstrip())
    if text.startswith("(") and text.endswith(")"):
        return -1, text[1:-1], is_percent
    if text.endswith("-"):
        return -1, text[:-1], is_percent
    if text.startswith("-"):
        return -1, text[1:], is_percent
    return 1, text.removeprefix("+"), is_percent


def _evident_mark(digits: str) -> DecimalMark | None:
    if _UNGROUPED.fullmatch(digits):
        return "," if "," in digits else "."
    if _GROUPED["."].fullmatch(digits):
        return "."
    return "," if _GROUPED[","].fullmatch(digits) else None
