"""RIPPER's rules as metafeatures."""

import numpy as np
import pytest

from algorank.core.model import Model
from algorank.core.query import Query
from algorank.errors import LimitExceeded
from support.histories import history_of
from support.worlds import slides_rules


@pytest.fixture(scope="module")
def history():
    values = np.random.default_rng(0).random((300, 4))
    return history_of(np.column_stack([slides_rules(values), [0.5] * 300]), metafeatures=values)


def test_variant_1_adds_a_metafeature_per_rule_and_variant_2_per_pair(history):
    per_rule, per_pair = (
        Model.fit(history, "knn", {"meta_rules": variant}).method.features
        for variant in ("per_rule", "per_pair")
    )
    assert len(per_rule.names) == 4 + 2
    assert per_pair.names[4:] == ["[a000 beats a001]"]
    assert (per_pair.values[:, 4] == per_rule.values[:, 4:].max(1)).all()
    assert (per_pair.values[:, 4] == history.scores[:, 0]).mean() > 0.98


def test_rules_can_be_read_and_those_that_fire_are_the_reasons(history):
    model = Model.fit(history, "clustering_tree", {"meta_rules": "per_pair"})
    text = model.method.describe()
    assert text.startswith("if [a000 beats a001] <= 0.5:")
    assert text.count("then a000 is better") == 2
    assert text.endswith("otherwise a001 is better")

    def fired(*values):
        query = Query({f"f{index:02}": value for index, value in enumerate(values)})
        return [reason for reason in model.predict(query).reasons if "because" in reason]

    (reason,) = fired(0.1, 0.1, 0.9, 0.9)
    assert reason.startswith("a000 beats a001 because f0")
    assert "f02" not in reason
    assert fired(0.9, 0.9, 0.9, 0.9) == fired(0.1, None, 0.9, 0.9) == []


def test_many_algorithms_use_pivots_and_too_many_pairs_are_refused():
    values = np.arange(24.0)[:, None]
    history = history_of(np.where(values < 9, 1, -1) * np.arange(120), metafeatures=values)
    model = Model.fit(history, "knn", {"meta_rules": "per_pair"})
    assert len(model.method.features.names) == 1 + 4 * 116 + 6
    with pytest.raises(LimitExceeded, match="7,140 rule lists"):
        Model.fit(history, "knn", {"meta_rules": "per_pair", "pivots": 120})
