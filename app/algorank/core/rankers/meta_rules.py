"""Pairwise meta-rules (Sun and Pfahringer, 2013): RIPPER's rules as Boolean metafeatures."""

from collections.abc import Sequence
from typing import Literal
from weakref import WeakKeyDictionary

import numpy as np

from algorank.core.arrays import Floats, Mask
from algorank.core.features import Features
from algorank.core.history import History
from algorank.core.learners.ripper import Ripper
from algorank.core.method import Progress, State
from algorank.core.rankers.pairs import choose_pivots, count_pairs, duels, pairs_with
from algorank.errors import LimitExceeded

Variant = Literal["none", "per_rule", "per_pair"]

MAX_PAIRS = 5_000
MAX_WORK = 2e9  # pairs × datasets × metafeatures
MOST_REASONS = 20

# All methods that are fitted to one history would learn the same rules.
_learned: WeakKeyDictionary[History, dict[int | None, list[State]]] = WeakKeyDictionary()


def check_rule_limits(history: History, pivots: int | None) -> None:
    pairs = count_pairs(len(history.algorithms), pivots)
    most = min(MAX_PAIRS, int(MAX_WORK / max(history.metafeatures.size, 1)))
    if pairs > most:
        raise LimitExceeded(
            f"meta_rules would learn {pairs:,} rule lists, and the limit on this history is "
            f"{most:,}. Set fewer pivots, or keep fewer algorithms."
        )


def learn_rule_lists(history: History, pivots: int | None, progress: Progress) -> list[State]:
    """A rule list for each pair that has one: when does its usual loser win? Ties do not count."""
    cache = _learned.setdefault(history, {})
    if pivots in cache:
        return cache[pivots]
    pairs = pairs_with(choose_pivots(history, pivots), len(history.algorithms))
    ripper, lists = Ripper(history.metafeatures), []
    for index, (pair, outcome) in enumerate(zip(pairs, duels(history, pairs).T, strict=True)):
        wins = outcome == 1, outcome == 0
        rarer = int(wins[1].sum() < wins[0].sum())
        rules = ripper.learn(wins[rarer], wins[1 - rarer], np.random.default_rng(pair))
        if rules:
            lists.append(
                {
                    "winner": int(pair[rarer]),
                    "otherwise": int(pair[1 - rarer]),
                    "rules": [[list(test) for test in rule.conditions] for rule in rules],
                }
            )
        progress((index + 1) / len(pairs))
    cache[pivots] = lists
    return lists


class MetaRules:
    """Adds a metafeature for each rule, or for each pair's verdict."""

    def __init__(self, history: History, variant: Variant, lists: Sequence[State]) -> None:
        self._algorithms = [algorithm.name for algorithm in history.algorithms]
        self._plain, self._variant, self._lists = Features.of(history), variant, lists
        self._rules = [(owner, rule) for owner in lists for rule in owner["rules"]]
        tests = np.array([test for _, rule in self._rules for test in rule]).reshape(-1, 3)
        self._features, self._at_most = tests[:, 0].astype(int), tests[:, 1].astype(bool)
        self._thresholds = tests[:, 2]
        self._rule_starts = np.cumsum([0, *(len(rule) for _, rule in self._rules)])[:-1]
        self._list_starts = np.cumsum([0, *(len(owner["rules"]) for owner in lists)])[:-1]

    def features(self) -> Features:
        """The history's own metafeatures, followed by the new ones."""
        if self._variant == "per_rule":
            added = [f"[{self._premise(rule)}]" for _, rule in self._rules]
        else:
            added = [f"[{self._verdict(owner)}]" for owner in self._lists]
        return Features([*self._plain.names, *added], self.extend(self._plain.values))

    def extend(self, values: Floats) -> Floats:
        """Append the new metafeatures to a vector, or to each row of a matrix."""
        added = self._fired(values)
        if self._variant == "per_pair":
            added = np.logical_or.reduceat(added, self._list_starts, axis=-1)
        return np.concatenate([values, added], axis=-1)

    def reasons(self, vector: Floats, merit: Floats) -> list[str]:
        """The rules that fire, beginning with those about the algorithms that rank highest."""
        fired = [self._rules[index] for index in np.flatnonzero(self._fired(vector))]
        fired.sort(key=lambda each: (-merit[each[0]["winner"]], -merit[each[0]["otherwise"]]))
        return [
            f"{self._verdict(owner)} because {self._premise(rule)}"
            for owner, rule in fired[:MOST_REASONS]
        ]

    def describe(self) -> str:
        lines = [f"Meta-rules: {len(self._rules)} rules for {len(self._lists)} pairs."]
        for owner in self._lists:
            winner, other = self._algorithms[owner["winner"]], self._algorithms[owner["otherwise"]]
            lines.append(f"{winner} against {other}:")
            lines += (f"  if {self._premise(r)} then {winner} is better" for r in owner["rules"])
            lines.append(f"  otherwise {other} is better")
        return "\n".join(lines)

    def _fired(self, values: Floats) -> Mask:
        tested = values[..., self._features]
        holds = np.where(self._at_most, tested <= self._thresholds, tested > self._thresholds)
        return np.logical_and.reduceat(holds, self._rule_starts, axis=-1)

    def _premise(self, rule: Sequence[tuple[int, bool, float]]) -> str:
        return " and ".join(self._plain.condition(*test) for test in rule)

    def _verdict(self, owner: State) -> str:
        return f"{self._algorithms[owner['winner']]} beats {self._algorithms[owner['otherwise']]}"
