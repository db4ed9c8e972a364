"""The commands of the guide to monthly retraining, as it prints them."""

import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from algorank import Client
from support.manual import run_bash, snippets
from support.server import Server, wait_for
from support.service import ADMIN, api_alone, bearer, run_queued_jobs

ACME = "acme/2025-03/forest"


def run_the_import(http):
    """A worker of the test's own would take seconds to start."""
    wait_for(lambda: http.get("/v1/scenarios/churn/imports").is_success)
    run_queued_jobs(http, "/v1/scenarios/churn", "imports")


@pytest.mark.skipif(not all(map(shutil.which, ["curl", "jq"])), reason="it needs curl and jq")
def test_the_guide_runs_the_monthly_job_with_a_session_key(database_url, tmp_path):
    script = "".join(code for _, code in snippets("docs/how-to/monthly-retraining.md"))
    settings = {"database_url": database_url, "api_key": ADMIN}
    with Server(tmp_path, "--no-worker", **settings) as server, api_alone(**settings) as replica:
        replica.headers.update(bearer(ADMIN))
        with ThreadPoolExecutor() as pool:
            pool.submit(run_the_import, replica)
            ran = run_bash(script, tmp_path, {"ALGORANK_URL": server.url, "ADMIN_KEY": ADMIN})
        with Client(server.url, ADMIN) as client:
            sessions = [(s.dataset, s.tests, s.published) for s in client.sessions("churn")]
            months = [dataset.time.month for dataset in client.datasets("churn", group="acme")]
        log = server.output()

    assert sessions == [("bolt 2025-03-01", 3, True), ("acme 2025-03-01", 3, True)]
    assert months == [1, 2, 3]
    printed = [json.loads(line) for line in re.findall(r'^\{".*', ran.stdout, re.MULTILINE)]
    bests = [line["best"]["note"] for line in printed if "best" in line]
    assert bests == [f"s3://models/{end}" for end in (ACME, "bolt/2025-03/linear", ACME)]
    assert len([line for line in printed if line.get("dataset") == "acme 2025-03-01"]) == 3
    publishers = re.findall(r'/publish".*"key": "(.*?)"', log)
    assert publishers == ["monthly-job"] * 3
