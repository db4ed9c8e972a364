"""What an import or a PATCH does to results that are stored, and what it says about it."""

import pytest

from support.curation import Curated
from support.service import ok, refused, upload

ROW = {"dataset": "iris", "algorithm": "SVM", "score": 0.57, "runtime": 2.0}
SEEDED = "dataset,algorithm,seed,accuracy\niris,RF,42,0.95\niris,SVM,42,0.57\n"
CORRECTION = "dataset,algorithm,accuracy\niris,SVM,0.97\n"


def test_a_correction_changes_only_what_its_file_has_and_the_preview_shows_it(api):
    crash = {"dataset": "iris", "algorithm": "RF", "status": "crash", "runtime": 9.0}
    scenario = Curated(api, [ROW | {"metrics": {"size": 3}}, crash], metrics={"size": "minimize"})
    before, table = scenario.listed("results"), f"{CORRECTION}iris,RF,0.9\n"

    job = scenario.imported(table, dry_run="true")
    assert job["report"]["scenario_existed"]
    old_and_new = [(r["old"]["score"], r["new"]["score"]) for r in job["report"]["replacements"]]
    assert old_and_new == [(0.57, 0.97), (None, 0.9)]
    assert "score 0.57 → 0.97" in api.get(f"/imports/{job['id']}").text
    assert scenario.listed("results") == before
    assert "dry run" in refused(scenario.undo(job), 409)

    scenario.report(table)
    assert scenario.values("score", "runtime", "status", "metrics") == [
        (0.9, 9.0, "ok", {}),
        (0.97, 2.0, "ok", {"size": 3}),
    ]


def test_a_pruned_run_stays_pruned_while_its_score_stays(api):
    scenario = Curated(api, [ROW | {"status": "pruned"}])
    scenario.report("dataset,algorithm,accuracy,runtime\niris,SVM,0.57,4\n")
    assert scenario.values("status", "runtime") == [("pruned", 4)]


def test_a_correction_beside_seeded_results_says_how_to_replace_them(api):
    scenario = Curated(api)
    assert scenario.report(SEEDED)["warnings"] == []
    (warning,) = scenario.report(CORRECTION)["warnings"]
    assert "'SVM' on 'iris' is added as repetition 1, beside repetition 42" in warning

    job = scenario.imported(CORRECTION, replace="true")
    assert (job["report"]["removed_results"], job["warnings"]) == (1, [])
    assert scenario.values("algorithm", "repetition", "score") == [
        ("RF", 42, 0.95),
        ("SVM", 1, 0.97),
    ]
    ok(scenario.undo(job))
    assert scenario.settings()["counts"]["results"] == len(scenario.listed("results")) == 3


@pytest.mark.parametrize("row", ["iris,svm", "IRIS,SVM", "iris,S V M"])
def test_a_name_that_differs_by_case_or_spacing_stops_the_import(api, row):
    scenario, table = Curated(api, [ROW]), f"dataset,algorithm,accuracy\n{row},0.9\n"
    assert "stored as" in scenario.report(table, dry_run="true")["warnings"][-1]
    assert "similar_names" in scenario.imported(table)["error"]
    assert scenario.report(table, similar_names="same")["results"]["replaced"] == 1
    assert (scenario.names("datasets"), scenario.names("algorithms")) == (["iris"], ["SVM"])
    assert scenario.report(table, similar_names="distinct")["results"]["added"] == 1


def test_a_posted_lookalike_and_a_name_that_was_changed_are_pointed_out(api):
    scenario = Curated(api, [ROW])
    (warning,) = ok(scenario.send("POST", "results", ROW | {"dataset": "Iris"}))["warnings"]
    assert "'Iris' (stored as 'iris')" in warning
    ok(scenario.send("PATCH", "algorithms", {"name": "SVM", "new_name": "svc"}))
    assert "'SVM' (stored as 'svc')" in scenario.report(CORRECTION, dry_run="true")["warnings"][-1]
    assert scenario.report(CORRECTION, similar_names="same")["results"]["replaced"] == 1


def test_runs_of_different_files_add_up_and_the_same_file_adds_nothing(api):
    def trials(day, score):
        return (
            f"number,value,datetime_start,params_C,state\n0,{score},2026-01-0{day},1.5,COMPLETE\n"
        )

    scenario, files = Curated(api), [trials(1, 0.5), trials(2, 0.7), trials(1, 0.5)]
    assert [scenario.report(file, dataset="d")["results"]["added"] for file in files] == [1, 1, 0]
    assert sorted(scenario.values("score")) == [(0.5,), (0.7,)]


def test_a_file_without_results_fails_but_one_of_metafeatures_does_not(api):
    scenario = Curated(api)
    assert scenario.imported("dataset,algorithm,accuracy\n")["status"] == "failed"
    assert scenario.report("dataset,rows\niris,150\n", "metafeatures.csv")["datasets"]["added"] == 1


def test_a_patch_changes_only_the_fields_that_it_names(api):
    both = {"size": "minimize", "cost": "minimize"}
    scenario = Curated(api, [ROW | {"metrics": {"size": 3, "cost": 4}}], metrics=both)
    key = {"dataset": "iris", "algorithm": "SVM"}
    ok(scenario.send("PATCH", "results", key | {"score": 0.6, "metrics": {"cost": None}}))
    assert scenario.values("score", "runtime", "metrics") == [(0.6, 2.0, {"size": 3})]

    clear = key | {"runtime": None}
    assert "fold 2" in refused(scenario.send("PATCH", "results", clear, key | {"fold": 2}), 404)
    assert "0 to 1" in refused(scenario.send("PATCH", "results", clear, key | {"score": 60}), 422)
    nothing = key | {"score": None, "metrics": {"size": None}}
    assert "status" in refused(scenario.send("PATCH", "results", nothing), 422)
    assert scenario.values("score", "runtime") == [(0.6, 2.0)]
    ok(scenario.send("PATCH", "results", clear))
    assert scenario.values("score", "runtime") == [(0.6, None)]
    ok(scenario.send("PATCH", "results", key | {"status": "crash"}))
    assert (
        "status to ok" in ok(scenario.send("PATCH", "results", key | {"score": 1}))["warnings"][0]
    )


def test_an_upload_under_the_same_key_is_the_same_import(api):
    scenario = Curated(api)

    def send(content):
        files, once = {"file": ("r.csv", content)}, {"Idempotency-Key": "nightly"}
        return api.post(f"{scenario.path}/imports", files=files, headers=once)

    first = ok(send(CORRECTION), 202)["id"]
    assert ok(send(CORRECTION), 202)["id"] == first
    assert "Idempotency-Key" in refused(send(SEEDED), 409)
    assert ok(upload(api, scenario.path, "r.csv", CORRECTION), 202)["id"] != first
    assert len(scenario.listed("imports")) == 2


def test_a_mean_over_fewer_folds_is_marked(api):
    folds = [ROW | {"algorithm": name, "fold": n} for name in ("a", "b") for n in range(4)]
    page = api.get(f"/scenarios/{Curated(api, folds[:-1]).name}/algorithms").text
    assert page.count("fewer folds than its rivals on 1 dataset") == 1
    assert "75%" in page
