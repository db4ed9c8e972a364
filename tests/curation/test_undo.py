"""An undo restores an identical export, or refuses and changes nothing."""

import subprocess
import sys

import psycopg

from support.curation import Curated, zipped
from support.server import environment, wait_for
from support.service import ladder, ok, refused

FOLDER = {
    "results.csv": "dataset,algorithm,accuracy,log_loss\nd0,a,0.1,2\nnew,fresh,0.2,3\n",
    "metafeatures.csv": "dataset,rows\nd0,5\nunused,7\n",
    "algorithms.csv": "algorithm,family\na,forest\n",
}
UNDO = """
import sys, uuid
from algorank.db.store import Store
from algorank.services.imports import undo_import
from algorank.settings import Settings
undo_import(Store(Settings()), uuid.UUID(sys.argv[1]))
"""


def test_an_undo_restores_results_descriptions_and_settings_also_after_a_kill(api, own_database):
    scenario = Curated(api, ladder())
    ok(scenario.send("POST", "datasets", {"name": "d0", "metafeatures": {"z": 1.0, "rows": 2.0}}))
    before, job = scenario.export(), scenario.imported(zipped(FOLDER), "folder.zip")
    assert scenario.settings()["metrics"] == {"log_loss": "minimize"}
    assert job["created_by"] == "local"
    after = scenario.export()

    with psycopg.connect(own_database) as blocker:
        # The undo gets as far as this name, with the results and the datasets behind it.
        blocker.execute("SELECT FROM algorank.algorithms WHERE name = 'fresh' FOR UPDATE")
        waiting = "SELECT FROM pg_locks WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid))"
        command = [sys.executable, "-c", UNDO, job["id"]]
        with subprocess.Popen(command, env=environment(database_url=own_database)) as undoing:
            try:
                wait_for(lambda: undoing.poll() is not None or blocker.execute(waiting).rowcount)
            finally:
                undoing.kill()
        assert undoing.returncode == -9
    assert scenario.export() == after

    undone = ok(scenario.undo(job))
    assert scenario.export() == before
    assert (ok(scenario.undo(job)), undone["undone_by"]) == (undone, "local")


def test_a_later_description_stands_in_the_way_until_it_is_undone(api):
    scenario = Curated(api, ladder())
    before = scenario.export()
    jobs = [scenario.imported(f"dataset,rows\nd0,{n}\n", "metafeatures.csv") for n in (1, 2)]
    assert "'d0'" in refused(scenario.undo(jobs[0]), 409)
    for job in reversed(jobs):
        ok(scenario.undo(job))
    assert scenario.export() == before


def test_a_refusal_names_the_import_in_the_way_and_names_go_with_the_last_undo(api):
    scenario = Curated(api)
    rows = ["d,a,0.1", "d,b,0.2", "d,a,0.3"]
    first, beside, over = (scenario.imported(f"dataset,algorithm,score\n{row}\n") for row in rows)
    assert over["id"] in refused(scenario.undo(first), 409)
    ok(scenario.undo(over))
    assert "undone" in api.post(f"/imports/{first['id']}/undo").text
    assert scenario.values("algorithm", "score") == [("b", 0.2)]
    ok(scenario.undo(beside))
    assert scenario.settings()["counts"] == {"datasets": 0, "algorithms": 0, "results": 0}
