"""The design of a back-test: what is held out when, and which question that answers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from algorank.core.arrays import Ints, Mask
from algorank.core.evaluation.folds import (
    Folds,
    assign_folds,
    fold_notes,
    has_stored_folds,
    held_out,
)
from algorank.core.evaluation.near_copies import MOST_DATASETS, Likeness, near_copies
from algorank.core.evaluation.periods import assign_periods, period_notes
from algorank.core.evaluation.report import HeldOut
from algorank.core.groups import HasDatasets, group_codes
from algorank.errors import quote_names
from algorank.records import Dataset


@dataclass(frozen=True, eq=False)
class Design:
    """`groups` are the units of the statistics: the stated ones, and sets of near-copies."""

    datasets: Sequence[Dataset]
    assignment: Ints
    groups: Ints
    forward: bool = False
    notes: Sequence[str] = ()
    near_copies: list[list[str]] = field(default_factory=list)

    @classmethod
    def of(
        cls, history: HasDatasets, folds: Folds, seed: int, likeness: Callable[[], Likeness]
    ) -> "Design":
        """Drawn folds keep near-copies together. A user's own folds stand, with a warning."""
        datasets, groups = history.datasets, group_codes(history)
        if folds == "forward":
            periods = assign_periods(datasets)
            return cls(datasets, periods, groups, True, period_notes(datasets, periods))
        assignment, notes, joined = assign_folds(history, folds, seed), [], groups
        if any(each.group is None for each in datasets):
            if len(datasets) <= MOST_DATASETS:
                joined = _with_near_copies(datasets, groups, likeness())
            else:
                notes = [f"Near-copies are not looked for in over {MOST_DATASETS:,} datasets."]
        sets = [np.flatnonzero(joined == code) for code in np.unique(joined)]
        sets = [rows for rows in sets if np.ptp(groups[rows])]
        are_given = isinstance(folds, Mapping) or (folds is None and has_stored_folds(history))
        if are_given or not joined.any():
            sets = [rows for rows in sets if np.ptp(assignment[rows])]
            effect = "The folds part them, which flatters the figures for a new group"
        else:
            assignment, groups = assign_folds(history, folds, seed, joined), joined
            effect = "Each set was kept in one fold, and counts as a group"
        copies = [[datasets[row].name for row in rows.tolist()] for rows in sets]
        if copies:
            notes.append(
                f"{sum(map(len, copies)):,} datasets are near-copies of others, though no group "
                f"says so, such as {quote_names(copies[0])}. {effect}. Give them a group."
            )
        notes = [*fold_notes(history, assignment, folds), *notes]
        return cls(datasets, assignment, groups, False, notes, copies)

    @property
    def held_out(self) -> Mask:
        return held_out(self.assignment, self.forward)

    @property
    def folds(self) -> Ints:
        """Each dataset's, numbered from 0. It is negative for one that is never held out."""
        return self.assignment - self.forward

    def report_fields(self) -> dict[str, Any]:
        rows, folds = np.flatnonzero(self.held_out).tolist(), self.folds.tolist()
        described = ((self.datasets[row], folds[row]) for row in rows)
        groups = len(set(self.groups[rows]))
        return {
            "datasets": len(rows),
            "folds": max(folds) + 1,
            "forward": self.forward,
            "groups": groups,
            "question": self._question(rows, groups),
            "near_copies": self.near_copies,
            "held_out": [
                HeldOut(dataset=each.name, group=each.group, time=each.time, fold=fold)
                for each, fold in described
            ],
        }

    def _question(self, rows: list[int], groups: int) -> str:
        among = f"{len(rows):,} in {groups:,} {'group' if groups == 1 else 'groups'}"
        if self.forward:
            first = np.full(self.groups.max() + 1, self.assignment.max())
            dated = self.assignment >= 0
            np.minimum.at(first, self.groups[dated], self.assignment[dated])
            known = int((first[self.groups[rows]] < self.assignment[rows]).sum())
            whose = "a known group's next dataset" if known else "a later dataset of a new group"
            return (
                f"How well does each method do on {whose}? Each dataset was predicted from "
                f"earlier periods only: {among}, of which {known:,} had a past in their group."
            )
        asked = (
            "How well does each method do on a dataset of a new group? Datasets were held out by "
            f"whole groups: {among}."
        )
        recurs = groups < len(rows) and len({each.time for each in self.datasets} - {None}) > 1
        return asked + recurs * ' For a known group\'s next dataset, use the folds "forward".'


def _with_near_copies(datasets: Sequence[Dataset], groups: Ints, likeness: Likeness) -> Ints:
    """A dataset without a group joins its near-copies. Stated groups never join each other."""
    sets = DisjointSet(groups.tolist())
    stated = {code for code, each in zip(groups.tolist(), datasets, strict=True) if each.group}
    for rows in near_copies(likeness):
        first, *others = groups[rows].tolist()
        for other in others:
            if not (sets.subset(first) & stated and sets.subset(other) & stated):
                sets.merge(first, other)
    return np.unique([min(sets.subset(code)) for code in groups.tolist()], return_inverse=True)[1]
