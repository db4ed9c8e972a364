from dataclasses import replace

import numpy as np
import pytest

from algorank.core.columns.case_based import set_distance
from algorank.core.columns.foil import Foil, Limits, holds
from algorank.core.model import Model
from algorank.core.query import Query
from algorank.records import Algorithm
from support.histories import history_of

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

METHODS = ["case_based", "relational_rules"]
TRAITS = [
    Algorithm("a000", traits={"interpretable": False}),
    Algorithm("a001", traits={"interpretable": False, "kind": "rules"}),
    Algorithm("a002", traits={"interpretable": True, "kind": "tree"}),
]


def described(scores, columns):
    history = history_of(scores, algorithms=TRAITS)
    datasets = (replace(d, columns=c) for d, c in zip(history.datasets, columns, strict=True))
    return replace(history, datasets=tuple(datasets))


def table(gappy_kind):
    """Both kinds of column, of which at most one has gaps. No average over columns tells which."""
    return [
        {"name": kind, "kind": kind, "missing": 0.04 * (kind == gappy_kind)}
        for kind in ("nominal", "numeric")
    ]


# a001 wins where a nominal column has missing values, and a000 elsewhere.
KINDS = ["nominal", "numeric", "numeric", None] * 15
HISTORY = described(
    [[0.7, 0.9, 0.5] if kind == "nominal" else [0.9, 0.7, 0.5] for kind in KINDS],
    [table(kind) for kind in KINDS],
)


def predict(name, columns, traits=None, **options):
    return Model.fit(HISTORY, name, options).predict(Query(columns=columns, traits=traits or {}))


@pytest.mark.parametrize("name", METHODS)
def test_it_matters_which_column_has_the_gaps(name):
    assert predict(name, table("nominal")).merit.argmax() == 1
    assert predict(name, table("numeric")).merit.argmax() == 0


def test_the_rule_of_the_chapter_is_learned_and_reads_as_such():
    rule = "past datasets where some column has missing > 0.02 and kind = nominal"
    assert Model.fit(HISTORY, "relational_rules").method.describe().splitlines() == [
        "a000 is applicable",
        f"  on 0 of 15 {rule}",
        "  else on 45 of 45 past datasets",
        "a001 is applicable",
        f"  on 15 of 15 {rule}",
        "  else on 0 of 45 past datasets",
        "a002 is applicable",
        "  on 0 of 60 past datasets",
    ]
    reasons = predict("relational_rules", table("nominal")).reasons
    assert reasons[0] == f"a001 is applicable on 15 of 15 {rule}"


def test_noise_gives_almost_no_rules():
    rng = np.random.default_rng(0)
    columns = [[{"x": rng.random(), "y": rng.random()} for _ in range(5)] for _ in range(80)]
    model = Model.fit(described(rng.random((80, 20)), columns), "relational_rules")
    assert model.method.describe().count(" where ") <= 3


def test_foil_covers_with_several_clauses_and_with_negation():
    passes = np.random.default_rng(0).random((600, 10)) < 0.25
    starts = np.arange(0, 600, 2)
    some = np.logical_or.reduceat(passes, starts)
    positive = (some[:, 0] & ~some[:, 1]) | (some[:, 2] & some[:, 3])
    clauses = Foil(passes, starts, Limits(3, 4, 0.001)).cover(positive, ~positive)
    first_to_hold = np.argmax([*(holds(c, passes, starts) for c in clauses), [True] * 300], 0)
    assert all(len(set(positive[first_to_hold == place])) == 1 for place in set(first_to_hold))


def test_distances_between_sets():
    pairs = np.array([[1.0, 2, 9], [3, 4, 5]])
    linkages = {"single": 1, "average": 4, "hausdorff": 5, "nearest": (8 / 3 + 2) / 2}
    assert {name: set_distance(pairs, name) for name in linkages} == pytest.approx(linkages)


def test_wanted_traits_come_first_in_their_usual_order():
    def order(traits, **options):
        return (-predict("case_based", table(None), traits, **options).merit).argsort().tolist()

    assert order({"interpretable": True}) == [2, 0, 1]
    assert order({"interpretable": False, "kind": "Rules"}) == [1, 0, 2]
    assert order({"interpretable": True}, trait_weight=0.6) == [0, 2, 1]
    assert predict("case_based", None, {"interpretable": True}).merit.argmax() == 2


def test_a_trait_that_no_algorithm_has_is_named():
    (warning,) = predict("case_based", table(None), {"fast": True}).warnings
    assert "'fast=True'" in warning
    assert "'interpretable', 'kind'" in warning


@pytest.mark.parametrize("name", METHODS)
def test_names_and_order_of_columns_do_not_matter(name):
    rng = np.random.default_rng(0)
    wide = [{"kind": "nominal", "missing": rng.choice([0, 0.01, 0.04])} for _ in range(300)]
    renamed = [column | {"name": "numeric"} for column in reversed(wide)]
    first, second = predict(name, wide), predict(name, renamed)
    assert (first.merit.tolist(), first.reasons) == (second.merit.tolist(), second.reasons)


@pytest.mark.parametrize("name", METHODS)
def test_absent_keys_are_named(name):
    assert "average ranking" in predict(name, [{"name": "x", "colour": "red"}]).warnings[0]
    assert "'missing'" in predict(name, [{"kind": "nominal"}]).warnings[0]


@pytest.mark.parametrize("name", METHODS)
def test_odd_values_and_undescribed_datasets_are_survived(name):
    odd = [{"x": value} for value in (1.7e308, -1.7e308, 10**400, np.nan, None, "text", True)]
    history = described([[0.1, 0.2, 0.3]] * 4, [odd, None, [], [{}]])
    merit = Model.fit(history, name).predict(Query(columns=odd)).merit
    assert merit.argsort().tolist() == [0, 1, 2]
