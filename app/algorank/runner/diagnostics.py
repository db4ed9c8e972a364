"""Signs that a cross-validated score will flatter: a leak, repeated subjects or repeated rows.

One measure serves for the first two. With the rows sorted by a column, neighbours have about as
different targets as any two rows, unless that column tells the target.
"""

import re
import shlex
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from algorank.errors import quote_names
from algorank.metafeatures.problem import Problem
from algorank.tabular.names import name_words

_SAMPLED_CELLS, _SAMPLED_ROWS = 400_000, (100, 20_000)
_ROWS_SEARCHED_FOR_CLASSES = 100_000
# A column tells the target where neighbours differ by at most this share of what chance gives.
_TELLING = {"classification": 0.04, "regression": 0.005}
_EVIDENCE = 12  # differences that chance would give, before their absence counts
_FEWEST_SUBJECTS, _FEWEST_ORIGINALS = 10, 5
_MANY_REPEATS = 0.05  # of the rows
_CHANCE_OF_A_TWIN = 0.001  # above which rows of a few coarse columns may well be equal
_SUBJECT = re.compile(
    r"^id\b|\b(id|uid|uuid)$|^(subject|patient|participant|person|customer|client|user|account"
    r"|household|speaker|device)( ?(id|no|nr|number|code|key|name))?$"
)


@dataclass(frozen=True, eq=False)
class _Neighbours:
    """Of the sampled rows in the order of each column. Every field has one entry for each."""

    levels: np.ndarray
    equal_pairs: np.ndarray
    tell_target: np.ndarray
    equal_ones_agree: np.ndarray  # rows with the same value have the same target
    collision: np.ndarray  # the chance that two rows have the same value


def diagnose(problem: Problem) -> list[str]:
    """Warnings for the user. They come from a sample, so that a table of any size is quick."""
    sample, notes, target = _Sample(problem), [], problem.y.name
    telling = {sample.names[at] for at in np.flatnonzero(sample.found.tell_target)}
    if problem.groups is None and (subject := sample.find_subject()):
        name, has_one_label = subject
        sign = f"The identifier {name!r} repeats"
        if has_one_label:
            sign = f"Rows with the same {name!r} have the same {target!r}, which it thus gives away"
            telling.discard(name)
        notes.append(
            f"{sign}. If the model is to predict for new values of it, the score flatters: "
            f"use --groups {shlex.quote(name)}."
        )
    elif problem.groups is None and problem.times is None and sample.has_copies():
        notes.append(
            "Many rows are exact copies of others, so a model is tested on rows that it has "
            "learnt, and its score may flatter. Delete the copies, or name a column that they "
            "share with --groups."
        )
    if leaks := [name for name, made in problem.schema.outputs.items() if telling & set(made)]:
        which = "The column" if len(leaks) == 1 else "Each of the columns"
        notes.append(
            f"{which} {quote_names(leaks)} alone gives {target!r} away. If it is not known at the "
            "time of a prediction, that is a leak: delete it."
        )
    return notes


class _Sample:
    """Some rows of the columns of `X`, and then of the identifiers that it leaves out."""

    def __init__(self, problem: Problem) -> None:
        rows, self._problem, self._kinds = _choose_rows(problem), problem, problem.kinds
        others = [name for name, kind in self._kinds.items() if kind in ("id", "text")]
        self.names = [*problem.X.columns, *others]
        table = pd.concat([problem.X.iloc[rows], problem.left_out[others].iloc[rows]], axis=1)
        self._values, self._nominal = _as_numbers(table)
        y, classifies = problem.y.iloc[rows].to_numpy(), problem.task == "classification"
        target = pd.factorize(y)[0] if classifies else rankdata(y)
        self._classes = target.max() + 1 if classifies else 0
        self.found = _compare_neighbours(self._values, self._nominal, target, problem.task)
        self._thinning = len(problem.y) / len(rows)  # a sample parts most rows from their repeats
        self._many = _MANY_REPEATS * len(rows)

    def find_subject(self) -> tuple[str, bool] | None:
        """The column that most likely names whom the rows are about, and if each has one label."""
        found, has_fractions = self.found, (self._values > np.floor(self._values)).any(axis=1)
        repeat = (found.levels >= _FEWEST_SUBJECTS) & (
            found.equal_pairs * self._thinning >= self._many
        )
        suspects = []
        for at in np.flatnonzero(repeat & ~has_fractions):
            name = self.names[at]
            kind = self._kinds.get(name)  # None for a feature
            is_named = bool(kind and _SUBJECT.search(name_words(name)))
            # A column as coarse as the target, or in its order, is the target by another name.
            is_code = kind == "nominal" or (kind == "numeric" and not found.tell_target[at])
            one_label = bool(found.equal_ones_agree[at] and found.levels[at] > 2 * self._classes)
            if (is_named or is_code) if one_label else (is_named and self._problem.times is None):
                suspects.append((one_label, is_named, self._nominal[at], found.levels[at], name))
        return (max(suspects)[-1], max(suspects)[0]) if suspects else None

    def has_copies(self) -> bool:
        total, used = self._problem.X.shape
        if self.found.collision[:used].prod() * total > _CHANCE_OF_A_TWIN:
            return False
        rows = pd.Series([row.tobytes() for row in np.ascontiguousarray(self._values[:used].T)])
        copies = rows[rows.duplicated()]
        originals = copies.nunique()
        in_all_rows = len(copies) + originals * (self._thinning - 1)
        return originals >= _FEWEST_ORIGINALS and in_all_rows >= self._many


