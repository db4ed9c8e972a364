"""Numbers as people write them: 0.85, 0,85, 85%, $1,234.50, 1 234,5 €, −3 or 0.85 ± 0.02.

Arrow converts the digits, and one pattern reads what surrounds them. Babel would need the locale
beforehand, knows no percentages or currencies, and is slower, as benchmarks/tables.py shows.
"""

import re
import unicodedata
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from functools import cached_property
from typing import Literal, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api import types

from algorank.tabular.labels import MISSING

DecimalMark = Literal[".", ","]

# A cell's traits, as bits.
WORD = 1  # neither a number nor missing
POINT, COMMA = 2, 4  # the decimal mark, beyond doubt
POINT_OR_GROUP, COMMA_OR_GROUP = POINT << 2, COMMA << 2  # 1.234 and 1,234
CODE = 32  # a leading zero
UNIT = 64  # a percent sign or a currency
TYPED = 128  # not text
DOUBTFUL = POINT_OR_GROUP | COMMA_OR_GROUP

EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_PLAIN = r"^[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?$"
_DIGIT = 1 << 7
# What each byte shows of its cell. Looking them up is several times as quick as matching `_PLAIN`.
_BYTE_CLASSES = bytes(
    _DIGIT
    if byte in b"0123456789"
    else 0
    if byte in b"+-eE"
    else {".": POINT, ",": COMMA}.get(chr(byte), WORD)
    for byte in range(256)
)
NO_NUMBER = MISSING | {"none", "-", "--", "–", "—", ".", "[]"}
_SPREADSHEET_ERROR = re.compile(r"#[a-z/0]+[!?]")
_SYMBOL = "[a-z]{0,2}[$¢-¥฿₠-⃀元円]"
_CURRENCY = r"usd|eur|gbp|chf|jpy|cny|inr|cad|aud|brl|pln|czk|[sn][eo]k|dkk|kr\.?|zł|kč"
_SAME_UNITS = {"usd": "$", "us$": "$", "eur": "€", "gbp": "£"}
_NUMBER = re.compile(
    rf"'?([-+(]?) ?(?:({_SYMBOL}) {{0,20}}|({_CURRENCY}) )?([-+(]?)"
    r"([.,]?\d[\d.,'’ ]*+|inf(?:inity)?|∞)(?:e([+-]?\d{1,9}))?"  # noqa: RUF001
    rf"([-)]?) ?(%|{_SYMBOL}|{_CURRENCY})?(\)?)"
)
_SIGNS = {"": 1, "+": 1, "-": -1, "()": -1}
_SPACES = " '’"  # noqa: RUF001
# Digits are ungrouped, in threes, or grouped as in India.
_NOTATIONS = {
    mark: re.compile(
        rf"(?:\d*|[1-9]\d{{0,2}}(?:[{group}{_SPACES}]\d{{3}})+|[1-9]\d?(?:,\d\d)+[{group}]\d{{3}})"
        rf"(?:[{mark}]\d*)?"
    )
    for mark, group in (".,", ",.")
}
_UNGROUP = {
    mark: str.maketrans({mark: "."} | dict.fromkeys(group + _SPACES))
    for mark, group in (".,", ",.")
}
# One run of digits, short enough for a float to hold exactly, and no exponent or spread.
_ONE_RUN = r"^\PN*\d[\d.,'\pZ]{0,13}\PN*$"
# Every letter belongs to a unit, an exponent or a word for missing, or may be normalised to one.
_COULD_BE_NO_WORD = (
    rf"(?i)^(?:[\PL\x{{2100}}-\x{{214f}}\x{{ff00}}-\x{{10ffff}}]|{_SYMBOL}|{_CURRENCY}|e|inf(inity)?"
    rf"|{_SPREADSHEET_ERROR.pattern}|{'|'.join(map(re.escape, sorted(NO_NUMBER)))})*(?:$|±|\+/-)"
)
_PROBED_CELLS = 5000


@dataclass(frozen=True, eq=False)
class Numbers:
    """What cells say as numbers, before a decimal mark is settled for their column."""

    values: np.ndarray  # NaN for words and missing cells; 1,234 and 1.234 are both 1.234
    traits: np.ndarray
    units: np.ndarray | None = None  # "%", a currency or ""; None if no cell has one

    def __getitem__(self, rows: slice | np.ndarray) -> Self:
        units = None if self.units is None else self.units[rows]
        return type(self)(self.values[rows], self.traits[rows], units)

    def having(self, traits: int) -> np.ndarray:
        return (self.traits & traits) != 0

    @cached_property
    def any_traits(self) -> int:
        return int(np.bitwise_or.reduce(self.traits, initial=0))

    def read(self, decimal: DecimalMark | None) -> tuple[np.ndarray, np.ndarray]:
        """Floats, and a mask of the cells that are no number or, without `decimal`, may be two."""
        if not self.any_traits & DOUBTFUL:
            return self.values.copy(), self.having(WORD)
        if decimal is None:
            unreadable = self.having(WORD | COMMA_OR_GROUP)
            return np.where(unreadable, np.nan, self.values), unreadable
        values = self.values.copy()
        grouped = self.having(COMMA_OR_GROUP if decimal == "." else POINT_OR_GROUP)
        values[grouped] = (values[grouped] * 1000).round(2)
        return values, self.having(WORD)


