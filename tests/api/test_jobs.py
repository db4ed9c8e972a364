"""Fits and evaluations in real workers: errors, limits, cancelling and clean-up."""

from uuid import UUID

import pytest

from algorank.db.tables import models, snapshots
from algorank.jobs.work import WORK
from algorank.services import queue
from algorank.services.cleanup import clean_up
from support.server import Process, is_gone, wait_for
from support.service import (
    ENDLESS,
    api_alone,
    create,
    ended,
    fit,
    job_processes,
    ladder,
    ok,
    refused,
    run_queued_jobs,
    running,
)


def test_a_model_can_be_fitted_read_and_deleted(http, path):
    model = f"/v1/models/{fit(http, path, 'portfolio')}"
    job = ok(http.get(model))
    assert (job["progress"], job["revision"], job["automatic"]) == (1, 1, False)
    assert "a" in ok(http.get(f"{model}/description"))["text"].split()
    assert ok(http.post(f"{model}/cancel"))["status"] == "ready"
    ok(http.delete(model), 204)
    refused(http.get(model), 404)


def test_bad_choices_are_refused_before_they_are_queued(http, path):
    assert "average_rank" in refused(http.post(f"{path}/models", json={"method": "best"}), 422)
    too_many = {"method": "knn", "options": {"k": 10**9}}
    assert "k:" in refused(http.post(f"{path}/models", json=too_many), 422)
    assert "k:" in refused(http.post(f"{path}/evaluations", json={"methods": [too_many]}), 422)


def test_a_method_that_lacks_data_fails_with_what_to_upload(http, path):
    job = ended(http, http.post(f"{path}/models", json={"method": "partial_order"}))
    assert job["status"] == "failed"
    assert "fold" in job["error"]
    assert job["error"] in refused(http.post(f"{path}/rankings", json={"model": job["id"]}), 409)


def test_an_evaluation_reports_methods_beside_the_baselines(client, path, scenario_name):
    folds = {"d0": 1, "d1": 1, "d2": 2}
    report = client.evaluate(scenario_name, ["portfolio"], folds=folds).report
    assert (report.datasets, report.folds) == (3, 2)
    assert [row.role for row in report.rows] == ["method", "reference", "baseline", "baseline"]
    assert report.rows[1].estimates["spearman"].value == pytest.approx(1)


def test_cancelling_stops_the_process_of_a_running_job(server, http, scenario_name):
    path = create(http, scenario_name, ladder(datasets=300))
    location = running(http, http.post(f"{path}/evaluations", json=ENDLESS))
    working = job_processes(server.process)
    assert working
    assert ok(http.post(f"{location}/cancel"))["status"] == "cancelled"
    wait_for(lambda: all(map(is_gone, working)))
    assert (ok(http.get(location))["status"], ok(http.get(location))["report"]) == (
        "cancelled",
        None,
    )


@pytest.mark.parametrize(
    ("limit", "message"),
    [({"max_job_seconds": 0.5}, "out of time"), ({"max_job_memory_bytes": 2**24}, "out of memory")],
)
def test_a_job_past_a_limit_fails_alone(database_url, tmp_path, limit, message):
    with api_alone(database_url, refit_delay_seconds=3600) as http:
        path = create(http, "s", ladder(datasets=300))
        with Process(tmp_path, "worker", database_url=database_url, **limit) as worker:
            for _ in range(2):
                job = ended(http, http.post(f"{path}/evaluations", json=ENDLESS))
                assert job["status"] == "failed"
                assert message in job["error"]
            assert ok(http.get("/health"))["worker"]
            assert worker.stop() == 0
        assert not ok(http.get("/health"))["worker"]


def test_changes_share_a_waiting_refit(database_url):
    with api_alone(database_url) as http:
        path = create(http, "s", ladder("a"))
        ok(http.post(f"{path}/results", json={"results": ladder("b")}))
        (refit,) = ok(http.get(f"{path}/models"))["items"]
        queue.claim(http.app.state.store, UUID(refit["id"]))
        ok(http.post(f"{path}/results", json={"results": ladder("c")}))
        statuses = [job["status"] for job in ok(http.get(f"{path}/models"))["items"]]
        assert statuses == ["queued", "running"]


def test_an_attempt_that_was_replaced_stores_nothing(database_url):
    with api_alone(database_url) as http:
        path, store = create(http, "s", ladder()), http.app.state.store
        job = UUID(ok(http.post(f"{path}/models", json={"method": "average_rank"}), 202)["id"])
        stale, _ = queue.claim(store, job), queue.claim(store, job)
        with pytest.raises(queue.Superseded):
            WORK["model"](store, stale)
        with store.transaction() as connection:
            assert connection.execute(models.select()).all() == []


def test_replaced_models_go_unless_a_session_or_a_user_wants_them(database_url):
    with api_alone(database_url, keep_replaced_models_seconds=0) as http:
        path, store, defaults = create(http, "s", ladder()), http.app.state.store, []
        ok(http.post(f"{path}/rankings", json={}))  # leaves a stopgap
        own = ok(http.post(f"{path}/models", json={"method": "average_rank"}), 202)["id"]
        for newcomer in "xyz":
            ok(http.post(f"{path}/results", json={"results": ladder(newcomer)}))
            run_queued_jobs(http, path)
            defaults.append(ok(http.get(path))["default_model"])
            if newcomer == "x":
                ok(http.post(f"{path}/sessions", json={}), 201)

        clean_up(store)
        kept = {model["id"] for model in ok(http.get(f"{path}/models"))["items"]}
        assert kept == {own, defaults[0], defaults[2]}
        with store.transaction() as connection:
            stored = connection.execute(snapshots.select()).all()
        bases = {row.base_id for row in stored}
        assert {row.revision for row in stored if row.id not in bases} == {2, 4}
