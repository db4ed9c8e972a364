"""Numbers the runs of one test, so that none takes the place of another."""

import re
import zlib
from collections.abc import Iterable

import numpy as np
import pandas as pd

from algorank.contract.common import INT32_MAX
from algorank.core.run_numbers import MAX_RUN_NUMBER, RUN_NUMBER_SHIFT
from algorank.formats.source import Source
from algorank.formats.tables.table import Table
from algorank.records import RESULT_KEY

_TEST = [name for name in RESULT_KEY if name != "repetition"]


def own_numbers(ids: pd.Series) -> pd.Series:
    """Each whole number itself, a hash of any other label, and 1 where there is none."""
    numbers = [
        int(float(label)) if _is_whole(label) else zlib.crc32(label.encode()) & INT32_MAX
        for label in ids.cat.categories
    ]
    return pd.Series(np.array([*numbers, 1])[ids.cat.codes], ids.index)


def number_runs(ids: pd.Series, results: pd.DataFrame) -> np.ndarray:
    """Repetitions from run ids. Every file has a run 0, so such a run is known by its outcome too.

    The numbers are stored, and the same run must get the same one in every later release.
    """
    numbers = own_numbers(ids).to_numpy()
    parts = [results[name].to_numpy(np.float64, na_value=-1) for name in ("fold", "sample_size")]
    with np.errstate(over="ignore"):  # the last digits depend on the kind of file
        measured = results[["score", "runtime"]].fillna(-1).to_numpy(np.float32) + np.float32(0)
    outcomes = _mixed([*parts, *measured.view(np.int32).T]) % INT32_MAX
    if results[["fold", "sample_size"]].notna().any(axis=None):  # a run has several rows
        runs = [results["dataset"].array, results["algorithm"].array, numbers]
        outcomes = pd.Series(outcomes).groupby(runs).transform("sum").to_numpy()
    is_whole = np.array([*map(_is_whole, ids.cat.categories), False])[ids.cat.codes]
    marked = _further_numbers(numbers, outcomes)
    in_order = ((numbers + 1) << RUN_NUMBER_SHIFT) + marked % 2**RUN_NUMBER_SHIFT
    return np.where(is_whole, np.where(numbers <= MAX_RUN_NUMBER, in_order, marked), numbers)


def count_reruns(found: pd.DataFrame) -> np.ndarray:
    """Number the results that have no run id, but are the same test, 1, 2, 3."""
    same = [name for name in _TEST if name in found]
    return found.groupby(same, dropna=False, observed=True).cumcount().to_numpy() + 1


class Repeats:
    """Makes each result that has the key of an earlier one a further repetition.

    Where the table numbers its runs, an exact copy is the same run again. It remembers 8 bytes of
    each result.
    """

    def __init__(self, table: Table, source: Source, *, are_numbered: bool = True) -> None:
        self._table, self._source, self._are_numbered = table, source, are_numbered
        self._seen: list[np.ndarray] = []  # sorted hashes, each array much shorter than the last

    def separate(self, results: pd.DataFrame) -> pd.DataFrame:
        counts = self._count_earlier(results)
        if not counts.any():
            return results
        places, numbers = results["score"].rename(None), results["repetition"].to_numpy()
        is_copy = results.duplicated().to_numpy() & self._are_numbered
        reason = "left out, since it is a copy of an earlier row."
        self._source.leave_out_rows(self._table, places, is_copy, reason)
        warning = "an earlier row has the same test, so this one counts as a further repetition."
        self._source.warn_rows(self._table, places, (counts > 0) & ~is_copy, warning)
        further = _further_numbers(numbers, counts) if self._are_numbered else counts + 1
        return results.assign(repetition=np.where(counts, further, numbers))[~is_copy]

    def _count_earlier(self, results: pd.DataFrame) -> np.ndarray:
        keys = _hash_keys(results)
        ordered = np.sort(keys)
        counts = np.zeros(len(keys), np.int64)
        if (ordered[1:] == ordered[:-1]).any():
            counts += pd.Series(keys).groupby(keys).cumcount().to_numpy()
        for seen in self._seen:
            if (seen.take(seen.searchsorted(ordered), mode="clip") == ordered).any():
                counts += seen.searchsorted(keys, "right") - seen.searchsorted(keys)
        while self._seen and len(self._seen[-1]) < 2 * len(ordered):
            ordered = np.concatenate([self._seen.pop(), ordered])
            ordered.sort(kind="stable")  # which merges two sorted runs
        if len(ordered):
            self._seen.append(ordered)
        return counts


def _hash_keys(results: pd.DataFrame) -> np.ndarray:
    """Several times as fast as `pd.util.hash_pandas_object`, since each name is hashed once."""
    keys = np.zeros(len(results), np.int64)
    for name, factor in zip(RESULT_KEY, _FACTORS, strict=True):
        values = results[name].array
        if isinstance(values, pd.Categorical):
            hashes = np.fromiter(map(hash, values.categories.tolist()), np.int64)
            keys += (hashes * factor)[values.codes]
        else:
            keys += values.to_numpy(np.int64, na_value=-1) * factor
    return keys


def _further_numbers(numbers: np.ndarray, marks: np.ndarray) -> np.ndarray:
    """Another repetition for each pair of a repetition and a mark."""
    return (_mixed([numbers, marks]) & INT32_MAX).astype(np.int64)


def _is_whole(label: str) -> bool:
    return bool(re.fullmatch(r"[0-9]{1,10}(\.0*)?", label)) and float(label) <= INT32_MAX


def _mixed(columns: Iterable[np.ndarray]) -> np.ndarray:
    """A hash of each row, by SplitMix64. pandas does not promise to keep its own."""
    state = np.zeros(1, np.uint64)
    for column in columns:
        state = state + column.astype(np.int64).view(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
        state = (state ^ (state >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
        state = (state ^ (state >> 27)) * np.uint64(0x94D049BB133111EB)
        state ^= state >> 31
    return state


# Odd and without a pattern, so that two keys have one sum only by a chance of 1 in 2**63.
_FACTORS = _mixed([np.arange(len(RESULT_KEY))]).view(np.int64) | 1
