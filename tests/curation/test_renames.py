"""Renames, merges and retirement."""

from algorank.db import tables
from algorank.services import scenarios
from algorank.services.named_rows import NamedRows
from support.curation import Curated
from support.service import ladder, ok, refused


def rename(scenario, kind, **new_names):
    edits = [{"name": old, "new_name": new} for old, new in new_names.items()]
    return scenario.send("PATCH", kind, *edits)


def test_a_merge_lists_its_conflicts_and_changes_nothing(api):
    scenario = Curated(api, ladder("abc", 2))
    before = scenario.export()
    detail = refused(rename(scenario, "algorithms", c="z", a="b"), 409)
    assert "'a' on 'd0': score 0.9 against 0.89" in detail
    assert "'a' on 'd1'" in detail
    assert "'x'" in refused(rename(scenario, "datasets", d0="y", x="d1"), 404)
    assert scenario.export() == before


def test_a_merged_dataset_keeps_what_either_knew(api):
    scenario = Curated(api, [*ladder("ab", 1), ladder("a", 1)[0] | {"dataset": "typo"}])
    described = [
        {"name": "d0", "metafeatures": {"rows": 1, "gaps": None}},
        {"name": "typo", "metafeatures": {"rows": 2, "gaps": 3}, "group": "g"},
    ]
    ok(scenario.send("POST", "datasets", *described))
    assert ok(rename(scenario, "datasets", typo="d0"))["merged"] == 1
    (dataset,) = scenario.listed("datasets")
    assert (dataset["metafeatures"], dataset["group"]) == ({"rows": 1, "gaps": 3}, "g")
    assert scenario.settings()["counts"] == {"datasets": 1, "algorithms": 2, "results": 2}


def test_names_can_be_swapped_and_traced_from_any_revision(api):
    scenario = Curated(api, ladder("ab", 1))
    ok(rename(scenario, "algorithms", a="b", b="a"))
    assert scenario.values("algorithm", "score") == [("a", 0.89), ("b", 0.9)]
    ok(rename(scenario, "algorithms", a="c"))
    with api.app.state.store.transaction() as connection:
        scenario_id = scenarios.find(connection, scenario.name).id
        rows = NamedRows(connection, tables.algorithms, scenario_id, 0)
        traced = [rows.renamed_since(revision) for revision in (1, 2, 3)]
    assert traced == [{"a": "b", "b": "c"}, {"a": "c"}, {}]


def test_rankings_follow_at_once_and_an_open_session_goes_on(api):
    def ranked():
        ranking = ok(api.post(f"{scenario.path}/rankings", json={}))["ranking"]
        return [entry["algorithm"] for entry in ranking]

    scenario = Curated(api, ladder("abc"))
    session = f"/v1/sessions/{ok(api.post(f'{scenario.path}/sessions', json={}), 201)['id']}"
    edits = [{"name": "a", "new_name": "best"}, {"name": "b", "retired": True}]
    ok(scenario.send("PATCH", "algorithms", *edits))
    assert ranked() == ["best", "c"]
    assert len(scenario.listed("results")) == 9

    ok(api.post(f"{session}/results", json={"algorithm": "a", "score": 0.5}))
    ok(api.post(f"{session}/publish", json={"dataset": "new"}))
    assert scenario.names("algorithms") == ["b", "best", "c"]
    ok(scenario.send("PATCH", "algorithms", {"name": "b", "retired": False}))
    assert sorted(ranked()) == ["b", "best", "c"]
