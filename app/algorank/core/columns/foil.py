"""FOIL's covering and information gain, for clauses about the columns of a dataset.

A clause is a list of quantifiers, each of which says that some column, or that no column, passes
all of its tests. Gain counts datasets, not bindings, which the widest datasets would dominate.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypedDict

import numpy as np
from scipy.stats import hypergeom

from algorank.core.arrays import Ints, Mask

LITERAL_COST = np.log(20)  # each further literal must make a clause this much less likely as luck


class Quantifier(TypedDict):
    some: bool  # False is "no column"
    tests: list[int]


Clause = list[Quantifier]


def holds(clause: Clause, passes: Mask, starts: Ints) -> Mask:
    """Per dataset. `passes` is (columns, tests), and each dataset's columns begin at `starts`."""
    found = (np.logical_or.reduceat(_pass_all(passes, each), starts) for each in clause)
    return np.all([has == each["some"] for has, each in zip(found, clause, strict=True)], axis=0)


def _pass_all(passes: Mask, quantifier: Quantifier) -> Mask:
    return np.logical_and.reduce(passes[:, quantifier["tests"]], axis=1)


@dataclass(frozen=True)
class Limits:
    literals: int
    clauses: int
    alpha: float


class Foil:
    def __init__(self, passes: Mask, starts: Ints, limits: Limits) -> None:
        self._passes, self._starts, self._limits = passes, starts, limits
        self._packed = np.packbits(passes, axis=1)
        self._some = self._some_among(np.ones(len(passes), dtype=bool))

    def cover(self, positive: Mask, negative: Mask) -> list[Clause]:
        """A decision list: each clause singles out one class among the datasets still left."""
        clauses: list[Clause] = []
        while len(clauses) < self._limits.clauses:
            found = [*self._stages(positive, negative), *self._stages(negative, positive)]
            cost, clause = min(found, key=lambda stage: stage[0], default=(np.inf, []))
            if cost > np.log(self._limits.alpha):
                break
            clauses.append(clause)
            left = ~holds(clause, self._passes, self._starts)
            positive, negative = positive & left, negative & left
        return clauses

    def _stages(self, positive: Mask, negative: Mask) -> Iterator[tuple[float, Clause]]:
        """A clause as it grows, with the log of the chance that it is luck, by Fisher's test."""
        wins, total = positive.sum(), (positive | negative).sum()
        for further, (clause, covered) in enumerate(self._grow(positive, negative)):
            luck = hypergeom.sf((covered & positive).sum() - 1, total, wins, covered.sum())
            yield np.log(max(luck, 1e-300)) + further * LITERAL_COST, clause

    def _grow(self, positive: Mask, negative: Mask) -> Iterator[tuple[Clause, Mask]]:
        clause: Clause = []
        covered = positive | negative
        for _ in range(self._limits.literals):
            if not (covered & positive).any() or not (covered & negative).any():
                return
            # A literal narrows a column that the clause already names, or names a new one.
            open_ends = [index for index, each in enumerate(clause) if each["some"]]
            bound = (_pass_all(self._passes, clause[index]) for index in open_ends)
            options = np.hstack([*map(self._some_among, bound), self._some, ~self._some])
            hits, drawn = options[covered & positive].sum(0), options[covered].sum(0)
            purity = np.maximum(hits, 1) / np.maximum(drawn, 1)
            gains = hits * np.log2(purity / positive[covered].mean())
            if gains[choice := int(gains.argmax())] <= 1e-9:
                return
            block, test = divmod(choice, self._passes.shape[1])
            clause = [Quantifier(some=each["some"], tests=[*each["tests"]]) for each in clause]
            if block < len(open_ends):
                clause[open_ends[block]]["tests"].append(test)
            else:
                clause.append(Quantifier(some=block == len(open_ends), tests=[test]))
            covered = covered & options[:, choice]
            yield clause, covered

    def _some_among(self, columns: Mask) -> Mask:
        """Shape (datasets, tests): whether one of these columns passes."""
        bits = np.bitwise_or.reduceat(self._packed * columns[:, None], self._starts)
        return np.unpackbits(bits, axis=1, count=self._passes.shape[1]).astype(bool)
