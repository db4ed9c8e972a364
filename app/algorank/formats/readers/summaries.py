"""Tells a row or column that sums up the others from one that is merely called `mean` or `rank`.

A name only raises the suspicion. The numbers decide: they are the statistic that the name promises,
or they are of its kind, such as ranks beside accuracies. At the end of a table a heading needs less
proof, since a mean that was typed goes stale when rows are added.
"""

import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import groupby

import numpy as np
import pandas as pd

from algorank.core.metrics import find_metric, words
from algorank.formats.readers.headers import suits
from algorank.formats.readers.vocabulary import describes_data, is_row_number

_WORDS = {
    "mean": "mean means average averages avg ave geomean mittelwert durchschnitt moyenne media ø μ",
    "median": "median quartile",
    "total": "total totals subtotal sum overall all summary summe gesamt",
    "extreme": "best worst max min maximum minimum winner oracle vbs",
    "spread": "std stdev stddev stdv sd deviation var variance sem se stderr σ range spread iqr ci",
    "rank": "rank ranks ranking position place",
    "count": "win wins won ties losses wtl count",
    "difference": "diff difference delta δ gain improvement gap pvalue",
}
_KIND_OF = {word: kind for kind, spellings in _WORDS.items() for word in spellings.split()}
_FILLERS = (
    "standard dev geometric arithmetic harmonic weighted grand virtual single normalized friedman "
    "relative rel of over across per in vs to the number no num n times tie loss row column score "
    "scores result value dataset datasets algorithm algorithms model models method methods"
)
_SPELLINGS = [
    (re.compile(pattern), word)
    for pattern, word in [
        (r"(?i)\bw\W+[tdl]\W+[tdl]\b", " wtl "),
        (r"(?i)\bp\W?val(ue)?\b", " pvalue "),
        (r"(?i)\bst\W*dev|\bs\.d\.|±|\+/-", " std "),
        (r"^(25|50|75)%$", "quartile"),
        (r"[(\[][^=]*[)\]]|\d+\s*%", " "),
    ]
]
_LONGEST = 60
_ON_SCALE = {"mean", "median", "total", "extreme"}  # their numbers look like scores


@dataclass(frozen=True)
class Heading:
    """What a name suggests."""

    kinds: frozenset[str]
    is_phrase: bool  # `Avg. rank`
    is_capitalised: bool


@dataclass(frozen=True)
class Line:
    """A row or a column."""

    heading: Heading | None
    values: np.ndarray  # NaN where there is no number
    follows_gap: bool = False


def read_heading(name: str) -> Heading | None:
    """None unless every word fits a summary, so `best_first` and `mean_shift` are names."""
    if len(name) > _LONGEST:
        return None
    bare = name
    for pattern, word in _SPELLINGS:
        bare = pattern.sub(word, bare)
    parts = words(bare)
    kinds = {_KIND_OF[word] for word in parts if word in _KIND_OF}
    rest = [word for word in parts if word not in _KIND_OF and word not in _FILLERS.split()]
    if suits(name, "runtime"):
        kinds, parts = {"time"}, words(name)
    elif describes_data(name):
        kinds = {"count"}
    elif not kinds or (rest and not find_metric("_".join(rest))):
        return None
    return Heading(frozenset(kinds), len(parts) > 1 or name.endswith(":"), not name.islower())


def is_aside(column: str) -> bool:
    """Whether a column of a long table numbers its rows, or has the spread or rank of the score."""
    heading = read_heading(column)
    return is_row_number(column) or bool(heading and heading.kinds <= {"spread", "rank"})


def might_be_headings(names: pd.Index) -> np.ndarray:
    """A quick sieve, for a million names that were made from parameters or ids."""
    return ~np.asarray(names.str.contains(r"=|^[^(\[]*\d[^%]*$"))


def find_summaries(lines: Sequence[Line], across: int, *, are_datasets: bool) -> list[int]:
    """The positions of the lines that sum up others. A whole line has `across` cells."""
    ordinary = [line.values for line in lines if line.heading is None]
    found: list[int] = []
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # for empty cells
        for is_named, group in groupby(range(len(lines)), lambda at: bool(lines[at].heading)):
            run = list(group)
            if not is_named:
                continue
            suspects = {at: _Suspect(lines, at, ordinary, found, across) for at in run}
            proven = {at for at in run if suspects[at].is_proven()}
            is_last = run[-1] == len(lines) - 1
            if is_last or proven or run[0] == 0:
                proven |= {at for at in run if suspects[at].is_likely()}
            if is_last:
                # Algorithms are called `Mean` or `Average` far more often than datasets are.
                is_set_off = are_datasets and (bool(proven) or lines[run[0]].follows_gap)
                leeway = np.inf if is_set_off else 1.5 if are_datasets else 0.5
                proven |= {at for at in run if suspects[at].is_stale(leeway)}
            found += sorted(proven)
    return found


