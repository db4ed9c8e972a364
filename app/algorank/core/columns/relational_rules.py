"""Rules such as "applicable if some nominal column has over 2% missing" (§5.9)."""

from collections.abc import Sequence
from functools import cached_property
from typing import Literal, TypedDict

import numpy as np
from pydantic import Field

from algorank.core.arrays import Floats, Mask
from algorank.core.columns.descriptions import NO_COLUMNS, DescribedDatasets, Vocabulary
from algorank.core.columns.foil import Clause, Foil, Limits, holds
from algorank.core.history import History
from algorank.core.method import Method, Options, Prediction, Progress, State
from algorank.core.query import Query
from algorank.core.rankers.applicability import Tolerance, applicable
from algorank.core.rankers.average_rank import average_merit
from algorank.core.rankers.limits import check_limit

MOST_ALGORITHMS = 2000
CUTS = 19  # thresholds tried for each key
PRIOR_DATASETS = 10  # a rule's chance starts from the algorithm's, as if seen this often
RULES_SHOWN = 10

# The index of a number or a label in the vocabulary, a relation, and a number's threshold.
Test = tuple[int, Literal[">", "<=", "="], float]


class Rule(TypedDict):
    clause: Clause  # empty in the last rule of a list, which always holds
    hits: int
    datasets: int
    chance: float


class RelationalRulesOptions(Options):
    tolerance: Tolerance = 0.1
    max_literals: int = Field(3, ge=1, le=8, description="The most tests in one rule.")
    max_rules: int = Field(4, ge=1, le=20, description="The most rules for one algorithm.")
    alpha: float = Field(
        0.001,
        gt=0,
        le=1,
        description="A rule is kept at this level of Fisher's test. Hundreds are tried for each.",
    )


class RelationalRules(Method[RelationalRulesOptions]):
    """Learns rules about single columns that say when each algorithm is applicable.

    Ranks by the chance that goes with each algorithm's first rule that holds.
    """

    name = "relational_rules"
    options_type = RelationalRulesOptions

    @classmethod
    def learn(cls, history: History, options: RelationalRulesOptions, progress: Progress) -> State:
        m = len(history.algorithms)
        check_limit(cls.name, "algorithms", m, MOST_ALGORITHMS, "Use case_based.")
        described = DescribedDatasets(history).require(cls.name)
        tests = _tests(described)
        passes = _passes(tests, described.numbers, described.labels)
        limits = Limits(options.max_literals, options.max_rules, options.alpha)
        foil = Foil(passes, described.starts, limits)
        labels = applicable(history, options.tolerance)[described.rows]
        typical = np.nanmean(labels)
        lists = []
        for column in range(m):
            positive, left = labels[:, column] == 1, ~np.isnan(labels[:, column])
            usual = (positive.sum() + typical) / (left.sum() + 1)
            rules = []
            for clause in [*foil.cover(positive, left & ~positive), []]:
                covered = left & holds(clause, passes, described.starts)
                hits, datasets = int((covered & positive).sum()), int(covered.sum())
                chance = (hits + PRIOR_DATASETS * usual) / (datasets + PRIOR_DATASETS)
                rules.append(Rule(clause=clause, hits=hits, datasets=datasets, chance=chance))
                left = left & ~covered
            lists.append(rules)
            progress((column + 1) / m)
        return {"tests": tests, "lists": lists, "merit": average_merit(history)}

    def predict(self, query: Query) -> Prediction:
        if not query.columns or not self._vocabulary.understands(query.columns):
            return Prediction(self.state["merit"], warnings=[NO_COLUMNS])
        passes = _passes(self.state["tests"], *self._vocabulary.read(query.columns))
        start = np.zeros(1, dtype=np.int64)
        fired = [
            next(rule for rule in rules if holds(rule["clause"], passes, start).all())
            for rules in self.state["lists"]
        ]
        merit = np.array([rule["chance"] for rule in fired]) + 1e-6 * self.state["merit"]
        ruled = [column for column in np.argsort(-merit, kind="stable") if fired[column]["clause"]]
        reasons = [
            f"{self.history.algorithms[column].name} is applicable {self._text(fired[column])}"
            for column in ruled[:RULES_SHOWN]
        ]
        return Prediction(merit, reasons=reasons, warnings=self._vocabulary.warnings(query.columns))

    def describe(self) -> str:
        lines = []
        for algorithm, rules in zip(self.history.algorithms, self.state["lists"], strict=True):
            lines.append(f"{algorithm.name} is applicable")
            for place, rule in enumerate(rules):
                lines.append(f"  {'else ' if place else ''}{self._text(rule)}")
        return "\n".join(lines)

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return DescribedDatasets(self.history).vocabulary

    def _text(self, rule: Rule) -> str:
        parts = (
            f"{'some' if each['some'] else 'no'} column has "
            + " and ".join(self._test_text(*self.state["tests"][test]) for test in each["tests"])
            for each in rule["clause"]
        )
        where = f" where {', and '.join(parts)}" if rule["clause"] else ""
        return f"on {rule['hits']} of {rule['datasets']} past datasets{where}"

    def _test_text(self, index: int, relation: str, threshold: float) -> str:
        if relation == "=":
            return " = ".join(self._vocabulary.labels[index])
        return f"{self._vocabulary.numbers[index]} {relation} {threshold:g}"


def _tests(described: DescribedDatasets) -> list[Test]:
    """Thresholds lie between the values that matter: each dataset's least, middle and greatest."""
    tests: list[Test] = [(index, "=", 0.0) for index in range(described.labels.shape[1])]
    for index, values in enumerate(described.numbers.T):
        known = (np.sort(part[~np.isnan(part)]) for part in np.split(values, described.starts[1:]))
        marks = np.unique([part[[0, len(part) // 2, -1]] for part in known if len(part)])
        cuts = marks[:-1] / 2 + marks[1:] / 2 if len(marks) > 1 else marks
        spread = cuts[np.linspace(0, len(cuts) - 1, CUTS).round().astype(int)]
        for cut in sorted({float(f"{cut:.4g}") for cut in spread}):
            tests += [(index, ">", cut), (index, "<=", cut)]
    return tests


def _passes(tests: Sequence[Test], numbers: Floats, labels: Mask) -> Mask:
    """Shape (columns, tests). A column fails every test of a number that it lacks."""
    compare = {">": np.greater, "<=": np.less_equal}
    return np.column_stack(
        [
            labels[:, index] if relation == "=" else compare[relation](numbers[:, index], threshold)
            for index, relation, threshold in tests
        ]
    )
