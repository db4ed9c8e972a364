"""Health, request ids, logs and metrics."""

import json

from support.server import wait_for
from support.service import bearer, current_default, ended, scrape, upload


def test_a_request_is_logged_under_its_id_without_its_secrets(server, http):
    headers = {"X-Request-ID": "trace-1"} | bearer("s3cret")
    answer = http.get("/v1/scenarios/absent/results?dataset=s3cret", headers=headers)
    assert answer.headers["x-request-id"] == "trace-1"
    line = wait_for(lambda: [line for line in server.output().splitlines() if "trace-1" in line])
    assert (json.loads(line[0])["status"], json.loads(line[0])["method"]) == (404, "GET")
    assert "s3cret" not in server.output()


def test_an_odd_request_id_is_replaced(http):
    assert http.get("/health", headers={"X-Request-ID": '"} {'}).headers["x-request-id"].isalnum()


def test_metrics_give_latency_queue_depth_and_model_age(http, path, scenario_name):
    current_default(http, path)
    samples = scrape(http)
    assert samples["algorank_request_seconds_count", "PUT", "/v1/scenarios/{scenario}", "200"] >= 1
    assert samples["algorank_model_age_seconds", scenario_name] > 0
    assert samples["algorank_model_lag_revisions", scenario_name] == 0
    assert samples["algorank_workers",] == 1
    assert ("algorank_jobs", "queued") in samples


def test_metrics_count_failed_jobs(http, path):
    before = scrape(http)["algorank_failed_jobs", "import"]
    assert ended(http, upload(http, path, "empty.csv", b"dataset,score\n"))["status"] == "failed"
    assert scrape(http)["algorank_failed_jobs", "import"] == before + 1