class _Suspect:
    """A line with a heading, beside the lines that it may sum up."""

    def __init__(
        self,
        lines: Sequence[Line],
        position: int,
        ordinary: list[np.ndarray],
        summaries: list[int],
        across: int,
    ) -> None:
        heading, values = lines[position].heading, lines[position].values
        assert heading is not None
        self._heading, self._kinds, self._across = heading, heading.kinds, across
        is_given = np.isfinite(values)
        self._values = values[is_given]
        above = [at for at in range(position) if at not in summaries]
        start = max([0, *summaries, *(at for at in above if lines[at].follows_gap)])
        groups = [
            ordinary,
            [lines[at].values for at in above],
            [lines[at].values for at in above if at >= start and not lines[at].heading],
        ]
        # All the others, those above it, and its own block.
        self._groups = [np.array(group)[:, is_given] for group in groups if group]
        self._has_peers = bool(ordinary) and bool(np.isfinite(self._groups[0]).any())
        self._is_label = heading.is_phrase or heading.is_capitalised

    def is_proven(self) -> bool:
        """Enough for any place in the table."""
        if not len(self._values):  # names of winners, or `3/1/0`
            return self._heading.is_phrase or not self._kinds & {"mean", "median"}
        if not self._has_peers:
            return False
        is_exact = len(self._values) > 1 and self._share_matched(least_peers=2) == 1
        return is_exact or (self._is_label and self._has_shape())

    def is_likely(self) -> bool:
        """Enough at either end of the table, or beside a summary."""
        return self._has_peers and (self._share_matched(least_peers=1) > 0.5 or self._has_shape())

    def is_stale(self, leeway: float) -> bool:
        """Enough at the end. `leeway` is in standard deviations of the other lines."""
        if not (self._has_peers and self._is_label):
            return self._is_label and not len(self._values)
        peers = self._groups[0]
        if not self._kinds & _ON_SCALE:
            return self._is_off_scale() or (self._heading.is_phrase and leeway > 1)
        room = leeway * np.nanstd(peers, axis=0)
        is_near = [abs(self._values - value) <= room for value in self._statistics(peers)]
        return leeway == np.inf or any(np.mean(near) >= 0.75 for near in is_near)

    def _share_matched(self, least_peers: int) -> float:
        """Of the values, those that are one statistic of one group of lines, once rounded."""
        decimals = max(-int(Decimal(f"{value:.6g}").as_tuple().exponent) for value in self._values)
        rounding = np.minimum(0.6 * 10.0**-decimals, np.maximum(abs(self._values) / 100, 0.005))
        shares = [
            np.mean(abs(self._values - statistic) <= rounding)
            for peers in self._groups
            if len(peers) >= least_peers
            for statistic in self._statistics(peers)
        ]
        return float(max(shares, default=0))

    def _statistics(self, peers: np.ndarray) -> list[np.ndarray]:
        found = []
        if self._kinds & {"mean", "total"}:
            found += [np.nanmean(peers, axis=0), np.exp(np.nanmean(np.log(peers), axis=0))]
        if "total" in self._kinds:
            found += [np.nansum(peers, axis=0)]
        if self._kinds & {"median", "extreme"}:
            shares = [0.25, 0.5, 0.75] if "median" in self._kinds else [0, 1]
            found += list(np.nanquantile(peers, shares, axis=0))
        if "spread" in self._kinds:
            spreads = [np.nanstd(peers, axis=0, ddof=ddof) for ddof in (0, 1)]
            found += [*spreads, *np.square(spreads), np.nanmax(peers, 0) - np.nanmin(peers, 0)]
        return found

    def _has_shape(self) -> bool:
        """Whether the values are ranks, counts, times or small differences, and no scores."""
        values, peers = self._values, self._groups[0][np.isfinite(self._groups[0])]
        are_whole = (values >= 0).all() and not (values % (0.5 if values.max() > 1 else 1)).any()
        are_counts = are_whole and np.mean(peers % 0.5 == 0) < 0.5
        if "rank" in self._kinds and values.min() >= 1 and values.max() > 1:
            is_centred = abs(2 * values.mean() / (self._across + 1) - 1) < 0.05
            if peers.max() <= 1 or (values.max() <= self._across and (is_centred or are_whole)):
                return True
        if "count" in self._kinds or ("extreme" in self._kinds and self._is_label):
            is_tally = are_whole and values.max() <= len(self._groups[0]) < np.median(peers)
            if are_counts or is_tally:
                return True
        if "time" in self._kinds:
            return self._heading.is_phrase or (values.max() > 1 >= peers.max())
        most = 1 / 2 if self._is_label else 1 / 4
        is_small = np.median(abs(values)) < most * np.median(abs(peers))
        return bool(is_small and self._kinds & {"spread", "difference"})

    def _is_off_scale(self) -> bool:
        peers = self._groups[0]
        low, high = np.nanmin(peers), np.nanmax(peers)
        room = max(high - low, abs(high) / 2)
        return bool(np.mean((self._values < low - room) | (self._values > high + room)) > 0.5)
