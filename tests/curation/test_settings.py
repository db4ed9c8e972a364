"""A scenario's space and further metrics, and the results that they admit."""

import json

import pytest
import sqlalchemy as sa

from algorank.services.snapshots import current_snapshot
from support.curation import Curated, zipped
from support.service import ACCURACY, ok, refused

SPACE = {
    "booster": {"type": "categorical", "choices": ["tree", "linear"]},
    "eta": {"type": "float", "low": 0.001, "high": 1, "log": True, "when": {"booster": ["tree"]}},
}
ROW = {"dataset": "d", "algorithm": "a", "score": 0.5}


def point(score, **parameters):
    return {"dataset": "d", "parameters": parameters, "score": score}


def test_a_point_has_one_name_however_its_numbers_are_written(api):
    scenario = Curated(api, [point(0.5, booster="tree", eta=1)], space=SPACE)
    assert (
        ok(scenario.send("POST", "results", point(0.6, eta=1.0, booster="tree")))["replaced"] == 1
    )
    (algorithm,) = scenario.listed("algorithms")
    assert algorithm["name"] == "booster=tree, eta=1.0"
    assert algorithm["parameters"] == {"booster": "tree", "eta": 1.0}
    assert scenario.settings()["space"] == SPACE


def test_a_result_that_does_not_fit_names_the_cause_and_stores_nothing(api):
    scenario = Curated(api, space=SPACE, metrics={"log_loss": "minimize"})
    for row, cause in [
        (point(0.5, booster="tree", eta=2), "'eta'"),
        (point(0.5, booster="linear", eta=0.1), "'eta'"),
        (point(0.5, depth=3), "'depth'"),
        (point(0.5, booster="tree") | {"algorithm": "a"}, "either"),
        ({"dataset": "d", "score": 0.5}, "algorithm"),
        (ROW | {"score": 85}, "from 0 to 1"),
        (ROW | {"metrics": {"logloss": -1}}, "'log_loss'"),
        (ROW | {"metrics": {"f1": 0.5}}, "no metric 'f1'"),
        (ROW | {"metrics": {"acc": 0.5}}, "`score`"),
    ]:
        detail = refused(scenario.send("POST", "results", ROW, row), 422)
        assert cause in detail
        assert "results[1]" in detail
    assert scenario.listed("results") == []


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"metric": "RMSE"}, "'RMSE'"),
        ({"metrics": {"mae": "maximize"}}, "'mae'"),
        ({"metrics": {"acc": "maximize"}}, "'acc'"),
        ({"space": {"C": {"type": "float", "low": 2, "high": 1}}}, "space.C"),
    ],
)
def test_wrong_settings_create_no_scenario(api, scenario_name, settings, cause):
    path = f"/v1/scenarios/{scenario_name}"
    assert cause in refused(api.put(path, json=ACCURACY | settings), 422)
    ok(api.get(path), 404)


def test_metrics_add_up_and_their_spellings_agree(api):
    scenario = Curated(api, metrics={"log_loss": "minimize", "size": "minimize"})
    only_further = {"dataset": "e", "algorithm": "a", "metrics": {"size": 1e-300}}
    ok(scenario.send("POST", "results", ROW | {"metrics": {"LogLoss": 0.1 + 0.2}}, only_further))
    more = {"logloss": "minimize", "test_accuracy": "maximize"}
    changed = ok(api.put(scenario.path, json=ACCURACY | {"metric": "acc", "metrics": more}))
    assert changed["metric"] == "accuracy"
    assert list(changed["metrics"]) == ["log_loss", "size", "test_accuracy"]
    assert scenario.values("metrics") == [({"log_loss": 0.1 + 0.2},), ({"size": 1e-300},)]
    refused(api.put(scenario.path, json=ACCURACY | {"metrics": {"size": "maximize"}}), 409)

    results = current_snapshot(api.app.state.store, scenario.name).results
    assert results.matrix("log_loss").scores.tolist() == [[-(0.1 + 0.2)]]
    assert [dataset.name for dataset in results.matrix().datasets] == ["d"]


def test_what_an_earlier_release_accepted_goes_on(api):
    scenario = Curated(api, [ROW])
    with api.app.state.store.transaction() as connection:
        its_own = (
            "SELECT datasets.id FROM datasets, scenarios s WHERE s.id = scenario_id AND s.name = :s"
        )
        percent = f"UPDATE results SET score = 50 WHERE dataset_id IN ({its_own})"
        connection.execute(sa.text(percent), {"s": scenario.name})
    assert ok(scenario.send("POST", "results", ROW | {"score": 85}))["replaced"] == 1
    scenario.report("dataset,algorithm,accuracy\nd,b,86\n")
    assert scenario.values("score") == [(85,), (86,)]
    assert Curated(api, [ROW | {"score": 85}], metric="Accuracy (%)").values("score") == [(85,)]


def test_a_space_lifts_the_limit_on_cells_and_its_pages_need_no_matrix(api, monkeypatch):
    rows = [
        point(n / 100, booster="tree", eta=n / 50) | {"dataset": f"d{n // 2}"} for n in range(2, 50)
    ]
    rows[-1]["status"] = "pruned"
    assert "cells" in refused(Curated(api).send("POST", "results", *rows), 413)
    scenario = Curated(api, rows, space=SPACE)
    assert "cells" in refused(api.put(scenario.path, json=ACCURACY | {"space": None}), 413)

    monkeypatch.setattr("algorank.core.history.Results.matrix", None)
    for page in ("history", "algorithms"):
        text = api.get(f"/scenarios/{scenario.name}/{page}").raise_for_status().text
        assert "booster=tree, eta=0.96" in text  # the best of the last study, as 0.98 was pruned
        assert "eta=0.98" not in text


def test_imports_widen_the_space_unless_one_is_given(api):
    def studies(dataset, *values):
        rows = [f"{n},{n / 10},{value},COMPLETE" for n, value in enumerate(values)]
        return "\n".join(["number,value,params_depth,state", *rows]), {"dataset": dataset}

    def depths():
        depth = scenario.settings()["space"]["depth"]
        return depth["low"], depth["high"]

    scenario = Curated(api)
    for table, options in (studies("one", 2, 3, 5), studies("two", 4, 7, 9)):
        job = scenario.imported(table, space="infer", **options)
    assert (job["error"], depths()) == (None, (2, 9))
    ok(scenario.undo(job))
    assert depths() == (2, 5)
    given = json.dumps({"depth": {"type": "int", "low": 3, "high": 4}})
    scenario.report(table, space=given, **options)
    assert depths() == (3, 4)


def test_an_export_keeps_the_space_the_metrics_pruned_runs_and_retirement(api):
    rows = [
        point(0.5, booster="linear") | {"metrics": {"size": 3}},
        point(0.2, booster="tree", eta=0.1) | {"status": "pruned"},
    ]
    scenario, copy = Curated(api, rows, space=SPACE, metrics={"size": "minimize"}), Curated(api)
    ok(scenario.send("PATCH", "algorithms", {"name": "booster=linear", "retired": True}))
    copy.report(zipped(scenario.export()), "export.zip")
    for kind in ("results", "algorithms"):
        assert copy.listed(kind) == scenario.listed(kind)
    assert copy.settings()["metrics"] == {"size": "minimize"}
    assert copy.settings()["space"] == SPACE
