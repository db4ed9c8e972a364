"""RIPPER (Cohen, 1995) for two classes and numeric features. An unknown value fails every test."""

from collections.abc import Sequence
from math import log2
from typing import NamedTuple

import numpy as np

from algorank.core.arrays import Floats, Mask
from algorank.core.learners.ripper_conditions import best_condition

OPTIMISATION_PASSES = 2
SURPLUS_BITS = 64  # how far the description length may rise above its lowest before adding stops
THEORY_WEIGHT = 0.5  # Cohen's allowance for redundant features


class Condition(NamedTuple):
    feature: int
    at_most: bool  # `value <= threshold`, or else `value > threshold`
    threshold: float

    def holds(self, values: Floats) -> Mask:
        column = values[..., self.feature]
        return column <= self.threshold if self.at_most else column > self.threshold


class Rule(NamedTuple):
    conditions: tuple[Condition, ...]
    covers: Mask  # of the training rows


class Ripper:
    """Sorts a table once, and then learns a rule list for any labelling of its rows."""

    def __init__(self, values: Floats) -> None:
        self.values = np.asfortranarray(values)
        self.order = np.argsort(values.T, axis=1, kind="stable").astype(np.uint32, order="C")
        self.sorted = np.ascontiguousarray(np.take_along_axis(values.T, self.order, 1))
        self.log2 = np.log2(np.maximum(np.arange(len(values) + 1), 1))
        steps = (self.sorted[:, 1:] > self.sorted[:, :-1]).sum()
        self.possible_conditions = 2 * int(steps + len(self.sorted))

    def learn(self, positive: Mask, negative: Mask, rng: np.random.Generator) -> list[Rule]:
        """Rules for the positive rows, which should be the rarer. Rows of neither class idle."""
        learner = _RuleList(self, positive, negative, rng)
        rules = learner.simplify(learner.cover([]))
        for _ in range(OPTIMISATION_PASSES):
            rules = learner.simplify(learner.cover(learner.optimise(rules)))
        return rules


class _RuleList:
    def __init__(
        self, table: Ripper, positive: Mask, negative: Mask, rng: np.random.Generator
    ) -> None:
        self.table, self.positive, self.negative, self.rng = table, positive, negative, rng
        self.rows = positive | negative
        self.empty_rule = Rule((), self.rows)
        self.positives, self.negatives = self.count(self.rows)

    def cover(self, rules: list[Rule]) -> list[Rule]:
        """Add rules for the positives that are left, until the description grows too long."""
        shortest = self.description_length(rules)
        while (self.positive & (left := self.uncovered(rules))).any():
            growing, pruning = self.split(left)
            stages = self.grow(self.empty_rule, growing)
            if not stages:
                break
            rule = max(stages, key=lambda stage: self.precision(stage.covers & pruning))
            hits, false_alarms = self.count(rule.covers & left)
            length = self.description_length([*rules, rule])
            if false_alarms >= hits or length > shortest + SURPLUS_BITS:
                break
            rules, shortest = [*rules, rule], min(shortest, length)
        return rules

    def optimise(self, rules: list[Rule]) -> list[Rule]:
        """Let each rule compete with a replacement grown afresh and a revision grown from it."""
        for index, rule in enumerate(rules):
            before, after = rules[:index], rules[index + 1 :]
            growing, pruning = self.split(self.uncovered(before))
            # Only the rows that no other rule covers can change the errors of the whole list.
            deciding = pruning & self.uncovered(after)
            replacements = self.grow(self.empty_rule, growing)
            revisions = [rule, *self.grow(rule, growing)]
            rivals = [
                max(stages, key=lambda stage: self.margin(stage.covers & deciding))
                for stages in (replacements, revisions)
                if stages
            ]
            lists = ([*before, variant, *after] for variant in (rule, *rivals))
            rules = min(lists, key=lambda each: self.description_length(self.simplify(each)))
        return rules

    def simplify(self, rules: list[Rule]) -> list[Rule]:
        """From the last to the first, delete the rules that lengthen the description."""
        length = self.description_length(rules)
        for index in reversed(range(len(rules))):
            without = rules[:index] + rules[index + 1 :]
            if (shorter := self.description_length(without)) <= length:
                rules, length = without, shorter
        return rules

    def grow(self, rule: Rule, rows: Mask) -> list[Rule]:
        """The rule after each added condition. Pruning is the choice of one of these stages."""
        table = self.table
        stages: list[Rule] = []
        while True:
            active = rule.covers & rows
            found = best_condition(table.order, table.sorted, table.log2, active, self.positive)
            condition = Condition(*found)
            if condition.feature < 0:
                return stages
            rule = Rule((*rule.conditions, condition), rule.covers & condition.holds(table.values))
            stages.append(rule)

    def split(self, rows: Mask) -> tuple[Mask, Mask]:
        """Two thirds of each class to grow on, and one third to prune on."""
        pruning = np.zeros_like(rows)
        for label in (self.positive, self.negative):
            pruning[self.rng.permutation((rows & label).nonzero()[0])[2::3]] = True
        return rows & ~pruning, pruning

    def uncovered(self, rules: Sequence[Rule]) -> Mask:
        left = self.rows
        for rule in rules:
            left = left & ~rule.covers
        return left

    def count(self, rows: Mask) -> tuple[int, int]:
        hits = int(np.count_nonzero(rows & self.positive))
        return hits, int(np.count_nonzero(rows)) - hits

    def precision(self, rows: Mask) -> float:
        """Cohen's (p − n) / (p + n) up to scale, with Laplace's correction for empty covers."""
        hits, false_alarms = self.count(rows)
        return (hits + 1) / (hits + false_alarms + 2)

    def margin(self, rows: Mask) -> int:
        hits, false_alarms = self.count(rows)
        return hits - false_alarms

    def description_length(self, rules: Sequence[Rule]) -> float:
        """Bits to send the rules, and then the rows that they get wrong."""
        misses, rejected = self.count(self.uncovered(rules))
        false_alarms, uncovered = self.negatives - rejected, misses + rejected
        covered = self.positives + self.negatives - uncovered
        possible = self.table.possible_conditions
        theory = sum(theory_bits(len(rule.conditions), possible) for rule in rules)
        return theory + exception_bits(covered, false_alarms, uncovered, misses)


def theory_bits(conditions: int, possible: int) -> float:
    """Bits for a rule: how many conditions it has, and which of the possible ones."""
    which = _subset_bits(possible, conditions, conditions / possible)
    return THEORY_WEIGHT * (log2(conditions) + which)


def exception_bits(covered: int, false_alarms: int, uncovered: int, misses: int) -> float:
    """Quinlan's (1995) code, which expects half of all errors in the larger of the two parts."""
    (small, small_errors), (large, large_errors) = sorted(
        [(covered, false_alarms), (uncovered, misses)]
    )
    return (
        log2(covered + uncovered + 1)
        + _subset_bits(large, large_errors, (false_alarms + misses) / 2 / max(large, 1))
        + _subset_bits(small, small_errors, small_errors / max(small, 1))
    )


def _subset_bits(size: int, chosen: int, chance: float) -> float:
    """Bits to name `chosen` of `size` items, each of which is expected with that chance."""
    parts = ((chosen, chance), (size - chosen, 1 - chance))
    return -sum(count * log2(share) for count, share in parts if count and share > 0)
