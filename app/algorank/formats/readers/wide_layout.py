"""Whether a table is wide, and which way it runs."""

import re

import numpy as np

from algorank.core.metrics import find_metric
from algorank.errors import InvalidInput, quote_names
from algorank.formats.options import ImportOptions
from algorank.formats.readers import headers, vocabulary
from algorank.formats.readers.metrics import looks_like_score
from algorank.formats.readers.score_cells import is_outside
from algorank.formats.readers.summaries import read_heading
from algorank.formats.readers.wide_columns import PROBED_ROWS, are_whole, first_numbers, names_id
from algorank.formats.tables.cells import as_text, is_prose
from algorank.formats.tables.table import Table

_PROBED_COLUMNS = 50
_NOT_A_DATASET = re.compile(
    r"(?i)(fold|split|cv|seed|run|rep|param|config)s?([\W\d_]|$)|"
    r"(lr|learning.?rate|(max.)?depth|c|alpha|gamma|eta|lambda|dropout|epochs)$"
)
_ALIKE = 1.5  # the scores of one dataset mostly lie within this factor, and its metafeatures do not


def runs_down(table: Table, key: str | None, options: ImportOptions) -> str:
    """What the column `key` names: each row's dataset or its algorithm.

    A corner may label either side, so names that are plainly those of algorithms weigh more.
    """
    if key is None or options.dataset_column:
        return "dataset"
    names = [as_text(cell) for cell in table.head[key].iloc[:PROBED_ROWS].dropna().unique()]
    down = sum(map(vocabulary.names_algorithm, names))
    across = sum(vocabulary.names_algorithm(c) for c in table.named[:_PROBED_COLUMNS] if c != key)
    if down >= 2 and 2 * down >= len(names) and not across:
        return "algorithm"
    if across >= 2 and not down:
        return "dataset"
    is_algorithm = headers.suits(re.split(r"[\\/]", key)[0], "algorithm")
    return "algorithm" if is_algorithm else "dataset"


def has_models_down_the_rows(table: Table, options: ImportOptions) -> bool:
    """Whether a table with a column of algorithms has a column for each dataset."""
    is_long = options.dataset or options.dataset_column or options.score_column
    if is_long or options.algorithm_columns or headers.has_role(table, "dataset"):
        return False
    columns = [c for c in _plain_columns(table) if not headers.suits(c, "algorithm")]
    numbers = [column for column in columns if _may_hold_scores(table, column)]
    if not numbers or any(_is_measure(c, options) or _NOT_A_DATASET.match(c) for c in numbers):
        return False
    matrix = first_numbers(table, numbers)
    has_counts = any(are_whole(column) and (column > 1).any() for column in matrix.T)
    if has_counts and not are_whole(matrix):  # parameters, it may be
        return False
    model = next(column for column in table.named if headers.suits(column, "algorithm"))
    has_reruns = headers.has_role(table, "fold") or headers.has_role(table, "repetition")
    has_labels = len(numbers) < len(columns)  # one of them may name the dataset
    repeats = table.head[model].dropna().duplicated().any()
    return not (has_labels and (len(numbers) == 1 or (repeats and not has_reruns)))


def has_scores_across(table: Table, options: ImportOptions) -> bool:
    """Whether the header plainly names algorithms, whatever else stands beside them."""
    columns = _plain_columns(table)
    if options.score_column or any(_is_measure(column, options) for column in columns):
        return False
    named = [c for c in columns if vocabulary.names_algorithm(c) and _may_hold_scores(table, c)]
    return len(named) >= 2 and 3 * len(named) > len(columns)


def has_scores_beside_metafeatures(table: Table, options: ImportOptions) -> bool:
    """For a table with a column such as `Rows`: whether the unknown ones are algorithms."""
    others = [column for column in _plain_columns(table) if _may_hold_scores(table, column)]
    known = [c for c in others if vocabulary.names_algorithm(c) and "landmark" not in c.lower()]
    qualities = sum(map(vocabulary.is_quality, table.named))
    if not others or qualities > 2 * len(others):
        return False
    if known:
        return True
    matrix, metric = first_numbers(table, others), find_metric(options.metric or "")
    are_unfit = metric is not None and is_outside(matrix, metric).any(axis=0).mean() > 0.5
    if qualities and (are_unfit or are_whole(matrix)):
        return False
    filled = abs(matrix[np.isfinite(matrix).sum(axis=1) > 1])
    if len(filled) and np.mean(np.nanmax(filled, 1) <= _ALIKE * np.nanmin(filled, 1)) > 0.5:
        return True
    if qualities or are_unfit:
        return False
    raise InvalidInput(
        f"{table.name}: it is not clear whether {quote_names(others)} are algorithms or "
        "metafeatures. Set format to wide or to metafeatures."
    )


def _plain_columns(table: Table) -> list[str]:
    """Of the first columns, those whose names suggest no special part."""
    roles = ("dataset", "runtime", "status", "repetition", "fold")
    return [
        column
        for column in table.named[:_PROBED_COLUMNS]
        if not (read_heading(column) or vocabulary.is_remark(column) or names_id(column))
        and not any(headers.suits(column, role) for role in roles)
    ]


def _may_hold_scores(table: Table, column: str) -> bool:
    return not is_prose(table.head[column].to_numpy(object))


def _is_measure(column: str, options: ImportOptions) -> bool:
    return looks_like_score(column) or headers.key(column) == headers.key(options.metric or "?")
