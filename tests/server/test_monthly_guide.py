"""The commands of the guide to monthly retraining, as it prints them."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from algorank import Client
from support.server import Server, environment
from support.service import ADMIN

(GUIDE,) = Path(__file__).parents[2].glob("docs/**/monthly-retraining.md")
ACME = "acme/2025-03/forest"


@pytest.mark.skipif(not all(map(shutil.which, ["curl", "jq"])), reason="it needs curl and jq")
def test_the_guide_runs_the_monthly_job_with_a_session_key(database_url, tmp_path):
    script = "\n".join(re.findall(r"```sh\n(.*?)```", GUIDE.read_text(), re.DOTALL))
    with Server(tmp_path, database_url=database_url, api_key=ADMIN) as server:
        variables = environment(url=server.url) | {"ADMIN_KEY": ADMIN, "no_proxy": "*"}
        command = ["bash", "-euo", "pipefail", "-c", script]
        ran = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)
        assert ran.returncode == 0, ran.stdout + ran.stderr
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