def evident_mark(traits: int) -> DecimalMark | None:
    """The mark of the numbers that can be read in one way only, if they agree."""
    marks: dict[int, DecimalMark] = {POINT: ".", COMMA: ","}
    return marks.get(traits & (POINT | COMMA))


def parse_numbers(cells: pd.Series, decimal: DecimalMark | None) -> tuple[np.ndarray, np.ndarray]:
    """Floats, NaN where a cell is missing; and a mask of the cells that are no numbers."""
    if types.is_numeric_dtype(cells):
        return cells.to_numpy(np.float64, na_value=np.nan, copy=True), np.zeros(len(cells), bool)
    return scan_numbers(cells).read(decimal)


def parse_number(cell: object, decimal: DecimalMark | None) -> float | None:
    """NaN if the cell is missing, and None if it is no number or could be two."""
    value, traits, _ = _scan_cell(cell)
    if traits & WORD or (traits & COMMA_OR_GROUP and decimal is None):
        return None
    is_grouped = traits & (POINT_OR_GROUP if decimal == "," else COMMA_OR_GROUP)
    return round(value * 1000, 2) if is_grouped else value


def find_decimal_mark(rows: pd.DataFrame) -> DecimalMark | None:
    """The evident mark of a sample of the cells."""
    step = max(1, rows.size // _PROBED_CELLS)
    probe = rows.iloc[::step].to_numpy(object).ravel()[: 4 * _PROBED_CELLS]
    return evident_mark(scan_numbers(pd.Series(probe, dtype=object)).any_traits)


def scan_numbers(cells: pd.Series) -> Numbers:
    """For cells of any dtype. Durations are in seconds."""
    if isinstance(cells.dtype, pd.CategoricalDtype):
        levels = pd.Series([*cells.cat.categories, None], dtype=object)
        return scan_numbers(levels)[cells.cat.codes.to_numpy()]
    if types.is_timedelta64_dtype(cells):
        cells = cells.dt.total_seconds()
    if types.is_numeric_dtype(cells):
        values = cells.to_numpy(np.float64, na_value=np.nan)
        return Numbers(values, np.broadcast_to(np.uint8(TYPED), len(cells)))
    if types.is_datetime64_any_dtype(cells):
        return Numbers(np.full(len(cells), np.nan), cells.notna().to_numpy() * np.uint8(WORD))
    if types.infer_dtype(cells) == "string":
        text = pa.array(cells, pa.large_string(), from_pandas=True)
        return _scan_text(text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text)
    objects = cells.to_numpy(object)
    is_text = np.fromiter((isinstance(cell, str) for cell in objects), bool, len(objects))
    numbers = _scan_text(pa.array(np.where(is_text, objects, None), pa.large_string()))
    typed = ~is_text & pd.notna(objects)
    others = _scan_each(objects[typed].tolist())
    numbers.values[typed], numbers.traits[typed] = others.values, others.traits | TYPED
    return numbers


def _scan_text(text: pa.Array) -> Numbers:
    if 2 * len(text[:_PROBED_CELLS].unique()) > min(len(text), _PROBED_CELLS):
        return _scan_distinct(text)
    encoded = pc.dictionary_encode(text, null_encoding="encode")
    return _scan_distinct(encoded.dictionary)[np.asarray(encoded.indices)]


def _scan_distinct(text: pa.Array) -> Numbers:
    text = pc.ascii_trim_whitespace(text)
    offsets = np.frombuffer(text.buffers()[1], np.int64, len(text) + 1, 8 * text.offset)
    starts, ends = offsets[:-1], offsets[1:]
    written = (text.buffers()[2] or pa.py_buffer(b"")).to_pybytes() + b"\0\0"
    classes = np.frombuffer(written.translate(_BYTE_CLASSES), np.uint8)
    held = np.bitwise_or.reduceat(classes, offsets)[:-1] * (ends > starts)
    is_plain = (held & (_DIGIT | WORD) == _DIGIT) & np.asarray(text.is_valid())
    try:
        plain = _as_floats(text, is_plain, held)
    except pa.ArrowInvalid:  # such as 2021-03-04 or 1,234.5
        is_plain &= np.asarray(pc.match_substring_regex(text, _PLAIN).fill_null(False))
        plain = _as_floats(text, is_plain, held)

    values, traits = np.full(len(text), np.nan), (held & (POINT | COMMA)) * is_plain
    values[is_plain] = plain
    # Patterns are slow, so this one gets only the cells that could match it.
    has_three_places = classes[np.maximum(ends - 4, starts)] & traits > 0
    short = np.flatnonzero(has_three_places & (ends - starts <= len("-123.456")))
    doubtful = pc.match_substring_regex(text.take(short), f"^{EITHER_WAY.pattern}$")
    traits[short[np.asarray(doubtful)]] <<= 2
    has_zero = np.frombuffer(written, np.uint8)[starts] == ord("0")
    traits[is_plain & has_zero & (classes[starts + 1] == _DIGIT) & (ends - starts > 1)] |= CODE
    left = ~is_plain & np.asarray(text.is_valid())
    if left.sum() > _PROBED_CELLS:  # prose and identifiers are spared a scan in Python
        traits[left] = WORD
        left &= np.asarray(pc.match_substring_regex(text, _COULD_BE_NO_WORD).fill_null(False))
    others, units = _scan_by_shape(text.filter(left)), None
    values[left], traits[left] = others.values, others.traits
    if others.units is not None:
        units = np.full(len(text), "", dtype=object)
        units[left] = others.units
    return Numbers(values, traits, units)


def _as_floats(text: pa.Array, chosen: np.ndarray, held: np.ndarray) -> np.ndarray:
    plain = text if chosen.all() else text.filter(chosen)
    if (held[chosen] & COMMA).any():
        plain = pc.replace_substring(plain, ",", ".")
    return np.asarray(plain.cast(pa.float64()))


def _scan_by_shape(text: pa.Array) -> Numbers:
    """A million prices have few shapes, such as $1,110.11, and a shape tells all but the digits."""
    shapes = pc.replace_substring_regex(text, "[2-9]", "1")
    encoded = pc.dictionary_encode(shapes)
    numbers = _scan_each(encoded.dictionary.to_pylist())[np.asarray(encoded.indices)]
    left = ~np.isnan(numbers.values) & (numbers.values != 0)
    simple = left & np.asarray(pc.match_substring_regex(text, _ONE_RUN))
    digits, of_shape = (
        np.asarray(pc.replace_substring_regex(each.filter(simple), r"\D+", "").cast(pa.float64()))
        for each in (text, shapes)
    )
    numbers.values[simple] = digits / (of_shape / numbers.values[simple]).round()
    left &= ~simple
    numbers.values[left] = _scan_each(text.filter(left).to_pylist()).values
    return numbers


def _scan_each(cells: list) -> Numbers:
    found = np.array(list(map(_scan_cell, cells)), dtype="f8,u1,O")
    values, traits, units = found["f0"], found["f1"], found["f2"]
    return Numbers(values, traits, units if (traits & UNIT).any() else None)


def _scan_cell(cell: object) -> tuple[float, int, str]:
    """The value, the traits and the unit."""
    if isinstance(cell, float | np.floating | Decimal | np.bool_):
        return float(cell), 0, ""
    if isinstance(cell, int):
        return float(cell) if cell.bit_length() < 1024 else np.inf, 0, ""
    if isinstance(cell, timedelta):
        return cell.total_seconds(), 0, ""
    text = unicodedata.normalize("NFKC", str(cell)).strip().lower()
    if text in NO_NUMBER or _SPREADSHEET_ERROR.fullmatch(text):
        return np.nan, 0, ""
    text = text.replace("−", "-").replace("+/-", "±").partition("±")[0].rstrip()
    if not (match := _NUMBER.fullmatch(text)):
        return np.nan, WORD, ""
    opening, symbol, currency, inner, digits, exponent, after, suffix, closing = match.groups("")
    sign, digits = _SIGNS.get(opening + inner + after + closing), digits.rstrip()
    units = {_SAME_UNITS.get(unit, unit) for unit in (symbol, currency, suffix) if unit}
    if sign and digits[0] in "i∞":
        return sign * np.inf, 0, ""
    marks = [mark for mark, notation in _NOTATIONS.items() if notation.fullmatch(digits)]
    if not sign or not marks or len(units) > 1:
        return np.nan, WORD, ""

    unit = "".join(units)
    if len(marks) == 1:
        traits = POINT if marks == ["."] else COMMA
    else:
        traits = POINT_OR_GROUP if "." in digits else COMMA_OR_GROUP if "," in digits else 0
    digits = digits.translate(_UNGROUP["," if traits & (COMMA | COMMA_OR_GROUP) else "."])
    # Moving the point in the text makes 85.3% the very same float as 0.853.
    value = sign * float(f"{digits}e{int(exponent or 0) - 2 * (unit == '%')}")
    return value, traits | (UNIT if unit else 0), unit
