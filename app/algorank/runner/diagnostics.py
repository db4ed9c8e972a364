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
_FEWEST_SUBJECTS = 10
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
    rows = _sample(problem)
    identifiers = [name for name, kind in problem.kinds.items() if kind in ("id", "text")]
    names = [*problem.X.columns, *identifiers]
    table = pd.concat([problem.X.iloc[rows], problem.left_out[identifiers].iloc[rows]], axis=1)
    values, nominal = _as_numbers(table)
    y = problem.y.iloc[rows].to_numpy()
    target = pd.factorize(y)[0] if problem.task == "classification" else rankdata(y)
    found = _compare_neighbours(values, nominal, target, problem.task)
    thinning = len(problem.y) / len(rows)  # a sample parts most rows from their repeats

    notes, subject = [], None
    if problem.groups is None:
        could_name = (nominal | ~(values > np.floor(values)).any(axis=1)) & (
            found.levels >= _FEWEST_SUBJECTS
        )
        repeats = could_name & (found.equal_pairs * thinning >= _MANY_REPEATS * len(rows))
        subject, note = _find_subject(problem, names, repeats, nominal, found, target)
        used = problem.X.shape[1]
        could_be_twins = found.collision[:used].prod() * len(problem.y) > _CHANCE_OF_A_TWIN
        if note:
            notes.append(note)
        elif not could_be_twins and _has_copies(values[:used], thinning) and problem.times is None:
            notes.append(
                "Many rows are exact copies of others, so a model is tested on rows that it has "
                "learnt, and its score may flatter. Delete the copies, or name a column that they "
                "share with --groups."
            )

    telling = {names[at] for at in np.flatnonzero(found.tell_target)}
    outputs = problem.schema.outputs
    if leaks := [name for name in outputs if name != subject and telling & set(outputs[name])]:
        which = "The column" if len(leaks) == 1 else "Each of the columns"
        notes.append(
            f"{which} {quote_names(leaks)} alone gives {problem.y.name!r} away. If it is not known "
            "at the time of a prediction, that is a leak: delete it."
        )
    return notes


def _find_subject(
    problem: Problem,
    names: list[str],
    repeats: np.ndarray,
    nominal: np.ndarray,
    found: _Neighbours,
    target: np.ndarray,
) -> tuple[str | None, str | None]:
    """The column that most likely names whom the rows are about, and the warning."""
    kinds = problem.kinds
    classes = target.max() + 1 if problem.task == "classification" else 0
    # One that is as coarse as the target, or in its order, is the target by another name.
    has_one_label = found.equal_ones_agree & (found.levels > 2 * classes)
    suspects = []
    for at in np.flatnonzero(repeats):
        kind, is_named = kinds.get(names[at]), bool(_SUBJECT.search(name_words(names[at])))
        is_code = kind == "nominal" or (kind == "numeric" and not found.tell_target[at])
        if (is_named and kind and problem.times is None) or (
            has_one_label[at] and (is_named or is_code)
        ):
            suspects.append((has_one_label[at], is_named, nominal[at], found.levels[at], -at))
    if not suspects:
        return None, None
    at = -max(suspects)[-1]
    name = names[at]
    sign = (
        f"Rows with the same {name!r} have the same {problem.y.name!r}, so it gives the target away"
        if has_one_label[at]
        else f"The identifier {name!r} repeats"
    )
    return name if has_one_label[at] else None, (
        f"{sign}. If the model is to predict for new values of it, the score flatters: "
        f"use --groups {shlex.quote(name)}."
    )


def _sample(problem: Problem) -> np.ndarray:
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


def _has_copies(values: np.ndarray, thinning: float) -> bool:
    rows = pd.Series([row.tobytes() for row in np.ascontiguousarray(values.T)])
    copies = rows[rows.duplicated()]
    originals = copies.nunique()
    return originals >= 5 and len(copies) + originals * (thinning - 1) >= _MANY_REPEATS * len(rows)