def _choose_rows(problem: Problem) -> np.ndarray:
    """Rows in random order, among which no class crowds out the rare ones."""
    rng, total = np.random.default_rng(0), len(problem.y)
    size = int(np.clip(_SAMPLED_CELLS / problem.X.shape[1], *_SAMPLED_ROWS))
    rows = rng.choice(total, min(total, _ROWS_SEARCHED_FOR_CLASSES), replace=False)
    if problem.task == "classification" and len(rows) > size:
        classes = pd.Series(pd.factorize(problem.y.iloc[rows])[0])
        is_late = classes.groupby(classes).cumcount() >= size // (10 * classes.nunique())
        rows = rows[np.argsort(is_late.to_numpy(), kind="stable")]
    return rng.permutation(rows[:size])


def _as_numbers(table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """A row of floats for each column, with NaN for a gap; and which columns are nominal."""
    table = pd.DataFrame(table)
    nominal = np.array([isinstance(dtype, pd.CategoricalDtype) for dtype in table.dtypes])
    values = np.empty(table.shape[::-1])
    values[~nominal] = table.loc[:, ~nominal].to_numpy(np.float64).T
    for at, (_, column) in zip(np.flatnonzero(nominal), table.loc[:, nominal].items(), strict=True):
        values[at] = np.where(column.array.codes < 0, np.nan, column.array.codes)
    return values, nominal


def _compare_neighbours(
    values: np.ndarray, nominal: np.ndarray, target: np.ndarray, task: str
) -> _Neighbours:
    """`target` holds the codes of classes, or the ranks of quantities."""
    rows = len(target)
    order = np.argsort(values, axis=1, kind="stable")  # gaps come last, and equal nothing
    is_equal = np.diff(np.take_along_axis(values, order, axis=1), axis=1) == 0
    steps = np.diff(target[order], axis=1)
    if task == "classification":
        shares = np.bincount(target) / rows
        differences, by_chance, unavoidable = (
            steps != 0,
            float(1 - shares @ shares),
            len(shares) - 1,
        )
    else:
        differences, by_chance, unavoidable = steps**2 / max(2 * target.var(), 1), 1.0, 0

    def are_few(observed: np.ndarray, expected: np.ndarray | float) -> np.ndarray:
        return (observed <= _TELLING[task] * expected) & (expected >= _EVIDENCE)

    pairs, levels = is_equal.sum(axis=1), rows - is_equal.sum(axis=1)
    among_equals = (differences * is_equal).sum(axis=1)
    between_levels = differences.sum(axis=1) - among_equals - unavoidable
    # Without this, any number that is constant for each subject would seem to tell its label.
    has_order = (levels < _FEWEST_SUBJECTS) | (between_levels < by_chance * levels / 4)
    run = np.cumsum(is_equal, axis=1)
    earlier_equals = run - np.maximum.accumulate(run * ~is_equal, axis=1)
    return _Neighbours(
        levels,
        pairs,
        are_few(among_equals + between_levels, by_chance * (rows - 1) - unavoidable)
        & (nominal | has_order),
        are_few(among_equals, by_chance * pairs),
        (earlier_equals.sum(axis=1) + 1) / (rows * (rows - 1) / 2),
    )
