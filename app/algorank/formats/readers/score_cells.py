"""Scores as people write them into a table, and the range that their metric allows."""

import re

import numpy as np
import pandas as pd

from algorank.core.metrics import Metric, find_metric, is_generic
from algorank.formats.readers.metrics import in_range, looks_like_score
from algorank.formats.source import Source
from algorank.formats.tables.cells import (
    find_errors,
    find_numbers,
    holds_numbers,
    is_prose,
    relabel,
)
from algorank.formats.tables.table import Table

# Bold type in Markdown or LaTeX, and the marks of footnotes and of significance.
_EMPHASIS = re.compile(r"\\(?:textbf|mathbf|underline|bf)\b|[*†‡•◦∘↑↓${}]|\\(?=%)")
# A spread, an interval or a rank after the score. A percent sign at its end is for both.
_SPREAD = r"(?:±|\+/?-|\\pm)\s*[\d.,]+(?:e-?\d+)?"
_ASIDE = re.compile(
    rf"\(?([^±(\[]*?[\d%])\s*(?:{_SPREAD}\s*(%?)\)?|[(\[][-±+\d.,;%–\s]+[)\]])\s*(%?)"
)
_PERCENT = re.compile(r"(?i)%|percent|\bpct\b")


def find_scores(table: Table, cells: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """As `find_numbers`, but `**0.81**` and `0.81 (0.02)` are 0.81, and `#REF!` is unreadable."""
    scores, unreadable = find_numbers(table, cells)
    if pd.api.types.is_numeric_dtype(cells):
        return scores, unreadable
    text = cells.astype("str")
    if (is_marked := unreadable | text.str.endswith(("%", "% ")).to_numpy()).any():
        bare = relabel(text[is_marked], _without_marks)
        scores[is_marked], unreadable[is_marked] = find_numbers(table, bare)
    if (is_negative := scores < 0).any():  # only accountants put the minus last
        unreadable[is_negative] = text[is_negative].str.rstrip().str.endswith("-")
    unreadable |= find_errors(cells, scores)
    return np.where(unreadable, np.nan, scores), unreadable


def holds_scores(table: Table, column: str) -> bool:
    """A column that is named like a score stays one, however many of its cells are mistyped."""
    if holds_numbers(table, column):
        return True
    cells = table.head[column].iloc[:200]
    if looks_like_score(column):
        return not is_prose(cells.to_numpy(object))
    scores, unreadable = find_scores(table, cells)
    return bool(np.isfinite(scores).sum() > unreadable.sum())


def _without_marks(text: str) -> str:
    bare = _EMPHASIS.sub("", text).strip()
    if match := _ASIDE.fullmatch(bare):
        return match[1] if "%" in match[1] else match[1] + (match[2] or match[3])
    return bare or text


def bounded_metric(source: Source) -> Metric | None:
    """The metric whose range the scores must keep. An export holds what was stored, as it was."""
    name = source.options.metric or source.metric
    metric = find_metric(name) if name and not _PERCENT.search(name) else None
    is_as_known = metric and source.options.direction in (None, metric.direction)
    return metric if is_as_known and not (source.exported or source.has_own_scale()) else None


def as_shares(table: Table, source: Source, cells: pd.Series, scores: np.ndarray) -> np.ndarray:
    """Under the header `Accuracy (%)`, 85 is 0.85, unless a spreadsheet has made it so already."""
    column = str(cells.name)
    if not _PERCENT.search(column) or source.options.percent:
        return scores
    main, own = bounded_metric(source), find_metric(_PERCENT.sub("", column))
    metric = main if is_generic(column) else main and own
    if not metric or metric.high != 1:
        return scores
    if not (find_scores(table, table.head[column])[0] > 1).any():
        return scores
    source.understood["unit"] = f"{column} is divided by 100"
    return np.where(has_percent_sign(cells), scores, from_percent(scores))


def has_percent_sign(cells: pd.Series) -> np.ndarray:
    return cells.astype("str").str.contains("%", regex=False).to_numpy()


def from_percent(scores: np.ndarray) -> np.ndarray:
    return (scores / 100).round(15)  # so that 85.3 gives the very same float as 0.853


def is_outside(scores: np.ndarray, metric: Metric) -> np.ndarray:
    return ~in_range(scores, metric) & np.isfinite(scores)


def out_of_range(scores: np.ndarray, metric: Metric) -> str:
    """The problem for `Table.refuse`, with the option that would make all of `scores` fit."""
    span = f"from {metric.low:g} to {metric.high:g}"
    if np.isinf(metric.low) or np.isinf(metric.high):
        span = f"at least {metric.low:g}" if np.isinf(metric.high) else f"at most {metric.high:g}"
    remedy = ""
    if not is_outside(-scores, metric).any():
        remedy = " or, if the file has the opposite sign, set negated"
    elif not is_outside(scores / 100, metric).any() and np.nanmedian(scores) > 1:
        remedy = " or, if all scores are percentages, set percent"
    return f"{{}} is out of range, since {metric.name} is {span}. Correct the cell{remedy}."
